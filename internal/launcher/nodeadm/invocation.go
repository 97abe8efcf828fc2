package nodeadm

import (
	"path"
	"regexp"
	"strings"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher/eks"
	"github.com/nodemark/nodemark/internal/systemd"
	"github.com/nodemark/nodemark/internal/text"
)

// Launch is how nodeadm starts a kubelet.
type Launch struct {
	kubelet.Invocation
	// Words are the arguments that come from spec.kubelet.flags.
	Words []text.Text
	// Line is those flags as nodeadm joins them.
	Line text.Text
	// Mangled says where systemd makes other words of the line than one would expect, or
	// that there are too many.
	Mangled []finding.Finding
	// ConfigUnread says that a flag of the user's keeps the kubelet from reading spec.kubelet.config.
	ConfigUnread bool
}

// kubeletDropInDir is where nodeadm writes spec.kubelet.config.
const kubeletDropInDir = "/etc/kubernetes/kubelet/config.json.d"

var spacedPlaceholder = regexp.MustCompile(`^\{\{[^{}\s]*\s[^{}]*\}\}`)

// Merge returns the launch that NodeConfigs give in this order. Their flags add up,
// and a later list in spec.kubelet.config replaces an earlier one.
func Merge(configs []*Config, templated bool) Launch {
	var flags []text.Text
	var parts []kubelet.Part
	for _, c := range configs {
		for _, item := range c.Flags {
			flags = append(flags, c.File.Text(item))
		}
		parts = append(parts, kubelet.Part{File: c.File, Node: c.Kubelet})
	}
	// A YAML block scalar ends in a line break, which is harmless in the last flag.
	l := Launch{Line: text.Join(flags, " ").TrimSpace()}
	l.Mangled = eks.CheckWords(l.Line)
	if l.Mangled != nil {
		l.Line = text.Text{}
	}
	unclosed := false
	l.Words = eks.Split(l.Line, templated, func(line text.Text) []text.Text {
		return splitFlags(line, func(o systemd.Oddity, at text.Text) {
			if o == systemd.Braces && l.Mangled == nil && spacedPlaceholder.MatchString(at.String()) {
				const cause = "this placeholder would be cut at its blanks"
				l.Mangled = []finding.Finding{finding.Fault(at.Place(), cause, "fill it in first, or put the whole argument in quotes")}
			}
			unclosed = unclosed || o == systemd.UnclosedQuote || o == systemd.LastEscape
		})
	})
	l.Invocation = eks.Invocation(l.Words, templated)
	l.Layers = []*kubelet.Layer{kubelet.EmbeddedDropIn(parts...)}
	// The user's flags come after nodeadm's own, and a kubelet reads one directory.
	dir, given := kubelet.ScanFlags(l.Words, templated).Last(kubelet.ConfigDirFlag)
	l.ConfigUnread = given && path.Clean(dir.String()) != kubeletDropInDir
	if l.ConfigUnread {
		reason := "the --config-dir at " + dir.Place().String() + " replaces the directory to which nodeadm writes spec.kubelet.config"
		l.Layers = []*kubelet.Layer{kubelet.UnreadDropIn(reason, parts...)}
	}

	if i := strings.IndexAny(l.Line.String(), "\r\n"); i >= 0 {
		const cause = "a flag holds a line break, after which systemd drops the rest of spec.kubelet.flags"
		l.Mangled = []finding.Finding{finding.Fault(l.Line.From(i).Place(), cause, "write each flag on one line")}
		for _, word := range systemd.SplitVariable(l.Line.From(i), nil) {
			l.Hidden = append(l.Hidden, kubelet.Hidden{Word: word, Reason: cause})
		}
	} else if unclosed {
		at := strings.LastIndexAny(l.Line.String(), `"'\`)
		const cause = "spec.kubelet.flags has a quote that is never closed, or ends in a backslash"
		l.Mangled = []finding.Finding{finding.Fault(l.Line.From(at).Place(), cause, "close the quote, or drop it")}
	}
	return l
}

// splitFlags returns the words of a line that nodeadm has written into an EnvironmentFile.
func splitFlags(line text.Text, notice systemd.Notice) []text.Text {
	var file text.Builder
	// nodeadm's own flags come first, and a quote means something else at the start.
	file.WriteAt(line, "NODEADM_KUBELET_ARGS=--own ")
	file.Write(line)
	return systemd.SplitVariable(systemd.EnvironmentFile(file.Text(), notice)[0].Value, notice)[1:]
}

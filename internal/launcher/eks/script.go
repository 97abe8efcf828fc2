package eks

import (
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/systemd"
	"github.com/nodemark/nodemark/internal/text"
)

// The names by which user data calls the two scripts.
const (
	BootstrapPath = "/etc/eks/bootstrap.sh"
	// ExtraArgsOption gives bootstrap.sh the kubelet's flags. Without it, it takes them from ExtraArgsVariable.
	ExtraArgsOption   = "--kubelet-extra-args"
	ExtraArgsVariable = "KUBELET_EXTRA_ARGS"
	// WindowsName is in the name of Start-EKSBootstrap.ps1, and in that of the variable which usually holds it.
	WindowsName = "EKSBootstrap"
)

// options are the other options of bootstrap.sh. Each takes the next word as its value, whatever that is.
var options = strings.Fields(`--apiserver-endpoint --aws-api-retry-attempts --b64-cluster-ca --cluster-id --container-runtime
	--containerd-config-file --dns-cluster-ip --docker-config-json --enable-docker-bridge --enable-local-outpost --ip-family --local-disks
	--mount-bpf-fs --pause-container-account --pause-container-version --service-ipv4-cidr --service-ipv6-cidr --use-max-pods`)

// TakesValue reports whether a word is one of the options of bootstrap.sh, other than that for the kubelet's flags.
func TakesValue(word string) bool { return slices.Contains(options, word) }

// FindInCode returns the first of the words that is not on a line of comment, or empty text.
func FindInCode(t text.Text, words ...string) text.Text {
	for line := range t.Lines() {
		for _, word := range words {
			if i := strings.Index(line.String(), word); i >= 0 && !strings.HasPrefix(strings.TrimSpace(line.String()), "#") {
				return line.Slice(i, i+len(word))
			}
		}
	}
	return text.Text{}
}

// A splitter cuts the argument that holds the kubelet's flags into the words that
// reach the kubelet. It also returns a fault if they are not those that one would
// read from the argument.
type splitter func(argument text.Text, templated bool) ([]text.Text, []finding.Finding)

// splitBootstrap is the [splitter] of bootstrap.sh, which pastes its --kubelet-extra-args
// between the single quotes of an Environment= line.
func splitBootstrap(argument text.Text, templated bool) (words []text.Text, faults []finding.Finding) {
	notice := func(o systemd.Oddity, _ text.Text) {
		cause := map[systemd.Oddity]string{
			systemd.CarriageReturn: "a carriage return", systemd.UnclosedQuote: "a line break, or a quote that is not closed",
			systemd.NotAssignment: "a blank between single quotes", systemd.Specifier: "a % before a letter",
			systemd.LastEscape: "a backslash at its end", systemd.UnknownEscape: "a backslash",
		}[o]
		if cause != "" && faults == nil {
			faults = []finding.Finding{finding.Fault(argument.Place(),
				"bootstrap.sh pastes --kubelet-extra-args into a systemd unit, where it breaks on "+cause,
				"write the flags on one line, with double quotes round a value that has blanks")}
		}
	}
	words = Split(argument, templated, func(argument text.Text) []text.Text {
		var unit text.Builder
		unit.WriteAt(argument, "Environment='"+ExtraArgsVariable+"=")
		unit.Write(argument)
		unit.WriteAt(argument, "'\n")
		var value text.Text
		for _, setting := range systemd.Service(unit.Text(), notice) {
			for _, a := range systemd.Environment(setting.Value, notice) {
				if a.Name == ExtraArgsVariable {
					value = systemd.Specifiers(a.Value, notice)
				} else {
					notice(systemd.NotAssignment, a.Value)
				}
			}
		}
		return systemd.SplitVariable(value, notice)
	})
	return words, faults
}

// splitWindows is the [splitter] of Start-EKSBootstrap.ps1, whose -KubeletExtraArgs becomes
// part of a Windows command line. Only blanks and double quotes mean something there.
func splitWindows(argument text.Text, templated bool) (words []text.Text, faults []finding.Finding) {
	words = Split(argument, templated, func(line text.Text) (words []text.Text) {
		var word text.Builder
		quoted, started := false, false
		for i, c := range []byte(line.String() + " ") {
			switch {
			case c == '"':
				quoted, started = !quoted, true
			case i < line.Len() && (quoted || strings.IndexByte(systemd.Blanks, c) < 0):
				word.Write(line.Slice(i, i+1))
				started = true
			case started:
				words = append(words, word.Text())
				word, started = text.Builder{}, false
			}
		}
		if quoted {
			faults = []finding.Finding{finding.Fault(argument.Place(), "a double quote in -KubeletExtraArgs is not closed", "close it")}
		}
		return words
	})
	return words, faults
}

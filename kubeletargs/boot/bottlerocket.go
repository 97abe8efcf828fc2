package boot

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher/bottlerocket"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
)

// tomlStart matches a text whose first line of substance is a header or a setting.
var tomlStart = regexp.MustCompile(`^(?:\s|#.*|\$\S*)*(?:\[+[ \t]*["']?[\w-]+["']?[ \t]*[.\]]|["']?settings["']?[ \t]*[.=])`)

func isBottlerocket(f *file) bool {
	return f.has("settings") && tomlStart.MatchString(f.content.String()) && bottlerocket.Is(f.content.String())
}

// unpackBottlerocket keeps TOML user data from being taken for a script.
func unpackBottlerocket(m *machine, f *file) bool {
	is := isBottlerocket(f)
	if is {
		m.files = append(m.files, f)
	}
	return is
}

// launchBottlerocket gives a Node for each file of user data that sets up Kubernetes.
func launchBottlerocket(m *machine) {
	for f := range m.holding("kubernetes") {
		if !isBottlerocket(f) {
			continue
		}
		content, holes := quotePlaceholders(m.mask(f.content))
		settings, err := bottlerocket.Read(content, true)
		if fault := (finding.Finding{}); errors.As(err, &fault) {
			m.refuseBottlerocket(f, fault)
			continue
		}
		at, found := settings.Kubernetes()
		if !found {
			continue
		}
		n := m.node("bottlerocket", at)
		n.feed(settings.Used...)
		n.add(settings.Faults...)
		for _, hole := range holes {
			n.add(unresolved(hole.Place(), "this placeholder may stand for more settings", "give its value, or check the file once it is filled in"))
		}
		if f.utf16 {
			n.add(finding.Finding{Code: finding.Encoding, Severity: finding.Error, Place: at.Place(), Cause: "Bottlerocket cannot read user data that is saved as UTF-16", Remedy: "save it as UTF-8"})
		}
		in := settings.Invocation()
		if m.karpenter != nil {
			in = m.karpenter.replaceTaints(in)
		}
		n.warnOfCloudTaint(in)
		n.finish(n.kubelet(in))
	}
}

// replaceTaints does what Karpenter does to Bottlerocket's settings: it keeps their
// labels, and writes its own table of taints in place of theirs.
func (k *karpenter) replaceTaints(in kubelet.Invocation) kubelet.Invocation {
	theirs, _ := kubelet.ScanFlags(in.Args, true).Last(syntax.TaintsFlag)
	for item := range syntax.Items(theirs, true) {
		in.Hidden = append(in.Hidden, kubelet.Hidden{
			Word:    syntax.Flag(syntax.TaintsFlag, item),
			Reason:  "Karpenter replaces node-taints with the taints of the NodePool; list it there",
			Cleared: k.pooled[syntax.CutTaint(item.String()).Key],
		})
	}
	in.Args = slices.DeleteFunc(in.Args, func(word text.Text) bool { return strings.HasPrefix(word.String(), "--"+syntax.TaintsFlag+"=") })
	in.Args = append(in.Args, syntax.Flag(syntax.TaintsFlag, text.At(k.at, unregisteredTaint+":NoExecute")))
	return in
}

// refuseBottlerocket accounts for user data that is not TOML. The parser's own words
// are left out, since they may quote the file.
func (m *machine) refuseBottlerocket(f *file, fault finding.Finding) {
	switch {
	case fault.Code == finding.Limit:
		m.refuse(fault)
	case placeholder.In(f.content.String()) || m.conditional.Overlaps(f.content):
		m.excuse(f.content, "the text around it is not TOML until its placeholders are filled in")
	default:
		n := m.node("bottlerocket", text.At(fault.Place, ""))
		n.feed(f.content)
		n.add(finding.Fault(fault.Place, "this is not TOML, so Bottlerocket refuses the whole user data", fault.Remedy))
		n.finish(n.kubelet(kubelet.Invocation{}))
	}
}

// tomlToken matches a comment, a string on one line, or a bare word.
var tomlToken = regexp.MustCompile(`#.*|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[\w:-]+`)

// quotePlaceholders makes TOML of a text that is so only once it is filled in. It puts
// quotes round each bare word that has a placeholder, and takes out the lines that have
// nothing else, which it returns as holes.
func quotePlaceholders(t text.Text) (toml text.Text, holes []text.Text) {
	if !placeholder.In(t.String()) {
		return t, nil
	}
	var b text.Builder
	for line := range t.Lines() {
		shape, done := placeholder.Mask(line.String()), 0
		for _, token := range tomlToken.FindAllStringIndex(shape, -1) {
			word := line.Slice(token[0], token[1])
			if word.String() == shape[token[0]:token[1]] || strings.ContainsAny(shape[token[0]:token[0]+1], `#"'`) {
				continue
			}
			b.Write(line.Slice(done, token[0]))
			if done = token[1]; word.Len() == line.TrimSpace().Len() {
				holes = append(holes, word)
				continue
			}
			b.WriteAt(word, "'")
			b.Write(word)
			b.WriteAt(word, "'")
		}
		b.Write(line.From(done))
	}
	return b.Text(), holes
}

// warnOfCloudTaint is for a launcher that passes --cloud-provider=external by default,
// but not always. A kubelet then adds the cloud provider's taint to any that is listed.
func (n *node) warnOfCloudTaint(in kubelet.Invocation) {
	flags := kubelet.ScanFlags(in.Args, true)
	taints, _ := flags.Last(syntax.TaintsFlag)
	if _, stated := flags.Last("cloud-provider"); stated {
		return
	}
	if i := strings.Index(taints.String(), keys.CloudTaint); i >= 0 {
		n.add(finding.Warn(finding.OverwrittenKey, taints.From(i).Place(),
			"by default the kubelet adds "+keys.CloudTaint+" itself, and the API server refuses a Node with a taint twice", "leave it out, unless the cloud provider is turned off"))
	}
}

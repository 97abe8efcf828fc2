package bottlerocket

import (
	"errors"
	"regexp"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/launcher/karpenter"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// Launcher is Bottlerocket, whose user data is TOML.
type Launcher struct{}

// Name returns "bottlerocket".
func (Launcher) Name() string { return "bottlerocket" }

// Traits returns the names of its tables, and claims its user data.
func (Launcher) Traits() machine.Traits {
	return machine.Traits{
		Terms:        append(mention.Terms(mention.Certain, "node-label", "node-taint"), mention.Terms(mention.Hint, "settings.kubernetes")...),
		OwnsUserData: isSettingsFile,
	}
}

// tomlStart matches a text whose first line of substance is a header or a setting.
var tomlStart = regexp.MustCompile(`^(?:\s|#.*|\$\S*)*(?:\[+[ \t]*["']?[\w-]+["']?[ \t]*[.\]]|["']?settings["']?[ \t]*[.=])`)

func isSettingsFile(f *machine.File) bool {
	return f.Has("settings") && tomlStart.MatchString(f.Content.String()) && Is(f.Content.String())
}

// Find returns a Node for each file of user data that sets up Kubernetes.
func (l Launcher) Find(m *machine.View) (nodes []machine.Judged) {
	for f := range m.Holding("kubernetes") {
		if isSettingsFile(f) {
			nodes = append(nodes, l.findIn(m, f)...)
		}
	}
	return nodes
}

// findIn returns the Node of one file, or none.
func (l Launcher) findIn(m *machine.View, f *machine.File) []machine.Judged {
	var overruled *kubelet.Overruled
	if m.Rewrite() != nil {
		overruled = kubelet.AllTaints()
	}
	settings, err := Read(launcher.File{Text: placeholder.ConcealSpaced(f.Content)}, true, overruled)
	var fault finding.Finding
	if errors.As(err, &fault) {
		return l.findRefused(m, f, fault)
	}
	at, found := settings.Kubernetes()
	if !found {
		return nil
	}
	n := m.NewNode(l.Name(), at)
	n.Use(settings.Used...)
	n.Add(settings.Faults...)
	for _, hole := range settings.Holes {
		n.Add(machine.Hole(hole, "settings"))
	}
	if f.UTF16 {
		n.Add(machine.Misencoded(at, "Bottlerocket cannot read user data that is saved as UTF-16", "save it as UTF-8"))
	}
	in := settings.Invocation()
	if m.Rewrite() != nil {
		n.Add(settings.underKarpenter()...)
		return []machine.Judged{n.Finish(karpenter.Bottlerocket(n, in))}
	}
	n.Add(settings.stray...)
	n.WarnOfCloudTaint(in)
	return []machine.Judged{n.Finish(n.Kubelet(in))}
}

// underKarpenter returns what comes of Karpenter's reading the settings into types of its own.
func (s *Settings) underKarpenter() (findings []finding.Finding) {
	for _, f := range s.stray {
		f.Code, f.Cause = finding.Lost, strings.TrimSuffix(f.Cause, noSettings)+", so Karpenter drops it"
		findings = append(findings, f)
	}
	for _, entry := range s.root.get("settings", "kubernetes", taintsTable).without() {
		if (entry.form != arrayValue || len(entry.members) > 0 && entry.isMisshapen(taintsTable)) && !entry.bare {
			const cause = "Karpenter launches no machine unless each key of " + taintsTable + " has a list of strings"
			findings = append(findings, finding.Fault(s.slice(entry.name).Place(), cause, "list taints in the NodePool, and none in userData"))
		}
	}
	return findings
}

// findRefused accounts for user data that is not TOML, and returns its Node if that is certain
// to fail. The parser's own words are left out, since they may quote the file.
func (l Launcher) findRefused(m *machine.View, f *machine.File, fault finding.Finding) []machine.Judged {
	if fault.Code == finding.Limit {
		m.Limits.Refuse(fault)
		return nil
	}
	if placeholder.In(f.Content.String()) {
		m.Mentions.SetUnreadReason(f.Content, "the text around it is not TOML until its placeholders are filled in")
		return nil
	}
	n := m.NewNode(l.Name(), text.At(fault.Place, ""))
	n.Use(f.Content)
	n.Add(finding.Fault(fault.Place, "this is not TOML, so Bottlerocket refuses the whole user data", fault.Remedy))
	return []machine.Judged{n.Finish(n.Kubelet(kubelet.Invocation{}))}
}

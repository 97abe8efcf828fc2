// Package talos reads the machine configs of Talos, and their patches. Talos gives the
// kubelet some entries, and applies others itself once the Node has registered.
package talos

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/syntax"
)

// Launcher is Talos.
type Launcher struct{}

// Name returns "talos".
func (Launcher) Name() string { return "talos" }

// Traits returns the keys of its configs.
func (Launcher) Traits() machine.Traits {
	terms := mention.Terms(mention.Certain, "nodeLabels", "nodeTaints", "nodeAnnotations")
	for _, key := range []string{"labels", "annotations", "taints"} {
		terms = append(terms, mention.Term{Word: key, Weight: mention.Possible, Key: true, With: "KubeNodeConfig"})
	}
	return machine.Traits{Terms: append(terms, mention.Term{Word: "KubeNodeConfig", Weight: mention.Hint})}
}

// shape matches a line that only a machine config or a patch of one is likely to have.
var shape = regexp.MustCompile(`(?m)^[ \t]*"?machine"?:|[{,][ \t]*"?machine"?[ \t]*:|/machine/|KubeNodeConfig|kind: KubeletConfig\b`)

// shapeSigns has a string of each line that [shape] matches.
var shapeSigns = []string{"machine:", `machine"`, "machine ", "machine\t", "/machine/", "KubeNodeConfig", "KubeletConfig"}

// hasShape tries the pattern only on the lines that could match, since it is slow on a long file.
func hasShape(s string) bool {
	for line := range strings.Lines(s) {
		if slices.ContainsFunc(shapeSigns, func(sign string) bool { return strings.Contains(line, sign) }) && shape.MatchString(line) {
			return true
		}
	}
	return false
}

// Find returns a Node for each machine config or patch that bears on one.
func (l Launcher) Find(m *machine.View) (nodes []machine.Judged) {
	for f := range m.Holding("machine", "KubeNodeConfig", "KubeletConfig") {
		// Most such files are only a KubeletConfiguration, and need not meet the pattern.
		s := f.Content.String()
		mayBeTalos := f.Has("machine", "KubeNodeConfig") || strings.Count(s, "KubeletConfig") > strings.Count(s, kubelet.ConfigKind)
		if !f.HasTerm || !mayBeTalos || !hasShape(s) {
			continue
		}
		c := &config{doc: m.YAML(f, document.Standard), limits: m.Limits, isTemplate: m.HasPlaceholder(s), givenRole: m.Role(), kinds: map[string]bool{}}
		for _, root := range c.doc.Roots {
			c.readDocument(root)
		}
		c.used = slices.Concat(c.pointers, c.used)
		if len(c.used) > 0 {
			nodes = append(nodes, c.finish(m.NewNode(l.Name(), c.used[0])))
		}
	}
	return nodes
}

func (c *config) finish(n *machine.Node) machine.Judged {
	n.Use(c.used...)
	n.Use(c.accounted...)
	n.Depend(c.machineType)
	c.checkConflicts()
	n.Add(c.findings...)
	if !slices.ContainsFunc(c.findings, func(f finding.Finding) bool { return f.Code == finding.Invalid }) {
		for _, note := range c.unfollowed {
			n.Doubt(note)
		}
	}
	n.StateVersion(c.kubeletImage.From(strings.LastIndexByte(c.kubeletImage.String(), ':') + 1))
	for _, key := range slices.Concat(c.open, c.doc.Holes) {
		n.Add(machine.Hole(key, "labels or taints"))
	}
	for _, part := range c.kubeletConfig {
		n.UseField(part.File, part.Node, syntax.TaintsField)
	}
	in := kubelet.Invocation{Args: c.args}
	if len(c.kubeletConfig) > 0 {
		in.Layers = []*kubelet.Layer{kubelet.Embedded(c.kubeletConfig...)}
	}
	return n.Finish(c.predictor(n, in))
}

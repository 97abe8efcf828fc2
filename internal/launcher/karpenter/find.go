// Package karpenter knows what Karpenter does to the userData of an EC2NodeClass, before
// nodeadm or Bottlerocket gets it.
package karpenter

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

// Launcher is Karpenter.
type Launcher struct{}

// Name returns "karpenter".
func (Launcher) Name() string { return "karpenter" }

// Traits returns nothing: an EC2NodeClass matters only if its userData has a term of another launcher.
func (Launcher) Traits() machine.Traits {
	return machine.Traits{}
}

// Find describes a machine for the userData of each EC2NodeClass, and the launchers that are asked
// about those give the Nodes. It returns only the Nodes that fail because of Karpenter itself.
func (l Launcher) Find(m *machine.View) (failed []machine.Judged) {
	for f := range m.Holding("karpenter.k8s.aws/") {
		if m.HasRun(f) || !f.Has("userData") {
			continue
		}
		doc := m.YAML(f, document.Kubernetes)
		objects, pooled := slices.Clone(doc.Roots), map[string]bool{}
		for _, root := range doc.Roots {
			objects = append(objects, document.Items(document.Get(root, "items"))...)
		}
		for _, object := range objects {
			for _, key := range []string{"taints", "startupTaints"} {
				for _, taint := range document.Items(document.Get(object, "spec", "template", "spec", key)) {
					pooled[document.Text(document.Get(taint, "key"))] = true
				}
			}
		}
		for _, object := range objects {
			userData := doc.Text(document.Get(object, "spec", "userData"))
			if document.Text(document.Get(object, "kind")) != "EC2NodeClass" || !m.Mentions.HintIn(userData) {
				continue
			}
			family := amiFamily(document.Get(object, "spec"))
			switch fault := checkWrapping(m, family, userData); {
			case fault == nil:
				describe(m, userData, family, pooled)
			case fault.Code == finding.Lost:
				m.Lose(userData, fault.Cause, fault.Remedy)
			default:
				n := m.NewNode(l.Name(), userData)
				n.Use(userData)
				n.Add(*fault)
				failed = append(failed, n.Finish(func(version.Minor) machine.Prediction { return machine.Prediction{} }))
			}
		}
	}
	return failed
}

// describe makes the machine of one userData. Pooled has the keys of the taints that the
// NodePools of the same file list.
func describe(m *machine.View, userData text.Text, family string, pooled map[string]bool) {
	const adds = "Karpenter adds the labels and taints of a NodePool to this userData"
	at := userData.Place()
	switch {
	case family == "" || placeholder.In(family):
		m.Describe(userData, nil, machine.Unresolved(at, "unless the family is Custom, "+adds, "give amiFamily or an alias"))
	case family == "custom":
		// The userData is all that the machine gets.
		m.Describe(userData, nil)
	default:
		pool := &machine.Pool{Place: at, Family: family, Taints: pooled}
		m.Describe(userData, pool, machine.Unresolved(at, adds, "check the user data of a launch template that it has made"))
	}
}

func amiFamily(spec *yaml.Node) string {
	family := document.Text(document.Get(spec, "amiFamily"))
	for _, term := range document.Items(document.Get(spec, "amiSelectorTerms")) {
		if family == "" {
			family, _, _ = strings.Cut(document.Text(document.Get(term, "alias")), "@")
		}
	}
	return strings.ToLower(family)
}

// Package karpenter knows what Karpenter does to the userData of an EC2NodeClass, before
// nodeadm or Bottlerocket gets it.
package karpenter

import (
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/document"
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

// Find boots a machine for the userData of each EC2NodeClass that no NodePool has used, and the
// launchers that are asked about those give the Nodes. It returns only those that fail because
// of Karpenter itself.
func (l Launcher) Find(m *machine.View) (failed []machine.Judged) {
	for f := range m.Holding(ClassGroup + "/") {
		if m.HasRun(f) || !f.Has("userData") {
			continue
		}
		doc := m.YAML(f, document.Kubernetes)
		pooled := pooledTaints(doc)
		for object := range doc.Objects() {
			class := ReadClass(doc, object)
			if document.Text(document.Get(object, "kind")) != ClassKind || !m.Mentions.HintIn(class.UserData) || m.IsGivenToChild(class.UserData) {
				continue
			}
			setup, fault := class.Setup(m, pooled)
			if fault != nil {
				n := m.NewNode(l.Name(), class.UserData)
				n.Use(class.UserData)
				n.Add(*fault)
				failed = append(failed, n.Finish(func(version.Minor) machine.Prediction { return machine.Prediction{} }))
				continue
			}
			if setup.Rewrite != nil {
				setup.Doubts = append(setup.Doubts, machine.Unresolved(class.UserData.Place(), addsEntries, "check it together with its NodePool"))
			}
			m.AddReport(m.BootPool(machine.Pool{At: class.UserData.Place(), Adopt: class.AwaitTaint}, setup))
		}
	}
	return failed
}

// pooledTaints returns the keys of the taints that the NodePools of a file list.
func pooledTaints(doc *document.File) map[string]bool {
	pooled := map[string]bool{}
	for object := range doc.Objects() {
		for _, key := range []string{"taints", "startupTaints"} {
			for _, taint := range document.Items(document.Get(object, "spec", "template", "spec", key)) {
				pooled[document.Text(document.Get(taint, "key"))] = true
			}
		}
	}
	return pooled
}

package karpenter

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

// The group and the kind of a [Class].
const (
	ClassGroup = "karpenter.k8s.aws"
	ClassKind  = "EC2NodeClass"
)

// A Class is an EC2NodeClass.
type Class struct {
	UserData text.Text
	// Family is that of its image, in lower case.
	Family string
	// awaitsTaint says that its API is that of the releases which have [unregisteredTaint].
	awaitsTaint bool
}

// ReadClass returns the class that an object is.
func ReadClass(doc *document.File, object *yaml.Node) Class {
	spec := document.Get(object, "spec")
	return Class{
		UserData: doc.Text(document.Get(spec, "userData")), Family: amiFamily(spec),
		awaitsTaint: document.Text(document.Get(object, "apiVersion")) == ClassGroup+"/v1",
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

// IsCustom reports whether the userData is all that a machine gets.
func (c Class) IsCustom() bool { return c.Family == "custom" }

const addsEntries = "Karpenter adds the labels and taints of a NodePool to this userData"

// Setup returns what a machine gets, or the fault for which Karpenter makes none that joins.
// If Karpenter only loses the userData, Setup reports that to m, and returns neither.
// Pooled has the keys of the taints that its NodePool lists.
func (c Class) Setup(m *machine.View, pooled map[string]bool) (machine.Setup, *finding.Finding) {
	at := c.UserData.Place()
	switch fault := checkWrapping(m, c.Family, c.UserData); {
	case fault == nil:
	case fault.Code == finding.Lost:
		m.Lose(c.UserData, fault.Cause, fault.Remedy)
		m.GiveToChild(c.UserData)
		return machine.Setup{}, nil
	default:
		return machine.Setup{}, fault
	}
	setup := machine.Setup{UserData: []text.Text{c.UserData}}
	if c.Family == "" || placeholder.In(c.Family) {
		setup.Doubts = []finding.Finding{machine.Unresolved(at, "unless the family is Custom, "+addsEntries, "give amiFamily or an alias")}
	} else if !c.IsCustom() {
		setup.Rewrite = &machine.Rewrite{Place: at, Family: c.Family, Taints: pooled}
	}
	return setup, nil
}

// AwaitTaint warns of a Node of the family Custom that registers without [unregisteredTaint].
func (c Class) AwaitTaint(n *machine.Node, predict machine.Predictor) machine.Predictor {
	if !c.IsCustom() || !c.awaitsTaint {
		return predict
	}
	return func(v version.Minor) machine.Prediction {
		p := predict(v)
		hasTaint := slices.ContainsFunc(p.Spec.Taints, func(t corev1.Taint) bool {
			return t.Key == unregisteredTaint && t.Effect == corev1.TaintEffectNoExecute
		})
		if !hasTaint && n.IsSettled(p) {
			const cause = "Karpenter waits for the taint " + unregisteredTaint + ", and adds nothing to userData of the family Custom: " +
				"before 1.5 it never takes this Node on, and later pods may start before the NodePool's taints arrive"
			const remedy = "have the kubelet register " + unregisteredTaint + ":NoExecute"
			p.Findings = append(slices.Clip(p.Findings), finding.Warn(finding.AwaitedTaint, n.At.Place(), cause, remedy))
		}
		return p
	}
}

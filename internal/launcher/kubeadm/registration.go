package kubeadm

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

const (
	registrationField = "nodeRegistration"
	argsField         = "kubeletExtraArgs"
	taintsField       = "taints"
	taintsPath        = registrationField + "." + taintsField
)

// Registration is the part of a nodeRegistration that bears on labels and taints.
type Registration struct {
	Args []Arg
	// Taints is nil when it is unset, which gives a control plane its default.
	Taints []Taint
	// Findings with the code Invalid or Unresolved make an edit unsafe.
	Findings finding.List
	// Refusals are what kubeadm refuses, though the meaning is plain enough to edit.
	Refusals finding.List

	// Place is that of the Node.
	Place        text.Place
	ControlPlane bool

	// Config has what makes up the cluster's KubeletConfiguration, if the file shows it.
	Config []kubelet.Part
	// Patches is the directory of kubeadm's own patches, or empty.
	Patches text.Text

	unused []unused
	// skipsMarking says that kubeadm skips the phase that labels and taints a control plane.
	skipsMarking bool
	// node is nil for values that come from no file.
	node *Node
	// windows says that the runtime's socket is a named pipe.
	windows bool
	// replaced has what a later key or patch has taken the place of, for each of
	// the two flags and for the field taints.
	replaced map[string][]kubelet.Hidden
	// cleared says that an empty value has replaced one of those three.
	cleared bool
	// repeats says that the API lets a name have several values.
	repeats bool
	// clusterAPI says that the result must keep to Cluster API's limits.
	clusterAPI bool
}

// Arg is one extra argument. Its name has no leading dashes.
type Arg struct {
	Name, Value text.Text

	item *yaml.Node // its item in a list
	// null and notString say what YAML makes of its value.
	null, notString bool
}

// Taint is one taint of the list. Any of its fields may hold a placeholder.
type Taint struct {
	corev1.Taint
	Place text.Place

	item *yaml.Node // its object in the list
}

// flag returns the name as the kubelet reads it.
func (a Arg) flag() string {
	name, _, _ := syntax.CutFlag(a.Name.String())
	return name
}

// isList reports whether the argument is the list of labels or that of taints.
func (a Arg) isList() bool { return a.flag() == syntax.LabelsFlag || a.flag() == syntax.TaintsFlag }

func (t Taint) isTemplate() bool {
	return placeholder.In(t.Key) || placeholder.In(t.Value) || placeholder.In(string(t.Effect))
}

// taintsArg returns the taints as kubeadm passes them to a worker's kubelet.
func taintsArg(taints []Taint) Arg {
	items := make([]text.Text, len(taints))
	for i, t := range taints {
		items[i] = text.At(t.Place, syntax.JoinTaints(t.Taint))
	}
	value := text.Join(items, ",")
	return Arg{Name: text.At(value.Place(), syntax.TaintsFlag), Value: value}
}

// skipPhase notes that kubeadm skips a phase.
func (r *Registration) skipPhase(phase string) {
	r.skipsMarking = r.skipsMarking || phase == "control-plane-join" || path.Base(phase) == "mark-control-plane"
}

// Registration returns the Node's nodeRegistration as the kubeadm of a minor gets it.
func (n *Node) Registration(v version.Minor) *Registration {
	read := n.readOwn
	if n.kind != nil {
		read = n.applyKindPatches
	}
	r := read(v)
	for _, arg := range r.Args {
		if arg.notString {
			r.Refusals.Add(finding.Fault(arg.Value.Place(), "the value of an extra argument is not a string", "put it in quotes"))
		}
	}
	r.unused = append(r.unused, n.unused...)
	for _, config := range n.configs {
		r.Config = append(r.Config, kubelet.Part{File: config.doc, Node: config.scope})
	}
	r.Place, r.ControlPlane, r.node = n.At.Place(), n.ControlPlane, n
	return r
}

// readOwn returns the nodeRegistration of a Node that has it whole, and not as kind's patches.
func (n *Node) readOwn(v version.Minor) *Registration {
	if n.parts == nil {
		return &Registration{}
	}
	p := n.parts[0]
	r := readPart(p)
	r.repeats = n.Format == Kubeadm && n.takesList(p, v)
	if p.asJSON != "" && !json.Valid([]byte(p.asJSON)) && !placeholder.In(p.asJSON) {
		r.refuse(p, p.scope, "kubeadm takes a document that starts with a brace for JSON, and this one is not", "write it in block style")
	}
	if !n.Allows(v) {
		cause := fmt.Sprintf("the kubeadm of Kubernetes %s does not read %s", v, p.apiVersion)
		r.refuse(p, p.get("apiVersion"), cause, "convert the file with kubeadm config migrate")
	} else if p.apiVersion != "" {
		r.checkForm(p, n.takesList(p, v))
	}
	return r
}

// takesList reports whether the extra arguments of a part are to be a list, and not a map.
func (n *Node) takesList(p *part, v version.Minor) bool {
	isList := document.IsSequence(p.get(registrationField, argsField))
	_, api, _ := strings.Cut(p.apiVersion, "/")
	switch known := api != "" && !placeholder.In(api); {
	case n.Format == ClusterAPI && known:
		return api != "v1beta1" && !strings.HasPrefix(api, "v1alpha")
	case n.Format == ClusterAPI, placeholder.In(p.apiVersion):
		return isList
	case known && strings.HasPrefix(p.apiVersion, apiGroup):
		return !p.isAlpha() && !slices.Contains([]string{"v1beta1", "v1beta2", "v1beta3"}, api)
	case n.Format == Kind:
		return isList && kindWritesV1beta4.Has(v)
	case p.apiVersion == "" && p.get("kind") != nil:
		// This is a patch, and kind takes a map for every minor.
		return isList && ReadsV1beta4.Has(v)
	}
	return ReadsV1beta4.Has(v)
}

func (r *Registration) checkForm(p *part, list bool) {
	switch args := p.get(registrationField, argsField); {
	case list && document.IsMapping(args):
		r.refuse(p, args, argsField+" is a map, and this API version has a list", "write each as - {name: n, value: v}")
	case !list && document.IsSequence(args):
		r.refuse(p, args, argsField+" is a list, and this API version has a map", "write each as name: value")
	}
}

// refuse reports what kubeadm refuses, though an edit can tell what is meant.
func (r *Registration) refuse(p *part, n *yaml.Node, cause, remedy string) {
	r.Refusals.Add(finding.Fault(p.doc.Place(n), cause, remedy))
}

// fail reports a node of the wrong shape, unless a placeholder stands for the right one.
func (r *Registration) fail(p *part, n *yaml.Node, cause, remedy string) {
	if document.IsScalar(n) && placeholder.In(n.Value) {
		const unknownValue = "this placeholder stands for a whole map or list that may have labels or taints"
		r.Findings.Add(machine.Unresolved(p.doc.Place(n), unknownValue, "fill it in first"))
		return
	}
	r.Findings.Add(finding.Fault(p.doc.Place(n), cause, remedy))
}

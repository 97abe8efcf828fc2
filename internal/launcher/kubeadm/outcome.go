package kubeadm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/systemd"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// Outcome is what kubeadm and its kubelet make of a nodeRegistration.
type Outcome struct {
	// Registered is what the kubelet registers, and Spec what the Node has once kubeadm,
	// or kind, has finished.
	Registered, Spec nodemeta.Spec
	// Added has the keys of Spec that kubeadm and the kubelet add by themselves.
	Added    []nodemeta.Key
	Findings []finding.Finding
	// Uncertain says that the Node may not join, for a reason that is among the findings.
	Uncertain bool
	// IsTooOld is as in [kubelet.Outcome].
	IsTooOld bool
}

// Unit completes what kubeadm gives the kubelet, as the kubelet's unit does. A nil Unit
// adds nothing.
type Unit func(*kubelet.Invocation)

// Outcome returns the Node that a machine becomes.
func (r *Registration) Outcome(t kubelet.Target, unit Unit) Outcome {
	sorted := sortsArgs.Has(t.Minor)
	o := r.outcomeInOrder(t, unit, sorted)
	repeatsList := r.repeats && (len(r.argsFor(syntax.LabelsFlag)) > 1 || len(r.argsFor(syntax.TaintsFlag)) > 1)
	if !sorted || !keepsArgOrder.Has(t.Minor) || !repeatsList {
		return o
	}
	// Within this minor kubeadm has changed, so only what both orders get wrong is certain.
	other := r.outcomeInOrder(t, unit, false)
	if maps.Equal(o.Spec.Labels, other.Spec.Labels) && slices.Equal(o.Spec.Taints, other.Spec.Taints) {
		return o
	}
	certain := slices.ContainsFunc(other.Findings, func(f finding.Finding) bool { return f.Severity == finding.Error })
	for i, f := range o.Findings {
		if f.Code == finding.Lost && !certain {
			o.Findings[i].Severity = finding.Warning
		}
	}
	cause := fmt.Sprintf("kubeadm %s sorts repeated extra arguments by value, as is assumed here, "+
		"but its releases from 2026 keep their order, which gives another Node", t.Minor)
	o.Findings = append(o.Findings, finding.Warn(finding.Unresolved, r.Place, cause, "give each name once"))
	return o
}

// outcomeInOrder is [Registration.Outcome] for a kubeadm that sorts the extra arguments, or for one that does not.
func (r *Registration) outcomeInOrder(t kubelet.Target, unit Unit, sorted bool) Outcome {
	in := r.invocation(kubeletWords(r.passedArgs(sorted)), t.Minor)
	var doubts []finding.Finding
	for _, u := range r.unused {
		for _, list := range u.lists() {
			// A document of its own that has no apiVersion may be a patch for kind, given alone.
			if u.holder == nil && u.apiVersion == "" && u.path == nil {
				const cause = "as a patch for kind, this may give the Node taints"
				doubts = append(doubts, machine.Unresolved(list.Value.Place(), cause, "check the whole kind config"))
			} else {
				in.Hidden = append(in.Hidden, kubelet.Hidden{Word: list.unquoted().word(), Reason: u.why + "; " + u.remedy})
			}
		}
	}
	if unit != nil {
		unit(&in)
	}
	t.Windows = t.Windows || r.Windows()
	reading := kubelet.Read(in)
	registered := reading.Outcome(t)
	o := Outcome{
		Registered: registered.Spec(), Spec: registered.Spec(), Added: registered.Added(), Uncertain: len(registered.Doubts) > 0,
		Findings: slices.Concat(r.Refusals.All(), r.Findings.All(), doubts), IsTooOld: registered.IsTooOld,
	}
	if r.ControlPlane && !r.skipsMarking {
		o.markControlPlane(r, t.Minor)
	}
	o.unmarkOnlyNode(r, t.Minor)
	// A taint that the kubelet loses is not lost if kubeadm adds it afterwards.
	addedLater := map[string]bool{}
	for _, e := range entriesOf(r.controlPlaneTaints(t.Minor)) {
		addedLater[e.Key.String()] = r.ControlPlane
	}
	for _, f := range registered.Findings() {
		if f.Code != finding.Lost || !addedLater[f.Key] {
			o.Findings = append(o.Findings, f)
		}
	}
	if r.Patches.Len() > 0 && !reading.TaintRoute().Flag && (r.ControlPlane || r.node.Format != ClusterAPI) {
		const cause = "a patch in this directory may set " + syntax.TaintsField
		o.Findings = append(o.Findings, machine.Unresolved(r.Patches.Place(), cause, "check user data that writes the patches"))
	}
	return o
}

// controlCharacters are written by kubeadm as escapes that systemd does not know.
var controlCharacters = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`)

// kubeletWords returns the arguments as the kubelet gets them. kubeadm joins them into one
// variable of an environment file, which systemd cuts at blanks and rids of quotes.
func kubeletWords(args []Arg) []text.Text {
	var words []text.Text
	for i, arg := range args {
		word := arg.unquoted().word()
		if !strings.ContainsAny(placeholder.Mask(word.String()), systemd.Blanks+`\"'`) {
			words = append(words, word)
			continue
		}
		own, unclosed := splitVariable(args[i : i+1])
		if unclosed {
			// The quote draws in the arguments after it.
			own, _ = splitVariable(args[i:])
			return append(words, own...)
		}
		words = append(words, own...)
	}
	return words
}

// splitVariable returns the words that systemd makes of the arguments, and whether a quote in them is not closed.
func splitVariable(args []Arg) (words []text.Text, unclosed bool) {
	parts := make([]text.Text, len(args))
	for i, arg := range args {
		parts[i] = text.Align(controlCharacters.Replace(arg.word().String()), arg.word())
	}
	words = systemd.SplitVariable(text.Join(parts, " "), func(o systemd.Oddity, _ text.Text) { unclosed = unclosed || o == systemd.UnclosedQuote })
	return words, unclosed
}

// markControlPlane does what the phase mark-control-plane does through the API.
func (o *Outcome) markControlPlane(r *Registration, v version.Minor) {
	for key, given := range map[string]bool{
		masterRole:                       labelsMaster.Has(v),
		controlPlaneRole:                 v.Supports(version.DeprecatedMasterRole),
		corev1.LabelNodeExcludeBalancers: labelsLoadBalancer.Has(v),
	} {
		if given {
			o.Spec.Labels[key] = ""
			o.Added = append(o.Added, nodemeta.Key{Kind: nodemeta.Label, Name: key})
		}
	}
	o.Findings = append(o.Findings, validateTaints(r.Taints, nil)...)
	registered := taintSet{}
	for _, t := range o.Registered.Taints {
		registered[nodemeta.TaintKey(t)] = t.Value
	}
	for _, e := range entriesOf(r.controlPlaneTaints(v)) {
		switch {
		case e.Unresolved:
			cause := e.String() + " holds a placeholder, so only the machine can tell what it becomes"
			o.Findings = append(o.Findings, machine.Unresolved(e.Place, cause, ""))
		case !registered.has(e):
			o.Spec.Taints = append(o.Spec.Taints, e.Taint())
		case registered[e.Key] != e.Value:
			cause := fmt.Sprintf("kubeadm fails to add %s, since the kubelet has registered it with another value", e)
			o.Findings = append(o.Findings, finding.Fault(e.Place, cause, "give it one value"))
		}
	}
	has := func(key string) bool {
		return slices.ContainsFunc(o.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
	}
	if taintsControlPlane.Has(v) && !taintsMaster.Has(v) && has(masterRole) && !has(controlPlaneRole) {
		cause := fmt.Sprintf("this control plane has only the old taint %s, and lacks %s, which add-ons tolerate in Kubernetes %s",
			masterRole, controlPlaneRole, v)
		place := cmp.Or(taintsArg(r.Taints).Value.Place(), r.Place)
		o.Findings = append(o.Findings, finding.Warn(finding.DeprecatedKey, place, cause, "list that one in its place"))
	}
}

// unmarkOnlyNode does what kind does to the only node of a cluster, so that it takes pods.
func (o *Outcome) unmarkOnlyNode(r *Registration, v version.Minor) {
	if !r.isOnlyKindNode() {
		return
	}
	if !slices.ContainsFunc(o.Findings, func(f finding.Finding) bool { return f.Severity == finding.Note }) {
		var keys []nodemeta.Key
		for _, t := range o.Spec.Taints {
			keys = append(keys, nodemeta.TaintKey(t))
		}
		o.Findings = append(o.Findings, r.checkUntainting(keys, v)...)
	}
	for _, e := range r.takenOffByKind(v) {
		o.Spec.Taints = slices.DeleteFunc(o.Spec.Taints, func(t corev1.Taint) bool { return t.Key == e.Key.Name })
	}
	delete(o.Spec.Labels, corev1.LabelNodeExcludeBalancers)
}

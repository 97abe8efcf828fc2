package k0s

import (
	"maps"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// The minors from which k0s does something in another way.
var (
	// taintsFrom has --taints, and gives a controller its role.
	taintsFrom = version.MustParse("1.23")
	// configTaintsFrom puts --taints into the kubelet's config, and no longer into its flag.
	configTaintsFrom = version.MustParse("1.24")
	// controlPlaneTaintFrom taints a controller as control-plane, and no longer as master.
	controlPlaneTaintFrom = version.MustParse("1.33")
)

const (
	// roleLabel is what k0s has a kubelet register. Its controllers make the role's own label of it.
	roleLabel        = "node.k0sproject.io/role"
	rolePrefix       = "node-role.kubernetes.io/"
	masterRole       = rolePrefix + "master"
	controlPlaneRole = rolePrefix + "control-plane"
)

// A launch is what one command line gives a kubelet, on any minor.
type launch struct {
	n    *machine.Node
	line *commandLine
	// labels has the value of each --labels, and taints the items of each --taints.
	labels, taints []text.Text
	extra          extraArgs
}

func finishNode(n *machine.Node, line *commandLine) machine.Judged {
	n.Allow(func(v version.Minor) bool { return v.Compare(taintsFrom) >= 0 })
	n.Add(line.doubts...)
	for _, word := range line.words {
		n.Depend(word)
	}
	if profile, given := line.last(profileFlag); given && profile.String() != "default" {
		const cause = "this worker profile is in the cluster's config, and may change how the kubelet registers"
		n.Add(machine.Unresolved(profile.Place(), cause, "check that it sets neither "+syntax.TaintsField+" nor registerNode"))
	}
	l := &launch{n: n, line: line, labels: useLists(n, line, labelsFlag), extra: readExtraArgs(n, line)}
	for _, list := range useLists(n, line, taintsFlag) {
		for item := range syntax.Split(list, true) {
			if !n.Machine.Limits.Charge(limit.Step, stepsPerTaint, item) {
				break
			}
			l.taints = append(l.taints, item)
		}
	}
	return n.Finish(l.predict)
}

// useLists returns the values of a flag whose uses add up, less those that are empty.
func useLists(n *machine.Node, line *commandLine, flag string) (lists []text.Text) {
	for _, u := range line.uses[flag] {
		n.Use(u.name)
		if list := withoutQuotes(n, flag, placeholder.ConcealSpaced(u.value)); list.Len() > 0 {
			lists = append(lists, list)
		}
	}
	return lists
}

// withoutQuotes returns a value as it was meant, with a note if it has quotes. Whether they reach
// the kubelet depends on the release, which may read a list as CSV, and on the unit that k0s writes.
func withoutQuotes(n *machine.Node, flag string, value text.Text) text.Text {
	var b text.Builder
	done := 0
	for i, c := range []byte(placeholder.Mask(value.String())) {
		if c == '"' || c == '\'' {
			b.Write(value.Slice(done, i))
			done = i + 1
		}
	}
	if done == 0 {
		return value
	}
	n.Add(machine.Unresolved(value.Place(), "the value of "+flag+" has quotes of its own, which may reach the kubelet", "leave them out"))
	b.Write(value.From(done))
	return b.Text()
}

func (l *launch) predict(v version.Minor) machine.Prediction {
	in := l.extra.invocation
	in.Args = nil
	if l.line.isOn(cloudFlag) && !l.extra.has(kubelet.CloudProviderFlag) {
		in.Args = append(in.Args, l.atCommand(kubelet.ExternalCloud))
	}
	in.Hidden = slices.Clone(l.extra.replaced)
	l.addLabels(&in)
	faults := l.addTaints(&in, v)
	in.Args = append(in.Args, l.extra.invocation.Args...)

	o := l.n.ReadKubelet(in).Outcome(l.n.Target(v))
	// The user cannot follow advice to replace the deprecated taint that k0s has chosen.
	if last := len(o.Taints) - 1; last >= 0 && o.Taints[last].Key.Name == masterRole && len(l.controllerTaints(v)) > 0 {
		o.Own = slices.Insert(o.Own, 0, o.Taints[last])
		o.Taints = o.Taints[:last]
	}
	p := machine.Predicted(o)
	p.Findings = append(p.Findings, faults...)
	l.addRole(&p)
	if l.line.isController {
		p.Added = append(p.Added, nodemeta.Key{Kind: nodemeta.Label, Name: roleLabel}, nodemeta.Key{Kind: nodemeta.Label, Name: controlPlaneRole})
	}
	if v.Compare(taintsFrom) < 0 {
		cause := "k0s before " + taintsFrom.String() + " has other flags and gives a controller no role, which is not followed"
		p.Findings = append(p.Findings, machine.Unresolved(l.n.At.Place(), cause, "give the version that the machine runs today"))
	}
	return p
}

// atCommand returns text that k0s adds by itself, at the place of its command.
func (l *launch) atCommand(s string) text.Text { return text.At(l.n.At.Place(), s) }

// addLabels passes the labels on, unless the extra arguments have the kubelet's flag for them.
func (l *launch) addLabels(in *kubelet.Invocation) {
	if l.extra.has(syntax.LabelsFlag) {
		reason := "the --" + syntax.LabelsFlag + " in " + extraArgsFlag + " replaces all of " + labelsFlag + "; put them in one of the two"
		for _, list := range l.labels {
			in.Hidden = append(in.Hidden, kubelet.Hidden{Word: syntax.Flag(syntax.LabelsFlag, list), Reason: reason})
		}
		return
	}
	for _, list := range l.labels {
		// As a word of its own, a value that is no label is known to be a stray one, and is not quoted.
		in.Args = append(in.Args, text.At(list.Place(), "--"+syntax.LabelsFlag), list)
	}
	if l.line.isController {
		in.Args = append(in.Args, syntax.Flag(syntax.LabelsFlag, l.atCommand(roleLabel+"=control-plane")))
	}
}

// addRole adds the label that k0s's controllers give, within a minute, to a Node that
// has registered with [roleLabel] and has no role yet.
func (l *launch) addRole(p *machine.Prediction) {
	role, registered := p.Spec.Labels[roleLabel]
	hasRole := slices.ContainsFunc(slices.Collect(maps.Keys(p.Spec.Labels)), func(key string) bool { return strings.HasPrefix(key, rolePrefix) })
	if !registered || role == "" || hasRole {
		return
	}
	var disabled, mayBeDisabled bool
	for _, u := range l.line.uses[disableFlag] {
		disabled = disabled || slices.Contains(strings.Split(u.value.String(), ","), "node-role")
		mayBeDisabled = mayBeDisabled || placeholder.In(u.value.String())
	}
	switch {
	case l.line.isController && !disabled && !mayBeDisabled:
		p.Spec.Labels[rolePrefix+role] = "true"
	case disabled && l.line.isOn(singleFlag):
		// The cluster has no other controller that could add it.
	default:
		cause := "for the label " + roleLabel + ", a controller of k0s adds the role's own label, unless its component node-role is disabled"
		p.Findings = append(p.Findings, machine.Unresolved(l.n.At.Place(), cause, "check the flags of the controllers"))
	}
}

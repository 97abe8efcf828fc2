// Package kubeadm puts labels and taints into kubeadm's nodeRegistration.
//
// [Render] works on plain values, which a Cluster API provider can assign to its
// own types, and [Marshal] writes those as YAML. [Edit] updates a file in place:
// kubeadm's own, a patch or a config of kind, or a Cluster API manifest.
package kubeadm

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/launcher/kubeadm"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// The warnings that this package adds to those of [kubeletargs.Render].
const (
	// LongArgument warns of an extra argument that kubeadm accepts, but that is too
	// long for Cluster API. Set Options.ClusterAPI and Defer to defer the labels that do not fit.
	LongArgument = nodemeta.WarningCode(finding.LongArgument)
	// IgnoredPart is a part of a file whose labels or taints reach no Node, such as a
	// KubeletConfiguration beside no InitConfiguration. It is left as it is.
	IgnoredPart = nodemeta.WarningCode(finding.IgnoredPart)
	// UnseenPatch is something that may hide the file's labels or taints, or be hidden by
	// them: kubeadm's directory of patches, a patch of a ClusterClass, or a file or
	// command of a Cluster API config.
	UnseenPatch = nodemeta.WarningCode(finding.UnseenPatch)
)

// Arg is one extra argument of the kubelet. Its name has no leading dashes.
type Arg struct {
	Name, Value string
}

// ArgsFromMap returns the extra arguments of a map of v1beta3, sorted by name.
// [NodeRegistration.ArgMap] is the way back.
func ArgsFromMap(m map[string]string) []Arg {
	var args []Arg
	for _, name := range slices.Sorted(maps.Keys(m)) {
		args = append(args, Arg{name, m[name]})
	}
	return args
}

// NodeRegistration is the part of kubeadm's nodeRegistration that bears on
// labels and taints.
type NodeRegistration struct {
	KubeletExtraArgs []Arg
	// Taints is nil when it is unset, which gives a control plane its default
	// taint. An empty list that is not nil gives it none.
	Taints []corev1.Taint
}

// ArgMap returns the extra arguments as the map of v1beta3, or nil if there are
// none. A result of [Render] has each name once, so it loses nothing.
func (n NodeRegistration) ArgMap() map[string]string {
	if len(n.KubeletExtraArgs) == 0 {
		return nil
	}
	args := make(map[string]string, len(n.KubeletExtraArgs))
	for _, arg := range n.KubeletExtraArgs {
		args[arg.Name] = arg.Value
	}
	return args
}

func (n NodeRegistration) registration(name string) *kubeadm.Registration {
	r := &kubeadm.Registration{Place: text.Place{File: name}}
	for _, arg := range n.KubeletExtraArgs {
		r.Args = append(r.Args, kubeadm.Arg{Name: text.Plain(arg.Name), Value: text.Plain(arg.Value)})
	}
	if n.Taints != nil {
		r.Taints = make([]kubeadm.Taint, len(n.Taints))
	}
	for i, taint := range n.Taints {
		r.Taints[i] = kubeadm.Taint{Taint: taint, Place: r.Place}
	}
	return r
}

// Options adjusts [Render] and [Edit]. Placeholders are always kept, whatever
// Templated says.
type Options struct {
	kubeletargs.Options
	// ControlPlane says that the node is a control plane, whose list of taints kubeadm
	// applies only after the Node has registered. Unset taints then stand for the
	// default taint of its minor.
	ControlPlane bool
	// ClusterAPI holds the result to Cluster API's limits: 1,024 characters in a value,
	// 100 extra arguments and 100 taints. With Defer, the labels that do not fit are
	// deferred, except those of the base. Anything else that does not fit is an error.
	// [Edit] sets it for a v1beta2 manifest.
	ClusterAPI bool
	// UngatedInit makes [Edit] leave the Gate out of the configuration for kubeadm
	// init. Use it if what removes the gate needs a pod on the cluster's first node.
	UngatedInit bool

	_ struct{} // Name the fields, so that more can be added.
}

func (o Options) request(want nodemeta.Wanted, v version.Minor) launcher.Request {
	return launcher.Request{
		Options: kubelet.Options(o.Options), Wanted: want, Minor: v,
		ControlPlane: o.ControlPlane, ClusterAPI: o.ClusterAPI, UngatedInit: o.UngatedInit,
	}
}

// Result is a rendered nodeRegistration.
type Result struct {
	NodeRegistration
	// Deferred and Warnings are as in [kubeletargs.Result].
	Deferred nodemeta.Spec
	Warnings []nodemeta.Warning
}

func newResult(from *kubeadm.Rendered, deferred nodemeta.Spec, warnings []nodemeta.Warning) *Result {
	r := &Result{Deferred: deferred, Warnings: warnings}
	for _, arg := range from.Args {
		r.KubeletExtraArgs = append(r.KubeletExtraArgs, Arg{arg.Name.String(), arg.Value.String()})
	}
	if from.Taints != nil {
		r.Taints = make([]corev1.Taint, len(from.Taints))
	}
	for i, taint := range from.Taints {
		r.Taints[i] = taint.Taint
	}
	return r
}

// Render returns base with the wanted labels and taints. As in [kubeletargs.Render],
// what base has is the lowest source, and base is not modified.
//
// Labels go into one node-labels argument, and placeholders stay verbatim. Other
// arguments keep their order, and one name with two values is an error.
//
// A worker's taints go into Taints, those of a register-with-taints argument too,
// since that argument would hide the list. If the argument has a placeholder, they
// all go there instead. On a control plane both apply, but only the argument is on the
// Node from its first moment. So its taints stay in it, startup taints and the gate
// join them, and lasting taints go into Taints. Unset taints stay unset if they can.
func Render(base NodeRegistration, want nodemeta.Wanted, v version.Minor, o Options) (*Result, error) {
	m, err := kubelet.ToRegister(want)
	if err != nil {
		return nil, err
	}
	return kubelet.ForMinor(v, func(v version.Minor) (*Result, error) {
		request := o.request(want, v)
		request.Merged = m
		rendered, plan, faults := base.registration(request.NameOfBase()).Render(request)
		if rendered == nil {
			return nil, edge.Err(faults...)
		}
		return newResult(rendered, plan.Deferred, plan.Warnings), nil
	}, sameRegistration)
}

func sameRegistration(a, b *Result) bool {
	return slices.Equal(a.KubeletExtraArgs, b.KubeletExtraArgs) && slices.Equal(a.Taints, b.Taints) && (a.Taints == nil) == (b.Taints == nil)
}

// Import returns the labels and taints of n as a source, as [kubeletargs.Import]
// does. Unset taints count as none.
func Import(name string, n NodeRegistration) (nodemeta.Source, error) {
	entries, faults := n.registration(kubelet.BaseName).Meant(version.Minor{})
	if len(faults) > 0 {
		return nodemeta.Source{}, fmt.Errorf("%s: %w", name, edge.Err(faults...))
	}
	return kubelet.Source(name, entries), nil
}

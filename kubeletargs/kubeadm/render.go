// Package kubeadm puts labels and taints into kubeadm's nodeRegistration.
//
// [Render] works on plain values, which a Cluster API provider can assign to its
// own types. [Marshal] writes those as YAML, and [Edit] updates an existing
// kubeadm configuration.
package kubeadm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/flagtext"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// LongArgument warns of an extra argument that kubeadm accepts, but that is too
// long for Cluster API.
const LongArgument nodemeta.WarningCode = "LongArgument"

const maxClusterAPIValue = 1024

// Arg is one extra argument of the kubelet. Its name has no leading dashes.
type Arg struct {
	Name, Value string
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

// Options adjusts [Render] and [Edit].
type Options struct {
	kubeletargs.Options
	// ControlPlane says that the node is a control plane, so that unset taints
	// stand for the default taint of its minor.
	ControlPlane bool

	_ struct{} // Name the fields, so that more can be added.
}

// Result is a rendered nodeRegistration.
type Result struct {
	NodeRegistration
	// Deferred and Warnings are as in [kubeletargs.Result].
	Deferred nodemeta.Spec
	Warnings []nodemeta.Warning
}

// Render returns base with the labels and taints of m. As in [kubeletargs.Render],
// what base has is the lowest source, and base is not modified.
//
// Labels go into one node-labels argument, in which {{ }} placeholders stay
// verbatim. Taints go into Taints, those of a register-with-taints argument too,
// since that argument would hide the list. Other arguments keep their order, and
// one name with two values is an error. Unset taints stay unset if they can.
func Render(base NodeRegistration, m *nodemeta.Merged, v version.Minor, o Options) (*Result, error) {
	implied := base.Taints
	if implied == nil && o.ControlPlane {
		implied = defaultTaints(v)
	}
	in, err := invocation(base.KubeletExtraArgs, implied)
	if err := cmp.Or(m.Err(), v.Err(), err); err != nil {
		return nil, err
	}
	rendered, err := kubeletargs.Render(in, m, v, o.Options)
	if err != nil {
		return nil, err
	}

	r := &Result{Deferred: rendered.Deferred, Warnings: rendered.Warnings}
	if base.Taints != nil || !slices.Equal(rendered.Taints, implied) {
		r.Taints = append([]corev1.Taint{}, rendered.Taints...)
	}
	for _, word := range rendered.Args {
		name, value, _ := strings.Cut(strings.TrimPrefix(word, "--"), "=")
		if name == flagtext.TaintsFlag {
			continue
		}
		r.KubeletExtraArgs = append(r.KubeletExtraArgs, Arg{name, value})
		if name == flagtext.LabelsFlag && len(value) > maxClusterAPIValue {
			r.Warnings = append(r.Warnings, nodemeta.Warning{Code: LongArgument, Message: fmt.Sprintf(
				"the %s argument has %d characters, and Cluster API refuses more than %d; register with fewer labels, and apply the rest with nodesync", name, len(value), maxClusterAPIValue)})
		}
	}
	return r, nil
}

// Import returns the labels and taints of n as a source, as [kubeletargs.Import]
// does. Unset taints count as none.
func Import(name string, n NodeRegistration) (nodemeta.Source, error) {
	in, err := invocation(n.KubeletExtraArgs, n.Taints)
	if err != nil {
		return nodemeta.Source{}, fmt.Errorf("%s: %w", name, err)
	}
	return kubeletargs.Import(name, in)
}

// defaultTaints returns what kubeadm gives a control plane, sorted.
func defaultTaints(v version.Minor) []corev1.Taint {
	var taints []corev1.Taint
	if v.Supports(version.KubeadmControlPlaneTaint) {
		taints = append(taints, corev1.Taint{Key: "node-role.kubernetes.io/control-plane", Effect: corev1.TaintEffectNoSchedule})
	}
	if v.Supports(version.KubeadmMasterTaint) {
		taints = append(taints, corev1.Taint{Key: "node-role.kubernetes.io/master", Effect: corev1.TaintEffectNoSchedule})
	}
	return taints
}

// invocation returns the flags that kubeadm would make of a nodeRegistration.
func invocation(args []Arg, taints []corev1.Taint) (kubeletargs.Invocation, error) {
	var errs []error
	for _, err := range nodemeta.Validate(nodemeta.Spec{StartupTaints: taints}, nil) {
		errs = append(errs, taintError(err, 0))
	}
	in := kubeletargs.Invocation{Templated: true}
	if len(taints) > 0 {
		in.Args = append(in.Args, "--"+flagtext.TaintsFlag+"="+flagtext.Taints(taints...))
	}
	values := map[string]string{}
	for _, arg := range args {
		p := field.NewPath(registrationField, argsField).Key(arg.Name)
		name, _, _ := flagtext.CutFlag(arg.Name)
		switch earlier, repeated := values[arg.Name]; {
		case arg.Name == "" || arg.Name[0] == '-' || strings.Contains(arg.Name, "="):
			errs = append(errs, &nodemeta.Error{Err: field.Invalid(p, arg.Name, `write the flag's name alone, with no dashes before it and no "="`)})
		case !repeated, name == flagtext.LabelsFlag, name == flagtext.TaintsFlag:
			values[arg.Name] = arg.Value
			in.Args = append(in.Args, "--"+arg.Name+"="+arg.Value)
		case earlier != arg.Value:
			errs = append(errs, &nodemeta.Error{Err: field.Invalid(p, arg.Value, fmt.Sprintf("the name also has the value %q, and v1beta3 and Cluster API hold one entry for each name; join the two", earlier))})
		}
	}
	return in, errors.Join(errs...)
}

// taintError moves a fault that nodemeta found in startup taints, which may be
// any taints, to where kubeadm has them.
func taintError(err *field.Error, line int) error {
	rename := strings.NewReplacer("startupTaints", registrationField+"."+taintsField)
	err.Field, err.Detail = rename.Replace(err.Field), rename.Replace(err.Detail)
	return &nodemeta.Error{Line: line, Err: err}
}

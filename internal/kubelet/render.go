package kubelet

import (
	"bytes"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// Rendered is an invocation with the sources in it, and the plan that it carries out.
type Rendered struct {
	Written
	Plan *Plan
}

// Render reads, plans and writes an invocation that no launcher stands before. The error
// joins [*nodemeta.Error] values.
func Render(in Invocation, want nodemeta.Wanted, v version.Minor, o Options) (*Rendered, error) {
	m, err := ToRegister(want)
	if err != nil {
		return nil, err
	}
	reading := Read(in)
	return ForMinor(v, func(v version.Minor) (*Rendered, error) { return reading.render(m, v, o) }, sameRendering)
}

func (r *Reading) render(m *nodemeta.Merged, v version.Minor, o Options) (*Rendered, error) {
	plan, faults := r.Plan(m, o, Rules{Target: o.Target(v)})
	if plan == nil {
		return nil, edge.Err(faults...)
	}
	written, faults := r.Write(plan, v)
	if len(faults) > 0 {
		return nil, edge.Err(faults...)
	}
	// The flags are the caller's to place, so what an edit refuses is only a warning here.
	for _, doubt := range r.CheckOpenWords(plan, "") {
		plan.Warnings = append(plan.Warnings, edge.Warning(finding.Warn(finding.OpaqueFlags, doubt.Place, doubt.Cause, doubt.Remedy)))
	}
	return &Rendered{written, plan}, nil
}

func sameRendering(a, b *Rendered) bool {
	return slices.Equal(a.Args, b.Args) && bytes.Equal(a.Config, b.Config) && maps.EqualFunc(a.DropIns, b.DropIns, bytes.Equal)
}

// ToRegister returns what is wanted of a kubelet. A bare Spec is read as a base is: its caller
// holds one list of taints, and those in it that another party removes are startup taints.
func ToRegister(want nodemeta.Wanted) (*nodemeta.Merged, error) {
	if pointer, ok := want.(*nodemeta.Spec); ok && pointer != nil {
		want = *pointer
	}
	spec, isSpec := want.(nodemeta.Spec)
	if !isSpec || !slices.ContainsFunc(spec.Taints, isRemovedAfterBoot) {
		return edge.Merged(want)
	}
	// A fault must be reported at the index that the caller knows.
	if _, err := nodemeta.FormatTaints(spec.Taints); err != nil {
		return nil, err
	}
	all := spec.Taints
	spec.Taints, spec.StartupTaints = nil, slices.Clip(spec.StartupTaints)
	for _, t := range all {
		if isRemovedAfterBoot(t) {
			spec.StartupTaints = append(spec.StartupTaints, t)
		} else {
			spec.Taints = append(spec.Taints, t)
		}
	}
	return spec.Merged()
}

func isRemovedAfterBoot(t corev1.Taint) bool {
	return keys.ManagedTaint(t.Key) || keys.BootTaint(t.Key)
}

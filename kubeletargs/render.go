package kubeletargs

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// Options adjusts [Render], and the Edit of each launcher. More fields may be added, so
// name those that you set.
type Options struct {
	// Defer hands back what a kubelet cannot carry in Result.Deferred, instead of
	// failing. Something must then apply it, as nodesync does. A source that is for
	// the sync alone needs it too.
	Defer bool
	// Gate is registered as well when anything is deferred or a source is for the
	// sync alone, to keep pods away until the rest is applied. It needs Defer.
	Gate corev1.Taint
	// AlwaysGate registers the Gate even when nothing is deferred. It is for a sync
	// that has sources which the rendering cannot see, such as those of one machine.
	AlwaysGate bool

	// KeepRegistered keeps only those entries of the base that reach its Node today.
	// Each one that the base hides is dropped, with a [ShadowedInBase] warning.
	KeepRegistered bool
	// Templated has the meaning of [Invocation.Templated], for a launcher's file.
	Templated bool
	// AllowLabels adds to [Invocation.AllowLabels].
	AllowLabels []string
	// Windows has the meaning of [Invocation.Windows].
	Windows bool
	// Name is what errors and warnings call the base, such as the path of the edited file.
	Name string
}

// Result is a rendered invocation.
type Result struct {
	Invocation
	// Labels and Taints are what the invocation tells the kubelet to register,
	// the gate included. They lack entries with placeholders, and whatever the
	// kubelet adds by itself. Taints are sorted by key and effect.
	Labels map[string]string
	Taints []corev1.Taint
	// Deferred has the labels and annotations that the kubelet cannot carry.
	Deferred nodemeta.Spec
	// Warnings has those of the merge, and then those of the rendering.
	Warnings []nodemeta.Warning
}

// The warnings of [Render].
const (
	// DeprecatedKey is a key that the minor has deprecated.
	DeprecatedKey = nodemeta.WarningCode(finding.DeprecatedKey)
	// OverwrittenKey is a key whose value the kubelet sets by itself. Set Options.Windows
	// to keep the cloud provider's taint for a kubelet that does not add it.
	OverwrittenKey = nodemeta.WarningCode(finding.OverwrittenKey)
	// NewerMinor is a minor newer than those known. It gets the newest rules.
	NewerMinor = nodemeta.WarningCode(finding.NewerMinor)
	// ShadowedInBase is an entry that the base lost silently. The message says
	// whether it is registered now. Set Options.KeepRegistered to drop such entries.
	ShadowedInBase = nodemeta.WarningCode(finding.ShadowedInBase)
	// DeferredFromBase is a deferred label that only the base has, so that a sync
	// of the Merged would not apply it.
	DeferredFromBase = nodemeta.WarningCode(finding.DeferredFromBase)
	// UnseenConfig is a config file that the base names but does not hold. Its
	// taints and ours would hide each other. Put its content in the Invocation, or for
	// nodeadm in Options.After.
	UnseenConfig = nodemeta.WarningCode(finding.UnseenConfig)
	// OpaqueTaints is a placeholder that stands for whole taints in a list that has
	// others. The kubelet will not start if it is empty, or repeats one of them.
	OpaqueTaints = nodemeta.WarningCode(finding.OpaqueTaints)
	// OpaqueFlags is a placeholder that may stand for whole flags, and so may hide what is
	// rendered or be hidden by it. Fill it in before the call, if it can hold labels or taints.
	OpaqueFlags = nodemeta.WarningCode(finding.OpaqueFlags)
)

// The errors of [Render] and of each Edit, besides those of package nodemeta.
const (
	// Unregistrable is an entry or a source that a kubelet cannot carry. Set Options.Defer,
	// and apply Result.Deferred with package nodesync. If the distribution's kubelet does
	// accept the label, list it in Options.AllowLabels.
	Unregistrable = nodemeta.ErrorCode(finding.Unregistrable)
	// InvalidOptions is a fault of the call: a Gate without Defer, AlwaysGate without a
	// Gate, an invalid Gate, or an option for another launcher.
	InvalidOptions = nodemeta.ErrorCode(finding.InvalidOptions)
	// Uneditable is a file that may be valid, but of which no edit is certain to be right.
	// Show the error to its author. If it is about a placeholder, fill that in before the call.
	Uneditable = nodemeta.ErrorCode(finding.Uneditable)
)

// Render returns base with the labels and taints of m, for a kubelet of minor v.
//
// Base is the lowest source: all that [Import] finds in it is kept, and m's
// entries and removals apply over that. Everything else in base is carried over
// untouched, comments included. Base is not modified.
//
// Labels go into one sorted --node-labels. Taints and startup taints go into the
// last config layer of base, if there is one and the minor reads taints from it,
// and else into one --register-with-taints. So a zero base gives complete flags,
// and a Config that is empty but not nil gives a minimal config file.
//
// If Render succeeds, [Predict] of the result is base plus m less Deferred, and
// rendering the result again changes nothing. The same input gives the same
// bytes in every release.
func Render(base Invocation, m *nodemeta.Merged, v version.Minor, o Options) (*Result, error) {
	base.Templated = base.Templated || o.Templated
	base.Windows = base.Windows || o.Windows
	base.AllowLabels = slices.Compact(slices.Sorted(slices.Values(slices.Concat(base.AllowLabels, o.AllowLabels))))
	reading := base.read(cmp.Or(o.Name, kubelet.BaseName))
	plan, faults := reading.Plan(m, kubelet.Options(o), kubelet.Rules{Target: base.target(v)})
	if plan == nil {
		return nil, edge.Err(faults...)
	}
	written, faults := reading.Write(plan, v)
	if len(faults) > 0 {
		return nil, edge.Err(faults...)
	}
	// The flags are the caller's to place, so what an edit refuses is only a warning here.
	for _, doubt := range reading.CheckOpenWords(plan, "") {
		plan.Warnings = append(plan.Warnings, edge.Warning(finding.Warn(finding.OpaqueFlags, doubt.Place, doubt.Cause, doubt.Remedy)))
	}
	in := base
	in.Args, in.Config, in.Dropped = written.Args, written.Config, nil
	in.DropIns, in.Env = maps.Clone(base.DropIns), maps.Clone(base.Env)
	for path, data := range base.DropIns {
		in.DropIns[path] = bytes.Clone(data)
	}
	maps.Copy(in.DropIns, written.DropIns)
	return &Result{in, plan.Labels, plan.ResolvedTaints(), plan.Deferred, plan.Warnings}, nil
}

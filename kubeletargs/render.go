package kubeletargs

import (
	"bytes"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// Options adjusts [Render] and [RenderMap], and the Render and Edit of each launcher. More
// fields may be added, so name those that you set.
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
	// ReplaceTaints drops all taints of the base, as Karpenter does to those of its user
	// data. Each one that no source sets or removes gives a [ReplacedTaint] warning.
	ReplaceTaints bool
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
	// ReplacedTaint is a taint of the base that Options.ReplaceTaints has dropped.
	ReplacedTaint = nodemeta.WarningCode(finding.ReplacedTaint)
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
	// Gate, an invalid Gate, an option for another launcher, or no minor where it matters.
	InvalidOptions = nodemeta.ErrorCode(finding.InvalidOptions)
	// Uneditable is a file that may be valid, but of which no edit is certain to be right.
	// Show the error to its author. If it is about a placeholder, fill that in before the call.
	Uneditable = nodemeta.ErrorCode(finding.Uneditable)
)

// Render returns base with the wanted labels and taints, for a kubelet of minor v. With the
// zero Minor, the result is right for all of [version.Supported].
//
// Base is the lowest source: all that [Import] finds in it is kept, and the wanted entries and
// removals apply over that. An entry of base that these remove or override is not validated.
// Everything else in base is carried over untouched, comments included. Base is not modified.
//
// If want is a bare [nodemeta.Spec], its Taints may have those that belong in StartupTaints,
// such as the cloud provider's.
//
// Labels go into one sorted --node-labels. Taints and startup taints go into the
// last config layer of base, if there is one and the minor reads taints from it,
// and else into one --register-with-taints. So a zero base gives complete flags,
// and a Config that is empty but not nil gives a minimal config file.
//
// If Render succeeds, [Predict] of the result is base plus want less Deferred, and
// rendering the result again changes nothing. The same input gives the same
// bytes in every release.
func Render(base Invocation, want nodemeta.Wanted, v version.Minor, o Options) (*Result, error) {
	base.Templated = base.Templated || o.Templated
	base.Windows = base.Windows || o.Windows
	base.AllowLabels = slices.Compact(slices.Sorted(slices.Values(slices.Concat(base.AllowLabels, o.AllowLabels))))
	o.Windows, o.AllowLabels = base.Windows, base.AllowLabels
	rendered, err := kubelet.Render(base.placed(kubelet.Options(o).NameOfBase()), want, v, kubelet.Options(o))
	if err != nil {
		return nil, err
	}
	return newResult(base, rendered), nil
}

// RenderMap is [Render] for flags that are held as a map from name to value, as by k0s, Talos
// and the EKS bootstrap of Cluster API. It returns a new map, which is never nil.
//
// Names may have their two dashes, and those that are added have them if any other does. If
// the map is kubeadm's and the node has a list of taints too, use package kubeadm, since the
// flag can hide that list.
func RenderMap(flags map[string]string, want nodemeta.Wanted, v version.Minor, o Options) (map[string]string, *Result, error) {
	name := kubelet.Options(o).NameOfBase()
	in := kubelet.Invocation{Name: name, Args: kubelet.FlagMap(flags).Words(name), Templated: o.Templated}
	rendered, err := kubelet.Render(in, want, v, kubelet.Options(o))
	if err != nil {
		return nil, nil, err
	}
	base := Invocation{Templated: o.Templated, AllowLabels: o.AllowLabels, Windows: o.Windows}
	return kubelet.FlagMap(flags).With(rendered.Args), newResult(base, rendered), nil
}

// newResult returns a result that shares no memory with the base.
func newResult(base Invocation, r *kubelet.Rendered) *Result {
	in := base
	in.Args, in.Config, in.Dropped = r.Args, r.Config, nil
	in.DropIns, in.Env = maps.Clone(base.DropIns), maps.Clone(base.Env)
	for path, data := range base.DropIns {
		in.DropIns[path] = bytes.Clone(data)
	}
	maps.Copy(in.DropIns, r.DropIns)
	return &Result{in, r.Plan.Labels, r.Plan.ResolvedTaints(), r.Plan.Deferred, r.Plan.Warnings}
}

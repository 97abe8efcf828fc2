package kubeletargs

import (
	"bytes"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// Options adjusts [Render], and the Edit of each launcher.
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
	// AllowLabels is a comma list of restricted label keys that the distribution's
	// kubelet accepts, such as node-role.kubernetes.io/worker on OpenShift.
	AllowLabels string
	// Windows keeps the cloud provider's uninitialized taint if the base lists it
	// beside --cloud-provider=external, since some Windows kubelets do not add it.
	Windows bool

	_ struct{} // Name the fields, so that more can be added.
}

func (o Options) plan(v version.Minor) kubelet.Options {
	return kubelet.Options{
		Target: kubelet.Target{Minor: v, AllowLabels: strings.Fields(strings.ReplaceAll(o.AllowLabels, ",", " ")), Windows: o.Windows},
		Defer:  o.Defer, Gate: o.Gate, AlwaysGate: o.AlwaysGate, KeepRegistered: o.KeepRegistered,
	}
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
	// OverwrittenKey is a key whose value the kubelet sets by itself.
	OverwrittenKey = nodemeta.WarningCode(finding.OverwrittenKey)
	// NewerMinor is a minor newer than those known. It gets the newest rules.
	NewerMinor = nodemeta.WarningCode(finding.NewerMinor)
	// ShadowedInBase is an entry that the base lost silently. The message says
	// whether it is registered now.
	ShadowedInBase = nodemeta.WarningCode(finding.ShadowedInBase)
	// DeferredFromBase is a deferred label that only the base has, so that a sync
	// of the Merged would not apply it.
	DeferredFromBase = nodemeta.WarningCode(finding.DeferredFromBase)
	// UnseenConfig is a config file that the base names but does not hold. Its
	// taints and ours would hide each other.
	UnseenConfig = nodemeta.WarningCode(finding.UnseenConfig)
	// OpaqueTaints is a placeholder that stands for whole taints in a list that has
	// others. The kubelet will not start if it is empty, or repeats one of them.
	OpaqueTaints = nodemeta.WarningCode(finding.OpaqueTaints)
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
	reading := base.read(kubelet.BaseName)
	plan, faults := reading.Plan(m, o.plan(v))
	if plan == nil {
		return nil, edge.Err(faults...)
	}
	written, faults := reading.Write(plan, v)
	if len(faults) > 0 {
		return nil, edge.Err(faults...)
	}
	in := Invocation{Args: written.Args, Config: written.Config, DropIns: maps.Clone(base.DropIns), Env: maps.Clone(base.Env), Templated: base.Templated}
	for path, data := range base.DropIns {
		in.DropIns[path] = bytes.Clone(data)
	}
	maps.Copy(in.DropIns, written.DropIns)
	return &Result{in, plan.Labels, plan.ResolvedTaints(), plan.Deferred, plan.Warnings}, nil
}

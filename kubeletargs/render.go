package kubeletargs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/fault"
	"github.com/nodemark/nodemark/internal/flagtext"
	"github.com/nodemark/nodemark/internal/gate"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// baseName is the name of the source that Render makes of its base.
const baseName = "base"

// Options adjusts [Render].
type Options struct {
	// Defer hands back what a kubelet cannot carry in Result.Deferred, instead of
	// failing. Something must then apply it, as nodesync does.
	Defer bool
	// Gate is registered as well when anything is deferred, to keep pods away
	// until the rest is applied. It needs Defer.
	Gate corev1.Taint
	// AlwaysGate registers the Gate even when nothing is deferred. It is for a sync
	// that has sources which the rendering cannot see, such as those of one machine.
	AlwaysGate bool

	_ struct{} // Name the fields, so that more can be added.
}

func (o Options) check(m *nodemeta.Merged) error {
	switch gated := gate.IsSet(o.Gate); {
	case gated && !o.Defer:
		return errors.New("options: a Gate waits for what is deferred; set Defer, or leave Gate empty")
	case !gated && o.AlwaysGate:
		return errors.New("options: AlwaysGate has no taint to register; set Gate")
	}
	return gate.Check(o.Gate, m)
}

// Result is a rendered invocation.
type Result struct {
	Invocation
	// Labels and Taints are what the invocation tells the kubelet to register,
	// the gate included. They lack labels with placeholders, and whatever the
	// kubelet adds by itself. Taints are sorted by key and effect.
	Labels map[string]string
	Taints []corev1.Taint
	// Deferred has the labels and annotations that the kubelet cannot carry.
	Deferred nodemeta.Spec
	// Warnings has those of the merge, and then those of the rendering.
	Warnings []nodemeta.Warning
}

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
	if err := cmp.Or(m.Err(), v.Err()); err != nil {
		return nil, err
	}
	r := &renderer{minor: v, options: o, base: &meaning{}}
	r.faults.Add(o.check(m))
	r.Invocation = base.clone()
	if !base.isEmpty() {
		r.wanted = m.Keys()
		m = r.over(m)
	}
	r.Warnings = m.Warnings()
	labels := r.sortOut(m)
	if err := r.faults.Err(); err != nil {
		return nil, err
	}
	if err := r.write(labels); err != nil {
		return nil, err
	}
	if !base.isEmpty() {
		// Our part is right, but base may stop the kubelet in other ways.
		if _, err := Predict(r.Invocation, v); err != nil {
			return nil, err
		}
		r.warnAboutBase(base, m)
	}
	r.warnAboutKeys(m)
	return &r.Result, nil
}

// renderer is the state of one call of Render.
type renderer struct {
	Result
	minor   version.Minor
	options Options
	base    *meaning
	wanted  []nodemeta.Key // the keys of m alone, if there is a base
	faults  fault.List
}

// over puts m over the base. On a fault it goes on with m, to find the others.
func (r *renderer) over(m *nodemeta.Merged) *nodemeta.Merged {
	base, err := readMeaning(baseName, r.Invocation)
	if err == nil {
		var all *nodemeta.Merged
		if all, err = m.Over(base.source()); err == nil {
			r.base = base
			return all
		}
	}
	r.faults.Add(err)
	return m
}

func (r *renderer) isWanted(k nodemeta.Key) bool {
	_, found := slices.BinarySearchFunc(r.wanted, k, nodemeta.Key.Compare)
	return found
}

// sortOut divides entries into Labels, Taints and Deferred, and returns the
// value of --node-labels.
func (r *renderer) sortOut(m *nodemeta.Merged) string {
	var list strings.Builder
	count, size := 0, 0
	for e := range m.All() {
		if e.Key.Kind == nodemeta.Label {
			count, size = count+1, size+len(e.Key.Name)+len(e.Value)+len("=,")
		}
	}
	list.Grow(size)
	// What is unknown until boot goes first, so that our labels win over it.
	for _, item := range r.base.opaque {
		list.WriteString(item + ",")
	}

	r.Labels = make(map[string]string, count)
	for e := range m.All() {
		if r.faults.Full() {
			break
		}
		template, isTemplate := r.base.templates[e.Key.Name]
		isTemplate = isTemplate && !r.isWanted(e.Key)
		switch {
		case e.Key.Kind == nodemeta.Taint:
			r.addTaint(e)
		case e.Key.Kind == nodemeta.Annotation:
			r.Deferred.Annotations = r.deferEntry(r.Deferred.Annotations, e, annotationDetail)
		case mayLabel(e.Key.Name, r.minor) && isTemplate:
			list.WriteString(template + ",")
		case mayLabel(e.Key.Name, r.minor):
			r.Labels[e.Key.Name] = e.Value
			list.WriteString(e.Key.Name)
			list.WriteByte('=')
			list.WriteString(e.Value)
			list.WriteByte(',')
		case isTemplate:
			r.faults.Add(e.Forbid(restrictedDetail(r.minor) + ", and a placeholder cannot be deferred; use a key of your own"))
		default:
			r.Deferred.Labels = r.deferEntry(r.Deferred.Labels, e, restrictedDetail(r.minor))
		}
	}
	if g := r.options.Gate; gate.IsSet(g) && (r.options.AlwaysGate || len(r.Deferred.Labels)+len(r.Deferred.Annotations) > 0) {
		r.Taints = append(slices.DeleteFunc(r.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&g) }), g)
		slices.SortFunc(r.Taints, func(a, b corev1.Taint) int { return nodemeta.TaintKey(a).Compare(nodemeta.TaintKey(b)) })
	}
	return strings.TrimSuffix(list.String(), ",")
}

func (r *renderer) addTaint(e nodemeta.Entry) {
	// The kubelet appends its cloud taint without looking for one that is there.
	if e.Key != nodemeta.TaintKey(cloudTaint) || !r.base.flags.externalCloud() {
		r.Taints = append(r.Taints, e.Taint())
	}
}

func (r *renderer) deferEntry(deferred map[string]string, e nodemeta.Entry, cause string) map[string]string {
	if !r.options.Defer {
		r.faults.Add(e.Forbid(fmt.Sprintf("%s; %s", cause, deferFix)))
		return nil
	}
	if deferred == nil {
		deferred = map[string]string{}
	}
	deferred[e.Key.Name] = e.Value
	return deferred
}

// write puts the labels and r.Taints into r.Invocation.
func (r *renderer) write(labels string) error {
	target := r.taintLayer()
	if err := r.writeLayers(target); err != nil {
		return err
	}
	var taints string
	if target == nil {
		taints = flagtext.Taints(r.Taints...)
	}
	r.Args = r.base.flags.replace(r.Args, labels, taints)
	return checkWordLengths(r.Args)
}

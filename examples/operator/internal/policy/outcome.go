package policy

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodecontroller"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

// Outcome is the merge of the profiles that select a Node. It is never modified.
type Outcome struct {
	// Profiles are those that select the Node, the lowest first.
	Profiles []*Profile

	merged *nodemeta.Merged
	// takers has the standing statements of the profiles that force or adopt.
	takers []statement
	// overridden has the statements that a later one has overridden. Those of its own priority are reported.
	overridden map[nodemeta.Key][]statement
	// standing has, for each key, the statements that agree with the result.
	standing map[nodemeta.Key][]statement
	// disputes has a sentence for each statement that was dropped, under each
	// profile that has to know.
	disputes map[*Profile][]string
	// annotationSize is that of the annotations that stand.
	annotationSize int
}

// merge drops each statement that would fail the merge or that comes from too
// little trust, and merges the rest. So one profile's fault never costs another
// profile an entry. Untrusted statements on protected keys are admitted last, to give
// the trusted profiles those keys.
func (p *Policy) merge(lowestFirst []*Profile) (*Outcome, error) {
	o := &Outcome{
		Profiles: lowestFirst, standing: map[nodemeta.Key][]statement{}, overridden: map[nodemeta.Key][]statement{}, disputes: map[*Profile][]string{},
	}
	sources := make([]nodemeta.Source, len(lowestFirst))
	for i, profile := range lowestFirst {
		sources[i] = nodemeta.Source{Name: profile.source, Spec: nodemeta.Spec{Labels: map[string]string{}, Annotations: map[string]string{}}}
	}
	for _, isLate := range []bool{false, true} {
		for i, profile := range lowestFirst {
			for _, s := range profile.statements {
				s.yields = p.distrust[profile] != "" && nodesync.Protected(s.Key)
				if s.yields == isLate && p.whySkipped(s) == "" && o.admit(s) {
					s.addTo(&sources[i])
				}
			}
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(o.standing), nodemeta.Key.Compare) {
		o.disputeTies(key)
		for _, s := range o.standing[key] {
			if s.by.Spec.Force || s.by.Spec.Adopt {
				o.takers = append(o.takers, s)
			}
		}
	}
	var err error
	o.merged, err = nodemeta.Merge(sources...)
	return o, err
}

// disputeTies has both sides report a key that two profiles of the highest priority disagree on.
func (o *Outcome) disputeTies(key nodemeta.Key) {
	winner := o.standing[key][len(o.standing[key])-1]
	for _, s := range o.overridden[key] {
		if s.by.Spec.Priority == winner.by.Spec.Priority && !s.agrees(winner) {
			const format = "%s of %s loses to %s of %s, only because that name sorts later; give the two different priorities"
			o.dispute(fmt.Sprintf(format, s, s.by.source, winner, winner.by.source), s.by, winner.by)
		}
	}
}

// admit reports whether a statement goes into the merge, and notes it if so.
func (o *Outcome) admit(s statement) bool {
	earlier := o.standing[s.Key]
	if len(earlier) == 0 {
		return o.replace(s, 0)
	}
	first := earlier[0]
	if s.yields && !first.yields {
		// To lose to a higher profile is ordinary layering, unless one is locked.
		isLower := s.by.Spec.Priority < earlier[len(earlier)-1].by.Spec.Priority
		if !s.agrees(first) && (!isLower || s.by.Spec.Locked) {
			const format = "%s is dropped, because %s has a trusted selector and wants %s; use a trusted selector, or leave the key out"
			o.dispute(fmt.Sprintf(format, s, first.by.source, first), s.by)
		}
		return false
	}
	if s.agrees(first) {
		o.standing[s.Key] = append(earlier, s)
		return true
	}
	if i := slices.IndexFunc(earlier, func(e statement) bool { return e.by.Spec.Locked }); i >= 0 {
		lock := earlier[i]
		const format = "%s of %s is dropped, because %s is locked and wants %s; leave the key out of one of them"
		o.dispute(fmt.Sprintf(format, s, s.by.source, lock.by.source, lock), s.by, lock.by)
		return false
	}
	return o.replace(s, first.annotationSize())
}

// replace makes s the only statement that stands for its key, if it fits.
func (o *Outcome) replace(s statement, freed int) bool {
	size := o.annotationSize - freed + s.annotationSize()
	if size > apivalidation.TotalAnnotationSizeLimitB {
		o.dispute(fmt.Sprintf("%s is dropped, because the profiles' annotations exceed a Node's limit of 256 KiB; shorten some", s.Key), s.by)
		return false
	}
	o.overridden[s.Key] = append(o.overridden[s.Key], o.standing[s.Key]...)
	o.standing[s.Key], o.annotationSize = []statement{s}, size
	return true
}

func (o *Outcome) dispute(message string, parties ...*Profile) {
	for _, profile := range parties {
		o.disputes[profile] = append(o.disputes[profile], message)
	}
}

func (s statement) annotationSize() int {
	if s.remove || s.Key.Kind != nodemeta.Annotation {
		return 0
	}
	return len(s.Key.Name) + len(s.Value)
}

func (s statement) addTo(source *nodemeta.Source) {
	switch {
	case s.remove:
		source.Remove = append(source.Remove, s.Key)
	case s.Key.Kind == nodemeta.Label:
		source.Spec.Labels[s.Key.Name] = s.Value
	case s.Key.Kind == nodemeta.Annotation:
		source.Spec.Annotations[s.Key.Name] = s.Value
	default:
		source.Spec.Taints = append(source.Spec.Taints, s.Taint())
	}
}

// Warnings returns what the merge found doubtful. A removal that matches no lower
// profile is left out, since here it can be meant for the Node's own entries.
func (o *Outcome) Warnings() []nodemeta.Warning {
	return slices.DeleteFunc(o.merged.Warnings(), func(w nodemeta.Warning) bool { return w.Code == nodemeta.UnmatchedRemoval })
}

func (o *Outcome) stands(profile *Profile, key nodemeta.Key) bool {
	return slices.ContainsFunc(o.standing[key], func(s statement) bool { return s.by == profile })
}

// Pending reports whether the plan has a change that the profile asks for.
func (o *Outcome) Pending(profile *Profile, plan *nodesync.Plan) bool {
	return slices.ContainsFunc(plan.Changes(), func(c nodemeta.Change) bool { return o.stands(profile, c.Key) })
}

// Conflicts returns a sentence for each entry of the profile that is still not
// true on the Node after the plan, though no higher profile overrides it.
func (o *Outcome) Conflicts(profile *Profile, node *corev1.Node, plan *nodesync.Plan) []string {
	messages := slices.Clone(o.disputes[profile])
	conflicts := plan.Conflicts()
	if len(conflicts) > 0 && conflicts[0].Reason == nodesync.NewerRecord {
		return append(messages, conflicts[0].String())
	}
	for _, s := range profile.statements {
		if len(conflicts) == 0 && !s.remove || !o.stands(profile, s.Key) {
			continue
		}
		_, present := valueOf(node, s.Key)
		switch i := slices.IndexFunc(conflicts, func(c nodesync.Conflict) bool { return c.Key == s.Key }); {
		case i >= 0 && conflicts[i].Reason == nodesync.Unclaimed:
			messages = append(messages, s.Key.String()+": the Node has another value, which nobody claims; set force to overwrite it")
		case i >= 0:
			messages = append(messages, nodecontroller.Explain(conflicts[i]))
		case !s.remove || !present || slices.ContainsFunc(plan.Changes(), func(c nodemeta.Change) bool { return c.Key == s.Key }):
		case slices.ContainsFunc(o.takers, func(t statement) bool { return t.Key == s.Key && t.by.Spec.Force }):
			messages = append(messages, s.Key.String()+": it stays on the Node, because Kubernetes or another owner depends on it; see the Node's Events")
		default:
			messages = append(messages, s.Key.String()+": it stays on the Node, because it is not the operator's alone; "+
				"set force to remove it if nobody claims it")
		}
	}
	return messages
}

func valueOf(node *corev1.Node, key nodemeta.Key) (value string, present bool) {
	switch key.Kind {
	case nodemeta.Label:
		value, present = node.Labels[key.Name]
	case nodemeta.Annotation:
		value, present = node.Annotations[key.Name]
	default:
		if i := slices.IndexFunc(node.Spec.Taints, func(t corev1.Taint) bool { return nodemeta.TaintKey(t) == key }); i >= 0 {
			return node.Spec.Taints[i].Value, true
		}
	}
	return value, present
}

package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodecontroller"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

const orphanDetail = "it stays, because no NodeProfile in force accounts for it, so the one that set it may be missing; " +
	"restore that profile, or name the key under remove in one that selects the Node"

// Decision is what a Policy wants on one Node.
type Decision struct {
	*Outcome
	// Node has the name and the labels that the selectors have seen.
	Node *corev1.Node
	Want nodecontroller.Want
	// Err is set if the profiles cannot be merged, and then the Node is left alone.
	Err error
	// Kept has a sentence for each label that the operator set earlier and must
	// now leave as it is, because it is in a cycle.
	Kept []string
	// Departures has the entries that are to go or to change. Orphans has those that stay,
	// because no profile accounts for them.
	Departures []Departure
	Orphans    []nodemeta.Entry

	// relabelled has the changes to labels that selectors read.
	relabelled []nodemeta.Change
}

// Decide returns what the policy wants on the Node.
//
// Selectors see the labels as they are after the sync, so a whole chain of profiles takes one
// write. Each round settles one more link, and there is no cycle.
func (p *Policy) Decide(node *corev1.Node) Decision {
	seen := node
	d := p.decide(node, seen)
	for range p.profiles {
		after := relabel(node, d.relabelled)
		if after == seen || maps.Equal(after.Labels, seen.Labels) {
			break
		}
		seen = after
		d = p.decide(node, seen)
	}
	return d
}

func relabel(node *corev1.Node, changes []nodemeta.Change) *corev1.Node {
	if len(changes) == 0 {
		return node
	}
	after := &corev1.Node{}
	after.Name, after.Labels = node.Name, map[string]string{}
	maps.Copy(after.Labels, node.Labels)
	for _, c := range changes {
		delete(after.Labels, c.Key.Name)
		if c.To != nil {
			after.Labels[c.Key.Name] = c.To.Value
		}
	}
	return after
}

// decide is Decide for selectors that see the name and the labels of seen.
func (p *Policy) decide(node, seen *corev1.Node) Decision {
	outcome, err := p.outcome(seen)
	d := Decision{Outcome: outcome, Node: seen, Err: err}
	gated := slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&p.options.Gate) })
	if err != nil || len(outcome.standing) == 0 && !gated && !p.hasWritten(node) {
		return d
	}
	d.Want = nodecontroller.Want{Merged: outcome.merged, Take: p.takes(outcome, node)}
	if gated {
		p.holdGate(&d)
	}

	// Only a plan can tell which entries are the operator's. If there is none, the sync
	// fails alike and reports it.
	plan, _ := p.Plan(node, d, nil)
	kept := map[string]string{}
	for _, c := range plan.Changes() {
		isDropped := len(outcome.standing[c.Key]) == 0
		switch reader := p.inCycle(c.Key); {
		case c.Key == nodemeta.TaintKey(p.options.Gate):
		case isDropped && reader != nil:
			kept[c.Key.Name] = c.From.Value
			d.Kept = append(d.Kept, fmt.Sprintf("%s stays as it is, because the selector of %s reads it in a cycle; break that cycle", c.Key, reader.source))
		default:
			p.account(&d, c, isDropped)
		}
	}
	for _, c := range plan.Conflicts() {
		if value, present := valueOf(node, c.Key); present && len(outcome.standing[c.Key]) == 0 && c.Reason != nodesync.OnHold {
			e := nodemeta.Entry{Key: c.Key, Value: value}
			d.Departures = append(d.Departures, Departure{Entry: e, From: p.origins(seen, e), Obstacle: c.String()})
		}
	}
	if len(kept) > 0 {
		d.Want.Merged, d.Err = outcome.merged.Over(nodemeta.Source{Name: "Node/" + node.Name, Spec: nodemeta.Spec{Labels: kept}})
	}
	d.Want.Approved = func(key nodemeta.Key) bool { return isApproved(p.Answerable(d, key), time.Now()) }
	return d
}

// hasWritten reports whether a sync has something to keep up on the Node, or to remove.
func (p *Policy) hasWritten(node *corev1.Node) bool {
	return nodesync.HasSynced(node, p.options.Owner) || len(nodesync.Claims(node)[p.options.Owner]) > 0
}

// account notes which profiles may have set the entry that a change replaces or removes. If it
// finds none for a key that no profile mentions, which isDropped says, it holds the removal.
func (p *Policy) account(d *Decision, c nodemeta.Change, isDropped bool) {
	if c.From != nil {
		from := p.origins(d.Node, *c.From)
		if isDropped && len(from) == 0 {
			d.Orphans = append(d.Orphans, *c.From)
			d.hold(c.Key, orphanDetail)
			return
		}
		d.Departures = append(d.Departures, Departure{Entry: *c.From, From: from})
		if c.To == nil {
			d.noteRemovers(c.Key, p.Answerable(*d, c.Key))
		}
	}
	if c.Key.Kind == nodemeta.Label && p.reads.Has(c.Key.Name) {
		d.relabelled = append(d.relabelled, c)
	}
}

func (d *Decision) hold(key nodemeta.Key, why string) {
	if d.Want.Hold == nil {
		d.Want.Hold = map[nodemeta.Key]string{}
	}
	d.Want.Hold[key] = why
}

// noteRemovers names the profiles that the Event about the removal of a key is to blame.
func (d *Decision) noteRemovers(key nodemeta.Key, by []*Member) {
	if d.Want.Dropped == nil {
		d.Want.Dropped = map[nodemeta.Key]string{}
	}
	sources := make([]string, len(by))
	for i, m := range by {
		sources[i] = m.source()
	}
	d.Want.Dropped[key] = strings.Join(sources, " or ")
}

// Answerable returns the profiles that have asked for the change of a key on the Node.
func (p *Policy) Answerable(d Decision, key nodemeta.Key) []*Member {
	var members []*Member
	for _, s := range d.standing[key] {
		members = append(members, p.memberOf[s.by])
	}
	if i := slices.IndexFunc(d.Departures, func(each Departure) bool { return each.Key == key }); i >= 0 && len(members) == 0 {
		return d.Departures[i].From
	}
	return members
}

// holdGate keeps the gate on a new Node whose profiles may not all be there.
func (p *Policy) holdGate(d *Decision) {
	gate := nodemeta.TaintKey(p.options.Gate)
	i := slices.IndexFunc(p.members, func(m *Member) bool { return m.Awaited.Selects(d.Node) && !m.Deleted })
	switch {
	case i >= 0:
		const format = "the gate stays, because %s may be meant for the Node and has no spec in force; mend it, end its dry run, or delete it"
		d.hold(gate, fmt.Sprintf(format, p.members[i].source()))
	case len(d.Profiles) == 0:
		d.hold(gate, "the gate stays, because no NodeProfile selects the Node; give it one, which needs no entries")
	}
}

// takes returns the keys that force overwrites or removes on the Node, and those that adopt
// finds there. force alone adopts nothing.
func (p *Policy) takes(outcome *Outcome, node *corev1.Node) []nodemeta.Key {
	var keys []nodemeta.Key
	for _, s := range outcome.takers {
		value, present := valueOf(node, s.Key)
		isInPlace := !s.remove && value == s.Value
		if present && (isInPlace && p.adopts(s) || !isInPlace && s.by.Spec.Force) {
			keys = append(keys, s.Key)
		}
	}
	return keys
}

// adopts reports whether a statement makes an entry that it finds the operator's. A kubelet
// could otherwise join a pool and leave it, to shed a taint.
func (p *Policy) adopts(s statement) bool {
	return s.by.Spec.Adopt && (p.distrust[s.by] == "" || !nodesync.Protected(s.Key))
}

// Plan returns the write that a decision leads to, while the given keys are on
// hold too. It is nil if the Node is left alone.
func (p *Policy) Plan(node *corev1.Node, d Decision, hold []nodemeta.Key) (*nodesync.Plan, error) {
	if d.Want.Merged == nil {
		return nil, d.Err
	}
	o := p.options
	o.Hold = hold
	return nodesync.NewPlan(node, d.Want.Merged, d.Want.Options(o))
}

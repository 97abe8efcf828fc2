package nodesync

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/gate"
	"github.com/nodemark/nodemark/nodemeta"
)

// NewPlan returns the write that gives the Node what is wanted. It does no I/O, and
// neither modifies nor copies the Node.
//
// Pass all that is wanted, never only what was deferred: whatever the owner synced
// before and no longer wants is removed. A key that the sync may not change is a
// [Conflict] in the plan, not an error. It holds back no other key, but it keeps
// the gate on.
//
// The sync removes only what it set or was told to adopt. An entry that the Node had
// already is kept true while it is wanted, and is then left.
//
// If a newer release has synced the Node for this owner, the plan writes nothing, and
// has one [NewerRecord] conflict.
func NewPlan(node *corev1.Node, wanted nodemeta.Wanted, o Options) (*Plan, error) {
	want, wantErr := o.check(wanted)
	v, err := newView(node)
	if err := cmp.Or(wantErr, err); err != nil {
		return nil, err
	}
	if settled(v, want, &o) {
		return &Plan{node: node}, nil
	}
	return plan(v, want, &o)
}

// planner is the state of one call of NewPlan.
type planner struct {
	Plan
	others
	view    view
	options *Options // with its lists of keys sorted

	own *ledger // as it is on the Node
	// isFirst says that this is our first sync of the Node.
	isFirst bool
	// ours has the claims of own and those that we adopt. next has those after the write.
	ours, next claims
}

// plan decides each key once: those on hold, then the wanted ones, then those
// that are to go. The gate comes last, since any conflict keeps it on.
func plan(v view, want *nodemeta.Merged, o *Options) (*Plan, error) {
	if err := checkNoRecord(want); err != nil {
		return nil, err
	}
	p := newPlanner(v, want, o)
	// A kubelet's credentials write no seal, so only the record shows their format.
	if p.own.isNewer || o.AsNode && errors.Is(p.own.fault, errNewerRecord) {
		p.conflict(recordKey(o.Owner), NewerRecord, nil)
		return p.sorted(), nil
	}
	inherited := readInheritance(v.Node, o.TakeOverFrom)
	p.inherit(inherited, want)
	p.others, p.warnings = readOthers(v, o.Owner, inherited)
	p.warnings = append(p.own.warnings(), p.warnings...)

	decided := make(map[nodemeta.Key]bool, len(p.ours))
	decide := func(k nodemeta.Key) (first bool) {
		first, decided[k] = !decided[k], true
		return first
	}
	for _, k := range p.options.Hold {
		decide(k)
		p.leave(k, OnHold, nil)
		p.conflicts[len(p.conflicts)-1].Detail = o.HoldDetails[k]
	}
	liftGate := decide(p.gate) && gate.IsSet(o.Gate)
	for e := range want.All() {
		switch {
		case !decide(e.Key):
		case e.Startup:
			p.initialize(e)
		default:
			p.keep(&e)
		}
	}
	for e := range want.Removals() {
		if !p.ours[e.Key].owns() && decide(e.Key) {
			p.removeUnclaimed(e)
		}
	}
	for _, k := range sortKeys(slices.AppendSeq(prefixed(v, o), maps.Keys(p.ours))) {
		switch {
		case !decide(k):
		case p.ours[k].owns() || o.ownsByPrefix(k) && !managed(k):
			p.remove(k)
		default:
			p.reportUnsure(k)
		}
	}
	p.writeLedger()
	if liftGate {
		p.liftGate(want)
	}
	return p.sorted(), nil
}

func newPlanner(v view, want *nodemeta.Merged, o *Options) *planner {
	var lasting []nodemeta.Key
	hasStartupTaints := false
	for e := range want.All() {
		hasStartupTaints = hasStartupTaints || e.Startup
		if !e.Startup && Protected(e.Key) {
			lasting = append(lasting, e.Key)
		}
	}
	own := readLedger(v, o.Owner, lasting)
	p := &planner{Plan: Plan{node: v.Node, gate: nodemeta.TaintKey(o.Gate)}, view: v, options: o.sorted(), own: own, ours: own.claims}
	p.next = make(claims, len(own.claims))

	// A kubelet can plant a record, so that ends the first sync only if it needed no seal.
	p.isFirst = !own.hasSeal && (!own.hasRecord || !o.AsNode && !own.neededNoSeal(o, hasStartupTaints))
	if p.isFirst {
		p.ours = maps.Clone(own.claims)
		for _, k := range o.Adopt {
			if v.has(k) && (!o.AsNode || !Protected(k)) {
				p.ours[k] = claimOn(k, basisSet, v.value(k))
			}
		}
		if slices.ContainsFunc(o.Adopt, func(k nodemeta.Key) bool { return !Protected(k) && v.has(k) }) {
			p.adoption = &nodemeta.Entry{Key: recordKey(o.Owner), Value: newRecord(p.ours).String()}
		}
	}
	if o.AsNode {
		// A kubelet cannot write their labels, so these claims stay as they are.
		for k, c := range own.claims {
			if Protected(k) {
				p.next[k] = c
			}
		}
	}
	return p
}

// claimOn returns a claim as the Node can store it.
func claimOn(k nodemeta.Key, b basis, value string) claim {
	if b == basisSet && !Protected(k) {
		return claim{basis: b}
	}
	return newClaim(b, value)
}

// holders returns the other parties whose claims keep us from changing k. A kubelet
// can forge a peer's claim, so our own claim on a protected key wins over one.
func (p *planner) holders(k nodemeta.Key) []string {
	if Protected(k) && p.ours[k].owns() {
		return p.owners[k]
	}
	return slices.Concat(p.owners[k], p.peers[k])
}

// leave reports a conflict, and keeps both the key and any claim of ours on it.
func (p *planner) leave(k nodemeta.Key, reason Reason, holders []string) {
	p.conflict(k, reason, holders)
	if c, found := p.ours[k]; found {
		p.next[k] = c
	}
}

// claim notes how we came by an entry. A contest over a taint ends with the peer's
// claim. One over a label cannot: our own write takes the label out of an
// applier's managedFields, and to forget the contest then would restart it.
func (p *planner) claim(e *nodemeta.Entry, b basis) {
	k := e.Key
	if b == basisSet && p.ours[k].basis == basisContested && (k.Kind == nodemeta.Label || len(p.peers[k]) > 0) {
		b = basisContested
	}
	p.next[k] = claimOn(k, b, e.Value)
}

func (p *planner) set(k nodemeta.Key, to *nodemeta.Entry) {
	p.changes = append(p.changes, p.view.change(k, to)...)
}

func (p *planner) removes(k nodemeta.Key) bool {
	return slices.ContainsFunc(p.changes, func(c nodemeta.Change) bool { return c.Key == k && c.To == nil })
}

func (p *planner) conflict(k nodemeta.Key, reason Reason, holders []string) {
	p.conflicts = append(p.conflicts, Conflict{Key: k, Reason: reason, Holders: holders})
}

// warn adds a warning whose cause is a sentence with k as its subject.
func (p *planner) warn(code finding.Code, k nodemeta.Key, predicate, remedy string) {
	p.warnings = append(p.warnings, warning(code, k, k.String()+" "+predicate, remedy))
}

func (p *planner) sorted() *Plan {
	slices.SortFunc(p.changes, func(a, b nodemeta.Change) int { return a.Key.Compare(b.Key) })
	slices.SortStableFunc(p.conflicts, func(a, b Conflict) int { return a.Key.Compare(b.Key) })
	return &p.Plan
}

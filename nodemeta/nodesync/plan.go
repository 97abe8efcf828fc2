package nodesync

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/gate"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// NewPlan returns the write that brings the Node to want. It does no I/O, and
// neither modifies nor copies the Node.
//
// Pass the whole Merged, never only what was deferred: whatever the owner synced
// before and want lacks is removed. A key that the sync may not change is a
// [Conflict] in the plan, not an error. It holds back no other key, but it keeps
// the gate on.
//
// The sync removes only what it set or was told to adopt. An entry that the Node had
// already is kept true while it is wanted, and is then left.
//
// If a newer release has synced the Node for this owner, the plan writes nothing, and
// has one [NewerRecord] conflict.
func NewPlan(node *corev1.Node, want *nodemeta.Merged, o Options) (*Plan, error) {
	v, err := newView(node)
	if err := cmp.Or(o.check(want), err); err != nil {
		return nil, err
	}
	if settled(v, want, &o) {
		return &Plan{node: node}, nil
	}
	return plan(v, want, &o)
}

// prefixed returns the Node's labels that Options.Prefixes may remove.
func prefixed(v view, o *Options) []nodemeta.Key {
	if len(o.Prefixes) == 0 {
		return nil
	}
	var found []nodemeta.Key
	for name := range v.Labels {
		if name == corev1.LabelNodeExcludeBalancers && v.has(nodemeta.Key{Kind: nodemeta.Label, Name: keys.ControlPlaneLabel}) {
			continue // kubeadm sets the two together.
		}
		if k := (nodemeta.Key{Kind: nodemeta.Label, Name: name}); o.ownsByPrefix(k) && !managed(k) {
			found = append(found, k)
		}
	}
	return found
}

// managed reports whether Kubernetes, an installer or another party's ownership
// depends on the key. A sync never removes such a key.
func managed(k nodemeta.Key) bool {
	switch k.Kind {
	case nodemeta.Label:
		return keys.ManagedLabel(k.Name) || keys.ControlPlaneRole(k.Name) || isLedgerLabel(k.Name)
	case nodemeta.Annotation:
		return keys.ManagedAnnotation(k.Name) || strings.HasSuffix(k.Name, keys.RecordSuffix) || isPeerRecord(k.Name)
	}
	return keys.ManagedTaint(k.Name)
}

// isLedgerLabel reports whether a label is the seal or a claim of any owner.
func isLedgerLabel(name string) bool {
	return strings.HasSuffix(name, keys.SealSuffix) || claimOwner(name) != ""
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
	p.others, p.warnings = readOthers(v, o.Owner)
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

// keep plans for a wanted entry.
func (p *planner) keep(e *nodemeta.Entry) {
	switch k := e.Key; {
	case Protected(k) && p.options.AsNode:
		if !p.view.holds(e) {
			p.conflict(k, NeedsPrivilege, nil)
		}
	case !p.view.has(k):
		p.write(e)
		p.claim(e, basisSet)
	case !p.view.holds(e):
		p.overwrite(e)
	case p.ours[k].owns() || len(p.owners[k]) > 0 || p.options.takes(k):
		if !p.own.claims[k].owns() {
			p.adopted = append(p.adopted, *e)
		}
		p.claim(e, basisSet)
	case p.ours[k].basis == basisUnsure:
		p.claim(e, basisUnsure)
	default:
		p.claim(e, basisKept)
	}
}

// overwrite plans for a wanted entry whose key has another value.
func (p *planner) overwrite(e *nodemeta.Entry) {
	k, mine, holders := e.Key, p.ours[e.Key], p.holders(e.Key)
	restoresKept := mine.basis == basisKept && mine.isFor(e.Value) && !p.options.takes(k)
	// No kubelet can change a protected value, so this shows a real writer, and a peer's claim names it.
	isContest := Protected(k) && mine.owns() && !mine.isFor(p.view.value(k)) && len(p.peers[k]) > 0
	switch {
	case len(holders) > 0 && mine.basis == basisUnsure:
		p.leave(k, Held, holders)
	case len(holders) > 0:
		// We give up our claim, because it would stop another owner from changing the key too.
		p.conflict(k, Held, holders)
	case restoresKept && len(p.keepers[k]) > 0:
		p.leave(k, Held, p.keepers[k])
	case !mine.owns() && !restoresKept && !p.options.Force && !p.options.takes(k):
		p.leave(k, Unclaimed, nil)
	case Protected(k) && len(p.unverified) > 0:
		p.leave(k, Unverified, p.unverified)
	case isContest && mine.basis == basisContested:
		p.leave(k, Contested, p.peers[k])
	case isContest:
		p.set(k, e)
		p.claim(e, basisContested)
		predicate := "is also claimed by " + join(p.peers[k]) + ", and if its value is changed again, it is left to them"
		p.warn(finding.ContestedKey, k, predicate, "want it in one place only")
	case restoresKept:
		p.write(e)
		p.claim(e, basisKept)
	default:
		p.write(e)
		p.claim(e, basisSet)
	}
}

// write sets an entry, and warns if a peer may undo that.
func (p *planner) write(e *nodemeta.Entry) {
	p.set(e.Key, e)
	if peers := p.peers[e.Key]; len(peers) > 0 {
		p.warn(finding.PeerKey, e.Key, "is also claimed by "+join(peers)+", which may change or remove it", "want it in one place only")
	}
}

// initialize plans for a startup taint, which we never claim.
func (p *planner) initialize(e nodemeta.Entry) {
	switch present := p.view.has(e.Key); {
	case present && p.own.claims[e.Key].owns():
		p.warn(finding.ManagedKey, e.Key, "is now a startup taint, so it stays until its controller removes it", "if none will, delete it by hand")
	case !present && p.options.Initialize && p.isFirst:
		// On a running Node it has the impact of any other taint.
		e.Startup = false
		p.write(&e)
	}
}

// removeUnclaimed plans for a key that a source removes and that is not ours.
func (p *planner) removeUnclaimed(e nodemeta.Entry) {
	switch k := e.Key; {
	case !p.view.has(k):
	case len(p.holders(k)) > 0:
		p.warnHeld(k)
		p.reportUnsure(k)
	case managed(k) || p.options.takes(k):
		p.remove(k)
	default:
		p.reportUnsure(k)
		p.warnings = append(p.warnings, edge.Warning(finding.Finding{
			Code: finding.UnclaimedKey, Place: text.Place{File: e.Source, Line: e.Line}, Key: k.String(),
			Cause:  fmt.Sprintf("removes %s, which stays on the Node because nobody claims it", k),
			Remedy: "delete it by hand, or let the sync remove unclaimed keys",
		}))
	}
}

// reportUnsure keeps up the alarm about an unwanted key that we may have set, for as long as
// it is on the Node and no other owner answers for it.
func (p *planner) reportUnsure(k nodemeta.Key) {
	if p.ours[k].basis == basisUnsure && p.view.has(k) && len(p.owners[k]) == 0 {
		p.leave(k, LostClaim, nil)
		p.conflicts[len(p.conflicts)-1].Detail = "delete it from the Node, or, if it is someone else's, delete the " + claimKey(p.options.Owner, k).String()
	}
}

// remove plans for a key that we may remove and do not want.
func (p *planner) remove(k nodemeta.Key) {
	switch {
	case !p.view.has(k):
	case managed(k):
		p.warn(finding.ManagedKey, k, "is no longer wanted, but stays, because Kubernetes or another controller depends on it", "delete it by hand if you are sure")
	case len(p.holders(k)) > 0:
		// Sharing a prefix with others is ordinary, unless a kubelet could have
		// forged the claim in order to keep a restricted label.
		if p.ours[k].owns() || Protected(k) && len(p.owners[k]) == 0 {
			p.warnHeld(k)
		}
		p.reportUnsure(k)
	case Protected(k) && p.options.AsNode:
		p.conflict(k, NeedsPrivilege, nil)
	case Protected(k) && len(p.unverified) > 0:
		p.leave(k, Unverified, p.unverified)
	default:
		p.set(k, nil)
		if peers := p.peers[k]; len(peers) > 0 {
			cause := "is removed, though " + join(peers) + " claims it too and may put it back: a kubelet can forge that claim, so ours wins"
			p.warn(finding.PeerKey, k, cause, "if the claim is real, drop the key there too")
		}
	}
}

func (p *planner) warnHeld(k nodemeta.Key) {
	remedy := cmp.Or(howToRelease(p.holders(k)), "drop the key there too")
	p.warn(finding.HeldKey, k, "is not wanted, but stays, because it is held by "+join(p.holders(k)), remedy)
}

func (p *planner) liftGate(want *nodemeta.Merged) {
	k := p.gate
	for _, t := range p.node.Spec.Taints {
		if other := nodemeta.TaintKey(t); t.Key == k.Name && other != k && !contains(want.Keys(), other) && !p.removes(other) {
			p.warn(finding.GateMismatch, other, "stays, because the gate is "+k.String(), "use the same gate at boot and in the sync, or delete the taint by hand")
		}
	}
	switch holders := slices.Concat(p.owners[k], p.peers[k]); {
	case !p.view.has(k):
	case len(holders) > 0:
		p.conflict(k, Held, holders)
	case len(p.unverified) > 0:
		p.conflict(k, Unverified, p.unverified)
	case len(p.conflicts) == 0:
		p.set(k, nil)
	}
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

package nodesync

import (
	"cmp"
	"fmt"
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
// A record that a newer release wrote is never overwritten. If want has taints,
// the plan then adds the missing ones and reports the rest as [NewerRecord].
// Otherwise nothing can be done, and NewPlan returns an error.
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

// settled recognises the usual case, a Node that is just as our last sync left it
// and about which there is nothing to report. It parses no record, because the
// claims of others matter only when something has to change.
func settled(v view, want *nodemeta.Merged, o *Options) bool {
	// These buffers keep the work for a Node of ordinary size off the heap.
	claims, text, hasStartupTaints := make([]nodemeta.Key, 0, 64), make([]byte, 0, 4096), false
	for e := range want.All() {
		switch {
		case e.Startup:
			hasStartupTaints = true
		case v.holds(&e):
			claims = append(claims, e.Key)
		default:
			return false
		}
	}
	for e := range want.Removals() {
		if v.has(e.Key) {
			return false
		}
	}
	unwanted := func(k nodemeta.Key) bool { return !contains(claims, k) }
	isGate := func(t corev1.Taint) bool { return t.Key == o.Gate.Key && unwanted(nodemeta.TaintKey(t)) }
	if len(o.Hold) > 0 || slices.ContainsFunc(v.Spec.Taints, isGate) || slices.ContainsFunc(prefixed(v, o), unwanted) {
		return false
	}
	seal, hasSeal := v.Labels[o.Owner+keys.SealSuffix]
	return v.Annotations[o.Owner+keys.RecordSuffix] == string(record{claims: claims}.appendTo(text)) &&
		hasSeal == (seal != "") && seal == sealFor(o.Owner, claims, o.sealMark(seal, hasStartupTaints))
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
		return keys.ManagedLabel(k.Name) || keys.ControlPlaneRole(k.Name) || strings.HasSuffix(k.Name, keys.SealSuffix)
	case nodemeta.Annotation:
		return keys.ManagedAnnotation(k.Name) || strings.HasSuffix(k.Name, keys.RecordSuffix) || isPeerRecord(k.Name)
	}
	return keys.ManagedTaint(k.Name)
}

// planner is the state of one call of NewPlan.
type planner struct {
	Plan
	others
	view    view
	options *Options // with its lists of keys sorted

	own  ledger         // our record and seal, as they are on the Node
	ours []nodemeta.Key // our claims that can be believed, or in a first sync the adopted keys
	next record         // what our record will say
}

// plan decides each key once: those on hold, then the wanted ones, then those
// that are to go. The gate comes last, since any conflict keeps it on.
func plan(v view, want *nodemeta.Merged, o *Options) (*Plan, error) {
	if err := checkNoPeerRecord(want); err != nil {
		return nil, err
	}
	p := &planner{Plan: Plan{node: v.Node}, view: v, options: o.sorted(), own: readLedger(v.Node, o.Owner)}
	if err := p.own.checkVersion(v.Node); err != nil {
		if !slices.ContainsFunc(want.Keys(), func(k nodemeta.Key) bool { return k.Kind == nodemeta.Taint }) {
			return nil, err
		}
		p.addTaintsOnly(want)
		return p.sorted(), nil
	}
	if p.ours = p.own.believed(); !HasSynced(v.Node, o.Owner) {
		p.ours = p.options.Adopt
	}
	p.others, p.warnings = readOthers(v.Node, o.Owner)
	p.warnings = append(p.own.warnings(), p.warnings...)

	decided := map[nodemeta.Key]bool{}
	decide := func(k nodemeta.Key) (first bool) {
		first, decided[k] = !decided[k], true
		return first
	}
	for _, k := range o.Hold {
		if decide(k) {
			p.leave(k, OnHold, nil)
		}
	}
	liftGate, hasStartupTaints := decide(nodemeta.TaintKey(o.Gate)) && gate.IsSet(o.Gate), false
	for e := range want.All() {
		hasStartupTaints = hasStartupTaints || e.Startup
		switch {
		case !decide(e.Key):
		case e.Startup:
			p.initialize(e)
		default:
			p.keep(&e)
		}
	}
	for e := range want.Removals() {
		if !contains(p.ours, e.Key) && decide(e.Key) {
			p.removeUnclaimed(e)
		}
	}
	for _, k := range sortKeys(append(prefixed(v, o), p.ours...)) {
		if decide(k) {
			p.remove(k)
		}
	}
	p.writeLedger(hasStartupTaints)
	if liftGate {
		p.liftGate(want)
	}
	return p.sorted(), nil
}

// addTaintsOnly plans around a record of a newer format. We cannot record a claim
// then, but a kubelet can write such a record, and must not keep a taint off its
// Node by doing so.
func (p *planner) addTaintsOnly(want *nodemeta.Merged) {
	p.conflict(recordKey(p.options.Owner), NewerRecord, nil)
	for e := range want.All() {
		switch {
		case e.Startup || p.view.holds(&e):
		case e.Key.Kind != nodemeta.Taint || p.view.has(e.Key) || p.options.AsNode || contains(p.options.Hold, e.Key):
			p.conflict(e.Key, NewerRecord, nil)
		default:
			p.set(e.Key, &e)
		}
	}
}

// holders returns the other parties whose claims keep us from changing k. A
// kubelet can forge a peer's claim, so our sealed claim wins over one, until we
// have overwritten the peer's value once and k is contested.
func (p *planner) holders(k nodemeta.Key) []string {
	if p.own.vouchesFor(k) && !contains(p.own.contested, k) {
		return p.owners[k]
	}
	return slices.Concat(p.owners[k], p.peers[k])
}

// keep plans for a wanted entry.
func (p *planner) keep(e *nodemeta.Entry) {
	k := e.Key
	switch holders := p.holders(k); {
	case Protected(k) && p.options.AsNode:
		if !p.view.holds(e) {
			p.conflict(k, NeedsPrivilege, nil)
		}
	case p.view.holds(e):
		p.claim(k)
	case !p.view.has(k):
		p.add(e)
		p.claim(k)
	case len(holders) > 0:
		// We give up our claim, because it would stop the holder from changing the key too.
		p.conflict(k, Held, holders)
	case !contains(p.ours, k) && !p.options.overwrites(k):
		p.conflict(k, Unclaimed, nil)
	case Protected(k) && len(p.unverified) > 0:
		p.leave(k, Unverified, p.unverified)
	default:
		p.set(k, e)
		p.claim(k)
		if len(p.peers[k]) > 0 {
			p.next.contested = append(p.next.contested, k)
			predicate := "is also claimed by " + join(p.peers[k]) + ", and if its value is changed again, it is left to them"
			p.warn(finding.ContestedKey, k, predicate, "want it in one place only")
		}
	}
}

// add sets an entry that the Node lacks. Nobody's claim can prevent that.
func (p *planner) add(e *nodemeta.Entry) {
	p.set(e.Key, e)
	if peers := p.peers[e.Key]; len(peers) > 0 {
		p.warn(finding.PeerKey, e.Key, "is also claimed by "+join(peers)+", which may change or remove it", "want it in one place only")
	}
}

// initialize plans for a startup taint, which we never claim.
func (p *planner) initialize(e nodemeta.Entry) {
	switch present := p.view.has(e.Key); {
	case present && contains(p.own.claims, e.Key):
		p.warn(finding.ManagedKey, e.Key, "is now a startup taint, so it stays until its controller removes it", "if none will, delete it by hand")
	case !present && p.options.Initialize && !HasSynced(p.node, p.options.Owner):
		// On a running Node it has the impact of any other taint.
		e.Startup = false
		p.add(&e)
	}
}

// removeUnclaimed plans for a key that a source removes and that we do not claim.
func (p *planner) removeUnclaimed(e nodemeta.Entry) {
	switch k := e.Key; {
	case !p.view.has(k):
	case len(p.holders(k)) > 0:
		p.warnHeld(k)
	case k.Kind == nodemeta.Taint && len(p.newer) > 0 && p.options.removes(k):
		p.conflict(k, Unverified, p.newer)
	case managed(k) || p.options.removes(k):
		p.remove(k)
	default:
		p.warnings = append(p.warnings, edge.Warning(finding.Finding{
			Code: finding.UnclaimedKey, Place: text.Place{File: e.Source, Line: e.Line}, Key: k.String(),
			Cause:  fmt.Sprintf("removes %s, which stays on the Node because nobody claims it", k),
			Remedy: "delete it by hand, or let the sync remove unclaimed keys",
		}))
	}
}

// remove plans for a key that we may remove and do not want.
func (p *planner) remove(k nodemeta.Key) {
	switch held := len(p.holders(k)) > 0; {
	case !p.view.has(k):
	case managed(k):
		p.warn(finding.ManagedKey, k, "is no longer wanted, but stays, because Kubernetes or another controller depends on it", "delete it by hand if you are sure")
	case held && len(p.owners[k]) == 0 && p.own.vouchesFor(k):
		// The peer's claim and the contest may both be forged. Keeping our claim
		// makes every sync report the key until someone has looked at it.
		p.leave(k, Contested, p.peers[k])
	case held:
		// Sharing a prefix with others is ordinary, unless a kubelet could have
		// forged the claim in order to keep a restricted label.
		if contains(p.ours, k) || Protected(k) && len(p.owners[k]) == 0 {
			p.warnHeld(k)
		}
	case Protected(k) && p.options.AsNode:
		p.conflict(k, NeedsPrivilege, nil)
	case Protected(k) && len(p.unverified) > 0:
		p.leave(k, Unverified, p.unverified)
	default:
		p.set(k, nil)
		if peers := p.peers[k]; len(peers) > 0 {
			cause := "is removed, though " + join(peers) + " claims it too and may put it back: a kubelet can forge that claim, so our sealed one wins"
			p.warn(finding.PeerKey, k, cause, "if the claim is real, drop the key there too")
		}
	}
}

func (p *planner) warnHeld(k nodemeta.Key) {
	remedy := cmp.Or(howToRelease(p.holders(k)), "drop the key there too")
	p.warn(finding.HeldKey, k, "is not wanted, but stays, because it is held by "+join(p.holders(k)), remedy)
}

func (p *planner) liftGate(want *nodemeta.Merged) {
	k := nodemeta.TaintKey(p.options.Gate)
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
	if contains(p.ours, k) {
		p.claim(k)
	}
}

// claim lists k in our next record. A contest over a taint ends with the peer's
// claim. One over a label cannot: our own write takes the label out of an
// applier's managedFields, and to forget the contest then would restart it.
func (p *planner) claim(k nodemeta.Key) {
	p.next.claims = append(p.next.claims, k)
	if Protected(k) && contains(p.own.contested, k) && (k.Kind == nodemeta.Label || len(p.peers[k]) > 0) {
		p.next.contested = append(p.next.contested, k)
	}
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

package nodesync

import (
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/nodemeta"
)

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

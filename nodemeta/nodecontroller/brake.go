package nodecontroller

import (
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

const (
	// settleTime is how long no further Node must have asked before the brake decides.
	settleTime = time.Second
	// brakeMemory is how long a Node counts after it was let through, so that a change
	// which reaches the Nodes slowly cannot pass a few at a time.
	brakeMemory = time.Minute
)

// isMass reports whether a change to so many of a cluster's Nodes needs approval.
func isMass(changed, all int) bool {
	return changed > 3 && 10*changed > all || changed > 1 && changed >= all
}

// risk is a change that does harm if it hits many Nodes by mistake.
type risk struct {
	key nodemeta.Key
	// evicts is true for a NoExecute taint that is set, and false for a protected key that is removed.
	evicts bool
}

func risksOf(plan *nodesync.Plan, gate nodemeta.Key, approved func(nodemeta.Key) bool) []risk {
	var risks []risk
	for _, c := range plan.Changes() {
		r := risk{key: c.Key, evicts: c.Impact() == nodemeta.MayEvict}
		isRisky := r.evicts || c.To == nil && nodesync.Protected(c.Key) && c.Key != gate
		if isRisky && (approved == nil || !approved(c.Key)) {
			risks = append(risks, r)
		}
	}
	return risks
}

func (r risk) describe() string {
	if r.evicts {
		return "it would evict pods from many Nodes at once, so it waits for approval"
	}
	return "it would be removed from many Nodes at once, so that waits for approval"
}

// brake holds the risks that too many Nodes face at once.
//
// A sync sees one Node, and cannot tell how many others a change will reach. So it asks, and
// waits. When no more Nodes are asking, the brake counts them and decides for all.
type brake struct {
	// schedule has decide called after a time, once the Nodes that are queued by then have been synced.
	schedule func(time.Duration)

	mu sync.Mutex
	// waiting has the requests of each Node that are undecided or held.
	waiting map[string]map[risk]request
	// passed has when each Node was let through.
	passed map[risk]map[string]time.Time

	// round numbers the decisions.
	round int
	// askers has the Nodes whose requests have changed since the last decision, and
	// askersAtSchedule is how many there were when the next one was scheduled.
	askers           sets.Set[string]
	askersAtSchedule int
}

// request is one Node's wish to take one risk. It is undecided unless it is held.
type request struct {
	// round is the brake's round in which the Node first asked.
	round int
	held  bool
}

func newBrake(schedule func(time.Duration)) *brake {
	return &brake{schedule: schedule, waiting: map[string]map[risk]request{}, passed: map[risk]map[string]time.Time{}, askers: sets.New[string]()}
}

// ask replaces a Node's requests, and returns the risks that are held. Unless all are decided,
// the Node must wait, and is among those that a later call of decide returns.
func (b *brake) ask(now time.Time, node string, risks []risk) (held []risk, decided bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	before, requests := b.waiting[node], map[risk]request{}
	decided = true
	for _, r := range risks {
		if at, found := b.passed[r][node]; found && now.Sub(at) < brakeMemory {
			continue
		}
		asked, found := before[r]
		if !found {
			asked.round = b.round
		}
		requests[r] = asked
		if asked.held {
			held = append(held, r)
		} else {
			decided = false
		}
	}
	if maps.Equal(before, requests) {
		return held, decided
	}
	b.waiting[node] = requests
	if len(requests) == 0 {
		delete(b.waiting, node)
	}
	if len(b.askers) == 0 {
		b.askersAtSchedule = 1
		b.schedule(settleTime)
	}
	b.askers.Insert(node)
	return held, decided
}

// withdraw drops the requests of a Node that has gone or is left alone.
func (b *brake) withdraw(node string) { b.ask(time.Time{}, node, nil) }

// decide judges every request, and returns the Nodes for which something has changed. If more
// Nodes have asked since it was scheduled, it schedules itself again instead. A Node counts
// once in a round, so a kubelet that keeps changing its Node cannot put the decision off for ever.
func (b *brake) decide(now time.Time, allNodes int) (changed []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.askers) > b.askersAtSchedule {
		b.askersAtSchedule = len(b.askers)
		b.schedule(settleTime)
		return nil
	}
	b.round++
	b.askers, b.askersAtSchedule = sets.New[string](), 0

	isHeld := b.judge(now, allNodes)
	for node, requests := range b.waiting {
		before := maps.Clone(requests)
		for r, asked := range requests {
			if isHeld(r, asked) {
				requests[r] = request{round: asked.round, held: true}
			} else {
				delete(requests, r)
				b.pass(now, node, r)
			}
		}
		if len(requests) == 0 {
			delete(b.waiting, node)
		}
		if !maps.Equal(before, requests) {
			changed = append(changed, node)
		}
	}
	if len(b.waiting) > 0 && len(b.passed) > 0 {
		// What is held only because of the Nodes before it can go on once those are forgotten.
		b.schedule(brakeMemory)
	}
	return changed
}

// judge counts the Nodes of each risk. The risks that are small by themselves and came in
// one round also count together, since one slip can take a different taint from each pool.
func (b *brake) judge(now time.Time, allNodes int) (isHeld func(risk, request) bool) {
	counts := map[risk]int{}
	for r, nodes := range b.passed {
		maps.DeleteFunc(nodes, func(_ string, at time.Time) bool { return now.Sub(at) >= brakeMemory })
		counts[r] = len(nodes)
		if len(nodes) == 0 {
			delete(b.passed, r)
		}
	}
	for _, requests := range b.waiting {
		for r := range requests {
			counts[r]++
		}
	}
	together := map[int]int{}
	for _, requests := range b.waiting {
		rounds := sets.New[int]()
		for r, asked := range requests {
			if !isMass(counts[r], allNodes) {
				rounds.Insert(asked.round)
			}
		}
		for round := range rounds {
			together[round]++
		}
	}
	return func(r risk, asked request) bool {
		return isMass(counts[r], allNodes) || isMass(together[asked.round], allNodes)
	}
}

func (b *brake) pass(now time.Time, node string, r risk) {
	if b.passed[r] == nil {
		b.passed[r] = map[string]time.Time{}
	}
	b.passed[r][node] = now
}

// held returns the keys of a Node's risks that are held, sorted.
func (b *brake) held(node string) []nodemeta.Key {
	b.mu.Lock()
	defer b.mu.Unlock()
	var keys []nodemeta.Key
	for r, asked := range b.waiting[node] {
		if asked.held {
			keys = append(keys, r.key)
		}
	}
	slices.SortFunc(keys, nodemeta.Key.Compare)
	return keys
}

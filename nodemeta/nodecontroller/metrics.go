package nodecontroller

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

// state is how the last sync of a Node ended.
type state int

const (
	statePending state = iota
	stateInStep
	stateConflict
	stateFailed
	stateIgnored
)

// result is how the API server answered a patch.
type result int

const (
	resultApplied result = iota
	resultStale
	resultFailed
)

var (
	stateNames  = [...]string{statePending: "pending", stateInStep: "in_step", stateConflict: "conflict", stateFailed: "failed", stateIgnored: "ignored"}
	resultNames = [...]string{resultApplied: "applied", resultStale: "stale", resultFailed: "failed"}

	nodesMetric      = newMetric("nodemark_nodes", "Nodes, by how their last sync ended.", "state")
	gatedMetric      = newMetric("nodemark_gated_nodes", "Nodes that still have the gate taint.")
	oldestMetric     = newMetric("nodemark_oldest_gate_age_seconds", "Age of the oldest Node that still has the gate taint, or 0 if none has.")
	pausedMetric     = newMetric("nodemark_held_keys", "Keys, over all Nodes, that are on hold because another writer keeps changing them.")
	unapprovedMetric = newMetric("nodemark_unapproved_nodes", "Nodes on which a mass eviction or a mass removal waits for approval.")
	reachMetric      = newMetric("nodemark_cluster_reachable", "1 if the Nodes could be listed at the last try, which is made once a minute, and else 0.")
	patchesMetric    = newMetric("nodemark_node_patches_total", "Patches sent to Nodes, by result.", "result")
)

func newMetric(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"owner", "cluster_name"}, labels...), nil)
}

// standing is what the metrics count of one Node.
type standing struct {
	state state
	// paused counts the keys that the Controller is backing off from.
	paused int
	gated  bool
	// unapproved says that the brake holds a change.
	unapproved bool
	// created stands for the time at which the gate was set, since a Node registers with it.
	created time.Time
}

func newStanding(node *corev1.Node, gate corev1.Taint, plan *nodesync.Plan, err error) standing {
	s := standing{state: stateInStep, created: node.CreationTimestamp.Time}
	s.gated = hasTaint(node, gate) && !slices.ContainsFunc(plan.Changes(), func(c nodemeta.Change) bool { return c.Key == nodemeta.TaintKey(gate) })
	for _, c := range plan.Conflicts() {
		s.state = stateConflict
		if isPaused(c) {
			s.paused++
		}
	}
	if err != nil {
		s.state = stateFailed
	} else if plan == nil {
		s.state = stateIgnored
	}
	return s
}

// tally counts a Controller's patches.
type tally [len(resultNames)]atomic.Int64

func (t *tally) count(err error) {
	switch {
	case err == nil:
		t[resultApplied].Add(1)
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		t[resultStale].Add(1)
	default:
		t[resultFailed].Add(1)
	}
}

// running is the one collector of the process. It computes the series from the
// Controllers that run at the time of a scrape, so a stopped one leaves none.
var running collector

type collector struct {
	mu          sync.Mutex
	registered  bool
	controllers []*Controller
}

func (r *collector) add(c *Controller) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.registered {
		if err := metrics.Registry.Register(r); err != nil {
			return fmt.Errorf("registering the metrics: %w", err)
		}
		r.registered = true
	}
	r.controllers = append(r.controllers, c)
	return nil
}

func (r *collector) remove(c *Controller) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.controllers = slices.DeleteFunc(r.controllers, func(other *Controller) bool { return other == c })
}

// Describe implements prometheus.Collector.
func (r *collector) Describe(to chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{nodesMetric, gatedMetric, oldestMetric, pausedMetric, unapprovedMetric, reachMetric, patchesMetric} {
		to <- d
	}
}

// Collect implements prometheus.Collector. Controllers with the same labels are
// added up, because a repeated series would fail the whole scrape.
func (r *collector) Collect(to chan<- prometheus.Metric) {
	type labels struct{ owner, cluster string }
	sums := map[labels]*totals{}
	r.mu.Lock()
	for _, c := range r.controllers {
		l := labels{c.options.Sync.Owner, c.options.Cluster}
		if sums[l] == nil {
			sums[l] = &totals{}
		}
		sums[l].add(c)
	}
	r.mu.Unlock()

	for l, sum := range sums {
		send := func(d *prometheus.Desc, kind prometheus.ValueType, value float64, more ...string) {
			to <- prometheus.MustNewConstMetric(d, kind, value, append([]string{l.owner, l.cluster}, more...)...)
		}
		for s, name := range stateNames {
			send(nodesMetric, prometheus.GaugeValue, sum.nodes[s], name)
		}
		for result, name := range resultNames {
			send(patchesMetric, prometheus.CounterValue, sum.patches[result], name)
		}
		send(gatedMetric, prometheus.GaugeValue, sum.gated)
		send(oldestMetric, prometheus.GaugeValue, sum.oldest)
		send(pausedMetric, prometheus.GaugeValue, sum.paused)
		send(unapprovedMetric, prometheus.GaugeValue, sum.unapproved)
		send(reachMetric, prometheus.GaugeValue, sum.reachable)
	}
}

type totals struct {
	nodes                                        [len(stateNames)]float64
	patches                                      [len(resultNames)]float64
	gated, oldest, paused, unapproved, reachable float64
}

func (t *totals) add(c *Controller) {
	for result := range c.tally {
		t.patches[result] += float64(c.tally[result].Load())
	}
	if c.reachable.Load() {
		t.reachable = 1
	}
	now := c.now()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.memory {
		t.nodes[m.standing.state]++
		t.paused += float64(m.standing.paused)
		if m.standing.unapproved {
			t.unapproved++
		}
		if m.standing.gated {
			t.gated++
			t.oldest = max(t.oldest, now.Sub(m.standing.created).Seconds())
		}
	}
}

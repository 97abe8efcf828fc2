package nodecontroller

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

func TestWhatIsMass(t *testing.T) {
	for _, tc := range []struct {
		changed, all int
		want         bool
	}{
		{1, 1, false}, {1, 2, false}, {2, 2, true}, {2, 3, false}, {3, 3, true}, {3, 4, false},
		{4, 5, true}, {4, 39, true}, {4, 40, false}, {100, 1000, false}, {101, 1000, true},
	} {
		if isMass(tc.changed, tc.all) != tc.want {
			t.Errorf("%d of %d: got %t", tc.changed, tc.all, !tc.want)
		}
	}
}

// bench is a brake in a cluster of a hundred Nodes, with a clock that the test moves.
type bench struct {
	*brake
	now time.Time
	due []time.Duration
}

func newBench() *bench {
	b := &bench{now: time.Now()}
	b.brake = newBrake(func(after time.Duration) { b.due = append(b.due, after) })
	return b
}

func removal(name string) risk { return risk{key: nodemeta.Key{Kind: nodemeta.Label, Name: name}} }

// askFor has the Nodes from first to last ask for the removal of some labels.
func (b *bench) askFor(first, last int, labels ...string) {
	var risks []risk
	for _, name := range labels {
		risks = append(risks, removal(name))
	}
	for i := first; i <= last; i++ {
		b.ask(b.now, fmt.Sprint(i), risks)
	}
}

// settle makes the decisions that are due within a second, and returns how many Nodes are held.
func (b *bench) settle() int {
	for slices.Contains(b.due, settleTime) {
		b.due, b.now = nil, b.now.Add(settleTime)
		b.decide(b.now, 100)
	}
	return len(b.waiting)
}

func TestBrake(t *testing.T) {
	t.Run("other keys go on", func(t *testing.T) {
		b := newBench()
		b.askFor(1, 11, "mass")
		b.askFor(11, 11, "mass", "small")
		b.askFor(12, 13, "small")
		check.Equal(t, b.settle(), 11)
		check.Equal(t, b.held("11"), []nodemeta.Key{removal("mass").key})
	})
	t.Run("one slip in many pools counts as one", func(t *testing.T) {
		b := newBench()
		for pool := range 10 {
			b.askFor(2*pool, 2*pool+1, fmt.Sprint("pool-", pool))
		}
		check.Equal(t, b.settle(), 20)
		b.askFor(50, 50, "later")
		check.Equal(t, b.settle(), 20)
	})
	t.Run("a slow change cannot pass a few at a time", func(t *testing.T) {
		b := newBench()
		b.askFor(1, 8, "a")
		check.Equal(t, b.settle(), 0)
		b.askFor(9, 16, "a")
		check.Equal(t, b.settle(), 8)
		check.Equal(t, b.due, []time.Duration{brakeMemory})
		check.Equal(t, len(b.decide(b.now.Add(brakeMemory), 100)), 8)
		check.Equal(t, len(b.waiting), 0)
	})
	t.Run("what is left of a mended slip goes on", func(t *testing.T) {
		b := newBench()
		b.askFor(1, 50, "a")
		check.Equal(t, b.settle(), 50)
		b.askFor(2, 50)
		check.Equal(t, b.settle(), 0)
	})
	t.Run("a kubelet cannot put the decision off", func(t *testing.T) {
		b := newBench()
		b.askFor(1, 1, "revoked")
		var decided []string
		for i := range 2 {
			b.askFor(2, 2, fmt.Sprint("forged-", i))
			decided = b.decide(b.now, 100)
		}
		check.Equal(t, slices.Contains(decided, "1"), true)
	})
}

func TestAMassChangeWaitsForApproval(t *testing.T) {
	const role = "node-role.kubernetes.io/gpu"
	for name, tc := range map[string]struct{ before, after, held, done string }{
		"eviction":         {"{}", "labels: a\ntaints: t:NoExecute", "a=", "a= t:NoExecute"},
		"taint":            {"taints: t:NoSchedule", "labels: a", "a= t:NoSchedule", "a="},
		"restricted label": {"labels: b," + role, "labels: a", "a= " + role + "=", "a="},
	} {
		t.Run(name, func(t *testing.T) {
			names := someNodes(20)
			r := newRig(t, tc.before, names...)
			var approved atomic.Bool
			r.options.HowToApprove = "say yes"
			r.options.Want = func(context.Context, *corev1.Node) (Want, error) {
				return Want{Merged: r.merged.Load(), Approved: func(nodemeta.Key) bool { return approved.Load() }}, nil
			}
			stop := r.start()
			r.expectMetric("nodemark_nodes in_step", 20)
			r.want(tc.after, names...)
			r.expectMetric("nodemark_unapproved_nodes", 20)
			check.Equal(t, r.metrics()[applied], 40)
			check.Contains(t, r.events("Warning"), "many Nodes at once", "waits for approval; say yes")
			check.Equal(t, len(r.controller.Unapproved("n0")), 1)

			// A restart holds it again, and a new Node does not wait.
			stop()
			r.start()
			r.expectMetric("nodemark_unapproved_nodes", 20)
			check.Equal(t, r.metrics()[applied], 0)
			r.Edit("new", setTaints())
			r.expectMetric("nodemark_nodes in_step", 1)
			check.Equal(t, r.entries("new"), tc.done)
			for _, name := range names {
				check.Equal(t, r.entries(name), tc.held)
			}

			approved.Store(true)
			r.controller.Enqueue(names...)
			r.expectMetric("nodemark_nodes in_step", 21)
			check.Equal(t, r.entries("n0"), tc.done)
			check.Equal(t, r.metrics()["nodemark_unapproved_nodes"], 0)
		})
	}
}

func TestASmallChangeTakesOneWriteAndNoApproval(t *testing.T) {
	r := newRig(t, "taints: t:NoSchedule", someNodes(20)...)
	r.start()
	r.expectMetric("nodemark_nodes in_step", 20)
	r.want("labels: a\ntaints: t:NoExecute", "n0", "n1", "n2")
	r.expectMetric(applied, 23)
	r.eventually("the change", func() bool { return r.entries("n2") == "a= t:NoExecute" })
	check.Equal(t, r.events("Warning"), "")
}

func TestGatedNodesAreNew(t *testing.T) {
	r := newRig(t, "taints: t:NoExecute")
	for _, name := range someNodes(5) {
		r.Edit(name, setTaints(gate))
	}
	r.start()
	r.expectMetric("nodemark_nodes in_step", 5)
	check.Equal(t, r.entries("n4"), "t:NoExecute")
}

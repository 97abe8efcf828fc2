package nodecontroller

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

func planFor(t *testing.T, want string) *nodesync.Plan {
	t.Helper()
	node := &corev1.Node{}
	node.ResourceVersion = "1"
	plan, err := nodesync.NewPlan(node, check.Merged(t, want), nodesync.Options{Owner: owner})
	check.NoError(t, err)
	return plan
}

func TestPauses(t *testing.T) {
	for want, seconds := range map[string][]float64{
		"labels: a=1":          {0, 0, 0, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300},
		"taints: t:NoSchedule": {0, 0, 0, 2, 4, 8, 10, 10, 10, 10, 10, 10, 10},
	} {
		var b backoff
		var got []float64
		now, plan := time.Now(), planFor(t, want)
		for range 100 {
			_, pause := b.holds(now, plan)
			now, got = now.Add(pause), append(got, pause.Seconds())
			b.wrote(now, plan)
		}
		check.Equal(t, got[:len(seconds)], seconds)
		check.Equal(t, got[99], seconds[len(seconds)-1])

		b.holds(now.Add(calmPeriod+1), plan)
		check.Equal(t, len(b), 0)
	}
}

func TestEditedSourcesAreNoFight(t *testing.T) {
	var b backoff
	now := time.Now()
	for range 10 {
		for _, plan := range []*nodesync.Plan{planFor(t, "labels: a=1"), planFor(t, "labels: a=2")} {
			held, _ := b.holds(now, plan)
			check.Equal(t, held, nil)
			b.wrote(now, plan)
		}
	}
}

func TestBackOffDelaysNoOtherKey(t *testing.T) {
	r := newRig(t, "labels: a=1", "n")
	r.start()
	for range freeWrites {
		r.expect("label a=1")
		r.Edit("n", setLabelA("theirs"))
	}
	r.expectMetric("nodemark_held_keys", 1)
	check.Contains(t, r.events("Warning"), "Node/n: label a: another writer keeps changing it")

	r.want("labels: a=1,b=1\ntaints: t:NoSchedule", "n")
	r.expect("n: + label b=1\n+ taint t=:NoSchedule\n! label a")
	check.Equal(t, r.Node("n").Labels["a"], "theirs")

	// Nothing but the Controller's own timer causes this sync.
	r.expect("n: ! label a")
	r.ahead.Add(int64(firstPause))
	r.expect(`n: ~ label a=1, was "theirs"`)

	r.Edit("n", setLabelA("theirs"))
	r.expect("n: ! label a")
	r.want("labels: a=2", "n")
	r.expect(`n: ~ label a=2, was "theirs"`)
	r.expectMetric("nodemark_held_keys", 0)
}

func TestBackOffFromTheRecord(t *testing.T) {
	r := newRig(t, "labels: a=1")
	r.Edit("n", setLabelA("1"))
	r.start()
	for i := range freeWrites {
		r.expectMetric(applied, float64(i+1))
		r.expect("n: no changes")
		r.Edit("n", func(n *corev1.Node) { n.Annotations = nil })
	}
	r.expect("n failed: another writer keeps changing")
	check.Equal(t, r.metrics()[applied], freeWrites)

	r.want("labels: a=1\ntaints: t:NoSchedule", "n")
	r.expect("n: + taint t=:NoSchedule")
}

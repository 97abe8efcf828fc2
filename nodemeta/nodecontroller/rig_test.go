package nodecontroller

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodecontroller/internal/fakecluster"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

const owner = "test.example.com"

var gate = corev1.Taint{Key: "gate", Effect: corev1.TaintEffectNoSchedule}

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

// rig is a Controller on a fake cluster. Its metrics are those of the cluster
// that has the test's name.
type rig struct {
	*fakecluster.Cluster
	t          *testing.T
	options    Options
	controller *Controller
	recorder   *events.FakeRecorder
	logger     logr.Logger
	merged     atomic.Pointer[nodemeta.Merged]
	// ahead is how far the Controller's clock is ahead of a clock that stands still.
	ahead atomic.Int64

	mu      sync.Mutex
	reports []string
}

func newRig(t *testing.T, want string, nodes ...string) *rig {
	t.Parallel()
	r := &rig{Cluster: fakecluster.Start(nodes...), t: t, recorder: events.NewFakeRecorder(1000)}
	t.Cleanup(r.Stop)
	r.merged.Store(check.Merged(t, want))
	r.options = Options{
		Cluster: t.Name(),
		Sync:    nodesync.Options{Owner: owner, Gate: gate},
		Want:    func(context.Context, *corev1.Node) (Want, error) { return Want{Merged: r.merged.Load()}, nil },
		Report: func(_ context.Context, node *corev1.Node, plan *nodesync.Plan, err error) {
			switch {
			case err != nil:
				r.note("%s failed: %v", node.Name, err)
			case plan == nil:
				r.note("%s left alone", node.Name)
			default:
				r.note("%s: %v", node.Name, plan)
			}
		},
		Deleted:     func(_ context.Context, name string) { r.note("%s deleted", name) },
		Unreachable: func(_ context.Context, err error) { r.note("unreachable: %v", err) },
		Events:      &Events{Recorder: r.recorder},
	}
	return r
}

func (r *rig) note(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reports = append(r.reports, fmt.Sprintf(format, args...))
}

// start runs a new Controller until stop is called or the test ends.
func (r *rig) start() (stop func()) {
	r.t.Helper()
	c, err := New(r.Config(), r.options)
	check.NoError(r.t, err)
	epoch := time.Now()
	c.now = func() time.Time { return epoch.Add(time.Duration(r.ahead.Load())) }
	r.controller = c
	ctx, cancel := context.WithCancel(log.IntoContext(r.t.Context(), r.logger))
	done := make(chan error)
	go func() { done <- c.Start(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		check.NoError(r.t, <-done)
	})
	r.t.Cleanup(stop)
	return stop
}

// want changes what is wanted on every Node, and enqueues the named ones.
func (r *rig) want(text string, nodes ...string) {
	r.merged.Store(check.Merged(r.t, text))
	r.controller.Enqueue(nodes...)
}

func (r *rig) eventually(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.t.Fatalf("never saw %s; the unread reports are %q", what, r.reports)
		}
	}
}

// expect waits for a report that has the text, and drops it and all before it.
func (r *rig) expect(text string) {
	r.t.Helper()
	r.eventually(text, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		for i, report := range r.reports {
			if strings.Contains(report, text) {
				r.reports = r.reports[i+1:]
				return true
			}
		}
		return false
	})
}

// metrics returns the Controller's series, by name and state or result.
func (r *rig) metrics() map[string]float64 {
	r.t.Helper()
	families, err := metrics.Registry.Gather()
	check.NoError(r.t, err)
	series := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			labels := map[string]string{}
			for _, pair := range m.GetLabel() {
				labels[pair.GetName()] = pair.GetValue()
			}
			if labels["cluster_name"] == r.t.Name() && labels["owner"] == owner {
				series[strings.TrimSpace(family.GetName()+" "+labels["state"]+labels["result"])] = m.GetGauge().GetValue() + m.GetCounter().GetValue()
			}
		}
	}
	return series
}

func (r *rig) expectMetric(name string, want float64) {
	r.t.Helper()
	r.eventually(fmt.Sprint(name, " = ", want), func() bool {
		got, ok := r.metrics()[name]
		return ok && got == want
	})
}

// events takes the Events so far, and returns those of a type.
func (r *rig) events(eventType string) string {
	var found []string
	for len(r.recorder.Events) > 0 {
		if event := <-r.recorder.Events; strings.HasPrefix(event, eventType) {
			found = append(found, event)
		}
	}
	return strings.Join(found, "\n")
}

// entries returns a Node's labels, less the owner's bookkeeping, and its taints.
func (r *rig) entries(name string) string {
	var found []string
	node := r.Node(name)
	for key, value := range node.Labels {
		if !strings.HasPrefix(key, owner) {
			found = append(found, key+"="+value)
		}
	}
	slices.Sort(found)
	for _, taint := range node.Spec.Taints {
		found = append(found, taint.ToString())
	}
	return strings.Join(found, " ")
}

func someNodes(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint("n", i)
	}
	return names
}

func setLabelA(value string) func(*corev1.Node) {
	return func(node *corev1.Node) { metav1.SetMetaDataLabel(&node.ObjectMeta, "a", value) }
}

func setTaints(taints ...corev1.Taint) func(*corev1.Node) {
	return func(node *corev1.Node) { node.Spec.Taints = taints }
}

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applyv1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodecontroller"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

func TestNodeController(t *testing.T) {
	lab.Sandbox(t, func(t *testing.T) {
		log.SetLogger(logr.Discard())
		cluster := lab.StartCluster(t)
		cluster.Kubectl(t, "", "create", "clusterrole", "nodes", "--resource=nodes", "--verb=list,watch,patch")
		cluster.Kubectl(t, "", "create", "clusterrolebinding", "nodes", "--clusterrole=nodes", "--user=controller")
		for name, test := range map[string]func(*controlled){
			"kubelet": (*controlled).testKubelet, "applier": (*controlled).testApplier, "fight": (*controlled).testFight,
			"busy": (*controlled).testBusyKubelet, "restarts": (*controlled).testRestarts,
		} {
			t.Run(name, func(t *testing.T) {
				test(&controlled{
					liveNode: &liveNode{NodeInterface: cluster.Admin().CoreV1().Nodes(), t: t, name: name},
					self:     &liveNode{NodeInterface: cluster.AsNode(name).CoreV1().Nodes(), t: t, name: name},
					cluster:  cluster,
				})
			})
		}
	})
}

// controlled is a Node, seen by an administrator, and a Controller for it alone.
type controlled struct {
	*liveNode
	self       *liveNode
	cluster    *lab.Cluster
	controller *nodecontroller.Controller
	merged     atomic.Pointer[nodemeta.Merged]
	// sent counts the Controller's patches, and beforeSend runs before each.
	sent       atomic.Int32
	beforeSend func()
	reports    atomic.Int32
}

type nodeTransport struct {
	http.RoundTripper
	*controlled
}

func (t nodeTransport) WrappedRoundTripper() http.RoundTripper { return t.RoundTripper }

func (t nodeTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodPatch {
		if t.sent.Add(1); t.beforeSend != nil {
			t.beforeSend()
		}
	}
	return t.RoundTripper.RoundTrip(r)
}

// start runs a Controller that may only list, watch and patch Nodes.
func (c *controlled) start(want string, o nodesync.Options) (stop func()) {
	c.t.Helper()
	c.merged.Store(check.Merged(c.t, want))
	ctx, cancel := context.WithCancel(c.t.Context())
	broadcaster := events.NewBroadcaster(&events.EventSinkImpl{Interface: c.cluster.Admin().EventsV1()})
	check.NoError(c.t, broadcaster.StartRecordingToSinkWithContext(ctx))
	config := c.cluster.Config("controller")
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return nodeTransport{next, c} })
	o.Owner = owner
	controller, err := nodecontroller.New(config, nodecontroller.Options{
		Sync: o,
		Want: func(_ context.Context, node *corev1.Node) (want nodecontroller.Want, _ error) {
			if node.Name == c.name {
				want.Merged = c.merged.Load()
			}
			return want, nil
		},
		Report: func(_ context.Context, _ *corev1.Node, plan *nodesync.Plan, _ error) {
			if plan != nil {
				c.reports.Add(1)
			}
		},
		Events: &nodecontroller.Events{Recorder: broadcaster.NewRecorder(scheme.Scheme, owner)},
	})
	check.NoError(c.t, err)
	c.controller = controller
	done := make(chan error)
	go func() { done <- controller.Start(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		check.NoError(c.t, <-done)
		broadcaster.Shutdown()
	})
	c.t.Cleanup(stop)
	return stop
}

func (c *controlled) want(text string) {
	c.merged.Store(check.Merged(c.t, text))
	c.controller.Enqueue(c.name)
}

func (c *controlled) await(what string, done func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("never saw %s; the Node has %+v", what, specOf(c.read()))
		}
	}
}

func (c *controlled) gets(text string) {
	c.t.Helper()
	want := check.Merged(c.t, text).Spec()
	c.await(text, func() bool { return cmp.Equal(specOf(c.read()), want, cmpopts.EquateEmpty()) })
}

func (c *controlled) hasEvent(reason, note string) bool {
	list, err := c.cluster.Admin().CoreV1().Events("").List(c.t.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=" + c.name + ",reason=" + reason})
	check.NoError(c.t, err)
	return slices.ContainsFunc(list.Items, func(e corev1.Event) bool { return strings.Contains(e.Message, note) })
}

func (c *controlled) testKubelet() {
	const want = "labels: tier=b," + role + "\ntaints: gpu:NoSchedule"
	c.start(want, nodesync.Options{Gate: check.Taints(c.t, "pending:NoSchedule")[0], Adopt: check.Merged(c.t, want).Keys()})
	for range 2 {
		stop := c.cluster.StartKubelet(c.t, newestKubelet, c.name, lab.Invocation{Args: []string{"--node-labels=tier=a", "--register-with-taints=pending:NoSchedule"}})
		c.gets(want)
		stop()
		check.NoError(c.t, c.Delete(c.t.Context(), c.name, metav1.DeleteOptions{}))
	}
}

// The slim cache must show a server-side applier's claim, and its end.
func (c *controlled) testApplier() {
	c.create("{}")
	apply := func(manager string, labels map[string]string) {
		_, err := c.Apply(c.t.Context(), applyv1.Node(c.name).WithLabels(labels), metav1.ApplyOptions{FieldManager: manager})
		check.NoError(c.t, err)
	}
	apply("gitops", map[string]string{"tier": "theirs"})
	c.start("labels: tier=ours,more", nodesync.Options{Force: true})
	c.await("the conflict", func() bool { return c.hasEvent("Conflict", `"gitops"`) })
	c.has("labels: tier=theirs,more")
	c.edit(func(node *corev1.Node) { node.ManagedFields = []metav1.ManagedFieldsEntry{{}} })
	c.gets("labels: tier=ours,more")
}

func (c *controlled) testFight() {
	c.create("{}")
	c.start("labels: tier=ours", nodesync.Options{})
	c.gets("labels: tier=ours")
	c.await("the back-off", func() bool {
		c.self.edit(func(node *corev1.Node) { node.Labels["tier"] = "theirs" })
		return c.hasEvent("Conflict", "label tier: another writer keeps changing it")
	})
	c.want("labels: tier=ours\ntaints: quarantine:NoExecute")
	c.await("the taint", func() bool { return len(specOf(c.read()).Taints) == 1 })
	// Once the other writer has stopped, the pause runs out.
	c.gets("labels: tier=ours\ntaints: quarantine:NoExecute")
}

// The kubelet writes before every patch, so the whole patch always gets a 409.
func (c *controlled) testBusyKubelet() {
	c.self.create("{}")
	c.edit(func(node *corev1.Node) { node.Spec.Taints = nil })
	var calm atomic.Bool
	c.beforeSend = func() {
		if !calm.Load() {
			_ = c.self.tryEdit(func(node *corev1.Node) {
				metav1.SetMetaDataAnnotation(&node.ObjectMeta, "filler", fmt.Sprint(c.sent.Load()))
			})
		}
	}
	c.start("labels: a\ntaints: first:NoExecute", nodesync.Options{})
	c.gets("taints: first:NoExecute")
	c.await("the failure", func() bool { return c.hasEvent("SyncFailed", "other writers got in first") })

	now := metav1.Now()
	c.edit(func(node *corev1.Node) { node.Spec.Taints[0].TimeAdded = &now })
	c.want("labels: a\ntaints: first:NoExecute,second:NoSchedule")
	c.await("the second taint", func() bool { return len(c.read().Spec.Taints) == 2 })

	calm.Store(true)
	c.controller.Enqueue(c.name)
	c.await("the label", func() bool { return len(specOf(c.read()).Labels) == 1 })
	c.want("{}")
	c.gets("{}")
}

func (c *controlled) testRestarts() {
	c.create("{}")
	run := func() {
		c.reports.Store(0)
		stop := c.start("labels: a", nodesync.Options{})
		c.await("a sync", func() bool { return c.reports.Load() > 0 })
		stop()
	}
	run()
	const restarts = 20
	before := runtime.NumGoroutine()
	for range restarts {
		run()
	}
	check.Equal(c.t, c.sent.Load(), 1)
	c.await("the Controllers' goroutines end", func() bool { return runtime.NumGoroutine() < before+restarts })
}

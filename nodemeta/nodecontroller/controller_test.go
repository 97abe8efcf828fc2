package nodecontroller

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

const (
	applied = "nodemark_node_patches_total applied"
	stale   = "nodemark_node_patches_total stale"
)

func TestNewRefusesBadOptions(t *testing.T) {
	want := func(context.Context, *corev1.Node) (Want, error) { return Want{}, nil }
	sync := nodesync.Options{Owner: owner}
	for cause, c := range map[string]struct {
		config  *rest.Config
		options Options
	}{
		"rest.Config is nil": {nil, Options{Sync: sync, Want: want}},
		"Want is nil":        {&rest.Config{}, Options{Sync: sync}},
		"Owner":              {&rest.Config{}, Options{Want: want}},
		"gate.effect":        {&rest.Config{}, Options{Sync: nodesync.Options{Owner: owner, Gate: corev1.Taint{Key: "g"}}, Want: want}},
		"not UTF-8":          {&rest.Config{}, Options{Sync: sync, Want: want, Cluster: "\xff"}},
		"connection":         {&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: []byte("x")}}, Options{Sync: sync, Want: want}},
	} {
		_, err := New(c.config, c.options)
		check.Error(t, err, cause)
	}
}

func TestLifeOfANode(t *testing.T) {
	r := newRig(t, "labels: a=1")
	r.Edit("n", setTaints(gate))
	r.start()
	r.expect("n: + label a=1\n- taint gate=:NoSchedule")
	r.Edit("n", setLabelA("by-hand"))
	r.expect(`n: ~ label a=1, was "by-hand"`)
	r.want("labels: b=2", "n", "no-such-node")
	r.expect("n: - label a=1\n+ label b=2")
	r.expectMetric("nodemark_nodes in_step", 1)
	r.expectMetric("nodemark_cluster_reachable", 1)
	check.NoError(t, r.controller.Ready(httptest.NewRequest(http.MethodGet, "/readyz", nil)))
	check.Equal(t, r.entries("n"), "b=2")
	check.Equal(t, r.metrics()[applied], 3)

	r.Delete("n")
	r.expect("n deleted")
	r.expectMetric("nodemark_nodes in_step", 0)
	r.Edit("n", setTaints())
	r.expect("n: + label b=2")
	check.Error(t, r.controller.Start(t.Context()), "started before")
}

func TestEachOfManyNodesIsWrittenOnce(t *testing.T) {
	names := someNodes(pageSize + 10)
	r := newRig(t, "labels: a=1", names...)
	stop := r.start()
	r.eventually("every Node in step", func() bool {
		r.controller.Enqueue(names...) // Some come before the cache has seen the patch.
		return r.metrics()["nodemark_nodes in_step"] == float64(len(names))
	})
	check.Equal(t, r.metrics()[applied], float64(len(names)))
	check.Equal(t, r.metrics()[stale], 0)

	stop()
	check.Equal(t, r.metrics(), nil)
	r.start()
	r.expectMetric("nodemark_nodes in_step", float64(len(names)))
	check.Equal(t, r.metrics()[applied], 0)
}

func TestWantAddsToTheOptions(t *testing.T) {
	r := newRig(t, "labels: adopted=new,overwritten=new\nremove: {labels: [removed]}")
	r.Edit("n", func(n *corev1.Node) {
		n.Labels = map[string]string{"adopted": "old", "overwritten": "old", "removed": "old", "common": "old"}
	})
	label := func(name string) []nodemeta.Key { return []nodemeta.Key{{Kind: nodemeta.Label, Name: name}} }
	r.options.Sync.Adopt = label("common")
	r.options.Want = func(context.Context, *corev1.Node) (Want, error) {
		return Want{Merged: r.merged.Load(), Adopt: label("adopted"), Take: append(label("overwritten"), label("removed")...)}, nil
	}
	r.start()
	r.expect("n: ")
	check.Equal(t, r.entries("n"), "adopted=new overwritten=new")
}

func TestAWriteGivesAnEventThatNamesItsSources(t *testing.T) {
	r := newRig(t, "labels: found,old\nannotations: {n: private}\ntaints: t:NoSchedule")
	r.Edit("n", func(n *corev1.Node) { n.Labels = map[string]string{"found": ""} })
	found, old := nodemeta.Key{Kind: nodemeta.Label, Name: "found"}, nodemeta.Key{Kind: nodemeta.Label, Name: "old"}
	r.options.Want = func(context.Context, *corev1.Node) (Want, error) {
		return Want{Merged: r.merged.Load(), Take: []nodemeta.Key{found}, Dropped: map[nodemeta.Key]string{old: "gone.yaml"}}, nil
	}
	r.start()
	r.expect("n: + label old")
	check.Contains(t, r.events("Normal"), "Synced", "Node/n: + taint t=:NoSchedule, for a.yaml; + label old=, for a.yaml; + annotation n, for a.yaml; adopted label found, for a.yaml")
	r.want("labels: found\ntaints: t:NoSchedule", "n")
	r.expect("n: - label old")
	check.Contains(t, r.events("Normal"), "Node/n: - label old=, for gone.yaml; - annotation n")
}

func TestWantHoldsKeys(t *testing.T) {
	r := newRig(t, "labels: a,b")
	r.Edit("n", setTaints(gate))
	r.options.Want = func(context.Context, *corev1.Node) (Want, error) {
		return Want{Merged: r.merged.Load(), Hold: map[nodemeta.Key]string{{Kind: nodemeta.Label, Name: "a"}: "not today"}}, nil
	}
	r.start()
	r.expect("! label a: not today")
	check.Equal(t, r.entries("n"), "b= gate:NoSchedule")
	check.Contains(t, r.events("Warning"), "label a: not today")
	check.Equal(t, r.metrics()["nodemark_held_keys"], 0)
}

func TestAnOutageGivesOneLineAndNoEvent(t *testing.T) {
	r := newRig(t, "labels: a=1", someNodes(50)...)
	var lines atomic.Int32
	r.logger = funcr.New(func(_, line string) {
		if strings.Contains(line, `"error"=`) {
			lines.Add(1)
		}
	}, funcr.Options{})
	r.BeforePatch(func(string) *apierrors.StatusError { return apierrors.NewServiceUnavailable("away") })
	r.start()
	r.eventually("several attempts for each Node", func() bool { return r.metrics()["nodemark_node_patches_total failed"] > 150 })
	r.BeforePatch(nil)
	r.expectMetric("nodemark_nodes in_step", 50)
	check.Equal(t, lines.Load(), 1)
	check.Equal(t, r.events("Warning"), "")
}

func TestConflictKeepsTheGateAndIsCounted(t *testing.T) {
	r := newRig(t, "labels: a=1,b=1", "fine")
	r.Edit("n", func(n *corev1.Node) {
		n.Labels, n.Spec.Taints = map[string]string{"a": "x"}, []corev1.Taint{gate}
		n.CreationTimestamp = metav1.NewTime(time.Now().Add(-time.Hour))
	})
	r.start()
	r.expectMetric("nodemark_nodes conflict", 1)
	r.expectMetric("nodemark_nodes in_step", 1)
	check.Contains(t, r.events("Warning"), "Warning Conflict", "Node/n: label a: ")
	m := r.metrics()
	check.Equal(t, m["nodemark_gated_nodes"], 1)
	check.Equal(t, int(m["nodemark_oldest_gate_age_seconds"])/1000, 3)

	r.Edit("n", setLabelA("1"))
	r.expectMetric("nodemark_gated_nodes", 0)
	check.Equal(t, r.metrics()["nodemark_oldest_gate_age_seconds"], 0)
	check.Equal(t, r.events("Warning"), "")
}

func TestFailures(t *testing.T) {
	r := newRig(t, "labels: a=1", "ignored", "flaky", "panicky", "terminal", "invalid", "refused")
	var flaky, panicky, terminal, invalid, refused atomic.Int32
	gated := check.Merged(t, "taints: gate:NoSchedule")
	r.options.Want = func(_ context.Context, node *corev1.Node) (Want, error) {
		switch {
		case node.Name == "ignored":
			return Want{}, nil
		case node.Name == "flaky" && flaky.Add(1) < 4:
			return Want{Merged: r.merged.Load()}, errors.New("not yet")
		case node.Name == "panicky" && panicky.Add(1) == 1:
			panic("once")
		case node.Name == "terminal":
			terminal.Add(1)
			return Want{}, reconcile.TerminalError(errors.New("never"))
		case node.Name == "invalid":
			invalid.Add(1)
			return Want{Merged: gated}, nil
		}
		return Want{Merged: r.merged.Load()}, nil
	}
	r.BeforePatch(func(name string) *apierrors.StatusError {
		if name == "refused" && refused.Add(1) < 3 {
			return apierrors.NewForbidden(corev1.Resource("nodes"), name, errors.New("no"))
		}
		return nil
	})
	r.start()
	r.expect("flaky failed: not yet")
	r.expectMetric("nodemark_nodes in_step", 3)
	r.expectMetric("nodemark_nodes failed", 2)
	r.expectMetric("nodemark_nodes ignored", 1)
	r.expectMetric("nodemark_node_patches_total failed", 2)
	check.Equal(t, []int32{terminal.Load(), invalid.Load()}, []int32{1, 1})
	check.Equal(t, r.Node("ignored").Annotations, nil)
	check.Contains(t, r.events("Warning"), "SyncFailed", "patching Node/refused: ", "is also the gate")
	check.Equal(t, r.events("Warning"), "")
}

func TestLostRaceIsRetriedInSilence(t *testing.T) {
	r := newRig(t, "labels: a=1", "n", "gone")
	var races atomic.Int32
	r.BeforePatch(func(name string) *apierrors.StatusError {
		if name == "gone" {
			r.Delete(name)
		} else if races.Add(1) < maxRaces {
			// A change of the status wakes nobody.
			r.Edit(name, func(n *corev1.Node) { n.Status.Phase += "x" })
		}
		return nil
	})
	r.start()
	r.expect("n: + label a=1")
	r.expectMetric(stale, maxRaces)
	check.Equal(t, r.events("Warning"), "")
}

func TestBusyKubeletHoldsUpNoProtectedKey(t *testing.T) {
	const role = "node-role.kubernetes.io/gpu"
	r := newRig(t, "labels: a=1,"+role+"\ntaints: quarantine:NoExecute", "n")
	r.BeforePatch(func(name string) *apierrors.StatusError {
		r.Edit(name, func(n *corev1.Node) { n.Status.Phase += "x" })
		return nil
	})
	r.start()
	r.expect("other writers got in first")
	check.Equal(t, r.entries("n"), role+"= quarantine:NoExecute")
	r.want("labels: a=1\ntaints: quarantine:NoExecute", "n")
	r.eventually("the role gone", func() bool { return r.entries("n") == "quarantine:NoExecute" })

	r.BeforePatch(nil)
	r.expect("n: + label a=1")
	check.Equal(t, nodesync.Claims(r.Node("n"))[owner], r.merged.Load().Keys())
}

func TestUnreachableCluster(t *testing.T) {
	r := newRig(t, "{}")
	r.Stop()
	r.start()
	r.controller.Enqueue("n")
	r.expect("unreachable: listing Nodes: ")
	r.expectMetric("nodemark_cluster_reachable", 0)
	check.Error(t, r.controller.Ready(httptest.NewRequest(http.MethodGet, "/readyz", nil)), "listing Nodes")
	for _, err := range []error{
		r.controller.Nodes().List(t.Context(), &corev1.NodeList{}),
		r.controller.Nodes().Get(t.Context(), client.ObjectKey{Name: "n"}, &corev1.Node{}),
	} {
		check.Equal(t, errors.As(err, new(*cache.ErrCacheNotStarted)), true)
	}
}

func TestControllersMayShareAName(t *testing.T) {
	r := newRig(t, "labels: a=1", "n")
	stop := r.start()
	r.start()
	r.expectMetric("nodemark_nodes in_step", 2)
	stop()
	check.Equal(t, r.metrics()["nodemark_nodes in_step"], 1)
}

func TestCacheIsSlim(t *testing.T) {
	r := newRig(t, "{}")
	entry := func(manager string, operation metav1.ManagedFieldsOperationType, fields string) metav1.ManagedFieldsEntry {
		e := metav1.ManagedFieldsEntry{Manager: manager, Operation: operation, FieldsV1: &metav1.FieldsV1{}}
		check.NoError(t, e.FieldsV1.UnmarshalJSON([]byte(fields)))
		return e
	}
	bulky := func(n *corev1.Node) {
		n.Spec.ProviderID, n.Status.Images = "id", make([]corev1.ContainerImage, 3)
		n.ManagedFields = []metav1.ManagedFieldsEntry{
			entry("updater", "Update", `{"f:metadata":{"f:labels":{"f:a":{}}}}`),
			entry("applier", "Apply", `{"f:metadata":{"f:labels":{"f:b":{}}}}`),
			entry("reporter", "Apply", `{"f:status":{}}`),
		}
	}
	r.Edit("listed", bulky)
	r.start()
	r.expect("listed: ")
	r.Edit("watched", bulky)
	r.expect("watched: ")
	var list corev1.NodeList
	check.NoError(t, r.controller.Nodes().List(t.Context(), &list))
	check.Equal(t, len(list.Items), 2)
	for _, node := range list.Items {
		check.Equal(t, node.Status.Images, nil)
		check.Equal(t, node.Spec.ProviderID, "id")
		check.Equal(t, len(node.ManagedFields), 1)
		check.Equal(t, node.ManagedFields[0].Manager, "applier")
	}
}

func TestWhichUpdatesCauseASync(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*corev1.Node)
		want bool
	}{
		"heartbeat":        {func(*corev1.Node) {}, false},
		"resync":           {func(n *corev1.Node) { n.ResourceVersion = "1" }, true},
		"registered again": {func(n *corev1.Node) { n.UID = "other" }, true},
		"label":            {setLabelA(""), true},
		"annotation":       {func(n *corev1.Node) { n.Annotations = map[string]string{"a": ""} }, true},
		"taint":            {setTaints(gate), true},
		"applier":          {func(n *corev1.Node) { n.ManagedFields = make([]metav1.ManagedFieldsEntry, 1) }, true},
	} {
		before, after := &corev1.Node{}, &corev1.Node{}
		before.ResourceVersion, after.ResourceVersion = "1", "2"
		if c.edit(after); needsSync(before, after) != c.want {
			t.Errorf("%s: a sync is needed: got %t", name, !c.want)
		}
	}
}

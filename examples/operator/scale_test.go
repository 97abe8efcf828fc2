package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
)

var nodeCount = flag.Int("nodes", 300, "how many Nodes TestScale has")

const (
	// With one profile for all Nodes, and one for each pool, there are 50.
	pools         = 49
	mostMemoryMiB = 150
)

// TestScale starts the operator on Nodes that have never been synced. With -v and
// -nodes=5000 it is the benchmark: a sandbox can run only a test.
func TestScale(t *testing.T) {
	lab.Sandbox(t, func(t *testing.T) {
		f, n := newFixture(t), *nodeCount
		f.install()
		f.apply("all", "selector: {allNodes: true}, locked: true, labels: {env: prod, region: north}, annotations: {team: platform}")
		for i := range pools {
			f.apply(fmt.Sprint("pool-", i), poolSpec(i, "a"))
		}
		populate(f, n)

		start := time.Now()
		operator := f.start()
		for done := 0; done < n; done = patches() {
			f.eventually(func() string { return differ(patches() > done, true) })
		}
		t.Logf("%d Nodes were written in %.1f s", n, time.Since(start).Seconds())
		f.expectStatus("all", fmt.Sprintf("%d %[1]d 0 InStep", n))
		f.expectNode("node-1", "pool=p1 env=prod region=north @team=platform tier=a node-role.kubernetes.io/p1= dedicated=p1:NoSchedule")
		check.Equal(t, patches(), n)

		others, err := labels.Parse("pool,pool!=p0")
		check.NoError(t, err)
		before, members := f.versions(client.MatchingLabelsSelector{Selector: others}), (n+pools-1)/pools
		looks := syncs()
		f.apply("pool-0", poolSpec(0, "b"))
		f.expectStatus("pool-0", fmt.Sprintf("%d %[1]d 0 InStep", members))
		check.Equal(t, patches(), n+members)
		check.Equal(t, f.versions(client.MatchingLabelsSelector{Selector: others}), before)
		t.Logf("an edit of a profile with %d Nodes caused %d syncs and %d patches", members, syncs()-looks, patches()-n)

		peak := operator.peakMiB()
		operator.stop()
		t.Logf("the peak was %d MiB, and the CPU time %.1f s", peak, (operator.cmd.ProcessState.UserTime() + operator.cmd.ProcessState.SystemTime()).Seconds())

		operator = f.start()
		f.eventually(func() string { return differ(metric("nodemark_nodes", `"in_step"`), n) })
		check.Equal(t, patches(), 0)
		t.Logf("the peak after a restart was %d MiB", operator.peakMiB())
		if peak = max(peak, operator.peakMiB()); peak >= mostMemoryMiB {
			t.Errorf("the operator took %d MiB, want less than %d", peak, mostMemoryMiB)
		}
	})
}

func syncs() int { return metric("controller_runtime_reconcile_total", `"nodemark-nodes"`) }

func poolSpec(i int, tier string) string {
	return fmt.Sprintf("selector: {matchLabels: {pool: p%d}}, allowUntrustedRoles: true, labels: {tier: %s, node-role.kubernetes.io/p%[1]d: ''}, "+
		"taints: [{key: dedicated, value: p%[1]d, effect: NoSchedule}]", i, tier)
}

// populate creates gated Nodes that are about as large as real ones.
func populate(f fixture, n int) {
	var status corev1.NodeStatus
	for i := range 50 {
		name := fmt.Sprintf("registry.example.com/team/image-%d", i)
		status.Images = append(status.Images, corev1.ContainerImage{Names: []string{name + "@sha256:" + strings.Repeat("0", 64), name + ":v1.2.3"}, SizeBytes: 1 << 27})
	}
	taints := check.Taints(f, gate)
	group, ctx := errgroup.WithContext(f.Context())
	group.SetLimit(8)
	for i := range n {
		node := &corev1.Node{Spec: corev1.NodeSpec{Taints: slices.Clone(taints)}, Status: *status.DeepCopy()}
		name := fmt.Sprint("node-", i)
		node.ObjectMeta = metav1.ObjectMeta{Name: name, Labels: map[string]string{
			"pool": fmt.Sprint("p", i%pools), corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
			"beta.kubernetes.io/os": "linux", "beta.kubernetes.io/arch": "amd64", corev1.LabelInstanceTypeStable: "large",
		}, Annotations: map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"}}
		group.Go(func() error { return f.api.Create(ctx, node) })
	}
	check.NoError(f, group.Wait())
}

// peakMiB returns the most resident memory that the process has had.
func (o *operator) peakMiB() int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", o.cmd.Process.Pid))
	check.NoError(o, err)
	var kib int
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(peak, &kib)
	check.NoError(o, err)
	return kib >> 10
}

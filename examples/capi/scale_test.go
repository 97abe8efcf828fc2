package main

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/examples/capi/bootstrap"
)

var machines = flag.Int("machines", 5000, "how many Machines BenchmarkConverge has")

// BenchmarkConverge starts the controller on Nodes that have never been synced.
// Its time runs from that start to the last write. Run it with -benchtime=1x.
func BenchmarkConverge(b *testing.B) {
	if b.N != 1 {
		b.Fatal("a cluster converges once; pass -benchtime=1x")
	}
	var f *fixture
	var members []*member
	shared.restart(b, func() {
		f = newFixture(b,
			"{labels: [env=prod, region=north], annotations: [team=platform], locked: true}",
			"{labels: [tier=web, node-role.kubernetes.io/web=], taints: ['dedicated=web:NoSchedule']}")
		members = f.populate(*machines)
		b.ResetTimer()
	})
	n := int64(len(members))

	writes := func() int64 { return f.proxy.writes.Load() + int64(shared.managementPatches(http.StatusOK)) }
	for done := int64(0); done < 2*n; done = writes() {
		time.Sleep(500 * time.Millisecond) // Each look costs the controller a scrape.
		eventually(b, func() string {
			if writes() == done {
				return fmt.Sprintf("stuck after %d of %d writes", done, 2*n)
			}
			return ""
		})
	}
	b.StopTimer()
	for i, m := range members {
		f.expect(m, "env=prod region=north tier=web node-role.kubernetes.io/web= @team=platform dedicated=web:NoSchedule "+hardware+"/rack="+rack(i))
		must(b, management.Get(b.Context(), client.ObjectKeyFromObject(m.machine), m.machine))
		conditions := m.machine.Status.Conditions
		if !meta.IsStatusConditionTrue(conditions, defaultOwner.ReadyCondition()) || len(conditions) != 12 {
			b.Fatalf("Machine/%s has the conditions %v", m.machine.Name, conditions)
		}
	}
	machineWrites := shared.managementPatches(http.StatusOK)
	b.ReportMetric(float64(machineWrites)/float64(n), "writes/machine")
	b.ReportMetric(float64(f.proxy.writes.Load())/float64(n), "writes/node")
	b.ReportMetric(float64(f.proxy.conflicts.Load())+float64(shared.managementPatches(http.StatusConflict)), "409s")
	peak := shared.peakMiB(b)

	// A cold start looks at each Node once or twice, so four looks include a timed resync.
	patches := f.proxy.patches.Load()
	var start time.Time
	shared.restart(b, func() { start = time.Now() }, "--sync-period=10s")
	f.awaitReconciles(len(members))
	b.ReportMetric(time.Since(start).Seconds(), "restart-s")
	f.awaitReconciles(4 * len(members))
	b.ReportMetric(max(peak, shared.peakMiB(b)), "peak-MiB")
	if writes, more := f.proxy.writes.Load(), f.proxy.patches.Load()-patches+int64(shared.managementPatches(http.StatusOK)); writes != n || int64(machineWrites) != n || more != 0 {
		b.Errorf("%d writes to Nodes and %d to Machines for %d of each, and %d patches in resyncs", writes, machineWrites, n, more)
	}
}

func rack(i int) string { return strconv.Itoa(i / 40) }

// populate joins members whose objects are about as large as real ones.
func (f *fixture) populate(n int) []*member {
	f.Helper()
	rendered, err := bootstrap.Options{}.Render(&bootstrapv1.KubeadmConfigTemplate{}, f.cluster, f.deployment)
	must(f, err)
	var images []corev1.ContainerImage
	for i := range 50 {
		name := fmt.Sprintf("registry.example.com/team/image-%d", i)
		images = append(images, corev1.ContainerImage{Names: []string{name + "@sha256:" + strings.Repeat("0", 64), name + ":v1.2.3"}, SizeBytes: 1 << 27})
	}
	var conditions []metav1.Condition
	for i := range 10 {
		conditions = append(conditions, metav1.Condition{Type: "Check" + strconv.Itoa(i), Status: metav1.ConditionTrue, Reason: "Fine", LastTransitionTime: metav1.Now()})
	}

	members := make([]*member, n)
	group, ctx := errgroup.WithContext(f.Context())
	group.SetLimit(16)
	for i := range members {
		m := f.newMember("m" + strconv.Itoa(i))
		m.host.SetLabels(map[string]string{hardware + "/rack": rack(i)})
		// A client decodes its answer into the object, so members must share no memory.
		m.node.Status = *(&corev1.NodeStatus{Images: images}).DeepCopy()
		m.machine.Status.Conditions = slices.Clone(conditions)
		config := f.boot(m, rendered.Template)
		group.Go(func() error { return errors.Join(management.Create(ctx, config), m.create(ctx)) })
		members[i] = m
	}
	must(f, group.Wait())
	return members
}

// peakMiB returns the most resident memory that the process has had.
func (p *program) peakMiB(b *testing.B) float64 {
	b.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	must(b, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, err = fmt.Sscan(rest, &kib)
	must(b, err)
	return kib / 1024
}

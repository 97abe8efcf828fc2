package e2e

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
	"github.com/nodemark/nodemark/version"
)

const role = "node-role.kubernetes.io/gpu"

func TestSync(t *testing.T) {
	lab.Sandbox(t, func(t *testing.T) {
		cluster := lab.StartCluster(t)
		for name, test := range map[string]func(t *testing.T, cluster *lab.Cluster, admin, self *liveNode){
			"whole-life": testWholeLife, "cases": testCases, "as-node": testAsNode, "tampering": testTampering, "full": testFull, "race": testRace,
			"forged-contest": testForgedContest, "newer-record": testNewerRecord, "applier": testApplier, "leftovers": testLeftovers, "handover": testHandover,
			"busy": testBusyKubelet,
		} {
			t.Run(name, func(t *testing.T) {
				test(t, cluster,
					&liveNode{NodeInterface: cluster.Admin().CoreV1().Nodes(), t: t, name: name},
					&liveNode{NodeInterface: cluster.AsNode(name).CoreV1().Nodes(), t: t, name: name})
			})
		}
	})
}

func testWholeLife(t *testing.T, cluster *lab.Cluster, admin, _ *liveNode) {
	const first = "labels: tier=a,old," + role + "\nannotations: {note: x}\ntaints: gpu=1:NoSchedule"
	const registered = "labels: tier=a,old\ntaints: gpu=1:NoSchedule,pending:NoSchedule"
	gate := check.Taints(t, "pending:NoSchedule")[0]
	r, err := kubeletargs.Render(kubeletargs.Invocation{}, check.Merged(t, first), version.MustParse(newestKubelet), kubeletargs.Options{Defer: true, Gate: gate})
	check.NoError(t, err)
	stop := cluster.StartKubelet(t, newestKubelet, admin.name, forLab(r.Invocation))
	admin.has(registered)

	o := nodesync.Options{Gate: gate, Adopt: check.Merged(t, first).Keys()}
	admin.sync(first, o, 1, first)
	admin.sync(first, o, 0, first)
	changed := strings.NewReplacer("tier=a", "tier=b", "gpu=1", "gpu=2").Replace(first)
	admin.sync(changed, o, 1, changed)
	last := strings.Replace(changed, "old,", "", 1)
	admin.sync(last, o, 1, last)

	admin.edit(func(node *corev1.Node) {
		node.Labels["tier"] = "by-hand"
		delete(node.Labels, role)
		removeTaint("gpu")(node)
	})
	admin.sync(last, o, 1, last)

	// The machine still has its first flags.
	stop()
	check.NoError(t, admin.Delete(t.Context(), admin.name, metav1.DeleteOptions{}))
	cluster.StartKubelet(t, newestKubelet, admin.name, forLab(r.Invocation))
	admin.has(registered)
	admin.sync(last, o, 1, last)
}

func testCases(t *testing.T, _ *lab.Cluster, admin, self *liveNode) {
	var o nodesync.Options
	admin.create("labels: c\ntaints: startup:NoSchedule")
	admin.edit(removeTaint("startup"))
	admin.sync("labels: a,b\nstartupTaints: startup:NoSchedule", o, 1, "labels: a,b,c")
	admin.sync("labels: a", o, 1, "labels: a,c")
	admin.sync("{}", o, 1, "labels: c")

	admin.patches, admin.beforePatch = 0, func() { admin.edit(addTaint("theirs")) }
	plan := admin.sync("taints: ours:NoExecute", o, 1, "labels: c\ntaints: ours:NoExecute,theirs:NoSchedule")
	check.Equal(t, admin.patches, 2)
	check.Equal(t, plan.Changes()[0].Impact(), nodemeta.MayEvict)

	// Without AsNode, NodeRestriction refuses the write.
	_, err := self.apply("labels: "+role, o)
	check.Equal(t, apierrors.IsForbidden(err), true)
	check.Equal(t, self.patches, 1)

	plan, err = nodesync.Release(admin.read(), owner)
	check.NoError(t, err)
	_, err = admin.Patch(t.Context(), admin.name, "application/merge-patch+json", plan.Patch(), metav1.PatchOptions{})
	check.NoError(t, err)
	check.Equal(t, nodesync.Claims(admin.read()), nil)
	admin.has("labels: c\ntaints: ours:NoExecute,theirs:NoSchedule")
}

func testAsNode(t *testing.T, _ *lab.Cluster, admin, self *liveNode) {
	self.create("{}")
	admin.sync("taints: kept:NoSchedule", nodesync.Options{}, 1, "taints: kept:NoSchedule")
	for range 2 {
		plan, err := self.apply("labels: plain,"+role+"\ntaints: kept:NoSchedule,new:NoSchedule", nodesync.Options{AsNode: true})
		check.Equal(t, errors.Is(err, nodesync.ErrIncomplete), true)
		check.Error(t, err, role, "taint new:NoSchedule")
		check.Equal(t, len(plan.Conflicts()), 2)
		check.Equal(t, self.patches, 1)
		self.has("labels: plain\ntaints: kept:NoSchedule")
	}
	// The seal still holds, so the privileged sync can remove its taint.
	check.Warnings(t, admin.sync("{}", nodesync.Options{}, 1, "{}").Warnings())
}

func testTampering(t *testing.T, _ *lab.Cluster, admin, self *liveNode) {
	const (
		record, seal = owner + "/owned-node-metadata", owner + ".node-restriction.kubernetes.io/seal"
		foreign      = "labels: " + role + "\ntaints: quarantine:NoSchedule"
		forged       = `{"v":1,"labels":["` + role + `"],"taints":["quarantine:NoSchedule"]}`
	)
	o := nodesync.Options{Adopt: check.Merged(t, foreign).Keys()}
	self.create("{}")
	admin.sync("{}", o, 1, "{}")
	admin.edit(func(node *corev1.Node) { node.Labels[role] = ""; addTaint("quarantine")(node) })

	for _, had := range []string{"{}", "taints: ours:NoSchedule"} {
		result := foreign + strings.NewReplacer("{}", "", "taints: ", ",").Replace(had)
		_, err := admin.apply(had, o)
		check.NoError(t, err)
		for _, tamper := range []func(*corev1.Node){
			func(node *corev1.Node) { node.Annotations[record] = forged },
			func(node *corev1.Node) { node.Annotations[record] = forged[:40] },
			func(node *corev1.Node) { delete(node.Annotations, record) },
		} {
			self.edit(tamper)
			admin.sync(had, o, 1, result)
			admin.sync(had, o, 0, result)
		}
	}
	for _, tamper := range []func(*corev1.Node){
		func(node *corev1.Node) { node.Labels[seal] = "forged" },
		func(node *corev1.Node) { delete(node.Labels, seal) },
	} {
		check.Equal(t, apierrors.IsForbidden(self.tryEdit(tamper)), true)
	}
}

func testFull(_ *testing.T, _ *lab.Cluster, admin, self *liveNode) {
	const want = "labels: " + role + "\ntaints: quarantine:NoExecute"
	self.create("{}")
	self.edit(func(node *corev1.Node) {
		node.Annotations = map[string]string{"filler": strings.Repeat("x", 256<<10-len("filler"))}
	})
	admin.sync(want, nodesync.Options{}, 1, want)
	admin.sync(want, nodesync.Options{}, 0, want)
	admin.sync("{}", nodesync.Options{}, 1, "{}")
}

// The kubelet writes before every patch, so the whole patch always gets a 409.
func testBusyKubelet(t *testing.T, _ *lab.Cluster, admin, self *liveNode) {
	self.create("labels: old\ntaints: old:NoSchedule")
	var interfere func()
	interfere = func() {
		self.annotate("filler", self.read().ResourceVersion)
		admin.beforePatch = interfere
	}
	interfere()
	o := nodesync.Options{Adopt: check.Merged(t, "labels: old\ntaints: old:NoSchedule").Keys()}
	for _, step := range [][2]string{{"labels: " + role, "labels: old," + role}, {"{}", "labels: old"}} {
		_, err := admin.apply(step[0], o)
		check.Error(t, err, "other writers got in first")
		admin.has(step[1])
	}
	admin.beforePatch = nil
	admin.sync("{}", nodesync.Options{}, 1, "{}")
}

func testRace(t *testing.T, _ *lab.Cluster, admin, _ *liveNode) {
	const writers, rounds = 8, 200
	admin.create("{}")
	// Each round changes a value, replaces a key, and keeps one that all share.
	wants := func(writer, round int) string {
		return fmt.Sprintf("labels: shared,w%[1]d=%[2]d,node-role.kubernetes.io/w%[1]d-%[2]d\nannotations: {w%[1]d: %[2]d}\ntaints: w%[1]d-%[2]d:NoSchedule", writer, round)
	}
	clients := make([]*liveNode, writers)
	for w := range clients {
		clients[w] = &liveNode{NodeInterface: admin.NodeInterface, t: t, name: admin.name}
	}
	apply := func(w, round int) error {
		_, err := clients[w].apply(wants(w, round), nodesync.Options{Owner: fmt.Sprintf("w%d.example.com", w)})
		return err
	}

	var foreign []string
	for round := range rounds {
		var wg sync.WaitGroup
		errs := make([]error, writers+1)
		expected := make([]string, writers)
		for w := range writers {
			expected[w] = wants(w, round)
			wg.Go(func() { errs[w] = apply(w, round) })
		}
		wg.Go(func() { errs[writers] = admin.tryEdit(addTaint(fmt.Sprint("foreign-", round))) })
		wg.Wait()
		check.NoError(t, errors.Join(errs...))

		foreign = append(foreign, fmt.Sprintf("foreign-%d:NoSchedule", round))
		check.Equal(t, specOf(admin.read()), check.Merged(t, append(expected, "taints: "+strings.Join(foreign, ","))...).Spec())
		if t.Failed() {
			t.Fatalf("in round %d", round)
		}
	}
	stale := 0
	for w, c := range clients {
		check.NoError(t, apply(w, rounds-1))
		check.Equal(t, c.writes, rounds)
		stale += c.patches - c.writes
	}
	t.Logf("%d writes, after %d answers of 409", writers*rounds, stale)
	if stale == 0 {
		t.Error("the writers never collided")
	}
}

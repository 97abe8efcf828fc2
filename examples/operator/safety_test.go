package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/examples/operator/api/v1alpha1"
	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
)

const (
	fleetSize = 12
	fleet     = "selector: {matchLabels: {pool: fleet}}, "
	gpu       = "labels: {tier: a}, taints: [{key: gpu, effect: NoSchedule}]"
	inFleet   = "pool=fleet tier=a gpu:NoSchedule"
)

// TestSlips makes an administrator's mistakes on a whole fleet, one after the other.
func TestSlips(t *testing.T) {
	lab.Sandbox(t, func(t *testing.T) {
		f := newFixture(t)
		f.install()
		for i := range fleetSize {
			f.register(fmt.Sprint("n", i), "labels: pool=fleet")
		}
		operator := f.start()
		f.apply("fleet", fleet+gpu)
		f.expectStatus("fleet", "12 12 0 InStep")

		testMassEviction(f)
		testMistypedSelector(f)
		testShrinkingSelector(f)
		testReplacement(f)
		operator = testRestore(f, operator)
		testRemoval(f, operator)
	})
}

func (f fixture) expectFleet(want string) {
	f.Helper()
	for i := range fleetSize {
		f.expectNode(fmt.Sprint("n", i), want)
	}
}

func (f fixture) approve(name string, until time.Duration) {
	f.Helper()
	f.Kubectl(f, "", "annotate", "--overwrite", "-n", namespace, "nodeprofile/"+name, v1alpha1.ApproveUntil+"="+time.Now().Add(until).Format(time.RFC3339))
}

func (f fixture) expectGone(name string) {
	f.Helper()
	f.eventually(func() string {
		return differ(apierrors.IsNotFound(f.api.Get(f.Context(), client.ObjectKey{Namespace: namespace, Name: name}, &v1alpha1.NodeProfile{})), true)
	})
}

func testMassEviction(f fixture) {
	drain := corev1.Taint{Key: "drain", Effect: corev1.TaintEffectNoExecute}
	check.Equal(f, slices.ContainsFunc(f.pod().Tolerations, func(t corev1.Toleration) bool {
		return t.ToleratesTaint(klog.Background(), &drain, false) && t.TolerationSeconds == nil
	}), true)

	f.apply("drain", "selector: {allNodes: true}, labels: {draining: a}, taints: [{key: drain, effect: NoExecute}]")
	f.eventually(func() string { return differ(f.profile("drain").Status.AwaitingApproval, fleetSize) })
	check.Contains(f, condition(f.expectStatus("drain", "12 0 0 AwaitingApproval"), v1alpha1.ConditionReady).Message,
		"on 12 Nodes the profile would evict pods with taint drain:NoExecute", v1alpha1.ApproveUntil)
	f.expectFleet(inFleet + " draining=a")
	f.expectEvent("n0", "Conflict", "waits for approval")
	check.Equal(f, metric("nodemark_unapproved_nodes", ""), fleetSize)

	// A new Node does not wait.
	f.register("new", "taints: "+gate)
	f.expectNode("new", "draining=a drain:NoExecute")
	check.NoError(f, f.api.Delete(f.Context(), f.node("new")))

	f.Kubectl(f, "", "annotate", "-n", namespace, "nodeprofile/drain", v1alpha1.ApproveUntil+"=yes")
	f.eventually(func() string {
		return differ(strings.Contains(condition(f.profile("drain").Status, v1alpha1.ConditionReady).Message, `is "yes", which is no time`), true)
	})
	f.approve("drain", time.Hour)
	f.expectFleet(inFleet + " draining=a drain:NoExecute")
	f.expectStatus("drain", "12 12 0 InStep")

	// A deletion needs no other approval, and ends only when the entries are gone.
	f.approve("drain", -time.Hour)
	f.Kubectl(f, "", "delete", "-n", namespace, "nodeprofile/drain")
	for i := range fleetSize {
		check.Equal(f, describe(f.node(fmt.Sprint("n", i))), "gpu:NoSchedule pool=fleet tier=a")
	}
}

func testMistypedSelector(f fixture) {
	f.apply("fleet", "selector: {matchLabels: {pool: feet}}, "+gpu)
	f.eventually(func() string { return differ(f.profile("fleet").Status.AwaitingApproval, fleetSize) })
	status := f.expectStatus("fleet", "0 0 0 AwaitingApproval")
	check.Equal(f, status.Leaving, fleetSize)
	check.Contains(f, condition(status, v1alpha1.ConditionReady).Message, "would remove taint gpu:NoSchedule")
	f.expectFleet("pool=fleet gpu:NoSchedule")
	f.register("gated", "labels: pool=fleet\ntaints: "+gate)
	f.expectEvent("gated", "Conflict", "no NodeProfile selects the Node")
	f.expectNode("gated", "pool=fleet "+gate)

	f.apply("fleet", fleet+gpu)
	f.expectNode("gated", inFleet)
	check.NoError(f, f.api.Delete(f.Context(), f.node("gated")))
	f.expectStatus("fleet", "12 12 0 InStep")
}

func testShrinkingSelector(f fixture) {
	f.approve("fleet", time.Hour)
	f.apply("fleet", "selector: {nodeNames: [n0]}, "+gpu)
	f.Kubectl(f, "", "wait", "-n", namespace, "--for=condition=Ready", "--timeout=2m", "nodeprofile/fleet")
	for i := 1; i < fleetSize; i++ {
		check.Equal(f, describe(f.node(fmt.Sprint("n", i))), "pool=fleet")
	}
	f.expectEvent("n1", "Synced", "- taint gpu=:NoSchedule, for NodeProfile/fleet")
	f.approve("fleet", -time.Hour)
	f.apply("fleet", fleet+gpu)
	f.expectStatus("fleet", "12 12 0 InStep")
}

// kubectl replace --force is a deletion and a creation, so the entries go and come back.
func testReplacement(f fixture) {
	f.Kubectl(f, "{apiVersion: nodemark.example.com/v1alpha1, kind: NodeProfile, metadata: {name: fleet}, spec: {"+fleet+gpu+"}}",
		"replace", "--force", "-n", namespace, "-f", "-")
	f.expectStatus("fleet", "12 12 0 InStep")
	f.expectFleet(inFleet)
}

// testRestore leaves the Nodes as they are and takes the profile away unseen, as a restore does
// that brings the Nodes back first.
func testRestore(f fixture, running *operator) *operator {
	running.stop()
	f.Kubectl(f, "", "patch", "-n", namespace, "nodeprofile/fleet", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	f.delete("fleet")
	f.register("gated", "labels: pool=fleet\ntaints: "+gate)
	expectUntouched := func(why string) {
		f.Helper()
		f.expectEvent("gated", "Conflict", why)
		f.eventually(func() string { return differ(metric("nodemark_nodes", `"conflict"`), fleetSize+1) })
		f.expectFleet(inFleet)
		f.expectNode("gated", "pool=fleet "+gate)
	}
	running = f.start()
	expectUntouched("no NodeProfile selects the Node")
	f.expectEvent("n0", "Conflict", "label tier: it stays, because no NodeProfile in force accounts for it")

	// Another profile with the same entries comes back first, and the dry run has lost its status.
	f.apply("other", "selector: {matchLabels: {pool: other}}, "+gpu)
	f.apply("base", "selector: {allNodes: true}")
	f.apply("fleet", fleet+"dryRun: true, labels: {tier: b}")
	f.expectStatus("other", "0 0 0 InStep")
	f.expectStatus("fleet", "0 0 0 DryRun")
	f.register("gated-later", "labels: pool=fleet\ntaints: "+gate)
	f.expectEvent("gated-later", "Conflict", "NodeProfile/fleet may be meant for the Node and has no spec in force")
	f.expectFleet(inFleet)

	f.apply("fleet", fleet+gpu)
	f.expectNode("gated-later", inFleet)
	f.expectStatus("fleet", "14 14 0 InStep")
	return running
}

func testRemoval(f fixture, running *operator) {
	admin := f.Kubeconfig(f, "admin", "system:masters")
	expectRefusal(f.T, command(admin, "prune", "-namespace", namespace), "stop it first")
	running.stop()
	f.delete("fleet")
	prune := func(want string, args ...string) {
		f.Helper()
		out, err := command(admin, append([]string{"prune", "-namespace", namespace}, args...)...).CombinedOutput()
		check.NoError(f, err)
		check.Contains(f, string(out), want)
	}
	prune("from 0 Nodes", "-owner=other.example.com")
	f.expectGone("fleet")

	stored := f.node("n0")
	prune("from 14 Nodes", "-remove-entries")
	f.expectFleet("pool=fleet")
	check.Equal(f, f.node("n0").Labels, map[string]string{"pool": "fleet"})

	// Without the flag, only the records go.
	check.NoError(f, f.api.Delete(f.Context(), stored))
	stored.ResourceVersion, stored.UID = "", ""
	check.NoError(f, f.api.Create(f.Context(), stored))
	prune("from 1 Nodes")
	f.expectNode("n0", inFleet)
	check.Equal(f, f.node("n0").Labels, map[string]string{"pool": "fleet", "tier": "a"})
	check.Equal(f, f.node("n0").Annotations, nil)
}

// TestOutages cuts the operator off from the Nodes, and then from the API server.
func TestOutages(t *testing.T) {
	lab.Sandbox(t, func(t *testing.T) {
		f := newFixture(t)
		f.install()
		// An API server that is starting refuses everything too.
		f.mayBeForbidden = true
		populate(f, 200)
		f.apply("all", "selector: {allNodes: true}, labels: {v: a}")
		operator := f.start()
		f.eventually(func() string { return differ(fetch("8081/readyz"), "ok") })
		f.expectStatus("all", "200 200 0 InStep")
		check.Equal(t, metric("nodemark_cluster_reachable", ""), 1)

		f.apply("all", "selector: {allNodes: true}, labels: {v: b}")
		f.eventually(func() string { return differ(patches() > 200, true) })
		f.Interrupt(t, 12*time.Second)
		check.Equal(t, metric("nodemark_node_patches_total", `"failed"`) > 0, true)
		f.expectStatus("all", "200 200 0 InStep")
		text, err := os.ReadFile(operator.log)
		check.NoError(t, err)
		faults := slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool { return !strings.Contains(line, "level=ERROR") })
		t.Logf("the outage gave %d lines of errors", len(faults))
		if len(faults) > 30 {
			t.Errorf("want a few, and got:\n%s", strings.Join(faults, "\n"))
		}

		operator.stop()
		f.Kubectl(f, "", "delete", "clusterrolebinding", "nodemark-operator")
		f.start()
		f.eventually(func() string { return differ(strings.Contains(fetch("8081/readyz"), "[-]nodes failed"), true) })
		f.eventually(func() string {
			_, series, _ := strings.Cut(fetch("8080/metrics"), "\nnodemark_cluster_reachable{")
			line, _, _ := strings.Cut(series, "\n")
			return differ(strings.HasSuffix(line, "} 0"), true)
		})
	})
}

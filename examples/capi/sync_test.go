package main

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func TestAddOverrideAndRemove(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{labels: [env=prod, tier=any], annotations: [team=a]}", "{labels: [tier=web], taints: ['gpu=1:NoSchedule']}")
	m := f.newMember("a")
	m.node.Labels["foreign"] = "1"
	f.join(m)
	f.expect(m, "foreign=1 env=prod tier=web @team=a gpu=1:NoSchedule")
	// So the gate went in the write that brought the rest.
	f.expectCount("writes", &f.proxy.writes, 1)

	f.annotate(f.set, defaultOwner.MachineSetAnnotation(), "labels: [tier=canary]")
	f.expect(m, "foreign=1 env=prod tier=canary @team=a gpu=1:NoSchedule")
	f.annotate(m.machine, defaultOwner.MachineAnnotation(), "{labels: [tier=debug], remove: {annotations: [team]}}")
	f.expect(m, "foreign=1 env=prod tier=debug gpu=1:NoSchedule")
	f.annotate(f.deployment, defaultOwner.MachineDeploymentAnnotation(), "labels: [node-role.kubernetes.io/web=]")
	f.expect(m, "foreign=1 env=prod tier=debug node-role.kubernetes.io/web=")
	f.patch(f.cluster, `{"metadata":{"annotations":null}}`)
	f.expect(m, "foreign=1 tier=debug node-role.kubernetes.io/web=")
	f.expectCount("writes", &f.proxy.writes, 5)
}

func TestLock(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{labels: [env=prod], locked: true}", "labels: [tier=web]")
	m := f.join(f.newMember("a"))
	f.expect(m, "env=prod tier=web")

	f.annotate(f.deployment, defaultOwner.MachineDeploymentAnnotation(), "labels: [env=dev]")
	f.expectEvent(f.deployment, "InvalidSource", "MachineDeployment/pool:1: labels[env]", "Cluster/prod")
	f.expectStill(m, "env=prod tier=web")

	f.annotate(f.cluster, defaultOwner.ClusterAnnotation(), "labels: [env=prod]")
	f.expect(m, "env=dev")
}

func TestManualEditIsReverted(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "labels: [env=prod]", "{annotations: [team=a], taints: ['gpu:NoSchedule']}")
	m := f.join(f.newMember("a"))
	const want = "env=prod @team=a gpu:NoSchedule"
	f.expect(m, want)
	for _, edit := range []func(*corev1.Node){
		func(n *corev1.Node) { n.Labels["env"] = "dev" },
		func(n *corev1.Node) { delete(n.Annotations, "team") },
		func(n *corev1.Node) { n.Spec.Taints = nil },
	} {
		f.editNode(m, edit)
		f.expect(m, want)
	}
}

func TestRestart(t *testing.T) {
	f := newFixture(t, "labels: [env=prod]", "{labels: [tier=web], taints: ['gpu:NoSchedule']}")
	m := f.join(f.newMember("a"))
	f.expect(m, "env=prod tier=web gpu:NoSchedule")
	// A restart could cut off the answer that the proxy counts.
	f.expectCount("writes", &f.proxy.writes, 1)

	shared.restart(t, func() {
		f.annotate(f.deployment, defaultOwner.MachineDeploymentAnnotation(), "labels: [size=big]")
		f.editNode(m, func(n *corev1.Node) { n.Labels["env"] = "dev" })
	})
	f.expect(m, "env=prod size=big")
	f.expectCount("writes", &f.proxy.writes, 2)

	shared.restart(t, func() {})
	f.expectStill(m, "env=prod size=big")
	f.expectCount("writes", &f.proxy.writes, 2)
}

func TestInfrastructureLabels(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{}", "{}")
	m := f.newMember("a")
	m.host.SetLabels(map[string]string{hardware + "/rack": "r1", "private": "1"})
	f.join(m)
	f.expect(m, "hw.example.com/rack=r1")
	f.patch(m.host, `{"metadata":{"labels":{"hw.example.com/rack":null,"hw.example.com/disk":"ssd"}}}`)
	f.expect(m, "hw.example.com/disk=ssd")

	f.annotate(f.cluster, defaultOwner.ClusterAnnotation(), "{labels: [hw.example.com/disk=nvme], locked: true}")
	f.expectEvent(m.host, "InvalidSource", "Host/a: labels[hw.example.com/disk]")
	f.expectStill(m, "hw.example.com/disk=ssd")
}

func TestControlPlaneMachine(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "labels: [env=prod]", "labels: [tier=web]")
	m := f.newMember("a")
	m.machine.Labels = map[string]string{clusterv1.MachineControlPlaneLabel: ""}
	m.machine.Annotations[defaultOwner.MachineAnnotation()] = "labels: [tier=control]"
	m.machine.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: "controlplane.cluster.x-k8s.io/v1beta2", Kind: "KubeadmControlPlane", Name: "prod", UID: "1", Controller: new(true),
	}}
	f.join(m)
	f.expect(m, "env=prod tier=control")
}

func TestPause(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "labels: [v=1]", "{}")
	m := f.join(f.newMember("a"))
	f.expect(m, "v=1")

	f.patch(f.cluster, `{"spec":{"paused":true}}`)
	f.annotate(f.cluster, defaultOwner.ClusterAnnotation(), "labels: [v=2]")
	f.expectStill(m, "v=1")
	f.patch(f.cluster, `{"spec":{"paused":false}}`)
	f.expect(m, "v=2")

	f.annotate(m.machine, clusterv1.PausedAnnotation, "")
	f.annotate(m.machine, defaultOwner.MachineAnnotation(), "labels: [v=3]")
	f.expectStill(m, "v=2")
	f.patch(m.machine, `{"metadata":{"annotations":{"cluster.x-k8s.io/paused":null}}}`)
	f.expect(m, "v=3")
}

func TestClusterAPIKeepsWhatItClaims(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "labels: [env=prod]", "labels: [node.cluster.x-k8s.io/pool=ours, tier=web]")
	m := f.newMember("a")
	m.node.Labels["node.cluster.x-k8s.io/pool"], m.node.Labels["tier"] = "theirs", "manual"
	m.node.Annotations = map[string]string{clusterv1.LabelsFromMachineAnnotation: "node.cluster.x-k8s.io/pool"}
	m.node.Spec.Taints = append(m.node.Spec.Taints, clusterv1.NodeUninitializedTaint)
	f.join(m)
	const theirs = "node.cluster.x-k8s.io/pool=theirs node.cluster.x-k8s.io/uninitialized:NoSchedule tier=manual "
	f.expect(m, theirs+"env=prod gate")
	f.expectStill(m, theirs+"env=prod gate")
	f.expectEvent(m.machine, "Conflict", "Node/"+m.node.Name, "label node.cluster.x-k8s.io/pool", "Cluster API")
	f.expectEvent(m.machine, "Conflict", "Node/"+m.node.Name, "label tier")

	f.annotate(f.deployment, defaultOwner.MachineDeploymentAnnotation(), "{}")
	f.expect(m, theirs+"env=prod")
}

func TestStartupTaintIsNotPutBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "labels: [env=prod]", "startupTaints: ['cni:NoSchedule']")
	slow, quick := f.newMember("slow"), f.newMember("quick")
	slow.node.Spec.Taints = append(slow.node.Spec.Taints, corev1.Taint{Key: "cni", Effect: corev1.TaintEffectNoSchedule})
	// The quick one's agent has removed the taint before the first sync.
	f.expect(f.join(quick), "env=prod")
	f.expect(f.join(slow), "env=prod cni:NoSchedule")

	f.editNode(slow, func(n *corev1.Node) {
		n.Spec.Taints = slices.DeleteFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == "cni" })
	})
	f.expectStill(slow, "env=prod")
}

func TestStaleCacheLosesNoTaint(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{}", "labels: [tier=web]")
	m := f.join(f.newMember("a"))
	f.expect(m, "tier=web")
	f.expectStill(m, "tier=web")

	release := hold(t, &f.proxy.holdWatches)
	before := f.proxy.conflicts.Load()
	f.editNode(m, func(n *corev1.Node) {
		n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: "quarantine", Effect: corev1.TaintEffectNoExecute})
	})
	f.annotate(f.deployment, defaultOwner.MachineDeploymentAnnotation(), "taints: ['gpu:NoSchedule']")
	eventually(t, func() string {
		if f.proxy.conflicts.Load() == before {
			return "the stale write was not refused"
		}
		return ""
	})
	release()
	f.expect(m, "quarantine:NoExecute gpu:NoSchedule")
}

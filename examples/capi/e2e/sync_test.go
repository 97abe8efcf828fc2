package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/nodemeta/autoscaler"
)

var ready, inSync = defaultOwner.ReadyCondition(), defaultOwner.InSyncCondition()

func (w *world) testEditInPlace(t *testing.T) {
	f := w.newCluster(t, "labels: [env=prod]")
	pool := f.addWorkers(workers{replicas: 2, source: "{labels: [tier=web, node-role.kubernetes.io/web=], taints: ['gpu=a:NoSchedule']}"})
	machines := f.available(2)
	f.expectRegistered(nodeName(machines[0]), "env=prod tier=web gpu=a:NoSchedule gate")
	f.expectNodes(machines, "env=prod tier=web node-role.kubernetes.io/web= gpu=a:NoSchedule")
	f.expectAnnotation(pool, autoscaler.ClusterAPILabels, "env=prod,node-role.kubernetes.io/web=,tier=web")

	f.annotate(pool, autoscaler.ClusterAPILabels, "mine=1,"+pool.Annotations[autoscaler.ClusterAPILabels])
	f.annotate(pool, defaultOwner.MachineDeploymentAnnotation(), "{labels: [tier=db], annotations: [team=a]}")
	f.annotate(f.cluster, defaultOwner.WorkersAnnotation(), "labels: [worker=yes]")
	f.expectNodes(machines, "env=prod tier=db worker=yes @team=a")
	f.expectNode(f.namespace+"-first", "env=prod")
	f.expectAnnotation(pool, autoscaler.ClusterAPILabels, "mine=1,env=prod,tier=db,worker=yes")
	f.expectAnnotation(pool, autoscaler.ClusterAPITaints, "")

	// Once Cluster API has copied the edit down, it has decided against a rollout.
	var sets clusterv1.MachineSetList
	must(t, f.management.List(t.Context(), &sets, client.InNamespace(f.namespace)))
	f.expectAnnotation(&sets.Items[0], defaultOwner.MachineDeploymentAnnotation(),
		pool.Annotations[defaultOwner.MachineDeploymentAnnotation()])
	for _, m := range f.available(2) {
		if !slices.ContainsFunc(machines, func(old *clusterv1.Machine) bool { return old.UID == m.UID }) || len(sets.Items) != 1 {
			t.Errorf("there was a rollout: Machine/%s, and %d MachineSets", m.Name, len(sets.Items))
		}
		f.expectCondition(m, clusterv1.MachineUpToDateCondition, "True")
		f.expectCondition(m, inSync, "True InSync")
	}
}

func (w *world) testRolloutStopsAtBadSource(t *testing.T) {
	f := w.newCluster(t, "{}")
	pool := f.addWorkers(workers{replicas: 2, source: "labels: [tier=web]"})
	old := f.available(2)

	typo := annotation(defaultOwner.MachineDeploymentAnnotation(), "labels: [tier=web]\ntaints: ['gpu:NoSchedul']")
	f.expectRefusal(f.tryPatch(pool, typo), "MachineDeployment/pool:2", "NoSchedul")
	f.patch(pool, typo, pastWebhook)
	// Cluster API copies the typo to a new MachineSet, which the webhook must let pass.
	f.rollOut(pool, "")
	stuck := f.expectStoppedRollout(pool, old, "False InvalidSource", "MachineDeployment/pool:2")
	f.expectNode(nodeName(stuck), "tier=web gate")
	for _, m := range old {
		f.expectCondition(m, inSync, "False InvalidSource", "MachineDeployment/pool:2")
		f.expectCondition(m, ready, "True Completed")
	}

	f.annotate(pool, defaultOwner.MachineDeploymentAnnotation(), "labels: [tier=web]\ntaints: ['gpu:NoSchedule']")
	for _, m := range old {
		eventually(t, func() error {
			if err := f.management.Get(t.Context(), client.ObjectKeyFromObject(m), m); err == nil {
				return fmt.Errorf("the rollout has not replaced Machine/%s: %+v", m.Name, m.Status)
			}
			return nil
		})
	}
	f.expectNodes(f.available(2), "tier=web gpu:NoSchedule")
}

func (w *world) testRolloutStopsAtConflict(t *testing.T) {
	f := w.newCluster(t, "{}")
	pool := f.addWorkers(workers{replicas: 2, source: "labels: [node-role.kubernetes.io/web=ours]"})
	old := f.available(2)
	f.rollOut(pool, "labels: {node-role.kubernetes.io/web: image}")
	stuck := f.expectStoppedRollout(pool, old, "False Conflict", "label node-role.kubernetes.io/web")
	f.expectNode(nodeName(stuck), "node-role.kubernetes.io/web=image gate")
}

// expectStoppedRollout returns the one new Machine, whose ready condition has the parts.
func (f *fixture) expectStoppedRollout(pool *clusterv1.MachineDeployment, old []*clusterv1.Machine, parts ...string) *clusterv1.Machine {
	f.Helper()
	isOld := func(m *clusterv1.Machine) bool {
		return slices.ContainsFunc(old, func(o *clusterv1.Machine) bool { return o.UID == m.UID })
	}
	stuck := slices.DeleteFunc(f.workers(len(old)+1), isOld)[0]
	f.expectCondition(stuck, ready, parts...)
	// So nothing but our condition holds the Machine back.
	f.expectCondition(stuck, clusterv1.MachineNodeHealthyCondition, "True")
	f.expectCondition(stuck, clusterv1.ReadyCondition, "False", ready)

	// Cluster API has considered the rollout again by the time that it copies this down.
	f.patch(pool, `{"spec": {"template": {"metadata": {"annotations": {"looked": "again"}}}}}`)
	f.expectAnnotation(stuck, "looked", "again")
	for _, m := range f.workers(len(old) + 1) {
		if available := meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.AvailableCondition); available != isOld(m) || m.DeletionTimestamp != nil {
			f.Errorf("Machine/%s is old: %t, available: %t, deleted: %v", m.Name, isOld(m), available, m.DeletionTimestamp)
		}
	}
	return stuck
}

func (w *world) testNoFlapping(t *testing.T) {
	f := w.newCluster(t, "{}")
	pool := f.addWorkers(workers{replicas: 1, source: "labels: [tier=web]"})
	m := f.available(1)[0]
	// Cluster API syncs labels with these prefixes itself.
	f.patch(pool, `{"spec": {"template": {"metadata": {"labels": {"node.cluster.x-k8s.io/pool": "theirs", "node-role.kubernetes.io/web": ""}}}}}`)
	f.expectNode(nodeName(m), "tier=web node.cluster.x-k8s.io/pool=theirs node-role.kubernetes.io/web=")
	f.annotate(pool, defaultOwner.MachineDeploymentAnnotation(),
		"labels: [tier=web, node.cluster.x-k8s.io/pool=ours, node-role.kubernetes.io/web=, node.cluster.x-k8s.io/mine=1]")
	const want = "tier=web node.cluster.x-k8s.io/pool=theirs node-role.kubernetes.io/web= node.cluster.x-k8s.io/mine=1"
	f.expectNode(nodeName(m), want)
	f.expectCondition(m, inSync, "False Conflict", "node.cluster.x-k8s.io/pool", "Cluster API")

	// Each round makes Cluster API write to the Node, and so makes us look at it.
	before := f.writes.Load()
	for i := range 5 {
		f.patch(m, `{"metadata": {"labels": {"node.cluster.x-k8s.io/round": "`+strconv.Itoa(i)+`"}}}`)
		f.expectNode(nodeName(m), want+" node.cluster.x-k8s.io/round="+strconv.Itoa(i))
	}
	f.annotate(m, defaultOwner.MachineAnnotation(), "labels: [last=1]")
	f.expectNode(nodeName(m), want+" node.cluster.x-k8s.io/round=4 last=1")
	f.expectWrites(before + 1)
	f.expectCondition(m, clusterv1.AvailableCondition, "True")
}

func (w *world) testRestartInMidSync(t *testing.T) {
	f := w.newCluster(t, "{}")
	pool := f.addWorkers(workers{replicas: 4, source: "labels: [v=1]"})
	machines := f.available(4)
	f.expectWrites(5)

	f.allowance.Store(2)
	f.annotate(pool, defaultOwner.MachineDeploymentAnnotation(), "{labels: [v=2], taints: ['new:NoSchedule']}")
	f.expectWrites(7)
	w.kill(t)
	// With the webhook down, a source still gets in.
	f.annotate(machines[0], defaultOwner.MachineAnnotation(), "labels: [a=b/c]")
	f.annotate(machines[0], defaultOwner.MachineAnnotation(), "{}")
	f.allowance.Store(1 << 30)
	w.program.start(t)

	f.expectNodes(machines, "v=2 new:NoSchedule")
	f.expectWrites(9)
	for _, m := range machines {
		since := meta.FindStatusCondition(m.Status.Conditions, ready).LastTransitionTime
		f.expectCondition(m, inSync, "True")
		if now := meta.FindStatusCondition(m.Status.Conditions, ready); !now.LastTransitionTime.Equal(&since) {
			t.Errorf("the restart changed the condition to %v", now)
		}
	}
}

func (w *world) testUnreachable(t *testing.T) {
	f := w.newCluster(t, "labels: [v=1]")
	pool := f.addWorkers(workers{replicas: 1, source: "{}"})
	old := f.available(1)[0]

	// The open watch lives on, and a write fails.
	f.down.Store(true)
	f.annotate(f.cluster, defaultOwner.ClusterAnnotation(), "labels: [v=2]")
	f.expectCondition(old, inSync, "False SyncFailed")

	f.patch(pool, `{"spec": {"replicas": 2}}`)
	late := slices.DeleteFunc(f.workers(2), func(m *clusterv1.Machine) bool { return m.UID == old.UID })[0]
	f.expectCondition(late, ready, "False SyncFailed")

	// A new kubeconfig makes a new connection, which knows no Node.
	secret := &corev1.Secret{ObjectMeta: f.meta("prod" + ourSuffix)}
	f.refresh(secret)
	secret.Data["value"] = append(secret.Data["value"], '\n')
	must(t, f.management.Update(t.Context(), secret))
	f.expectEvent(f.cluster, "Unreachable", "listing Nodes")
	f.expectCondition(late, ready, "False Unreachable", "Cluster/prod")
	f.expectCondition(old, inSync, "Unknown Unreachable")
	f.expectCondition(old, clusterv1.AvailableCondition, "True")
	f.expectNode(nodeName(late), "v=1 gate")

	f.down.Store(false)
	f.expectNodes(f.available(2), "v=2")
	f.expectCondition(old, inSync, "True")
}

func (w *world) testBaseTemplateLabels(t *testing.T) {
	f := w.newCluster(t, "{}")
	pool := f.addWorkers(workers{replicas: 1, source: "{}",
		base: "{kubeletExtraArgs: [{name: node-labels, value: 'tier=base,kept=1,old=1'}], taints: [{key: gpu, value: base, effect: NoSchedule}]}"})
	machines := f.available(1)
	f.expectNodes(machines, "tier=base kept=1 old=1 gpu=base:NoSchedule")

	f.annotate(pool, defaultOwner.MachineDeploymentAnnotation(),
		"{labels: [tier=web], taints: ['gpu=a:NoSchedule'], remove: {labels: [old]}}")
	f.expectNodes(machines, "tier=web kept=1 gpu=a:NoSchedule")
	f.expectCondition(machines[0], inSync, "True")
	f.expectAnnotation(pool, autoscaler.ClusterAPILabels, "kept=1,tier=web")

	f.annotate(pool, defaultOwner.MachineDeploymentAnnotation(), "remove: {labels: [old]}")
	f.expectNodes(machines, "tier=base kept=1 gpu=base:NoSchedule")
	f.expectAnnotation(pool, autoscaler.ClusterAPILabels, "kept=1,tier=base")
}

func (w *world) testPauseAndStaleTemplate(t *testing.T) {
	f := w.newCluster(t, "{}")
	pool := f.addWorkers(workers{replicas: 0, source: "{labels: [node-role.kubernetes.io/web=], startupTaints: ['cni:NoSchedule']}"})
	var sets clusterv1.MachineSetList
	eventually(t, func() error {
		if must(t, f.management.List(t.Context(), &sets, client.InNamespace(f.namespace))); len(sets.Items) != 1 {
			return fmt.Errorf("%d MachineSets", len(sets.Items))
		}
		return nil
	})
	f.annotate(pool, defaultOwner.MachineDeploymentAnnotation(),
		"{labels: [node-role.kubernetes.io/web=], startupTaints: ['csi:NoSchedule']}")
	f.expectEvent(pool, "StaleTemplate", "KubeadmConfigTemplate/pool lacks the startup taint csi:NoSchedule")
	f.expectEvent(pool, "StaleTemplate", "has the startup taint cni:NoSchedule")

	// The MachineSet goes on making Machines below a paused MachineDeployment.
	f.annotate(pool, clusterv1.PausedAnnotation, "")
	f.expectCondition(pool, clusterv1.PausedCondition, "True")
	f.patch(&sets.Items[0], `{"spec": {"replicas": 1}}`)
	m := f.workers(1)[0]
	f.expectCondition(m, ready, "False Paused", "MachineDeployment/pool is paused")
	f.expectEvent(m, "Paused", "Node/"+nodeName(m), "MachineDeployment/pool")
	f.expectNode(nodeName(m), "cni:NoSchedule gate")

	f.patch(pool, `{"metadata": {"annotations": {"cluster.x-k8s.io/paused": null}}, "spec": {"replicas": 1}}`)
	f.expectNodes(f.available(1), "cni:NoSchedule node-role.kubernetes.io/web=")

	// A source on the template, where it looks like one of Cluster API's copies.
	misplaced := fmt.Sprintf(`{"spec": {"template": %s}}`, annotation(defaultOwner.MachineDeploymentAnnotation(), "labels: [lost=1]"))
	f.expectRefusal(f.tryPatch(pool, misplaced), "MachineDeployment/pool/template", defaultOwner.MachineAnnotation())
	f.patch(pool, misplaced, pastWebhook)
	f.expectEvent(pool, "DoubtfulSource", "is not read")
}

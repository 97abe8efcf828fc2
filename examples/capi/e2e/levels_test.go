package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/nodemark/nodemark/examples/capi/bootstrap"
	"github.com/nodemark/nodemark/nodemeta/autoscaler"
)

// asControlPlane is what kubeadm itself gives to a control plane's Node.
const asControlPlane = " node-role.kubernetes.io/control-plane= node-role.kubernetes.io/control-plane:NoSchedule node.kubernetes.io/exclude-from-external-load-balancers="

// applyRendered does what the guide tells a clusterctl user to do, and waits for the control plane.
func (f *fixture) applyRendered(manifest string) {
	f.Helper()
	f.initializing.Lock()
	defer f.initializing.Unlock()
	rendered := run(f.T, "capi-render", "-kubernetes", release, filepath.Join(f.files, "testdata", manifest))
	filled := strings.NewReplacer("${CLUSTER_NAME}", "prod", "${KUBERNETES_VERSION}", release, "${WORKER_MACHINE_COUNT}", "1").Replace(rendered)
	// Cluster API warns of a ClusterClass that it has not yet looked at, so the Cluster waits for it.
	class, cluster, _ := strings.Cut(filled, "# A Cluster of that class.")
	f.managementLab.Kubectl(f.T, class, "apply", "-n", f.namespace, "-f", "-")
	if cluster != "" {
		f.expectCondition(&clusterv1.ClusterClass{ObjectMeta: f.meta("standard")}, clusterv1.ClusterClassVariablesReadyCondition, "True")
		eventually(f.T, func() error {
			obj := decode[clusterv1.Cluster](f.T, cluster)[0]
			obj.Namespace = f.namespace
			return f.management.Create(f.Context(), obj)
		})
	}

	// This ConfigMap tells Cluster API that kubeadm init has run. All the Clusters
	// share it, so it may exist only while no other one is about to begin.
	f.node(nodeName(f.machines(clusterv1.MachineControlPlaneLabel, 1)[0]))
	done := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "kubeadm-config"}}
	must(f.T, f.workload.Create(f.Context(), done))
	f.expectCondition(f.cluster, clusterv1.ClusterControlPlaneInitializedCondition, "True")
	must(f.T, f.workload.Delete(f.Context(), done))
}

func (w *world) testControlPlane(t *testing.T) {
	f := w.newNamespace(t)
	f.applyRendered("cluster.yaml")
	first := f.machines(clusterv1.MachineControlPlaneLabel, 1)
	// With the gate, a cloud controller manager could not run here, and nothing would ever remove it.
	f.expectRegistered(nodeName(first[0]), "env=prod tier=control"+asControlPlane)
	f.expectNodes(first, "env=prod tier=control @team=platform"+asControlPlane)
	f.expectCondition(first[0], ready, "True")
	f.expectNodes(f.available(1), "env=prod worker=yes image=standard node-role.kubernetes.io/gpu= gpu=a100:NoSchedule")

	plane := &controlplanev1.KubeadmControlPlane{ObjectMeta: f.meta("prod-control-plane")}
	f.expectRefusal(f.tryPatch(plane, annotation(defaultOwner.ControlPlaneAnnotation(), "label: [a=b]")),
		"KubeadmControlPlane/prod-control-plane:1")
	f.annotate(plane, defaultOwner.ControlPlaneAnnotation(), "labels: [size=big]")
	f.expectNodes(first, "env=prod size=big"+asControlPlane)
	// The first machine differs from later ones, and that must not make it outdated.
	f.expectCondition(first[0], clusterv1.MachineUpToDateCondition, "True")

	// After a new rendering, the old Machine's config has the new annotation and the old arguments.
	const registration = `{"nodeRegistration": {"kubeletExtraArgs": [{"name": "node-labels", "value": "size=big"}]}}`
	f.patch(plane, `{"spec": {"machineTemplate": `+annotation(defaultOwner.RegisteredAnnotation(), "labels: [size=big]")+
		`, "kubeadmConfigSpec": {"initConfiguration": `+registration+`, "joinConfiguration": `+registration+`}}}`)
	config := &bootstrapv1.KubeadmConfig{ObjectMeta: f.meta(first[0].Spec.Bootstrap.ConfigRef.Name)}
	f.expectAnnotation(config, defaultOwner.RegisteredAnnotation(), "labels: [size=big]")
	f.annotate(f.cluster, defaultOwner.ClusterAnnotation(), "{}")
	f.expectNodes(first, "size=big"+asControlPlane)
}

func (w *world) testMachinePool(t *testing.T) {
	f := w.newCluster(t, "labels: [env=prod]")
	pool := &clusterv1.MachinePool{ObjectMeta: f.meta("pool"), Spec: clusterv1.MachinePoolSpec{
		ClusterName: "prod", Replicas: new(int32(2)), Template: machineTemplate("KubeadmConfig", "LabMachinePool"),
	}}
	pool.Annotations[defaultOwner.MachinePoolAnnotation()] = "labels: [tier=batch, node-role.kubernetes.io/batch=]"
	result, err := bootstrap.Options{}.RenderMachinePool(&bootstrapv1.KubeadmConfig{ObjectMeta: f.meta("pool")}, f.cluster, pool)
	must(t, err)
	pool = result.MachinePool
	f.create(f.labObject("LabMachinePool", "pool", "{}"), result.Config, pool)

	nodes := []string{nodeName(pool) + "-0", nodeName(pool) + "-1"}
	for _, node := range nodes {
		f.expectRegistered(node, "env=prod tier=batch gate")
		f.expectNode(node, "env=prod tier=batch node-role.kubernetes.io/batch=")
	}
	f.annotate(pool, defaultOwner.MachinePoolAnnotation(), "labels: [tier=spot]")
	f.annotate(f.cluster, defaultOwner.ClusterAnnotation(), "labels: [env=dev]")
	for _, node := range nodes {
		f.expectNode(node, "env=dev tier=spot")
	}
	f.expectAnnotation(pool, autoscaler.ClusterAPILabels, "env=dev,tier=spot")
	f.machines(clusterv1.MachinePoolNameLabel, 0)

	// Some providers show a pool's instances, and then Cluster API makes Machines for them.
	for i, node := range nodes {
		instance := f.labObject("LabMachine", fmt.Sprint("pool-", i), "{providerID: '"+providerID(node)+"'}")
		instance.SetLabels(map[string]string{clusterv1.ClusterNameLabel: "prod", clusterv1.MachinePoolNameLabel: "pool"})
		instance.Object["status"] = map[string]any{"initialization": map[string]any{"provisioned": true}}
		f.create(instance)
	}
	f.patch(f.labObject("LabMachinePool", "pool", "{}"), `{"status": {"infrastructureMachineKind": "LabMachine"}}`)
	m := f.machines(clusterv1.MachinePoolNameLabel, 2)[0]
	f.annotate(m, defaultOwner.MachineAnnotation(), "labels: [own=1]")
	f.annotate(pool, defaultOwner.MachinePoolAnnotation(), "labels: [tier=last]")
	f.expectNode(nodeName(m), "env=dev tier=last own=1")
	f.expectCondition(m, ready, "True")
}

func (w *world) testTopology(t *testing.T) {
	f := w.newNamespace(t)
	f.applyRendered("class.yaml")
	plane, machines := f.machines(clusterv1.MachineControlPlaneLabel, 1), f.workers(1)
	f.expectRegistered(nodeName(plane[0]), "class=standard tier=control"+asControlPlane)
	f.expectRegistered(nodeName(machines[0]), "class=standard tier=any size=small gate")
	// Cluster API copies only the topology's source to the MachineDeployment, and drops the class's.
	f.expectNodes(f.available(1), "class=standard env=prod tier=web size=small")
	f.expectNodes(plane, "class=standard env=prod tier=control zone=a"+asControlPlane)

	class := &clusterv1.ClusterClass{ObjectMeta: f.meta("standard")}
	f.annotate(class, defaultOwner.ClusterClassAnnotation(), "labels: [class=revised]")
	entry := func(source string) string {
		return fmt.Sprintf(`{"spec": {"topology": {"workers": {"machineDeployments": [{"name": "web", "class": "worker", "replicas": 1, %s]}}}}`,
			annotation(defaultOwner.MachineDeploymentAnnotation(), source)[1:])
	}
	f.expectRefusal(f.tryPatch(f.cluster, entry("labels: [tier=a/b]")), "Cluster/prod/machineDeployments/web:1")
	f.patch(f.cluster, entry("remove: {labels: [size]}"))
	f.expectNodes(machines, "class=revised env=prod tier=any")
	f.expectNodes(plane, "class=revised env=prod tier=control zone=a"+asControlPlane)

	// A typo that got in is reported on the Cluster, and Cluster API may still copy it down.
	f.patch(f.cluster, entry("labels: [tier=a/b]"), pastWebhook)
	f.expectEvent(f.cluster, "InvalidSource", "Cluster/prod/machineDeployments/web:1")
	f.expectAnnotation(machines[0], defaultOwner.MachineDeploymentAnnotation(), "labels: [tier=a/b]")
}

package e2e

import (
	"fmt"
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (f *fixture) expectRefusal(err error, parts ...string) {
	f.Helper()
	if parts = append(parts, "sources.nodemark.example.com"); err == nil || !hasAll(err.Error(), parts) {
		f.Fatalf("got %v, want a refusal with %q", err, parts)
	}
}

func (w *world) testWebhook(t *testing.T) {
	f := w.newCluster(t, "{}")
	pool := f.addWorkers(workers{replicas: 1, source: "{}"})
	m := f.available(1)[0]

	const bad = "labels:\n  fine: x\n  bad: a/b"
	other := &clusterv1.Cluster{ObjectMeta: f.meta("other"), Spec: f.cluster.Spec}
	other.Annotations[defaultOwner.ClusterAnnotation()] = bad
	f.expectRefusal(f.management.Create(t.Context(), other), "Cluster/other:3: labels[bad]")
	f.expectRefusal(f.tryPatch(m, annotation(defaultOwner.MachineAnnotation(), bad)), "Machine/"+m.Name+":3")
	f.expectRefusal(f.tryPatch(f.cluster, annotation("nodemark.example.com/clutser", "{}")), defaultOwner.ClusterAnnotation())

	// Only the match conditions bring an object without annotations of its own to the webhook.
	class := decode[clusterv1.ClusterClass](t, readFile(t, f.files+"/testdata/class.yaml"))[0]
	class.ObjectMeta, class.Spec.ControlPlane.Metadata = f.meta("bad"), clusterv1.ObjectMeta{}
	class.Spec.Workers.MachineDeployments[0].Metadata.Annotations[defaultOwner.MachineDeploymentAnnotation()] = bad
	f.expectRefusal(f.management.Create(t.Context(), class), "ClusterClass/bad/machineDeployments/worker:3")

	// What is stored blocks no other update, no copy and no deletion.
	template := fmt.Sprintf(`{"spec": {"template": %s}}`, annotation(defaultOwner.MachineAnnotation(), bad))
	f.expectRefusal(f.tryPatch(pool, template), "MachineDeployment/pool/template:3")
	f.patch(pool, template, pastWebhook)
	f.patch(pool, `{"spec": {"replicas": 2}}`)
	for _, m := range f.workers(2) {
		f.expectAnnotation(m, defaultOwner.MachineAnnotation(), bad)
	}
	f.annotate(pool, defaultOwner.MachineDeploymentAnnotation(), "labels: [fine=x]")
	must(t, f.management.Delete(t.Context(), pool))
	f.workers(0)

	// clusterctl move creates each object again, under its own name.
	must(t, f.management.Create(t.Context(), other, client.FieldOwner("clusterctl"), client.DryRunAll))
}

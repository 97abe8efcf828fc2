package e2e

import (
	"context"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/nodemark/nodemark/examples/capi/controller"
)

// testProvider runs the controller in a manager of a provider's, with a whole cache,
// under another owner, and beside the program.
func (w *world) testProvider(t *testing.T) {
	f := w.newCluster(t, "{}")
	f.owner = "nodes.example.org"
	mgr, err := ctrl.NewManager(w.managementLab.Config("provider", "system:masters"), ctrl.Options{Scheme: w.management.Scheme(), Metrics: server.Options{BindAddress: "0"}})
	must(t, err)
	must(t, controller.Config{Owner: f.owner, Namespace: f.namespace, Force: true}.Setup(t.Context(), mgr))
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(ctx) }()
	defer func() { stop(); must(t, <-stopped) }()

	f.annotate(f.cluster, defaultOwner.ClusterAnnotation(), "labels: [by=program]")
	f.addWorkers(workers{replicas: 1, source: "labels: [node-role.kubernetes.io/web=provider]", machine: "labels: {node-role.kubernetes.io/web: image}"})
	m := f.available(1)[0]
	f.expectNode(nodeName(m), "by=program node-role.kubernetes.io/web=provider")
	f.expectCondition(m, f.owner.ReadyCondition(), "True")
	f.expectCondition(m, ready, "True")

	var all clusterv1.MachineList
	must(t, w.management.List(t.Context(), &all))
	for _, m := range all.Items {
		if m.Namespace != f.namespace && meta.FindStatusCondition(m.Status.Conditions, f.owner.ReadyCondition()) != nil {
			t.Errorf("the provider wrote to %s, outside its namespace", client.ObjectKeyFromObject(&m))
		}
	}
}

package controller

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

func (r *machineReconciler) setup(mgr manager.Manager) error {
	edits := predicate.Funcs{UpdateFunc: edited}
	c, err := builder.ControllerManagedBy(mgr).
		Named("nodemark-machines").
		WithOptions(controller.Options{RateLimiter: backoff()}).
		For(&clusterv1.Machine{}, builder.WithPredicates(predicate.Or[client.Object](edits, predicate.Funcs{UpdateFunc: resynced}))).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(r.ofCluster), builder.WithPredicates(edits)).
		Watches(&clusterv1.MachineDeployment{}, handler.EnqueueRequestsFromMapFunc(r.ofDeployment), builder.WithPredicates(edits)).
		Watches(&clusterv1.MachineSet{}, handler.EnqueueRequestsFromMapFunc(r.ofSet), builder.WithPredicates(edits)).
		Build(r)
	if err != nil {
		return err
	}
	r.management.infra.watch = func(kind schema.GroupKind, informer cache.Informer) error {
		ofInfrastructure := func(ctx context.Context, obj client.Object) []reconcile.Request {
			return r.machines(ctx, obj.GetNamespace(), byInfrastructure, infrastructureKey(kind, obj.GetName()))
		}
		return c.Watch(&source.Informer{
			Informer:   informer,
			Handler:    handler.EnqueueRequestsFromMapFunc(ofInfrastructure),
			Predicates: []predicate.Predicate{edits},
		})
	}
	return nil
}

func (r *machineReconciler) ofCluster(ctx context.Context, cluster client.Object) []reconcile.Request {
	return r.machines(ctx, cluster.GetNamespace(), byCluster, cluster.GetName())
}

func (r *machineReconciler) ofDeployment(ctx context.Context, deployment client.Object) []reconcile.Request {
	var sets clusterv1.MachineSetList
	if err := r.management.cached.List(ctx, &sets, client.InNamespace(deployment.GetNamespace()), client.MatchingFields{byOwner: deployment.GetName()}); err != nil {
		log.FromContext(ctx).Error(err, "Listing MachineSets failed")
	}
	var requests []reconcile.Request
	for i := range sets.Items {
		requests = append(requests, r.ofSet(ctx, &sets.Items[i])...)
	}
	return requests
}

func (r *machineReconciler) ofSet(ctx context.Context, set client.Object) []reconcile.Request {
	return r.machines(ctx, set.GetNamespace(), byOwner, set.GetName())
}

func (r *machineReconciler) machines(ctx context.Context, namespace, index, value string) []reconcile.Request {
	var list clusterv1.MachineList
	if err := r.management.cached.List(ctx, &list, client.InNamespace(namespace), client.MatchingFields{index: value}, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Listing Machines failed", "index", index)
	}
	requests := make([]reconcile.Request, len(list.Items))
	for i := range list.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&list.Items[i])
	}
	return requests
}

// edited leaves out status updates, which are most of the traffic.
func edited(e event.UpdateEvent) bool {
	before, after := e.ObjectOld, e.ObjectNew
	switch before := before.(type) {
	case *clusterv1.Machine:
		if before.Status.NodeRef != after.(*clusterv1.Machine).Status.NodeRef {
			return true
		}
	case *corev1.Node:
		if !equality.Semantic.DeepEqual(before.Spec.Taints, after.(*corev1.Node).Spec.Taints) {
			return true
		}
	}
	return before.GetUID() != after.GetUID() ||
		before.GetGeneration() != after.GetGeneration() ||
		!maps.Equal(before.GetLabels(), after.GetLabels()) ||
		!maps.Equal(before.GetAnnotations(), after.GetAnnotations()) ||
		!equality.Semantic.DeepEqual(before.GetOwnerReferences(), after.GetOwnerReferences())
}

func resynced(e event.UpdateEvent) bool {
	return e.ObjectOld.GetResourceVersion() == e.ObjectNew.GetResourceVersion()
}

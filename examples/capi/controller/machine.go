package controller

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// machineReconciler reports the faults of a Machine's sources, and has its Node
// synced. It never waits for a workload cluster, and works before there is one.
type machineReconciler struct {
	management  *management
	events      *reporter
	connections *connections
}

func (r *machineReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	machine := &clusterv1.Machine{}
	if err := r.management.cached.Get(ctx, req.NamespacedName, machine); err != nil || !machine.DeletionTimestamp.IsZero() {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	hasNode := machine.Status.NodeRef.IsDefined()

	levels, err := r.management.levels(ctx, machine)
	switch {
	case levels.Paused():
		return reconcile.Result{}, nil
	case err != nil && !hasNode:
		// A new Machine often comes before its other objects. Its nodeRef will bring it back.
		return reconcile.Result{}, nil
	case err != nil:
		r.events.failure(ctx, machine, reasonUnreadableSource, err)
		return reconcile.Result{}, err
	}

	want, err := levels.Merge()
	if err != nil {
		// Only an edit helps, and that is watched.
		r.events.invalid(ctx, levels, err)
		return reconcile.Result{}, nil
	}
	r.events.doubtful(ctx, levels, want.Warnings())
	if hasNode {
		r.connections.enqueue(clusterOf(machine), machine.Status.NodeRef.Name)
	}
	return reconcile.Result{}, nil
}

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
	*management
	connections *connections
}

func (r *machineReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	machine := &clusterv1.Machine{}
	if err := r.cached.Get(ctx, req.NamespacedName, machine); err != nil || !machine.DeletionTimestamp.IsZero() || !r.covers(req.Namespace) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	hasNode := machine.Status.NodeRef.IsDefined()
	if hasNode {
		// The sync finds the same faults, and puts them in the conditions.
		r.connections.enqueue(clusterOf(machine), machine.Status.NodeRef.Name)
	}

	outcome := outcome{reason: reasonWaitingForNode, message: "The Machine has no Node yet"}
	switch chain, err := r.machineChain(ctx, machine); {
	case chain.PausedBy() != "":
		outcome = paused(chain)
	case err != nil && hasNode:
		r.events.Fail(ctx, machine, reasonUnreadableSource, err)
		return reconcile.Result{}, err
	case err != nil:
		// A new Machine often comes before its other objects. Its nodeRef will bring it back.
	default:
		// Only an edit mends a source, and edits are watched.
		if _, err := r.merge(ctx, chain); err != nil {
			outcome = failed(reasonInvalidSource, err)
		}
	}
	if !hasNode {
		r.conditions.set(machine, outcome)
	}
	return reconcile.Result{}, nil
}

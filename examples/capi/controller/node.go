package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

// nodeReconciler syncs the Nodes of one workload cluster.
type nodeReconciler struct {
	management *management
	events     *reporter
	cluster    client.ObjectKey
	// nodes reads from the workload cluster's cache, and writes to its API server.
	nodes client.Client
}

func (r *nodeReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	node := &corev1.Node{}
	if err := r.nodes.Get(ctx, req.NamespacedName, node); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	machine, err := r.machineOf(ctx, node)
	if machine == nil {
		return reconcile.Result{}, err
	}
	plan, err := r.plan(ctx, machine, node)
	if plan == nil {
		return reconcile.Result{}, err
	}

	if patch := plan.Patch(); patch != nil {
		err := r.nodes.Patch(ctx, node.DeepCopy(), client.RawPatch(types.MergePatchType, patch), client.FieldOwner(hierarchy.Owner))
		switch {
		case apierrors.IsConflict(err):
			// The cache is behind. The change that it lacks may be one that wakes nobody.
			return reconcile.Result{RequeueAfter: time.Second}, nil
		case apierrors.IsNotFound(err):
			return reconcile.Result{}, nil
		case err != nil:
			err = fmt.Errorf("patching Node/%s: %w", node.Name, err)
			r.events.failure(ctx, machine, reasonSyncFailed, err)
			return reconcile.Result{}, err
		}
		log.FromContext(ctx).Info("Patched Node", "machine", machine.Name, "changes", plan.String())
	}
	r.events.warn(ctx, machine, reasonConflict, notes("Node/"+node.Name+": ", plan.Conflicts())...)
	r.events.warn(ctx, machine, reasonDoubtfulNode, notes("Node/"+node.Name+": ", plan.Warnings())...)
	return reconcile.Result{}, nil
}

// plan returns nil if the Node must be left as it is.
func (r *nodeReconciler) plan(ctx context.Context, machine *clusterv1.Machine, node *corev1.Node) (*nodesync.Plan, error) {
	// The machineReconciler reports the faults of the levels.
	levels, err := r.management.levels(ctx, machine)
	if levels.Paused() {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	want, err := levels.Merge()
	if err != nil {
		return nil, reconcile.TerminalError(err)
	}

	options := nodesync.Options{Owner: hierarchy.Owner, Gate: hierarchy.Gate()}
	if !nodesync.HasSynced(node, hierarchy.Owner) {
		// Only the first sync can adopt, so it must not go ahead without the keys.
		if options.Adopt, err = r.management.registered(ctx, machine); err != nil {
			r.events.failure(ctx, machine, reasonUnreadableSource, err)
			return nil, err
		}
	}
	plan, err := nodesync.NewPlan(node, want, options)
	if err != nil {
		if _, ok := errors.AsType[*nodemeta.Error](err); ok {
			r.events.invalid(ctx, levels, err)
		} else {
			r.events.failure(ctx, machine, reasonSyncFailed, err)
		}
		return nil, reconcile.TerminalError(err)
	}
	return plan, nil
}

// machineOf goes by the Machines' nodeRef, and never by what the Node says of
// itself, which its kubelet can forge. It returns nil if there is no Machine.
func (r *nodeReconciler) machineOf(ctx context.Context, node *corev1.Node) (*clusterv1.Machine, error) {
	var list clusterv1.MachineList
	if err := r.management.cached.List(ctx, &list, client.InNamespace(r.cluster.Namespace), client.MatchingFields{byNode: nodeKey(r.cluster.Name, node.Name)}); err != nil {
		return nil, err
	}
	machines := slices.DeleteFunc(list.Items, func(m clusterv1.Machine) bool { return !m.DeletionTimestamp.IsZero() })
	switch len(machines) {
	case 0:
		return nil, nil
	case 1:
		return &machines[0], nil
	}
	// In a fixed order, or each retry could read as a new fault.
	slices.SortFunc(machines, func(a, b clusterv1.Machine) int { return strings.Compare(a.Name, b.Name) })
	err := fmt.Errorf("both Machine/%s and Machine/%s refer to Node/%s; delete one", machines[0].Name, machines[1].Name, node.Name)
	for i := range machines {
		r.events.failure(ctx, &machines[i], reasonSyncFailed, err)
	}
	return nil, err
}

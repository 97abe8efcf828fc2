package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
	"github.com/nodemark/nodemark/examples/capi/internal/rendering"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/autoscaler"
)

// groupReconciler looks at the control plane, the MachinePools and the
// MachineDeployments of a Cluster. It does for them what no Machine can, since a
// group may have none: it reports faults, checks templates and updates hints.
type groupReconciler struct {
	*management
	connections *connections
	writer      client.Writer
}

func (r *groupReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	if !r.covers(req.Namespace) {
		return reconcile.Result{}, nil
	}
	var pools clusterv1.MachinePoolList
	var deployments clusterv1.MachineDeploymentList
	errs := []error{r.find(ctx, &deployments, req.Namespace, byCluster, req.Name)}
	if r.pools {
		errs = append(errs, r.find(ctx, &pools, req.Namespace, byCluster, req.Name))
	}
	for _, pool := range pools.Items {
		for _, ref := range pool.Status.NodeRefs {
			r.connections.enqueue(req.NamespacedName, ref.Name)
		}
	}

	shared, err := r.clusterChain(ctx, req.NamespacedName)
	if err != nil || !shared.Cluster.DeletionTimestamp.IsZero() {
		// The watch brings us back when a missing object comes.
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	for i := range deployments.Items {
		chain := shared
		chain.MachineDeployment = &deployments.Items[i]
		errs = append(errs, r.check(ctx, chain, &chain.MachineDeployment.Spec.Template))
	}
	for i := range pools.Items {
		chain := shared
		chain.MachinePool = &pools.Items[i]
		errs = append(errs, r.check(ctx, chain, &chain.MachinePool.Spec.Template))
	}
	shared.ControlPlane, err = r.controlPlane(ctx, shared.Cluster)
	// A hosted control plane has no Machine on which to report this.
	r.events.Fail(ctx, shared.Cluster, reasonUnreadableSource, client.IgnoreNotFound(err))
	if shared.ControlPlane != nil {
		err = r.check(ctx, shared, nil)
	}
	if err := errors.Join(append(errs, client.IgnoreNotFound(err))...); err != nil {
		return reconcile.Result{}, err
	}
	// Templates are not watched.
	return reconcile.Result{RequeueAfter: r.syncPeriod()}, nil
}

// check looks at one group. A control plane has no machines argument, since it is
// its own template and has no hints.
func (r *groupReconciler) check(ctx context.Context, chain hierarchy.Chain, machines *clusterv1.MachineTemplateSpec) error {
	group := chain.Group()
	if chain.PausedBy() != "" || !group.GetDeletionTimestamp().IsZero() {
		return nil
	}
	want, err := r.merge(ctx, chain)
	if err != nil {
		return nil //nolint:nilerr // It is reported, and only an edit mends it.
	}
	record, err := rendering.ReadRecord(r.Owner, group.GetAnnotations())
	if err != nil {
		r.events.Fail(ctx, group, reasonStaleHints, err)
		return nil
	}
	if machines == nil {
		return r.checkStartupTaints(ctx, group, chain.Cluster.Spec.ControlPlaneRef, want, record)
	}
	return errors.Join(
		r.checkStartupTaints(ctx, group, machines.Spec.Bootstrap.ConfigRef, want, record),
		r.updateHints(ctx, group, machines, want, record))
}

// checkStartupTaints reports where the sources and the template disagree. Only a
// kubelet adds a startup taint, so no sync can make up for an old template.
func (r *groupReconciler) checkStartupTaints(ctx context.Context, group client.Object, ref clusterv1.ContractVersionedObjectReference, want *nodemeta.Merged, record rendering.Record) error {
	wanted := want.Spec().StartupTaints
	if _, kubeadm := kubeadmSpecs[ref.GroupKind()]; !kubeadm || len(wanted)+len(record.StartupTaints) == 0 {
		return nil
	}
	t, err := r.readTemplate(ctx, group.GetNamespace(), ref)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	var notes []string
	for _, taint := range wanted {
		if e, ok := t.entries[nodemeta.TaintKey(taint)]; !ok || e.Value != taint.Value {
			notes = append(notes, fmt.Sprintf("%s/%s lacks the startup taint %s, so new Nodes do not get it; render the template again", ref.Kind, ref.Name, taint.ToString()))
		}
	}
	for _, taint := range record.StartupTaints {
		key := nodemeta.TaintKey(taint)
		if _, ok := t.entries[key]; ok && !slices.Contains(want.Keys(), key) {
			notes = append(notes, fmt.Sprintf("%s/%s has the startup taint %s, which no source has any more, so new Nodes still get it; render the template again", ref.Kind, ref.Name, taint.ToString()))
		}
	}
	r.events.Warn(ctx, group, reasonStaleTemplate, notes...)
	return nil
}

// updateHints writes only to a group that was rendered, has hints or is autoscaled.
func (r *groupReconciler) updateHints(ctx context.Context, group client.Object, machines *clusterv1.MachineTemplateSpec, want *nodemeta.Merged, record rendering.Record) error {
	hints, before := []string{autoscaler.ClusterAPILabels, autoscaler.ClusterAPITaints}, group.GetAnnotations()
	if !hasAny(before, append(hints, rendering.RecordKey(r.Owner), clusterv1.AutoscalerMinSizeAnnotation)...) {
		return nil
	}
	if hasAny(group.GetLabels(), clusterv1.ClusterTopologyOwnedLabel) {
		var err error
		record.Base, err = r.baseOf(ctx, group.GetNamespace(), machines.Spec.Bootstrap.ConfigRef)
		if err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	after, err := record.Follow(r.Owner, before, want)
	if err != nil {
		r.events.Fail(ctx, group, reasonStaleHints, err)
		return nil
	}
	if maps.Equal(before, after) {
		return nil
	}
	// The topology controller copies what it sets to the template too, and would undo our write.
	if hasAny(group.GetLabels(), clusterv1.ClusterTopologyOwnedLabel) && hasAny(machines.Annotations, hints...) {
		if slices.ContainsFunc(hints, func(key string) bool { return before[key] != after[key] }) {
			r.events.Warn(ctx, group, reasonStaleHints, "the topology sets the autoscaler's labels or taints, so they cannot follow the sources; delete them there, or keep them current yourself")
		}
		return nil
	}
	updated := group.DeepCopyObject().(client.Object)
	updated.SetAnnotations(after)
	err = r.writer.Patch(ctx, updated, client.MergeFromWithOptions(group, client.MergeFromWithOptimisticLock{}), client.FieldOwner(r.Owner.String()))
	if !apierrors.IsConflict(err) {
		r.events.Fail(ctx, group, reasonStaleHints, client.IgnoreNotFound(err))
	}
	return client.IgnoreNotFound(err)
}

// baseOf returns what a group's template gives to a ready Node, less what is from the sources.
// A group that is made from a class is not rendered, so no record says that.
func (r *groupReconciler) baseOf(ctx context.Context, namespace string, ref clusterv1.ContractVersionedObjectReference) (nodemeta.Spec, error) {
	if _, isKubeadm := kubeadmSpecs[ref.GroupKind()]; !isKubeadm {
		return nodemeta.Spec{}, nil
	}
	t, err := r.readTemplate(ctx, namespace, ref)
	if err != nil {
		return nodemeta.Spec{}, err
	}
	keys := slices.DeleteFunc(slices.SortedFunc(maps.Keys(t.entries), nodemeta.Key.Compare), func(key nodemeta.Key) bool {
		return !t.isBase(key) || key == nodemeta.TaintKey(r.Owner.Gate()) || key == nodemeta.TaintKey(clusterv1.NodeUninitializedTaint)
	})
	if len(keys) == 0 {
		return nodemeta.Spec{}, nil
	}
	return t.spec(keys), nil
}

func hasAny(m map[string]string, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		_, ok := m[key]
		return ok
	})
}

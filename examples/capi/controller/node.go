package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodecontroller"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

// nodes answers the questions of one workload cluster's nodecontroller.Controller.
type nodes struct {
	*management
	cluster client.ObjectKey
	// since is when the connection was made.
	since time.Time
	// unapproved is the method of that name of the connection's Controller.
	unapproved func(node string) []nodemeta.Key
}

// sourceError is a fault on the side of the management cluster, with the reason under
// which the conditions show it.
type sourceError struct {
	error
	reason string
}

func (e sourceError) Unwrap() error { return e.error }

// want implements nodecontroller.Options.Want.
func (n nodes) want(ctx context.Context, node *corev1.Node) (nodecontroller.Want, error) {
	subject, err := n.subjectOf(ctx, node)
	if subject == nil {
		return nodecontroller.Want{}, err
	}
	var chain hierarchy.Chain
	switch subject := subject.(type) {
	case *clusterv1.Machine:
		chain, err = n.machineChain(ctx, subject)
	case *clusterv1.MachinePool:
		chain, err = n.clusterChain(ctx, n.cluster)
		chain.MachinePool = subject
	}
	if chain.PausedBy() != "" {
		outcome := paused(chain)
		if outcome.established = n.established(node); !outcome.established {
			n.events.Warn(ctx, subject, reasonPaused, fmt.Sprintf("Node/%s is waiting for its metadata: %s", node.Name, outcome.message))
		}
		n.conditions.set(chain.Machine, outcome)
		return nodecontroller.Want{}, nil
	}

	// A Machine may get its nodeRef long after its Node has registered.
	want := nodecontroller.Want{Subject: subject, New: node.CreationTimestamp.After(n.since)}
	if err == nil {
		// The other reconcilers send the Events about sources.
		if want.Merged, err = chain.Merge(); err != nil {
			return nodecontroller.Want{}, reconcile.TerminalError(sourceError{err, reasonInvalidSource})
		}
		want.Approved = n.approval(ctx, chain.Cluster)
		err = n.consultTemplate(ctx, chain, node, &want)
	}
	if err != nil {
		n.events.Fail(ctx, subject, reasonUnreadableSource, err)
		return nodecontroller.Want{}, sourceError{err, reasonUnreadableSource}
	}
	if n.Force {
		for e := range want.Merged.Removals() {
			want.Take = append(want.Take, e.Key)
		}
	}
	return want, nil
}

// approval returns the Cluster's answer to a mass eviction or a mass removal.
func (n nodes) approval(ctx context.Context, cluster *clusterv1.Cluster) func(nodemeta.Key) bool {
	text, found := cluster.Annotations[n.Owner.ApprovalAnnotation()]
	if !found {
		return nil
	}
	until, err := time.Parse(time.RFC3339, text)
	if err != nil {
		n.events.Warn(ctx, cluster, reasonDoubtfulSource,
			fmt.Sprintf("the annotation %s is %.40q, which is no time; write it as 2030-01-31T12:00:00Z", n.Owner.ApprovalAnnotation(), text))
	}
	return func(nodemeta.Key) bool { return time.Now().Before(until) }
}

func (n nodes) howToApprove() string {
	return fmt.Sprintf("undo the change, or allow it by giving Cluster/%s the annotation %s with a time in the near future, "+
		"such as the output of date -u -d +1hour +%%FT%%TZ", n.cluster.Name, n.Owner.ApprovalAnnotation())
}

// report implements nodecontroller.Options.Report.
func (n nodes) report(ctx context.Context, node *corev1.Node, plan *nodesync.Plan, err error) {
	if plan == nil && err == nil {
		return
	}
	result := outcome{reason: reasonInSync}
	if fault, ok := errors.AsType[sourceError](err); ok {
		result = failed(fault.reason, fault.error)
	} else if err != nil {
		result = failed(reasonSyncFailed, err)
	} else if conflicts := plan.Conflicts(); len(conflicts) > 0 {
		lines := make([]string, len(conflicts))
		for i, c := range conflicts {
			lines[i] = nodecontroller.Explain(c)
		}
		result = outcome{reason: reasonConflict, message: strings.Join(lines, "\n")}
		if len(n.unapproved(node.Name)) > 0 {
			result.reason = reasonAwaitingApproval
		}
	}
	result.established = n.established(node)
	n.setFor(ctx, node.Name, result)
}

// deleted implements nodecontroller.Options.Deleted.
func (n nodes) deleted(ctx context.Context, name string) {
	n.setFor(ctx, name, outcome{reason: reasonWaitingForNode, message: "Node/" + name + " has been deleted"})
}

func (n nodes) setFor(ctx context.Context, node string, result outcome) {
	machines, _ := n.machinesOf(ctx, node) // If this fails, so has the sync, and it is retried.
	for i := range machines {
		n.conditions.set(&machines[i], result)
	}
}

// established reports whether an earlier sync has opened the Node to pods.
func (n nodes) established(node *corev1.Node) bool {
	return nodesync.HasSynced(node, n.Owner.String()) && !n.isGated(node)
}

func (m *management) isGated(node *corev1.Node) bool {
	gate := m.Owner.Gate()
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&gate) })
}

// subjectOf returns the Node's Machine, or its MachinePool if that has no Machines,
// or else nil. It goes by their references to the Node, and never by what the Node
// says of itself, which its kubelet can forge.
func (n nodes) subjectOf(ctx context.Context, node *corev1.Node) (client.Object, error) {
	machines, err := n.machinesOf(ctx, node.Name)
	switch {
	case err != nil:
		return nil, err
	case len(machines) == 0:
		return n.poolOf(ctx, node)
	case len(machines) == 1:
		return &machines[0], nil
	}
	// In a fixed order, or each retry could read as a new fault.
	slices.SortFunc(machines, func(a, b clusterv1.Machine) int { return strings.Compare(a.Name, b.Name) })
	err = fmt.Errorf("both Machine/%s and Machine/%s refer to Node/%s; delete one", machines[0].Name, machines[1].Name, node.Name)
	for i := range machines {
		n.events.Fail(ctx, &machines[i], reasonSyncFailed, err)
	}
	return nil, err
}

// machinesOf leaves out the Machines that are being deleted.
func (n nodes) machinesOf(ctx context.Context, node string) ([]clusterv1.Machine, error) {
	var list clusterv1.MachineList
	err := n.find(ctx, &list, n.cluster.Namespace, byNode, nodeKey(n.cluster.Name, node))
	return slices.DeleteFunc(list.Items, func(m clusterv1.Machine) bool { return !m.DeletionTimestamp.IsZero() }), err
}

func (n nodes) poolOf(ctx context.Context, node *corev1.Node) (client.Object, error) {
	if !n.pools {
		return nil, nil
	}
	var pools clusterv1.MachinePoolList
	if err := n.find(ctx, &pools, n.cluster.Namespace, byNode, nodeKey(n.cluster.Name, node.Name)); err != nil || len(pools.Items) == 0 {
		return nil, err
	}
	pool := &pools.Items[0]
	if len(pools.Items) > 1 {
		err := fmt.Errorf("more than one MachinePool refers to Node/%s; mend their providerIDList", node.Name)
		for i := range pools.Items {
			n.events.Fail(ctx, &pools.Items[i], reasonSyncFailed, err)
		}
		return nil, err
	}
	// Where a pool has Machines, a sync without the Node's own would drop its entries.
	var machines clusterv1.MachineList
	if err := n.find(ctx, &machines, pool.Namespace, byOwner, pool.Name); err != nil || !pool.DeletionTimestamp.IsZero() ||
		slices.ContainsFunc(machines.Items, func(m clusterv1.Machine) bool { return metav1.IsControlledBy(&m, pool) }) {
		return nil, err
	}
	return pool, nil
}

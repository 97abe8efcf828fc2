package controller

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodecontroller"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

// secretKey is where Cluster API keeps the kubeconfig in its Secret.
const secretKey = "value"

// clusterReconciler keeps one connection for each Cluster, made from its current kubeconfig.
type clusterReconciler struct {
	*management
	connections *connections
	log         logr.Logger
}

func (r *clusterReconciler) setup(mgr manager.Manager) error {
	ofSecret := func(_ context.Context, secret client.Object) []reconcile.Request {
		if name, ok := strings.CutSuffix(secret.GetName(), r.secretSuffix()); ok {
			return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: secret.GetNamespace(), Name: name}}}
		}
		return nil
	}
	return builder.ControllerManagedBy(mgr).
		Named("nodemark-clusters").
		WithOptions(controller.Options{RateLimiter: backoff()}).
		For(&clusterv1.Cluster{}, builder.WithPredicates(edits)).
		// Metadata alone, so that no cache holds every cluster's signing keys.
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(ofSecret)).
		Complete(r)
}

func (r *clusterReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	cluster := &clusterv1.Cluster{}
	if err := r.cached.Get(ctx, req.NamespacedName, cluster); err != nil || !cluster.DeletionTimestamp.IsZero() || !r.covers(req.Namespace) {
		r.connections.stop(req.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	// The watch misses a Secret that lacks the cluster-name label.
	again := reconcile.Result{RequeueAfter: r.syncPeriod()}

	secret, name := &corev1.Secret{}, cluster.Name+r.secretSuffix()
	if err := r.live.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, secret); apierrors.IsNotFound(err) {
		r.connections.stop(req.NamespacedName)
		// Until there is a control plane, that is normal.
		if ptr.Deref(cluster.Status.Initialization.ControlPlaneInitialized, false) {
			r.cutOff(ctx, cluster, nil, reasonInvalidKubeconfig, err)
		}
		return again, nil
	} else if err != nil {
		r.events.Fail(ctx, cluster, reasonInvalidKubeconfig, err)
		return reconcile.Result{}, err
	}

	id := identity{cluster: cluster.UID, kubeconfig: sha256.Sum256(secret.Data[secretKey])}
	if r.connections.has(req.NamespacedName, id) {
		return again, nil
	}
	r.connections.stop(req.NamespacedName)
	c, err := r.connect(cluster, secret.Data[secretKey])
	if err != nil {
		r.cutOff(ctx, cluster, nil, reasonInvalidKubeconfig, fmt.Errorf("reading Secret/%s: data[%s]: %w", name, secretKey, err))
		return again, nil
	}
	// The connection outlives this call, so it must not log under this call's name.
	r.connections.start(log.IntoContext(ctx, r.log), req.NamespacedName, id, c)
	return again, nil
}

// connect prepares a connection. It does not touch the network.
func (r *clusterReconciler) connect(cluster *clusterv1.Cluster, kubeconfig []byte) (c *nodecontroller.Controller, err error) {
	config, err := restConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	config.UserAgent = r.Owner.String()
	n := nodes{management: r.management, cluster: client.ObjectKeyFromObject(cluster), since: time.Now()}
	n.unapproved = func(node string) []nodemeta.Key { return c.Unapproved(node) }
	c, err = nodecontroller.New(config, nodecontroller.Options{
		Cluster:      n.cluster.String(),
		Sync:         nodesync.Options{Owner: r.Owner.String(), Gate: r.Owner.Gate(), Force: r.Force},
		Want:         n.want,
		Report:       n.report,
		Deleted:      n.deleted,
		Unreachable:  func(ctx context.Context, err error) { r.cutOff(ctx, cluster, c.Nodes(), reasonUnreachable, err) },
		Events:       r.events,
		HowToApprove: n.howToApprove(),
	})
	return c, err
}

// cutOff reports that a workload cluster is out of reach. The Machines of the Nodes
// that are still known keep their conditions, until a write to one of them fails.
func (r *clusterReconciler) cutOff(ctx context.Context, cluster *clusterv1.Cluster, known client.Reader, reason string, err error) {
	r.events.Fail(ctx, cluster, reason, err)
	var machines clusterv1.MachineList
	if r.find(ctx, &machines, cluster.Namespace, byCluster, cluster.Name) != nil {
		return
	}
	// The error stays out of the message, where each new wording would cost a write to every Machine.
	result := outcome{reason: reason, message: "The workload cluster cannot be reached; the Events of Cluster/" + cluster.Name + " say why"}
	for i := range machines.Items {
		node := machines.Items[i].Status.NodeRef
		if node.IsDefined() && (known == nil || known.Get(ctx, client.ObjectKey{Name: node.Name}, &corev1.Node{}) != nil) {
			r.conditions.set(&machines.Items[i], result)
		}
	}
}

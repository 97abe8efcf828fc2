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
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// secretKey is where Cluster API keeps the kubeconfig in its Secret.
const secretKey = "value"

// clusterReconciler keeps one connection for each Cluster, made from its current kubeconfig.
type clusterReconciler struct {
	management   *management
	events       *reporter
	connections  *connections
	log          logr.Logger
	secretSuffix string
	syncPeriod   time.Duration
}

func (r *clusterReconciler) setup(mgr manager.Manager) error {
	ofSecret := func(_ context.Context, secret client.Object) []reconcile.Request {
		if name, ok := strings.CutSuffix(secret.GetName(), r.secretSuffix); ok {
			return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: secret.GetNamespace(), Name: name}}}
		}
		return nil
	}
	return builder.ControllerManagedBy(mgr).
		Named("nodemark-clusters").
		WithOptions(controller.Options{RateLimiter: backoff()}).
		For(&clusterv1.Cluster{}, builder.WithPredicates(predicate.Funcs{UpdateFunc: edited})).
		// Metadata alone, so that no cache holds every cluster's signing keys.
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(ofSecret)).
		Complete(r)
}

func (r *clusterReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	cluster := &clusterv1.Cluster{}
	if err := r.management.cached.Get(ctx, req.NamespacedName, cluster); err != nil || !cluster.DeletionTimestamp.IsZero() {
		r.connections.stop(req.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	// The watch misses a Secret that lacks the cluster-name label.
	again := reconcile.Result{RequeueAfter: r.syncPeriod}

	secret, name := &corev1.Secret{}, cluster.Name+r.secretSuffix
	if err := r.management.live.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, secret); apierrors.IsNotFound(err) {
		r.connections.stop(req.NamespacedName)
		// Until there is a control plane, that is normal.
		if ptr.Deref(cluster.Status.Initialization.ControlPlaneInitialized, false) {
			r.events.failure(ctx, cluster, reasonInvalidKubeconfig, err)
		}
		return again, nil
	} else if err != nil {
		r.events.failure(ctx, cluster, reasonInvalidKubeconfig, err)
		return reconcile.Result{}, err
	}

	id := identity{cluster: cluster.UID, kubeconfig: sha256.Sum256(secret.Data[secretKey])}
	if r.connections.has(req.NamespacedName, id) {
		return again, nil
	}
	r.connections.stop(req.NamespacedName)
	c, err := r.connect(cluster, secret.Data[secretKey])
	if err != nil {
		r.events.warn(ctx, cluster, reasonInvalidKubeconfig, fmt.Sprintf("Secret/%s: data[%s]: %v", name, secretKey, err))
		return again, nil
	}
	r.connections.start(ctx, req.NamespacedName, id, c)
	return again, nil
}

package controller

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
)

// Options configures [Setup]. The zero value works.
type Options struct {
	// InfrastructurePrefixes selects the labels of a Machine's infrastructure
	// object that go to the Node, by the part before their slash. With none,
	// infrastructure objects are not read.
	InfrastructurePrefixes []string
	// SecretSuffix follows the Cluster's name in the name of its kubeconfig
	// Secret. The default, "-kubeconfig", is Cluster API's own Secret.
	SecretSuffix string
	// SyncPeriod is how often everything is checked again without a cause, from
	// the caches. It renews the Events of lasting faults. The default is 10 minutes.
	SyncPeriod time.Duration
}

// Setup adds the reconcilers to a manager, whose scheme must have the core types
// of Kubernetes and Cluster API. See also [Options.Cache].
func Setup(ctx context.Context, mgr manager.Manager, o Options) error {
	if o.SyncPeriod < 0 {
		return fmt.Errorf("the sync period %v is negative", o.SyncPeriod)
	}
	for _, prefix := range o.InfrastructurePrefixes {
		if len(validation.IsDNS1123Subdomain(strings.TrimSuffix(prefix, "/"))) > 0 {
			return fmt.Errorf("%q is not a label's prefix; give what precedes the slash, such as example.com", prefix)
		}
	}
	if err := addIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}
	infra, err := newInfrastructure(mgr)
	if err != nil {
		return err
	}
	m := &management{
		cached:   mgr.GetClient(),
		live:     mgr.GetAPIReader(),
		mapper:   mgr.GetRESTMapper(),
		infra:    infra,
		prefixes: o.InfrastructurePrefixes,
	}
	events := newReporter(mgr.GetEventRecorder(hierarchy.Owner + "/controller"))
	pool := &connections{}
	if err := mgr.Add(pool); err != nil {
		return err
	}
	if err := (&machineReconciler{management: m, events: events, connections: pool}).setup(mgr); err != nil {
		return err
	}
	return (&clusterReconciler{
		management:   m,
		events:       events,
		connections:  pool,
		log:          mgr.GetLogger(),
		secretSuffix: cmp.Or(o.SecretSuffix, "-kubeconfig"),
		syncPeriod:   o.syncPeriod(),
	}).setup(mgr)
}

func (o Options) syncPeriod() time.Duration { return cmp.Or(o.SyncPeriod, 10*time.Minute) }

// backoff retries at least once a minute, because a gate may be waiting.
func backoff() workqueue.TypedRateLimiter[reconcile.Request] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](50*time.Millisecond, time.Minute)
}

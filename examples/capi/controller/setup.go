package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
)

// Config configures the controller. The zero value works.
type Config struct {
	// Owner is the provider's own domain. The default is nodemark.example.com.
	Owner hierarchy.Domain
	// Namespace limits the controller to the Clusters of one namespace.
	Namespace string
	// Force overwrites a wanted key that has another value on the Node, and removes
	// a key that a source removes, provided that nobody claims it.
	Force bool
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
	// Webhook adds the validating webhook to the manager's webhook server, at [WebhookPath].
	Webhook bool

	// AllLevels, Conditions and Hints are not read. The controller always reads every
	// level, writes the conditions and keeps the autoscaler's hints current.
	//
	// Deprecated: Leave them out.
	AllLevels, Conditions, Hints bool

	_ struct{}
}

// Setup adds the reconcilers to a manager, whose scheme must have the core types
// of Kubernetes and Cluster API. See also [Config.Cache].
//
// The manager's account needs the rights of config/rbac/management.yaml, in Namespace
// or else in all namespaces. Setup asks the API server, and its error names those
// that are missing. If the CRD of ClusterClass or MachinePool is not installed,
// that level is left out.
func (c Config) Setup(ctx context.Context, mgr manager.Manager) error {
	if err := c.validate(); err != nil {
		return err
	}
	self, err := newAccount(mgr, c.Namespace)
	if err != nil {
		return err
	}
	m := &management{Config: c, cached: mgr.GetClient(), live: mgr.GetAPIReader(), mapper: mgr.GetRESTMapper(), events: newEvents(mgr, c.Owner)}
	var classErr, poolErr, providersErr error
	m.classes, classErr = hasKind(mgr, "ClusterClass")
	m.pools, poolErr = hasKind(mgr, "MachinePool")
	m.providers, providersErr = newProviders(mgr, c, self)
	if err := errors.Join(classErr, poolErr, providersErr); err != nil {
		return err
	}
	if err := self.require(ctx, m.rightsAtStart()); err != nil {
		return err
	}
	if err := m.addIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}
	m.conditions = &conditions{owner: c.Owner, client: mgr.GetClient()}
	if err := m.conditions.setup(mgr); err != nil {
		return err
	}
	if c.Webhook {
		mgr.GetWebhookServer().Register(WebhookPath, &admission.Webhook{Handler: validator{c.Owner}})
	}
	running := &connections{}
	return errors.Join(
		mgr.Add(running),
		(&machineReconciler{m, running}).setup(mgr),
		(&groupReconciler{m, running, mgr.GetClient()}).setup(mgr),
		(&clusterReconciler{m, running, mgr.GetLogger()}).setup(mgr),
	)
}

func (c Config) validate() error {
	if c.SyncPeriod < 0 {
		return fmt.Errorf("the sync period %v is negative", c.SyncPeriod)
	}
	for _, prefix := range c.InfrastructurePrefixes {
		if len(validation.IsDNS1123Subdomain(strings.TrimSuffix(prefix, "/"))) > 0 {
			return fmt.Errorf("%q is not a label's prefix; give what precedes the slash, such as example.com", prefix)
		}
	}
	if c.Namespace != "" && len(validation.IsDNS1123Label(c.Namespace)) > 0 {
		return fmt.Errorf("%q is not the name of a namespace; give one name, or none for all namespaces", c.Namespace)
	}
	return c.Owner.Validate()
}

// hasKind reports whether the CRD of one of Cluster API's optional kinds is installed.
func hasKind(mgr manager.Manager, kind string) (bool, error) {
	_, err := mgr.GetRESTMapper().RESTMapping(clusterv1.GroupVersion.WithKind(kind).GroupKind(), clusterv1.GroupVersion.Version)
	if meta.IsNoMatchError(err) {
		mgr.GetLogger().Info("A level is off until the next start, because its CRD is missing", "kind", kind)
		return false, nil
	}
	return err == nil, err
}

// covers reports whether a namespace is ours. A provider's cache may hold others.
func (c Config) covers(namespace string) bool { return c.Namespace == "" || c.Namespace == namespace }

func (c Config) syncPeriod() time.Duration { return cmp.Or(c.SyncPeriod, 10*time.Minute) }

func (c Config) secretSuffix() string { return cmp.Or(c.SecretSuffix, "-kubeconfig") }

// backoff retries at least once a minute, because a gate may be waiting.
func backoff() workqueue.TypedRateLimiter[reconcile.Request] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](50*time.Millisecond, time.Minute)
}

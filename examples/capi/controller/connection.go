package controller

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

const (
	workersPerCluster = 4
	requestTimeout    = 30 * time.Second
	probePeriod       = time.Minute
)

// connection is the cache and the Node controller of one workload cluster.
type connection struct {
	cluster    *clusterv1.Cluster
	workload   cluster.Cluster
	controller controller.Controller
	events     *reporter
	log        logr.Logger

	mu    sync.Mutex
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]
}

// connect prepares a connection. It does not touch the network.
func (r *clusterReconciler) connect(of *clusterv1.Cluster, kubeconfig []byte) (*connection, error) {
	config, err := restConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	key := client.ObjectKeyFromObject(of)
	c := &connection{cluster: of, events: r.events, log: r.log.WithValues("cluster", key)}
	c.workload, err = cluster.New(config, func(o *cluster.Options) {
		o.Logger = c.log
		o.MapperProvider = nodeMapper
		o.Cache = cache.Options{DefaultTransform: transform(trimNode)}
	})
	if err != nil {
		return nil, err
	}
	c.controller, err = controller.NewUnmanaged("nodemark-nodes/"+key.String(), controller.Options{
		Reconciler:              &nodeReconciler{management: r.management, events: r.events, cluster: key, nodes: c.workload.GetClient()},
		Logger:                  c.log,
		MaxConcurrentReconciles: workersPerCluster,
		RateLimiter:             backoff(),
		ReconciliationTimeout:   requestTimeout,
		// The cache keeps trying for as long as the cluster is away.
		CacheSyncTimeout: math.MaxInt64,
		// The name comes back with each new kubeconfig.
		SkipNameValidation: new(true),
	})
	if err != nil {
		return nil, err
	}
	nodes := source.Kind[client.Object](c.workload.GetCache(), &corev1.Node{}, &handler.EnqueueRequestForObject{}, predicate.Funcs{UpdateFunc: edited})
	if err := c.controller.Watch(nodes); err != nil {
		return nil, err
	}
	return c, c.controller.Watch(source.Func(c.keepQueue))
}

// nodeMapper spares the workload cluster discovery, and us the wait for it.
func nodeMapper(*rest.Config, *http.Client) (meta.RESTMapper, error) {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Node"), meta.RESTScopeRoot)
	return mapper, nil
}

func (c *connection) keepQueue(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queue = queue
	return nil
}

// enqueue has a Node synced. Before there is a queue it need not, because the
// controller begins with every Node.
func (c *connection) enqueue(node string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.queue != nil {
		c.queue.Add(reconcile.Request{NamespacedName: client.ObjectKey{Name: node}})
	}
}

// run returns when ctx is done and everything has stopped.
func (c *connection) run(ctx context.Context) {
	ctx = logr.NewContext(ctx, c.log)
	var wg sync.WaitGroup
	for _, start := range []func(context.Context) error{c.workload.Start, c.controller.Start} {
		wg.Go(func() {
			if err := start(ctx); err != nil {
				c.events.failure(ctx, c.cluster, reasonUnreachable, err)
			}
		})
	}
	wait.UntilWithContext(ctx, c.probe, probePeriod)
	wg.Wait()
	utilnet.CloseIdleConnectionsFor(c.workload.GetHTTPClient().Transport)
}

// probe makes an outage visible, since the cache retries without a word.
func (c *connection) probe(ctx context.Context) {
	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := c.workload.GetAPIReader().List(limited, &corev1.NodeList{}, client.Limit(1)); err != nil {
		c.events.failure(ctx, c.cluster, reasonUnreachable, fmt.Errorf("listing Nodes: %w", err))
	}
}

package nodecontroller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

const (
	workers = 4
	// syncTimeout bounds one sync of a Node, including the callbacks.
	syncTimeout = 30 * time.Second
	probePeriod = time.Minute
	// A failed sync is retried at least once a minute, because a gate may be waiting.
	firstRetry, longestRetry = 50 * time.Millisecond, time.Minute
)

// Options configures a [Controller]. Sync.Owner and Want are required.
//
// The callbacks run concurrently for different Nodes, and never for the same
// one. They get a copy of the cached Node, which has no status.
type Options struct {
	// Cluster names the cluster in logs and metrics, for a program that runs one
	// Controller for each of several clusters. controller-runtime's own metrics
	// call the Controller nodemark-nodes, followed by a slash and this name.
	Cluster string
	// Sync has the options of every sync.
	Sync nodesync.Options
	// Want says what a Node should have. It is called when the Node's metadata or
	// taints change, after [Controller.Enqueue], and every ten minutes.
	//
	// If it fails, the Node is left as it is, and Want is called again later
	// unless the error is a reconcile.TerminalError. The error causes no Event,
	// since only the caller knows which object is at fault.
	Want func(ctx context.Context, node *corev1.Node) (Want, error)
	// Report, if set, gets the outcome of each sync, with the Node as it was
	// before. A plan has been carried out, though it may list conflicts. With an
	// error the plan is nil. If both are nil, Want left the Node alone.
	Report func(ctx context.Context, node *corev1.Node, plan *nodesync.Plan, err error)
	// Deleted, if set, is called when a Node that was passed to Want has gone.
	Deleted func(ctx context.Context, name string)
	// Unreachable, if set, is called once a minute while Nodes cannot be listed.
	Unreachable func(ctx context.Context, err error)
	// Events gets a Warning with the reason Conflict for each conflict, DoubtfulNode
	// for each warning of a plan, and SyncFailed for a failed plan or write. Each write
	// that changes or adopts an entry gives a Normal Event with the reason Synced. If
	// Events is nil, they are only logged.
	Events *Events
	// HowToApprove is a clause that tells your users how to allow a change that is held,
	// such as "restart the controller with -approve". See [Want.Approved].
	HowToApprove string

	_ struct{} // Name the fields, so that more can be added.
}

// Controller syncs the Nodes of one cluster. It is a manager.Runnable that needs
// leader election, and it also runs without a manager. Any number of Controllers
// can start and stop in one process.
//
// It holds a change that would put a NoExecute taint on, or take taints or restricted labels
// from, more than a tenth of the Nodes and more than three, or all of several, until
// [Want.Approved] allows it. New Nodes and other keys go on.
type Controller struct {
	options Options
	cache   *nodeCache
	// api talks to the API server, past the cache.
	api      client.Client
	http     *http.Client
	tally    tally
	brake    *brake
	failures failureLog
	now      func() time.Time

	started, reachable atomic.Bool
	// queue is nil until the workers start, and they begin with every Node anyway.
	queue atomic.Pointer[queue]

	mu     sync.Mutex
	memory map[string]*memory
}

// decision is the request for the brake to decide. It passes through the queue, so that it
// comes after every Node that was waiting there. No Node has a namespace.
var decision = reconcile.Request{NamespacedName: client.ObjectKey{Namespace: "brake"}}

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// New returns a Controller for the cluster. It checks the options, and makes no
// request before [Controller.Start].
//
// The config's rate limit applies. client-go's default of five requests a second
// is too low for a large cluster; controller-runtime's GetConfig sets none.
func New(cluster *rest.Config, o Options) (*Controller, error) {
	if cluster == nil {
		return nil, errors.New("the rest.Config is nil; pass one such as the manager's GetConfig()")
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	o.Events = cmp.Or(o.Events, &Events{})
	c := &Controller{options: o, now: time.Now, memory: map[string]*memory{}}
	c.brake = newBrake(func(after time.Duration) { time.AfterFunc(after, func() { c.add(decision) }) })
	var err error
	c.http, err = rest.HTTPClientFor(cluster)
	if err != nil {
		return nil, fmt.Errorf("configuring the connection to the cluster: %w", err)
	}
	c.api, c.cache, err = connect(cluster, c.http)
	if err != nil {
		return nil, fmt.Errorf("configuring the connection to the cluster: %w", err)
	}
	return c, nil
}

func (o Options) check() error {
	if o.Want == nil {
		return errors.New("options: Want is nil; pass a function that says what a Node should have")
	}
	if !utf8.ValidString(o.Cluster) {
		return fmt.Errorf("options: Cluster %q is not UTF-8, which a metric's label must be; give the cluster's name", o.Cluster)
	}
	nothing, _ := nodemeta.Merge() // No sources have no faults.
	_, err := nodesync.NewPlan(&corev1.Node{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "1"}}, nothing, o.Sync)
	return err
}

// Enqueue has the named Nodes synced, because what is wanted on them has changed.
// It never blocks, and ignores names that no Node has.
func (c *Controller) Enqueue(names ...string) {
	for _, name := range names {
		c.add(reconcile.Request{NamespacedName: client.ObjectKey{Name: name}})
	}
}

func (c *Controller) add(request reconcile.Request) {
	if q := c.queue.Load(); q != nil {
		(*q).Add(request)
	}
}

// Unapproved returns the keys of the named Node whose change is held until [Want.Approved]
// allows it, sorted. In a reported plan they are among the [nodesync.OnHold] conflicts.
func (c *Controller) Unapproved(name string) []nodemeta.Key { return c.brake.held(name) }

// Ready returns an error if the Nodes cannot be listed now. It is a healthz.Checker, and it
// needs no Start, so a replica that waits for the Lease can be ready too.
func (c *Controller) Ready(request *http.Request) error { return c.listOne(request.Context()) }

// Nodes returns a reader of the Controller's cache. Its Nodes have no status, and
// only those managedFields that a sync reads. It never waits for the cluster:
// until the cache is filled, it returns a *cache.ErrCacheNotStarted.
func (c *Controller) Nodes() client.Reader { return c.cache }

// Start runs the Controller until ctx is done, and returns when no callback is
// running any more. It keeps trying for as long as the cluster does not answer.
// A Controller can be started once.
func (c *Controller) Start(ctx context.Context) error {
	if c.started.Swap(true) {
		return errors.New("the Controller was started before; make another with New")
	}
	logger := log.FromContext(ctx).WithValues("owner", c.options.Sync.Owner)
	if c.options.Cluster != "" {
		logger = logger.WithValues("cluster", c.options.Cluster)
	}
	ctx = log.IntoContext(ctx, logger)
	if err := running.add(c); err != nil {
		return err
	}
	defer running.remove(c)
	defer utilnet.CloseIdleConnectionsFor(c.http.Transport)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.cache.run(ctx) })
	group.Go(func() error { return c.work(ctx) })
	wait.UntilWithContext(ctx, c.probe, probePeriod)
	return group.Wait()
}

// work runs the workers, from when the cache is filled until ctx is done.
func (c *Controller) work(ctx context.Context) error {
	if !c.cache.await(ctx) {
		return nil
	}
	if err := c.rememberAll(ctx); err != nil {
		return err
	}
	name := "nodemark-nodes"
	if c.options.Cluster != "" {
		name += "/" + c.options.Cluster
	}
	pool, err := controller.NewUnmanaged(name, controller.Options{
		Reconciler: reconcile.Func(c.reconcile),
		LogConstructor: func(request *reconcile.Request) logr.Logger {
			if request == nil {
				return log.FromContext(ctx)
			}
			return log.FromContext(ctx, "node", request.Name)
		},
		Logger:                  log.FromContext(ctx),
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, longestRetry),
		// The name comes back when a cluster is connected again.
		SkipNameValidation: ptr.To(true),
	})
	if err != nil {
		return err
	}
	err = pool.Watch(source.Func(func(_ context.Context, q queue) error {
		c.queue.Store(&q)
		return c.cache.notify(ctx, func(name string) { c.Enqueue(name) })
	}))
	if err == nil {
		err = pool.Start(ctx)
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // To be stopped while starting is no failure.
	}
	return err
}

func (c *Controller) reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if request == decision {
		c.Enqueue(c.brake.decide(c.now(), c.nodeCount())...)
		return reconcile.Result{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	again, err := c.sync(ctx, request.Name)
	switch {
	case err == nil, errors.Is(err, errRecordFight):
		return reconcile.Result{RequeueAfter: again}, nil
	case errors.As(err, &patchError{}):
		c.failures.add(ctx, c.now(), err)
		return reconcile.Result{RequeueAfter: again}, nil
	case errors.As(err, &planError{}):
		err = reconcile.TerminalError(err)
	}
	return reconcile.Result{}, err
}

// probe makes an outage visible, since the cache retries without a word.
func (c *Controller) probe(ctx context.Context) {
	err := c.listOne(ctx)
	c.reachable.Store(err == nil)
	if err == nil || ctx.Err() != nil {
		return
	}
	log.FromContext(ctx).Error(err, "The cluster is out of reach")
	if c.options.Unreachable != nil {
		c.options.Unreachable(ctx, err)
	}
}

func (c *Controller) listOne(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	if err := c.api.List(ctx, &corev1.NodeList{}, client.Limit(1)); err != nil {
		return fmt.Errorf("listing Nodes: %w", err)
	}
	return nil
}

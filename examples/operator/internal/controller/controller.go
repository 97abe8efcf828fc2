// Package controller runs the operator: it turns the NodeProfiles of a namespace
// into a policy, hands that to nodecontroller, and keeps the profiles' status.
package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/nodemark/nodemark/examples/operator/api/v1alpha1"
	"github.com/nodemark/nodemark/examples/operator/internal/policy"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodecontroller"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

const (
	// statusDelay gathers the changes of many Nodes into one write of each status.
	statusDelay = 2 * time.Second
	// cachePoll is how often to look whether the Nodes have been listed.
	cachePoll = 200 * time.Millisecond
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// everything is the only request. What one profile does depends on all the
// others, so they are always reconciled together.
var everything = reconcile.Request{NamespacedName: types.NamespacedName{Name: "profiles"}}

type operator struct {
	sync     nodesync.Options
	profiles client.Client
	nodes    *nodecontroller.Controller
	events   *nodecontroller.Events

	queue atomic.Pointer[queue]
	// known has the profiles as the last Reconcile saw them, and only it uses them.
	known map[types.UID]*entry

	mu sync.Mutex
	// policy is nil until every profile has been read.
	policy   *policy.Policy
	troubles map[string]trouble
	// behind has the Nodes for which no sync has begun since the policy last changed for them.
	// An older sync may still write them.
	behind sets.Set[string]
}

// trouble is what the last sync of a Node met, beyond what a plan can foresee.
type trouble struct {
	err error
	// paused has the keys that another writer keeps changing, unapproved those whose change
	// waits for approval, and held those that the policy had on hold.
	paused, unapproved, held []nodemeta.Key
}

// Setup adds the operator to a manager whose cache is limited to one namespace.
func Setup(mgr manager.Manager, sync nodesync.Options) (err error) {
	o := &operator{sync: sync, profiles: mgr.GetClient(), troubles: map[string]trouble{}, behind: sets.New[string]()}
	o.events = &nodecontroller.Events{Recorder: mgr.GetEventRecorder("nodemark.example.com/operator")}
	o.nodes, err = nodecontroller.New(mgr.GetConfig(), nodecontroller.Options{
		Sync:         sync,
		Want:         o.want,
		Report:       o.report,
		Deleted:      o.deleted,
		Events:       o.events,
		HowToApprove: "give the NodeProfile whose Ready condition says AwaitingApproval " + howToApprove,
	})
	if err != nil {
		return err
	}
	if err := errors.Join(mgr.Add(o.nodes), mgr.AddReadyzCheck("nodes", o.nodes.Ready)); err != nil {
		return err
	}
	return builder.ControllerManagedBy(mgr).
		Named("nodemark-profiles").
		WithOptions(controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](cachePoll, time.Minute)}).
		Watches(&v1alpha1.NodeProfile{}, handler.Funcs{
			CreateFunc: func(_ context.Context, _ event.CreateEvent, q queue) { q.Add(everything) },
			DeleteFunc: func(_ context.Context, _ event.DeleteEvent, q queue) { q.Add(everything) },
			UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
				if e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() {
					q.Add(everything)
				} else {
					q.AddAfter(everything, statusDelay)
				}
			},
		}).
		WatchesRawSource(source.Func(func(_ context.Context, q queue) error {
			o.queue.Store(&q)
			q.Add(everything) // With no profiles at all, there is still something to report.
			return nil
		})).
		Complete(o)
}

func (o *operator) want(ctx context.Context, node *corev1.Node) (nodecontroller.Want, error) {
	o.mu.Lock()
	current := o.policy
	o.behind.Delete(node.Name)
	o.mu.Unlock()
	if current == nil {
		return nodecontroller.Want{}, nil
	}
	decision := current.Decide(node)
	o.events.Warn(ctx, node, "LabelKept", decision.Kept...)
	return decision.Want, decision.Err
}

func (o *operator) report(_ context.Context, node *corev1.Node, plan *nodesync.Plan, err error) {
	t := trouble{err: err, unapproved: o.nodes.Unapproved(node.Name)}
	for _, c := range plan.Conflicts() {
		switch {
		case c.Reason != nodesync.OnHold || slices.Contains(t.unapproved, c.Key):
		case c.Detail == "":
			t.paused = append(t.paused, c.Key)
		default:
			t.held = append(t.held, c.Key)
		}
	}
	o.setTrouble(node.Name, t)
}

func (o *operator) deleted(_ context.Context, name string) { o.setTrouble(name, trouble{}) }

// setTrouble remembers a Node's trouble, or that it has none, and has the statuses renewed.
func (o *operator) setTrouble(node string, t trouble) {
	o.mu.Lock()
	delete(o.troubles, node)
	if t.err != nil || len(t.paused)+len(t.unapproved)+len(t.held) > 0 {
		o.troubles[node] = t
	}
	o.mu.Unlock()
	if q := o.queue.Load(); q != nil {
		(*q).AddAfter(everything, statusDelay)
	}
}

// Reconcile puts the current profiles in force, and brings their status up to date.
func (o *operator) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	var profiles v1alpha1.NodeProfileList
	if err := o.profiles.List(ctx, &profiles, client.UnsafeDisableDeepCopy); err != nil {
		return reconcile.Result{}, err
	}
	// The finalizers come first, so that no profile can vanish once it has set something.
	finalizersErr := o.addFinalizers(ctx, profiles.Items)
	entries := o.read(profiles.Items)
	next, nodes, isCaughtUp, err := o.enforce(ctx, entries)
	if errors.As(err, new(*cache.ErrCacheNotStarted)) {
		return reconcile.Result{RequeueAfter: cachePoll}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}

	// The statuses come last, so that whoever sees one can rely on its spec being in force.
	o.mu.Lock()
	troubles := maps.Clone(o.troubles)
	o.mu.Unlock()
	s := newSurvey(next, nodes, troubles)
	o.nodes.Enqueue(s.released...)
	errs := []error{finalizersErr}
	for _, e := range entries {
		errs = append(errs, o.finish(ctx, e, s, isCaughtUp))
	}
	if err := errors.Join(errs...); err != nil || isCaughtUp {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: statusDelay}, nil
}

// addFinalizers replaces each profile that lacks the finalizer by one that has it.
func (o *operator) addFinalizers(ctx context.Context, profiles []v1alpha1.NodeProfile) error {
	var errs []error
	for i := range profiles {
		if !profiles[i].DeletionTimestamp.IsZero() {
			continue
		}
		updated, err := SetFinalizer(ctx, o.profiles, &profiles[i], true)
		if !isOutdated(err) {
			o.events.Fail(ctx, updated, "StatusFailed", err)
			errs = append(errs, err)
		}
		profiles[i] = *updated
	}
	return errors.Join(errs...)
}

// enforce puts the profiles in force, and has the Nodes synced for which that changes something.
// It returns their policy and the Nodes. isCaughtUp says that no Node is behind, so no sync under
// an earlier policy can still write one.
func (o *operator) enforce(ctx context.Context, entries []*entry) (next *policy.Policy, nodes []*corev1.Node, isCaughtUp bool, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	// While the lock is held no sync begins, so a Node that changes after the list meets the new policy.
	nodes, err = o.listNodes(ctx)
	if err != nil {
		return nil, nil, false, err
	}
	next = newPolicy(entries, nodes, o.sync)
	differs, behind := next.Differs(o.policy), sets.New[string]()
	for _, node := range nodes {
		if differs(node) {
			o.nodes.Enqueue(node.Name)
			behind.Insert(node.Name)
		} else if o.behind.Has(node.Name) {
			behind.Insert(node.Name)
		}
	}
	o.policy, o.behind = next, behind
	return next, nodes, len(behind) == 0, nil
}

// listNodes returns the cached Nodes, sorted by name. They must not be modified.
func (o *operator) listNodes(ctx context.Context) ([]*corev1.Node, error) {
	var list corev1.NodeList
	err := o.nodes.Nodes().List(ctx, &list, client.UnsafeDisableDeepCopy)
	nodes := make([]*corev1.Node, len(list.Items))
	for i := range nodes {
		nodes[i] = &list.Items[i]
	}
	slices.SortFunc(nodes, func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	return nodes, err
}

// finish writes a profile's status, or lets a deleted one go once its entries have left.
func (o *operator) finish(ctx context.Context, e *entry, s *survey, isCaughtUp bool) error {
	if isCaughtUp {
		e.retired = e.member.Governs.Difference(e.member.Applied.Entries()).Difference(s.lingering)
	}
	o.events.Warn(ctx, e.object, "DoubtfulSource", s.warnings(e.object)...)
	var err error
	switch status := s.status(e); {
	case e.member.Deleted && isCaughtUp && status.Leaving == 0:
		_, err = SetFinalizer(ctx, o.profiles, e.object, false)
	case !equality.Semantic.DeepEqual(status, e.object.Status):
		updated := e.object.DeepCopy()
		updated.Status = *status.DeepCopy()
		err = o.profiles.Status().Update(ctx, updated)
		if err != nil {
			err = fmt.Errorf("writing the status of NodeProfile/%s: %w", updated.Name, err)
		}
	}
	if isOutdated(err) {
		return nil
	}
	o.events.Fail(ctx, e.object, "StatusFailed", err)
	return err
}

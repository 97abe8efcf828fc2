package nodecontroller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

const (
	// maxRaces is how many patches in a row may lose to another writer before the
	// sync counts as failed.
	maxRaces = 5
	// While the cache is behind the API server, a sync is repeated on a timer,
	// because the change that the cache lacks may be one that wakes nobody.
	firstCatchUp, longestCatchUp = 20 * time.Millisecond, 5 * time.Second
)

var (
	// errStale means that a patch was made from an outdated Node.
	errStale = errors.New("the cached Node is out of date")
	// errUndecided means that the sync waits for the brake, which will have it done again.
	errUndecided = errors.New("the brake has not decided yet")
	// errRecordFight is reported in place of a plan that is not carried out.
	errRecordFight = errors.New("another writer keeps changing the owner's record or seal, so they are written again only after a pause; " +
		"find that writer in the Node's managedFields")
)

// planError is the failure to make a plan. A plan does no I/O, so it is not
// retried: only a change of the Node or of the sources helps.
type planError struct{ error }

func (e planError) Unwrap() error { return e.error }

// sync brings one Node in step and reports the outcome. It returns when to look
// again if a key is on hold or the cache is behind.
func (c *Controller) sync(ctx context.Context, name string) (again time.Duration, err error) {
	node := &corev1.Node{}
	if err := c.cache.Get(ctx, client.ObjectKey{Name: name}, node); apierrors.IsNotFound(err) {
		c.forget(ctx, name)
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	m := c.recall(node)
	if m.spent == node.ResourceVersion {
		m.catchUp = min(2*m.catchUp, longestCatchUp)
		return m.catchUp, nil
	}

	var plan *nodesync.Plan
	want, err := c.options.Want(ctx, node.DeepCopy())
	switch {
	case err != nil:
	case want.Merged == nil:
		c.brake.withdraw(name)
	default:
		plan, again, err = c.apply(ctx, node, want, m)
		if errors.Is(err, errStale) {
			return m.catchUp, nil
		}
		if errors.Is(err, errUndecided) {
			return 0, nil
		}
		c.options.Events.recordSync(ctx, node, want, plan, err)
	}
	m.joining = m.joining && err != nil
	if errors.Is(ctx.Err(), context.Canceled) {
		return 0, nil // An error that comes from stopping says nothing about the Node.
	}
	unapproved := len(c.brake.held(name)) > 0
	c.mu.Lock()
	m.standing = newStanding(node, c.options.Sync.Gate, plan, err)
	m.standing.unapproved = unapproved
	c.mu.Unlock()
	if c.options.Report != nil {
		c.options.Report(ctx, node, plan, err)
	}
	return again, err
}

// plan plans the write, less the keys that the brake holds and those that the Controller is
// backing off from. It also returns the time until the first of the latter is due.
func (c *Controller) plan(node *corev1.Node, want Want, m *memory) (*nodesync.Plan, time.Duration, error) {
	o := want.Options(c.options.Sync)
	plan, err := nodesync.NewPlan(node, want.Merged, o)
	if err != nil {
		return nil, 0, planError{err}
	}
	var risks []risk
	isNew := hasTaint(node, o.Gate) || (want.New || m.joining) && !nodesync.HasSynced(node, o.Owner)
	if !isNew {
		risks = risksOf(plan, nodemeta.TaintKey(o.Gate), want.Approved)
	}
	braked, decided := c.brake.ask(c.now(), node.Name, risks)
	if !decided {
		return nil, 0, errUndecided
	}

	paused, again := m.backoff.holds(c.now(), plan)
	if len(braked)+len(paused) == 0 {
		return plan, again, nil
	}
	holds := map[nodemeta.Key]string{}
	for _, key := range paused {
		holds[key] = "" // By the lack of a detail, isPaused tells these from other holds.
	}
	for _, r := range braked {
		holds[r.key] = r.describe() + "; " + cmp.Or(c.options.HowToApprove, "approve it in the controller that syncs the Node")
	}
	plan, err = nodesync.NewPlan(node, want.Merged, withHolds(o, holds))
	if err != nil {
		return nil, 0, planError{err}
	}
	return plan, again, nil
}

func hasTaint(node *corev1.Node, taint corev1.Taint) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) })
}

// apply sends the Node's plan as one patch.
func (c *Controller) apply(ctx context.Context, node *corev1.Node, want Want, m *memory) (*nodesync.Plan, time.Duration, error) {
	plan, again, err := c.plan(node, want, m)
	if err != nil {
		return nil, 0, err
	}
	patch := plan.Patch()
	if patch == nil {
		m.races, m.failures = 0, 0
		return plan, again, nil
	}
	if pause := m.backoff.bookkeepingPause(c.now(), plan); pause > 0 {
		return nil, min(pause, cmp.Or(again, pause)), errRecordFight
	}

	switch err := c.patch(ctx, node, types.MergePatchType, patch); {
	case err == nil:
		m.spend(node)
		m.races, m.failures = 0, 0
		log.FromContext(ctx).Info("Patched the Node", "changes", plan.String())
		for _, key := range m.backoff.wrote(c.now(), plan) {
			log.FromContext(ctx).Info("Backing off from a key that another writer keeps changing", "key", describe(key))
		}
		return plan, again, nil
	case apierrors.IsNotFound(err):
		m.spend(node)
		return nil, 0, errStale
	case !apierrors.IsConflict(err):
		m.failures++
		return nil, retryDelay(m.failures), patchError{fmt.Errorf("patching Node/%s: %w", node.Name, err)}
	}
	m.spend(node)
	m.races++
	if m.races < maxRaces {
		return nil, again, errStale
	}
	lost := fmt.Errorf("patching Node/%s: other writers got in first %d times in a row; find out who writes it so often", node.Name, m.races)
	m.failures++
	return nil, retryDelay(m.failures), patchError{errors.Join(lost, c.patchProtected(ctx, node, plan))}
}

// patchProtected writes the plan's protected keys by themselves, in a way that no kubelet can make fail.
func (c *Controller) patchProtected(ctx context.Context, node *corev1.Node, plan *nodesync.Plan) error {
	patch := plan.ProtectedPatch()
	if patch == nil {
		return nil
	}
	if err := c.patch(ctx, node, types.JSONPatchType, patch); err != nil {
		return fmt.Errorf("writing the taints and restricted labels alone: %w", err)
	}
	log.FromContext(ctx).Info("Wrote the taints and restricted labels alone")
	return nil
}

func (c *Controller) patch(ctx context.Context, node *corev1.Node, kind types.PatchType, data []byte) error {
	owner := c.options.Sync.Owner
	err := c.api.Patch(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name}}, client.RawPatch(kind, data),
		client.FieldOwner(owner[:min(len(owner), metavalidation.FieldManagerMaxLength)]))
	c.tally.count(err)
	return err
}

package controller

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
)

// maxMessage keeps a message small, since Cluster API repeats it in the conditions
// of the Machine and of everything above it.
const maxMessage = 1024

// outcome is how the last look at a Machine ended.
type outcome struct {
	reason, message string
	// established is true if the Node had been synced before, and had no gate.
	established bool
}

func failed(reason string, err error) outcome { return outcome{reason: reason, message: err.Error()} }

func paused(chain hierarchy.Chain) outcome {
	return outcome{reason: reasonPaused, message: chain.PausedBy() + " is paused, and no Node below it is synced until it is resumed"}
}

// conditions is the only writer of our conditions. The other reconcilers hand it
// outcomes, so that none of them waits for a write to a Machine.
type conditions struct {
	owner  hierarchy.Domain
	client client.Client

	mu       sync.Mutex
	queue    workqueue.TypedRateLimitingInterface[reconcile.Request]
	machines map[client.ObjectKey]standing
}

// standing is what is known of one Machine.
type standing struct {
	uid  types.UID
	last outcome
	// completed and conflicted say whether any outcome so far was in sync, or a conflict.
	completed, conflicted bool
	// spent is the resourceVersion on which our last write was based.
	spent string
}

func (c *conditions) setup(mgr manager.Manager) error {
	ours := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return !slices.Equal(ourConditions(c.owner, e.ObjectOld.(*clusterv1.Machine)), ourConditions(c.owner, e.ObjectNew.(*clusterv1.Machine)))
	}}
	c.machines = map[client.ObjectKey]standing{}
	return builder.ControllerManagedBy(mgr).Named("nodemark-conditions").
		WithOptions(controller.Options{RateLimiter: backoff(), MaxConcurrentReconciles: 4}).
		For(&clusterv1.Machine{}, builder.WithPredicates(ours)).
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.queue = queue
			return nil
		})).
		Complete(c)
}

// set has a Machine's conditions show an outcome. The Machine is nil for the Node of a
// MachinePool that has no Machines.
func (c *conditions) set(machine *clusterv1.Machine, o outcome) {
	if machine == nil {
		return
	}
	if len(o.message) > maxMessage {
		o.message = strings.ToValidUTF8(o.message[:maxMessage-len("…")], "") + "…"
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	key := client.ObjectKeyFromObject(machine)
	s := c.machines[key]
	if s.uid != machine.UID {
		s = standing{uid: machine.UID}
	}
	// A status is lost when Machines move to another management cluster, and then the
	// Node has to tell. One that never had the gate tells nothing after a conflict.
	ready := meta.FindStatusCondition(machine.Status.Conditions, c.owner.ReadyCondition())
	s.conflicted = s.conflicted || ready != nil && ready.Reason == reasonConflict
	s.completed = s.completed || o.reason == reasonInSync || o.established && !s.conflicted
	s.conflicted = s.conflicted || o.reason == reasonConflict
	s.last = o
	c.machines[key] = s
	// Before there is a queue there is no need, because the controller begins with every Machine.
	if c.queue != nil {
		c.queue.Add(reconcile.Request{NamespacedName: key})
	}
}

func (c *conditions) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	machine := &clusterv1.Machine{}
	err := c.client.Get(ctx, req.NamespacedName, machine, client.UnsafeDisableDeepCopy)
	c.mu.Lock()
	s := c.machines[req.NamespacedName]
	if apierrors.IsNotFound(err) {
		delete(c.machines, req.NamespacedName)
	}
	c.mu.Unlock()
	// If the cache lacks our last write, the watch event for that write brings us back.
	if err != nil || s.uid != machine.UID || s.spent == machine.ResourceVersion {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	list, changed := c.desired(ourConditions(c.owner, machine), s)
	if !changed {
		return reconcile.Result{}, nil
	}
	if err := c.apply(ctx, machine, list); apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: 100 * time.Millisecond}, nil
	} else if err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	s = c.machines[req.NamespacedName]
	s.spent = machine.ResourceVersion
	c.machines[req.NamespacedName] = s
	return reconcile.Result{}, nil
}

// desired brings a list of our conditions up to date.
func (c *conditions) desired(list []metav1.Condition, s standing) (_ []metav1.Condition, changed bool) {
	// Ports and addresses differ with each attempt, which is not worth a write.
	if was := meta.FindStatusCondition(list, c.owner.InSyncCondition()); was != nil && s.last.reason == reasonSyncFailed &&
		slices.Equal(strings.FieldsFunc(was.Message, unicode.IsDigit), strings.FieldsFunc(s.last.message, unicode.IsDigit)) {
		s.last.message = was.Message
	}
	inSync := metav1.Condition{Type: c.owner.InSyncCondition(), Status: metav1.ConditionFalse, Reason: s.last.reason, Message: s.last.message}
	switch s.last.reason {
	case reasonWaitingForNode:
		if len(list) == 0 {
			return nil, false // Every Machine begins like this, which is not worth a write.
		}
		fallthrough
	case reasonPaused, reasonUnreachable, reasonInvalidKubeconfig:
		inSync.Status = metav1.ConditionUnknown
	case reasonInSync:
		inSync.Status = metav1.ConditionTrue
	}
	ready := metav1.Condition{Type: c.owner.ReadyCondition(), Status: metav1.ConditionTrue, Reason: reasonCompleted}
	if !s.completed && !meta.IsStatusConditionTrue(list, ready.Type) {
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, s.last.reason, s.last.message
	}
	changed = meta.SetStatusCondition(&list, ready)
	changed = meta.SetStatusCondition(&list, inSync) || changed
	return list, changed
}

// apply writes our conditions and leaves Cluster API's alone. The resourceVersion
// keeps an outdated cache from turning the ready condition False again.
func (c *conditions) apply(ctx context.Context, machine *clusterv1.Machine, list []metav1.Condition) error {
	target := metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: clusterv1.GroupVersion.String(), Kind: "Machine"},
		ObjectMeta: metav1.ObjectMeta{Namespace: machine.Namespace, Name: machine.Name, ResourceVersion: machine.ResourceVersion},
	}
	patch, err := json.Marshal(struct {
		metav1.PartialObjectMetadata
		Status clusterv1.MachineStatus `json:"status"`
	}{target, clusterv1.MachineStatus{Conditions: list}})
	if err != nil {
		return err
	}
	return c.client.Status().Patch(ctx, &target, client.RawPatch(types.ApplyPatchType, patch), client.FieldOwner(c.owner.String()), client.ForceOwnership)
}

// ourConditions returns a copy of the owner's conditions.
func ourConditions(owner hierarchy.Domain, machine *clusterv1.Machine) []metav1.Condition {
	var ours []metav1.Condition
	for _, kind := range []string{owner.ReadyCondition(), owner.InSyncCondition()} {
		if c := meta.FindStatusCondition(machine.Status.Conditions, kind); c != nil {
			ours = append(ours, *c)
		}
	}
	return ours
}

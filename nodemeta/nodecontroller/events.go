package nodecontroller

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

const (
	// quietPeriod is half the time for which an API server keeps an Event by default.
	quietPeriod = 30 * time.Minute
	// maxNotes bounds the Events that one call of Warn causes.
	maxNotes = 10
	// A shared budget allows eventBurst Events at once, and then one a second. An object's
	// own allows objectBurst, and then one a minute.
	eventBurst, objectBurst = 100, 25
	// maxNoteSize is the API server's limit.
	maxNoteSize = 1024
)

// Events logs warnings and records them as Kubernetes Events, within bounds: one
// fault can hit thousands of Nodes, and is met again in every sync.
//
// The same warning on the same object is recorded once in 30 minutes. Each object has a
// budget of 25 at once and then one a minute, so that one Node cannot silence the others.
// Objects of one type and group also share a budget of 100 at once and then one a second.
// A warning over a budget is dropped, and recorded when it is next reported. Normal Events
// have budgets of their own.
//
// Several Controllers and the caller's own reconcilers can share one Events. It
// must not be copied after its first use.
type Events struct {
	// Recorder sends the Events. If it is nil, they are only logged.
	Recorder events.EventRecorder
	// Group, if set, gives separate budgets to the objects for which it returns
	// different names, so that one cluster's faults cannot silence another's.
	Group func(client.Object) string

	mu              sync.Mutex
	recent, budgets *cache.Expiring
	clock           clock.Clock
}

type eventKey struct {
	object types.UID
	reason string
	digest [sha256.Size]byte
}

type budgetKey struct {
	kind  reflect.Type
	group string
	// object is empty for a shared budget.
	object    types.UID
	eventType string
}

// Warn records a Warning on obj for each of the first ten notes, and one that
// counts the rest. The reason is a word in UpperCamelCase. A note is cut to the
// API server's limit of 1,024 bytes.
func (e *Events) Warn(ctx context.Context, obj client.Object, reason string, notes ...string) {
	if more := len(notes) - maxNotes; more > 0 {
		notes = append(notes[:maxNotes:maxNotes], fmt.Sprintf("%d more are not shown until these are mended", more))
	}
	for _, note := range notes {
		e.warnOnce(ctx, obj, reason, note, note)
	}
}

// Fail records a Warning on obj for an error that will be retried. Errors that
// differ only in their digits, such as ports and addresses, count as the same.
// It records nothing once ctx is cancelled, since stopping is no fault.
func (e *Events) Fail(ctx context.Context, obj client.Object, reason string, err error) {
	if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		e.warnOnce(ctx, obj, reason, err.Error(), strings.Join(strings.FieldsFunc(err.Error(), unicode.IsDigit), ""))
	}
}

// recordSync records what one sync of a Node did, and what it left undone.
func (e *Events) recordSync(ctx context.Context, node *corev1.Node, want Want, plan *nodesync.Plan, err error) {
	subject := cmp.Or[client.Object](want.Subject, node)
	if done := describeWrite(plan, want); done != "" {
		e.inform(subject, "Synced", "Node/"+node.Name+": "+done)
	}
	var conflicts, warnings []string
	for _, c := range plan.Conflicts() {
		conflicts = append(conflicts, "Node/"+node.Name+": "+Explain(c))
	}
	for _, w := range plan.Warnings() {
		warnings = append(warnings, "Node/"+node.Name+": "+w.Message)
	}
	e.Warn(ctx, subject, "Conflict", conflicts...)
	e.Warn(ctx, subject, "DoubtfulNode", warnings...)
	if !isOutage(err) {
		e.Fail(ctx, subject, "SyncFailed", err)
	}
}

// describeWrite lists what a plan changes and adopts, each with its source. Taints come
// first, since a note may be cut.
func describeWrite(plan *nodesync.Plan, want Want) string {
	changes := plan.Changes()
	removers := map[nodemeta.Key]string{}
	if len(changes) > 0 {
		for e := range want.Merged.Removals() {
			removers[e.Key] = e.Source
		}
	}
	var taints, others []string
	add := func(key nodemeta.Key, text, source string) {
		if source != "" {
			text += ", for " + source
		}
		if key.Kind == nodemeta.Taint {
			taints = append(taints, text)
		} else {
			others = append(others, text)
		}
	}
	for _, c := range changes {
		source := cmp.Or(removers[c.Key], want.Dropped[c.Key])
		if c.To != nil {
			source = c.To.Source
		}
		// An annotation's value may be long or private, and more people can read Events than Nodes.
		switch {
		case c.Key.Kind != nodemeta.Annotation:
			add(c.Key, c.String(), source)
		case c.To == nil:
			add(c.Key, "- "+c.Key.String(), source)
		default:
			add(c.Key, "+ "+c.Key.String(), source)
		}
	}
	for _, e := range plan.Adopted() {
		add(e.Key, "adopted "+e.Key.String(), e.Source)
	}
	return strings.Join(append(taints, others...), "; ")
}

// isPaused reports whether the Controller is backing off from the key. Other holds have a detail.
func isPaused(c nodesync.Conflict) bool { return c.Reason == nodesync.OnHold && c.Detail == "" }

// Explain returns a conflict of a reported plan as a sentence for a condition or
// an Event. For a key that the Controller is backing off from, it gives that as
// the cause. For any other it is the conflict's own String.
func Explain(c nodesync.Conflict) string {
	if isPaused(c) {
		return c.Key.String() + ": another writer keeps changing it, so it is written again only after a pause; " +
			"find that writer in the Node's managedFields, and drop the key on one side"
	}
	return c.String()
}

// warnOnce sends a warning, unless one with the same gist was sent lately.
func (e *Events) warnOnce(ctx context.Context, obj client.Object, reason, note, gist string) {
	key := eventKey{obj.GetUID(), reason, sha256.Sum256([]byte(gist))}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.prepare()
	if _, ok := e.recent.Get(key); ok {
		return
	}
	logger := log.FromContext(ctx, "object", client.ObjectKeyFromObject(obj), "reason", reason, "note", note)
	if !e.afford(obj, corev1.EventTypeWarning) {
		logger.V(1).Info("Warning over the budget")
		return
	}
	logger.Info("Warning")
	e.recent.Set(key, nil, quietPeriod)
	e.send(obj, corev1.EventTypeWarning, reason, note, key.digest)
}

// inform sends a Normal Event. Each is about something that has happened, so none is a repeat.
func (e *Events) inform(obj client.Object, reason, note string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.prepare()
	if e.afford(obj, corev1.EventTypeNormal) {
		e.send(obj, corev1.EventTypeNormal, reason, note, sha256.Sum256([]byte(note)))
	}
}

// prepare makes the zero Events usable. The caller holds the lock.
func (e *Events) prepare() {
	if e.recent == nil {
		e.clock = cmp.Or[clock.Clock](e.clock, clock.RealClock{})
		e.recent, e.budgets = cache.NewExpiringWithClock(e.clock), cache.NewExpiringWithClock(e.clock)
	}
}

func (e *Events) send(obj client.Object, eventType, reason, note string, digest [sha256.Size]byte) {
	if e.Recorder == nil {
		return
	}
	if len(note) > maxNoteSize {
		note = strings.ToValidUTF8(note[:maxNoteSize-len("…")], "") + "…"
	}
	// client-go folds Events that differ only in their notes into the first, so the action has to differ.
	e.Recorder.Eventf(obj, nil, eventType, reason, fmt.Sprintf("Sync-%x", digest[:4]), "%s", note)
}

// afford takes one Event from the object's budget and from the shared one. An object's is
// remembered only once it has had an Event, so the shared budget also bounds the memory.
func (e *Events) afford(obj client.Object, eventType string) bool {
	sharedKey := budgetKey{kind: reflect.TypeOf(obj), eventType: eventType}
	if e.Group != nil {
		sharedKey.group = e.Group(obj)
	}
	ownKey := sharedKey
	ownKey.object = cmp.Or(obj.GetUID(), "none")
	own, shared := e.budget(ownKey, time.Minute, objectBurst), e.budget(sharedKey, time.Second, eventBurst)
	now := e.clock.Now()
	if own.TokensAt(now) < 1 || !shared.AllowN(now, 1) {
		return false
	}
	own.AllowN(now, 1)
	e.budgets.Set(ownKey, own, quietPeriod)
	e.budgets.Set(sharedKey, shared, quietPeriod)
	return true
}

func (e *Events) budget(key budgetKey, every time.Duration, burst int) *rate.Limiter {
	if known, ok := e.budgets.Get(key); ok {
		return known.(*rate.Limiter)
	}
	return rate.NewLimiter(rate.Every(every), burst)
}

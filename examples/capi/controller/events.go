package controller

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/flowcontrol"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
	"github.com/nodemark/nodemark/nodemeta"
)

type reason string

const (
	reasonInvalidSource     reason = "InvalidSource"
	reasonDoubtfulSource    reason = "DoubtfulSource"
	reasonUnreadableSource  reason = "UnreadableSource"
	reasonConflict          reason = "Conflict"
	reasonDoubtfulNode      reason = "DoubtfulNode"
	reasonSyncFailed        reason = "SyncFailed"
	reasonInvalidKubeconfig reason = "InvalidKubeconfig"
	reasonUnreachable       reason = "Unreachable"
)

const (
	// quietPeriod is half the time for which an API server keeps an Event by default.
	quietPeriod = 30 * time.Minute
	// maxNotes bounds the Events of one reason that one look at an object causes.
	maxNotes = 10
	// machineBurst Events may go to a Cluster's Machines at once, and then one a second.
	machineBurst = 100
	// maxNoteSize is the API server's limit.
	maxNoteSize = 1024
)

// reporter logs warnings and records them as Events, each once in a quietPeriod.
// So a fault in a Cluster is one Event, however many Machines run into it.
type reporter struct {
	recorder events.EventRecorder

	mu     sync.Mutex
	recent *cache.Expiring
	// budgets has a rate limiter for each Cluster whose Machines had Events lately.
	budgets *cache.Expiring
}

type eventKey struct {
	object types.UID
	reason reason
	digest [sha256.Size]byte
}

func newReporter(recorder events.EventRecorder) *reporter {
	return &reporter{recorder: recorder, recent: cache.NewExpiring(), budgets: cache.NewExpiring()}
}

// warn reports each note by itself.
func (r *reporter) warn(ctx context.Context, obj client.Object, why reason, notes ...string) {
	if more := len(notes) - maxNotes; more > 0 {
		notes = append(notes[:maxNotes:maxNotes], fmt.Sprintf("%d more are not shown until these are mended", more))
	}
	for _, note := range notes {
		r.record(ctx, obj, eventKey{obj.GetUID(), why, sha256.Sum256([]byte(note))}, note)
	}
}

// failure reports an error that is retried.
func (r *reporter) failure(ctx context.Context, obj client.Object, why reason, err error) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return // We are stopping.
	}
	// Ports and addresses differ with each attempt, and do not make it news.
	gist := strings.Join(strings.FieldsFunc(err.Error(), unicode.IsDigit), "")
	r.record(ctx, obj, eventKey{obj.GetUID(), why, sha256.Sum256([]byte(gist))}, err.Error())
}

// invalid reports each fault in err on the object that has it.
func (r *reporter) invalid(ctx context.Context, levels hierarchy.Levels, err error) {
	byObject := map[client.Object][]string{}
	for _, fault := range nodemeta.Errors(err) {
		obj := levels.Object(fault.Source)
		byObject[obj] = append(byObject[obj], fault.Error())
	}
	r.warnEach(ctx, reasonInvalidSource, byObject)
}

// doubtful reports each warning of a merge on the object that causes it.
func (r *reporter) doubtful(ctx context.Context, levels hierarchy.Levels, warnings []nodemeta.Warning) {
	byObject := map[client.Object][]string{}
	for _, w := range warnings {
		obj := levels.Object(w.Source)
		byObject[obj] = append(byObject[obj], w.Message)
	}
	r.warnEach(ctx, reasonDoubtfulSource, byObject)
}

func (r *reporter) warnEach(ctx context.Context, why reason, byObject map[client.Object][]string) {
	for obj, notes := range byObject {
		r.warn(ctx, obj, why, notes...)
	}
}

func (r *reporter) record(ctx context.Context, obj client.Object, key eventKey, note string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, ok := r.recent.Get(key); ok {
		return
	}
	log.FromContext(ctx).Info("Warning", "object", client.ObjectKeyFromObject(obj), "reason", key.reason, "note", note)
	if machine, ok := obj.(*clusterv1.Machine); ok && !r.afford(clusterOf(machine)) {
		return // A later look at the Machine tries again.
	}
	r.recent.Set(key, nil, quietPeriod)
	if len(note) > maxNoteSize {
		note = strings.ToValidUTF8(note[:maxNoteSize-len("…")], "") + "…"
	}
	// client-go folds Events that differ only in their notes into the first, so the action has to differ.
	r.recorder.Eventf(obj, nil, corev1.EventTypeWarning, string(key.reason), fmt.Sprintf("Sync-%x", key.digest[:4]), "%s", note)
}

// afford limits the Events on a Cluster's Machines, of which one cause can hit
// thousands. Each Cluster has its own budget, so that it cannot silence another.
func (r *reporter) afford(cluster client.ObjectKey) bool {
	budget, ok := r.budgets.Get(cluster)
	if !ok {
		budget = flowcontrol.NewTokenBucketPassiveRateLimiter(1, machineBurst)
	}
	r.budgets.Set(cluster, budget, quietPeriod)
	return budget.(flowcontrol.PassiveRateLimiter).TryAccept()
}

func notes[T fmt.Stringer](prefix string, items []T) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = prefix + item.String()
	}
	return lines
}

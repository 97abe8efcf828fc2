package nodesync

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemark/nodemark/nodemeta"
)

// Client reads and patches Nodes. client-go's NodeInterface is one.
type Client interface {
	Get(ctx context.Context, name string, opts metav1.GetOptions) (*corev1.Node, error)
	Patch(ctx context.Context, name string, pt types.PatchType, data []byte, opts metav1.PatchOptions, subresources ...string) (*corev1.Node, error)
}

// ErrIncomplete is wrapped in the error of an [Apply] that left conflicts. Trying
// again does not help until the Node or the sources change.
var ErrIncomplete = errors.New("the sync is incomplete")

// The pause after a 409 is random. Its upper bound starts at firstPause, and
// doubles with each attempt until it reaches longestPause.
const (
	maxAttempts  = 12
	firstPause   = 10 * time.Millisecond
	longestPause = 500 * time.Millisecond
)

// Apply reads the named Node, makes a plan as [NewPlan] does, and sends it as one
// patch. With nothing to change it writes nothing.
//
// If another writer got in first, it reads and plans again, up to 12 times in
// all, with pauses that total less than 4 seconds. If all of them lose, it sends the
// [Plan.ProtectedPatch], and returns an error. No other error is retried, and
// the API server's error stays in the chain for k8s.io/apimachinery/pkg/api/errors.
//
// It returns the plan that it carried out. If that has conflicts, it also returns
// an error that wraps [ErrIncomplete]. With any other error the plan is nil.
func Apply(ctx context.Context, nodes Client, name string, wanted nodemeta.Wanted, o Options) (*Plan, error) {
	if nodes == nil {
		return nil, errors.New("the client is nil; pass one such as clientset.CoreV1().Nodes()")
	}
	want, err := o.check(wanted)
	if err != nil {
		return nil, err
	}
	send := func(kind types.PatchType, patch []byte) error {
		if patch == nil {
			return nil
		}
		manager := o.Owner[:min(len(o.Owner), metavalidation.FieldManagerMaxLength)]
		_, err := nodes.Patch(ctx, name, kind, patch, metav1.PatchOptions{FieldManager: manager})
		return err
	}
	for attempt := 1; ; attempt++ {
		if err := ctx.Err(); err != nil {
			return nil, fmt.Errorf("syncing node %q: %w", name, err)
		}
		node, err := nodes.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil, fmt.Errorf("reading node %q: %w", name, err)
		}
		plan, err := NewPlan(node, want, o)
		if err != nil {
			return nil, err
		}
		err = send(types.MergePatchType, plan.Patch())
		switch {
		case err == nil:
			return plan, incomplete(name, plan.conflicts)
		case !apierrors.IsConflict(err):
			return nil, fmt.Errorf("patching node %q: %w", name, err)
		case attempt == maxAttempts:
			lost := fmt.Errorf("patching node %q: other writers got in first %d times; try again later: %w", name, attempt, err)
			return nil, errors.Join(lost, send(types.JSONPatchType, plan.ProtectedPatch()))
		}
		select {
		case <-ctx.Done():
		case <-time.After(rand.N(min(firstPause<<(attempt-1), longestPause))):
		}
	}
}

func incomplete(name string, conflicts []Conflict) error {
	if len(conflicts) == 0 {
		return nil
	}
	var lines strings.Builder
	for _, c := range conflicts {
		lines.WriteString("\n" + c.String())
	}
	return fmt.Errorf("node %q: %w:%s", name, ErrIncomplete, &lines)
}

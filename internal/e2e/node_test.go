package e2e

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clientv1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

const owner = "e2e.example.com"

// specOf returns a Node's entries, less those of Kubernetes and our bookkeeping.
func specOf(node *corev1.Node) nodemeta.Spec {
	s := nodemeta.Spec{Labels: maps.Clone(node.Labels), Annotations: maps.Clone(node.Annotations)}
	maps.DeleteFunc(s.Labels, func(key, _ string) bool {
		return strings.HasPrefix(strings.TrimPrefix(key, "beta."), "kubernetes.io/") || strings.Contains(key, "."+corev1.LabelNamespaceNodeRestriction+"/")
	})
	maps.DeleteFunc(s.Annotations, func(key, _ string) bool {
		return strings.HasPrefix(key, "volumes.kubernetes.io/") || strings.HasSuffix(key, "/owned-node-metadata") || key == "filler"
	})
	s.Taints = slices.DeleteFunc(sortedTaints(node.Spec.Taints), func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeNotReady })
	return s
}

// liveNode is one Node, seen through one client. It counts the patches.
type liveNode struct {
	clientv1.NodeInterface
	t    *testing.T
	name string

	patches, writes int
	beforePatch     func()
}

func (n *liveNode) Patch(ctx context.Context, name string, pt types.PatchType, data []byte, o metav1.PatchOptions, sub ...string) (*corev1.Node, error) {
	if hook := n.beforePatch; hook != nil {
		n.beforePatch = nil
		hook()
	}
	node, err := n.NodeInterface.Patch(ctx, name, pt, data, o, sub...)
	if n.patches++; err == nil {
		n.writes++
	}
	return node, err
}

func (n *liveNode) create(text string) {
	n.t.Helper()
	s := check.Merged(n.t, text).Spec()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.name, Labels: s.Labels}, Spec: corev1.NodeSpec{Taints: s.Taints}}
	_, err := n.Create(n.t.Context(), node, metav1.CreateOptions{})
	check.NoError(n.t, err)
}

func (n *liveNode) read() *corev1.Node {
	n.t.Helper()
	node, err := n.Get(n.t.Context(), n.name, metav1.GetOptions{})
	check.NoError(n.t, err)
	return node
}

// tryEdit is a plain read and update, as by someone who does not use nodesync.
func (n *liveNode) tryEdit(change func(*corev1.Node)) error {
	backoff := retry.DefaultRetry
	backoff.Steps = 200
	return retry.RetryOnConflict(backoff, func() error {
		node, err := n.Get(n.t.Context(), n.name, metav1.GetOptions{})
		if err == nil {
			change(node)
			_, err = n.Update(n.t.Context(), node, metav1.UpdateOptions{})
		}
		return err
	})
}

func (n *liveNode) edit(change func(*corev1.Node)) {
	n.t.Helper()
	check.NoError(n.t, n.tryEdit(change))
}

func (n *liveNode) apply(want string, o nodesync.Options) (*nodesync.Plan, error) {
	n.t.Helper()
	if o.Owner == "" {
		o.Owner = owner
	}
	return nodesync.Apply(n.t.Context(), n, n.name, check.Merged(n.t, want), o)
}

// sync applies want, and checks the number of writes and what the Node then has.
func (n *liveNode) sync(want string, o nodesync.Options, writes int, result string) *nodesync.Plan {
	n.t.Helper()
	n.writes = 0
	plan, err := n.apply(want, o)
	check.NoError(n.t, err)
	check.Equal(n.t, n.writes, writes)
	n.has(result)
	return plan
}

func (n *liveNode) has(text string) {
	n.t.Helper()
	check.Equal(n.t, specOf(n.read()), check.Merged(n.t, text).Spec())
}

func addTaint(key string) func(*corev1.Node) {
	return func(node *corev1.Node) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	}
}

func removeTaint(key string) func(*corev1.Node) {
	return func(node *corev1.Node) {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
	}
}

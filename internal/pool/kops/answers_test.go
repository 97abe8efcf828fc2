package kops_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/syntax"
	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
)

// TestGroupsAgreeWithKops holds the Node of a group to the entries that kOps has read, if a Node can have those.
func TestGroupsAgreeWithKops(t *testing.T) {
	EachAnswer(t, func(t *testing.T, a Answer, nodes []boot.Node) {
		if strings.Contains(a.File, "Bastion") {
			check.Equal(t, len(nodes), 0)
			return
		}
		check.Equal(t, len(nodes), 1)
		var taints []corev1.Taint
		slices.Sort(a.Taints)
		for _, item := range slices.Compact(a.Taints) {
			taints = append(taints, syntax.CutTaint(item))
		}
		if len(nodemeta.Validate(nodemeta.Spec{Taints: taints}, nil)) > 0 {
			check.Equal(t, nodes[0].Verdict, boot.Fails)
			return
		}
		delete(a.Labels, "kops.k8s.io/kops-controller-pki")
		if len(nodemeta.Validate(nodemeta.Spec{Labels: a.Labels}, nil)) > 0 {
			clear(a.Labels)
		}
		// The recorder does not ask for the taint of a role.
		got := slices.DeleteFunc(nodes[0].Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(nodes[0].Added, nodemeta.TaintKey(t)) })
		slices.SortFunc(got, func(a, b corev1.Taint) int { return strings.Compare(a.ToString(), b.ToString()) })
		check.Equal(t, nodes[0].Verdict, boot.Joins)
		check.Equal(t, nodes[0].Spec.Labels, a.Labels)
		check.Equal(t, slices.Equal(got, taints), true)
	})
}

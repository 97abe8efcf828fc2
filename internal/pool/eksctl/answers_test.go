package eksctl_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/keys"
	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
)

// TestGroupsAgreeWithEksctl holds the Node of a group to that of the user data which eksctl made of it.
// Where that is not recorded, it holds it to the entries that eksctl has read.
func TestGroupsAgreeWithEksctl(t *testing.T) {
	EachAnswer(t, func(t *testing.T, a Answer, nodes []boot.Node) {
		check.Equal(t, len(nodes), 1)
		want := boot.Node{Verdict: boot.Joins, Spec: nodemeta.Spec{Labels: a.Labels}}
		if a.UserData == "" {
			want.Spec.Taints = check.Taints(t, strings.Join(a.Taints, ","))
		} else {
			made, err := boot.Predict("user-data", []byte(a.UserData), Row{}.Options())
			check.NoError(t, err)
			check.Equal(t, len(made.Nodes), 1)
			want = made.Nodes[0]
		}
		maps.DeleteFunc(want.Spec.Labels, func(name, _ string) bool { return keys.Prefix(name) == "alpha.eksctl.io" })
		taints := slices.DeleteFunc(want.Spec.Taints, func(t corev1.Taint) bool { return t.Key == keys.CloudTaint })
		check.Equal(t, nodes[0].Verdict, want.Verdict)
		check.Equal(t, nodes[0].Spec.Labels, want.Spec.Labels)
		check.Equal(t, slices.Equal(nodes[0].Spec.Taints, taints), true)
	})
}

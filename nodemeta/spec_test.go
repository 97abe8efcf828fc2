package nodemeta_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

func TestDeepCopy(t *testing.T) {
	build := func() *nodemeta.Spec {
		added := metav1.Unix(1, 0)
		return &nodemeta.Spec{Labels: pairs{"a": "1"}, Annotations: pairs{"a": "1"}, Taints: []corev1.Taint{{Key: "a", TimeAdded: &added}}}
	}
	original := build()
	copied := original.DeepCopy()
	check.Equal(t, copied, original)
	copied.Labels["a"], copied.Annotations["a"], copied.Taints[0].Key, *copied.Taints[0].TimeAdded = "2", "2", "b", metav1.Unix(2, 0)
	check.Equal(t, original, build())
	check.Equal(t, (*nodemeta.Spec)(nil).DeepCopy(), nil)
}

func TestSelectLabels(t *testing.T) {
	s := nodemeta.Spec{Labels: pairs{"a.io/x": "1", "sub.a.io/x": "2", "a.io": "3", "b.io/y": "4"}, Annotations: pairs{"a.io/x": "5"}}
	check.Equal(t, s.SelectLabels("a.io", "b.io/", ""), nodemeta.Spec{Labels: pairs{"a.io/x": "1", "b.io/y": "4"}})
	check.Equal(t, s.SelectLabels(), nodemeta.Spec{})
}

func TestTolerations(t *testing.T) {
	taints := check.Taints(t, "a=1:NoSchedule,b:NoExecute")
	check.Equal(t, nodemeta.Tolerations(append(taints, taints...)), []corev1.Toleration{
		{Key: "a", Operator: "Equal", Value: "1", Effect: "NoSchedule"}, {Key: "b", Operator: "Exists", Effect: "NoExecute"}})
}

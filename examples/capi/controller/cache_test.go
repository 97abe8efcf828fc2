package controller

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestCachedNodeKeepsOnlyWhatAPlanReads(t *testing.T) {
	want := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "n", ResourceVersion: "7", Labels: map[string]string{"a": "1"}, Annotations: map[string]string{"b": "2"}},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: "c", Effect: corev1.TaintEffectNoExecute, TimeAdded: new(metav1.Unix(1, 0))}}},
	}
	node := want.DeepCopy()
	node.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "kubelet"}}
	node.Spec.ProviderID = "example://n"
	node.Status.Images = []corev1.ContainerImage{{Names: []string{"pause"}}}

	got, err := transform(trimNode)(node)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

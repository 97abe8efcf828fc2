package lab_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/nodemark/nodemark/internal/e2e/lab"
)

func TestCluster(t *testing.T) {
	t.Parallel()
	lab.Sandbox(t, func(t *testing.T) {
		c := lab.StartCluster(t)

		kubelets := lab.Kubelets()
		for name, kubelet := range map[string]string{"oldest": kubelets[0], "newest": kubelets[len(kubelets)-1]} {
			t.Run(name+" kubelet joins and restarts", func(t *testing.T) {
				// A kubelet sets custom labels only on a Node that it creates.
				for _, value := range []string{"first", "second"} {
					stop := c.StartKubelet(t, kubelet, name, lab.Invocation{Args: []string{"--node-labels=run=" + value}})
					node, err := c.Admin().CoreV1().Nodes().Get(t.Context(), name, metav1.GetOptions{})
					if err != nil {
						t.Fatal(err)
					}
					if got := node.Labels["run"]; got != "first" {
						t.Errorf("after the %s start, label run = %q, want first", value, got)
					}
					stop()
				}
			})
		}

		t.Run("rights", func(t *testing.T) {
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a"}}
			if _, err := c.AsNode("a").CoreV1().Nodes().Create(t.Context(), node, metav1.CreateOptions{}); err != nil {
				t.Fatal(err)
			}
			for _, tt := range []struct {
				who       string
				client    kubernetes.Interface
				label     string
				forbidden bool
			}{
				{"the node", c.AsNode("a"), "example.com/own", false},
				{"the node", c.AsNode("a"), "node-role.kubernetes.io/worker", true},
				{"another node", c.AsNode("b"), "example.com/foreign", true},
				{"a user", c.AsUser("someone"), "example.com/user", true},
				{"the administrator", c.Admin(), "node-role.kubernetes.io/worker", false},
			} {
				patch := []byte(`{"metadata":{"labels":{"` + tt.label + `":""}}}`)
				_, err := tt.client.CoreV1().Nodes().Patch(t.Context(), "a", types.MergePatchType, patch, metav1.PatchOptions{})
				if (tt.forbidden && !apierrors.IsForbidden(err)) || (!tt.forbidden && err != nil) {
					t.Errorf("%s sets %s: error %v, want forbidden = %t", tt.who, tt.label, err, tt.forbidden)
				}
			}
		})
	})
}

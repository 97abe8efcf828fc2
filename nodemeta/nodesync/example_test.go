package nodesync_test

import (
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

func Example() {
	gate := corev1.Taint{Key: "example.com/pending", Effect: corev1.TaintEffectNoSchedule}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "gpu-1", ResourceVersion: "7"},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{gate}},
	}
	source, err := nodemeta.Decode("pool.yaml", []byte("labels: [node-role.kubernetes.io/gpu]\ntaints: [gpu:NoExecute]"))
	if err != nil {
		log.Fatal(err)
	}
	want, err := nodemeta.Merge(source)
	if err != nil {
		log.Fatal(err)
	}
	plan, err := nodesync.NewPlan(node, want, nodesync.Options{Owner: "pools.example.com", Gate: gate})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan)
	// Output:
	// + label node-role.kubernetes.io/gpu=
	// - taint example.com/pending=:NoSchedule
	// + taint gpu=:NoExecute (may evict pods)
}

// The Node is made to match a bare-metal host under one prefix, as Metal3 does.
func Example_hostLabels() {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name: "metal-1", ResourceVersion: "7",
		Labels: map[string]string{"dc.example.com/rack": "r1", "dc.example.com/row": "a", "team": "ml"},
	}}
	host := nodemeta.Spec{Labels: map[string]string{"dc.example.com/rack": "r2", "inventory": "4711"}}

	prefixes := []string{"dc.example.com"}
	want, err := nodemeta.Merge(nodemeta.Source{Name: "host", Spec: host.SelectLabels(prefixes...)})
	if err != nil {
		log.Fatal(err)
	}
	plan, err := nodesync.NewPlan(node, want, nodesync.Options{Owner: "hosts.example.com", Prefixes: prefixes})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan)
	// Output:
	// ~ label dc.example.com/rack=r2, was "r1"
	// - label dc.example.com/row=a
}

// A Machine's template is synced to a Node that Gardener's machine-controller-manager has
// managed so far. [nodesync.Apply] takes the same arguments, and sends the plan as one patch.
func Example_takeOver() {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name: "worker-1", ResourceVersion: "7",
		Labels: map[string]string{"pool": "a", "old": "1", "team": "ml"},
		Annotations: map[string]string{
			"node.machine.sapcloud.io/last-applied-anno-labels-taints": `{"metadata": {"labels": {"pool": "a", "old": "1"}}}`,
		},
	}}
	template := corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"pool": "b"}},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}},
	}

	want := nodemeta.Spec{Labels: template.Labels, Annotations: template.Annotations, Taints: template.Spec.Taints}
	plan, err := nodesync.NewPlan(node, want, nodesync.Options{Owner: "machines.example.com", TakeOverFrom: "Gardener"})
	if err != nil {
		log.Fatal(err)
	}

	fmt.Println(plan)
	// Output:
	// - label old=1
	// ~ label pool=b, was "a"
	// + taint gpu=:NoSchedule
}

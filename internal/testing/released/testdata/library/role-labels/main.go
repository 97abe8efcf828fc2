package main

import (
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
	"github.com/nodemark/nodemark/version"
)

// A role label goes from the rendering, behind a gate, to the live Node.
func Example_roleLabels() {
	gate := corev1.Taint{Key: "example.com/pending", Effect: corev1.TaintEffectNoSchedule}

	// The bootstrapper renders what a kubelet can register, and defers the role.
	atBoot := merged("labels: [node-role.kubernetes.io/gpu, tier=a, old]")
	result, err := kubeletargs.Render(kubeletargs.Invocation{}, atBoot, version.MustParse("1.34"), kubeletargs.Options{Defer: true, Gate: gate})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("kubelet", result.Args)

	// The kubelet registers this Node.
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "gpu-1", ResourceVersion: "1", Labels: result.Labels},
		Spec:       corev1.NodeSpec{Taints: result.Taints},
	}

	// The source has changed by the time that the controller first sees the Node.
	now := merged("labels: [node-role.kubernetes.io/gpu, tier=b]")
	plan, err := nodesync.NewPlan(node, now, nodesync.Options{Owner: "pools.example.com", Gate: gate, Adopt: atBoot.Keys()})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan)
	// Output:
	// kubelet [--node-labels=old=,tier=a --register-with-taints=example.com/pending=:NoSchedule]
	// + label node-role.kubernetes.io/gpu=
	// - label old=
	// ~ label tier=b, was "a"
	// - taint example.com/pending=:NoSchedule
}

func merged(text string) *nodemeta.Merged {
	source, err := nodemeta.Decode("pool.yaml", []byte(text))
	if err != nil {
		log.Fatal(err)
	}
	m, err := nodemeta.Merge(source)
	if err != nil {
		log.Fatal(err)
	}
	return m
}

func main() { Example_roleLabels() }

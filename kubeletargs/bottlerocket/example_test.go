package bottlerocket_test

import (
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/bottlerocket"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

func Example() {
	userData := []byte(`[settings.kubernetes.node-labels]
"team" = "ml" # for the cost report
`)
	source, err := nodemeta.Decode("pool.yaml", []byte("labels: {pool: gpu}\ntaints: [gpu=true:NoSchedule, gpu=true:NoExecute]"))
	if err != nil {
		log.Fatal(err)
	}
	merged, err := nodemeta.Merge(source)
	if err != nil {
		log.Fatal(err)
	}
	userData, _, err = bottlerocket.Edit(userData, merged, version.MustParse("1.34"), kubeletargs.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(userData))
	// Output:
	// [settings.kubernetes.node-labels]
	// "team" = "ml" # for the cost report
	// "pool" = "gpu"
	//
	// [settings.kubernetes.node-taints]
	// "gpu" = ["true:NoExecute", "true:NoSchedule"]
}

// A pool's labels go over those of a user's settings, and its taints replace theirs, as in Karpenter.
func ExampleRender() {
	nodeLabels, nodeTaints := map[string]string{"team": "ml"}, map[string][]string{"old": {"true:NoSchedule"}}
	labels := map[string]string{"karpenter.sh/nodepool": "gpu"}
	taints := []corev1.Taint{{Key: "gpu", Value: "true", Effect: corev1.TaintEffectNoSchedule}}

	want, options := nodemeta.Spec{Labels: labels, Taints: taints}, kubeletargs.Options{ReplaceTaints: true}
	nodeLabels, nodeTaints, result, err := bottlerocket.Render(nodeLabels, nodeTaints, want, version.Minor{}, options)
	if err != nil {
		log.Fatal(err)
	}

	fmt.Println(nodeLabels, nodeTaints)
	fmt.Println(result.Warnings[0].Cause)
	// Output:
	// map[karpenter.sh/nodepool:gpu team:ml] map[gpu:[true:NoSchedule]]
	// taint old=true:NoSchedule is dropped, since all the taints here are replaced
}

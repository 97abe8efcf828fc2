package k3s_test

import (
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/k3s"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

func Example() {
	config := []byte(`server: https://192.0.2.1:6443
node-label:
  - team=ml # for the cost report
`)
	source, err := nodemeta.Decode("pool.yaml", []byte("labels: {pool: gpu}\ntaints: [gpu=true:NoSchedule]"))
	if err != nil {
		log.Fatal(err)
	}
	merged, err := nodemeta.Merge(source)
	if err != nil {
		log.Fatal(err)
	}
	config, _, err = k3s.Edit(config, merged, version.MustParse("1.34"), kubeletargs.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(config))
	// Output:
	// server: https://192.0.2.1:6443
	// node-label:
	//   - team=ml # for the cost report
	//   - pool=gpu
	// node-taint:
	//   - "gpu=true:NoSchedule"
}

func ExampleEditDropIn() {
	rancher := []byte(`{"node-label": ["cattle.io/os=linux"], "node-taint": ["gpu=true:NoSchedule"]}`)
	source, err := nodemeta.Decode("pool.yaml", []byte("labels: {pool: gpu}\ntaints: [gpu=true:NoSchedule, spot:NoExecute]"))
	if err != nil {
		log.Fatal(err)
	}
	merged, err := nodemeta.Merge(source)
	if err != nil {
		log.Fatal(err)
	}
	dropIn, _, err := k3s.EditDropIn(nil, merged, version.MustParse("1.34"), kubeletargs.Options{}, rancher)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(dropIn))
	// Output:
	// node-label+:
	//   - "pool=gpu"
	// node-taint+:
	//   - "spot=:NoExecute"
}

func ExampleRender() {
	base := k3s.Lists{NodeLabel: []string{"team=ml"}, KubeletArg: []string{"max-pods=58"}}
	want := nodemeta.Spec{
		Labels: map[string]string{"pool": "gpu"},
		Taints: []corev1.Taint{{Key: "gpu", Value: "true", Effect: corev1.TaintEffectNoSchedule}},
	}
	lists, _, err := k3s.Render(base, want, version.Minor{}, kubeletargs.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(lists.NodeLabel, lists.NodeTaint, lists.KubeletArg)
	// Output: [team=ml pool=gpu] [gpu=true:NoSchedule] [max-pods=58]
}

package kubeletargs_test

import (
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

func Example() {
	pool, err := nodemeta.Decode("pool.yaml", []byte(`
labels: {pool: gpu, cuda: 12.10}
taints: [nvidia.com/gpu:NoSchedule]`))
	if err != nil {
		log.Fatal(err)
	}
	merged, err := nodemeta.Merge(pool)
	if err != nil {
		log.Fatal(err)
	}
	base := kubeletargs.Invocation{Args: []string{"--register-with-taints=spot:NoSchedule"}}
	result, err := kubeletargs.Render(base, merged, version.MustParse("1.34"), kubeletargs.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, arg := range result.Args {
		fmt.Println(arg)
	}
	// Output:
	// --register-with-taints=nvidia.com/gpu=:NoSchedule,spot=:NoSchedule
	// --node-labels=cuda=12.10,pool=gpu
}

func ExamplePredict() {
	in := kubeletargs.Invocation{Args: []string{
		"--register-with-taints=spot:NoSchedule",
		"--register-with-taints=gpu:NoSchedule",
	}}
	node, err := kubeletargs.Predict(in, version.MustParse("1.34"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(node.Spec.Taints[0].ToString())
	fmt.Println(node.Lost[0])
	// Output:
	// gpu:NoSchedule
	// taint spot=:NoSchedule in --register-with-taints is lost: the second --register-with-taints replaces the first
}

func ExampleValidate() {
	spec := nodemeta.Spec{Labels: map[string]string{"node-role.kubernetes.io/worker": ""}}
	for _, err := range kubeletargs.Validate(spec, field.NewPath("spec", "node"), version.MustParse("1.34")) {
		fmt.Println(err.Type, err.Field)
	}
	// Output: Forbidden spec.node.labels[node-role.kubernetes.io/worker]
}

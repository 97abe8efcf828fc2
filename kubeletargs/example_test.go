package kubeletargs_test

import (
	"fmt"
	"log"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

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

// A provider adds its own entries to the extra arguments that a user gave, and hands them to a
// template, as the EKS bootstrap of Cluster API Provider AWS does.
func ExampleRenderMap() {
	extraArgs := map[string]string{"max-pods": "58", "node-labels": "team=ml", "register-with-taints": "ml:NoSchedule"}
	labels := map[string]string{"example.com/pool": "gpu"}
	taints := []corev1.Taint{{Key: nodemeta.TaintClusterAPIUninitialized, Effect: corev1.TaintEffectNoSchedule}}

	want := nodemeta.Spec{Labels: labels, Taints: taints}
	extraArgs, _, err := kubeletargs.RenderMap(extraArgs, want, version.Minor{}, kubeletargs.Options{})
	if err != nil {
		log.Fatal(err)
	}

	for _, name := range slices.Sorted(maps.Keys(extraArgs)) {
		fmt.Printf("--%s=%s\n", name, extraArgs[name])
	}
	// Output:
	// --max-pods=58
	// --node-labels=example.com/pool=gpu,team=ml
	// --register-with-taints=ml=:NoSchedule,node.cluster.x-k8s.io/uninitialized=:NoSchedule
}

func ExampleKubelet_Split() {
	registrable, rest := kubeletargs.Kubelet{}.Split(nodemeta.Spec{
		Labels:      map[string]string{"team": "ml", "node-role.kubernetes.io/gpu": ""},
		Annotations: map[string]string{"owner": "ml@example.com"},
	})
	fmt.Println(registrable.Labels)
	fmt.Println(rest.Labels, rest.Annotations)
	// Output:
	// map[team:ml]
	// map[node-role.kubernetes.io/gpu:] map[owner:ml@example.com]
}

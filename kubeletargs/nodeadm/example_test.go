package nodeadm_test

import (
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/nodeadm"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

func Example() {
	userData := []byte(`apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  kubelet:
    flags:
      - --node-labels="team=ml"
`)
	source, err := nodemeta.Decode("pool.yaml", []byte("labels: {pool: gpu}\ntaints: [gpu=true:NoSchedule]"))
	if err != nil {
		log.Fatal(err)
	}
	merged, err := nodemeta.Merge(source)
	if err != nil {
		log.Fatal(err)
	}
	userData, _, err = nodeadm.Edit(userData, merged, version.MustParse("1.34"), kubeletargs.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(userData))
	// Output:
	// apiVersion: node.eks.aws/v1alpha1
	// kind: NodeConfig
	// spec:
	//   kubelet:
	//     flags:
	//       - "--node-labels=pool=gpu,team=ml"
	//     config:
	//       registerWithTaints:
	//         - key: gpu
	//           value: "true"
	//           effect: NoSchedule
}

// A provisioner adds a NodeConfig of its own to the user's. The user's taints flag
// would hide a list in the config, so all taints go into a later flag.
func ExampleAppend() {
	userData := []byte(`apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  kubelet:
    flags: ["--register-with-taints=mine:NoSchedule"]
`)
	generated := []byte("apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  cluster: {name: prod}\n")
	source, err := nodemeta.Decode("pool.yaml", []byte("labels: {pool: gpu}\nstartupTaints: [karpenter.sh/unregistered:NoExecute]"))
	if err != nil {
		log.Fatal(err)
	}
	merged, err := nodemeta.Merge(source)
	if err != nil {
		log.Fatal(err)
	}
	userData, _, err = nodeadm.Append(userData, generated, merged, version.MustParse("1.34"), nodeadm.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(userData))
	// Output:
	// MIME-Version: 1.0
	// Content-Type: multipart/mixed; boundary="//"
	//
	// --//
	// Content-Type: application/node.eks.aws
	//
	// apiVersion: node.eks.aws/v1alpha1
	// kind: NodeConfig
	// spec:
	//   kubelet:
	//     flags: ["--register-with-taints=mine:NoSchedule"]
	//
	// --//
	// Content-Type: application/node.eks.aws
	//
	// apiVersion: node.eks.aws/v1alpha1
	// kind: NodeConfig
	// spec:
	//   cluster: {name: prod}
	//   kubelet:
	//     flags:
	//       - "--register-with-taints=karpenter.sh/unregistered=:NoExecute,mine=:NoSchedule"
	//       - "--node-labels=pool=gpu"
	//
	// --//--
}

// A pool's labels and taints go into the spec.kubelet of a generated NodeConfig, as in Karpenter.
func ExampleRender() {
	labels := map[string]string{"karpenter.sh/nodepool": "gpu"}
	taints := []corev1.Taint{{Key: nodemeta.TaintKarpenterUnregistered, Effect: corev1.TaintEffectNoExecute}}
	config := map[string]runtime.RawExtension{"maxPods": {Raw: []byte("58")}}

	want := nodemeta.Spec{Labels: labels, Taints: taints}
	config, flags, _, err := nodeadm.Render(config, nil, want, version.Minor{}, kubeletargs.Options{})
	if err != nil {
		log.Fatal(err)
	}

	fmt.Println(flags)
	fmt.Printf("%s %s\n", config["maxPods"].Raw, config["registerWithTaints"].Raw)
	// Output:
	// [--node-labels=karpenter.sh/nodepool=gpu]
	// 58 [{"key":"karpenter.sh/unregistered","effect":"NoExecute"}]
}

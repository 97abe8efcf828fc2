package nodeadm_test

import (
	"fmt"
	"log"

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

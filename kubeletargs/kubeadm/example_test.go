package kubeadm_test

import (
	"fmt"
	"log"

	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

func Example() {
	source, err := nodemeta.Decode("pool.yaml", []byte("labels: {tier: etcd}\ntaints: [etcd:NoExecute]"))
	if err != nil {
		log.Fatal(err)
	}
	merged, err := nodemeta.Merge(source)
	if err != nil {
		log.Fatal(err)
	}
	v := version.MustParse("1.34")
	base := kubeadm.NodeRegistration{KubeletExtraArgs: []kubeadm.Arg{{Name: "node-labels", Value: "uuid={{ ds.meta_data.uuid }}"}}}
	result, err := kubeadm.Render(base, merged, v, kubeadm.Options{ControlPlane: true})
	if err != nil {
		log.Fatal(err)
	}
	text, err := kubeadm.Marshal(result.NodeRegistration, v)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(text))
	// Output:
	// nodeRegistration:
	//   kubeletExtraArgs:
	//     - name: node-labels
	//       value: 'tier=etcd,uuid={{ ds.meta_data.uuid }}'
	//   taints:
	//     - key: etcd
	//       effect: NoExecute
	//     - key: node-role.kubernetes.io/control-plane
	//       effect: NoSchedule
}

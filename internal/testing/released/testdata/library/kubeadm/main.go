package main

import (
	"fmt"
	"log"

	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

const config = `apiVersion: kubeadm.k8s.io/v1beta3
kind: InitConfiguration
nodeRegistration:
  kubeletExtraArgs:
    node-labels: zone=${ZONE}
`

const source = `
labels: {tier: etcd}
taints: [etcd:NoExecute]
startupTaints: [node.cilium.io/agent-not-ready:NoSchedule]
`

func main() {
	pool, err := nodemeta.Decode("pool.yaml", []byte(source))
	if err != nil {
		log.Fatal(err)
	}
	merged, err := nodemeta.Merge(pool)
	if err != nil {
		log.Fatal(err)
	}
	edited, result, err := kubeadm.Edit([]byte(config), merged, version.MustParse("1.34"), kubeadm.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, w := range result.Warnings {
		log.Print(w)
	}
	fmt.Print(string(edited))
}

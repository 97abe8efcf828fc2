package main

import (
	"fmt"
	"log"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/k3s"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

func main() {
	rancher := []byte(`{"node-label": ["cattle.io/os=linux"], "node-taint": ["gpu=true:NoSchedule"]}`)
	pool, err := nodemeta.Decode("pool.yaml", []byte("labels: {pool: gpu}\ntaints: [gpu=true:NoSchedule, spot:NoExecute]"))
	if err != nil {
		log.Fatal(err)
	}
	merged, err := nodemeta.Merge(pool)
	if err != nil {
		log.Fatal(err)
	}
	edited, _, err := k3s.EditDropIn(nil, merged, version.MustParse("1.34"), kubeletargs.Options{}, rancher)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(edited))
}

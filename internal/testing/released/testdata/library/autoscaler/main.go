package main

import (
	"fmt"
	"log"

	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/autoscaler"
)

func main() {
	source, err := nodemeta.Decode("pool.yaml", []byte(`
labels: {pool: ci}
taints: [pool=ci:NoSchedule]
startupTaints: [node.cilium.io/agent-not-ready:NoExecute]`))
	if err != nil {
		log.Fatal(err)
	}
	merged, err := nodemeta.Merge(source)
	if err != nil {
		log.Fatal(err)
	}
	hints, err := autoscaler.GCEEnvVars(merged)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(hints)
}

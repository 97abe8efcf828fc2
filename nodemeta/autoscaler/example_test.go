package autoscaler_test

import (
	"fmt"
	"log"
	"maps"
	"slices"

	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/autoscaler"
)

func Example() {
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
	tags, err := autoscaler.AWSTags(merged)
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range slices.Sorted(maps.Keys(tags)) {
		fmt.Println(name, "=", tags[name])
	}
	// Output:
	// k8s.io/cluster-autoscaler/node-template/label/pool = ci
	// k8s.io/cluster-autoscaler/node-template/taint/pool = ci:NoSchedule
}

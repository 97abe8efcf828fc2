package main

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

func main() {
	pool := must(nodemeta.Decode("pool.yaml", []byte("labels: [node-role.kubernetes.io/gpu]\ntaints: [gpu:NoExecute]")))
	node := &corev1.Node{}
	node.ResourceVersion = "1" // A real one comes from the API server.
	fmt.Println(must(nodesync.NewPlan(node, must(nodemeta.Merge(pool)), nodesync.Options{Owner: "pools.example.com"})))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

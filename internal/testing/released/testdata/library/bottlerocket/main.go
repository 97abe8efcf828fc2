package main

import (
	"fmt"
	"log"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/bottlerocket"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

func main() {
	userData := []byte(`[settings.kubernetes.node-labels]
"team" = "ml" # for the cost report
`)
	pool, err := nodemeta.Decode("pool.yaml", []byte("labels: {pool: gpu}\ntaints: [gpu=true:NoSchedule, gpu=true:NoExecute]"))
	if err != nil {
		log.Fatal(err)
	}
	merged, err := nodemeta.Merge(pool)
	if err != nil {
		log.Fatal(err)
	}
	edited, _, err := bottlerocket.Edit(userData, merged, version.MustParse("1.34"), kubeletargs.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(edited))
}

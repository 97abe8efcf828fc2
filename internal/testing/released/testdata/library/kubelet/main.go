package main

import (
	"fmt"
	"log"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/quote"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

func main() {
	cluster := must(nodemeta.Decode("cluster.yaml", []byte("labels: {tier: general}")))
	pool := must(nodemeta.Decode("pool.yaml", []byte("labels: {tier: gpu}\ntaints: [gpu:NoSchedule]")))
	merged := must(nodemeta.Merge(cluster, pool)) // A later source wins.

	existing := "--v=2 --register-with-taints=spot:NoSchedule --register-with-taints=old:NoSchedule"
	base := kubeletargs.Invocation{Args: must(quote.SplitExecStart(existing))}
	result := must(kubeletargs.Render(base, merged, version.MustParse("1.34"), kubeletargs.Options{}))

	fmt.Println("ExecStart=/usr/bin/kubelet", must(quote.JoinExecStart(result.Args)))
	for _, warning := range result.Warnings {
		fmt.Println("warning:", warning)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

package main

import (
	"fmt"
	"log"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/eks"
	"github.com/nodemark/nodemark/kubeletargs/nodeadm"
	"github.com/nodemark/nodemark/kubeletargs/quote"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

const userData = `apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  kubelet:
    flags:
      - --max-pods=58 # for the larger instances
      - --node-labels=team=ml
`

func main() {
	pool, err := nodemeta.Decode("pool.yaml", []byte("labels: {pool: gpu}\ntaints: [gpu=true:NoSchedule]"))
	check(err)
	merged, err := nodemeta.Merge(pool)
	check(err)
	minor := version.MustParse("1.32")

	edited, result, err := nodeadm.Edit([]byte(userData), merged, minor, kubeletargs.Options{})
	check(err)
	fmt.Print(string(edited))
	for _, warning := range result.Warnings {
		fmt.Println("warning:", warning)
	}

	extra, _, err := eks.ExtraArgs("--node-labels=team=ml", merged, minor, kubeletargs.Options{})
	check(err)
	line, err := quote.JoinShell([]string{"/etc/eks/bootstrap.sh", "prod", "--kubelet-extra-args", extra})
	check(err)
	fmt.Println(line)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

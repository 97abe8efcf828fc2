package terraform_test

import (
	"fmt"
	"testing"

	"github.com/nodemark/nodemark/internal/boot/tree"
	"github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/kubeletargs/boot/terraform/internal/eval"
)

// BenchmarkPools evaluates a root, which is the work of BenchmarkOpenTofu in internal/e2e, and also gives its Nodes.
func BenchmarkPools(b *testing.B) {
	for _, size := range []struct{ pools, perFile int }{{50, 50}, {500, 500}, {500, 50}} {
		root := files(boottest.TerraformPools(size.pools, size.perFile)).tree(asItIs)
		name := fmt.Sprintf("pools=%d/files=%d/", size.pools, size.pools/size.perFile)
		b.Run(name+"values", func(b *testing.B) {
			for b.Loop() {
				e, values := eval.New(eval.NewLoader(&tree.Tree{Search: tree.Search{FS: root.FS}})), 0
				e.Evaluate(eval.Root{Dir: "."}, func(output eval.Block) { values += output.Value.GetAttr("value").LengthInt() })
				check.Equal(b, values, size.pools)
			}
		})
		b.Run(name+"nodes", func(b *testing.B) {
			for b.Loop() {
				report, err := boot.PredictTree(root, boot.Options{})
				check.NoError(b, err)
				check.Equal(b, len(report.Nodes), size.pools)
			}
		})
	}
}

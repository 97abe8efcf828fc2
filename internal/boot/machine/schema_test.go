package machine_test

import (
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

func TestOnlyASchemaIsPassedOver(t *testing.T) {
	const (
		header     = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: a\n"
		definition = header + "spec:\n  example: --node-labels=a=b/c\n\n  nodeTaints: [a:Never]\n"
	)
	CheckPoolRows(t, []Row{
		{Name: "alone", File: definition},
		{Name: "the next document keeps its lines", File: definition + "---\nnode_taints: [a:Never]\n", Want: "[note Unread@10, warning Invalid@10]"},
		{Name: "the next spec is read", File: header + "---\nspec:\n  node_taints: [a:Never]\n", Want: "[note Unread@7, warning Invalid@7]"},
	})
	CheckRows(t, []Row{
		{Name: "in a script", File: "kubectl apply -f - <<E\n" + definition + "E\nkubelet --node-labels=a=b", Want: "kubelet@11 joins a=b"},
		{Name: "a template's condition stays whole", File: "#!/bin/sh\n" + header + "spec:\n  {{ if .A }}\nkubelet --node-labels=a=b\n{{ end }}\n",
			Want: "kubelet@8 unknown maybe a=b [note Unresolved@8]"},
	})
}

package placeholder_test

import (
	"testing"
	"text/template/parse"

	"github.com/nodemark/nodemark/internal/placeholder"
)

// FuzzGoExpressionsEndAsInGo holds the end of an expression to that which Go's own parser finds.
func FuzzGoExpressionsEndAsInGo(f *testing.F) {
	for _, inside := range []string{
		" .A ", " `{{ v1.id }}` ", ` "}}" `, ` "a\"}}" `, ` '}' `, ` '"' "}}" `, "/* it's }} */", "/*/ it's }} */", "-\n/* }} */ -", " f `a\n}}` ", " f\n.A ", ` "\\" `, ` "'" "}}" "'" `,
	} {
		f.Add(inside)
	}
	f.Fuzz(func(t *testing.T, inside string) {
		expression := "{{" + inside + "}}"
		tree := parse.New("")
		tree.Mode = parse.SkipFuncCheck | parse.ParseComments
		_, err := tree.Parse(expression+"x}}", "", "", map[string]*parse.Tree{})
		if err != nil || len(tree.Root.Nodes) != 2 || tree.Root.Nodes[1].String() != "x}}" {
			return
		}
		if kind := tree.Root.Nodes[0].Type(); kind != parse.NodeAction && kind != parse.NodeComment || int(tree.Root.Nodes[1].Position()) != len(expression) {
			return
		}
		for p := range placeholder.All(expression + "x}}") {
			if p.End == len(expression) && p.Start == 0 {
				return
			}
		}
		t.Errorf("%q is not one placeholder", expression)
	})
}

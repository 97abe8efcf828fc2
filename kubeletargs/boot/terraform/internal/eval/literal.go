package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/nodemark/nodemark/internal/text"
)

// Strings returns the literal texts of a file, other than those that describe something. Their escapes are
// decoded, since a comment in a quoted script ends at an escaped line break.
func (f *File) Strings() (texts []text.Text) {
	if f.body == nil {
		return nil
	}
	var description hcl.Range
	_ = hclsyntax.VisitAll(f.body, func(n hclsyntax.Node) hcl.Diagnostics { // The function returns none.
		switch n := n.(type) {
		case *hclsyntax.Attribute:
			if n.Name == "description" || n.Name == "error_message" {
				description = n.SrcRange
			}
		case *hclsyntax.LiteralValueExpr:
			if n.Val.Type() == cty.String && !description.Overlaps(n.SrcRange) {
				texts = append(texts, text.Align(n.Val.AsString(), f.at(n.SrcRange)))
			}
		}
		return nil
	})
	return texts
}

// A Field is an attribute or a key of a file, with as much of its value as is written there.
type Field struct {
	Name  text.Text
	Value cty.Value
}

// Fields returns those of a file whose names are wanted, in order, and none that stands in another of them.
func (e *Evaluator) Fields(f *File, isWanted func(name string) bool) (fields []Field) {
	if f.body == nil {
		return nil
	}
	var found []attribute
	add := func(name string, at hcl.Range, value hclsyntax.Expression) {
		if isWanted(name) {
			found = append(found, attribute{value, f, text.Align(name, f.at(at))})
		}
	}
	_ = hclsyntax.VisitAll(f.body, func(n hclsyntax.Node) hcl.Diagnostics { // The function returns none.
		switch n := n.(type) {
		case *hclsyntax.Attribute:
			add(n.Name, n.NameRange, n.Expr)
		case *hclsyntax.ObjectConsExpr:
			for _, item := range n.Items {
				add(hcl.ExprAsKeyword(item.KeyExpr), item.KeyExpr.Range(), item.ValueExpr)
			}
		}
		return nil
	})
	slices.SortFunc(found, func(a, b attribute) int { return a.expression.Range().Start.Byte - b.expression.Range().Start.Byte })
	done := 0
	for _, a := range found {
		if at := a.expression.Range(); at.Start.Byte >= done {
			done = at.End.Byte
			fields = append(fields, Field{a.name, e.attribute(a, env{})})
		}
	}
	return fields
}

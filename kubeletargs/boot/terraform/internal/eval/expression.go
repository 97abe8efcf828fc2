package eval

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
)

// An env is where an expression stands.
type env struct {
	// scope is nil in a template, which sees only its own variables.
	scope     *scope
	variables cty.Value
	file      *File
	names     *binding
}

// A binding is a name that a loop, a block or a template gives a value, before those of outer.
type binding struct {
	name  string
	value cty.Value
	outer *binding
}

func (in env) with(name string, value cty.Value) env {
	in.names = &binding{name, value, in.names}
	return in
}

// mostDepth bounds how many expressions, through all references, may wait for one another.
const mostDepth = 1000

// fail returns the value of an expression that Terraform would refuse.
func (e *Evaluator) fail() cty.Value {
	e.failures++
	return cty.DynamicVal
}

// unknown returns the value of an expression that cannot be told, and that Terraform may yet refuse.
func (e *Evaluator) unknown() cty.Value {
	e.doubts++
	return cty.DynamicVal
}

// checked returns what HCL has made of an expression.
func (e *Evaluator) checked(v cty.Value, diagnostics hcl.Diagnostics) cty.Value {
	if diagnostics.HasErrors() {
		return e.fail()
	}
	return v
}

func (e *Evaluator) attribute(a attribute, in env) cty.Value {
	in.file = a.file
	return e.value(a.expression, in)
}

// value evaluates an expression. HCL would do so too, but could keep no hole, no origin and no budget.
func (e *Evaluator) value(x hclsyntax.Expression, in env) cty.Value {
	at := in.file.at(x.Range())
	e.at = at
	if e.depth > mostDepth {
		e.Limits.RefuseDepth(at, mostDepth)
	}
	if !e.Limits.Charge(limit.Step, 1, at) {
		return cty.DynamicVal
	}
	e.depth++
	v := e.evaluate(x, in, at)
	e.depth--
	if e.Limits.Refused() {
		return cty.DynamicVal
	}
	return v
}

func (e *Evaluator) evaluate(x hclsyntax.Expression, in env, at text.Text) cty.Value {
	switch x := x.(type) {
	case *hclsyntax.LiteralValueExpr:
		return e.literal(x.Val, at)
	case *hclsyntax.ParenthesesExpr:
		return e.value(x.Expression, in)
	case *hclsyntax.TemplateWrapExpr:
		return e.value(x.Wrapped, in)
	case *hclsyntax.TemplateExpr:
		if x.IsStringLiteral() {
			return e.value(x.Parts[0], in)
		}
		parts := make([]string, len(x.Parts))
		for i, part := range x.Parts {
			parts[i] = e.part(e.value(part, in), part, in)
		}
		return e.concatenate(parts, at)
	case *hclsyntax.TemplateJoinExpr:
		return e.Join("", e.value(x.Tuple, in), at)
	case *hclsyntax.ScopeTraversalExpr:
		return e.reference(x.Traversal, in)
	case *hclsyntax.RelativeTraversalExpr:
		return e.traverse(e.value(x.Source, in), x.Traversal)
	case *hclsyntax.IndexExpr:
		return e.index(e.value(x.Collection, in), e.value(x.Key, in))
	case *hclsyntax.UnaryOpExpr:
		return e.operate(x.Op, e.value(x.Val, in))
	case *hclsyntax.BinaryOpExpr:
		return e.binary(x, in)
	case *hclsyntax.ConditionalExpr:
		return e.conditional(x, in, at)
	case *hclsyntax.FunctionCallExpr:
		return e.call(x, in, at)
	}
	v := e.collection(x, in)
	e.measure(v)
	return v
}

func (e *Evaluator) literal(v cty.Value, at text.Text) cty.Value {
	if !IsString(v) {
		e.measure(v)
		return v
	}
	if e.origins[idOf(v.AsString())] != nil {
		return v
	}
	return e.newString(v.AsString(), nil, func() text.Text { return at })
}

// spellingOf returns how a message shows an expression whose value is unknown: by its names, if it has only those.
func spellingOf(x hclsyntax.Expression) string {
	reference, ok := x.(*hclsyntax.ScopeTraversalExpr)
	if !ok || len(reference.Traversal) == 1 {
		return "${…}"
	}
	names := []string{reference.Traversal.RootName()}
	for _, step := range reference.Traversal[1:] {
		if name, ok := step.(hcl.TraverseAttr); ok {
			names = append(names, name.Name)
		}
	}
	return "${" + strings.Join(names, ".") + "}"
}

// part is interpolate for the value of an expression.
func (e *Evaluator) part(v cty.Value, x hclsyntax.Expression, in env) string {
	if IsString(v) {
		return v.AsString()
	}
	return e.interpolate(v, spellingOf(x), in.file.at(x.Range()))
}

// interpolate returns a value as a part of a string.
func (e *Evaluator) interpolate(v cty.Value, spelling string, at text.Text) string {
	if IsString(v) {
		return v.AsString()
	}
	switch converted, err := convert.Convert(v, cty.String); {
	case !v.IsKnown():
		e.unknown() // It may be null.
	case err != nil || v.IsNull():
		e.fail()
	default:
		return converted.AsString()
	}
	hole := e.String(text.At(at.Place(), e.Hole(spelling)))
	if !IsString(hole) {
		return ""
	}
	return hole.AsString()
}

// reference returns the value that some names stand for.
func (e *Evaluator) reference(names hcl.Traversal, in env) cty.Value {
	for b := in.names; b != nil; b = b.outer {
		e.Limits.Charge(limit.Copied, 1, text.Text{})
		if b.name == names.RootName() {
			return e.traverse(b.value, names[1:])
		}
	}
	if in.scope == nil {
		return e.traverse(e.variableOf(in.variables, names.RootName()), names[1:])
	}
	return e.traverse(in.scope.resolve(names))
}

func (e *Evaluator) traverse(v cty.Value, steps hcl.Traversal) cty.Value {
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			if IsList(v) {
				return e.fail()
			}
			v = e.index(v, cty.StringVal(step.Name))
		case hcl.TraverseIndex:
			v = e.index(v, step.Key)
		default:
			return e.unknown()
		}
	}
	return v
}

func (e *Evaluator) index(collection, key cty.Value) cty.Value {
	if !collection.IsKnown() || !e.measure(key) || e.isOpen(collection) {
		return e.unknown()
	}
	return e.checked(hcl.Index(collection, key, nil))
}

func (e *Evaluator) binary(x *hclsyntax.BinaryOpExpr, in env) cty.Value {
	left := e.value(x.LHS, in)
	if x.Op == hclsyntax.OpLogicalAnd && left.RawEquals(cty.False) || x.Op == hclsyntax.OpLogicalOr && left.RawEquals(cty.True) {
		return left
	}
	right := e.value(x.RHS, in)
	isEquality := x.Op == hclsyntax.OpEqual || x.Op == hclsyntax.OpNotEqual
	// A value with holes is not null either.
	if isEquality && left.IsKnown() && right.IsKnown() && (left.IsNull() || right.IsNull()) {
		return cty.BoolVal((left.IsNull() == right.IsNull()) == (x.Op == hclsyntax.OpEqual))
	}
	return e.operate(x.Op, left, right)
}

func (e *Evaluator) operate(op *hclsyntax.Operation, operands ...cty.Value) cty.Value {
	for _, operand := range operands {
		if !e.measure(operand) {
			return e.unknown()
		}
	}
	return e.callCty(op.Impl, operands)
}

package eval

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/nodemark/nodemark/internal/text"
)

func (e *Evaluator) conditional(x *hclsyntax.ConditionalExpr, in env, at text.Text) cty.Value {
	test := e.truth(e.value(x.Condition, in))
	if !test.IsKnown() {
		ifTrue, _ := e.untaken(x.TrueResult, in)
		ifFalse, _ := e.untaken(x.FalseResult, in)
		return e.either(ifTrue, ifFalse, at)
	}
	taken, other := x.TrueResult, x.FalseResult
	if test.False() {
		taken, other = other, taken
	}
	v := e.value(taken, in)
	if IsString(v) || !v.IsKnown() {
		return v
	}
	// The other arm still has a say in the type.
	if otherValue, fails := e.untaken(other, in); !fails {
		return e.unify(v, []cty.Value{otherValue})
	}
	return v
}

// untaken evaluates an arm whose failure need not be that of its expression.
func (e *Evaluator) untaken(x hclsyntax.Expression, in env) (v cty.Value, fails bool) {
	before := e.risks
	v = e.value(x, in)
	fails = e.failures > before.failures
	e.risks = before
	return v, fails
}

// unify gives a value the type that it has in common with others.
func (e *Evaluator) unify(v cty.Value, others []cty.Value) cty.Value {
	var types []cty.Type
	for i, each := range append([]cty.Value{v}, others...) {
		each = e.veil(each)
		switch {
		case !e.chargePairs(each):
			return cty.DynamicVal
		case i > 0 && !each.IsKnown() && each.Type() == cty.DynamicPseudoType:
			e.unknown() // The types may have nothing in common.
			return onlyStrings(v)
		case !each.IsNull() || each.Type() != cty.DynamicPseudoType:
			types = append(types, each.Type())
		}
	}
	if v.IsNull() || len(types) < 2 {
		return v
	}
	common, _ := convert.UnifyUnsafe(types)
	if common == cty.NilType && e.measure(cty.TupleVal(append(others, v))) {
		return e.fail()
	}
	if common == cty.NilType || common.HasDynamicTypes() && !e.measure(cty.TupleVal(append(others, v))) {
		return onlyStrings(v)
	}
	return e.convertTo(v, common)
}

// onlyStrings returns a value of a type that cannot be told, without the numbers and booleans that may have become strings.
func onlyStrings(v cty.Value) cty.Value {
	if IsMap(v) || IsList(v) {
		return MapParts(v, onlyStrings)
	}
	if IsString(v) || v.IsNull() {
		return v
	}
	return cty.DynamicVal
}

// truth returns a condition as true, false or unknown.
func (e *Evaluator) truth(v cty.Value) cty.Value {
	if !e.measure(v) {
		return e.unknown()
	}
	test, ok := e.convert(v, cty.Bool)
	if !ok || test.IsNull() {
		return e.fail()
	}
	return test
}

// either returns what is one of two values. Of two strings, that is both, under a condition.
func (e *Evaluator) either(first, second cty.Value, at text.Text) cty.Value {
	isText := func(v cty.Value) bool { return IsString(v) || !v.IsKnown() }
	switch {
	case IsString(first) && first.RawEquals(second):
		return first
	case !isText(first) || !isText(second) || !first.IsKnown() && !second.IsKnown():
		return cty.DynamicVal
	}
	opens, divides, closes := e.NewCondition()
	return e.concatenate([]string{opens, e.interpolate(first, "${…}", at), divides, e.interpolate(second, "${…}", at), closes}, at)
}

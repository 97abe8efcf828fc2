package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// collection evaluates the expressions that make lists and maps.
func (e *Evaluator) collection(x hclsyntax.Expression, in env) cty.Value {
	switch x := x.(type) {
	case *hclsyntax.TupleConsExpr:
		items := make([]cty.Value, len(x.Exprs))
		for i, item := range x.Exprs {
			items[i] = e.value(item, in)
		}
		return cty.TupleVal(items)
	case *hclsyntax.ObjectConsExpr:
		fields := map[string]cty.Value{}
		for _, item := range x.Items {
			key := e.key(e.value(item.KeyExpr, in), item.KeyExpr, in)
			delete(fields, key) // The later key has the origin.
			fields[key] = e.value(item.ValueExpr, in)
		}
		return cty.ObjectVal(fields)
	case *hclsyntax.ObjectConsKeyExpr:
		if name := hcl.ExprAsKeyword(x.Wrapped); name != "" && !x.ForceNonLiteral {
			return e.String(text.Align(name, in.file.at(x.Range())))
		}
		return e.value(x.Wrapped, in)
	case *hclsyntax.ForExpr:
		return e.loop(x, in)
	case *hclsyntax.SplatExpr:
		return e.splat(x, in)
	case *hclsyntax.AnonSymbolExpr:
		return e.reference(hcl.Traversal{hcl.TraverseRoot{Name: splatItem}}, in)
	}
	return e.unknown()
}

// key returns a value as the key of a map, which it opens if it has a hole.
func (e *Evaluator) key(v cty.Value, x hclsyntax.Expression, in env) string {
	key := e.part(v, x, in)
	e.hasOpened = e.hasOpened || placeholder.HasToken(key)
	return key
}

// An element is one key and value of a collection.
type element struct{ key, value cty.Value }

// elements returns those that a collection is seen to have, and reports whether it may have more.
func (e *Evaluator) elements(v cty.Value) (elements []element, isOpen bool) {
	if !IsMap(v) && !IsList(v) || !v.Length().IsKnown() {
		if v.IsKnown() && !isPartial(v) && !IsList(v) {
			e.fail()
		} else {
			e.unknown()
		}
		return nil, true
	}
	if !e.Limits.Charge(limit.Step, v.LengthInt(), text.Text{}) {
		return nil, true
	}
	for key, value := range v.Elements() {
		if isRest(key) || isRest(value) {
			isOpen = true
		} else {
			elements = append(elements, element{key, value})
		}
	}
	if isOpen && IsList(v) {
		for i := range elements {
			elements[i].key = cty.DynamicVal
		}
	}
	return elements, isOpen
}

// loop evaluates a for expression. An element that it may or may not have opens the result.
func (e *Evaluator) loop(x *hclsyntax.ForExpr, in env) cty.Value {
	source := e.value(x.CollExpr, in)
	elements, isOpen := e.elements(source)
	// The order of keys that have holes is not known, and two of them may be the same.
	isOpen = isOpen || e.isOpen(source)
	if len(elements) == 0 && x.CondExpr != nil {
		// HCL tries the condition even so.
		doubts := e.doubts
		e.truth(e.value(x.CondExpr, in.with(x.ValVar, cty.DynamicVal).with(x.KeyVar, cty.DynamicVal)))
		e.doubts = doubts
	}
	var items []cty.Value
	groups := map[string][]cty.Value{}
	for _, each := range elements {
		round := in.with(x.ValVar, each.value)
		if x.KeyVar != "" {
			round = round.with(x.KeyVar, each.key)
		}
		if x.CondExpr != nil {
			if test := e.truth(e.value(x.CondExpr, round)); !test.RawEquals(cty.True) {
				isOpen = isOpen || !test.IsKnown()
				continue
			}
		}
		value := e.value(x.ValExpr, round)
		if x.KeyExpr == nil {
			items = append(items, value)
			continue
		}
		key := e.key(e.value(x.KeyExpr, round), x.KeyExpr, in)
		groups[key] = append(groups[key], value)
	}
	if isOpen {
		e.unknown() // Any other element may fail.
	}
	switch {
	case isOpen && len(items)+len(groups) == 0:
		return cty.DynamicVal
	case x.KeyExpr != nil:
		return e.grouped(groups, x.Group, isOpen)
	case isOpen:
		return e.openList(items)
	}
	return cty.TupleVal(items)
}

// grouped returns the map of a for expression, which has lists if it is told to group.
func (e *Evaluator) grouped(groups map[string][]cty.Value, asLists, isOpen bool) cty.Value {
	fields := map[string]cty.Value{}
	for key, values := range groups {
		switch {
		case asLists && isOpen:
			fields[key] = e.openList(values)
		case asLists:
			fields[key] = cty.TupleVal(values)
		case len(values) > 1:
			return e.fail()
		default:
			fields[key] = values[0]
		}
	}
	if isOpen {
		e.openMap(fields)
	}
	return cty.ObjectVal(fields)
}

// splatItem is the name of the present item of a splat. No file can spell it.
const splatItem = "*"

func (e *Evaluator) splat(x *hclsyntax.SplatExpr, in env) cty.Value {
	source := e.value(x.Source, in)
	switch {
	case !source.IsKnown() || isPartial(source):
		return e.unknown()
	case source.IsNull():
		if source.Type().IsListType() || source.Type().IsSetType() || source.Type().IsTupleType() {
			return e.fail()
		}
		return cty.EmptyTupleVal
	case !IsList(source):
		source = cty.TupleVal([]cty.Value{source})
	}
	elements, isOpen := e.elements(source)
	items := make([]cty.Value, len(elements))
	for i, each := range elements {
		items[i] = e.value(x.Each, in.with(splatItem, each.value))
	}
	switch {
	case isOpen:
		return e.openList(items)
	case !source.Type().IsTupleType() && len(items) > 0 && e.measure(cty.TupleVal(items)) && cty.CanListVal(items):
		return cty.ListVal(items)
	}
	return cty.TupleVal(items)
}

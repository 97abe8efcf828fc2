package eval

import (
	"maps"
	"math"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
)

// An instance is one of those that count or for_each makes of a block.
type instance struct {
	in       env
	key      string
	standing standing
	// scope is that of a called module.
	scope *scope
}

// A standing says whether Terraform makes an instance.
type standing int

const (
	isMade standing = iota
	// isUnknown stands for any number of instances whose keys cannot be told.
	isUnknown
	// isSupposed stands for those that other values would make, since these make none.
	isSupposed
)

// instances returns those of a block. There is always one, unless the evaluation has been refused.
func (s *scope) instances(b *block) []instance {
	e, in := s.e, env{scope: s}
	name, keyName := "each", "key"
	var elements []element
	var isOpen bool
	if a, ok := b.attributes["for_each"]; ok {
		elements, isOpen = e.forEach(e.attribute(a, in))
	} else if a, ok := b.attributes["count"]; ok {
		name, keyName = "count", "index"
		elements, isOpen = e.count(e.convertTo(e.attribute(a, in), cty.Number))
	} else {
		return []instance{{in: in}}
	}
	if !e.Limits.Charge(limit.Record, len(elements), b.at) {
		return nil
	}
	with := func(key, value cty.Value) env {
		return in.with(name, cty.ObjectVal(map[string]cty.Value{keyName: key, "value": value}))
	}
	var instances []instance
	for _, each := range elements {
		made := instance{in: with(each.key, each.value), standing: isMade}
		if isPartial(each.key) || !each.key.IsKnown() {
			made.standing = isUnknown
		} else if IsString(each.key) {
			made.key = each.key.AsString()
		}
		instances = append(instances, made)
	}
	if isOpen {
		return append(instances, instance{in: with(cty.DynamicVal, cty.DynamicVal), standing: isUnknown})
	}
	if len(instances) == 0 {
		return []instance{{in: with(cty.DynamicVal, cty.DynamicVal), standing: isSupposed}}
	}
	return instances
}

// forEach returns the elements of a map, or of a set, each of whose items is its own key.
func (e *Evaluator) forEach(v cty.Value) ([]element, bool) {
	elements, isOpen := e.elements(v)
	if IsList(v) {
		for i, each := range elements {
			elements[i].key = each.value
		}
	}
	return elements, isOpen
}

func (e *Evaluator) count(v cty.Value) (elements []element, isOpen bool) {
	if !v.IsKnown() || v.IsNull() {
		return nil, true
	}
	n, _ := v.AsBigFloat().Int64()
	if !e.Limits.Charge(limit.Record, int(max(0, min(n, math.MaxInt32))), e.at) {
		return nil, false
	}
	for i := range n {
		elements = append(elements, element{cty.NumberIntVal(i), cty.DynamicVal})
	}
	return elements, false
}

// metaArguments are what Terraform itself reads of a block at the top of a file.
var metaArguments = []string{"count", "for_each", "depends_on", "provider", "providers", "description", "lifecycle", "connection"}

// body returns a block as a plan has it: an object of its attributes, with a list for each type of nested block.
func (e *Evaluator) body(b *block, in env, except []string) map[string]cty.Value {
	fields := map[string]cty.Value{}
	for _, name := range slices.Sorted(maps.Keys(b.attributes)) {
		if a := b.attributes[name]; !slices.Contains(except, name) {
			fields[e.keyOf(a.name)] = e.attribute(a, in)
		}
	}
	lists := map[string][]cty.Value{}
	for _, nested := range b.blocks {
		name := e.keyOf(text.Align(nested.fieldName(), nested.at))
		switch {
		case slices.Contains(except, name):
		case nested.kind == "dynamic":
			lists[name] = append(lists[name], e.dynamic(nested, in)...)
		default:
			lists[name] = append(lists[name], cty.ObjectVal(e.body(nested, in, nil)))
		}
	}
	for name, list := range lists {
		fields[name] = cty.TupleVal(list)
	}
	return fields
}

// keyOf returns a text as a key that keeps its origin.
func (e *Evaluator) keyOf(t text.Text) string {
	if v := e.String(t); IsString(v) {
		return v.AsString()
	}
	return t.String()
}

// dynamic returns the blocks of a dynamic one. For those that cannot be told it has one with [MaybeKey].
func (e *Evaluator) dynamic(b *block, in env) (blocks []cty.Value) {
	i := slices.IndexFunc(b.blocks, func(nested *block) bool { return nested.kind == "content" })
	source, ok := b.attributes["for_each"]
	if i < 0 || !ok {
		return nil
	}
	iterator := b.fieldName()
	if a, ok := b.attributes["iterator"]; ok {
		iterator = hcl.ExprAsKeyword(a.expression)
	}
	content := func(each element) map[string]cty.Value {
		return e.body(b.blocks[i], in.with(iterator, cty.ObjectVal(map[string]cty.Value{"key": each.key, "value": each.value})), nil)
	}
	elements, isOpen := e.elements(e.attribute(source, in))
	for _, each := range elements {
		if !e.Limits.Refused() {
			blocks = append(blocks, cty.ObjectVal(content(each)))
		}
	}
	if isOpen && !e.Limits.Refused() {
		fields := content(element{cty.DynamicVal, cty.DynamicVal})
		fields[MaybeKey] = cty.True
		blocks = append(blocks, cty.ObjectVal(fields))
	}
	return blocks
}

package eval

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
)

// convertTo gives a value a type. One with holes keeps its shape, and only its parts are converted.
func (e *Evaluator) convertTo(v cty.Value, to cty.Type) cty.Value {
	if to == cty.DynamicPseudoType || isRest(v) || isPartial(v) && to == cty.String {
		return v
	}
	if e.measure(v) {
		converted, ok := e.convert(v, to)
		if !ok {
			return e.fail()
		}
		return converted
	}
	e.unknown()
	switch {
	case e.Limits.Refused():
	case !v.IsKnown():
		return cty.UnknownVal(to.WithoutOptionalAttributesDeep())
	case IsList(v) && (to.IsListType() || to.IsSetType()), IsMap(v) && to.IsMapType():
		common := commonType(to, v)
		v = MapParts(v, func(part cty.Value) cty.Value { return e.convertTo(part, common) })
		if to.IsSetType() {
			return e.filterOpen("toset", v)
		}
		return v
	case IsList(v) && to.IsTupleType() && v.LengthInt() == to.Length():
		types := to.TupleElementTypes()
		return MapParts(v, func(item cty.Value) cty.Value {
			item = e.convertTo(item, types[0])
			types = types[1:]
			return item
		})
	case IsMap(v) && to.IsObjectType():
		return e.convertObject(v, to)
	}
	return cty.DynamicVal
}

// commonType returns that of the items of a collection type. Where that is any, one string among the items makes all strings.
func commonType(collection cty.Type, v cty.Value) cty.Type {
	if collection.ElementType() == cty.DynamicPseudoType {
		for _, item := range v.Elements() {
			if item.Type() == cty.String && !isRest(item) {
				return cty.String
			}
		}
	}
	return collection.ElementType()
}

func (e *Evaluator) convertObject(v cty.Value, to cty.Type) cty.Value {
	given, fields := v.AsValueMap(), map[string]cty.Value{}
	isOpen := e.isOpen(v)
	for name, fieldType := range to.AttributeTypes() {
		field, isGiven := given[name]
		switch {
		case isOpen:
			fields[name] = cty.DynamicVal
		case isGiven:
			fields[name] = e.convertTo(field, fieldType)
		default:
			fields[name] = cty.NullVal(fieldType.WithoutOptionalAttributesDeep())
		}
	}
	return cty.ObjectVal(fields)
}

// convert is cty's for a value that has been measured. To give a collection one type, it compares
// the type of each item with that of each other.
func (e *Evaluator) convert(v cty.Value, to cty.Type) (cty.Value, bool) {
	if to == cty.DynamicPseudoType || v.Type().Equals(to) {
		return v, true
	}
	if !e.chargePairs(v) {
		return cty.DynamicVal, true
	}
	converted, err := convert.Convert(v, to)
	if err != nil {
		return cty.DynamicVal, false
	}
	if e.measure(converted) || !e.Limits.Refused() {
		return converted, true
	}
	return cty.DynamicVal, true
}

// chargePairs charges for each pair of items in a collection and in those inside it.
func (e *Evaluator) chargePairs(v cty.Value) bool {
	if IsMap(v) || IsList(v) {
		e.Limits.Charge(limit.Copied, 4*v.LengthInt()*v.LengthInt(), text.Text{})
		for _, item := range v.Elements() {
			if !e.chargePairs(item) {
				break
			}
		}
	}
	return !e.Limits.Refused()
}

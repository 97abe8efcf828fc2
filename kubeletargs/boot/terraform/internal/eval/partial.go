package eval

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nodemark/nodemark/internal/text"
)

// callWithHoles calls a function of the library on arguments that are not all known. Those that
// only pass text and items on keep what is known. The others get their arguments veiled.
func (e *Evaluator) callWithHoles(c functionCall) cty.Value {
	if e.Limits.Refused() {
		return cty.DynamicVal
	}
	first := c.argument(0)
	switch c.name {
	case "merge":
		return e.mergeOpen(c.arguments)
	case "concat", "flatten":
		return e.concatOpen(c)
	case "compact", "distinct", "sort":
		return e.filterOpen(c.name, first)
	case "split":
		return e.splitOpen(c)
	case "format", "formatlist", "jsonencode", "yamlencode":
		return e.writeOpen(c)
	case "indent", "chomp", "trimspace":
		// These change only white space, which no token has.
		if isPartial(c.argument(len(c.arguments)-1)) && (c.name != "indent" || e.measure(first)) {
			return e.callLibrary(c)
		}
	case "element", "values", "reverse", "coalescelist":
		// These look at no item.
		if !slices.ContainsFunc(c.arguments, func(v cty.Value) bool { return !v.IsKnown() || isPartial(v) || e.isOpen(v) }) {
			return e.callLibrary(c)
		}
	case "keys", "zipmap", "slice", "chunklist":
		for i, argument := range c.arguments {
			c.arguments[i] = e.veil(argument)
		}
		before := e.failures
		v := e.callLibrary(c)
		e.failures = before // A type that we cannot tell may be the cause.
		return v
	}
	return cty.DynamicVal
}

func (e *Evaluator) mergeOpen(arguments []cty.Value) cty.Value {
	fields := map[string]cty.Value{}
	for _, argument := range arguments {
		if !argument.IsKnown() || isPartial(argument) {
			e.openMap(fields)
		} else if IsMap(argument) {
			for key, value := range argument.Elements() {
				delete(fields, key.AsString()) // The later key has the origin.
				fields[key.AsString()] = value
			}
		}
	}
	return cty.ObjectVal(fields)
}

func (e *Evaluator) concatOpen(c functionCall) cty.Value {
	var items []cty.Value
	var add func(v cty.Value, depth int)
	add = func(v cty.Value, depth int) {
		isUnpacked := depth == 0 || c.name == "flatten"
		switch {
		case isUnpacked && (!v.IsKnown() && !v.Type().IsPrimitiveType() || IsList(v) && !v.Length().IsKnown()):
			e.hasOpened = true
			items = append(items, cty.StringVal(rest))
		case isUnpacked && IsList(v):
			for _, item := range v.Elements() {
				add(item, depth+1)
			}
		default:
			items = append(items, v)
		}
	}
	for _, argument := range c.arguments {
		add(argument, 0)
	}
	return cty.TupleVal(items)
}

// filterOpen is compact, distinct, sort and toset. An item with a hole leaves the number and the order of all in doubt.
func (e *Evaluator) filterOpen(name string, list cty.Value) cty.Value {
	elements, isOpen := e.elements(list)
	if !IsList(list) {
		return cty.DynamicVal
	}
	var items []cty.Value
	seen := map[string]bool{}
	for _, each := range elements {
		item := each.value
		if name == "compact" || name == "sort" {
			item = e.convertTo(item, cty.String)
		}
		isRepeat := name != "compact" && name != "sort" && IsString(item) && seen[item.AsString()]
		switch {
		case !item.IsKnown() || isPartial(item) && mayBeEmpty(item):
			isOpen = true
		case name == "compact" && (item.IsNull() || mayBeEmpty(item)), isRepeat:
		case IsString(item):
			seen[item.AsString()] = true
			items = append(items, item)
		default:
			items = append(items, item)
		}
	}
	if name == "sort" || name == "toset" {
		slices.SortStableFunc(items, func(a, b cty.Value) int {
			return strings.Compare(strings.Join(Strings(a), ""), strings.Join(Strings(b), ""))
		})
	}
	if isOpen || name != "compact" {
		return e.openList(items)
	}
	return cty.TupleVal(items)
}

// splitOpen takes each hole for one item or more.
func (e *Evaluator) splitOpen(c functionCall) cty.Value {
	separator, s := c.argument(0), c.argument(1)
	isPunctuation := IsString(separator) && len(separator.AsString()) == 1 && strings.ContainsAny(separator.AsString(), ",;: \n")
	if !isPunctuation || !isPartial(s) || strings.Contains(s.AsString(), statementStart) {
		return cty.DynamicVal
	}
	list := e.callLibrary(c)
	if !IsList(list) {
		return cty.DynamicVal
	}
	return e.openList(list.AsValueSlice())
}

// plainVerbs matches a format that puts its arguments in as they are.
var plainVerbs = regexp.MustCompile(`^(?:[^%]|%[sv%])*$`)

// writeOpen calls a function that writes values as text, with a hole for each unknown one.
func (e *Evaluator) writeOpen(c functionCall) cty.Value {
	isFormat := strings.HasPrefix(c.name, "format")
	if isFormat && (!IsString(c.argument(0)) || !plainVerbs.MatchString(c.arguments[0].AsString())) {
		return cty.DynamicVal
	}
	for i, argument := range c.arguments {
		if c.name == "formatlist" && (!argument.IsKnown() || e.isOpen(argument)) || !isFormat && !argument.IsKnown() {
			return cty.DynamicVal
		}
		c.arguments[i] = e.withHoles(argument, c.at)
	}
	before := e.failures
	v := e.callLibrary(c)
	e.failures = before
	return v
}

// withHoles returns a value with a hole in the place of each part that is unknown.
func (e *Evaluator) withHoles(v cty.Value, at text.Text) cty.Value {
	switch {
	case !v.IsKnown():
		return cty.StringVal(e.interpolate(v, "${…}", at))
	case IsMap(v), IsList(v):
		return MapParts(v, func(part cty.Value) cty.Value { return e.withHoles(part, at) })
	}
	return v
}

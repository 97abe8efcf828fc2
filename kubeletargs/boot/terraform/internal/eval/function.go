package eval

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// library has the functions that Terraform takes from cty as they are.
var library = map[string]function.Function{
	"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "chomp": stdlib.ChompFunc, "chunklist": stdlib.ChunklistFunc,
	"coalescelist": stdlib.CoalesceListFunc, "compact": stdlib.CompactFunc, "concat": stdlib.ConcatFunc, "contains": stdlib.ContainsFunc,
	"csvdecode": stdlib.CSVDecodeFunc, "distinct": stdlib.DistinctFunc, "element": stdlib.ElementFunc, "flatten": stdlib.FlattenFunc,
	"floor": stdlib.FloorFunc, "format": stdlib.FormatFunc, "formatlist": stdlib.FormatListFunc, "indent": stdlib.IndentFunc,
	"jsondecode": stdlib.JSONDecodeFunc, "jsonencode": stdlib.JSONEncodeFunc, "keys": stdlib.KeysFunc, "lower": stdlib.LowerFunc,
	"max": stdlib.MaxFunc, "merge": stdlib.MergeFunc, "min": stdlib.MinFunc, "range": stdlib.RangeFunc, "regex": stdlib.RegexFunc,
	"regexall": stdlib.RegexAllFunc, "reverse": stdlib.ReverseListFunc, "setintersection": stdlib.SetIntersectionFunc,
	"setproduct": stdlib.SetProductFunc, "setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc, "signum": stdlib.SignumFunc,
	"slice": stdlib.SliceFunc, "sort": stdlib.SortFunc, "split": stdlib.SplitFunc, "strrev": stdlib.ReverseFunc, "substr": stdlib.SubstrFunc,
	"title": stdlib.TitleFunc, "trim": stdlib.TrimFunc, "trimprefix": stdlib.TrimPrefixFunc, "trimspace": stdlib.TrimSpaceFunc,
	"trimsuffix": stdlib.TrimSuffixFunc, "upper": stdlib.UpperFunc, "values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc,
	"yamldecode": ctyyaml.YAMLDecodeFunc, "yamlencode": ctyyaml.YAMLEncodeFunc,
}

// A functionCall is a function's name and arguments, and where it is called.
type functionCall struct {
	name      string
	arguments []cty.Value
	in        env
	at        text.Text
}

func (e *Evaluator) call(x *hclsyntax.FunctionCallExpr, in env, at text.Text) cty.Value {
	c := functionCall{name: strings.TrimPrefix(x.Name, "core::"), in: in, at: at}
	if c.name == "try" || c.name == "can" {
		return e.attempt(c.name, x, in)
	}
	for _, argument := range x.Args {
		c.arguments = append(c.arguments, e.value(argument, in))
	}
	if last := len(c.arguments) - 1; x.ExpandFinal {
		elements, isOpen := e.elements(c.arguments[last])
		c.arguments = c.arguments[:last]
		for _, each := range elements {
			c.arguments = append(c.arguments, each.value)
		}
		if isOpen && c.name != "merge" && c.name != "concat" {
			return e.unknown()
		}
		if isOpen {
			c.arguments = append(c.arguments, cty.DynamicVal)
		}
	}
	e.at = at
	if v, isOwn := e.callOwn(c); isOwn {
		return v
	}
	if _, isKnown := library[c.name]; !isKnown {
		return e.unknown()
	}
	if e.measure(cty.TupleVal(c.arguments)) {
		return e.callLibrary(c)
	}
	e.unknown() // What is unknown may be of the wrong type.
	return e.callWithHoles(c)
}

// attempt is try and can, which must tell an expression that fails from one that may.
func (e *Evaluator) attempt(name string, x *hclsyntax.FunctionCallExpr, in env) cty.Value {
	for _, argument := range x.Args {
		before := e.risks
		v := e.value(argument, in)
		fails, mayFail := e.failures > before.failures, e.doubts > before.doubts
		e.risks = before
		switch {
		case mayFail || x.ExpandFinal:
			return e.unknown()
		case name == "can":
			return cty.BoolVal(!fails)
		case !fails:
			return v
		}
	}
	return e.fail()
}

// callLibrary calls a function of cty's, once its result is sure to be of a size that the budget allows.
func (e *Evaluator) callLibrary(c functionCall) cty.Value {
	if !e.chargeCall(c) {
		return e.unknown()
	}
	return e.traced(e.callCty(library[c.name], c.arguments), c.arguments, c.at)
}

// callCty converts the arguments as HCL does, and calls a function.
func (e *Evaluator) callCty(f function.Function, arguments []cty.Value) cty.Value {
	parameters, converted := f.Params(), make([]cty.Value, len(arguments))
	for i, argument := range arguments {
		parameter := f.VarParam()
		if i < len(parameters) {
			parameter = &parameters[i]
		}
		if parameter == nil {
			return e.fail()
		}
		var ok bool
		converted[i], ok = e.convert(argument, parameter.Type)
		if !ok {
			return e.fail()
		}
	}
	if !e.Limits.Charge(limit.Step, 4, e.at) {
		return cty.DynamicVal
	}
	v, err := f.Call(converted)
	if err != nil {
		return e.fail()
	}
	if !e.measure(v) && e.Limits.Refused() {
		return cty.DynamicVal
	}
	return v
}

// mostRange is Terraform's own limit on the items of range.
const mostRange = 1024

var (
	width        = regexp.MustCompile(`%[-+# 0]*(\d*)\.?(\d*)`)
	hugeExponent = regexp.MustCompile(`^[-+]?[\d.]+[eEpP][-+]?\d{4}`)
)

// chargeCall charges for what a function may make of its arguments, and reports whether it is safe to call.
func (e *Evaluator) chargeCall(c functionCall) bool {
	first, texts := c.argument(0), Strings(cty.TupleVal(c.arguments))
	size := 1
	for _, s := range texts {
		size += len(s)
	}
	cost := 4 * size
	switch c.name {
	case "range":
		start, end, step := 0.0, c.number(0), 1.0
		if len(c.arguments) > 1 {
			start, end, step = end, c.number(1), cmp.Or(c.number(2), 1)
		}
		if math.Abs((end-start)/step) > mostRange {
			e.Limits.Refuse(finding.Exceeded(c.at.Place(), fmt.Sprintf("a range of more than the limit of %d numbers", mostRange), "Terraform refuses it too"))
		}
	case "indent":
		cost += int(min(math.Abs(c.number(0)), limit.MaxSize)) * (1 + strings.Count(strings.Join(texts, ""), "\n"))
	case "setproduct":
		for _, set := range c.arguments {
			cost = min(max(cost, 1024)*max(1, lengthOf(set)), math.MaxInt32)
		}
	case "format", "formatlist":
		if !IsString(first) || slices.ContainsFunc(texts, hugeExponent.MatchString) {
			return false
		}
		cost = formatCost(c, size)
	case "regex", "regexall":
		cost *= 4 + lengthOf(first)
	case "jsondecode", "yamldecode":
		// Our own reader knows the limits on depth and on aliases.
		_, err := document.Read(text.At(c.at.Place(), strings.Join(texts, "")), document.Standard)
		e.Limits.RefuseIfLimit(err)
		if err != nil {
			return false
		}
		cost *= 32
	case "distinct":
		cost += 128 * lengthOf(first) * lengthOf(first)
	}
	return e.Limits.Charge(limit.Copied, cost, c.at)
}

// formatCost bounds the bytes that format or formatlist writes, from arguments of a size.
func formatCost(c functionCall, size int) int {
	cost, rows := size, 1
	for _, verb := range width.FindAllStringSubmatch(c.arguments[0].AsString(), -1) {
		columns, _ := strconv.ParseInt(verb[1], 10, 32) // One that is out of range is the most.
		digits, _ := strconv.ParseInt(verb[2], 10, 32)
		cost = min(cost+int(columns)+int(digits)+size, math.MaxInt32)
	}
	for _, argument := range c.arguments {
		if c.name == "formatlist" && IsList(argument) {
			rows = max(rows, argument.LengthInt())
		}
	}
	return cost * rows
}

// lengthOf returns the bytes of a string or the items of a collection, and else 0.
func lengthOf(v cty.Value) int {
	switch {
	case IsString(v):
		return len(v.AsString())
	case IsList(v), IsMap(v):
		return v.LengthInt()
	}
	return 0
}

// argument returns one, or null if there are not so many.
func (c functionCall) argument(i int) cty.Value {
	if i >= len(c.arguments) {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return c.arguments[i]
}

// number returns an argument as a number, or 0 if it is none.
func (c functionCall) number(i int) float64 {
	v, err := convert.Convert(c.argument(i), cty.Number)
	if err != nil || !v.IsKnown() || v.IsNull() {
		return 0
	}
	n, _ := v.AsBigFloat().Float64()
	return n
}

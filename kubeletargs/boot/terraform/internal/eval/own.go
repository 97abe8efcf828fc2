package eval

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// callOwn calls a function that cty lacks, or has in another form than Terraform. It reports false for any other.
func (e *Evaluator) callOwn(c functionCall) (cty.Value, bool) {
	first := c.argument(0)
	switch c.name {
	case "sensitive", "nonsensitive":
		return first, true
	case "tostring", "tonumber", "tobool", "tolist", "toset", "tomap":
		return e.convertTo(first, conversions[c.name]), true
	case "lookup":
		return e.lookup(c), true
	case "length":
		return e.length(first), true
	case "join":
		return e.joinLists(c), true
	case "coalesce":
		return e.coalesce(c.arguments), true
	case "one", "alltrue", "anytrue":
		return e.reduce(c.name, first), true
	case "base64encode", "base64gzip":
		return e.encode(c), true
	case "file", "filebase64", "fileexists", "templatefile", "templatestring":
		return e.callOnFile(c), true
	case "replace":
		return e.replace(c), true
	}
	if f := onStrings[c.name]; f != nil {
		return e.callOnStrings(c, f), true
	}
	return cty.NilVal, false
}

var conversions = map[string]cty.Type{
	"tostring": cty.String, "tonumber": cty.Number, "tobool": cty.Bool,
	"tolist": cty.List(cty.DynamicPseudoType), "toset": cty.Set(cty.DynamicPseudoType), "tomap": cty.Map(cty.DynamicPseudoType),
}

// onStrings has the functions of one or two strings. Each returns an unknown value for what Terraform may refuse.
var onStrings = map[string]func(s, other string) cty.Value{
	"startswith":  func(s, prefix string) cty.Value { return cty.BoolVal(strings.HasPrefix(s, prefix)) },
	"endswith":    func(s, suffix string) cty.Value { return cty.BoolVal(strings.HasSuffix(s, suffix)) },
	"strcontains": func(s, part string) cty.Value { return cty.BoolVal(strings.Contains(s, part)) },
	"basename":    func(s, _ string) cty.Value { return cty.StringVal(path.Base(s)) },
	"dirname":     func(s, _ string) cty.Value { return cty.StringVal(path.Dir(s)) },
	"base64decode": func(s, _ string) cty.Value {
		data, err := base64.StdEncoding.DecodeString(s)
		if err != nil || !utf8.Valid(data) {
			return cty.DynamicVal
		}
		return cty.StringVal(string(data))
	},
}

func (e *Evaluator) callOnStrings(c functionCall, f func(s, other string) cty.Value) cty.Value {
	texts := make([]string, max(2, len(c.arguments)))
	for i, argument := range c.arguments {
		if !IsString(argument) || !e.measure(argument) {
			return e.unknown()
		}
		texts[i] = argument.AsString()
	}
	if v := f(texts[0], texts[1]); v.IsKnown() {
		return e.traced(v, c.arguments, c.at)
	}
	return e.unknown()
}

func (e *Evaluator) lookup(c functionCall) cty.Value {
	collection, key := c.argument(0), c.argument(1)
	if !IsMap(collection) || !e.measure(key) || e.isOpen(collection) {
		return e.unknown()
	}
	before := e.risks
	v := e.index(collection, key)
	if e.failures == before.failures || len(c.arguments) < 3 || key.IsNull() {
		return v
	}
	e.risks = before
	if collection.Type().IsMapType() {
		return e.convertTo(c.arguments[2], collection.Type().ElementType())
	}
	return c.arguments[2]
}

func (e *Evaluator) length(v cty.Value) cty.Value {
	switch {
	case !v.IsKnown() || isPartial(v) || e.isOpen(v):
		return e.unknown()
	case IsString(v):
		return e.callCty(stdlib.StrlenFunc, []cty.Value{v})
	case v.Type().IsSetType() && !v.IsNull():
		return v.Length()
	case IsList(v), IsMap(v):
		return cty.NumberIntVal(int64(v.LengthInt()))
	}
	return e.fail()
}

func (e *Evaluator) joinLists(c functionCall) cty.Value {
	if !IsString(c.argument(0)) || len(c.arguments) != 2 {
		return e.unknown()
	}
	return e.Join(c.arguments[0].AsString(), c.arguments[1], c.at)
}

// Join returns the items of a list as one string. It is also what a template does with the rounds of a loop.
func (e *Evaluator) Join(separator string, list cty.Value, at text.Text) cty.Value {
	if !IsList(list) || !e.Limits.Charge(limit.Step, list.LengthInt(), at) {
		return e.unknown()
	}
	var parts []string
	for _, item := range list.Elements() {
		if isRest(item) {
			item = cty.DynamicVal
		}
		parts = append(parts, separator, e.interpolate(item, "${…}", at))
	}
	return e.concatenate(parts[min(1, len(parts)):], at)
}

func (e *Evaluator) coalesce(arguments []cty.Value) cty.Value {
	for _, argument := range arguments {
		switch {
		case !argument.IsKnown() || mayBeEmpty(argument) && isPartial(argument):
			return e.unknown()
		case argument.IsNull() || mayBeEmpty(argument):
		case IsString(argument):
			return argument
		default:
			return e.unify(argument, arguments)
		}
	}
	return e.fail()
}

// mayBeEmpty reports whether a value is a string that has no text outside its holes and conditions.
func mayBeEmpty(v cty.Value) bool {
	if !IsString(v) {
		return false
	}
	s, _, _ := strings.Cut(v.AsString(), statementStart)
	size := len(s)
	for _, span := range placeholder.Tokens(s) {
		size -= span[1] - span[0]
	}
	return size == 0
}

// reduce is one, alltrue and anytrue.
func (e *Evaluator) reduce(name string, list cty.Value) cty.Value {
	elements, isOpen := e.elements(list)
	switch {
	case isOpen || !IsList(list):
		return e.unknown()
	case name == "one" && len(elements) == 0:
		return cty.NullVal(cty.DynamicPseudoType)
	case name == "one" && len(elements) == 1:
		return elements[0].value
	case name == "one":
		return e.fail()
	}
	// One item of the other kind decides.
	result := cty.BoolVal(name == "alltrue")
	for _, each := range elements {
		test := cty.False
		if !each.value.IsKnown() || !each.value.IsNull() {
			test = e.truth(each.value)
		}
		if !test.IsKnown() {
			result = cty.DynamicVal
		} else if test.True() != (name == "alltrue") {
			return test
		}
	}
	return result
}

// encode is base64encode and base64gzip. The bytes of gzip depend on the release of Go, so those are never exact.
func (e *Evaluator) encode(c functionCall) cty.Value {
	if !IsString(c.argument(0)) {
		return e.unknown()
	}
	plain := c.arguments[0].AsString()
	if !e.Limits.Charge(limit.Unpacked, len(plain), c.at) {
		return cty.DynamicVal
	}
	// The numbers of its holes must differ from those of any text that it comes to stand in.
	data := []byte(asTemplateFrom(limit.MaxSize+e.holes, text.Plain(plain)).String())
	e.holes += len(placeholder.Tokens(plain))
	if c.name == "base64gzip" && e.Limits.Charge(limit.Record, 256, c.at) {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(data) // A buffer does not fail.
		_ = w.Close()
		data = packed.Bytes()
	}
	encoded := base64.StdEncoding.EncodeToString(data)
	if c.name == "base64gzip" || placeholder.HasToken(plain) {
		encoded += inexact
	}
	v := e.newString(encoded, []string{plain}, func() text.Text { return text.At(e.TextOf(plain, c.at).Place(), encoded) })
	if IsString(v) && plain != "" {
		e.origins[idOf(v.AsString())].plain = plain
	}
	return v
}

func (e *Evaluator) replace(c functionCall) cty.Value {
	if len(c.arguments) != 3 || slices.ContainsFunc(c.arguments, func(v cty.Value) bool { return !IsString(v) }) || isPartial(c.arguments[1]) {
		return e.unknown()
	}
	s, old, replacement := c.arguments[0].AsString(), c.arguments[1].AsString(), c.arguments[2].AsString()
	if len(old) > 1 && old[0] == '/' && old[len(old)-1] == '/' {
		if isPartial(c.arguments[0]) || !e.Limits.Charge(limit.Copied, (len(s)+1)*(4*len(old)+len(replacement)), c.at) {
			return e.unknown()
		}
		pattern := cty.StringVal(old[1 : len(old)-1])
		return e.traced(e.callCty(stdlib.RegexReplaceFunc, []cty.Value{c.arguments[0], pattern, c.arguments[2]}), c.arguments, c.at)
	}
	if !e.Limits.Charge(limit.Copied, len(s)+strings.Count(s, old)*len(replacement), c.at) {
		return cty.DynamicVal
	}
	var b strings.Builder
	done := 0
	for _, span := range placeholder.Tokens(s) {
		b.WriteString(strings.ReplaceAll(s[done:span[0]], old, replacement) + s[span[0]:span[1]])
		done = span[1]
	}
	b.WriteString(strings.ReplaceAll(s[done:], old, replacement))
	return e.traced(cty.StringVal(b.String()), c.arguments, c.at)
}

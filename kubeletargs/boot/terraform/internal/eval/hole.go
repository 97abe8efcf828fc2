package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// To cty, a string or a collection with one unknown part is all unknown. That would hide the labels beside
// an address that only a provider knows. So such a value stays known here, and has a hole:
//
//   - A string has a token of package placeholder for each unknown part.
//   - An open list has the item [rest], and an open map has such a token in a key.
//
// Only the operations that pass text and items on see holes. For all others, [Evaluator.veil] first
// makes the value unknown, so nothing that is known can come from a hole.

var (
	// rest stands for any number of items or keys.
	rest = placeholder.Numbered("${…}", 0)
	// inexact ends a string that has its holes inside an encoding. It stands for nothing.
	inexact = placeholder.Token("")
	// MaybeKey is in the value of a nested block that may not be there.
	MaybeKey = placeholder.Numbered("${…}", -1)
)

// Hole returns a new token for an unknown part of a string.
func (e *Evaluator) Hole(spelling string) string {
	e.holes++
	return placeholder.Numbered(spelling, e.holes)
}

// NewCondition returns the three statements of a new unknown condition, as tokens.
func (e *Evaluator) NewCondition() (opens, divides, closes string) {
	e.holes++
	return placeholder.Token(fmt.Sprintf("%%{ if c%d }", e.holes)), placeholder.Token("%{ else }"), placeholder.Token("%{ endif }")
}

// statementStart is how the token of a statement starts.
var statementStart = strings.TrimSuffix(placeholder.Token("%{"), "_")

// AsTemplate returns text as package boot reads a template: its conditions are spelt out, and its holes
// are numbered in order, so that two texts which differ in nothing else are equal.
func AsTemplate(t text.Text) text.Text { return asTemplateFrom(1, t) }

func asTemplateFrom(first int, t text.Text) text.Text {
	var b text.Builder
	done, numbers := 0, map[string]int{}
	for _, span := range placeholder.Tokens(t.String()) {
		token := t.Slice(span[0], span[1])
		if numbers[token.String()] == 0 {
			numbers[token.String()] = first + len(numbers)
		}
		spelling, number := placeholder.Reveal(token).String(), numbers[token.String()]
		b.Write(t.Slice(done, span[0]))
		switch {
		case token.String() == inexact:
		case strings.HasPrefix(spelling, "%{ if "):
			b.WriteAt(token, fmt.Sprintf("%%{ if c%d }", number))
		case strings.HasPrefix(spelling, "%{"):
			b.WriteAt(token, spelling)
		default:
			b.WriteAt(token, placeholder.Numbered(placeholder.Redact(token.String()), number))
		}
		done = span[1]
	}
	if done == 0 {
		return t
	}
	b.Write(t.From(done))
	return b.Text()
}

// IsString reports whether a value is a known string, which may have holes.
func IsString(v cty.Value) bool { return v.IsKnown() && !v.IsNull() && v.Type() == cty.String }

// IsMap reports whether a value is a known map or object, which may be open.
func IsMap(v cty.Value) bool {
	return v.IsKnown() && !v.IsNull() && (v.Type().IsMapType() || v.Type().IsObjectType())
}

// IsList reports whether a value is a known list, tuple or set, which may be open.
func IsList(v cty.Value) bool {
	return v.IsKnown() && !v.IsNull() && (v.Type().IsListType() || v.Type().IsTupleType() || v.Type().IsSetType())
}

func isPartial(v cty.Value) bool { return IsString(v) && placeholder.HasToken(v.AsString()) }

func isRest(v cty.Value) bool { return IsString(v) && v.AsString() == rest }

// isOpen reports whether a collection may have other items or keys than it shows.
func (e *Evaluator) isOpen(v cty.Value) bool {
	if !e.hasOpened || !IsMap(v) && !IsList(v) || !e.Limits.Charge(limit.Copied, 32*v.LengthInt(), text.Text{}) {
		return false
	}
	for key, item := range v.Elements() {
		if isRest(item) || IsMap(v) && isPartial(key) {
			return true
		}
	}
	return false
}

// openList returns the items as a list that may have more.
func (e *Evaluator) openList(items []cty.Value) cty.Value {
	e.hasOpened = true
	if !slices.ContainsFunc(items, isRest) {
		items = append(slices.Clip(items), cty.StringVal(rest))
	}
	return cty.TupleVal(items)
}

// openMap adds to the fields of a map that it may have more.
func (e *Evaluator) openMap(fields map[string]cty.Value) {
	e.hasOpened = true
	fields[rest] = cty.DynamicVal
}

// veil returns a value with all that has a hole made unknown.
func (e *Evaluator) veil(v cty.Value) cty.Value {
	switch {
	case isPartial(v):
		return cty.UnknownVal(cty.String).RefineNotNull()
	case e.isOpen(v):
		return cty.DynamicVal
	case (IsMap(v) || IsList(v)) && !e.measure(v) && !e.Limits.Refused():
		return MapParts(v, e.veil)
	case e.Limits.Refused():
		return cty.DynamicVal
	}
	return v
}

// measure charges for a walk through a value, and reports whether all of it is known and has no hole.
// Values share their parts, so one that was cheap to make may be vast. Whatever makes a larger
// value of others must therefore measure it, before cty gets to walk it.
func (e *Evaluator) measure(v cty.Value) (isWhole bool) { return e.measureAt(v, 0) }

// mostExponent bounds numbers, whose digits cty writes out in full.
const mostExponent = 4096

func (e *Evaluator) measureAt(v cty.Value, depth int) bool {
	switch {
	case !e.Limits.Charge(limit.Copied, 64, text.Text{}) || !v.IsKnown():
		return false
	case depth > limit.MaxNesting:
		e.Limits.RefuseDepth(e.at, limit.MaxNesting)
		return false
	case v.IsNull():
		return true
	case v.Type() == cty.String:
		return e.Limits.Charge(limit.Copied, len(v.AsString())/4, text.Text{}) && !placeholder.HasToken(v.AsString())
	case v.Type() == cty.Number:
		if exponent := v.AsBigFloat().MantExp(nil); max(exponent, -exponent) > mostExponent {
			e.Limits.Refuse(finding.Exceeded(e.at.Place(), fmt.Sprintf("a number past the limit of %d binary digits", mostExponent), "use a smaller one"))
		}
		return !e.Limits.Refused()
	case !v.CanIterateElements():
		return true
	}
	isWhole := true
	for key, item := range v.Elements() {
		isWhole = e.measureAt(item, depth+1) && isWhole && !isPartial(key)
		if e.Limits.Refused() {
			break
		}
	}
	return isWhole
}

// MapParts returns a list or a map with the result of a function for each of its values. A set stays one if it can.
func MapParts(v cty.Value, f func(cty.Value) cty.Value) cty.Value {
	if IsMap(v) {
		fields := map[string]cty.Value{}
		for key, value := range v.Elements() {
			fields[key.AsString()] = f(value)
		}
		return cty.ObjectVal(fields)
	}
	items := v.AsValueSlice()
	for i, item := range items {
		items[i] = f(item)
	}
	if v.Type().IsSetType() && slices.EqualFunc(items, v.AsValueSlice(), cty.Value.RawEquals) {
		return v
	}
	return cty.TupleVal(items)
}

package terraform

import (
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/pool"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/kubeletargs/boot/terraform/internal/eval"
)

// render returns a value as YAML, in which each byte of a string keeps its origin. Terraform converts numbers and
// booleans wherever a string is wanted, so they are strings here. What has no origin has the place of at.
func (c *collector) render(v cty.Value, at text.Text) text.Text {
	var parts []text.Text
	switch {
	case !c.Limits.Charge(limit.Step, 8, at):
		return text.Text{}
	case !v.IsKnown():
		return pool.Quote(text.At(at.Place(), c.Hole("${…}")))
	case v.IsNull():
		return text.At(at.Place(), "null")
	case eval.IsMap(v):
		for key, value := range v.Elements() {
			if !value.IsNull() && key.AsString() != eval.MaybeKey {
				name := c.TextOf(key.AsString(), at)
				parts = append(parts, pool.Field(pool.Quote(name), c.render(value, name)))
			}
		}
		// The first key gives a mapping its place.
		slices.SortStableFunc(parts, func(a, b text.Text) int { return a.Place().Line - b.Place().Line })
		return pool.Mapping(parts...)
	case eval.IsList(v):
		return c.renderList(v, at)
	}
	s, err := convert.Convert(v, cty.String)
	if err != nil {
		return c.render(cty.DynamicVal, at)
	}
	return pool.Quote(c.TextOf(c.Decoded(s.AsString()), at))
}

var bearsOnNode = regexp.MustCompile(`taint|labels|^effect$`)

// renderList puts each block that may not be there under a condition.
func (c *collector) renderList(v cty.Value, at text.Text) text.Text {
	var b text.Builder
	b.WriteAt(at, "[")
	for _, item := range v.Elements() {
		var opens, closes string
		// Each condition doubles the readings, and most blocks have nothing to do with a Node.
		if !field(item, eval.MaybeKey).IsNull() && slices.ContainsFunc(eval.Strings(item), bearsOnNode.MatchString) {
			opens, _, closes = c.NewCondition()
		}
		b.WriteAt(at, opens)
		b.Write(c.render(item, at))
		b.WriteAt(at, ", "+closes)
	}
	b.WriteAt(at, "]")
	return b.Text()
}

package pool

import (
	"iter"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// A Value is a part of a declaration. The zero Value is one that is absent, and all methods accept it.
type Value struct {
	doc *document.File
	// limits is charged for each look at the value, since many pools may share it. Past the limit it is empty.
	limits *limit.Meter
	// key is nil unless the value is that of a field.
	key, node *yaml.Node
}

func (v Value) child(key, node *yaml.Node) Value { return Value{v.doc, v.limits, key, node} }

func (v Value) pairs() []document.Pair {
	if !v.IsMapping() || v.limits.Refused() {
		return nil
	}
	pairs := document.Pairs(v.node)
	v.limits.Charge(limit.Copied, 32*len(pairs), text.Text{})
	return pairs
}

// Get returns the value at a path of keys. Of a key that is given twice it takes the last.
func (v Value) Get(path ...string) Value {
	for _, key := range path {
		found := Value{}
		for _, pair := range v.pairs() {
			if pair.Key.Value == key {
				found = v.child(pair.Key, pair.Value)
			}
		}
		v = found
	}
	return v
}

// Or returns v if it is set, and else the other.
func (v Value) Or(other Value) Value {
	if v.IsSet() {
		return v
	}
	return other
}

// Fields returns the values of a mapping in order.
func (v Value) Fields() []Value {
	var fields []Value
	for _, pair := range v.pairs() {
		fields = append(fields, v.child(pair.Key, pair.Value))
	}
	return fields
}

// Items returns those of a list.
func (v Value) Items() []Value {
	if !v.IsList() || !v.limits.Charge(limit.Step, len(v.node.Content), text.Text{}) {
		return nil
	}
	var items []Value
	for _, item := range document.Items(v.node) {
		items = append(items, v.child(nil, item))
	}
	return items
}

// Node returns the value as package document has it.
func (v Value) Node() (*document.File, *yaml.Node) { return v.doc, v.node }

// IsSet reports whether the value is there, and is not null.
func (v Value) IsSet() bool { return !document.IsNull(v.node) }

// IsMapping reports whether the value is a mapping.
func (v Value) IsMapping() bool { return document.IsMapping(v.node) }

// IsList reports whether the value is a list.
func (v Value) IsList() bool { return document.IsSequence(v.node) }

// IsTrue reports whether the value is the boolean true.
func (v Value) IsTrue() bool {
	isTrue, _ := document.Bool(v.String())
	return isTrue
}

// IsOpen reports whether something has yet to fill the value in: it holds a placeholder, or has a
// tag of some tool, such as !Ref.
func (v Value) IsOpen() bool {
	return placeholder.In(v.String()) || v.hasOwnTag()
}

func (v Value) hasOwnTag() bool {
	return v.node != nil && strings.HasPrefix(v.node.Tag, "!") && !strings.HasPrefix(v.node.Tag, "!!") && len(v.node.Tag) > 1
}

// String returns a scalar as it was typed, and "" for any other value.
func (v Value) String() string { return document.Text(v.node) }

// Text is [Value.String] with the origin of each byte. For a value with a tag of some tool it is a placeholder.
func (v Value) Text() text.Text {
	switch {
	case v.node == nil || !v.limits.Charge(limit.Step, 2+len(v.node.Value)/16, text.Text{}):
		return text.Text{}
	case v.hasOwnTag():
		return text.At(v.doc.Place(v.node), "${…}")
	}
	return v.doc.Text(v.node)
}

// Key returns the key of a field.
func (v Value) Key() text.Text { return v.KeyValue().Text() }

// KeyValue is [Value.Key] as a value of its own.
func (v Value) KeyValue() Value { return v.child(nil, v.key) }

// Name is [Value.Key] as a string.
func (v Value) Name() string { return document.Text(v.key) }

// Start returns the first text of the value: its key, or else its first scalar.
func (v Value) Start() text.Text {
	for t := range v.texts() {
		return t
	}
	return v.Text()
}

// Place is that of [Value.Start].
func (v Value) Place() text.Place { return v.Start().Place() }

// texts yields the key, and each key and scalar below it.
func (v Value) texts() iter.Seq[text.Text] {
	return func(yield func(text.Text) bool) {
		var walk func(n *yaml.Node) bool
		walk = func(n *yaml.Node) bool {
			switch {
			case n == nil:
				return true
			case n.Kind == yaml.AliasNode:
				return walk(n.Alias)
			case n.Kind == yaml.ScalarNode:
				return yield(v.child(nil, n).Text()) && !v.limits.Refused()
			}
			for _, child := range n.Content {
				if !walk(child) {
					return false
				}
			}
			return true
		}
		if walk(v.key) {
			walk(v.node)
		}
	}
}

// Holes returns the lines of placeholders alone that stand in the value or right after it.
func (v Value) Holes() []text.Text {
	if v.node == nil || len(v.doc.Holes) == 0 {
		return nil
	}
	last := v.node
	for len(last.Content) > 0 {
		last = last.Content[len(last.Content)-1]
	}
	end := v.child(nil, last).Text()
	holes := machine.HolesIn(v.doc, v.Start(), end.From(max(0, end.Len()-1)))
	v.limits.Charge(limit.Step, len(holes), end)
	return holes
}

// First returns the one item of a list, as which Terraform has a nested block. Any other value it returns as it is.
func (v Value) First() Value {
	if items := v.Items(); len(items) > 0 {
		return items[0]
	}
	return v
}

// IfPlaceholder returns the value if all of it is one placeholder, and else one that is absent.
func (v Value) IfPlaceholder() Value {
	s := strings.TrimSpace(v.String())
	for p := range placeholder.All(s) {
		if p.End-p.Start == len(s) {
			return v
		}
	}
	return Value{}
}

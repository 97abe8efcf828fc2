package document

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	nullTag   = "!!null"
	stringTag = "!!str"
	mergeTag  = "!!merge"
)

// Pair is one key of a mapping and its value. Neither is an alias.
type Pair struct{ Key, Value *yaml.Node }

// overriding is the Alias of a merge key in the [Kubernetes] dialect. The YAML
// library has no other use for that field of a scalar.
var overriding = &yaml.Node{}

// Pairs returns the pairs of a mapping in order, a key given twice included,
// then those that its merge keys add. Of two pairs with one key, the later counts.
// Any other node has none. A merge key whose value cannot be merged comes back as
// an ordinary pair.
func Pairs(n *yaml.Node) []Pair {
	if !IsMapping(n) {
		return nil
	}
	type merge struct {
		from *yaml.Node
		// yields is the index of the first pair that wins over the merged mapping.
		yields int
	}
	pairs := make([]Pair, 0, len(n.Content)/2)
	var merges []merge
	overrides := false
	for i := 0; i < len(n.Content); i += 2 {
		key, value := resolve(n.Content[i]), resolve(n.Content[i+1])
		mappings, ok := mergedMappings(key, value)
		overrides = overrides || key.Alias == overriding
		switch {
		case !ok:
			pairs = append(pairs, Pair{key, value})
		case overrides:
			for _, m := range slices.Backward(mappings) {
				merges = append(merges, merge{m, len(pairs)})
			}
		default:
			for _, m := range mappings {
				merges = append(merges, merge{m, 0})
			}
		}
	}
	if merges == nil {
		return pairs
	}
	if overrides {
		slices.Reverse(merges)
	}
	// The merges are now in order of strength, and each yields to all before it.
	taken, own := map[string]bool{}, len(pairs)
	for _, m := range merges {
		for ; own > m.yields; own-- {
			taken[pairs[own-1].Key.Value] = true
		}
		added := slices.DeleteFunc(Pairs(m.from), func(p Pair) bool { return taken[p.Key.Value] })
		for _, p := range added {
			taken[p.Key.Value] = true
		}
		pairs = append(pairs, added...)
	}
	return pairs
}

func mergedMappings(key, value *yaml.Node) ([]*yaml.Node, bool) {
	if key.Tag != mergeTag {
		return nil, false
	}
	from := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		from = Items(value)
	}
	return from, !slices.ContainsFunc(from, func(n *yaml.Node) bool { return !IsMapping(n) })
}

// Items returns the items of a sequence, none of them an alias. Any other node
// has none.
func Items(n *yaml.Node) []*yaml.Node {
	if !IsSequence(n) {
		return nil
	}
	items := make([]*yaml.Node, len(n.Content))
	for i, item := range n.Content {
		items[i] = resolve(item)
	}
	return items
}

// Get returns the value at a path of keys, or nil if there is none. Of a key
// given twice it takes the last, as Kubernetes does.
func Get(n *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		n = valueOf(n, key)
	}
	return n
}

// valueOf looks one key up. Only a mapping with a merge key needs its list of pairs made.
func valueOf(n *yaml.Node, key string) (value *yaml.Node) {
	if !IsMapping(n) {
		return nil
	}
	merges := false
	for i := 0; i < len(n.Content); i += 2 {
		own := resolve(n.Content[i])
		merges = merges || own.Tag == mergeTag
		if own.Value == key {
			value = resolve(n.Content[i+1])
		}
	}
	if !merges {
		return value
	}
	value = nil
	for _, p := range Pairs(n) {
		if p.Key.Value == key {
			value = p.Value
		}
	}
	return value
}

// Text returns a scalar as it was typed, and "" for null and any other node.
func Text(n *yaml.Node) string {
	if IsNull(n) {
		return ""
	}
	return n.Value
}

// IsNull reports whether n is absent or null.
func IsNull(n *yaml.Node) bool { return n == nil || n.Kind == yaml.ScalarNode && n.Tag == nullTag }

// IsScalar reports whether n is absent or a single value.
func IsScalar(n *yaml.Node) bool { return n == nil || n.Kind == yaml.ScalarNode }

// IsMapping reports whether n is a mapping.
func IsMapping(n *yaml.Node) bool { return n != nil && n.Kind == yaml.MappingNode }

// IsSequence reports whether n is a sequence.
func IsSequence(n *yaml.Node) bool { return n != nil && n.Kind == yaml.SequenceNode }

// IsString reports whether Kubernetes, which follows YAML 1.1, would accept n
// for a field of type string.
func IsString(n *yaml.Node) bool {
	if IsNull(n) {
		return true
	}
	if _, isBool := Bool(n.Value); isBool && n.Style == 0 {
		// Only yes, Yes and YES are booleans; yEs is text.
		return n.Value != strings.ToUpper(n.Value) && n.Value[1:] != strings.ToLower(n.Value[1:])
	}
	return IsScalar(n) && !slices.Contains([]string{"!!int", "!!float", "!!bool"}, n.ShortTag())
}

// Bool reads a boolean in any spelling of YAML 1.1, which Kubernetes follows.
func Bool(text string) (value, ok bool) {
	if len(text) > len("false") {
		return false, false
	}
	switch strings.ToLower(text) {
	case "true", "yes", "y", "on":
		return true, true
	case "false", "no", "n", "off":
		return false, true
	}
	return false, false
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// equal compares what two trees mean, whatever their layout and the order of their keys.
func equal(a, b *yaml.Node) bool {
	if a == nil || b == nil || a == b {
		return a == b
	}
	a, b = resolve(a), resolve(b)
	switch {
	case a.Kind != b.Kind:
		return false
	case a.Kind == yaml.ScalarNode && a.Value == b.Value && a.Tag == b.Tag && a.Style == b.Style:
		return true
	case a.ShortTag() != b.ShortTag():
		return false
	case a.Kind == yaml.ScalarNode:
		return Text(a) == Text(b) && IsString(a) == IsString(b)
	case IsMapping(a) && !sameKeys(a, b):
		return hasHiddenPair(a) == hasHiddenPair(b) && equalPairs(Pairs(a), Pairs(b))
	}
	return slices.EqualFunc(a.Content, b.Content, equal)
}

// hasHiddenPair reports whether a merge key gives a mapping a key that it has twice then. A
// strict reader refuses that, so it does not mean the same as the pairs that count.
func hasHiddenPair(n *yaml.Node) bool {
	written := 0
	for i := 0; i < len(n.Content); i += 2 {
		merged, isMerge := mergedMappings(resolve(n.Content[i]), resolve(n.Content[i+1]))
		if !isMerge {
			written++
			continue
		}
		for _, m := range merged {
			if hasHiddenPair(m) {
				return true
			}
			written += len(Pairs(m))
		}
	}
	return written > len(Pairs(n))
}

// sameKeys reports whether two mappings have keys with the same text in the same order.
func sameKeys(a, b *yaml.Node) bool {
	if len(a.Content) != len(b.Content) {
		return false
	}
	for i := 0; i < len(a.Content); i += 2 {
		if a.Content[i].Value != b.Content[i].Value {
			return false
		}
	}
	return true
}

func equalPairs(a, b []Pair) bool {
	byKey := func(p, q Pair) int { return strings.Compare(p.Key.Value, q.Key.Value) }
	slices.SortStableFunc(a, byKey)
	slices.SortStableFunc(b, byKey)
	return slices.EqualFunc(a, b, func(p, q Pair) bool { return equal(p.Key, q.Key) && equal(p.Value, q.Value) })
}

// RepeatedKey returns the first key of a tree that its mapping has had already, or nil. A
// strict reader refuses the whole document for it.
func RepeatedKey(n *yaml.Node) *yaml.Node {
	var seen map[string]bool
	if IsMapping(n) {
		seen = make(map[string]bool, len(n.Content)/2)
	}
	for i, child := range n.Content {
		if seen != nil && i%2 == 0 && child.Kind == yaml.ScalarNode {
			if seen[child.Value] {
				return child
			}
			seen[child.Value] = true
		}
		if repeated := RepeatedKey(child); repeated != nil {
			return repeated
		}
	}
	return nil
}

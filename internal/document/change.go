package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// change is what happens to one node: it is replaced, changed below, or both.
type change struct {
	step     string // the node's key, or its index
	replaces bool
	value    *yaml.Node
	// children are in the order of their first Set.
	children []*change
	byStep   map[string]*change

	// The rest is set by apply.

	// differs says that the node is not what it was, so that something has to be written.
	differs bool
	at      []int // the entries of the parent that have this step
	result  *yaml.Node
	// fates says what the children make of each entry.
	fates []fate
}

func (c *change) below(step string) *change {
	child := c.byStep[step]
	if child == nil {
		if c.byStep == nil {
			c.byStep = map[string]*change{}
		}
		child = &change{step: step}
		c.byStep[step] = child
		c.children = append(c.children, child)
	}
	return child
}

// current returns the node that n has for each child's step.
func (c *change) current(n *yaml.Node) map[*change]*yaml.Node {
	nodes := make(map[*change]*yaml.Node, len(c.children))
	for _, pair := range Pairs(n) {
		if child := c.byStep[pair.Key.Value]; child != nil {
			nodes[child] = pair.Value
		}
	}
	for i, item := range Items(n) {
		if child := c.byStep[strconv.Itoa(i)]; child != nil {
			nodes[child] = item
		}
	}
	return nodes
}

// apply returns what becomes of the node old, which may be nil. It changes no node.
func (c *change) apply(old *yaml.Node) *yaml.Node {
	n := old
	if c.replaces {
		n = c.value
	}
	parent := n
	if len(c.children) == 0 {
		parent = nil
	}
	for _, child := range c.children {
		child.at = nil
		// A key turns anything but a mapping into one.
		isIndex := IsSequence(n) && strings.Trim(child.step, "0123456789") == ""
		if !IsMapping(n) && !isIndex {
			parent = nil
		}
	}
	for i := range entries(parent) {
		if child := c.byStep[step(n, i)]; child != nil {
			child.at = append(child.at, i)
		}
	}
	current, childDiffers := c.current(parent), false
	for _, child := range c.children {
		child.apply(current[child])
		// A key that is set may not stay in the file twice.
		child.differs = child.differs || child.replaces && len(child.at) > 1
		childDiffers = childDiffers || child.differs
	}
	c.fates = nil
	if childDiffers {
		n = c.rebuild(parent)
	}
	c.result, c.differs = n, childDiffers
	if c.replaces {
		c.differs = !equal(old, n)
	}
	return n
}

// rebuild returns a copy of the mapping or sequence n, or a new mapping if n is nil,
// with the results of the children.
func (c *change) rebuild(n *yaml.Node) *yaml.Node {
	out := Mapping()
	if n != nil {
		*out = *n
		out.Content = make([]*yaml.Node, 0, len(n.Content)+2)
		out.Anchor = ""
		if len(n.Content) == 0 {
			out.Style = 0
		}
	}
	c.fates = c.findFates(n)
	for _, f := range c.fates {
		if f.leaves() {
			continue
		}
		if IsMapping(out) {
			out.Content = append(out.Content, f.key)
		}
		out.Content = append(out.Content, f.value)
	}
	return out
}

// findFates returns the fates of the entries of n and of the new ones. A new entry follows
// the last one that was not deleted before it was set.
func (c *change) findFates(n *yaml.Node) []fate {
	old := make([]fate, entries(n))
	for i := range old {
		key, value := entry(n, i)
		switch child := c.byStep[step(n, i)]; {
		case child == nil || !child.differs:
			old[i] = fate{action: kept, old: i, key: key, value: value}
		case child.result == nil || child.at[0] != i:
			old[i] = fate{action: removed, old: i}
		default:
			old[i] = fate{action: changed, old: i, key: key, value: child.result, change: child}
		}
	}
	var fresh []fate
	deleted, before := map[int]bool{}, len(old)
	for _, child := range c.children {
		switch {
		case !child.differs:
		case child.at == nil && child.result != nil && IsSequence(n):
			fresh = append(fresh, fate{action: added, value: child.result})
		case child.at == nil && child.result != nil:
			fresh = append(fresh, fate{action: added, key: String(child.step), value: child.result})
		case child.at != nil && child.result == nil && fresh == nil:
			deleted[child.at[0]] = true
		}
	}
	for before > 1 && deleted[before-1] {
		before--
	}
	return slices.Insert(old, before, fresh...)
}

// holds reports whether n has the changes. The comparison of trees does not show
// that, since a merge key may bring back a key, or override it.
func (c *change) holds(n *yaml.Node) bool {
	if c.replaces {
		return equal(n, c.result)
	}
	if IsSequence(n) && slices.ContainsFunc(c.children, (*change).movesItems) {
		return true
	}
	current := c.current(n)
	return !slices.ContainsFunc(c.children, func(child *change) bool { return child.differs && !child.holds(current[child]) })
}

// movesItems reports whether, in a sequence, an index no longer finds its item.
func (c *change) movesItems() bool { return c.result == nil || c.at == nil }

// first returns the name of the first field that changes, and the nearest node
// that the file has for it.
func (c *change) first(n *yaml.Node) (name string, at *yaml.Node) {
	var path []string
	for !c.replaces {
		c = c.children[slices.IndexFunc(c.children, func(child *change) bool { return child.differs })]
		path = append(path, c.step)
		if c.at == nil || n == nil {
			n = nil
			continue
		}
		key, value := entry(n, c.at[0])
		at, n = cmp.Or(key, value), resolve(value)
	}
	return strings.Join(path[1:], "."), at
}

// entries returns the number of pairs that a mapping has of its own, or of items
// in a sequence.
func entries(n *yaml.Node) int {
	switch {
	case IsMapping(n):
		return len(n.Content) / 2
	case IsSequence(n):
		return len(n.Content)
	}
	return 0
}

// entry returns the i'th pair of a mapping, or the i'th item with no key.
func entry(n *yaml.Node, i int) (key, value *yaml.Node) {
	if IsMapping(n) {
		return n.Content[2*i], n.Content[2*i+1]
	}
	return nil, n.Content[i]
}

func step(n *yaml.Node, i int) string {
	if key, _ := entry(n, i); key != nil {
		return key.Value
	}
	return strconv.Itoa(i)
}

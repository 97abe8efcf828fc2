package main

import (
	"fmt"
	"iter"

	"go.yaml.in/yaml/v3"
)

// This file takes the YAML of a config apart, and refuses what has another shape than is asked for.
// Each function is told what to call the value in that message.

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Tag == "!!null" }

// pairs yields the keys and values of a map. A null is an empty one.
func (r *configReader) pairs(mapping *yaml.Node, what, example string) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if mapping.Kind != yaml.MappingNode {
			if !isNull(mapping) {
				r.refuse(mapping, fmt.Sprintf("%s must be a map; write it as in %s", what, example))
			}
			return
		}
		lines := map[string]int{}
		for i := 0; i+1 < len(mapping.Content); i += 2 {
			key, value := resolve(mapping.Content[i]), resolve(mapping.Content[i+1])
			switch first, isRepeated := lines[key.Value]; {
			case key.Tag == "!!merge":
				r.refuse(key, "a config has no merge keys; put what is shared at its top, or under a wider pattern")
			case isRepeated:
				r.refuse(key, fmt.Sprintf("the key %.80q is on line %d too; keep one", key.Value, first))
			case r.isScalar(key, "a key") && !yield(key, value):
				return
			}
			lines[key.Value] = key.Line
		}
	}
}

// items returns the strings of a list. One string is a list of that, and a null is an empty one.
func (r *configReader) items(list *yaml.Node, what string) (items []*yaml.Node) {
	all := list.Content
	if list.Kind != yaml.SequenceNode && !isNull(list) {
		all = []*yaml.Node{list}
	}
	for _, item := range all {
		if r.isScalar(resolve(item), "each item of "+what) {
			items = append(items, resolve(item))
		}
	}
	return items
}

func (r *configReader) isScalar(n *yaml.Node, what string) bool {
	// A tag such as !keep.sh is a pattern that lacks its quotes.
	isScalar := n.Kind == yaml.ScalarNode && !isNull(n) && n.Style&yaml.TaggedStyle == 0
	if !isScalar {
		r.refuse(n, what+" must be one string; write it in quotes")
	}
	return isScalar
}

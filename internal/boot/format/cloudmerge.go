package format

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/text"
)

// mergeRules say how a cloud-config part is merged into those before it. They have the
// options for "dict", "list" and "str". A value of a kind that has no rule stays as it was.
type mergeRules map[string][]string

var mergeRule = regexp.MustCompile(`^(\w+)\((.*)\)$`)

// newMergeRules reads a part's merge_how and its Merge-Type header. It reports false if
// cloud-init cannot, and so drops the part.
func newMergeRules(how *setting, header string) (rules mergeRules, ok bool) {
	rules, ok = mergeRules{}, true
	add := func(name string, options []string) {
		name = strings.TrimPrefix(name, "m_")
		ok = ok && (name == "dict" || name == "list" || name == "str")
		// The first rule for a kind counts.
		if _, has := rules[name]; !has {
			rules[name] = options
		}
	}
	words := func(items []*setting) (all []string) {
		for _, item := range items {
			all = append(all, item.scalar().String())
		}
		return all
	}
	for _, item := range how.list() {
		if all := words(item.list()); len(all) > 0 {
			add(all[0], all[1:])
		} else {
			settings := item.get("settings")
			ok = ok && settings != nil
			options := append(words(settings.list()), strings.FieldsFunc(settings.scalar().String(), isSeparator)...)
			add(item.get("name").scalar().TrimSpace().String(), options)
		}
	}
	for rule := range strings.SplitSeq(how.scalar().String()+"+"+header, "+") {
		rule = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(rule)), "-", "_")
		if m := mergeRule.FindStringSubmatch(rule); m != nil {
			add(m[1], strings.FieldsFunc(m[2], isSeparator))
		} else if rule != "" {
			ok = false
		}
	}
	if len(rules) == 0 {
		rules = mergeRules{"dict": {"replace"}}
	}
	return rules, ok
}

func isSeparator(r rune) bool { return r == ',' || r == ' ' }

func (r mergeRules) has(kind string, options ...string) bool {
	return slices.ContainsFunc(options, func(option string) bool { return slices.Contains(r[kind], option) })
}

// recurses reports whether the rule for a kind merges a value that is in both, and does
// not just take one of the two.
func (r mergeRules) recurses(kind string, later *setting) bool {
	switch later.kind() {
	case yaml.SequenceNode:
		return r.has(kind, "recurse_array", "recurse_list")
	case yaml.MappingNode:
		return kind == "dict" || r.has(kind, "recurse_dict")
	}
	return later != nil && document.IsString(later.node) && r.has(kind, "recurse_str")
}

// merge returns what becomes of two values. It may change the earlier one.
func (r mergeRules) merge(earlier, later *setting) *setting {
	_, lists := r["list"]
	_, texts := r["str"]
	switch kind := earlier.kind(); {
	case kind == yaml.MappingNode && later.kind() == kind:
		earlier.fields = r.mergeFields(earlier.fields, later.fields)
	case kind == yaml.SequenceNode && lists:
		return r.mergeLists(earlier, later)
	case kind == yaml.ScalarNode && texts && document.IsString(earlier.node):
		if !r.has("str", "append") {
			return later
		}
		return &setting{node: earlier.node, text: text.Join([]text.Text{earlier.text, later.scalar()}, "")}
	}
	return earlier
}

func (r mergeRules) mergeFields(earlier, later map[string]*setting) map[string]*setting {
	if _, ok := r["dict"]; !ok {
		return earlier
	}
	if earlier == nil {
		earlier = map[string]*setting{}
	}
	for key, value := range later {
		switch old, has := earlier[key]; {
		case has && value == nil && r.has("dict", "allow_delete"):
			delete(earlier, key)
		case !has || r.has("dict", "replace"):
			earlier[key] = value
		case r.recurses("dict", value):
			earlier[key] = r.merge(old, value)
		}
	}
	return earlier
}

func (r mergeRules) mergeLists(earlier, later *setting) *setting {
	merged := &setting{node: earlier.node, text: earlier.text}
	switch {
	case r.has("list", "append"):
		merged.items = append(earlier.items, later.items...) //nolint:gocritic // Nothing else appends to the earlier list.
	case r.has("list", "prepend"):
		merged.items = slices.Concat(later.items, earlier.items)
	case r.has("list", "no_replace") && !r.has("list", "replace"):
		return earlier
	case later.kind() != yaml.SequenceNode:
		return later
	default:
		// Each item replaces the one at its index, and any that has none is dropped.
		merged.items = slices.Clone(earlier.items)
		for i, item := range later.items[:min(len(later.items), len(merged.items))] {
			if r.recurses("list", item) {
				item = r.merge(merged.items[i], item)
			}
			merged.items[i] = item
		}
	}
	return merged
}

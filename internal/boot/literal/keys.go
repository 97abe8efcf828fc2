package literal

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// This file finds entries by their keys in YAML and JSON.

var (
	taintsKey = regexp.MustCompile(`(?:(?:^|[-_.])(?i:taints?)|Taints?)$`)
	labelsKey = regexp.MustCompile(`(?i)node[-_]?(?:group[-_]?|pool[-_]?)?labels?$`)
	// besideTaints matches the keys that are for a Node's labels if one for taints stands beside them.
	besideTaints = regexp.MustCompile(`(?i)^(?:k8s|kubernetes)?[-_]?labels$`)
)

// isTaintsKey and isLabelsKey spare most keys the patterns, which are slow.
func isTaintsKey(key string) bool { return endsInWord(key, "taint") && taintsKey.MatchString(key) }
func isLabelsKey(key string) bool { return endsInWord(key, "label") && labelsKey.MatchString(key) }

// endsInWord reports whether a key ends in a word or its plural, in any letter case.
func endsInWord(key, word string) bool {
	key = strings.TrimRight(key, "sS")
	return strings.EqualFold(key[max(0, len(key)-len(word)):], word)
}

// mayHaveKeys reports whether a file has a mention or a key that nothing has used, and so is worth parsing.
func (v *review) mayHaveKeys(file text.Text) bool {
	for _, stem := range []string{"aint", "AINT", "abel"} {
		for at := range occurrences(file, stem) {
			word := wordAround(file, at)
			isKey := strings.HasPrefix(strings.TrimLeft(file.String()[at:min(at+10, file.Len())], "AINTSaintsbel\"' "), ":")
			if isKey && (isTaintsKey(word.String()) || isLabelsKey(word.String())) && !v.r.Mentions.AnyUsed(word) {
				return true
			}
		}
	}
	return v.r.Mentions.HasAnyOpen() || !v.hasNodes
}

func (v *review) readKeys(file text.Text) {
	if !v.mayHaveKeys(file) {
		return
	}
	doc := v.r.ParsedInput()
	if doc == nil {
		// What is not YAML still has its flags and effects checked.
		doc, _ = document.Read(file, document.Kubernetes|document.Templated)
	}
	if doc == nil {
		return
	}
	for _, root := range doc.Roots {
		v.walk(doc, root)
	}
}

func (v *review) walk(doc *document.File, n *yaml.Node) {
	if n.Kind != yaml.MappingNode {
		for _, item := range n.Content {
			v.walk(doc, item)
		}
		return
	}
	hasTaints := false
	for i := 0; i < len(n.Content); i += 2 {
		hasTaints = hasTaints || isTaintsKey(n.Content[i].Value)
	}
	for i := 1; i < len(n.Content) && !v.isFull(); i += 2 {
		key, value := n.Content[i-1], n.Content[i]
		var kind nodemeta.Kind
		switch {
		case isDocumentation(key.Value, value):
			v.disregard(doc, value)
			continue
		case isTaintsKey(key.Value):
			kind = nodemeta.Taint
		case isLabelsKey(key.Value), hasTaints && besideTaints.MatchString(key.Value):
			kind = nodemeta.Label
		}
		if kind != 0 && !v.r.Mentions.AnyUsed(doc.Text(key)) && v.checkEntries(doc, kind, key.Value, value) {
			v.note(doc.Text(key))
			v.covered.Add(doc.Text(key))
		} else {
			v.walk(doc, value)
		}
	}
}

// isDocumentation reports whether a field is a description, or the fields of a schema.
func isDocumentation(key string, value *yaml.Node) bool {
	isSchema := func(p document.Pair) bool {
		return slices.ContainsFunc([]string{"type", "$ref", "description"}, func(key string) bool { return document.Text(document.Get(p.Value, key)) != "" })
	}
	switch key {
	case "description":
		return document.IsScalar(value)
	case "properties", "definitions", "$defs":
		return slices.ContainsFunc(document.Pairs(value), isSchema)
	}
	return key == "openAPIV3Schema"
}

func (v *review) disregard(doc *document.File, n *yaml.Node) {
	if n.Kind == yaml.ScalarNode && len(n.Value) >= len("taints") {
		v.r.Mentions.Disregard(doc.Text(n))
	}
	for _, child := range n.Content {
		v.disregard(doc, child)
	}
}

// checkEntries judges the value of a key for labels or taints, and reports whether it has any.
func (v *review) checkEntries(doc *document.File, kind nodemeta.Kind, key string, value *yaml.Node) (has bool) {
	name := document.Get(value, "key")
	switch {
	case v.isFull():
		return true
	case document.IsScalar(value):
		for item := range syntax.Items(doc.Text(value), true) {
			// Only k3s and the kubelet have a list of this name.
			has = v.isFull() || v.checkItem(kind, item, key == "node-label" || key == syntax.LabelsFlag) || has
		}
	case document.Text(name) != "" && kind == nodemeta.Taint:
		v.checkTaint(doc.Text(name), doc.Text(document.Get(value, "value")), doc.Text(document.Get(value, "effect")))
		return true
	case document.Text(name) != "" && document.Get(value, "value") != nil:
		v.checkLabel(doc.Text(name), doc.Text(document.Get(value, "value")), false)
		return true
	}
	for _, item := range document.Items(value) {
		has = v.checkEntries(doc, kind, key, item) || has
	}
	for _, p := range document.Pairs(value) {
		has = v.checkPair(doc, kind, p) || has
	}
	return has
}

// checkPair is checkEntries for one key of a map.
func (v *review) checkPair(doc *document.File, kind nodemeta.Kind, p document.Pair) bool {
	name, value := doc.Text(p.Key), doc.Text(p.Value)
	switch {
	case !document.IsScalar(p.Value):
		return v.checkEntries(doc, kind, "", p.Value)
	case strings.HasPrefix(p.Value.Tag, "!") && !strings.HasPrefix(p.Value.Tag, "!!"):
		return false
	case kind == nodemeta.Label:
		v.checkLabel(name, value, false)
		return true
	case looksLikeEffect(value.String()):
		v.checkTaint(name, text.Text{}, value)
		return true
	}
	return strings.Contains(value.String(), ":") && v.checkItem(kind, value, false)
}

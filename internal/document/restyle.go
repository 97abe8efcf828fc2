package document

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/placeholder"
)

// restyled returns a new node with the quotes and brackets of like, which may be nil.
func restyled(n, like *yaml.Node) *yaml.Node {
	if like == nil || n.Kind != like.Kind || n.Line > 0 {
		return n
	}
	out := *n
	if n.Kind == yaml.ScalarNode {
		if like.Style&quoted != 0 && n.Tag == stringTag && n.Style&blockScalar == 0 && !placeholder.In(n.Value) {
			out.Style = like.Style & quoted
		}
		return &out
	}
	out.Content = nil
	if isFlow(like) && fitsInFlow(n) {
		out.Style |= yaml.FlowStyle
	}
	models := pairsOrItems(like)
	for _, pair := range pairsOrItems(n) {
		var model Pair
		for _, each := range models[:min(len(models), mostModels)] {
			if model.Value == nil || each.Key != nil && each.Key.Value == pair.Key.Value {
				model = each
			}
		}
		if pair.Key != nil {
			out.Content = append(out.Content, restyled(pair.Key, model.Key))
		}
		out.Content = append(out.Content, restyled(pair.Value, model.Value))
	}
	return &out
}

// fitsInFlow reports whether a tree has no text that needs a line to itself, as ytt's #@ does.
func fitsInFlow(n *yaml.Node) bool {
	if n.Style&blockScalar != 0 || strings.ContainsAny(n.Value, "#\n") {
		return false
	}
	return !slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return !fitsInFlow(child) })
}

// mostModels is the number of a neighbour's fields that are searched for a key.
const mostModels = 8

// inQuotesOf returns want with the quotes of the value that it replaces, if a placeholder
// goes from one to the other. What is filled in may depend on them.
func (s *splicer) inQuotesOf(old, want *yaml.Node) *yaml.Node {
	if old.Style&quoted == 0 || want.Tag != stringTag || s.file.dialect&Templated == 0 || strings.Contains(want.Value, "\n") {
		return want
	}
	had, special, moves := map[string]bool{}, `"\`, false
	for p := range placeholder.All(old.Value) {
		had[old.Value[p.Start:p.End]] = true
	}
	if old.Style&yaml.SingleQuotedStyle != 0 {
		special = "'"
	}
	for p := range placeholder.All(want.Value) {
		spelling := want.Value[p.Start:p.End]
		// A new placeholder may be filled in only after the YAML is read.
		if !had[spelling] && strings.ContainsAny(spelling, special) {
			return want
		}
		moves = moves || had[spelling]
	}
	if !moves {
		return want
	}
	out := *want
	out.Style = old.Style & quoted
	return &out
}

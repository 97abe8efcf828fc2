package document

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/placeholder"
)

// scalar returns a scalar on one line, in its own style if that can hold it. A
// placeholder keeps its spelling, since it is filled in before any escape is read.
func (s *splicer) scalar(n *yaml.Node, inFlow bool) string {
	if word, ok := simpleScalar(n, inFlow); ok {
		return word
	}
	s.needsParse = true
	if IsNull(n) {
		return "null"
	}
	own := yaml.Node{Kind: yaml.ScalarNode, Tag: n.Tag, Style: n.Style, Value: n.Value}
	if n.Style&blockScalar != 0 || strings.ContainsAny(n.Value, "\n\u2028\u2029") {
		own.Style = n.Style&yaml.TaggedStyle | yaml.DoubleQuotedStyle
	}
	if s.file.dialect&Templated == 0 || !placeholder.In(n.Value) {
		return s.encodeScalar(own, inFlow)
	}
	// A placeholder that a file has bare stays bare, whatever its punctuation.
	if n.Style != 0 || n.Line == 0 {
		word := s.encodeScalar(own, inFlow)
		if !hasEscapedPlaceholder(n.Value, word) {
			return word
		}
		if own.Style == 0 {
			own.Style = yaml.DoubleQuotedStyle
		}
	}
	own.Value = hideValue(n.Value)
	return reveal(s.encodeScalar(own, inFlow))
}

// simpleScalar spells the text of names, labels and flags, which needs no escapes.
func simpleScalar(n *yaml.Node, inFlow bool) (word string, ok bool) {
	if n.Tag != stringTag || !isSimple(n.Value) {
		return "", false
	}
	switch n.Style {
	case yaml.DoubleQuotedStyle:
		return `"` + n.Value + `"`, true
	case yaml.SingleQuotedStyle:
		return "'" + n.Value + "'", true
	}
	hasMark := strings.HasSuffix(n.Value, ":") || inFlow && strings.ContainsAny(n.Value, ",:")
	return n.Value, n.Style == 0 && !hasMark && !needsQuotes(n.Value)
}

// isSimple reports whether s has only letters, digits and the signs , - . / : _ and =.
func isSimple(s string) bool {
	for i := range len(s) {
		if c := s[i]; !isLetter(c) && (c < ',' || c > ':') && c != '_' && c != '=' {
			return false
		}
	}
	return true
}

// encodeScalar asks the YAML library to spell a scalar, as the one item of a list.
func (s *splicer) encodeScalar(n yaml.Node, inFlow bool) string {
	list, before, after := Sequence(&n), "- ", "\n"
	if inFlow {
		list.Style, before, after = yaml.FlowStyle, "[", "]\n"
	}
	out, err := Encode(list)
	if err != nil {
		s.refuse(0, "a new value is not valid UTF-8", "correct the value")
	}
	return strings.TrimSuffix(strings.TrimPrefix(string(out), before), after)
}

// hasEscapedPlaceholder reports whether the quotes of a word have changed a placeholder of its value.
func hasEscapedPlaceholder(value, word string) bool {
	for line := range strings.Lines(value) {
		for p := range placeholder.All(line) {
			_, rest, found := strings.Cut(word, line[p.Start:p.End])
			if !found {
				return true
			}
			word = rest
		}
	}
	return false
}

// jsonScalar returns a scalar as JSON has it.
func (s *splicer) jsonScalar(n *yaml.Node) string {
	if n.Tag == stringTag && isSimple(n.Value) {
		return `"` + n.Value + `"`
	}
	s.needsParse = true
	// Valid JSON is read as it is. In any other text a placeholder is hidden from the parser.
	templated := s.file.dialect&Templated != 0
	hides := templated && !s.file.JSON
	if templated && s.file.JSON && s.bringsQuotes(n.Value) {
		hides, s.leavesJSON = true, true
	}
	switch {
	case IsNull(n):
		return "null"
	case n.ShortTag() != stringTag, hides && n.Style == 0 && placeholder.In(n.Value) && s.isOwn(n):
		return n.Value
	case hides:
		return reveal(jsonString(hideValue(n.Value)))
	}
	return jsonString(n.Value)
}

// bringsQuotes reports whether a value has a placeholder from another file that JSON would escape.
func (s *splicer) bringsQuotes(value string) bool {
	for p := range placeholder.All(value) {
		spelling := value[p.Start:p.End]
		if !strings.ContainsAny(spelling, `"\`) {
			continue
		}
		if s.spellings == nil {
			s.spellings = map[string]bool{}
			s.noteSpellings(s.file.Roots)
		}
		if !s.spellings[spelling] {
			return true
		}
	}
	return false
}

func (s *splicer) noteSpellings(nodes []*yaml.Node) {
	for _, n := range nodes {
		for p := range placeholder.All(n.Value) {
			s.spellings[n.Value[p.Start:p.End]] = true
		}
		s.noteSpellings(n.Content)
	}
}

// jsonString also escapes what YAML does not allow in a file, since YAML's parser may read it.
func jsonString(value string) string {
	var encoded, out strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Every string has an encoding.
	for _, r := range strings.TrimSuffix(encoded.String(), "\n") {
		if isPrintableRune(r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}

// isPrintable reports whether a block scalar can hold the text.
func isPrintable(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !isPrintableRune(r) })
}

func isPrintableRune(r rune) bool {
	switch r {
	case '\n', '\t':
		return true
	case '\u2028', '\u2029', '\ufeff', '\ufffe', '\uffff':
		return false
	}
	return ' ' <= r && r <= '~' || r >= '\u00a0'
}

// isOwn reports whether a node is one of the file's, and not one that a caller has made.
func (s *splicer) isOwn(n *yaml.Node) bool {
	if s.own == nil {
		s.own = map[*yaml.Node]bool{}
		s.markOwn(s.file.Roots)
	}
	return s.own[n]
}

func (s *splicer) markOwn(nodes []*yaml.Node) {
	for _, n := range nodes {
		s.own[n] = true
		s.markOwn(n.Content)
	}
}

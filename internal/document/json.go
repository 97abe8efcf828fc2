package document

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/finding"
)

const bom = "\ufeff"

// isJSON refuses broken UTF-8, which encoding/json would replace silently.
func isJSON(s string) bool {
	s = strings.TrimPrefix(s, bom)
	// Most YAML is told apart by its first character, without a copy.
	start := strings.TrimLeft(s, " \t\r\n")
	return strings.IndexAny(start, `{["`) == 0 && json.Valid([]byte(s)) && utf8.ValidString(s)
}

// StartsAsJSON reports whether Kubernetes would read the file as JSON.
func StartsAsJSON(file string) bool { return strings.HasPrefix(strings.TrimSpace(file), "{") }

// parseJSON builds the tree that the YAML library would, if it read all JSON. The text
// must be valid JSON.
func parseJSON(s string, maxNodes int) ([]*yaml.Node, *finding.Finding) {
	s = strings.TrimPrefix(s, bom)
	top := &yaml.Node{}
	open := []*yaml.Node{top}
	line, column, nodes := 1, 1, 0
	for s != "" {
		length := 1
		switch s[0] {
		case '\n':
			line, column = line+1, 0
		case ' ', '\t', '\r', ',', ':':
		case '}', ']':
			open = open[:len(open)-1]
		default:
			nodes++
			if nodes > maxNodes {
				return nil, tooManyNodes(maxNodes)
			}
			var n *yaml.Node
			n, length = jsonNode(s)
			n.Line, n.Column = line, column
			parent := open[len(open)-1]
			parent.Content = append(parent.Content, n)
			if n.Kind != yaml.ScalarNode {
				open = append(open, n)
			}
		}
		column += utf8.RuneCountInString(s[:length])
		s = s[length:]
	}
	return top.Content, nil
}

// jsonNode returns the node that s starts with, and the length of its first token.
func jsonNode(s string) (n *yaml.Node, length int) {
	switch s[0] {
	case '{':
		return &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}, 1
	case '[':
		return &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}, 1
	case 'n':
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: nullTag}, len("null")
	case '"':
		length = quotedLength(s)
		value := s[1 : length-1]
		if strings.Contains(value, `\`) {
			value = unescapeJSON(s[:length])
		}
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: stringTag, Style: yaml.DoubleQuotedStyle, Value: value}, length
	}
	// A number or a boolean is never the root, so something follows it.
	length = strings.IndexAny(s, ",]} \t\r\n")
	return &yaml.Node{Kind: yaml.ScalarNode, Value: s[:length]}, length
}

func unescapeJSON(literal string) (value string) {
	_ = json.Unmarshal([]byte(literal), &value) // The whole text is valid.
	return value
}

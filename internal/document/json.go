package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const bom = "\ufeff"

// isJSON refuses broken UTF-8, which encoding/json would replace silently.
func isJSON(data []byte) bool {
	return json.Valid(bytes.TrimPrefix(data, []byte(bom))) && utf8.Valid(data)
}

// parseJSON builds the tree that the YAML library would, if it read all JSON.
func parseJSON(data []byte, maxNodes int) ([]*yaml.Node, error) {
	data = bytes.TrimPrefix(data, []byte(bom))
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	top := &yaml.Node{}
	open := []*yaml.Node{top}
	line, counted, nodes := 1, int64(0), 0
	for len(open) > 1 || top.Content == nil {
		token, err := decoder.Token()
		if err != nil {
			return nil, &Error{line, err.Error()}
		}
		if token == json.Delim('}') || token == json.Delim(']') {
			open = open[:len(open)-1]
			continue
		}
		if nodes++; nodes > maxNodes {
			return nil, tooManyNodes(maxNodes)
		}
		line += bytes.Count(data[counted:decoder.InputOffset()], []byte("\n"))
		counted = decoder.InputOffset()

		n := jsonNode(token)
		n.Line = line
		parent := open[len(open)-1]
		parent.Content = append(parent.Content, n)
		if n.Kind != yaml.ScalarNode {
			open = append(open, n)
		}
	}
	if IsNull(top.Content[0]) {
		return nil, nil
	}
	return top.Content, nil
}

func jsonNode(token json.Token) *yaml.Node {
	switch token {
	case json.Delim('{'):
		return &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	case json.Delim('['):
		return &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: nullTag}
	}
	if s, ok := token.(string); ok {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: stringTag, Style: yaml.DoubleQuotedStyle, Value: s}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}
}

// encodeJSON writes a tree that came from parseJSON, with its keys in order.
func encodeJSON(root *yaml.Node) ([]byte, error) {
	var compact, indented bytes.Buffer
	if err := writeJSON(&compact, root); err != nil {
		return nil, err
	}
	err := json.Indent(&indented, append(compact.Bytes(), '\n'), "", "  ")
	return indented.Bytes(), err
}

func writeJSON(out *bytes.Buffer, n *yaml.Node) error {
	brackets, separators := "[]", ",,"
	switch {
	case n.Kind == yaml.MappingNode:
		brackets, separators = "{}", ",:"
	case n.Kind == yaml.SequenceNode:
	case n.Tag == stringTag:
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(n.Value)
	case n.Tag == nullTag:
		out.WriteString("null")
		return nil
	default:
		out.WriteString(n.Value)
		return nil
	}
	out.WriteByte(brackets[0])
	for i, child := range n.Content {
		if i > 0 {
			out.WriteByte(separators[i%2])
		}
		if err := writeJSON(out, child); err != nil {
			return err
		}
	}
	out.WriteByte(brackets[1])
	return nil
}

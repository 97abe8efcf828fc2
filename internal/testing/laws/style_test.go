package laws

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// style returns what writes a document of block YAML in the style that it draws: as it is, in
// flow style below its top, or as JSON.
func (d *dice) style() func(document string) string {
	d.statements = false
	switch d.roll(8) {
	case 5:
		return inFlowStyle
	case 6:
		return func(document string) string { return asJSON(parse(document)) + "\n" }
	case 7:
		return func(document string) string {
			var indented bytes.Buffer
			_ = json.Indent(&indented, []byte(asJSON(parse(document))), "", "  ")
			return indented.String() + "\n"
		}
	}
	d.statements = d.placeholders && d.rarely()
	return func(document string) string { return document }
}

// parse returns the root of a document, without its comments.
func parse(document string) *yaml.Node {
	var n yaml.Node
	if err := yaml.Unmarshal([]byte(remark.ReplaceAllString(strings.ReplaceAll(document, "${NAME}", "name"), "")), &n); err != nil {
		panic(err)
	}
	return n.Content[0]
}

func inFlowStyle(document string) string {
	root := parse(document)
	for _, n := range root.Content {
		if n.Kind != yaml.ScalarNode {
			n.Style = yaml.FlowStyle
		}
	}
	data, _ := yaml.Marshal(root)
	return string(data)
}

// asJSON keeps the order of keys, which matters to k3s.
func asJSON(n *yaml.Node) string {
	var parts []string
	switch {
	case n.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(n.Content, 2) {
			parts = append(parts, asJSON(pair[0])+": "+asJSON(pair[1]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			parts = append(parts, asJSON(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case n.Tag == "!!str":
		return strconv.Quote(n.Value)
	}
	return n.Value
}

package document

import (
	"bytes"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// String returns a node that every YAML reader takes for the text s. The choice
// of quotes is made here, and not by the YAML library, because importers hash
// our output and may build with any release of that library.
func String(s string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: stringTag, Value: s}
	quote := needsQuotes(s)
	escapesOnlyPlaceholders := quote && strings.ContainsAny(s, `"\`) && !strings.ContainsAny(placeholder.Mask(s), `"\`)
	verbatim := strings.Contains(s, "{{") || escapesOnlyPlaceholders
	switch {
	// A placeholder is filled in before the YAML is read, so no character of it
	// may be escaped.
	case verbatim && strings.Contains(s, "'"):
		n.Style = yaml.LiteralStyle
	case verbatim:
		n.Style = yaml.SingleQuotedStyle
	case quote:
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// needsQuotes reports whether YAML 1.1 or 1.2 might take s for something other than text.
func needsQuotes(s string) bool {
	if s == "" || !isLetter(s[0]) {
		return true
	}
	if len(s) > len("false") {
		return false
	}
	_, isBool := Bool(s)
	return isBool || strings.EqualFold(s, "null")
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// Mapping returns a mapping of strings from alternating keys and values.
func Mapping(keysAndValues ...string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode, Content: make([]*yaml.Node, 0, len(keysAndValues))}
	for _, s := range keysAndValues {
		n.Content = append(n.Content, String(s))
	}
	return n
}

// Field returns a mapping with one key.
func Field(key string, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{String(key), value}}
}

// Sequence returns a sequence of the items.
func Sequence(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

// Taints returns a sequence of taint objects.
func Taints(taints []corev1.Taint) *yaml.Node {
	n := Sequence()
	for _, t := range taints {
		fields := []string{"key", t.Key}
		if t.Value != "" {
			fields = append(fields, "value", t.Value)
		}
		n.Content = append(n.Content, Mapping(append(fields, "effect", string(t.Effect))...))
	}
	return n
}

// Plain returns a copy of a tree with its aliases and merge keys expanded and no
// comments, so that it can be encoded apart from its document.
func Plain(n *yaml.Node) *yaml.Node {
	out := &yaml.Node{Kind: n.Kind, Style: n.Style &^ yaml.FlowStyle, Tag: n.Tag, Value: n.Value, Line: n.Line}
	for _, pair := range Pairs(n) {
		out.Content = append(out.Content, Plain(pair.Key), Plain(pair.Value))
	}
	for _, item := range Items(n) {
		out.Content = append(out.Content, Plain(item))
	}
	return out
}

// Encode writes trees as YAML documents. Its error is a [finding.Finding], unless a
// text is one that YAML cannot hold.
func Encode(roots ...*yaml.Node) ([]byte, error) {
	if countNodes(roots) > maxWritten {
		return nil, *exceeded(0, fmt.Sprintf("more than the limit of %d keys and values to write as YAML at once", maxWritten), "use fewer")
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for _, root := range roots {
		if hasPlaceholderKey(root) {
			return nil, finding.Fault(text.Place{Line: root.Line}, "an unquoted {{ }} reads as a mapping", "quote it")
		}
		if err := encoder.Encode(root); err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// hasPlaceholderKey finds a key that is not a scalar. That is how an unquoted
// {{ name }} parses, and the encoder would write it as something else.
func hasPlaceholderKey(n *yaml.Node) bool {
	for i, child := range n.Content {
		if IsMapping(n) && i%2 == 0 && !IsScalar(resolve(child)) || hasPlaceholderKey(child) {
			return true
		}
	}
	return false
}

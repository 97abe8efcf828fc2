package document

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// parse builds the trees. The place of its fault is only a line of the content.
func (f *File) parse() (fault *finding.Finding) {
	maxNodes := maxConfigNodes
	if f.dialect&Large != 0 {
		maxNodes = maxSourceNodes
	}
	switch s := f.content.String(); {
	case isJSON(s):
		f.JSON = true
		f.Roots, fault = parseJSON(s, maxNodes)
	case mayHoldMore(s, maxNodes):
		fault = tooManyNodes(maxNodes)
	case f.dialect&Templated != 0:
		fault = f.parseYAML(f.hide())
	default:
		fault = f.parseYAML(s)
	}
	if fault != nil {
		return fault
	}
	return checkShape(f.Roots)
}

func (f *File) parseYAML(s string) *finding.Finding {
	decoder := yaml.NewDecoder(strings.NewReader(s))
	for {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return syntaxError(err)
		case IsNull(doc.Content[0]):
			if f.Roots == nil && !f.StartsEmpty {
				f.StartsEmpty, f.firstNull = true, doc.Content[0]
			}
		default:
			f.Roots = append(f.Roots, doc.Content[0])
			f.adapt(doc.Content[0])
		}
	}
}

// adapt applies the dialect to a tree that the YAML library has built.
func (f *File) adapt(n *yaml.Node) {
	f.hasAnchorOrMerge = f.hasAnchorOrMerge || n.Anchor != "" || n.Tag == mergeTag
	if n.Tag == mergeTag && n.Kind == yaml.ScalarNode && f.dialect&Kubernetes != 0 {
		n.Alias = overriding
	}
	f.hasBlockScalarOrTag = f.hasBlockScalarOrTag || n.Style&(blockScalar|yaml.TaggedStyle) != 0
	if len(f.shifts) > 0 {
		f.unhide(n)
	}
	for _, child := range n.Content {
		f.adapt(child)
	}
}

// syntaxError adds the way out to a message of the YAML library, whose errors
// have no structure.
func syntaxError(err error) *finding.Finding {
	// The library names no line when it is the first, or when it does not know.
	line, cause := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(cause, "line %d:", &line); err == nil {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	fix := "check the indentation, brackets and quotes here and on the lines nearby"
	switch {
	case strings.Contains(cause, "max depth"):
		return tooDeep(line)
	case strings.Contains(cause, "UTF"), strings.Contains(cause, "control char"),
		strings.Contains(cause, "surrogate"), strings.HasSuffix(cause, "Unicode character"):
		line, fix = 0, "save the file as UTF-8 text"
	case strings.Contains(cause, "escape"), strings.Contains(cause, "hexdecimal"):
		fix = "put a value with a backslash in single quotes, or, if this is JSON, save it as UTF-8"
	case strings.Contains(cause, "unknown anchor"):
		line, fix = 0, "define the anchor above its first use, or quote a value that starts with *"
	case strings.Contains(cause, "cannot start any token"), strings.Contains(cause, "tab character"):
		fix = "on this line and the next, indent with spaces, not tabs, drop any ``` fence, and quote a value that starts with punctuation"
	case strings.Contains(cause, "mapping values"), strings.Contains(cause, "expected ',' or"):
		fix = `check the indentation and the commas, quote a value that holds ": ", and look above for a // comment or a non-breaking space`
	}
	fault := finding.Fault(text.Place{Line: line}, fmt.Sprintf("not YAML or JSON: %.200s", cause), fix)
	return &fault
}

package document

import (
	"iter"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/text"
)

// Objects yields the Kubernetes objects of the file at any depth, such as in a List.
func (f *File) Objects() iter.Seq[*yaml.Node] {
	return func(yield func(*yaml.Node) bool) { yieldObjects(f.Roots, yield) }
}

func yieldObjects(nodes []*yaml.Node, yield func(*yaml.Node) bool) bool {
	for _, n := range nodes {
		if isObject(n) && !yield(n) {
			return false
		}
		if !yieldObjects(n.Content, yield) {
			return false
		}
	}
	return true
}

// isObject tells an object from a reference to one, which has a kind too.
func isObject(n *yaml.Node) bool {
	return Text(Get(n, "kind")) != "" && Text(Get(n, "apiVersion")) != "" && (Get(n, "spec") != nil || Get(n, "metadata") != nil)
}

// Excerpt returns the lines of a mapping as a document of its own, with their comments and
// placeholders. It reports false for a mapping in flow style.
func (f *File) Excerpt(mapping *yaml.Node) (text.Text, bool) {
	if !IsMapping(mapping) || isFlow(mapping) || len(mapping.Content) == 0 {
		return text.Text{}, false
	}
	first := mapping.Content[0]
	rest, indent := f.content.From(f.offset(first)), strings.Repeat(" ", first.Column-1)
	size := 0
	for line := range strings.Lines(rest.String()) {
		trimmed := strings.TrimSpace(line)
		isOutdented := !strings.HasPrefix(line, indent) && trimmed != "" && trimmed[0] != '#'
		if size > 0 && (isOutdented || strings.HasPrefix(line, "---") || strings.HasPrefix(line, "...")) {
			break
		}
		size += len(line)
	}
	return text.Join([]text.Text{text.At(rest.Place(), indent), rest.Slice(0, size)}, ""), true
}

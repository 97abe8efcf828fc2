package tree

import (
	"strings"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/text"
)

// An Index has the files that define each Kubernetes object.
type Index map[Object][]string

// An Object is how one refers to a Kubernetes object.
type Object struct{ kind, name string }

// ObjectsOf returns those of a file. One that is not YAML has none.
func ObjectsOf(content text.Text) (objects []Object) {
	doc, _ := document.Read(withoutSpecs(content.String()), document.Kubernetes|document.Templated)
	if doc == nil {
		return nil
	}
	for n := range doc.Objects() {
		objects = append(objects, Object{document.Text(document.Get(n, "kind")), document.Text(document.Get(n, "metadata", "name"))})
	}
	return objects
}

// withoutSpecs leaves out most of a file: each spec at the top that has no object in it, and no anchor.
func withoutSpecs(content string) text.Text {
	var kept strings.Builder
	for section := range document.Outline(content) {
		lines := content[section.Start:section.End]
		if section.Head != "spec:" || strings.Contains(lines, "apiVersion") || strings.Contains(lines, "&") {
			kept.WriteString(lines)
		}
	}
	return text.Plain(kept.String())
}

// Add enters the objects of a file.
func (index Index) Add(file string, objects []Object) {
	for _, key := range objects {
		if known := index[key]; len(known) == 0 || known[len(known)-1] != file {
			index[key] = append(known, file)
		}
	}
}

// Defining returns the files that have an object.
func (index Index) Defining(kind, name string) []string { return index[Object{kind, name}] }

package tree

import (
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/text"
)

// An Index has the files that define each Kubernetes object.
type Index map[object][]string

type object struct{ kind, name string }

// Add enters the objects of a file. One that is not YAML has none.
func (index Index) Add(file string, content text.Text) {
	doc, _ := document.Read(content, document.Kubernetes|document.Templated)
	if doc == nil {
		return
	}
	for n := range doc.Objects() {
		key := object{document.Text(document.Get(n, "kind")), document.Text(document.Get(n, "metadata", "name"))}
		if known := index[key]; len(known) == 0 || known[len(known)-1] != file {
			index[key] = append(known, file)
		}
	}
}

// Defining returns the files that have an object.
func (index Index) Defining(kind, name string) []string { return index[object{kind, name}] }

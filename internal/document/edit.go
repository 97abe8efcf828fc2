package document

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// Editor collects changes to a file, and writes them all at once in linear time.
//
// Every byte outside the changed values stays. Inside a changed mapping or list, so do
// the entries that are equal before and after, and the comments of those that go. JSON
// stays JSON, and flow style stays flow style. An edit fails rather than change the
// meaning of anything else.
type Editor struct {
	file *File
	// top is the sequence of the file's documents, and changes is what happens to it.
	top     *yaml.Node
	changes change
	parents map[*yaml.Node]link
}

// link leads from a node to the mapping or sequence that holds it.
type link struct {
	parent *yaml.Node
	step   string
}

// Edit returns an Editor with no changes. A file with no document is edited as if
// it had one that is an empty mapping.
func (f *File) Edit() *Editor {
	e := &Editor{file: f, top: Sequence(f.Roots...)}
	if len(f.Roots) == 0 {
		e.top = Sequence(Mapping())
	}
	return e
}

// Set makes value the node at a path below scope, which is a node of the file, or
// nil for its first root. A nil value deletes the node. Missing mappings on the way
// are made. In a sequence, a step is an index into the original items, and an
// index past them appends.
func (e *Editor) Set(scope, value *yaml.Node, path ...string) {
	c := &e.changes
	for _, step := range append(e.pathTo(scope), path...) {
		c = c.below(step)
	}
	*c = change{step: c.step, replaces: true, value: value}
}

func (e *Editor) pathTo(n *yaml.Node) []string {
	if n == nil || n == e.top.Content[0] {
		return []string{"0"}
	}
	if e.parents == nil {
		e.parents = map[*yaml.Node]link{}
		e.link(e.top)
	}
	var path []string
	for l := e.parents[n]; l.parent != nil; l = e.parents[l.parent] {
		path = append(path, l.step)
	}
	slices.Reverse(path)
	return path
}

func (e *Editor) link(n *yaml.Node) {
	for i := range entries(n) {
		_, value := entry(n, i)
		e.parents[value] = link{n, step(n, i)}
		e.link(value)
	}
}

// Roots returns the documents as they are after the changes. What is unchanged is
// shared with the file, and keeps its place.
func (e *Editor) Roots() []*yaml.Node { return e.changes.apply(e.top).Content }

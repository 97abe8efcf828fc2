package document

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// Editor collects changes to a file, and writes them all at once in linear time.
//
// Block YAML changes only in the lines of the changed fields, and the comments in
// those lines are kept. JSON stays JSON, in its order. The encoding and the line
// endings stay. The result is read back and compared, so an edit fails rather than
// change the meaning of anything else.
type Editor struct {
	file *File
	// top is the sequence of the file's documents, and changes is what happens to it.
	top     *yaml.Node
	changes change
	parents map[*yaml.Node]link
	sets    []setCall
}

// setCall is one call of Set. Its path starts with the document's index.
type setCall struct {
	path  []string
	value *yaml.Node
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
	e.set(setCall{append(e.pathTo(scope), path...), value})
}

func (e *Editor) set(call setCall) {
	c := &e.changes
	for _, step := range call.path {
		c = c.below(step)
	}
	*c = change{step: c.step, replaces: true, value: call.value}
	e.sets = append(e.sets, call)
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

// Bytes returns the edited file. Its error is a [finding.Finding].
func (e *Editor) Bytes() ([]byte, error) {
	f, want := e.file, e.Roots()
	if !e.changes.matters {
		return []byte(f.saved), nil
	}
	name, at := e.changes.first(e.top)
	for _, write := range e.ways() {
		out, checked, err := write(want)
		if err == nil {
			saved := []byte(f.encoding.Encode(out))
			if err = e.check(out, saved, want, checked); err == nil {
				return saved, nil
			}
		}
		if fault := (finding.Finding{}); errors.As(err, &fault) && fault.Code == finding.Limit {
			return nil, finding.Exceeded(f.Whole(), "the result of writing "+name+": "+fault.Cause, fault.Remedy)
		}
	}
	return nil, finding.Fault(f.Place(at), name+" cannot be rewritten without changing other fields",
		"write it in block style, with no anchor, alias, merge key or line of placeholders alone, and quote any {{ }}")
}

// way writes the wanted documents as text, and reports whether it has itself made
// sure that they read back.
type way func(want []*yaml.Node) (out string, checked bool, err error)

// ways returns the ways to try. Importers hash the result, so a way that has worked
// for some file must stay ahead of any that is added.
func (e *Editor) ways() []way {
	f := e.file
	whole := func(write func([]*yaml.Node) (string, error)) way {
		return func(want []*yaml.Node) (string, bool, error) {
			out, err := write(want)
			return strings.ReplaceAll(out, "\n", f.newline()), false, err
		}
	}
	json := whole(func(want []*yaml.Node) (string, error) { return encodeJSON(want[0]) })
	asBlock := whole(func(want []*yaml.Node) (string, error) {
		want = slices.Clone(want)
		for i, root := range want {
			block := *root
			block.Style, want[i] = 0, &block
		}
		return f.rewrite(want)
	})
	switch windows := f.newline() != "\n" || f.saved != f.content.String(); {
	case f.JSON && windows:
		return []way{e.splice(true), json}
	case f.JSON:
		return []way{json}
	case windows:
		return []way{e.splice(false), e.splice(true), whole(f.rewrite), asBlock}
	}
	return []way{e.splice(false), e.oneByOne, whole(f.rewrite), e.splice(true), asBlock}
}

// oneByOne makes each of a few changes by itself. When one of them needs the file
// to be written anew, that decides where the comments of the others end up.
func (e *Editor) oneByOne([]*yaml.Node) (out string, checked bool, err error) {
	const few = 16
	if len(e.sets) == 1 || len(e.sets) > few {
		return "", false, errNoLines
	}
	data := []byte(e.file.saved)
	for _, call := range e.sets {
		f, err := Read(text.Plain(string(data)), e.file.dialect)
		if err != nil {
			return "", false, err
		}
		single := f.Edit()
		single.set(call)
		if data, err = single.Bytes(); err != nil {
			return "", false, err
		}
	}
	return string(data), false, nil
}

var errChanged = errors.New("the text does not read back as what is wanted")

// check makes sure that out, which is saved as the given bytes, means what is wanted.
func (e *Editor) check(out string, saved []byte, want []*yaml.Node, checked bool) error {
	f := e.file
	switch {
	case len(saved) > MaxSize:
		return *tooLarge()
	case checked && mostNodes(out) <= maxConfigNodes:
		return nil
	}
	got := &File{dialect: f.dialect, content: text.Plain(out)}
	if fault := got.parse(); fault != nil {
		return *fault
	}
	// Kubernetes takes a file that starts with a brace for JSON, and tries nothing else.
	mistaken := StartsAsJSON(out) && !got.JSON && (f.JSON || !StartsAsJSON(f.content.String()))
	if mistaken || len(got.Holes) < len(f.Holes) || !slices.EqualFunc(got.Roots, want, equal) || !e.changes.holds(Sequence(got.Roots...)) {
		return errChanged
	}
	return nil
}

// StartsAsJSON reports whether Kubernetes would read the file as JSON.
func StartsAsJSON(file string) bool { return strings.HasPrefix(strings.TrimSpace(file), "{") }

// newline returns the line break of the file's first line.
func (f *File) newline() string {
	if first, _, _ := strings.Cut(f.content.String(), "\n"); strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

// rewrite encodes whole documents, below any comment of the file that they lack.
func (f *File) rewrite(want []*yaml.Node) (string, error) {
	out, err := Encode(want...)
	return lostComments(f.content.String(), f.Roots, string(out)) + string(out), err
}

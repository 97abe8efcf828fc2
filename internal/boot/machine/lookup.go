package machine

import (
	"iter"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
)

// IsChanged reports whether something that we do not follow has changed the file at a path.
func (m *View) IsChanged(name string) bool {
	e := m.entry(absolute(name))
	return e != nil && e.changed
}

// File returns the file at an absolute path, through any links, or nil if the input
// has none. A launcher asks through [Node.Open] for one that must be there.
func (m *View) File(name string) *File {
	name = absolute(name)
	for range limit.MaxDepth {
		f := m.fileAt(name)
		if f == nil || f.Link == "" || f.Link == "/dev/null" || m.fileAt(f.Link) == nil {
			return f
		}
		name = f.Link
	}
	return nil
}

func (m *View) fileAt(name string) *File {
	if e := m.entry(name); e != nil && e.exists {
		return m.fileOf(e, name)
	}
	return nil
}

// Dir returns the files under a directory, at any depth, in the order of their paths.
func (m *View) Dir(name string) []*File {
	if m.IsRoot() {
		m.loadDir(strings.TrimSuffix(absolute(name), "/") + "/")
	}
	var files []*File
	for _, each := range m.PathsUnder(name) {
		if f := m.fileAt(each); f != nil {
			files = append(files, f)
		}
	}
	return files
}

// Loose returns the loose files, in order.
func (m *View) Loose() []*File {
	m.Limits.Charge(limit.Copied, 16*len(m.loose), text.Text{})
	var files []*File
	for _, each := range m.loose {
		if f := each.On(m.outcome); f != nil {
			files = append(files, f)
		}
	}
	return files
}

// Mentioning returns the loose files, and then those with a path that may have a mention.
func (m *View) Mentioning() []*File { return m.filesWith(m.Mentions.In) }

// Holding yields each file, loose or else with a term, that holds any of the words.
func (m *View) Holding(words ...string) iter.Seq[*File] {
	holds := func(t text.Text) bool {
		return m.Limits.Charge(limit.Copied, 8+t.Len()/8, t) && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(t.String(), word) })
	}
	return func(yield func(*File) bool) {
		for _, f := range m.filesWith(holds) {
			if holds(f.Content) && !yield(f) {
				return
			}
		}
	}
}

// filesWith returns the loose files, and then those with a term to which a wanted text may have been
// written, in the order in which they were first written.
func (m *View) filesWith(wanted func(text.Text) bool) []*File {
	files := m.Loose()
	m.Limits.Charge(limit.Copied, 16*len(m.paths), text.Text{})
	for _, name := range m.paths {
		if r := m.revisions[name]; !r.hasTerm || !slices.ContainsFunc(r.written.Items(), wanted) {
			continue
		}
		if f := m.fileAt(name); f != nil {
			files = append(files, f)
		}
	}
	return files
}

// PathsUnder returns, in order, the paths below a directory at which there may be a file.
func (m *View) PathsUnder(dir string) []string {
	var paths []string
	var walk func(dir string)
	walk = func(dir string) {
		for _, name := range m.index[dir] {
			if !m.Limits.Charge(limit.Copied, 64, text.Text{}) {
				return
			}
			if m.revisions[name] != nil {
				paths = append(paths, name)
			}
			walk(name)
		}
	}
	walk(absolute(dir))
	slices.Sort(paths)
	return paths
}

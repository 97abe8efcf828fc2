package machine

import (
	"iter"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// A View is a machine as a launcher sees it. Through it a launcher reads the files and
// commands, accounts for mentions, and describes Nodes and other machines. Only a [Machine]
// has the methods that write files and run commands.
type View struct {
	*Reading
	// depth is the number of files and scripts that the present one is inside.
	depth int
	// root is set if the machine's files are all there, so that any other is absent.
	root *root

	// files are in the order in which they were first written.
	files  []*File
	byPath map[string]*File
	// appended has what has yet to be joined to the content of files.
	appended map[*File][]text.Text
	// changes has, by path, where something changes a file in a way that we cannot see.
	changes map[string]text.Place
	// dirs has the directories that scripts make.
	dirs     map[string]bool
	messages []*File
	commands []*Command
	services map[string]*Service
	masked   map[string]bool
	pool     *Pool

	// shared are the findings that hold for each of its Nodes.
	shared []finding.Finding
	// doubts are such notes too, but mean nothing if there is no Node.
	doubts []finding.Finding
	// fromUnusedFile says that nothing is seen to use the file that it comes from, so no
	// error is certain.
	fromUnusedFile bool
	losses         []loss
	// nodes has the indexes of its Nodes in the report.
	nodes []int

	children []*Machine
	// givenToChild has the user data that a launcher has made a child of.
	givenToChild text.Set
}

// A Pool is a group of machines whose provisioner writes their user data anew, and adds to it.
type Pool struct {
	// Place is that of the user data.
	Place text.Place
	// Taints has the keys of the taints that the pool is seen to list.
	Taints map[string]bool
}

// IsRoot reports whether all of the machine's files are known, so that any other is absent.
func (m *View) IsRoot() bool { return m.root != nil }

// HasNodes reports whether a launcher that was asked earlier has found a Node for the machine.
func (m *View) HasNodes() bool { return len(m.nodes) > 0 }

// Pool returns the pool that the machine is in, or nil.
func (m *View) Pool() *Pool { return m.pool }

// Commands returns, in order, the commands that ran and are not a shell's own.
func (m *View) Commands() []*Command { return m.commands }

// Messages returns the MIME messages of its user data that have a [Part] for a launcher.
func (m *View) Messages() []*File { return m.messages }

// Service returns the service of that name that was started last, or nil.
func (m *View) Service(name string) *Service { return m.services[name] }

// IsMasked reports whether the unit of that name is masked.
func (m *View) IsMasked(name string) bool { return m.masked[name] }

// HasPlaceholder reports whether something has yet to fill in a part of s. In a machine's
// root, nothing fills in a marker.
func (m *View) HasPlaceholder(s string) bool {
	if m.IsRoot() {
		return placeholder.InFinal(s)
	}
	return placeholder.In(s)
}

// absolute returns the one spelling of a path. A relative one starts at the root.
func absolute(name string) string {
	if !path.IsAbs(name) {
		name = "/" + name
	}
	return path.Clean(name)
}

// File returns the file at an absolute path, through any links, or nil if the input
// has none. A launcher asks through [Node.Open] for one that must be there.
func (m *View) File(name string) *File {
	name = absolute(name)
	for range limit.MaxDepth {
		f := m.byPath[name]
		switch {
		case f == nil && m.IsRoot():
			return m.load(name)
		case f == nil:
			return nil
		case m.byPath[f.Link] == nil:
			return m.Flush(f)
		}
		name = f.Link
	}
	return nil
}

// Files returns the files so far, loose or not, in the order in which they were first
// written. Until it is given to [View.Flush], each may lack what was appended to it.
func (m *View) Files() []*File { return m.files }

// Flush joins to f what has been appended to it, and returns f.
func (m *View) Flush(f *File) *File {
	more := m.appended[f]
	if more == nil {
		return f
	}
	delete(m.appended, f)
	content := text.Join(append([]text.Text{f.Content}, more...), "")
	if m.Limits.Count(limit.Unpacked, content.Size(), content) {
		f.Content, f.parsed = content, nil
		f.HasTerm = m.Mentions.Enter(content, nil) > 0
	}
	return f
}

// Dir returns the files under a directory, at any depth, in the order of their paths.
func (m *View) Dir(name string) []*File {
	prefix := strings.TrimSuffix(absolute(name), "/") + "/"
	if m.IsRoot() {
		m.loadDir(prefix)
	}
	var files []*File
	for _, f := range m.files {
		if strings.HasPrefix(f.Path, prefix) {
			files = append(files, m.Flush(f))
		}
	}
	slices.SortFunc(files, func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
	return files
}

// usualDirs are the directories that every image has.
var usualDirs = []string{"/", "/etc", "/etc/default", "/etc/sysconfig", "/usr/local/bin", "/tmp"}

// IsDir reports whether a path is known to be a directory.
func (m *View) IsDir(name string) bool {
	return m.dirs[name] || strings.HasSuffix(name, ".d") || slices.Contains(usualDirs, name) ||
		slices.ContainsFunc(m.Catalog.Traits, func(t Traits) bool { return slices.Contains(t.Dirs, name) })
}

// IsChanged reports whether [Machine.Change] holds for the file at a path.
func (m *View) IsChanged(name string) bool {
	_, changed := m.changes[absolute(name)]
	return changed
}

// Holding yields each file, loose or not, that holds any of the words.
func (m *View) Holding(words ...string) iter.Seq[*File] {
	return func(yield func(*File) bool) {
		for _, f := range m.files {
			if !m.Limits.Refused() && m.Flush(f).Has(words...) && !yield(f) {
				return
			}
		}
	}
}

// child returns an empty machine, which boots after m has.
func (m *View) child() *Machine {
	c := newMachine(m.Reading)
	c.depth, c.doubts, c.fromUnusedFile = m.depth+1, slices.Clip(m.doubts), m.fromUnusedFile
	m.children = append(m.children, c)
	return c
}

// Describe makes another machine of user data that a file of this one holds. The pool may
// be nil. Each Node of the other machine gets the doubts.
func (m *View) Describe(userData text.Text, pool *Pool, doubts ...finding.Finding) {
	c := m.child()
	c.pool = pool
	c.AddDoubts(doubts...)
	m.givenToChild.Add(userData)
	m.Catalog.hooks.UnpackUserData(c, userData)
}

// Provision returns another machine, with the files and commands that a bootstrap config
// lists. A launcher that gives the config's Node starts it on that machine.
func (m *View) Provision(doc *document.File, spec *yaml.Node) *View {
	c := m.child()
	m.Catalog.hooks.Provision(c, doc, spec)
	return &c.View
}

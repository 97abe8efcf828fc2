package boot

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// A machine is the files and commands that an input comes to. Formats fill it, and
// launchers then read it. An input that describes several machines has children.
type machine struct {
	*reading
	// depth is the number of files and scripts that the present one is inside.
	depth int
	// root is set if the machine's files are all there, so that any other is absent.
	root *root

	// files are in the order in which they were first written.
	files  []*file
	byPath map[string]*file
	// appended has what has yet to be joined to the content of files.
	appended map[*file][]text.Text
	// commands are those that ran and are not the shell's own, in order.
	commands []*command
	// changes has, by path, where something changes a file in a way that we cannot see.
	changes map[string]text.Place
	// dirs has the directories that scripts make, and started the services that have run.
	dirs, started map[string]bool
	// kubelet is kubelet.service if the input has any of it, unless that is masked.
	kubelet *service
	masked  bool
	// messages are the MIME messages that nodeadm would read.
	messages []*file
	// karpenter is set if Karpenter adds to the machine's user data.
	karpenter *karpenter
	// handed has the user data that a launcher has given to a child.
	handed text.Set

	// shared are the findings that hold for each of its Nodes.
	shared []finding.Finding
	// doubts are such notes too, but mean nothing if there is no Node.
	doubts []finding.Finding
	// idle says that it comes from a file which nothing is seen to use, so no error is certain.
	idle     bool
	losses   []loss
	nodes    []int
	children []*machine
}

// A loss is a finding for each mention of a text that turns out to feed no Node.
type loss struct {
	text text.Text
	finding.Finding
}

func newMachine(r *reading) *machine {
	return &machine{
		reading: r, byPath: map[string]*file{}, appended: map[*file][]text.Text{},
		changes: map[string]text.Place{}, dirs: map[string]bool{}, started: map[string]bool{},
	}
}

// child returns an empty machine, which boots after m has.
func (m *machine) child() *machine {
	c := newMachine(m.reading)
	c.depth, c.doubts, c.idle = m.depth+1, slices.Clip(m.doubts), m.idle
	m.children = append(m.children, c)
	return c
}

// inside calls read one level deeper, unless the reading has been refused.
func (m *machine) inside(at text.Text, read func()) {
	if m.depth++; m.depth > maxDepth {
		m.tooDeep(at, maxDepth)
	}
	if m.refusal == nil {
		read()
	}
	m.depth--
}

// unpack takes apart a text of any kind. If no format knows it, it stays as a loose
// file for the launchers.
func (m *machine) unpack(content text.Text) {
	m.inside(content, func() {
		f := m.newFile("", content)
		if !slices.ContainsFunc(formats(), func(unpack func(*machine, *file) bool) bool { return unpack(m, f) }) {
			m.files = append(m.files, f)
		}
	})
}

// keep adds a loose file as it is, for the launchers.
func (m *machine) keep(content text.Text) *file {
	f := m.newFile("", content)
	m.files = append(m.files, f)
	return f
}

// absolute returns the one spelling of a path. A relative one starts at the root.
func absolute(name string) string {
	if !path.IsAbs(name) {
		name = "/" + name
	}
	return path.Clean(name)
}

// write makes a file, in place of any other at its path.
func (m *machine) write(name string, content text.Text) *file {
	f := m.newFile(absolute(name), content)
	old := m.byPath[f.path]
	if !m.conditional.Overlaps(content) {
		delete(m.changes, f.path)
	}
	if old == nil {
		m.files, m.byPath[f.path] = append(m.files, f), f
		return f
	}
	// Two conditions that write one path are seldom both true.
	if m.flush(old); m.conditional.Overlaps(content) {
		if m.aim.Overlaps(old.content) {
			return f
		}
		m.skipped.Add(old.content)
	}
	m.excuse(old.content, "its file is written again later")
	*old = *f
	return old
}

// appendTo adds to the end of a file. The machine's image may have had it already.
func (m *machine) appendTo(name string, content text.Text) {
	f := m.byPath[absolute(name)]
	if f == nil {
		m.write(name, content).partial = true
		return
	}
	m.appended[f] = append(m.appended[f], content)
}

// flush joins to f what has been appended to it.
func (m *machine) flush(f *file) *file {
	if more := m.appended[f]; more != nil {
		delete(m.appended, f)
		content := text.Join(append([]text.Text{f.content}, more...), "")
		if m.within(&m.counts.unpacked, content.Size(), content) {
			f.content, f.weight, f.parsed = content, m.enter(content, nil), nil
		}
	}
	return f
}

// symlink makes a symbolic link. One to /dev/null masks a unit.
func (m *machine) symlink(name, target string) {
	f := m.write(name, text.Text{})
	if f.link = target; !path.IsAbs(target) {
		f.link = path.Join(path.Dir(f.path), target)
	}
}

// change records that something which we do not follow, such as sed -i, changes a
// file. The verdict of each Node that the file may bear on is then unknown.
func (m *machine) change(name string, at text.Text) {
	if !m.isChanged(name) {
		m.changes[absolute(name)] = at.Place()
	}
}

func (m *machine) isChanged(name string) bool {
	_, changed := m.changes[absolute(name)]
	return changed
}

// remove deletes a file.
func (m *machine) remove(f *file) {
	m.excuse(f.content, "its file is removed")
	delete(m.byPath, f.path)
	*f = file{}
}

// file returns the file at an absolute path, through any links, or nil if the input
// has none. A launcher asks through [node.open] for one that must be there.
func (m *machine) file(name string) *file {
	name = absolute(name)
	for range maxDepth {
		f := m.byPath[name]
		switch {
		case f == nil && m.root != nil:
			return m.load(name)
		case f == nil:
			return nil
		case m.byPath[f.link] == nil:
			return m.flush(f)
		}
		name = f.link
	}
	return nil
}

// dir returns the files under a directory, at any depth, in the order of their paths.
func (m *machine) dir(name string) []*file {
	prefix := strings.TrimSuffix(absolute(name), "/") + "/"
	if m.root != nil {
		m.loadDir(prefix)
	}
	var files []*file
	for _, f := range m.files {
		if strings.HasPrefix(f.path, prefix) {
			files = append(files, m.flush(f))
		}
	}
	slices.SortFunc(files, func(a, b *file) int { return strings.Compare(a.path, b.path) })
	return files
}

// isDir reports whether a path is known to be a directory.
func (m *machine) isDir(name string) bool {
	return m.dirs[name] || strings.HasSuffix(name, ".d") || slices.Contains(unitDirs, name) ||
		slices.Contains([]string{"/", "/etc", "/etc/default", "/etc/sysconfig", "/etc/kubernetes", "/var/lib/kubelet", "/usr/local/bin", "/tmp"}, name)
}

// holding yields each file, loose or not, that holds any of the words.
func (m *machine) holding(words ...string) iter.Seq[*file] {
	return func(yield func(*file) bool) {
		for _, f := range m.files {
			if m.refusal == nil && m.flush(f).has(words...) && !yield(f) {
				return
			}
		}
	}
}

// add gives findings to each Node of the machine, or to the report if it has none. A
// note makes their verdicts unknown, and an error other than [Lost] makes them fail.
// It is for formats, since it does not reach a Node that is already finished.
func (m *machine) add(findings ...finding.Finding) {
	for _, f := range findings {
		if m.refuseIfLimit(f); m.within(&m.counts.findings, 1, text.At(f.Place, "")) {
			m.shared = append(m.shared, f)
		}
	}
}

// lose gives a [Lost] error at each mention of t that turns out to feed no Node. The
// reason completes "this is lost, because". Under control flow it is a warning.
func (m *machine) lose(t text.Text, reason, fix string) {
	m.losses = append(m.losses, loss{t, finding.Finding{Code: finding.Lost, Severity: finding.Error, Cause: reason, Remedy: fix}})
}

// boot starts the machine's services and launchers, and then its children.
func (m *machine) boot() {
	m.startAll()
	for _, launch := range launchers() {
		if m.refusal == nil {
			launch(m)
		}
	}
	m.reportLosses()
	m.unpackLeftovers()
	if len(m.nodes) == 0 {
		for _, f := range m.shared {
			m.report.Findings = append(m.report.Findings, m.public(f))
		}
	}
	for _, c := range m.children {
		if m.refusal == nil {
			c.boot()
		}
	}
}

func unused(f *file) finding.Finding {
	return unresolved(f.content.Place(), "nothing in the input is seen to use "+shownPath(f.path), "check that the machine does")
}

func (m *machine) reportLosses() {
	for _, l := range m.losses {
		for e := range m.open(l.text) {
			f := l.Finding
			f.Place, f.Cause = e.at.Place(), e.name()+" is lost, because "+f.Cause
			if m.conditional.Overlaps(e.at) {
				f.Severity = finding.Warning
			}
			findings := &m.report.Findings
			if len(m.nodes) == 1 {
				findings = &m.report.Nodes[m.nodes[0]].Findings
			}
			*findings = append(*findings, m.public(f))
			m.settle(e.at)
		}
	}
}

// unpackLeftovers makes a machine of each text that has a mention which nothing has
// used, and that may be user data of its own.
func (m *machine) unpackLeftovers() {
	for _, f := range m.files {
		switch {
		case m.root != nil || f.ran || !m.hasOpen(m.flush(f).content):
		case f.path == "" && !f.piped:
			m.unpackManifest(m.yaml(f, document.Kubernetes))
		case len(m.nodes) == 0 && !m.settled.Overlaps(f.content):
			c := m.child()
			if f.path != "" {
				c.doubts, c.idle = append(c.doubts, unused(f)), true
			}
			c.unpack(f.content)
		}
	}
}

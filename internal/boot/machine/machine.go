package machine

import (
	"path"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// A Machine is the files and commands that an input comes to. Formats fill it, and
// launchers then read its [View]. An input that describes several machines has children.
type Machine struct{ View }

func newMachine(r *Reading) *Machine {
	return &Machine{View{
		Reading: r, byPath: map[string]*File{}, appended: map[*File][]text.Text{}, changes: map[string]text.Place{},
		dirs: map[string]bool{}, services: map[string]*Service{}, masked: map[string]bool{},
	}}
}

// Child returns an empty machine, which boots after m has.
func (m *Machine) Child() *Machine { return m.child() }

// ChildOfUnused is [Machine.Child] for a machine that is made of a file which nothing is
// seen to use. None of its errors is certain.
func (m *Machine) ChildOfUnused(f *File) *Machine {
	c := m.child()
	c.fromUnusedFile = true
	c.AddDoubts(Unused(f))
	return c
}

// Children returns the machines that m describes.
func (m *Machine) Children() []*Machine { return m.children }

// IsGivenToChild reports whether a launcher has made a machine of t, with [View.Describe].
func (m *Machine) IsGivenToChild(t text.Text) bool { return m.givenToChild.Overlaps(t) }

// Inside calls read one level deeper in files and scripts, unless the reading has been refused.
func (m *Machine) Inside(at text.Text, read func()) {
	m.depth++
	if m.depth > limit.MaxDepth {
		m.Limits.RefuseDepth(at, limit.MaxDepth)
	}
	if !m.Limits.Refused() {
		read()
	}
	m.depth--
}

// Keep adds a loose file as it is, for the launchers.
func (m *Machine) Keep(f *File) { m.files = append(m.files, f) }

// KeepMessage adds a loose file to [View.Messages].
func (m *Machine) KeepMessage(f *File) { m.messages = append(m.messages, f) }

// Write makes a file, in place of any other at its path.
func (m *Machine) Write(name string, content text.Text) { m.write(name, content) }

func (m *View) write(name string, content text.Text) *File {
	f := m.NewFile(content)
	f.Path = absolute(name)
	conditional := m.Flow.Conditional.Overlaps(content)
	if !conditional {
		delete(m.changes, f.Path)
	}
	old := m.byPath[f.Path]
	if old == nil {
		m.files = append(m.files, f)
		m.byPath[f.Path] = f
		return f
	}
	m.Flush(old)
	// Two conditions that write one path are seldom both true.
	if conditional {
		if m.Flow.LeadsToTarget(old.Content) {
			return f
		}
		m.Flow.Skipped.Add(old.Content)
	}
	m.Mentions.SetUnreadReason(old.Content, "its file is written again later")
	*old = *f
	return old
}

// Append adds to the end of a file. The machine's image may have had it already.
func (m *Machine) Append(name string, content text.Text) {
	f := m.byPath[absolute(name)]
	if f == nil {
		m.write(name, content).Partial = true
		return
	}
	m.appended[f] = append(m.appended[f], content)
}

// Symlink makes a symbolic link. One to /dev/null masks a unit.
func (m *Machine) Symlink(name, target string) {
	f := m.write(name, text.Text{})
	f.Link = target
	if !path.IsAbs(target) {
		f.Link = path.Join(path.Dir(f.Path), target)
	}
}

// Change records that something which we do not follow, such as sed -i, changes a
// file. The verdict of each Node that the file may bear on is then unknown.
func (m *Machine) Change(name string, at text.Text) {
	if !m.IsChanged(name) {
		m.changes[absolute(name)] = at.Place()
	}
}

// Remove deletes a file.
func (m *Machine) Remove(f *File) {
	m.Mentions.SetUnreadReason(f.Content, "its file is removed")
	delete(m.byPath, f.Path)
	*f = File{}
}

// MakeDir records that a path is a directory.
func (m *Machine) MakeDir(name string) { m.dirs[name] = true }

// Record keeps a command, and its standard input if that is known, for the launchers.
func (m *Machine) Record(c *Command) {
	if c.Stdin != nil {
		c.Stdin.Piped = true
		m.Keep(c.Stdin)
	}
	m.commands = append(m.commands, c)
}

// RecordService keeps a service that starts, for the launchers.
func (m *Machine) RecordService(s *Service) { m.services[s.Name] = s }

// Mask records that the unit of that name never starts.
func (m *Machine) Mask(name string) { m.masked[name] = true }

// Script returns the shell script that the input has for a command's program, or nil.
func (m *Machine) Script(c *Command) *File {
	program, dirs := c.Words[0].String(), []string{"/usr/local/bin/", "/usr/bin/", "/opt/bin/"}
	if strings.Contains(program, "/") {
		program, dirs = c.Path(c.Words[0]), []string{""}
	}
	for _, dir := range dirs {
		if !m.IsRoot() && m.byPath[dir+program] == nil || m.IsRoot() && !m.root.isScript(dir+program) {
			continue
		}
		f := m.File(dir + program)
		if f != nil && (IsScript(f.Content) || strings.HasSuffix(program, ".sh")) {
			m.WarnOfSaving(f)
			return f
		}
	}
	return nil
}

// WarnOfSaving warns of a script that Linux would not start as it is saved. Something
// on its way to the machine may still convert it, as cloud-init does with CRLF.
func (m *Machine) WarnOfSaving(script *File) {
	first, _, _ := script.Content.Cut("\n")
	how := script.SavedAs()
	if how == "" && strings.HasSuffix(first.String(), "\r") {
		how = "has CRLF line ends"
	}
	if how != "" && script.HasTerm {
		cause := "this script " + how + ", so it does not run unless something converts it on its way"
		m.Add(finding.Warn(finding.Encoding, first.Place(), cause, "save it as UTF-8 with LF and no byte order mark"))
	}
}

// Add gives findings to each Node of the machine, or to the report if it has none. A
// note makes their verdicts unknown, and an error other than Lost makes them fail.
func (m *Machine) Add(findings ...finding.Finding) {
	for _, f := range findings {
		m.Limits.RefuseIfLimit(f)
		if m.Limits.Count(limit.Findings, 1, text.At(f.Place, "")) {
			m.shared = append(m.shared, f)
		}
	}
}

// AddDoubts gives notes to each Node of the machine and of its later children. Without a
// Node they mean nothing.
func (m *Machine) AddDoubts(notes ...finding.Finding) { m.doubts = append(m.doubts, notes...) }

package machine

import (
	"path"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/internal/userdata"
)

// An entry is what stands at a path. The nil entry is that of a path of which the input says nothing.
type entry struct {
	// exists is false for a file that has been removed, or only changed.
	exists bool
	parts  branch.List[text.Text]
	// partial and link are as in a [File].
	partial bool
	link    string
	// changed says that something which we do not follow, at changedAt, has changed the file.
	changed   bool
	changedAt text.Place
	// file is made of the rest, once it is asked for.
	file *File
}

// A revision is what stands at a path from one time on.
type revision struct {
	entry  branch.Value[*entry]
	time   int
	before *revision
	// written has samples of all that has been written to the path. A search among them decides no condition.
	written branch.List[text.Text]
	// changedWhere is the condition of the [Change] that made it, and Never if another edit did.
	changedWhere branch.Condition
	// These say that it, or one before it, may hold a term, be changed, or be a link.
	hasTerm, wasChanged, wasLink bool
}

// An Edit is one thing that is done to a path.
type Edit struct {
	Kind EditKind
	// Text is the content, the target of a link, or else what does the edit.
	Text text.Text
}

// An EditKind is a kind of [Edit].
type EditKind int

// The kinds.
const (
	// Write makes a file, in place of any other.
	Write EditKind = iota
	// Append adds to the end of a file. The machine's image may have had it already.
	Append
	// Link makes a symbolic link. One to /dev/null masks a unit.
	Link
	// Remove deletes a file.
	Remove
	// Change is something that we do not follow, such as sed -i. Nothing that the file holds is
	// then certain, and neither is the verdict of any Node that the file may bear on.
	Change
)

// Write makes a file on every path.
func (m *Machine) Write(name string, content text.Text) {
	m.Edit(name, branch.Always, branch.Of(Edit{Write, content}))
}

// Append adds to a file on every path.
func (m *Machine) Append(name string, content text.Text) {
	m.Edit(name, branch.Always, branch.Of(Edit{Append, content}))
}

// Symlink makes a link on every path.
func (m *Machine) Symlink(name, target string) {
	m.Edit(name, branch.Always, branch.Of(Edit{Link, text.Plain(target)}))
}

// Change records, for every path, that the text at changes a file in a way that we do not follow.
func (m *Machine) Change(name string, at text.Text) {
	m.Edit(name, branch.Always, branch.Of(Edit{Change, at}))
}

// Edit does something to a path, where a condition holds.
func (m *Machine) Edit(name string, when branch.Condition, edit branch.Value[Edit]) {
	name = absolute(name)
	before := m.latest(name)
	next := &revision{}
	if before != nil {
		*next = *before
	}
	old := next.entry
	next.before, next.changedWhere = before, branch.Never
	if only, ok := edit.Constant(); ok && only.Kind == Change {
		if before != nil && m.Logic.Implies(when, before.changedWhere) {
			return
		}
		next.changedWhere = when
	}
	mayChange := false
	current := old.Within(m.Logic, when)
	for sample := range edit.Samples(m.Logic, when) {
		e := sample.Value
		m.Limits.Charge(limit.Copied, 2*e.Text.Size()+4*int(limit.Step), e.Text)
		mayChange = mayChange || e.Kind == Change
		next.wasLink = next.wasLink || e.Kind == Link
		if (e.Kind == Write || e.Kind == Append) && e.Text.Len() > 0 {
			next.written, _ = next.written.Append(e.Text)
			hasTerm := userdata.IsGzip(e.Text) || m.Mentions.Reenter(e.Text) > 0
			next.hasTerm = next.hasTerm || hasTerm
		}
		m.explainOverwrite(current, e.Kind)
	}
	if mayChange && !next.wasChanged {
		next.wasChanged = true
		m.changed = append(m.changed, name)
	}
	next.entry = branch.Combine(current, edit, func(e *entry, edit Edit) *entry { return m.edited(e, name, edit) })
	if mayChange {
		next.entry = branch.Either(m.Logic, m.Unseen, branch.Map(next.entry, blankIfChanged), next.entry)
	}
	next.entry = branch.Summarise(m.Logic, next.entry, when, sketchOfEntry)
	if when != branch.Always {
		next.entry = branch.Either(m.Logic, when, next.entry, branch.Summarise(m.Logic, old, branch.Always, sketchOfEntry))
	}
	m.clock++
	next.time = m.clock
	m.store(name, next)
}

// explainOverwrite says why the mentions of a file are not read, if an edit of that kind discards them.
func (m *Machine) explainOverwrite(old branch.Value[*entry], kind EditKind) {
	e, _ := old.Constant()
	if e == nil || kind != Write && kind != Remove {
		return
	}
	for _, part := range e.parts.Items() {
		m.Mentions.SetUnreadReason(part, "its file is written again or removed later")
	}
}

// edited returns what an edit makes of an entry, which may be nil.
func (r *Reading) edited(old *entry, name string, edit Edit) *entry {
	e := &entry{partial: true}
	if old != nil {
		*e = *old
		e.file = nil
	}
	switch edit.Kind {
	case Write:
		*e = entry{exists: true, parts: branch.ListOf(edit.Text)}
	case Append:
		var copied int
		if len(e.parts.Items()) == 1 && e.parts.Items()[0].Len() == 0 && edit.Text.Len() > 0 {
			e.parts = branch.ListOf(edit.Text) // A file that is written in one go need not be joined.
		} else {
			e.parts, copied = e.parts.Append(edit.Text)
		}
		e.exists = true
		r.Limits.Charge(limit.Step, copied, edit.Text)
	case Link:
		*e = entry{exists: true, link: edit.Text.String()}
		if !path.IsAbs(e.link) {
			e.link = path.Join(path.Dir(name), e.link)
		}
	case Remove:
		*e = entry{}
	case Change:
		if !e.changed {
			e.changed, e.changedAt = true, edit.Text.Place()
		}
		// A change is not taken to leave an empty file as it is.
		e.partial = e.partial || !slices.ContainsFunc(e.parts.Items(), func(part text.Text) bool { return part.Len() > 0 })
	}
	return e
}

// blankIfChanged returns the worst that a change can do, which is to leave nothing that we know.
func blankIfChanged(e *entry) *entry {
	if e == nil || !e.changed || !e.exists {
		return e
	}
	return &entry{exists: true, partial: true, changed: true, changedAt: e.changedAt, parts: branch.ListOf(text.At(e.changedAt, ""))}
}

// sketchOfEntry says of a file only whether there is one on every path.
func sketchOfEntry(cases []*entry) *entry {
	if len(cases) == 0 || slices.ContainsFunc(cases, func(e *entry) bool { return e == nil || !e.exists || e.link != "" }) {
		return nil
	}
	return &entry{exists: true, partial: true}
}

// latest returns the last revision of a clean absolute path, or nil if there is none.
func (m *View) latest(name string) *revision {
	r := m.revisions[name]
	if r == nil && m.IsRoot() {
		if e := m.load(name); e != nil {
			r = &revision{entry: branch.Of(e), written: e.parts, changedWhere: branch.Never, hasTerm: m.fileOf(e, name).HasTerm}
			m.store(name, r)
		}
	}
	return r
}

func (m *View) store(name string, r *revision) {
	if m.revisions[name] == nil {
		m.Limits.Count(limit.Files, 1, text.Text{})
		m.Limits.Charge(limit.Copied, len(name)*strings.Count(name, "/"), text.Text{})
		m.paths = append(m.paths, name)
		m.addToIndex(name)
	}
	m.revisions[name] = r
}

func (m *View) addToIndex(name string) {
	if _, indexed := m.index[name]; indexed || name == "/" || m.Limits.Refused() {
		return
	}
	dir := name[:max(1, strings.LastIndexByte(name, '/'))]
	m.addToIndex(dir)
	m.index[name], m.index[dir] = nil, append(m.index[dir], name)
}

// fileOf returns the file that an entry holds, which is the same one on each call.
func (r *Reading) fileOf(e *entry, name string) *File {
	if e.file == nil {
		size := 0
		for _, part := range e.parts.Items() {
			size += part.Size()
		}
		e.file = &File{}
		if r.Limits.Charge(limit.Copied, size, text.Text{}) {
			e.file = r.NewFile(text.Join(e.parts.Items(), ""))
		}
		e.file.Path, e.file.Partial, e.file.Link = name, e.partial, e.link
	}
	return e.file
}

// Stored is what a script finds at a path.
type Stored struct {
	// File is nil if the input has none there. It may be a link.
	File *File
	// Absent says that there is known to be none, and Changed is as [View.IsChanged] has it.
	Absent, Changed bool
}

// Stat returns what stands at a path now.
func (m *Machine) Stat(name string) branch.Value[Stored] {
	name = absolute(name)
	r := m.latest(name)
	if r == nil {
		return branch.Of(Stored{})
	}
	return branch.Map(r.entry, func(e *entry) Stored {
		switch {
		case e == nil:
			return Stored{}
		case !e.exists:
			return Stored{Absent: !e.changed, Changed: e.changed}
		}
		return Stored{File: m.fileOf(e, name), Changed: e.changed}
	})
}

// Revision returns a number that changes whenever the file at a clean absolute path may have. It is 0 as long as
// the input says nothing of that path.
func (m *Machine) Revision(name string) int {
	if r := m.revisions[name]; r != nil {
		return r.time + 1
	}
	return 0
}

// MayBeLink reports whether the input may have made a symbolic link at a clean absolute path.
func (m *Machine) MayBeLink(name string) bool {
	r := m.revisions[name]
	return r != nil && r.wasLink
}

// absolute returns the one spelling of a path. A relative one starts at the root.
func absolute(name string) string {
	if !path.IsAbs(name) {
		name = "/" + name
	}
	return path.Clean(name)
}

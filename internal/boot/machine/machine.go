package machine

import (
	"maps"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// A Machine is the files and commands that an input comes to. Formats fill it, and
// launchers then read its [View]. An input that describes several machines has children.
type Machine struct{ View }

// newMachine returns an empty machine that is described at a place.
func newMachine(r *Reading, place text.Place) *Machine {
	logic := branch.NewLogic(r.Limits)
	return &Machine{View{Reading: r, state: &state{
		Logic: logic, Unseen: logic.Unknown(), raced: logic.Unknown(), supposed: logic.Unknown(),
		failed: branch.Never, failedInCallee: branch.Never, place: place,
		revisions: map[string]*revision{}, index: map[string][]string{},
		ran: map[fileKey]bool{}, dirs: map[string]bool{}, starts: map[string]start{},
	}}}
}

// Boot calls boot with a copy of the machine for each outcome of the conditions that boot
// asks for, and joins what the copies come to.
func (m *Machine) Boot(boot func(*Machine)) Report {
	var outcomes []outcomeReport
	search, rewind := branch.NewSearch(m.Logic), m.Logic.Mark()
	for outcome := range search.Outcomes() {
		rewind()
		on := m.on(outcome)
		o := outcomeReport{used: m.Mentions.Apart(func() { boot(on) })}
		o.Report, o.supposed = on.report(), outcome.Implies(m.supposed)
		startedByScript := slices.ContainsFunc(o.Nodes, func(n Judged) bool { return n.byScript })
		o.dropped = !startedByScript && outcome.Implies(on.failed) ||
			!on.HasNodes() && outcome.Implies(m.Logic.Or(on.failed, on.failedInCallee))
		outcomes = append(outcomes, o)
	}
	return m.join(outcomes, search.Coverage())
}

// on returns a copy of the machine that has an outcome. Writing to it leaves the machine as it is.
func (m *Machine) on(outcome *branch.Outcome) *Machine {
	m.Limits.Charge(limit.Step, len(m.revisions)+len(m.ran)+len(m.dirs)+8, text.Text{})
	s := *m.state
	s.outcome, s.booted, s.callsBooted = outcome, s.clock, len(s.calls)
	s.revisions, s.ran, s.dirs, s.starts = maps.Clone(s.revisions), maps.Clone(s.ran), maps.Clone(s.dirs), maps.Clone(s.starts)
	s.paths, s.changed, s.loose, s.calls = slices.Clip(s.paths), slices.Clip(s.changed), slices.Clip(s.loose), slices.Clip(s.calls)
	s.shared, s.doubts, s.losses, s.children = slices.Clip(s.shared), slices.Clip(s.doubts), slices.Clip(s.losses), slices.Clip(s.children)
	s.givenToChild = s.givenToChild.Clone()
	s.entries, s.services, s.masked = map[*revision]*entry{}, map[string]*Service{}, map[string]bool{}
	return &Machine{View{Reading: m.Reading, state: &s}}
}

// Fail records that, where a condition holds, a script ends with a failure that nothing tests for.
// Whoever boots the machine hears of that, so such a path casts no doubt on a Node that it
// keeps from starting. If goesOn is set, the script's caller goes on without it.
func (m *Machine) Fail(when branch.Condition, goesOn bool) {
	if goesOn {
		m.failedInCallee = m.Logic.Or(m.failedInCallee, when)
	} else {
		m.failed = m.Logic.Or(m.failed, when)
	}
}

// Child returns an empty machine for a text of this one, which boots after m has.
func (m *Machine) Child(of text.Text) *Machine {
	c := m.child(of)
	m.children = append(m.children, c)
	return c
}

// GiveToChild records that a child has read t, so that it is no user data of its own.
func (m *View) GiveToChild(t text.Text) { m.givenToChild.Add(t) }

// IsGivenToChild reports whether a child has read t.
func (m *View) IsGivenToChild(t text.Text) bool { return m.givenToChild.Overlaps(t) }

// Children returns the machines that m describes.
func (m *Machine) Children() []*Machine { return m.children }

// Inside calls read for a file inside the present one, unless the reading has been refused.
func (m *Machine) Inside(at text.Text, read func()) {
	// The input itself is inside nothing.
	if m.depth > limit.MaxDepth {
		m.Limits.RefuseDepth(at, limit.MaxDepth)
	}
	m.depth++
	if !m.Limits.Refused() {
		read()
	}
	m.depth--
}

// Keep adds a loose file as it is, for the launchers.
func (m *Machine) Keep(f *File) { m.KeepIf(branch.Always, branch.Of(f)) }

// KeepIf is [Machine.Keep] for the paths on which a condition holds.
func (m *Machine) KeepIf(when branch.Condition, f branch.Value[*File]) {
	if m.Limits.Count(limit.Files, 1, text.Text{}) {
		m.loose = append(m.loose, branch.Either(m.Logic, when, f, branch.Of[*File](nil)))
	}
}

// KeepMessage adds a loose file to [View.Messages].
func (m *Machine) KeepMessage(f *File) { m.messages = append(m.messages, f) }

// MarkRun records that a file has been run as a script or a unit.
func (m *Machine) MarkRun(f *File) { m.ran[keyOf(f)] = true }

// MakeDir records that a path is a directory.
func (m *Machine) MakeDir(name string) { m.dirs[name] = true }

// RecordService keeps a service that starts, for the launchers.
func (m *Machine) RecordService(s *Service) { m.services[s.Name] = s }

// Mask records that the unit of that name never starts.
func (m *Machine) Mask(name string) { m.masked[name] = true }

// MayHaveScript reports whether the input may have a shell script at a path. In a machine's root
// it does not read a binary whole.
func (m *Machine) MayHaveScript(name string) bool {
	return m.revisions[name] != nil || m.IsRoot() && m.root.isScript(name)
}

// MayHaveScripts reports whether the input may have any file in a directory.
func (m *Machine) MayHaveScripts(dir string) bool { return m.IsRoot() || len(m.index[dir]) > 0 }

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

// DoubtAll records that something may undo all that the machine and its later children are seen to
// do, so none of their entries and errors is certain. A note must say what.
func (m *Machine) DoubtAll() { m.doubted = true }

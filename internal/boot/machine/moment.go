package machine

import (
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
)

// A moment says which revisions of its files a [View] sees. The zero moment sees the latest.
type moment struct {
	// If bounded is set, the view has the files as they were at the time until. If racing is set too,
	// its launcher runs beside the script, and so may see the latest files instead.
	bounded, racing bool
	until           int
	// A unit that a script has started at the time since may lack what the scripts wrote up to the
	// time through. It may also have failed without that, and been started again.
	since, through int
}

// A start is the time from which a unit may be running.
type start struct {
	time int
	// byLauncher says that a launcher has started it, which makes earlier starts void.
	byLauncher bool
	// last is the time of the latest start.
	last int
}

// StartUnit records that a script starts a unit, or starts it again.
func (m *Machine) StartUnit(name string) {
	s, started := m.starts[name]
	if !started {
		s.time = m.clock
	}
	s.last = m.clock
	m.starts[name] = s
}

// Launch records that a launcher starts a unit with the files as they are now. The name may be empty.
func (m *Machine) Launch(unit string) {
	if unit != "" && !m.starts[unit].byLauncher {
		m.starts[unit] = start{time: m.clock, byLauncher: true, last: m.clock}
		m.launched = moment{bounded: true, until: m.clock}
	}
}

// AtLaunch returns the machine as it was at the last [Machine.Launch], or else as it is.
func (m *View) AtLaunch() *View { return &View{Reading: m.Reading, state: m.state, moment: m.launched} }

// AtStartOf returns the machine as a unit sees it, which has any of the names.
func (m *View) AtStartOf(names ...string) *View {
	seen := m.AtEnd()
	for _, name := range names {
		if s, started := m.starts[name]; started {
			seen.since, seen.through = s.time, m.booted
		}
	}
	return seen
}

// At returns the machine as a command saw it.
func (m *View) At(c *Command) *View {
	seen := View{Reading: m.Reading, state: m.state}
	if c.Service != nil && c.Service.Seen != nil {
		// The input does not show the order of units.
		seen.moment, seen.racing = c.Service.Seen.moment, true
	}
	seen.bounded, seen.until = true, c.time
	seen.racing = seen.racing || c.Background
	return &seen
}

// AtEnd returns the machine with the latest of each file, for a command that only sets a launcher up.
func (m *View) AtEnd() *View { return &View{Reading: m.Reading, state: m.state} }

// OrRestarted returns the view for a launcher that reads its files again when a unit starts whose
// name has a prefix. If a script does that later, either reading may count.
func (m *View) OrRestarted(prefix string) *View {
	seen := *m
	for name, s := range m.starts {
		seen.racing = seen.racing || strings.HasPrefix(name, prefix) && s.last > m.until
	}
	return &seen
}

// entry returns what stands at a clean absolute path, at the view's moment and on its outcome.
func (m *View) entry(name string) *entry {
	latest := m.latest(name)
	r := latest
	if m.bounded {
		r = m.asOf(latest, m.until)
	}
	// A write after the view's time counts if it wins the race, or on the outcome that only supposes so.
	switch {
	case r == latest:
	case m.racing && m.outcome.Holds(m.raced), !m.racing && latest.hasTerm && m.outcome.Holds(m.supposed):
		r = latest
	}
	// A write after the unit's start does not count if it loses the race.
	if r != nil && m.since < r.time && r.time <= m.through && m.outcome.Holds(m.raced.Not()) {
		r = m.asOf(r, m.since)
	}
	if r == nil {
		return nil
	}
	if e, ok := r.entry.Constant(); ok {
		return e
	}
	// Each file must be the same one for as long as the outcome lasts.
	if _, ok := m.entries[r]; !ok {
		m.entries[r] = r.entry.On(m.outcome)
	}
	return m.entries[r]
}

// asOf returns the revision that was the latest at a time, or nil if there was none yet.
func (m *View) asOf(r *revision, time int) *revision {
	for r != nil && r.time > time && m.Limits.Charge(limit.Copied, 4, text.Text{}) {
		r = r.before
	}
	return r
}

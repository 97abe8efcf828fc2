package machine

import (
	"slices"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// An Environment is a list of variables, the latest first. Commands share its tail, so
// none needs a copy. The nil Environment says nothing of any variable.
type Environment struct {
	// name is empty in an item that stands for a doubt.
	name    string
	setting branch.Value[Setting]
	doubt   *Doubt
	rest    *Environment
}

// A Setting is what an environment says of one variable.
type Setting struct {
	State State
	// Value is that of a variable that is Given, and a token for one that is Doubted.
	Value text.Text
}

// A State says whether a variable has a value.
type State int

// The states.
const (
	// Inherited means that the input does not set it. The machine's image or a template may.
	Inherited State = iota
	// Absent means that it is known to be unset.
	Absent
	// Given means that it has a value.
	Given
	// Doubted means that something unseen may have set or unset it.
	Doubted
)

// A Doubt is something unseen, such as a file of variables, that may change any variable.
type Doubt struct {
	When branch.Condition
	// Token tells it from other doubts, and has its place.
	Token text.Text
}

// Of returns what becomes of a variable where the doubt holds.
func (d *Doubt) Of(name string) Setting {
	return Setting{Doubted, text.At(d.Token.Place(), placeholder.Renamed(d.Token.String(), "$"+name))}
}

// AnyDoubt returns the condition that any of the doubts holds. For many, that is just the condition
// unseen, under which they all do.
func AnyDoubt(l *branch.Logic, unseen branch.Condition, doubts []*Doubt) branch.Condition {
	const most = 4
	if len(doubts) > most || l.IsStrained() {
		return unseen
	}
	when := branch.Never
	for _, d := range doubts {
		when = l.Or(when, d.When)
	}
	return when
}

// With returns the environment with one more variable.
func (e *Environment) With(name string, value text.Text) *Environment {
	return e.WithSetting(name, branch.Of(Setting{Given, value}))
}

// WithSetting is [Environment.With] for a variable that may be unset, or differ between paths.
func (e *Environment) WithSetting(name string, s branch.Value[Setting]) *Environment {
	return &Environment{name: name, setting: s, rest: e}
}

// WithDoubt returns the environment after something unseen has had the chance to change it.
func (e *Environment) WithDoubt(d *Doubt) *Environment { return &Environment{doubt: d, rest: e} }

// Lookup returns the latest setting of a variable, and the doubts that have arisen since, in order.
func (e *Environment) Lookup(name string, limits *limit.Meter) (s branch.Value[Setting], doubts []*Doubt) {
	for ; e != nil && limits.Charge(limit.Copied, 2, text.Text{}); e = e.rest {
		if e.doubt != nil {
			doubts = append(doubts, e.doubt)
		} else if e.name == name {
			s = e.setting
			break
		}
	}
	slices.Reverse(doubts)
	return s, doubts
}

// Names returns the name of each variable that the environment has a setting for, in order.
func (e *Environment) Names() []string {
	var names []string
	for ; e != nil; e = e.rest {
		if e.doubt == nil {
			names = append(names, e.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Getenv returns what the input says of a variable. Something unseen is taken to set no
// variable that the input does not; [View.GetArgs] is for one that it may well set.
func (m *View) Getenv(e *Environment, name string) Setting {
	setting, doubts := e.Lookup(name, m.Limits)
	s := setting.On(m.outcome)
	if s.State == Inherited || s.State == Absent {
		return s
	}
	return m.doubtedSetting(s, name, doubts)
}

// GetArgs returns the value of a command's variable that holds more arguments for a launcher. It
// is a placeholder if something unseen may have set the variable.
func (m *View) GetArgs(c *Command, name string) text.Text {
	if cleared := m.Getenv(c.Cleared, name); cleared.State == Given {
		m.Lose(cleared.Value, "a program such as sudo does not pass "+name+" on", "set the variable after that program's name, or write sudo -E")
	}
	setting, doubts := c.Env.Lookup(name, m.Limits)
	return m.doubtedSetting(setting.On(m.outcome), name, doubts).Value
}

// doubtedSetting returns s, or on an outcome on which any of the doubts holds, what the last makes of the variable.
func (m *View) doubtedSetting(s Setting, name string, doubts []*Doubt) Setting {
	if len(doubts) > 0 && m.outcome.Holds(AnyDoubt(m.Logic, m.Unseen, doubts)) {
		return doubts[len(doubts)-1].Of(name)
	}
	return s
}

// IsSet reports whether the variable has a value, be it only a placeholder.
func (s Setting) IsSet() bool { return s.State == Given || s.State == Doubted }

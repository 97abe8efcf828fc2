package machine

import (
	"path"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/systemd"
	"github.com/nodemark/nodemark/internal/text"
)

// A Command is a program that the machine runs.
type Command struct {
	// Words has the program and its arguments, with no quoting, and with no wrapper
	// such as sudo. It is never empty. A word may hold placeholders.
	Words []text.Text
	// Env is its environment, and Cleared the one that a wrapper has kept from it, or nil.
	Env, Cleared *Environment
	// Dir is the working directory.
	Dir string
	// Stdin is its standard input if the input shows that, and Upstream is the command
	// before it in a pipeline, such as the curl of "curl … | sh -s -".
	Stdin    *File
	Upstream *Command
	// Service is the unit that runs it, directly or through scripts, if one does.
	Service *Service
	// Background says that its script goes on without waiting for it.
	Background bool

	// time is that of the machine when the command ran.
	time int
}

// A Service is a unit of systemd with its drop-ins, or something unseen that runs a script.
type Service struct {
	Name string
	// Settings has the values of each setting since it was last reset. It is nil if there
	// is no unit.
	Settings map[string][]text.Text
	// Findings hold for each Node that its commands give.
	Findings []finding.Finding
	// Reads has the paths of the files that its commands depend on.
	Reads []string
	// Seen is the machine as the service saw it when it started. It is nil if there is no unit.
	Seen *View
}

// Name returns the program without its directory.
func (c *Command) Name() string { return path.Base(c.Words[0].String()) }

// Path returns the absolute path that a word of the command names.
func (c *Command) Path(word text.Text) string {
	if path.IsAbs(word.String()) {
		return path.Clean(word.String())
	}
	return path.Join("/", c.Dir, word.String())
}

// Flag returns the last value of a flag, which is given as --name=value or as
// --name value. The name has its dashes.
func (c *Command) Flag(name string) (value text.Text, ok bool) {
	for i, word := range c.Words {
		before, after, hasValue := word.Cut("=")
		switch {
		case before.String() != name:
		case hasValue:
			value, ok = after, true
		case i+1 < len(c.Words):
			value, ok = c.Words[i+1], true
		}
	}
	return value, ok
}

// Has reports whether any of the words is an argument.
func (c *Command) Has(words ...string) bool {
	return slices.ContainsFunc(c.Words[1:], func(word text.Text) bool { return slices.Contains(words, word.String()) })
}

// Operands returns the arguments that are no options, nor values of those listed.
func (c *Command) Operands(takeValues ...string) []text.Text {
	var operands []text.Text
	for i := 1; i < len(c.Words); i++ {
		if s := c.Words[i].String(); slices.Contains(takeValues, s) {
			i++
		} else if s == "-" || !IsFlag(c.Words[i]) {
			operands = append(operands, c.Words[i])
		}
	}
	return operands
}

// IsFlag reports whether a word starts with a dash.
func IsFlag(word text.Text) bool { return strings.HasPrefix(word.String(), "-") }

// SplitWords cuts a list at its blanks, and takes the quotes off its words. Each placeholder
// stays whole.
func SplitWords(list text.Text) []text.Text {
	return systemd.SplitVariable(placeholder.ConcealSpaced(list), nil)
}

// ConcealEach keeps the commands in the words' placeholders, which may be secret, out of
// findings. It changes the words, and returns them.
func ConcealEach(words []text.Text) []text.Text {
	for i, word := range words {
		words[i] = placeholder.ConcealSpaced(word)
	}
	return words
}

// A call is a command that runs on some paths, with words that may differ between them.
type call struct {
	when    branch.Condition
	command branch.Value[Command]
	// onPaths is the command where it runs, and has no words elsewhere.
	onPaths branch.Value[Command]
	time    int
}

// Record keeps a command that runs where a condition holds, and reports whether a launcher reads it.
// If the command starts a unit, it also calls [Machine.Launch].
func (m *Machine) Record(when branch.Condition, command branch.Value[Command]) bool {
	read := command.May(m.Logic, when, func(c Command) bool {
		wanted := false
		for _, t := range m.Catalog.Traits {
			if t.Reads == nil || len(c.Words) == 0 || !t.Reads(&c) {
				continue
			}
			wanted = true
			if t.StartsUnit != nil {
				m.Launch(t.StartsUnit(&c))
			}
		}
		return wanted
	})
	if !read {
		return false
	}
	// A loop that tries a command again and again would else multiply the outcomes.
	if last := len(m.calls) - 1; last >= m.callsBooted && m.calls[last].time == m.clock && isSameCommand(m.calls[last].command, command) {
		when = m.Logic.Or(m.calls[last].when, when)
		m.calls = m.calls[:last]
	}
	m.calls = append(m.calls, call{when, command, branch.Either(m.Logic, when, command, branch.Of(Command{})), m.clock})
	return true
}

func isSameCommand(first, second branch.Value[Command]) bool {
	a, aKnown := first.Constant()
	b, bKnown := second.Constant()
	isSameWord := func(a, b text.Text) bool { return a.String() == b.String() }
	return aKnown && bKnown && a.Words[0].Origin(0) == b.Words[0].Origin(0) && slices.EqualFunc(a.Words, b.Words, isSameWord) &&
		a.Env == b.Env && a.Dir == b.Dir && a.Stdin == b.Stdin && a.Service == b.Service
}

// Commands returns, in order, the commands that ran and that some launcher reads.
func (m *View) Commands() []*Command {
	for _, each := range m.calls[m.callsSeen:] {
		if c := each.onPaths.On(m.outcome); len(c.Words) > 0 {
			c.time = each.time
			m.commands = append(m.commands, &c)
		}
	}
	m.callsSeen = len(m.calls)
	if !m.Limits.Charge(limit.Step, len(m.commands)/8, text.Text{}) {
		return nil
	}
	return m.commands
}

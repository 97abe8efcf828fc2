package shell

import (
	"maps"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/text"
)

// traps have the commands for the end of a process, and for a command that fails.
type traps struct {
	onExit, onError branch.Value[text.Text]
}

// trap follows the builtin. No signal is taken to come.
func (s *shell) trap(words []field) {
	letters, operands := cutOptions(words[1:])
	if letters != "" || len(operands) == 0 {
		s.query()
		return
	}
	s.status = success
	var action text.Text
	if len(operands) > 1 {
		action, operands = operands[0].Text, operands[1:]
	}
	if action.String() == "-" {
		action = text.Text{}
	}
	for _, event := range operands {
		switch name := strings.ToUpper(event.String()); {
		case name == "EXIT" || name == "0":
			s.onExit = joined(s, branch.Of(action), s.onExit)
		case name == "ERR":
			s.onError = joined(s, branch.Of(action), s.onError)
		case action.Len() > 0 && (name == "DEBUG" || name == "RETURN" || !isKnown(event.Text)):
			s.derail(words[0].Text, "this trap")
		}
	}
}

func (s *shell) runTrap(action branch.Value[text.Text]) {
	outer, before := s.traps, s.status
	s.traps = traps{}
	each(s, action.Within(s.logic, s.when), func(commands text.Text) {
		if commands.Len() > 0 {
			s.run(commands)
		}
	}, func() { s.unseenCode(s.source) })
	s.traps, s.status = outer, before
}

func mayHaveCommands(action branch.Value[text.Text]) bool {
	commands, isConstant := action.Constant()
	return !isConstant || commands.Len() > 0
}

// unwind is called before an exit that the script has not asked for. Bash then leaves each function before
// it runs the trap, so the trap does not see their variables.
func (s *shell) unwind() {
	if !mayHaveCommands(s.onExit) {
		return
	}
	names := slices.Clone(s.temporary)
	for f := s.frame; f != nil; f = f.caller {
		names = slices.AppendSeq(names, maps.Keys(f.locals))
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		s.forget(name, s.source)
	}
}

func (s *shell) runExitTrap() {
	if s.when != branch.Never && mayHaveCommands(s.onExit) {
		s.runTrap(s.onExit)
	}
}

// runErrorTrap follows the trap where a command has failed. Whether a function or a subshell has it
// depends on more than is modelled, so it only may run.
func (s *shell) runErrorTrap(failed branch.Condition) {
	if mayHaveCommands(s.onError) {
		s.under(s.logic.And(failed, s.logic.Unknown()), func() { s.runTrap(s.onError) })
	}
}

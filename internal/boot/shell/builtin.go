package shell

import (
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// A builtin follows a command of the shell itself. Its words start with its name.
type builtin func(s *shell, words branch.Value[[]field])

// perCase returns the builtin that calls follow once for each case of its words.
func perCase(follow func(s *shell, words []field)) builtin {
	return func(s *shell, words branch.Value[[]field]) {
		each(s, words, func(all []field) {
			if len(all) > 0 {
				follow(s, all)
			}
		}, func() { s.unseenCode(s.source) })
	}
}

// IsBuiltin reports whether the reader knows a name as that of a builtin of bash. Each is either
// modelled, or makes unknown all that it could change. A test holds the list to that of a real bash.
func IsBuiltin(name string) bool { return builtinOf(name) != nil }

// builtinOf returns nil for a name that is no builtin.
func builtinOf(name string) builtin {
	switch name {
	case ":", "true":
		return func(s *shell, _ branch.Value[[]field]) { s.status = success }
	case "false":
		return func(s *shell, _ branch.Value[[]field]) { s.status = failure }
	case "echo":
		return (*shell).echo
	case "printf":
		return (*shell).printf
	case "test", "[":
		return (*shell).testBuiltin
	case "declare", "typeset", "local", "export", "readonly":
		return perCase((*shell).declareBuiltin)
	case "let":
		return perCase((*shell).letBuiltin)
	case "unset":
		return perCase((*shell).unsetBuiltin)
	case "set":
		return (*shell).set
	case "shift":
		return perCase((*shell).shift)
	case "shopt":
		return perCase((*shell).shopt)
	case "trap":
		return perCase((*shell).trap)
	case "read":
		return perCase((*shell).read)
	case "cd":
		return perCase((*shell).cd)
	case "break", "continue":
		return perCase((*shell).jump)
	case "return":
		return perCase((*shell).returnBuiltin)
	case "exit":
		return perCase((*shell).exitBuiltin)
	case "eval":
		return perCase((*shell).eval)
	case "source", ".":
		return perCase((*shell).sourceBuiltin)
	case "exec":
		return (*shell).exec
	case "command", "builtin":
		return (*shell).withoutFunctions

	// These give unknown values to the variables that they set, or to the directory.
	case "mapfile", "readarray", "getopts", "wait":
		return perCase((*shell).setsUnknown)
	case "pushd", "popd":
		return perCase((*shell).leaveDir)

	// These change nothing that a Node depends on. What they print, and their status, are unknown.
	case "bg", "bind", "caller", "compgen", "complete", "compopt", "dirs", "disown", "fg", "help", "history", "jobs",
		"logout", "pwd", "suspend", "times", "type", "ulimit", "umask", "unalias":
		return func(s *shell, _ branch.Value[[]field]) { s.query() }

	// These may change what any later command means, or end the script.
	case "alias", "enable", "fc", "hash", "kill":
		return perCase((*shell).mayDerail)
	}
	return nil
}

// query stands for a command that changes nothing, and of whose output and status nothing is known.
func (s *shell) query() {
	s.writeUnknown(s.fds[stdout])
	s.status = s.unseenStatus()
}

// mayDerail follows builtins that are harmless in their usual uses.
func (s *shell) mayDerail(words []field) {
	name, harmless := words[0].String(), len(words) == 1
	switch name {
	case "alias":
		// A script of bash expands none unless shopt says so, which derails it.
		harmless = harmless || s.bash
	case "hash":
		harmless = !slices.ContainsFunc(words, func(f field) bool { return f.String() == "-p" })
	case "kill":
		harmless = !slices.ContainsFunc(words[1:], func(f field) bool { return f.String() == "0" || strings.Contains(f.String(), ownProcess) })
	}
	if harmless {
		s.query()
	} else {
		s.derail(words[0].Text, name)
	}
}

// ownProcess is the token of $$.
var ownProcess = placeholder.Token("$PID")

func (s *shell) setsUnknown(words []field) {
	at := words[0].Text
	implied := map[string][]string{"mapfile": {"MAPFILE"}, "readarray": {"MAPFILE"}, "getopts": {"OPTARG", "OPTIND"}}
	forget := func(name string) {
		s.forget(name, at)
		if at.String() == "mapfile" || at.String() == "readarray" {
			s.facts.noteArray(name)
		}
	}
	for _, name := range implied[at.String()] {
		forget(name)
	}
	operands := words[1:]
	switch at.String() {
	case "getopts":
		operands = operands[min(1, len(operands)):min(2, len(operands))]
	case "wait":
		operands = slices.DeleteFunc(slices.Clone(operands), func(f field) bool { return !isKnown(f.Text) })
	default:
		s.consume(unknownRest)
	}
	for _, word := range operands {
		if sh.ValidName(word.String()) {
			forget(word.String())
		} else if !isKnown(word.Text) || word.String() == "-C" {
			s.doubtVariables(at)
		}
	}
	s.status = s.unseenStatus()
	if at.String() == "wait" && len(words) == 1 {
		s.status = success
		clear(s.facts.readInBackground)
	}
}

func (s *shell) unsetBuiltin(words []field) {
	s.status = success
	options, names := cutOptions(words[1:])
	for _, name := range names {
		switch {
		case options == "f" && isKnown(name.Text):
			s.setFunction(name.String(), nil)
		case options != "" && options != "v":
			s.derail(words[0].Text, "this use of unset")
		default:
			if fn, isConstant := s.functions[name.String()].Constant(); options == "" && (fn != nil || !isConstant) {
				s.derail(name.Text, "unset of a name that a function has")
			}
			s.unset(name.Text)
		}
	}
}

// cutOptions returns the letters of the options with which some words start, and the other words.
func cutOptions(words []field) (letters string, operands []field) {
	for len(words) > 0 && machine.IsFlag(words[0].Text) && words[0].Len() > 1 {
		option := words[0].String()
		words = words[1:]
		if option == "--" {
			break
		}
		letters += option[1:]
	}
	return letters, words
}

func (s *shell) shift(words []field) {
	n := number{1, true}
	if len(words) > 1 {
		n = parseNumber(words[1].Text)
	}
	args, unknown := present(s, s.args, s.sketchOfFields), []field{{s.NewToken("$@", words[0].Text), true}}
	isUnknown := func(args []field) bool { return !n.known || n.value < 0 || hasOpen(args[:min(n.value, len(args))]) }
	s.status = statusOf(holds(s, args, func(args []field) branch.Condition {
		if isUnknown(args) {
			return s.logic.Unknown()
		}
		return branch.Known(n.value <= len(args))
	}))
	s.setArgs(branch.Map(args, func(args []field) []field {
		switch {
		case isUnknown(args):
			return unknown
		case n.value > len(args):
			return args
		}
		return args[n.value:]
	}))
}

// cd is taken to succeed, unless the script tests whether it does.
func (s *shell) cd(words []field) {
	options, operands := cutOptions(words[1:])
	if options != "" || len(operands) != 1 || operands[0].String() == "-" {
		s.leaveDir(words)
		return
	}
	dir := s.pathOf(branch.Of(operands[0].Text))
	result := s.presumedStatus()
	if !dir.May(s.logic, s.when, func(name string) bool { return !s.m.IsDir(name) }) {
		result = success
	}
	moves := branch.Always
	if s.tested > 0 {
		moves = result.ok
	}
	s.under(moves, func() { s.setDir(dir) })
	s.status = result
}

func (s *shell) leaveDir(words []field) {
	s.setDir(branch.Of(s.unknownDir(words[0].Text)))
	s.query()
}

func (s *shell) exitBuiltin(words []field) {
	s.status = s.statusFrom(words[1:])
	s.exit()
}

func (s *shell) eval(words []field) { s.run(text.Join(textsOf(words[1:]), " ")) }

// exec follows a program that takes the place of the shell.
func (s *shell) exec(words branch.Value[[]field]) {
	if words.May(s.logic, s.when, func(all []field) bool { return len(all) == 1 }) {
		s.derail(s.source, "this use of exec")
		return
	}
	outer, trap := s.replaced, s.onExit
	s.replaced, s.onExit = true, branch.Value[text.Text]{}
	s.program(words)
	// A failure of the program is not one of the script, so the machine is not told of it.
	s.leave()
	s.replaced, s.onExit = outer, trap
}

// withoutFunctions follows command and builtin.
func (s *shell) withoutFunctions(words branch.Value[[]field]) {
	s.byFirstWord(rest(words), func(next field, words branch.Value[[]field]) {
		switch option := next.String(); {
		case !s.Limits.Charge(limit.Record, 8, next.Text):
			// The charge bounds the recursion on "command command …".
		case option == "-p" || option == "--":
			s.withoutFunctions(words)
		case machine.IsFlag(next.Text):
			s.query()
		default:
			s.dispatch(words, false)
		}
	})
}

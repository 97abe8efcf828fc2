package shell

import (
	"maps"
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/machine"
)

// simple follows a simple command: assignments, a command, or both.
func (s *shell) simple(call *sh.CallExpr, redirections []*sh.Redirect) {
	s.substituted = success
	words := s.fields(call.Args)
	switch {
	case s.when == branch.Never:
	case len(call.Args) == 0:
		for _, a := range call.Assigns {
			s.apply(s.expandAssignment(a))
		}
		s.withRedirections(redirections, func() { s.status = s.substituted })
	case len(call.Args) == 1 && call.Args[0].Lit() == "exec" && len(call.Assigns) == 0:
		s.redirectForGood(redirections)
	default:
		s.withRedirections(redirections, func() {
			s.withVariables(call.Assigns, func() { s.dispatch(words, true) })
		})
	}
}

// withVariables calls follow with the assignments that stand before a command, which last as long as it does.
func (s *shell) withVariables(assignments []*sh.Assign, follow func()) {
	if len(assignments) == 0 {
		follow()
		return
	}
	hidden := shadows{}
	for _, each := range assignments {
		a := s.expandAssignment(each)
		if s.variables[a.name].mayRefer {
			s.derail(a.at, "an assignment to a reference before a command")
		}
		if _, again := hidden[a.name]; !again {
			hidden[a.name] = shadowed{s.slot(a.name), branch.Always}
		}
		if !a.appends && s.facts.declared[a.name] {
			s.update(a.name, growth{}, func(v variable) variable { return variable{state: machine.Absent, attributes: v.attributes & readOnly} })
		}
		s.export(a.name, true)
		s.apply(a)
	}
	outer := s.temporary
	s.temporary = slices.AppendSeq(slices.Clip(outer), maps.Keys(hidden))
	if s.when != branch.Never {
		follow()
	}
	s.temporary = outer
	s.unshadow(hidden)
}

func rest(words branch.Value[[]field]) branch.Value[[]field] {
	return branch.Map(words, func(all []field) []field { return all[min(1, len(all)):] })
}

// sameFirstWord returns a sample of a command, and reports whether all samples start with the same word.
func sameFirstWord[T any](s *shell, command branch.Value[T], wordsOf func(T) []field) (sample T, ok bool) {
	differs := command.May(s.logic, s.when, func(each T) bool {
		words := wordsOf(each)
		if !ok && len(words) > 0 {
			sample, ok = each, true
		}
		return len(words) == 0 || words[0].String() != wordsOf(sample)[0].String()
	})
	return sample, ok && !differs
}

// byFirstWord calls follow with the first word of a command, on the paths of each that it may be. The
// other words stay as they are, however many cases they have.
func (s *shell) byFirstWord(words branch.Value[[]field], follow func(program field, words branch.Value[[]field])) {
	if sample, ok := sameFirstWord(s, words, func(all []field) []field { return all }); ok {
		follow(sample[0], words)
		return
	}
	each(s, words, func(all []field) {
		if len(all) == 0 {
			s.status = s.substituted
			return
		}
		follow(all[0], branch.Of(all))
	}, func() { s.unseenCode(s.source) })
}

// dispatch follows a command, be it a function, a builtin or a program.
func (s *shell) dispatch(words branch.Value[[]field], mayBeFunction bool) {
	s.byFirstWord(words, func(program field, words branch.Value[[]field]) {
		var fn branch.Value[*function]
		if mayBeFunction {
			fn = s.functions[program.String()].Within(s.logic, s.when)
		}
		each(s, fn, func(fn *function) {
			if fn != nil {
				s.call(fn, rest(words))
			} else if follow := builtinOf(program.String()); follow != nil {
				follow(s, words)
			} else if !isKnown(program.Text) && !strings.Contains(program.String(), "/") {
				s.unknownCommand(program, words)
			} else {
				s.program(words)
			}
		}, func() { s.unseenCode(program.Text) })
	})
}

// unknownCommand follows a command whose name is a placeholder. That may stand for lines of a template,
// for a function of the script, for a program, or for a wrapper of the words after it.
func (s *shell) unknownCommand(name field, words branch.Value[[]field]) {
	isWrapper := name.open && knownLength(name.Text) == 0 && !words.May(s.logic, s.when, func(all []field) bool {
		return len(all) < 2 || machine.IsFlag(all[1].Text) || !isKnown(all[1].Text)
	})
	isProgram := branch.Always
	if isWrapper {
		isProgram = s.unseen
		s.under(isProgram.Not(), func() { s.program(rest(words)) })
	}
	s.under(isProgram, func() {
		s.program(words)
		if len(s.defined) > 0 || words.May(s.logic, s.when, func(all []field) bool { return len(all) == 1 }) {
			s.doubtVariables(name.Text)
		}
	})
}

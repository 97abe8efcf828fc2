package shell

import (
	"maps"
	"slices"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/text"
)

type function struct {
	source text.Text
	body   *sh.Stmt
	called bool
}

// A frame is a function or a sourced file that is being followed.
type frame struct {
	caller *frame
	// entered has the paths that have called it, and returned those that have left it early.
	entered  branch.Condition
	returned flow
	// locals is nil for a sourced file, whose local variables are those of its caller.
	locals shadows
}

// shadows has the variables that others of the same names are hiding for a while.
type shadows map[string]shadowed

type shadowed struct {
	slot
	// when has the paths on which it is hidden.
	when branch.Condition
}

// An activation is a function or a script that is running.
type activation struct {
	// origin is that of its first byte.
	origin text.Origin
	when   branch.Condition
}

func (s *shell) define(decl *sh.FuncDecl) {
	fn := &function{source: s.source, body: decl.Body}
	s.defined = append(s.defined, fn)
	s.setFunction(decl.Name.Value, fn)
	s.status = success
}

func (s *shell) setFunction(name string, fn *function) {
	old := s.functions[name]
	if s.subshells > 0 {
		s.undo = append(s.undo, func() { s.functions[name] = old })
	}
	s.functions[name] = joined(s, branch.Of(fn), old)
}

// enter calls follow for a function or a script, unless that would recurse for too long. A call
// of itself under a new condition could go on for ever, so only a few of those are followed.
func (s *shell) enter(body text.Text, most int, follow func()) (followed bool) {
	const maxUndecidedCalls = 2
	here := activation{body.Origin(0), s.when}
	calls, undecided := 0, 0
	for _, a := range s.running {
		if a.origin == here.origin {
			calls++
			if a.when != s.when {
				undecided++
			}
		}
	}
	if undecided >= maxUndecidedCalls || calls >= most {
		return false
	}
	if len(s.running) >= limit.MaxCalls {
		s.Limits.RefuseDepth(body, limit.MaxCalls)
	}
	if s.Limits.Charge(limit.Step, 2, body) {
		s.running = append(s.running, here)
		follow()
		s.running = s.running[:len(s.running)-1]
	}
	return true
}

// call follows a function.
func (s *shell) call(fn *function, args branch.Value[[]field]) {
	const maxRecursion = limit.MaxCalls / 4
	fn.called = true
	body := span(fn.source, fn.body)
	if s.logic.IsStrained() && s.Limits.Left() < s.Limits.Spent() {
		s.derail(body, "this function, in a script with so many paths,")
		s.unseenCode(body)
		return
	}
	followed := s.enter(body, maxRecursion, func() { s.runFunction(fn, args) })
	if !followed {
		s.changeNamed([]text.Text{body}, "/", body)
		s.unseenCode(body)
	}
}

func (s *shell) runFunction(fn *function, args branch.Value[[]field]) {
	source, nesting, outerArgs, loop := s.source, s.nesting, s.args, s.loop
	changesArgs := make([]bool, len(s.loopChanges))
	for i, c := range s.loopChanges {
		changesArgs[i] = c.args
	}
	// The braces of a function are no level of their own.
	s.source, s.nesting, s.args, s.loop = fn.source, -1, args, nil
	s.inFrame(shadows{}, func() { s.stmt(fn.body) })
	s.source, s.nesting, s.args, s.loop = source, nesting, outerArgs, loop
	for i, c := range s.loopChanges {
		c.args = changesArgs[i]
	}
}

// inFrame follows commands from which return leads back here.
func (s *shell) inFrame(locals shadows, follow func()) {
	f := &frame{caller: s.frame, entered: s.when, returned: noFlow, locals: locals}
	s.frame = f
	follow()
	s.frame = f.caller
	s.resume(f.returned)
	s.unshadow(locals)
}

func (s *shell) returnBuiltin(args []field) {
	if s.frame == nil {
		s.status = misuse
		return
	}
	s.status = s.statusFrom(args[1:])
	s.frame.returned = s.merged(s.frame.returned, s.take())
}

// functionFrame returns the frame of the innermost function, or nil.
func (s *shell) functionFrame() *frame {
	f := s.frame
	for f != nil && f.locals == nil {
		f = f.caller
	}
	return f
}

// makeLocal hides a variable until the present function returns, and leaves it unset.
func (s *shell) makeLocal(name string) {
	f := s.functionFrame()
	locals := f.locals
	hidden, isLocal := locals[name]
	if f != s.frame && s.subshells > 0 && !isLocal {
		// The function may be outside the subshell, whose end takes the variable back anyway.
		s.undo = append(s.undo, func() { delete(locals, name) })
	}
	if !isLocal {
		hidden.when = branch.Never
	}
	s.under(hidden.when.Not(), func() {
		s.shadow(locals, name)
		if !isLocal && s.when == s.logic.And(s.logic.And(f.entered, s.alive), f.returned.when.Not()) {
			// The paths that have left the function have not touched the variable since.
			locals[name] = shadowed{locals[name].slot, branch.Always}
		}
		local := s.slot(name)
		local.value = joined(s, branch.Of(variable{state: machine.Absent}), local.value)
		s.store(name, local)
	})
}

// shadow keeps a variable as it is on the present paths, for [shell.unshadow].
func (s *shell) shadow(kept shadows, name string) {
	now := shadowed{s.slot(name), s.when}
	if before, ok := kept[name]; ok {
		now.value = branch.Either(s.logic, before.when, before.value, now.value)
		now.private = s.logic.If(before.when, before.private, now.private)
		now.when = s.logic.Or(before.when, now.when)
	}
	kept[name] = now
}

func (s *shell) unshadow(kept shadows) {
	if len(kept) == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(kept)) {
		hidden, now := kept[name], s.slot(name)
		hidden.value = branch.Either(s.logic, hidden.when, hidden.value, now.value)
		hidden.private = s.logic.If(hidden.when, hidden.private, now.private)
		hidden.mayRefer = hidden.mayRefer || now.mayRefer && hidden.when != branch.Always
		s.store(name, hidden.slot)
	}
}

// isShadowed reports whether a function that is running has a local variable of that name.
func (s *shell) isShadowed(name string) bool {
	for f := s.frame; f != nil; f = f.caller {
		if _, ok := f.locals[name]; ok {
			return true
		}
	}
	return false
}

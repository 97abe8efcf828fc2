package shell

import (
	"slices"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
)

func (s *shell) stmts(list []*sh.Stmt) {
	for _, st := range list {
		s.stmt(st)
	}
}

// nested calls follow one level further into the script, and within the limits.
func (s *shell) nested(n sh.Node, follow func()) {
	s.nesting++
	if s.nesting > limit.MaxNesting {
		s.Limits.RefuseDepth(s.from(n), limit.MaxNesting)
	} else {
		follow()
	}
	s.nesting--
}

// testing follows commands whose status is tested, so that their failure ends no script.
func (s *shell) testing(follow func()) {
	s.tested++
	follow()
	s.tested--
}

func (s *shell) stmt(st *sh.Stmt) {
	switch {
	case !s.Limits.Charge(limit.Step, 1, s.at(st.Position)):
	case s.when == branch.Never:
		s.Mentions.SetUnreadReason(span(s.source, st), "its command never runs")
	case st.Background || st.Coprocess:
		s.inBackground(func() { s.redirected(st) })
	case st.Negated:
		s.testing(func() { s.redirected(st) })
		s.status = statusOf(s.status.ok.Not())
	default:
		s.redirected(st)
		if endsScriptOnFailure(st.Cmd) {
			s.checkFailure()
		}
	}
}

// endsScriptOnFailure reports whether set -e looks at the status of a command itself, and not
// only at those of the commands inside it.
func endsScriptOnFailure(cmd sh.Command) bool {
	switch c := cmd.(type) {
	case *sh.CallExpr, *sh.DeclClause, *sh.Subshell, *sh.TestClause, *sh.ArithmCmd, *sh.LetClause:
		return true
	case *sh.BinaryCmd:
		return isPipe(c)
	}
	return false
}

// command follows any kind of command.
func (s *shell) command(cmd sh.Command) {
	switch c := cmd.(type) {
	case nil:
		s.status = success
	case *sh.CallExpr:
		s.simple(c, nil)
	case *sh.DeclClause:
		s.declareClause(c)
	case *sh.FuncDecl:
		s.define(c)
	case *sh.TestClause:
		s.status = statusOf(s.testExpression(c.X))
	case *sh.ArithmCmd:
		s.status = statusOf(s.isTrue(s.arithmetic(c.X)))
	case *sh.LetClause:
		s.letClause(c)
	case *sh.BinaryCmd:
		s.chain(c)
	case *sh.Block:
		s.nested(c, func() { s.stmts(c.Stmts) })
	case *sh.Subshell:
		s.nested(c, func() { s.subshell(func() { s.stmts(c.Stmts) }) })
	case *sh.IfClause:
		s.nested(c, func() { s.ifClause(c) })
	case *sh.CaseClause:
		s.nested(c, func() { s.caseClause(c) })
	case *sh.WhileClause:
		s.nested(c, func() { s.whileClause(c) })
	case *sh.ForClause:
		s.nested(c, func() { s.forClause(c) })
	case *sh.TimeClause:
		s.status = success
		if c.Stmt != nil {
			s.nested(c, func() { s.stmt(c.Stmt) })
		}
	case *sh.CoprocClause:
		s.nested(c, func() { s.coprocess(c) })
	case *sh.TestDecl:
		s.derail(s.from(c), "a test of Bats")
	default:
		s.derail(s.from(c), "this kind of command")
	}
}

// subshell follows commands whose variables, functions and options end with them.
func (s *shell) subshell(follow func()) {
	outer, undone, defined := s.process, len(s.undo), len(s.defined)
	s.alive, s.exited, s.abandoned, s.loop, s.traps = s.when, noFlow, noFlow, nil, traps{onError: s.onError}
	s.subshells++
	if s.frame != nil {
		s.frame = &frame{caller: s.frame, entered: s.when, returned: noFlow}
	}
	s.countSubshells(1)
	follow()
	if s.frame != nil {
		s.resume(s.frame.returned)
	}
	s.resume(s.abandoned)
	s.finish()
	s.countSubshells(-1)
	for _, undo := range slices.Backward(s.undo[undone:]) {
		undo()
	}
	s.process, s.undo, s.defined = outer, s.undo[:undone], s.defined[:defined]
}

// inBackground follows commands that run beside the rest of the script.
func (s *shell) inBackground(follow func()) {
	s.subshell(func() {
		s.background = true
		follow()
	})
	s.status = success
}

func (s *shell) coprocess(c *sh.CoprocClause) {
	s.inBackground(func() {
		s.fds[stdin], s.fds[stdout] = nil, nil
		s.stmt(c.Stmt)
	})
	name := "COPROC"
	if c.Name != nil {
		name = c.Name.Lit()
	}
	s.forget(name, s.from(c))
}

func isPipe(c *sh.BinaryCmd) bool { return c.Op == sh.Pipe || c.Op == sh.PipeAll }

// chain follows a pipeline, or commands joined by && and ||. However long, either is one level.
func (s *shell) chain(last *sh.BinaryCmd) {
	links := []*sh.BinaryCmd{last}
	for {
		x := links[len(links)-1].X
		before, ok := x.Cmd.(*sh.BinaryCmd)
		if !ok || len(x.Redirs) > 0 || x.Negated || isPipe(before) != isPipe(last) {
			break
		}
		links = append(links, before)
	}
	slices.Reverse(links)
	if isPipe(last) {
		s.pipeline(links)
		return
	}
	s.testing(func() { s.stmt(links[0].X) })
	for _, link := range links {
		goesOn := s.status.ok
		if link.Op == sh.OrStmt {
			goesOn = goesOn.Not()
		}
		skipping := s.split(goesOn)
		if link.Op == sh.OrStmt {
			skipping.status = success
		}
		if link == last {
			s.stmt(link.Y)
		} else {
			s.testing(func() { s.stmt(link.Y) })
		}
		s.resume(skipping)
	}
}

func (s *shell) ifClause(c *sh.IfClause) {
	done := noFlow
	for ; c != nil; c = c.Else {
		others := noFlow
		if len(c.Cond) > 0 {
			s.testing(func() { s.stmts(c.Cond) })
			others = s.split(s.status.ok)
			s.status = success
		}
		s.stmts(c.Then)
		done = s.merged(done, s.take())
		s.resume(others)
	}
	s.status = success
	s.resume(done)
}

func (s *shell) caseClause(c *sh.CaseClause) {
	pieces := s.pieces(c.Word)
	subject, before := branch.Map(pieces, s.joinPieces), s.status
	isSubjectOdd := s.mayKeepStrayByte(c.Word, pieces)
	// fallen has the paths that come from the item before, and done those that have left the clause.
	fallen, done := noFlow, noFlow
	s.status = success
	for _, item := range c.Items {
		matches := branch.Never
		for _, each := range item.Patterns {
			if s.when == branch.Never {
				continue
			}
			pattern := s.pieces(each)
			fits := s.matches(subject, pattern)
			if isSubjectOdd && each.Lit() != "*" || s.mayKeepStrayByte(each, pattern) {
				fits = s.logic.Unknown()
			}
			matches = s.logic.Or(matches, fits)
		}
		others := s.split(matches)
		s.status = before
		s.resume(fallen)
		if len(item.Stmts) == 0 {
			s.status = success
		}
		s.stmts(item.Stmts)
		fallen = noFlow
		switch item.Op {
		case sh.Fallthrough:
			fallen = s.take()
		case sh.Break:
			done = s.merged(done, s.take())
		}
		s.resume(others)
	}
	s.resume(fallen)
	s.resume(done)
}

// mayKeepStrayByte reports whether a word of a case clause is like a"${B,,}", with quotes that may
// come out empty. bash 5.2 then leaves a byte of its own in the word, which matches something else.
func (s *shell) mayKeepStrayByte(w *sh.Word, pieces branch.Value[[]piece]) bool {
	hasOperator := func(part sh.WordPart) bool {
		p, ok := part.(*sh.ParamExp)
		return ok && (p.Exp != nil || p.Repl != nil || p.Slice != nil)
	}
	quotesOperator := func(part sh.WordPart) bool {
		quotes, ok := part.(*sh.DblQuoted)
		return ok && slices.ContainsFunc(quotes.Parts, hasOperator)
	}
	if len(w.Parts) < 2 || !slices.ContainsFunc(w.Parts, quotesOperator) {
		return false
	}
	return pieces.May(s.logic, s.when, func(all []piece) bool {
		return slices.ContainsFunc(all, func(p piece) bool { return p.kind == quoted && p.Len() == 0 })
	})
}

package shell

import (
	"maps"
	"regexp"
	"slices"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/text"
)

// A stream is what commands write to a pipe or a file.
type stream struct {
	parts []text.Text
	// unknown says that a command wrote something else too.
	unknown bool
	// known says that it is the input of a command, and that a script gave it.
	known bool
	// kept says that a command has taken it as its input.
	kept bool
	// from is the last command that wrote what we cannot see.
	from *machine.Command
}

// noInput is the input of a command to which the script gives none. Nothing writes to it.
var noInput = &stream{}

func (o *stream) write(parts ...text.Text) { o.parts = append(o.parts, parts...) }

func (o *stream) text() text.Text {
	if len(o.parts) == 1 {
		return o.parts[0]
	}
	return text.Join(o.parts, "")
}

// isWhole reports whether all of the stream is known.
func (o *stream) isWhole() bool { return o.known && !o.unknown }

func (s *shell) stmts(list []*sh.Stmt, out *stream) {
	for _, st := range list {
		s.stmt(st, s.stdin, out)
	}
}

// deeper calls follow one level further into the script, and within the limits.
func (s *shell) deeper(n sh.Node, follow func()) {
	at := s.from(n)
	s.nesting++
	if s.nesting > limit.MaxNesting {
		s.Limits.RefuseDepth(at, limit.MaxNesting)
	}
	if s.Limits.Count(limit.Steps, 1, at) && !s.ended {
		follow()
	}
	s.nesting--
}

func (s *shell) stmt(st *sh.Stmt, in, out *stream) {
	s.deeper(st, func() {
		var target *sh.Redirect
		for _, r := range st.Redirs {
			switch {
			case r.N != nil && r.N.Value != "0" && r.N.Value != "1":
			case r.Op == sh.Hdoc || r.Op == sh.DashHdoc:
				in = &stream{parts: []text.Text{s.hereDocument(r)}, known: true}
			case r.Op == sh.WordHdoc:
				word := s.word(r.Word)
				in = &stream{parts: []text.Text{word, inPlaceOf(word, "\n")}, known: true}
			case r.Op == sh.RdrIn:
				in = &stream{known: true}
				s.read(s.path(s.word(r.Word)), in)
			case slices.Contains([]sh.RedirOperator{sh.RdrOut, sh.ClbOut, sh.RdrAll, sh.AppOut, sh.AppAll}, r.Op):
				target, out = r, &stream{}
			case r.Op == sh.DplOut:
				out = &stream{}
			}
		}
		outer := s.stdin
		s.stdin = in
		s.command(st.Cmd, in, out)
		s.stdin = outer
		if target != nil {
			s.save(s.word(target.Word), out, target.Op == sh.AppOut || target.Op == sh.AppAll)
		}
	})
}

func (s *shell) command(cmd sh.Command, in, out *stream) {
	switch c := cmd.(type) {
	case *sh.CallExpr:
		s.simple(c, in, out)
	case *sh.DeclClause:
		for _, a := range c.Args {
			if c.Variant.Value != "export" && c.Variant.Value != "readonly" && a.Name != nil {
				s.shadow(a.Name.Value)
			}
			s.declare(a, c.Variant.Value == "export")
		}
	case *sh.Block:
		s.stmts(c.Stmts, out)
	case *sh.Subshell:
		s.subshell(c.Stmts, out)
	case *sh.TimeClause:
		if c.Stmt != nil {
			s.stmt(c.Stmt, in, out)
		}
	case *sh.FuncDecl:
		s.functions[c.Name.Value] = &function{source: s.source, body: c.Body}
	case *sh.BinaryCmd:
		s.chain(c, in, out)
	case *sh.IfClause:
		var branches [][]*sh.Stmt
		var spans []text.Text
		// The first condition always runs, and may be the very command.
		s.stmts(c.Cond, out)
		for each := c; each != nil; each = each.Else {
			end := each.FiPos
			if each.Else != nil {
				end = each.Else.Position
			}
			start := each.Position
			if each == c {
				start = c.ThenPos
			}
			branches = append(branches, each.Then)
			spans = append(spans, between(s.source, start, end))
		}
		s.branch(branches, spans, out)
	case *sh.CaseClause:
		var branches [][]*sh.Stmt
		var spans []text.Text
		for i, item := range c.Items {
			end := c.Esac
			if i+1 < len(c.Items) {
				end = c.Items[i+1].Pos()
			}
			branches = append(branches, item.Stmts)
			spans = append(spans, between(s.source, item.Pos(), end))
		}
		s.branch(branches, spans, out)
	case *sh.WhileClause:
		s.stmts(c.Cond, out)
		s.loop(c.Do, out)
	case *sh.ForClause:
		if each, ok := c.Loop.(*sh.WordIter); ok {
			s.forget(each.Name.Value)
		}
		s.loop(c.Do, out)
	}
}

// subshell follows commands whose variables and directory end with them.
func (s *shell) subshell(list []*sh.Stmt, out *stream) {
	inner := *s
	if slices.ContainsFunc(list, func(st *sh.Stmt) bool { return len(s.assignedIn(st)) > 0 }) {
		s.Limits.Count(limit.Steps, len(s.variables)/16, s.source)
		inner.variables = maps.Clone(s.variables)
	}
	inner.stmts(list, out)
}

// chain follows a pipeline, or commands joined by && and ||. Commands are taken to
// succeed, so what comes after && is in doubt only behind a test.
func (s *shell) chain(last *sh.BinaryCmd, in, out *stream) {
	isPipe := func(c *sh.BinaryCmd) bool { return c.Op == sh.Pipe || c.Op == sh.PipeAll }
	links := []*sh.BinaryCmd{last}
	for {
		x := links[len(links)-1].X
		before, ok := x.Cmd.(*sh.BinaryCmd)
		if !ok || len(x.Redirs) > 0 || isPipe(before) != isPipe(last) {
			break
		}
		links = append(links, before)
	}
	slices.Reverse(links)
	previous := links[0].X
	if isPipe(last) {
		for _, link := range links {
			pipe := &stream{known: true}
			s.stmt(previous, in, pipe)
			previous, in = link.Y, pipe
		}
		s.stmt(previous, in, out)
		return
	}
	s.stmt(previous, in, out)
	conditions := s.conditions
	for _, link := range links {
		if link.Op == sh.OrStmt || isTest(previous) {
			s.conditions = conditions + 1
		}
		s.stmt(link.Y, in, out)
		previous = link.Y
	}
	s.conditions = conditions
}

// isTest reports whether a statement is there for its status, and not for what it does.
func isTest(st *sh.Stmt) bool {
	switch c := st.Cmd.(type) {
	case *sh.BinaryCmd:
		return st.Negated || isTest(c.Y)
	case *sh.Subshell:
		return st.Negated || slices.ContainsFunc(c.Stmts, isTest)
	case *sh.Block:
		return st.Negated || slices.ContainsFunc(c.Stmts, isTest)
	case *sh.CallExpr:
		return st.Negated || len(c.Args) > 0 && testName.MatchString(c.Args[0].Lit())
	case *sh.TestClause, *sh.ArithmCmd:
		return true
	}
	return st.Negated
}

// testName matches the commands that test, and the empty name of one that is a variable.
var testName = regexp.MustCompile(`^(?:|\[|test|e?grep|command|which|type|false|cmp|diff|(?:is|has)[_A-Z]\w*)$`)

// branch follows one of the branches. The variables that any of them sets are in doubt.
func (s *shell) branch(branches [][]*sh.Stmt, spans []text.Text, out *stream) {
	if len(branches) == 0 {
		return
	}
	s.conditions++
	chosen := s.Flow.Choose(spans)
	s.stmts(branches[chosen], out)
	s.conditions--
	for i, branch := range branches {
		if i != chosen {
			s.skip(branch)
		}
	}
}

// skip puts in doubt the variables and files that a branch would have set.
func (s *shell) skip(branch []*sh.Stmt) {
	for _, st := range branch {
		for _, name := range s.assignedIn(st) {
			if v, ok := s.variable(name); ok {
				v.doubtful = true
				s.variables[name] = v
			}
		}
		s.walk(st, func(n sh.Node) {
			if r, ok := n.(*sh.Redirect); ok && (r.Op == sh.RdrOut || r.Op == sh.AppOut) {
				target := s.word(r.Word)
				s.m.Change(s.path(target), target)
			}
		})
	}
}

// assignedIn returns the variables that a statement may set.
func (s *shell) assignedIn(st *sh.Stmt) (names []string) {
	s.walk(st, func(n sh.Node) {
		if a, ok := n.(*sh.Assign); ok && a.Name != nil {
			names = append(names, a.Name.Value)
		}
	})
	return names
}

// walk visits the nodes of a statement, down to a depth that the stack can bear.
func (s *shell) walk(st *sh.Stmt, visit func(sh.Node)) {
	depth := 0
	sh.Walk(st, func(n sh.Node) bool {
		if n == nil {
			depth--
			return true
		}
		if _, isStmt := n.(*sh.Stmt); depth > 8*limit.MaxNesting || isStmt && !s.Limits.Count(limit.Steps, 1, s.source) {
			return false
		}
		depth++
		visit(n)
		return true
	})
}

// loop follows one round.
func (s *shell) loop(body []*sh.Stmt, out *stream) {
	s.conditions++
	s.loops++
	written := len(out.parts)
	s.stmts(body, out)
	for _, part := range out.parts[written:] {
		s.Flow.Looped.Add(part)
	}
	s.conditions--
	s.loops--
}

func (s *shell) call(fn *function, args []text.Text, out *stream) {
	fn.called = true
	if fn.running || !s.Limits.Count(limit.Unpacked, span(fn.source, fn.body).Len(), fn.source) {
		return
	}
	source, outerArgs, shadowed := s.source, s.args, s.shadowed
	s.source, s.args, s.shadowed = fn.source, args, map[string]*variable{}
	fn.running = true
	s.stmt(fn.body, s.stdin, out)
	for name, old := range s.shadowed {
		delete(s.variables, name)
		if old != nil {
			s.variables[name] = *old
		}
	}
	s.source, s.args, s.shadowed = source, outerArgs, shadowed
	fn.running = false
}

// shadow makes a variable local to the present function, if there is one.
func (s *shell) shadow(name string) {
	if _, done := s.shadowed[name]; done || s.shadowed == nil {
		return
	}
	s.shadowed[name] = nil
	if old, ok := s.variables[name]; ok {
		s.shadowed[name] = &old
	}
}

// markConditional puts t in doubt if the present command is under a condition.
func (s *shell) markConditional(t text.Text) text.Text {
	if s.conditions > 0 {
		s.Flow.Conditional.Add(t)
	}
	return t
}

// inPlaceOf returns text that no file has, in the place of t.
func inPlaceOf(t text.Text, s string) text.Text { return text.At(t.Place(), s) }

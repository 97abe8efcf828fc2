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

// A loop is one that is being followed.
type loop struct {
	outer *loop
	// left has the paths that have left it, and continued those that wait for its next round.
	left, continued flow
}

// The bounds on following a loop round by round. Past those, one round with unknown values stands
// for all that are left.
const (
	// A round is undecided if only some paths go on after it. The first bound is for a loop with
	// a condition, and the second for one over a list.
	maxUndecidedRounds     = 2
	maxUndecidedListRounds = 32
	maxRounds              = 4096
	maxLoopWork            = 8_000_000
)

// changes are what the rounds of a loop have changed.
type changes struct {
	// variables has how each variable has changed, and paths the names of the files that have.
	variables map[string]growth
	paths     map[string]bool
	streams   map[*stream]bool
	args, dir bool
	// subshells counts those that are running inside the loop, whose variables do not last.
	subshells int
	// count grows with each change of any kind.
	count int
	// start is the work that had been done when the loop began.
	start int
}

// A growth says that a variable has only been appended to, and how. The zero growth says that
// it has been replaced.
type growth struct {
	appended bool
	// separator is what the appended text starts with, if that is a comma or a blank.
	separator string
}

func (c *changes) size() int {
	size := len(c.paths) + len(c.streams)
	for _, g := range c.variables {
		size++
		if !g.appended {
			size++
		}
	}
	if c.args {
		size++
	}
	if c.dir {
		size++
	}
	return size
}

// trackChange tells each loop that is being followed of a change. If ofProcess is set, the change is one
// that ends with a subshell, such as an assignment, so a loop outside the present subshell is not told.
func (s *shell) trackChange(ofProcess bool, change func(*changes)) {
	for _, c := range s.loopChanges {
		if !ofProcess || c.subshells == 0 {
			change(c)
			c.count++
		}
	}
}

// countSubshells tells each loop that is being followed that another process has started (1) or ended (-1).
func (s *shell) countSubshells(delta int) {
	for _, c := range s.loopChanges {
		c.subshells += delta
	}
}

// inLoop calls follow with a new loop, and then goes on with the paths that have left that.
func (s *shell) inLoop(follow func(*loop, *changes)) {
	l := &loop{outer: s.loop, left: noFlow, continued: noFlow}
	c := &changes{variables: map[string]growth{}, paths: map[string]bool{}, streams: map[*stream]bool{}, start: s.Limits.Spent()}
	s.Limits.Charge(limit.Step, 4+len(s.loopChanges), s.source)
	s.loop, s.loopChanges = l, append(s.loopChanges, c)
	follow(l, c)
	s.loop, s.loopChanges = l.outer, s.loopChanges[:len(s.loopChanges)-1]
	s.resume(l.left)
}

func (s *shell) round(l *loop, body []*sh.Stmt) {
	s.stmts(body)
	s.resume(l.continued)
	l.continued = noFlow
}

// isDear reports whether the outermost loop has taken so much work that no loop in it may go on round by round.
func (s *shell) isDear() bool {
	return s.Limits.Spent()-s.loopChanges[0].start > maxLoopWork || s.Limits.Refused()
}

// repeat follows a round for as long as test gives a condition that may hold. It returns with
// the paths on which that has failed.
func (s *shell) repeat(l *loop, c *changes, at text.Text, test func() branch.Condition, round func()) {
	ended, last := noFlow, success
	leaveUnless := func(goesOn branch.Condition) {
		leaving := s.split(goesOn)
		leaving.status = last
		ended = s.merged(ended, leaving)
	}
	for rounds, undecided := 0, 0; s.when != branch.Never; rounds++ {
		before, count := s.when, c.count
		leaveUnless(test())
		if s.when == branch.Never || undecided >= maxUndecidedRounds || undecided > 0 && s.logic.IsStrained() || rounds >= maxRounds || s.isDear() {
			break
		}
		round()
		last = s.status
		// A round that changes nothing is followed by others that are just the same.
		if s.when != before || c.count == count {
			undecided += len(s.loopChanges) // The rounds of loops inside one another multiply.
		}
	}
	if s.when != branch.Never {
		s.lastRounds(c, at, func() {
			round()
			last = s.status
			if s.when != branch.Never {
				leaveUnless(test())
			}
		})
		// A path that would still go on is like one that has been followed. If the loop has a way out,
		// to let it leave keeps the condition of all that comes after the loop simple.
		if ended.when == branch.Never && l.left.when == branch.Never {
			s.diverge()
		}
		s.status = last
	}
	s.resume(ended)
}

// lastRounds makes unknown all that a loop has changed, so that one more round stands for any
// later one. It does so again until such a round changes nothing new.
func (s *shell) lastRounds(c *changes, at text.Text, round func()) {
	for size := -1; size != c.size() && s.when != branch.Never && !s.Limits.Refused(); {
		size = c.size()
		s.forgetChanges(c, at)
		round()
	}
}

// diverge ends the present paths, which only repeat what other paths do, or never end.
func (s *shell) diverge() {
	s.m.Fail(s.when, false)
	s.alive = s.logic.And(s.alive, s.when.Not())
	s.when = branch.Never
}

func (s *shell) forgetChanges(c *changes, at text.Text) {
	s.Limits.Charge(limit.Step, 2*c.size(), at)
	for _, name := range slices.Sorted(maps.Keys(c.variables)) {
		g := c.variables[name]
		if !g.appended {
			s.forget(name, at)
			continue
		}
		more := s.NewToken("$"+name, at)
		s.update(name, g, func(v variable) variable { return s.grown(v, g.separator, more) })
	}
	for _, name := range slices.Sorted(maps.Keys(c.paths)) {
		s.edit(name, machine.Change, at)
	}
	for each := range c.streams {
		s.writeUnknown(each)
	}
	if c.args {
		s.setArgs(branch.Of([]field{{s.NewToken("$@", at), true}}))
	}
	if c.dir {
		s.setDir(branch.Of(s.unknownDir(at)))
	}
}

func (s *shell) whileClause(w *sh.WhileClause) {
	s.inLoop(func(l *loop, c *changes) {
		s.repeat(l, c, s.from(w), func() branch.Condition {
			s.testing(func() { s.stmts(w.Cond) })
			if w.Until {
				return s.status.ok.Not()
			}
			return s.status.ok
		}, func() { s.round(l, w.Do) })
	})
}

func (s *shell) forClause(f *sh.ForClause) {
	switch header := f.Loop.(type) {
	case *sh.WordIter:
		items := present(s, s.args, s.sketchOfFields)
		if header.InPos.IsValid() {
			items = s.fields(header.Items)
		}
		unknown := []field{{s.NewToken("$"+header.Name.Value, s.from(header)), true}}
		if f.Select {
			items = branch.Of(unknown)
			s.forget("REPLY", s.from(header))
		}
		follow := func(items []field) { s.forEach(header.Name.Value, items, f) }
		each(s, items, follow, func() { follow(unknown) })
	case *sh.CStyleLoop:
		s.countingLoop(header, f.Do)
	default:
		s.derail(s.from(f), "this kind of loop")
	}
}

func (s *shell) forEach(name string, items []field, f *sh.ForClause) {
	at := s.from(f)
	if len(items) == 0 {
		s.status = success
	}
	s.inLoop(func(l *loop, c *changes) {
		round := func(item text.Text) {
			// bash points a reference at each item, also one that an earlier round has made.
			if s.variables[name].mayRefer {
				s.derail(at, "a loop over a reference")
			}
			s.assign(name, branch.Of(item))
			s.round(l, f.Do)
		}
		undecided := 0
		for i, item := range items {
			before := s.when
			if before == branch.Never {
				return
			}
			isRest := undecided > maxUndecidedListRounds || s.isDear()
			if !item.open && !isRest {
				round(item.Text)
				if s.when != before {
					undecided++
				}
				continue
			}
			// The item stands for any number of words, or the rest of the list is taken for such an item.
			s.Looped.Add(span(s.source, f))
			if i == 0 {
				s.status = success
			}
			s.repeat(l, c, at, s.logic.Unknown, func() { round(s.NewToken("$"+name, at)) })
			if isRest {
				return
			}
		}
	})
}

func (s *shell) countingLoop(header *sh.CStyleLoop, body []*sh.Stmt) {
	s.arithmetic(header.Init)
	s.inLoop(func(l *loop, c *changes) {
		s.repeat(l, c, s.from(header), func() branch.Condition {
			if header.Cond == nil {
				return branch.Always
			}
			return s.isTrue(s.arithmetic(header.Cond))
		}, func() {
			s.round(l, body)
			if s.when != branch.Never {
				s.arithmetic(header.Post)
			}
		})
	})
}

// jump follows break and continue.
func (s *shell) jump(args []field) {
	l, levels := s.loop, number{1, true}
	if len(args) > 1 {
		levels = parseNumber(args[1].Text)
	}
	s.status = success
	switch {
	case l == nil && (s.subshells > 0 || s.frame != nil) && len(s.loopChanges) > 0, !levels.known, levels.value < 1:
		s.derail(args[0].Text, "this "+args[0].String())
		return
	case l == nil:
		return
	}
	for ; levels.value > 1 && l.outer != nil; levels.value-- {
		l = l.outer
	}
	if args[0].String() == "break" {
		l.left = s.merged(l.left, s.take())
	} else {
		l.continued = s.merged(l.continued, s.take())
	}
}

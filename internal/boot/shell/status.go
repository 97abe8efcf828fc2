package shell

import (
	"slices"
	"strconv"
	"sync"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/text"
)

// A status is how a command has ended. The zero status is success.
type status struct {
	ok branch.Condition
	// code is the exit code where ok does not hold, or 0 if that is not known.
	code int
	// presumed says that the command is taken to succeed unless something looks at its status.
	// Unseen says that only the machine knows whether it does.
	presumed, unseen bool
}

var (
	success = status{}
	failure = status{ok: branch.Never, code: 1}
	// misuse is the status of a builtin that is called wrongly.
	misuse = status{ok: branch.Never, code: 2}
)

// statusOf returns the status of a test.
func statusOf(holds branch.Condition) status { return status{ok: holds, code: 1} }

func (s *shell) unknownStatus() status { return status{ok: s.logic.Unknown()} }

// unseenStatus returns that of a command of which only the machine knows whether it succeeds.
func (s *shell) unseenStatus() status { return status{ok: s.logic.Unknown(), unseen: true} }

// presumedStatus returns that of a command that fails only if a file is not as the script expects.
func (s *shell) presumedStatus() status { return status{ok: s.logic.Unknown(), presumed: true} }

// A flow is the paths that reach one point of a script, with the status that they bring.
type flow struct {
	when   branch.Condition
	status status
}

var noFlow = flow{when: branch.Never}

// take returns the present flow, and leaves the shell with none.
func (s *shell) take() flow {
	f := flow{s.when, s.status}
	s.when = branch.Never
	return f
}

// merged returns two flows as one. They must share no path.
func (s *shell) merged(a, b flow) flow {
	switch {
	case a.when == branch.Never:
		return b
	case b.when == branch.Never:
		return a
	}
	when, both := s.logic.Or(a.when, b.when), status{ok: a.status.ok}
	if a.status.ok != b.status.ok && s.logic.IsStrained() {
		both.ok = s.logic.Unknown()
	} else if a.status.ok != b.status.ok {
		both.ok = s.logic.If(s.logic.Within(a.when, when), a.status.ok, b.status.ok)
	}
	if s.logic.IsLarge(both.ok) {
		both.ok = s.logic.Unknown()
	}
	switch {
	case a.status.ok == branch.Always:
		both.code, both.presumed, both.unseen = b.status.code, b.status.presumed, b.status.unseen
	case b.status.ok == branch.Always:
		both.code, both.presumed, both.unseen = a.status.code, a.status.presumed, a.status.unseen
	case a.status.code == b.status.code:
		both.code, both.presumed, both.unseen = a.status.code, a.status.presumed && b.status.presumed, a.status.unseen && b.status.unseen
	}
	return flow{when, both}
}

// resume adds a flow to the present one.
func (s *shell) resume(f flow) {
	f = s.merged(s.take(), f)
	s.when, s.status = f.when, f.status
}

// split leaves the shell with the paths on which c holds, and returns the others.
func (s *shell) split(c branch.Condition) flow {
	others := flow{s.logic.And(s.when, c.Not()), s.status}
	s.when = s.logic.And(s.when, c)
	return others
}

// under follows commands on the paths where c holds, if there are any.
func (s *shell) under(c branch.Condition, follow func()) {
	others := s.split(c)
	if s.when != branch.Never {
		follow()
	}
	s.resume(others)
}

// each calls follow for each case of a value, on the paths of that case. If there are too
// many, it takes samples, and calls otherwise on the paths that are left.
func each[T any](s *shell, v branch.Value[T], follow func(T), otherwise func()) {
	if t, ok := v.Constant(); ok {
		follow(t)
		return
	}
	cases, ok := v.Cases(s.logic, s.when)
	if !ok {
		cases = slices.Collect(v.Samples(s.logic, s.when))
	}
	// New unknowns may choose between the cases just as well. There are then more paths than the
	// script has, which can only make less certain.
	isIntricate := s.logic.IsStrained() && len(cases) > 1
	for i := 0; i < len(cases) && !isIntricate; i++ {
		cases[i].When = s.logic.Within(cases[i].When, s.when)
		isIntricate = cases[i].Loose || s.logic.IsLarge(cases[i].When)
	}
	done := noFlow
	for i, c := range cases {
		if isIntricate && ok && i == len(cases)-1 {
			c.When = branch.Always
		} else if isIntricate {
			c.When = s.logic.Unknown()
		}
		others := s.split(c.When)
		if s.when != branch.Never && !s.Limits.Refused() {
			follow(c.Value)
		}
		done = s.merged(done, s.take())
		s.resume(others)
	}
	if s.when != branch.Never {
		otherwise()
	}
	s.resume(done)
}

// holds returns the condition that test gives for a value.
func holds[T any](s *shell, v branch.Value[T], test func(T) branch.Condition) branch.Condition {
	if t, ok := v.Constant(); ok {
		return test(t)
	}
	cases, ok := v.Cases(s.logic, s.when)
	if !ok {
		return s.logic.Unknown()
	}
	// The cases share no path, so those of which nothing is known can share one unknown.
	open := sync.OnceValue(s.logic.Unknown)
	answers := make([]branch.Condition, len(cases))
	for i, c := range cases {
		unknowns, facts := s.logic.Unknowns(), len(s.facts.answers)
		answers[i] = test(c.Value)
		if answers[i] != branch.Always && answers[i] != branch.Never && s.logic.Unknowns() > unknowns && len(s.facts.answers) == facts {
			answers[i] = open()
		}
	}
	if len(slices.Compact(slices.Clone(answers))) == 1 {
		return answers[0]
	}
	result := branch.Never
	for i, c := range cases {
		if c.Loose || s.logic.IsStrained() {
			return open()
		}
		result = s.logic.Or(result, s.logic.And(s.logic.Within(c.When, s.when), answers[i]))
		if s.logic.IsLarge(result) {
			return open()
		}
	}
	return s.logic.Within(result, s.when)
}

// joined returns the value that is v on the present paths, and old on the others.
func joined[T any](s *shell, v, old branch.Value[T]) branch.Value[T] {
	if s.when == s.alive {
		return v
	}
	return branch.Either(s.logic, s.when, v, old)
}

// joinedCondition is [joined] for a condition.
func (s *shell) joinedCondition(c, old branch.Condition) branch.Condition {
	if s.when == s.alive {
		return c
	}
	return s.logic.If(s.when, c, old)
}

// exit ends the process on the present paths, with the present status.
func (s *shell) exit() {
	if s.subshells == 0 && !s.callerTests {
		s.m.Fail(s.logic.And(s.when, s.status.ok.Not()), s.hasCaller)
	}
	s.leave()
}

// leave is exit for an end of which nobody hears.
func (s *shell) leave() {
	s.runExitTrap()
	s.alive = s.logic.And(s.alive, s.when.Not())
	s.exited = s.merged(s.exited, s.take())
}

// finish ends the process at the end of its commands. All its paths then flow on in its parent.
func (s *shell) finish() {
	s.runExitTrap()
	s.resume(s.exited)
}

// checkFailure does what set -e and a trap of ERR do after a command.
func (s *shell) checkFailure() {
	if s.tested > 0 || s.status.ok == branch.Always || s.when == branch.Never {
		return
	}
	// Whoever boots the machine hears of it if the outermost script fails, so those paths need not be followed.
	isOutermost := !s.hasCaller && s.subshells == 0
	if s.errexit == branch.Always && (s.status.presumed || s.status.unseen && isOutermost) {
		s.status = success
		return
	}
	ended := s.status
	s.runErrorTrap(ended.ok.Not())
	s.status = ended
	if s.errexit != branch.Never {
		s.under(s.logic.And(s.errexit, ended.ok.Not()), s.exit)
	}
}

// lastCode returns the value of $?.
func (s *shell) lastCode(at text.Text) branch.Value[text.Text] {
	code := inPlaceOf(at, strconv.Itoa(s.status.code))
	if s.status.code == 0 && s.status.ok != branch.Always {
		code = s.NewToken("$(…)", at)
		s.facts.ruleOut(code.String(), "0")
	}
	return branch.Either(s.logic, s.status.ok, branch.Of(inPlaceOf(at, "0")), branch.Of(code)).Within(s.logic, s.when)
}

// statusFrom returns the status that the arguments of exit or return give.
func (s *shell) statusFrom(args []field) status {
	if len(args) == 0 {
		return status{ok: s.status.ok, code: s.status.code}
	}
	if n := parseNumber(args[0].Text); n.known {
		return status{ok: branch.Known(n.value&0xff == 0), code: n.value & 0xff}
	}
	return status{ok: s.equals(args[0].Text, text.Plain("0"))}
}

package shell

import (
	"slices"
	"sync"

	"github.com/nodemark/nodemark/internal/boot/branch"
)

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
	shared := sync.OnceValue(s.logic.Unknown)
	answers := make([]branch.Condition, len(cases))
	for i, c := range cases {
		unknowns, facts := s.logic.Unknowns(), len(s.facts.answers)
		answers[i] = test(c.Value)
		isDecided := answers[i] == branch.Always || answers[i] == branch.Never
		// An unknown that the test has kept as a fact may be asked for again, so it must stay.
		isThrowaway := s.logic.Unknowns() > unknowns && len(s.facts.answers) == facts
		if !isDecided && isThrowaway {
			answers[i] = shared()
		}
	}
	if len(slices.Compact(slices.Clone(answers))) == 1 {
		return answers[0]
	}
	result := branch.Never
	for i, c := range cases {
		if c.Loose || s.logic.IsStrained() {
			return shared()
		}
		result = s.logic.Or(result, s.logic.And(s.logic.Within(c.When, s.when), answers[i]))
		if s.logic.IsLarge(result) {
			return shared()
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

package branch

import (
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
)

// An Outcome is one way in which the conditions may turn out. It decides each when it is
// first asked, so it stands for all the paths that agree on those.
type Outcome struct {
	logic  *Logic
	search *Search
	// known is all that has been decided.
	known Condition
	// replay has the sides that are yet to be taken again, the next one last.
	replay []bool
	last   *decision
	// route has the arms of the choices that are being worked out.
	route *arm
	// loose has the sides that it has taken and that are too dear to be a part of known.
	loose map[Condition]bool
	// aimed says that it was made to reach an arm, and may share paths with other outcomes.
	aimed bool
	// declines says that it takes each condition which is still open not to hold.
	declines bool
}

// A choice is a value's test of a condition. Its number tells it from others that test the same.
type choice struct {
	number int
	when   Condition
}

// An arm is one side of a choice, which is reached through the arms of others. Its condition is
// that of the choice, or the opposite.
type arm struct {
	choice
	outer *arm
}

// A decision is one side of a condition, taken after others.
type decision struct {
	// side is the condition or its opposite, and holds says which.
	side   Condition
	holds  bool
	before *decision
	depth  int
}

// Holds decides c, unless it follows from what has been decided.
func (o *Outcome) Holds(c Condition) bool { return o.holds(c, o.search.prefers) }

// choose is Holds for a choice of a value, and enters the arm that it takes.
func (o *Outcome) choose(c choice) bool {
	s, other := o.search, choice{c.number, c.when.Not()}
	holds := o.holds(c.when, func(when Condition) bool {
		if s.reached[c] != s.reached[other] {
			return s.reached[other]
		}
		return s.prefers(when)
	})
	if !holds {
		c, other = other, c
	}
	s.reached[c] = true
	if !s.reached[other] {
		s.arms = append(s.arms, &arm{other, o.route})
	}
	o.route = &arm{c, o.route}
	return holds
}

func (o *Outcome) holds(c Condition, prefers func(Condition) bool) bool {
	both, isExact := o.logic.tryAnd(o.known, c)
	switch {
	case isExact && both == o.known, o.loose[c]:
		return true
	case isExact && both == Never, o.loose[c.Not()]:
		return false
	}
	var holds bool
	if last := len(o.replay) - 1; last >= 0 {
		holds, o.replay = o.replay[last], o.replay[:last]
	} else {
		holds = !o.declines && prefers(c)
		if !o.aimed {
			o.search.waiting = append(o.search.waiting, o.nextDecision(c, !holds))
		}
	}
	o.logic.limits.Charge(limit.Step, 1, text.Text{})
	o.last = o.nextDecision(c, holds)
	o.search.taken[o.last.side] = true
	o.assume(o.last.side)
	return holds
}

func (o *Outcome) assume(side Condition) {
	if known, ok := o.logic.tryAnd(o.known, side); ok {
		o.known = known
		return
	}
	// The outcome may now stand for no real path, which can only make less certain.
	if o.loose == nil {
		o.loose = map[Condition]bool{}
	}
	o.loose[side] = true
}

// nextDecision returns the decision that would follow those of the outcome. It changes nothing.
func (o *Outcome) nextDecision(c Condition, holds bool) *decision {
	d := &decision{side: c, holds: holds, before: o.last}
	if !holds {
		d.side = c.Not()
	}
	if o.last != nil {
		d.depth = o.last.depth + 1
	}
	return d
}

// Implies reports whether c follows from what has been decided. It decides nothing.
func (o *Outcome) Implies(c Condition) bool { return o.loose[c] || o.logic.Implies(o.known, c) }

// A Search gives the outcomes of work that asks for the same conditions as long as it gets
// the same answers. Those that take a side which no other has taken come first.
type Search struct {
	logic  *Logic
	within Condition
	begun  bool
	// usesSketches says that its outcomes get the sketch of a summarised value, and not the exact T.
	usesSketches bool
	// waiting has the decisions that lead to the outcomes which have not been given.
	waiting []*decision
	taken   map[Condition]bool
	// reached has the arms that some outcome has taken, and arms those that some has passed by.
	// That each side of each condition has been taken does not mean that each arm has.
	reached map[choice]bool
	arms    []*arm
	// random is seeded, so one input always gets the same outcomes.
	random rand.PCG
}

// NewSearch returns a search through all paths.
func NewSearch(l *Logic) *Search {
	s := newSearch(l, Always)
	s.usesSketches = false
	return s
}

func newSearch(l *Logic, within Condition) *Search {
	return &Search{logic: l, within: within, usesSketches: true, taken: map[Condition]bool{}, reached: map[choice]bool{}}
}

// prefers reports whether to take c, and not its opposite. A side that no outcome has taken comes first.
func (s *Search) prefers(c Condition) bool {
	if s.taken[c] && s.taken[c.Not()] {
		return s.random.Uint64()&1 == 1
	}
	return !s.taken[c]
}

// next returns nil if every outcome has been given.
func (s *Search) next() *Outcome {
	o := &Outcome{logic: s.logic, search: s, known: s.within}
	if !s.begun {
		s.begun = true
		return o
	}
	if len(s.waiting) == 0 {
		return nil
	}
	// Of two outcomes that part early, more can differ.
	chosen := slices.IndexFunc(s.waiting, s.isNew)
	if chosen < 0 {
		chosen = slices.Index(s.waiting, slices.MinFunc(s.waiting, func(a, b *decision) int { return a.depth - b.depth }))
	}
	s.logic.limits.Charge(limit.Copied, 16*len(s.waiting), text.Text{})
	for d := s.waiting[chosen]; d != nil; d = d.before {
		o.replay = append(o.replay, d.holds)
	}
	s.waiting = slices.Delete(s.waiting, chosen, chosen+1)
	return o
}

// nextArm returns an outcome that leads to an arm which none has reached, or nil if there is no such arm.
func (s *Search) nextArm() *Outcome {
	o := s.unreached()
	if o != nil {
		s.arms = s.arms[1:]
	}
	return o
}

// unreached drops the first of the arms for as long as they have been reached or cannot be, and
// returns an outcome that leads to the next.
func (s *Search) unreached() *Outcome {
	for ; len(s.arms) > 0 && s.logic.limits.Charge(limit.Copied, 16, text.Text{}); s.arms = s.arms[1:] {
		if s.reached[s.arms[0].choice] {
			continue
		}
		o := &Outcome{logic: s.logic, search: s, known: s.within, aimed: true}
		for a := s.arms[0]; a != nil && o.known != Never && s.logic.limits.Charge(limit.Copied, 32, text.Text{}); a = a.outer {
			o.assume(a.when)
		}
		if o.known != Never {
			return o
		}
	}
	return nil
}

func (s *Search) isNew(d *decision) bool { return !s.taken[d.side] }

// The most outcomes that a search gives, and the most that it gives while some side of a
// condition has not been taken.
const (
	MaxOutcomes     = 64
	maxWhilePartial = 256
)

// Outcomes yields the outcomes. It ends early if there are too many, or if the budget may
// not cover another.
func (s *Search) Outcomes() iter.Seq[*Outcome] {
	return func(yield func(*Outcome) bool) {
		limits := s.logic.limits
		tally, dearest := limits.Tally, 0
		for given := 1; ; given++ {
			before := limits.Spent()
			limits.Tally = tally
			var o *Outcome
			if given > MaxOutcomes && !slices.ContainsFunc(s.waiting, s.isNew) {
				o = s.nextArm()
			} else {
				o = s.next()
			}
			if o == nil || !yield(o) || limits.Refused() {
				return
			}
			dearest = max(dearest, limits.Spent()-before)
			most, reserve := MaxOutcomes, 3*limits.Spent()
			if s.Coverage() == Partial {
				most, reserve = maxWhilePartial, 0
			}
			// What is left must do for the rest of the input, which may have searches of its own.
			if len(s.waiting) == 0 || given >= most || limits.Left() < 2*dearest+max(reserve, limits.Spent()/2) {
				break
			}
		}
		// What each of many conditions adds is missing only if none holds, and a sample would rarely have that path.
		if s.Coverage() == EverySide && limits.Left() > 2*dearest {
			limits.Tally = tally
			yield(&Outcome{logic: s.logic, search: s, known: s.within, aimed: true, declines: true})
		}
	}
}

// Coverage says how many of the outcomes a search has given.
type Coverage int

// The degrees of coverage.
const (
	// Partial means that some side of a condition has not been taken, or some arm of a choice.
	Partial Coverage = iota
	// EverySide means that each has, but not in all combinations.
	EverySide
	// Complete means that no outcome is left.
	Complete
)

// Coverage returns that of the outcomes so far.
func (s *Search) Coverage() Coverage {
	switch {
	case len(s.waiting) == 0:
		return Complete
	case slices.ContainsFunc(s.waiting, s.isNew):
		return Partial
	}
	if s.unreached() != nil {
		return Partial
	}
	return EverySide
}

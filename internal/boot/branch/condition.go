// Package branch holds what an input leaves open. A script may test a file that only the
// machine has, and a template a value that only its caller has.
//
//   - A [Condition] is a formula over such unknowns.
//   - A [Value] is a thing that depends on conditions. A reader joins the arms of a condition
//     into values, so it passes over its input once however many paths that has.
//   - An [Outcome] decides conditions when it is asked for them, and a [Search] gives one
//     outcome after another. A condition for which nobody asks costs nothing.
package branch

import (
	"math"
	"slices"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
)

// A Condition is a formula over the unknowns of one [Logic]. Two that hold on the same
// paths are equal. The zero Condition is [Always].
//
// It is an edge of a binary decision diagram: the index of a node, and a bit that negates it.
type Condition int32

// The conditions that depend on nothing.
const (
	Always Condition = iota
	Never
)

// Known returns [Always] or [Never].
func Known(holds bool) Condition {
	if holds {
		return Always
	}
	return Never
}

// Not returns the opposite of c.
func (c Condition) Not() Condition { return c ^ 1 }

// A test is a node of the diagram. It leads to one of two conditions, by an unknown that is
// newer than any of theirs. A reader mostly adds a new unknown to an old condition, which
// then takes one node.
type test struct {
	unknown int
	yes, no Condition
}

// A Logic makes and combines conditions.
type Logic struct {
	limits *limit.Meter
	// unknowns and choices count those that have been made.
	unknowns, choices int
	// tests has a node that is never used at index 0, for Always and Never.
	tests []test
	// literals has the condition of each unknown, and byTest that of every other node.
	literals     []Condition
	byTest       map[test]Condition
	conjunctions map[[2]Condition]Condition
	// dear has the pairs whose conjunction took, or would take, many steps.
	dear map[[2]Condition]bool
	// stepsLeft is how many more the present conjunction may take.
	stepsLeft int
	// strain counts the evaluations of values, and more for each conjunction that is dear.
	strain int
}

// The bounds on the work that precision is worth: the steps of one conjunction, and the strain in all.
const (
	dearSteps = 512
	maxStrain = 1 << 16
)

// IsStrained reports whether the conditions have grown so intricate that the work on them could
// explode. Whoever makes conditions should then take a new unknown for each that is not decided.
// That loses only which paths are impossible, and keeps the work linear.
func (l *Logic) IsStrained() bool { return l.strain > maxStrain }

// NewLogic returns a logic that charges its work to limits. Past the limit, its results mean nothing.
func NewLogic(limits *limit.Meter) *Logic {
	return &Logic{
		limits:       limits,
		tests:        make([]test, 1),
		byTest:       map[test]Condition{},
		conjunctions: map[[2]Condition]Condition{},
		dear:         map[[2]Condition]bool{},
	}
}

// Unknown returns a condition that has nothing to do with any other.
func (l *Logic) Unknown() Condition {
	l.unknowns++
	if l.unknowns > len(l.literals) {
		l.literals = append(l.literals, Condition(2*len(l.tests)))
		l.tests = append(l.tests, test{l.unknowns, Always, Never})
	}
	return l.literals[l.unknowns-1]
}

// Mark returns a function that makes [Logic.Unknown] go on from here again. Work that is done
// once for each outcome thus gets the same unknowns each time, and a [Search] knows them.
// None that was made in between may be used afterwards.
func (l *Logic) Mark() (rewind func()) {
	unknowns, choices := l.unknowns, l.choices
	return func() { l.unknowns, l.choices, l.strain = unknowns, choices, 0 }
}

// edge returns the one condition for a test, and makes its node if that is new.
func (l *Logic) edge(t test) Condition {
	switch {
	case t.yes == t.no:
		return t.yes
	case t.yes&1 == 1:
		// Of a formula and its opposite, only one has a node.
		return l.edge(test{t.unknown, t.yes.Not(), t.no.Not()}).Not()
	case t.yes == Always && t.no == Never:
		return l.literals[t.unknown-1]
	}
	c, ok := l.byTest[t]
	if !ok {
		c = Condition(2 * len(l.tests))
		l.tests = append(l.tests, t)
		l.byTest[t] = c
	}
	return c
}

// given returns what is left of c if an unknown holds, and if it does not. The unknown must
// be no older than any in c.
func (l *Logic) given(c Condition, unknown int) (yes, no Condition) {
	t := l.tests[c/2]
	if t.unknown != unknown {
		return c, c
	}
	return t.yes ^ c&1, t.no ^ c&1
}

// And returns the condition that both hold.
func (l *Logic) And(a, b Condition) Condition {
	if c, ok := l.tryAnd(a, b); ok {
		return c
	}
	l.stepsLeft = math.MaxInt
	c, _ := l.and(a, b)
	return c
}

// tryAnd is [Logic.And] for a caller that can do without. It reports false if that would take
// more than [dearSteps].
func (l *Logic) tryAnd(a, b Condition) (c Condition, ok bool) {
	if c, ok := plainAnd(a, b); ok {
		return c, true
	}
	if pair := [2]Condition{min(a, b), max(a, b)}; !l.dear[pair] {
		l.stepsLeft = dearSteps
		c, ok := l.and(a, b)
		if ok {
			return c, true
		}
		l.dear[pair] = true
	}
	l.strain += maxStrain / 4
	return Never, false
}

// plainAnd returns a conjunction that needs no look at the diagram, and reports whether this is one.
func plainAnd(a, b Condition) (c Condition, ok bool) {
	a, b = min(a, b), max(a, b)
	switch {
	case a == Always || a == b:
		return b, true
	case a == Never || a == b.Not():
		return Never, true
	}
	return Never, false
}

func (l *Logic) and(a, b Condition) (c Condition, ok bool) {
	if c, ok := plainAnd(a, b); ok {
		return c, true
	}
	pair := [2]Condition{min(a, b), max(a, b)}
	if c, ok := l.conjunctions[pair]; ok {
		return c, true
	}
	l.stepsLeft--
	if l.stepsLeft < 0 || !l.limits.Charge(limit.Step, 1, text.Text{}) {
		return Never, false
	}
	newest := max(l.tests[a/2].unknown, l.tests[b/2].unknown)
	aYes, aNo := l.given(a, newest)
	bYes, bNo := l.given(b, newest)
	yes, yesOK := l.and(aYes, bYes)
	no, noOK := l.and(aNo, bNo)
	if !yesOK || !noOK {
		return Never, false
	}
	c = l.edge(test{newest, yes, no})
	l.conjunctions[pair] = c
	return c, true
}

// Or returns the condition that either holds.
func (l *Logic) Or(a, b Condition) Condition { return l.And(a.Not(), b.Not()).Not() }

// If returns the condition that is yes where c holds, and no elsewhere.
func (l *Logic) If(c, yes, no Condition) Condition {
	if yes == no {
		return yes
	}
	return l.Or(l.And(c, yes), l.And(c.Not(), no))
}

// Implies reports whether b is seen to hold wherever a does.
func (l *Logic) Implies(a, b Condition) bool {
	counter, ok := l.tryAnd(a, b.Not())
	return ok && counter == Never
}

// Within returns a condition that is the same as c wherever within holds, and mostly a smaller one.
func (l *Logic) Within(c, within Condition) Condition {
	if within == Always {
		return c
	}
	done := map[[2]Condition]Condition{}
	var restrict func(c, within Condition) Condition
	restrict = func(c, within Condition) Condition {
		switch {
		case c == within:
			return Always
		case c == within.Not():
			return Never
		case within/2 == 0 || c/2 == 0 || len(done) > dearSteps:
			return c
		}
		result, ok := done[[2]Condition{c, within}]
		if ok || !l.limits.Charge(limit.Step, 1, text.Text{}) {
			return result
		}
		newest := max(l.tests[c/2].unknown, l.tests[within/2].unknown)
		cYes, cNo := l.given(c, newest)
		switch yes, no := l.given(within, newest); {
		case yes == Never:
			result = restrict(cNo, no)
		case no == Never:
			result = restrict(cYes, yes)
		case cYes == cNo:
			result = c
			if neither, ok := l.tryAnd(yes.Not(), no.Not()); ok {
				result = restrict(c, neither.Not())
			}
		default:
			result = l.edge(test{newest, restrict(cYes, yes), restrict(cNo, no)})
		}
		done[[2]Condition{c, within}] = result
		return result
	}
	return restrict(c, within)
}

// IsLarge reports whether c has so many nodes that a new unknown had better take its place. The work
// on conditions can grow with the product of their sizes.
func (l *Logic) IsLarge(c Condition) bool {
	const most = 16
	var seen []Condition
	for waiting := []Condition{c}; len(waiting) > 0 && len(seen) <= most; waiting = waiting[1:] {
		if node := waiting[0] / 2; node != 0 && !slices.Contains(seen, node) {
			seen = append(seen, node)
			waiting = append(waiting, l.tests[node].yes, l.tests[node].no)
		}
	}
	return len(seen) > most
}

// Unknowns returns how many there are so far.
func (l *Logic) Unknowns() int { return l.unknowns }

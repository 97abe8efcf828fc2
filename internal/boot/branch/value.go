package branch

import (
	"iter"
	"math"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
)

// A Value is a T that may differ from one path to another. It is immutable, and its zero
// value is the zero T on every path.
type Value[T any] struct {
	constant T
	varying  *varying[T]
}

// A varying value is a choice between two others, or else is computed from others.
type varying[T any] struct {
	choice
	yes, no Value[T]
	compute func(*Outcome) T
	// sketch, if set, stands for it in [Value.Cases] and [Value.Samples].
	sketch *T
	extent

	// last is its T on the outcome that asked last. Values share their parts, so without it
	// the work could double with each.
	last     T
	lastSeen *Outcome
}

// An extent says how large a value is.
type extent struct {
	// weight grows with the work of finding its cases.
	weight int
	// sketched says that it is, or is made of, a value that has a sketch.
	sketched bool
}

// The weights of a choice and of a computation, and the most that a value may weigh before it is
// summarised. That is about five choices which are independent, or thirty which exclude one another.
const (
	choiceWeight  = 8
	computeWeight = 1
	maxWeight     = 400
)

func (e extent) plus(other extent) extent {
	return extent{min(e.weight+other.weight, math.MaxInt32/2), e.sketched || other.sketched}
}

func (v Value[T]) extent() extent {
	if v.varying == nil {
		return extent{}
	}
	return v.varying.extent
}

func computed[T any](of extent, compute func(*Outcome) T) Value[T] {
	return Value[T]{varying: &varying[T]{extent: of.plus(extent{weight: computeWeight}), compute: compute}}
}

// Of returns the value that is t on every path.
func Of[T any](t T) Value[T] { return Value[T]{constant: t} }

// Either returns the value that is yes where c holds, and no elsewhere.
func Either[T any](l *Logic, c Condition, yes, no Value[T]) Value[T] {
	switch c {
	case Always:
		return yes
	case Never:
		return no
	}
	l.choices++
	of := yes.extent().plus(no.extent()).plus(extent{weight: choiceWeight})
	return Value[T]{varying: &varying[T]{choice: choice{l.choices, c}, yes: yes, no: no, extent: of}}
}

// Map returns the value that f makes of another. It may call f at any later time and many
// times over, so f must depend on nothing that changes.
func Map[A, T any](a Value[A], f func(A) T) Value[T] {
	if a.varying == nil {
		return Of(f(a.constant))
	}
	return computed(a.extent(), func(o *Outcome) T { return f(a.On(o)) })
}

// Combine is [Map] for two values.
func Combine[A, B, T any](a Value[A], b Value[B], f func(A, B) T) Value[T] {
	if a.varying == nil && b.varying == nil {
		return Of(f(a.constant, b.constant))
	}
	return computed(a.extent().plus(b.extent()), func(o *Outcome) T { return f(a.On(o), b.On(o)) })
}

// Select returns the value that is, on each path, the one of the options whose index pick gives.
func Select[A, T any](a Value[A], pick func(A) int, options ...Value[T]) Value[T] {
	if a.varying == nil {
		return options[pick(a.constant)]
	}
	of := a.extent()
	for _, each := range options {
		of = of.plus(each.extent())
	}
	return computed(of, func(o *Outcome) T { return options[pick(a.On(o))].On(o) })
}

// Summarise keeps the work on a value within bounds. If v depends on too many conditions, it returns a
// value with a sketch: one T that stands for all cases of v on the paths where c holds. [Value.Cases] and
// [Value.Samples] then give only the sketch, while each outcome of a [NewSearch] still gets the exact T.
//
// The sketch function gets no cases if there are too many. Its result must then stand for any T at all.
func Summarise[T any](l *Logic, v Value[T], c Condition, sketch func(cases []T) T) Value[T] {
	if weight := v.extent().weight; weight == 0 || weight <= maxWeight && !l.IsStrained() {
		return v
	}
	var all []T
	if !l.IsStrained() {
		cases, _ := v.Cases(l, c)
		for _, each := range cases {
			all = append(all, each.Value)
		}
	}
	t := sketch(all)
	return Value[T]{varying: &varying[T]{extent: extent{sketched: true}, sketch: &t, compute: v.On}}
}

// IsSketched reports whether the cases and samples of v say less than its outcomes do.
func (v Value[T]) IsSketched() bool { return v.extent().sketched }

// Constant returns the T of a value that was made of no condition.
func (v Value[T]) Constant() (t T, ok bool) { return v.constant, v.varying == nil }

// On returns the T of one outcome, which decides the conditions that it depends on.
func (v Value[T]) On(o *Outcome) T {
	n := v.varying
	if n == nil {
		return v.constant
	}
	if n.sketch != nil && o.search.usesSketches {
		return *n.sketch
	}
	if o.search.usesSketches {
		o.logic.strain++
	}
	if n.lastSeen == o || !o.logic.limits.Charge(limit.Step, 1, text.Text{}) {
		return n.last
	}
	if n.compute != nil {
		n.last = n.compute(o)
	} else {
		outer, chosen := o.route, n.no
		if o.choose(n.choice) {
			chosen = n.yes
		}
		n.last = chosen.On(o)
		o.route = outer
	}
	n.lastSeen = o
	return n.last
}

// Within returns a value that is the same as v wherever c holds, less the latest choices
// that c settles.
func (v Value[T]) Within(l *Logic, c Condition) Value[T] {
	const deepest = 8
	for depth := 0; depth < deepest && v.varying != nil && v.varying.compute == nil; depth++ {
		switch both, ok := l.tryAnd(c, v.varying.when); {
		case ok && both == c:
			v = v.varying.yes
		case ok && both == Never:
			v = v.varying.no
		default:
			return v
		}
	}
	return v
}

// A Case is what a value is on some paths.
type Case[T any] struct {
	When Condition
	// Loose says that When holds on other paths too, since the exact condition was too dear.
	Loose bool
	Value T
}

// maxCases bounds the cases of one value. Independent conditions double them.
const maxCases = 32

// Cases returns what v is on the paths where c holds. It reports false if there are too many.
func (v Value[T]) Cases(l *Logic, c Condition) (cases []Case[T], ok bool) {
	if v.varying == nil {
		return []Case[T]{{When: c, Value: v.constant}}, true
	}
	for search := newSearch(l, c); len(cases)+len(search.waiting) <= maxCases; {
		o := search.next()
		if o == nil {
			return cases, true
		}
		t := v.On(o)
		if l.limits.Refused() {
			return nil, true
		}
		cases = append(cases, Case[T]{o.known, o.loose != nil, t})
	}
	return nil, false
}

// Samples yields some cases of v on the paths where c holds: enough to take each arm of each
// choice, though not in all combinations. It yields at most a few hundred.
func (v Value[T]) Samples(l *Logic, c Condition) iter.Seq[Case[T]] {
	return func(yield func(Case[T]) bool) {
		if v.varying == nil {
			yield(Case[T]{When: c, Value: v.constant})
			return
		}
		search := newSearch(l, c)
		for o, left := search.next(), maxWhilePartial; o != nil && left > 0; o, left = search.nextArm(), left-1 {
			t := v.On(o)
			if l.limits.Refused() || !yield(Case[T]{o.known, o.loose != nil, t}) {
				return
			}
		}
	}
}

// May reports whether is holds for any of the [Value.Samples].
func (v Value[T]) May(l *Logic, c Condition, is func(T) bool) bool {
	if v.varying == nil {
		return is(v.constant)
	}
	for sample := range v.Samples(l, c) {
		if is(sample.Value) {
			return true
		}
	}
	return false
}

package template

import (
	"math/bits"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
)

// Renderings are the ways in which the conditions of an input's templates may turn out. An arm can
// change what all the text around it means, so unlike a script, a template is read once for each.
type Renderings struct {
	logic      *branch.Logic
	search     *branch.Search
	conditions map[condition]branch.Condition
	// outcome is the present rendering, and fails says that its engine would refuse it.
	outcome *branch.Outcome
	fails   bool
}

// A condition is known by its place, or else by its template and its spelling.
type condition struct {
	at   text.Origin
	test string
}

// NewRenderings returns the renderings of one input.
func NewRenderings(limits *limit.Meter) *Renderings {
	logic := branch.NewLogic(limits)
	return &Renderings{logic: logic, search: branch.NewSearch(logic), conditions: map[condition]branch.Condition{}}
}

// All is an iterator that yields once for each rendering. [Fill] gives that rendering until the next.
func (r *Renderings) All(yield func() bool) {
	for outcome := range r.search.Outcomes() {
		r.outcome, r.fails = outcome, false
		if !yield() {
			return
		}
	}
}

// Coverage says how many of the renderings have been given.
func (r *Renderings) Coverage() branch.Coverage { return r.search.Coverage() }

// AreTooMany reports whether the conditions seen so far may have more combinations than [Renderings.All] gives.
func (r *Renderings) AreTooMany() bool { return len(r.conditions) >= bits.Len(branch.MaxOutcomes) }

// Fails reports whether the present rendering reaches a statement that makes its engine stop.
func (r *Renderings) Fails() bool { return r.fails }

func (r *Renderings) holds(c condition) bool {
	if _, ok := r.conditions[c]; !ok {
		r.conditions[c] = r.logic.Unknown()
	}
	return r.outcome.Holds(r.conditions[c])
}

package branch

import (
	"slices"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
)

// A List is a slice that paths can share. Appending leaves it as it was, and yet copies
// nothing unless something has been appended to the same list before. Its zero value is empty.
type List[T any] struct {
	items []T
	// used is how much of the array under items any list has.
	used *int
}

// ListOf returns the list of the items, which nothing may change from then on.
func ListOf[T any](items ...T) List[T] { return List[T]{items: slices.Clip(items)} }

// Items returns the items, which the caller must not change.
func (l List[T]) Items() []T { return slices.Clip(l.items) }

// Append returns the list with more items, and the number of items that it has copied.
func (l List[T]) Append(more ...T) (longer List[T], copied int) {
	if l.used == nil || *l.used != len(l.items) {
		// Items has no room to spare, so append copies it.
		l = List[T]{l.Items(), new(int)}
		copied = len(l.items)
	}
	l.items = append(l.items, more...)
	*l.used = len(l.items)
	return l, copied + len(more)
}

// A Sequence joins slices, of which some may differ between paths. Its zero value is empty.
type Sequence[T any] struct {
	parts []Value[[]T]
	// tail has the items after the last of parts.
	tail []T
}

// Grow makes room for n more items.
func (s *Sequence[T]) Grow(n int) { s.tail = slices.Grow(s.tail, n) }

// Add appends items.
func (s *Sequence[T]) Add(items ...T) { s.tail = append(s.tail, items...) }

// AddValue appends the items of a value.
func (s *Sequence[T]) AddValue(v Value[[]T]) {
	if items, ok := v.Constant(); ok {
		s.Add(items...)
		return
	}
	s.parts, s.tail = append(s.parts, Of(s.tail), v), nil
}

// Value returns the items so far.
func (s *Sequence[T]) Value() Value[[]T] {
	if s.parts == nil {
		return Of(s.tail)
	}
	parts := append(slices.Clip(s.parts), Of(s.tail))
	compute := func(o *Outcome) (all []T) {
		for _, part := range parts {
			items := part.On(o)
			if !o.logic.limits.Charge(limit.Step, 1+len(items), text.Text{}) {
				return nil
			}
			all = append(all, items...)
		}
		return all
	}
	var of extent
	for _, part := range parts {
		of = of.plus(part.extent())
	}
	return computed(of, compute)
}

package shell

import (
	"slices"
	"strconv"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
)

// A variable is a variable of a shell. One that is no array has one item.
type variable struct {
	items    []text.Text
	exported bool
	// doubtful says that control flow decides its value, and unknown that a command does.
	doubtful, unknown bool
}

func (s *shell) variable(name string) (variable, bool) {
	if v, ok := s.variables[name]; ok {
		return v, !v.unknown
	}
	if name == "@" || name == "*" {
		return variable{items: s.args}, s.args != nil
	}
	if i, err := strconv.Atoi(name); err == nil {
		return variable{items: s.args[min(max(i-1, 0), len(s.args)):min(i, len(s.args))]}, s.args != nil && i > 0
	}
	if value, ok := s.env.Lookup(name, s.Limits, s.source); ok {
		return variable{items: []text.Text{value}, exported: true}, true
	}
	return variable{}, false
}

func (s *shell) forget(name string) { s.variables[name] = variable{unknown: true} }

// declare follows an assignment, or a word of export, local and the like.
func (s *shell) declare(a *sh.Assign, export bool) {
	if a.Name == nil {
		// This is an option, or an assignment that is all in quotes.
		if name, value, ok := s.word(a.Value).Cut("="); ok {
			s.set(name.String(), variable{items: []text.Text{s.markConditional(value)}, exported: export})
		}
		return
	}
	old, known := s.variable(a.Name.Value)
	v := variable{exported: export || old.exported, doubtful: a.Append && old.doubtful}
	switch {
	case a.Naked && known:
		if export && !old.exported && len(old.items) == 1 {
			old.exported = true
			s.env = s.env.With(a.Name.Value, old.items[0])
			s.variables[a.Name.Value] = old
		}
		return
	case a.Naked:
		return
	case a.Index != nil:
		s.forget(a.Name.Value)
		return
	case a.Array != nil:
		if a.Append && s.Limits.Count(limit.Expanded, 16*len(old.items), s.source) {
			v.items = slices.Clip(old.items)
		}
		for _, item := range a.Array.Elems {
			v.items = s.appendFields(v.items, item.Value)
		}
	case a.Append && len(old.items) > 0:
		v.items = []text.Text{text.Join([]text.Text{s.Limits.Expand(old.items[0]), s.word(a.Value)}, "")}
	default:
		v.items = []text.Text{s.word(a.Value)}
	}
	source := span(s.source, a)
	if s.loops > 0 && (a.Append || strings.Count(source.String(), a.Name.Value) > 1) {
		s.Flow.Looped.Add(source)
	}
	v.doubtful = v.doubtful || s.Flow.Conditional.Overlaps(source.Slice(0, min(1, source.Len())))
	s.markConditional(source)
	s.set(a.Name.Value, v)
}

func (s *shell) set(name string, v variable) {
	// What a condition overrides here, another machine may well use.
	if old := s.variables[name]; len(old.items) == 1 && s.conditions > 0 {
		if s.Flow.LeadsToTarget(old.items[0]) && !slices.ContainsFunc(v.items, s.Flow.LeadsToTarget) {
			v = old
		}
		s.Flow.Skipped.Add(s.Limits.Expand(old.items[0]))
	}
	v.doubtful = v.doubtful || s.conditions > 0
	s.variables[name] = v
	if v.exported && len(v.items) == 1 {
		s.env = s.env.With(name, v.items[0])
	}
}

package shell

import (
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/text"
)

// This file bounds the work on a value that depends on many conditions. The launchers still get all
// its cases, but the script's own tests and commands see only a sketch: what the cases have in common.

// present returns a value on the present paths.
func present[T any](s *shell, v branch.Value[T], sketch func([]T) T) branch.Value[T] {
	if _, ok := v.Constant(); ok {
		return v
	}
	v = v.Within(s.logic, s.when)
	if s.logic.IsStrained() {
		return branch.Summarise(s.logic, v, s.when, sketch)
	}
	return v
}

// joinedAndSummarised is [joined] for a value that may be joined again and again.
func joinedAndSummarised[T any](s *shell, v, old branch.Value[T], sketch func([]T) T) branch.Value[T] {
	v = branch.Summarise(s.logic, v, s.when, sketch)
	if s.when == s.alive {
		return v
	}
	return joined(s, v, branch.Summarise(s.logic, old, s.alive, sketch))
}

func (s *shell) sketchOfVariable(cases []variable) variable {
	var all attributes
	lists := make([][]field, len(cases))
	for i, v := range cases {
		all, lists[i] = all|v.attributes, v.items.Items()
	}
	isAlike := len(cases) > 0 && !slices.ContainsFunc(cases, func(v variable) bool { return v.state != machine.Given || v.shape != cases[0].shape })
	switch {
	case isAlike && cases[0].shape == indexed:
		return variable{state: machine.Given, shape: indexed, attributes: all, items: branch.ListOf(s.sketchOfFields(lists)...)}
	case isAlike && cases[0].shape == scalar:
		texts := make([]text.Text, len(cases))
		for i, v := range cases {
			texts[i] = v.first()
		}
		v := given(s.sketchOfText(texts))
		v.attributes = all
		return v
	}
	v := variable{}.doubted(s.NewToken("$(…)", s.source))
	v.attributes = all
	return v
}

// sketchOfText keeps the directories or the words with which all of the texts start, up to the first flag.
func (s *shell) sketchOfText(texts []text.Text) text.Text {
	first, common := texts[0], texts[0].String()
	same := true
	for _, t := range texts {
		s.Limits.Charge(limit.Copied, len(common), t)
		n := 0
		for n < min(len(common), t.Len()) && common[n] == t.String()[n] {
			n++
		}
		common = common[:n]
		same = same && t.String() == first.String() && !s.facts.defaults.Overlaps(t)
	}
	if same {
		return first
	}
	if flag := strings.IndexAny(common, "=$"); flag >= 0 {
		common = common[:flag]
	}
	common, _, _ = strings.Cut(common, "--")
	return s.concatenate(first.Slice(0, strings.LastIndexAny(common, " /")+1), s.NewToken("$(…)", first))
}

// sketchOfFields keeps the words with which all of the lists start, up to the first flag.
func (s *shell) sketchOfFields(lists [][]field) []field {
	var common []field
	for i := 0; len(lists) > 0 && i < len(lists[0]) && i < limit.MaxNesting && !machine.IsFlag(lists[0][i].Text); i++ {
		if slices.ContainsFunc(lists, func(list []field) bool { return i >= len(list) || list[i].String() != lists[0][i].String() }) {
			break
		}
		common = append(common, lists[0][i])
	}
	return append(common, field{s.NewToken("$(…)", s.source), true})
}

func (s *shell) sketchOfDir([]string) string { return s.unknownDir(s.source) }

func sketchOfChunks([]branch.List[chunk]) branch.List[chunk] {
	return branch.ListOf(chunk{unknown: true})
}

func sketchOfStored([]machine.Stored) machine.Stored { return machine.Stored{} }

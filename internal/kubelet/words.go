package kubelet

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// Role is what an argument means to whoever puts labels and taints among the others.
type Role int

// The roles. A flag's value has the role of its flag.
const (
	OtherWord Role = iota
	LabelsWord
	TaintsWord
	// OpenWord is a placeholder that may stand for whole flags.
	OpenWord
	// GreedyWord is a bare boolean. A kubelet with a config file takes the next word for
	// its value, and will not start if there is none.
	GreedyWord
)

// Words returns arguments that come from no file.
func Words(args []string) []text.Text {
	words := make([]text.Text, len(args))
	for i, arg := range args {
		words[i] = text.Plain(arg)
	}
	return words
}

// Strings returns words without their places.
func Strings(words []text.Text) []string {
	var args []string
	for _, word := range words {
		args = append(args, word.String())
	}
	return args
}

// Roles returns the role of each argument.
func Roles(args []text.Text, templated bool) []Role {
	roles := make([]Role, len(args))
	for _, f := range ScanFlags(args, templated) {
		for i := f.start; i < f.end; i++ {
			roles[i] = f.role(templated)
		}
	}
	return roles
}

func (f flag) role(templated bool) Role {
	switch {
	case f.kind() == nodemeta.Label:
		return LabelsWord
	case f.kind() == nodemeta.Taint:
		return TaintsWord
	case templated && f.isOpen():
		return OpenWord
	case f.isGreedy():
		return GreedyWord
	}
	return OtherWord
}

// isOpen reports whether a placeholder in the flag may stand for more flags. One in
// a value is taken to stand for that value, unless it plainly brings blanks of its own.
func (f flag) isOpen() bool {
	if placeholder.In(cmp.Or(f.name, f.word.String())) {
		return true
	}
	value := f.value.String()
	for p := range placeholder.All(value) {
		_, alternative, _ := strings.Cut(value[p.Start:p.End], ":+")
		if strings.ContainsAny(alternative+p.Default, " \t") {
			return true
		}
	}
	return false
}

// Others returns each flag but our two as name=value, in order. It leaves out a flag
// that only repeats the value which its name has already.
func (r *Reading) Others() []string {
	var others []string
	last := make(map[string]string, len(r.flags))
	for _, f := range r.flags {
		value, given := last[f.name]
		switch {
		case f.name == "":
			others = append(others, f.word.String())
		case f.kind() == 0 && (!given || value != f.value.String()):
			others = append(others, f.name+"="+f.value.String())
			last[f.name] = f.value.String()
		}
	}
	return others
}

// CheckOpenWords returns a fault for each way in which a placeholder among the arguments
// may keep a plan from being right, however it is written. Such a placeholder may hold
// labels, which win over those before it, and a list of taints, which hides every other.
// Only the flags that come from the given file are written.
func (r *Reading) CheckOpenWords(p *Plan, file string) []finding.Finding {
	if !r.in.Templated {
		return nil
	}
	var faults []finding.Finding
	fail := func(f flag, cause, remedy string) {
		faults = append(faults, finding.Refuse(r.placeOfOpen(f), cause, remedy))
	}
	// afterLabels is the first open word that follows some labels, and afterTaints
	// the first that no list of taints follows.
	var afterLabels, afterTaints *flag
	hasLabels, depth := false, 0
	for i, f := range r.flags {
		role := f.role(true)
		switch {
		case role == OpenWord:
			depth += nesting(f.word.String())
			afterTaints = cmp.Or(afterTaints, &r.flags[i])
			if hasLabels {
				afterLabels = cmp.Or(afterLabels, &r.flags[i])
			}
		case role != LabelsWord && role != TaintsWord:
		case role == LabelsWord && f.word.Place().File != file:
		case depth > 0 && f.word.Place().File == file:
			fail(f, "--"+f.name+" stands in a condition or a loop of the template, so what is added to it may not reach the Node", "fill the template in first")
			return faults
		case role == TaintsWord:
			afterTaints = nil
		case afterLabels != nil:
			fail(*afterLabels, "labels stand on both sides of this placeholder, and to join them would change whether its own labels win",
				"put all --"+syntax.LabelsFlag+" on one side of it")
			return faults
		default:
			hasLabels = true
		}
	}
	if afterTaints != nil && !p.keepsTaints {
		faults = append(faults, MayHoldTaints(r.placeOfOpen(*afterTaints)))
	}
	return faults
}

func (r *Reading) placeOfOpen(f flag) text.Place {
	return cmp.Or(f.word.Place(), r.named(firstWord(f.word.String())))
}

// nesting returns how many more blocks of a template s opens than it closes.
func nesting(s string) int {
	depth := 0
	for p := range placeholder.All(s) {
		switch placeholder.StatementOf(s[p.Start:p.End]) {
		case placeholder.Opens:
			depth++
		case placeholder.Closes:
			depth--
		}
	}
	return depth
}

// sameItems reports whether two lists have the same entries, in any order.
func sameItems(a, b []Entry) bool {
	sorted := func(entries []Entry) []string {
		items := make([]string, len(entries))
		for i, e := range entries {
			items[i] = e.Item()
		}
		slices.Sort(items)
		return slices.Compact(items)
	}
	return slices.Equal(sorted(a), sorted(b))
}

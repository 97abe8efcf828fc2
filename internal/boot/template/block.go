package template

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
)

// A block is a condition or a loop. Its arms start after the actions at starts.
type block struct {
	starts []int
	arms   []text.Text
	kind   statement
	// chosen is the index of the arm that is taken, or -1, and present that of the
	// arm which the writing has reached.
	chosen, present int
}

// isSeparator reports whether the block writes nothing but a comma, as in
// {% if not loop.last %},{% endif %}.
func (b *block) isSeparator() bool {
	return !slices.ContainsFunc(b.arms, func(t text.Text) bool { return strings.Trim(t.String(), ", \t\r\n") != "" }) &&
		slices.ContainsFunc(b.arms, func(t text.Text) bool { return strings.Contains(t.String(), ",") })
}

// blocks returns the blocks by the index of their first action. One that is never
// closed ends with the text.
func (f *filler) blocks() map[int]*block {
	all := map[int]*block{}
	var open []*block
	endArm := func(b *block, at int) {
		b.arms = append(b.arms, f.source.Slice(f.actions[b.starts[len(b.starts)-1]].end, at))
	}
	for i, a := range f.actions {
		switch last := len(open) - 1; {
		case a.kind.opensBlock():
			all[i] = &block{starts: []int{i}, kind: a.kind}
			open = append(open, all[i])
			if len(open) > limit.MaxNesting {
				f.Limits.RefuseDepth(f.source.From(a.start), limit.MaxNesting)
				return nil
			}
		case last < 0:
		case a.kind == opensElse:
			endArm(open[last], a.start)
			open[last].starts = append(open[last].starts, i)
		case a.kind == closes:
			endArm(open[last], a.start)
			open = open[:last]
		}
	}
	for _, b := range open {
		endArm(b, f.source.Len())
	}
	return all
}

// write returns the source with its actions carried out.
func (f *filler) write() text.Text {
	var out text.Builder
	blocks, done := f.blocks(), 0
	var open []*block
	isWritten := func() bool { return !slices.ContainsFunc(open, func(b *block) bool { return b.present != b.chosen }) }
	emit := func(t text.Text) {
		if !isWritten() {
			return
		}
		out.Write(t)
		if len(open) > 0 {
			f.Conditional.Add(t)
		}
		if slices.ContainsFunc(open, func(b *block) bool { return b.kind == opensLoop && b.chosen == 0 }) {
			f.Looped.Add(t)
		}
	}
	for i, a := range f.actions {
		emit(f.source.Slice(done, a.start))
		spelling := f.source.Slice(a.start, a.end)
		f.accountForNames(spelling)
		switch last := len(open) - 1; {
		case blocks[i] != nil:
			blocks[i].chosen = -1
			if isWritten() {
				blocks[i].chosen = f.choose(blocks[i], open)
			}
			open = append(open, blocks[i])
		case a.kind == opensElse && last >= 0:
			open[last].present++
		case a.kind == closes && last >= 0:
			open = open[:last]
		case a.kind == fails && isWritten():
			f.Renderings.fails = true
		case a.value != "":
			emit(text.At(spelling.TrimSpace().Place(), a.value))
		}
		done = a.end
	}
	emit(f.source.From(done))
	return out.Text()
}

// choose returns the index of the arm to take, or -1 for none.
func (f *filler) choose(b *block, outer []*block) int {
	isIn := func(kinds ...statement) bool {
		return slices.ContainsFunc(outer, func(b *block) bool { return slices.Contains(kinds, b.kind) })
	}
	switch {
	case b.isSeparator() && isIn(opensLoop):
		return -1 // The one round of a loop is both its first and its last.
	case b.kind == opensDefinition && !f.Mentions.In(b.arms[0]):
		return -1
	}
	for arm, start := range b.starts {
		a := f.actions[start]
		isPlain := b.kind == opensIf && !isIn(opensScope, opensLoop, opensDefinition)
		if a.kind == opensElse && a.test == "" || f.holds(a, isPlain) {
			return arm
		}
	}
	return -1
}

var testedName = regexp.MustCompile(`^\.?([A-Za-z_][\w.]*)$`)

// holds decides the condition of a statement. A plain statement is an "if" outside any loop, scope or
// definition. Two of those that are spelt the same are one condition, unless its value may change.
func (f *filler) holds(a action, isPlain bool) bool {
	test, negated := strings.CutPrefix(a.test, "not ")
	if !testedName.MatchString(test) {
		test, negated = a.test, false
	}
	if !isPlain || f.mayChange(test) {
		return f.Renderings.holds(condition{at: f.source.Origin(a.end - 1)})
	}
	if name := testedName.FindStringSubmatch(test); name != nil {
		value, given := f.Vars[name[1]]
		if !given {
			value = test
		}
		if isTrue, err := strconv.ParseBool(value); err == nil && len(value) > 1 {
			return isTrue != negated
		}
	}
	return f.Renderings.holds(condition{at: f.source.Origin(0), test: test}) != negated
}

// mayChange reports whether a test is random, or has a variable that the template sets.
func (f *filler) mayChange(test string) bool {
	f.Limits.Charge(limit.Copied, 4*len(f.actions), f.source)
	return strings.Contains(test, "rand") || slices.ContainsFunc(f.actions, func(a action) bool {
		// With the blank variable, Helm's set changes a map.
		name, _, _ := strings.Cut(a.test, ",")
		return a.kind == assigns && (name == "$_" || strings.Contains(test, name))
	})
}

// accountForNames accounts for the mentions of an action that only name a variable, as in
// {{ .Values.nodeLabels }}, and for those of a comment. Others may be the very flag.
func (f *filler) accountForNames(action text.Text) {
	for m := range f.Mentions.Open(action) {
		s := action.String()
		if !strings.Contains(s, "--") && !strings.ContainsAny(s, `"'`) || strings.Contains(s, "."+m.At.String()) || strings.Contains(s, "/*") {
			f.Mentions.MarkUsed(m.At)
		} else {
			m.UnreadReason = "it is inside an expression of a template"
		}
	}
}

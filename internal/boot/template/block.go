package template

import (
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
)

// A block is a condition or a loop. Its branches start after the actions at starts.
type block struct {
	starts   []int
	branches []text.Text
	loop     bool
	// chosen is the index of the branch that is taken, or -1, and present that of the
	// branch which the writing has reached.
	chosen, present int
}

// isSeparator reports whether the block writes nothing but a comma, as in
// {% if not loop.last %},{% endif %}.
func (b *block) isSeparator() bool {
	return !slices.ContainsFunc(b.branches, func(t text.Text) bool { return strings.Trim(t.String(), ", \t\r\n") != "" }) &&
		slices.ContainsFunc(b.branches, func(t text.Text) bool { return strings.Contains(t.String(), ",") })
}

// blocks returns the blocks by the index of their first action. One that is never
// closed ends with the text.
func (f *filler) blocks() map[int]*block {
	all := map[int]*block{}
	var open []*block
	endBranch := func(b *block, at int) {
		b.branches = append(b.branches, f.source.Slice(f.actions[b.starts[len(b.starts)-1]].end, at))
	}
	for i, a := range f.actions {
		switch last := len(open) - 1; {
		case a.kind == opensIf || a.kind == opensLoop:
			all[i] = &block{starts: []int{i}, loop: a.kind == opensLoop}
			open = append(open, all[i])
			if len(open) > limit.MaxNesting {
				f.Limits.RefuseDepth(f.source.From(a.start), limit.MaxNesting)
				return nil
			}
		case last < 0:
		case a.kind == opensElse:
			endBranch(open[last], a.start)
			open[last].starts = append(open[last].starts, i)
		case a.kind == closes:
			endBranch(open[last], a.start)
			open = open[:last]
		}
	}
	for _, b := range open {
		endBranch(b, f.source.Len())
	}
	return all
}

// write returns the source with its actions carried out.
func (f *filler) write() text.Text {
	var out text.Builder
	blocks, done := f.blocks(), 0
	var open []*block
	emit := func(t text.Text) {
		looped := false
		for _, b := range open {
			if b.present != b.chosen {
				return
			}
			looped = looped || b.loop && b.chosen == 0
		}
		out.Write(t)
		if len(open) > 0 {
			f.Flow.Conditional.Add(t)
		}
		if looped {
			f.Flow.Looped.Add(t)
		}
	}
	for i, a := range f.actions {
		emit(f.source.Slice(done, a.start))
		spelling := f.source.Slice(a.start, a.end)
		f.accountForNames(spelling)
		switch last := len(open) - 1; {
		case blocks[i] != nil:
			// The one round of a loop is both its first and its last, so it has no separator.
			blocks[i].chosen = -1
			if !blocks[i].isSeparator() || !slices.ContainsFunc(open, func(b *block) bool { return b.loop }) {
				blocks[i].chosen = f.Flow.Choose(blocks[i].branches)
			}
			open = append(open, blocks[i])
		case a.kind == opensElse && last >= 0:
			open[last].present++
		case a.kind == closes && last >= 0:
			open = open[:last]
		case a.value != "":
			emit(text.At(spelling.Place(), a.value))
		}
		done = a.end
	}
	emit(f.source.From(done))
	return out.Text()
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

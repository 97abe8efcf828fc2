package launcher

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// blocks says which lines of a file stand in a condition or a loop of a template. A block
// is known by the number of the statement that starts it, which an edit does not change.
type blocks struct {
	file string
	// lines has the line of each statement, and inside the block that follows it, or 0.
	lines, inside []int
}

func blocksOf(file text.Text) blocks {
	b := blocks{file: file.Place().File}
	s := file.String()
	if !strings.Contains(s, "{{") && !strings.Contains(s, "{%") && !strings.Contains(s, "%{") {
		return b
	}
	open := []int{0}
	for p := range placeholder.All(s) {
		statement := placeholder.StatementOf(s[p.Start:p.End])
		if statement == placeholder.NoStatement {
			continue
		}
		if statement != placeholder.Opens && len(open) > 1 {
			open = open[:len(open)-1]
		}
		if statement != placeholder.Closes {
			open = append(open, len(b.lines)+1)
		}
		b.lines = append(b.lines, file.From(p.Start).Place().Line)
		b.inside = append(b.inside, open[len(open)-1])
	}
	return b
}

// at returns the innermost block in which a line starts, or 0.
func (b blocks) at(place text.Place) int {
	earlier, _ := slices.BinarySearch(b.lines, place.Line)
	if earlier == 0 || place.File != b.file {
		return 0
	}
	return b.inside[earlier-1]
}

// start returns the place of the statement that starts a block.
func (b blocks) start(block int) text.Place {
	return text.Place{File: b.file, Line: b.lines[block-1]}
}

// compareBlocks returns a fault if an edit has put an entry under another condition of
// the template. One that only the file had must stay in its block. What a source asks for
// must stand in the block of the whole Node, or else it reaches the Node only at times.
func (n plannedNode) compareBlocks(got []kubelet.Entry, before, after blocks) []finding.Finding {
	if len(before.lines) == 0 {
		return nil
	}
	had := map[entryID]int{}
	meant, _ := n.reading.Meant() // The plan has reported any fault.
	for _, e := range meant {
		had[idOf(e)] = before.at(e.Place)
	}
	for _, e := range got {
		want, stays := had[idOf(e)]
		if !stays || n.plan.Restates(e.Key) {
			want = before.at(n.Place)
		}
		if now := after.at(e.Place); now != want && e.Place.File == after.file {
			return []finding.Finding{changesCondition(e, before.start(min(max(now, want), len(before.lines))))}
		}
	}
	return nil
}

// checkReadOnly returns a fault if a file that is only read has an entry under a condition,
// and the edited file has gained a copy of it, or a source's entry stands nowhere else.
func (n plannedNode) checkReadOnly(got []kubelet.Entry, readOnly []blocks) []finding.Finding {
	for _, b := range readOnly {
		if len(b.lines) == 0 {
			continue
		}
		conditional := map[entryID]int{}
		meant, _ := n.reading.Meant() // The plan has reported any fault.
		for _, e := range meant {
			conditional[idOf(e)] = b.at(e.Place)
		}
		for _, e := range got {
			block := 0
			switch {
			case n.plan.Restates(e.Key):
				block = b.at(e.Place)
			case e.Place.File == n.Place.File:
				block = conditional[idOf(e)]
			}
			if block != 0 {
				return []finding.Finding{changesCondition(e, b.start(block))}
			}
		}
	}
	return nil
}

// checkReplacedFlags returns a fault if the edited file has taints, and the last
// --register-with-taints is under a condition in a file that is only read. Which taints the
// Node has before the edit is then not known.
func (n plannedNode) checkReplacedFlags(got []kubelet.Entry, readOnly []blocks) []finding.Finding {
	if len(readOnly) == 0 {
		return nil
	}
	meant, _ := n.reading.Meant() // The plan has reported any fault.
	all := slices.Concat(got, meant)
	ours := slices.IndexFunc(all, func(e kubelet.Entry) bool { return e.Key.Kind == nodemeta.Taint && e.Place.File == n.Place.File })
	if ours < 0 {
		return nil
	}
	var last text.Place
	for i, role := range kubelet.Roles(n.Invocation.Args, n.Invocation.Templated) {
		if role == kubelet.TaintsWord {
			last = n.Invocation.Args[i].Place()
		}
	}
	for _, b := range readOnly {
		if block := b.at(last); block != 0 {
			return []finding.Finding{changesCondition(all[ours], b.start(block))}
		}
	}
	return nil
}

func changesCondition(e kubelet.Entry, statement text.Place) finding.Finding {
	cause := fmt.Sprintf("an edit would change whether %s depends on this statement of the template", e)
	return finding.Refuse(statement, cause, "fill the template in first, or keep its labels and taints out of conditions and loops")
}

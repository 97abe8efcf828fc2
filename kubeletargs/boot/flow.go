package boot

import (
	"slices"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// flow is what a pass knows of control flow, in templates and scripts alike. No
// condition is ever evaluated. A pass takes one branch of each, so that its Nodes are
// ones that could be, and whatever comes from that branch is in doubt.
type flow struct {
	// conditional has the bytes under control flow, and looped those that a loop
	// repeats.
	conditional, looped text.Set
	// skipped has the branches that some pass has not taken.
	skipped text.Set
	// target is the mention that this pass is for, and aim has its bytes and those
	// of the blobs around it. The first pass has none.
	target *entry
	aim    text.Set
	// aimed is the number of mentions that have been considered as targets.
	aimed int
}

// choose returns the index of the branch to take: the one that leads to the target,
// or else the first that is likeliest to matter.
func (r *reading) choose(branches []text.Text) int {
	chosen := 0
	for _, matters := range []func(text.Text) bool{
		r.aim.Overlaps, r.mentioned.Overlaps, r.hinted.Overlaps,
		func(t text.Text) bool { return t.TrimSpace().Len() > 0 },
	} {
		if i := slices.IndexFunc(branches, matters); i >= 0 {
			chosen = i
			break
		}
	}
	for i, branch := range branches {
		if i != chosen {
			r.skipped.Add(branch)
		}
	}
	return chosen
}

// aimAtSkipped prepares a pass for the next open mention of a skipped branch, and
// reports whether there is one.
func (r *reading) aimAtSkipped() bool {
	for r.aimed < len(r.mentions) {
		e := r.mentions[r.aimed]
		if r.aimed++; e.accounted {
			continue
		}
		next, skipped := flow{skipped: r.skipped, target: e, aimed: r.aimed}, false
		for ; e != nil; e = e.within {
			next.aim.Add(e.at)
			skipped = skipped || r.skipped.Overlaps(e.at)
		}
		if skipped {
			r.flow = next
			return true
		}
	}
	return false
}

func underControlFlow(at text.Text) finding.Finding {
	return unresolved(at.Place(), "this is under control flow, so the Node may differ", "check the file that the machine really gets")
}

func unresolved(at text.Place, message, fix string) finding.Finding {
	return finding.Finding{Code: finding.Unresolved, Severity: finding.Note, Place: at, Cause: message, Remedy: fix}
}

package mention

import (
	"slices"

	"github.com/nodemark/nodemark/internal/text"
)

// Flow is what a pass knows of control flow, in templates and scripts alike. No
// condition is ever evaluated. A pass takes one branch of each, so that its Nodes are
// ones that could be, and whatever comes from that branch is in doubt.
type Flow struct {
	// Conditional has the bytes under control flow, and Looped those that a loop repeats.
	Conditional, Looped text.Set
	// Skipped has the branches that some pass has not taken.
	Skipped text.Set

	ledger *Ledger
	// target is the mention that this pass is for. The first pass has none.
	target *Mention
	// toTarget has the bytes of the target, and those of the blobs round it.
	toTarget text.Set
	// considered is the number of mentions that have been considered as targets.
	considered int
}

// NewFlow returns the flow of the first pass over the input whose mentions l has.
func NewFlow(l *Ledger) *Flow { return &Flow{ledger: l} }

// Target returns the mention that this pass is for. It is nil in the first pass.
func (f *Flow) Target() *Mention { return f.target }

// LeadsToTarget reports whether t has the target, or a blob that holds it.
func (f *Flow) LeadsToTarget(t text.Text) bool { return f.toTarget.Overlaps(t) }

// Choose returns the index of the branch to take: the one that leads to the target,
// or else the first that is likeliest to matter.
func (f *Flow) Choose(branches []text.Text) int {
	chosen := 0
	hasText := func(t text.Text) bool { return t.TrimSpace().Len() > 0 }
	for _, matters := range []func(text.Text) bool{f.LeadsToTarget, f.ledger.In, f.ledger.HintIn, hasText} {
		if i := slices.IndexFunc(branches, matters); i >= 0 {
			chosen = i
			break
		}
	}
	for i, branch := range branches {
		if i != chosen {
			f.Skipped.Add(branch)
		}
	}
	return chosen
}

// NextPass starts a pass whose target is the next mention in a skipped branch that
// nothing has accounted for, and reports whether there is one.
func (f *Flow) NextPass() bool {
	for f.considered < len(f.ledger.mentions) {
		target := f.ledger.mentions[f.considered]
		f.considered++
		if target.accounted {
			continue
		}
		next := Flow{Skipped: f.Skipped, ledger: f.ledger, target: target, considered: f.considered}
		skipped := false
		for m := target; m != nil; m = m.within {
			next.toTarget.Add(m.At)
			skipped = skipped || f.Skipped.Overlaps(m.At)
		}
		if skipped {
			*f = next
			return true
		}
	}
	return false
}

package machine

import (
	"slices"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// A group is one Node, as each of the outcomes that have it gives it.
type group struct {
	nodes []Judged
	// outcomes has the index of the outcome of each.
	outcomes []int
}

// groups tells which Nodes of the reports are the same one.
func (r *Reading) groups(reports []Report) []*group {
	var groups []*group
	byOrigin := map[origin][]*group{}
	for outcome, report := range reports {
		// A function or a loop may set up several Nodes in one place, or one Node several times.
		seen := map[origin][]Judged{}
		for _, n := range report.Nodes {
			key := n.origin()
			r.Limits.Charge(limit.Step, 4+len(n.marks)+len(n.Findings)+len(seen[key])/8, text.Text{})
			if i := slices.IndexFunc(seen[key], func(other Judged) bool { return isSameNode(n, other) }); i >= 0 {
				twin := &byOrigin[key][i].nodes[len(byOrigin[key][i].nodes)-1]
				twin.Findings, twin.replaces = slices.Concat(twin.Findings, n.Findings), slices.Concat(twin.replaces, n.replaces)
				continue
			}
			if len(seen[key]) == len(byOrigin[key]) {
				groups = append(groups, &group{})
				byOrigin[key] = append(byOrigin[key], groups[len(groups)-1])
			}
			g := byOrigin[key][len(seen[key])]
			g.nodes, g.outcomes = append(g.nodes, n), append(g.outcomes, outcome)
			seen[key] = append(seen[key], n)
		}
	}
	return r.mergeAlternatives(groups, len(reports))
}

// mergeAlternatives makes one group of those that no outcome has together, if the same launcher
// starts them on the same machine.
func (r *Reading) mergeAlternatives(groups []*group, outcomes int) []*group {
	slices.SortStableFunc(groups, func(a, b *group) int { return a.nodes[0].Place.Line - b.nodes[0].Place.Line })
	var merged, open []*group
	for _, g := range groups {
		if len(g.nodes) == outcomes {
			merged = append(merged, g)
			continue
		}
		i := slices.IndexFunc(open, func(other *group) bool {
			return g.nodes[0].machine == other.nodes[0].machine && g.nodes[0].Launcher == other.nodes[0].Launcher &&
				r.Limits.Charge(limit.Copied, 8+len(g.outcomes)*len(other.outcomes), text.Text{}) &&
				!slices.ContainsFunc(g.outcomes, func(outcome int) bool { return slices.Contains(other.outcomes, outcome) })
		})
		if i < 0 {
			merged, open = append(merged, g), append(open, g)
			continue
		}
		open[i].nodes, open[i].outcomes = append(open[i].nodes, g.nodes...), append(open[i].outcomes, g.outcomes...)
	}
	return merged
}

// join returns the one Node of a group. An outcome that was not tried may lack any of its marks.
func (g *group) join(outcomes int, coverage branch.Coverage) Judged {
	joined := g.nodes[0]
	joined.replaces = slices.Clip(joined.replaces)
	always := coverage != branch.Partial && len(g.nodes) == outcomes
	lists := make([][]finding.Finding, len(g.nodes))
	for i, n := range g.nodes {
		lists[i] = n.Findings
		joined.byScript = joined.byScript || n.byScript
		joined.IsGuess = joined.IsGuess || n.IsGuess
		if i > 0 {
			joined.replaces = append(joined.replaces, n.replaces...)
		}
		for _, key := range n.added {
			if !slices.Contains(joined.added, key) {
				joined.added = append(slices.Clip(joined.added), key)
			}
		}
		if n.Verdict != joined.Verdict || !always {
			joined.Verdict = Unknown
		}
	}
	joined.Findings = joinFindings(lists, always)
	if joined.Verdict == Fails {
		// Whichever of its faults it meets, it does not join.
		joined.Findings = append(joinFindings(withoutFaults(lists), true), faultsOf(lists)...)
	}
	joined.marks = g.joinMarks(always && coverage == branch.Complete)
	if joined.Verdict == Joins && slices.ContainsFunc(joined.marks, func(m mark) bool { return m.standing != certain }) {
		joined.Verdict = Unknown
	}
	switch {
	case coverage == branch.Partial:
		cause := "there are too many paths to follow, so nothing is certain of this Node"
		joined.Findings = append(joined.Findings, Unresolved(joined.Place, cause, checkOutcome))
	case !always:
		joined.Findings = append(joined.Findings, Unresolved(joined.Place, "this gives a Node only on some paths", checkOutcome))
	}
	return joined
}

// joinMarks returns the marks of all Nodes of the group. Always says that every path has one of those.
func (g *group) joinMarks(always bool) []mark {
	var marks []mark
	index, counts := map[markID]int{}, map[markID]int{}
	for _, n := range g.nodes {
		for _, m := range n.marks {
			counts[m.markID]++
			switch i, seen := index[m.markID]; {
			case !seen:
				index[m.markID] = len(marks)
				marks = append(marks, m)
			case (marks[i].standing == faulty) != (m.standing == faulty):
				marks[i].standing = doubted
			default:
				marks[i].standing = max(marks[i].standing, m.standing)
			}
		}
	}
	for i, m := range marks {
		switch {
		case m.standing != certain:
		case counts[m.markID] < len(g.nodes):
			marks[i].standing = varying
		case !always:
			marks[i].standing = doubted
		}
	}
	return marks
}

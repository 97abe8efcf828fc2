package machine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// An outcomeReport is what a machine or an input comes to on one outcome.
type outcomeReport struct {
	Report
	// used has the bytes whose mentions it has accounted for.
	used text.Set
	// dropped says that it ends in a loud failure before any Node starts.
	dropped bool
	// supposed says that it is no real outcome, but the one in which launchers get the files
	// that are written after they have started.
	supposed bool
}

// allAgree reports whether the outcomes have the same Nodes.
func allAgree(outcomes []outcomeReport) bool {
	return !slices.ContainsFunc(outcomes, func(o outcomeReport) bool { return !slices.EqualFunc(o.Nodes, outcomes[0].Nodes, isSameNode) })
}

func isSameNode(a, b Judged) bool {
	isSameMark := func(a, b mark) bool { return a.markID == b.markID && a.standing == b.standing }
	return a.Place == b.Place && a.Launcher == b.Launcher && a.Verdict == b.Verdict && slices.EqualFunc(a.marks, b.marks, isSameMark)
}

// join returns the report that holds for all of the outcomes.
func (r *Reading) join(outcomes []outcomeReport, coverage branch.Coverage) Report {
	if slices.ContainsFunc(outcomes, func(o outcomeReport) bool { return !o.dropped && !o.supposed }) {
		outcomes = slices.DeleteFunc(outcomes, func(o outcomeReport) bool { return o.dropped })
	}
	var possible, supposed []Report
	for _, o := range outcomes {
		r.Mentions.MarkAllUsed(o.used)
		if o.supposed {
			supposed = append(supposed, o.Report)
		} else {
			possible = append(possible, o.Report)
		}
	}
	if len(possible) == 0 {
		possible, supposed, coverage = supposed, nil, branch.Partial
	}
	joined := r.joinReports(possible, coverage)
	if len(supposed) > 0 {
		joined.loseLateMarks(r.joinReports(supposed, coverage))
	}
	return joined
}

func (r *Reading) joinReports(reports []Report, coverage branch.Coverage) Report {
	complete := coverage != branch.Partial
	if len(reports) == 1 && complete && len(reports[0].Nodes) <= 1 {
		return reports[0]
	}
	var joined Report
	for _, g := range r.groups(reports) {
		n := g.join(len(reports), complete)
		if coverage == branch.EverySide {
			r.doubtSampled(&n, g)
		}
		joined.Nodes = append(joined.Nodes, n)
	}
	lists := make([][]finding.Finding, len(reports))
	for i, each := range reports {
		lists[i] = each.Findings
	}
	joined.Findings = joinFindings(lists, complete)
	return joined
}

// doubtSampled is for a Node whose conditions have more combinations than were tried. What all that
// were tried agree on stays certain only if it does not stand under a condition itself.
func (r *Reading) doubtSampled(n *Judged, g *group) {
	conditional := map[text.Place]bool{}
	for _, each := range g.nodes {
		maps.Copy(conditional, each.from.placesIn(&r.Conditional))
	}
	if len(conditional) == 0 {
		return
	}
	for i, m := range n.marks {
		if m.standing == certain && r.Conditional.Overlaps(m.text()) {
			n.marks[i].standing = doubted
		}
	}
	for i, f := range n.Findings {
		if f.Severity == finding.Error && (conditional[f.Place] || f.Code == finding.Lost) {
			n.Findings[i] = onSomePaths(f)
		}
	}
	if !slices.ContainsFunc(n.Findings, isFault) {
		n.Verdict = Unknown
		cause := fmt.Sprintf("this Node depends on more than %d combinations of conditions, and not all of them were tried", branch.MaxOutcomes)
		n.Findings = append(n.Findings, Unresolved(n.Place, cause, checkOutcome))
	}
}

// A group is one Node, as each of the outcomes that have it gives it.
type group struct {
	nodes []Judged
	// outcomes has the index of the outcome of each.
	outcomes []int
}

// groups tells which Nodes of the reports are the same one.
func (r *Reading) groups(reports []Report) []*group {
	type setup struct {
		place    text.Place
		launcher string
	}
	var groups []*group
	bySetup := map[setup][]*group{}
	for outcome, report := range reports {
		// A function or a loop may set up several Nodes in one place, or one Node several times.
		seen := map[setup][]Judged{}
		for _, n := range report.Nodes {
			key := setup{n.Place, n.Launcher}
			r.Limits.Charge(limit.Step, 4+len(n.marks)+len(n.Findings)+len(seen[key])/8, text.Text{})
			if i := slices.IndexFunc(seen[key], func(other Judged) bool { return isSameNode(n, other) }); i >= 0 {
				twin := &bySetup[key][i].nodes[len(bySetup[key][i].nodes)-1]
				twin.Findings = slices.Concat(twin.Findings, n.Findings)
				continue
			}
			if len(seen[key]) == len(bySetup[key]) {
				groups = append(groups, &group{})
				bySetup[key] = append(bySetup[key], groups[len(groups)-1])
			}
			g := bySetup[key][len(seen[key])]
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

// join returns the one Node of a group. Unless complete is set, there are other outcomes of which nothing is known.
func (g *group) join(outcomes int, complete bool) Judged {
	joined := g.nodes[0]
	always := complete && len(g.nodes) == outcomes
	lists := make([][]finding.Finding, len(g.nodes))
	for i, n := range g.nodes {
		lists[i] = n.Findings
		joined.byScript = joined.byScript || n.byScript
		if n.Verdict != joined.Verdict || !always {
			joined.Verdict = Unknown
		}
	}
	joined.Findings = joinFindings(lists, always)
	if joined.Verdict == Fails {
		// Whichever of its faults it meets, it does not join.
		joined.Findings = append(joinFindings(withoutFaults(lists), true), faultsOf(lists)...)
	}
	joined.marks = g.joinMarks(always)
	if joined.Verdict == Joins && slices.ContainsFunc(joined.marks, func(m mark) bool { return m.standing != certain }) {
		joined.Verdict = Unknown
	}
	switch {
	case !complete:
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
			i, seen := index[m.markID]
			if !seen {
				index[m.markID], marks = len(marks), append(marks, m)
			} else if marks[i].standing == faulty && m.standing != faulty || marks[i].standing != faulty && m.standing == faulty {
				marks[i].standing = doubted
			} else {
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

// A findingID is what a finding has on every outcome that gives it. The cause of one that
// names a key may have that key's index in a list, which varies.
type findingID struct {
	code     finding.Code
	severity finding.Severity
	place    text.Place
	subject  string
}

func idOf(f finding.Finding) findingID {
	subject := f.Text()
	if f.Key != "" && f.Severity == finding.Error {
		subject = f.Key
	}
	return findingID{f.Code, f.Severity, f.Place, placeholder.Redact(subject)}
}

// joinFindings returns the findings of some outcomes. An error stays one only if each has it, and
// if all is set, which says that there is no other outcome.
func joinFindings(lists [][]finding.Finding, all bool) []finding.Finding {
	var joined []finding.Finding
	// counts has the number of lists with a finding, and first and last the indexes of two of them.
	counts, first, last := map[findingID]int{}, map[findingID]int{}, map[findingID]int{}
	for i, list := range lists {
		for _, f := range list {
			id := idOf(f)
			if counts[id] == 0 {
				first[id] = i
			}
			if counts[id] == 0 || last[id] != i {
				counts[id]++
			}
			last[id] = i
			if first[id] == i {
				joined = append(joined, f)
			}
		}
	}
	for i, f := range joined {
		if f.Severity == finding.Error && (!all || counts[idOf(f)] < len(lists)) {
			joined[i] = onSomePaths(f)
		}
	}
	return joined
}

// onSomePaths returns the warning for an error that is not certain.
func onSomePaths(f finding.Finding) finding.Finding {
	cause, remedy := f.Explain()
	return finding.Warn(f.Code, f.Place, "on some paths: "+cause, remedy)
}

func isFault(f finding.Finding) bool { return f.Severity == finding.Error && f.Code != finding.Lost }

func withoutFaults(lists [][]finding.Finding) [][]finding.Finding {
	others := make([][]finding.Finding, len(lists))
	for i, list := range lists {
		others[i] = slices.DeleteFunc(slices.Clone(list), isFault)
	}
	return others
}

// faultsOf returns the faults that every list has. If there is none, it returns them all.
func faultsOf(lists [][]finding.Finding) []finding.Finding {
	faults := make([][]finding.Finding, len(lists))
	for i, list := range lists {
		faults[i] = slices.DeleteFunc(slices.Clone(list), func(f finding.Finding) bool { return !isFault(f) })
	}
	if joined := joinFindings(faults, true); slices.ContainsFunc(joined, isFault) {
		return joined
	}
	return slices.Concat(faults...)
}

// loseLateMarks gives a finding for each mark that only the supposed report has.
func (r *Report) loseLateMarks(supposed Report) {
	has := map[markID]bool{}
	for _, n := range r.Nodes {
		for _, m := range n.marks {
			has[m.markID] = true
		}
	}
	for _, late := range supposed.Nodes {
		findings, severity := &r.Findings, finding.Warning
		if i := slices.IndexFunc(r.Nodes, func(n Judged) bool { return n.Place == late.Place }); i >= 0 {
			findings = &r.Nodes[i].Findings
			if r.Nodes[i].Verdict == Joins {
				severity = finding.Error
			}
		}
		for _, m := range late.marks {
			if has[m.markID] {
				continue
			}
			has[m.markID] = true
			f := finding.Finding{
				Code: finding.Lost, Severity: severity, Place: cmp.Or(m.place(), late.Place),
				Cause:  fmt.Sprintf("%s is lost, because it is written after the launcher at %s has read its files", m, late.Place),
				Remedy: "write it before that",
			}
			if m.standing != certain {
				f.Severity = finding.Warning
			}
			*findings = append(slices.Clip(*findings), f)
		}
	}
}

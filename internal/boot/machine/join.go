package machine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/finding"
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
	if len(reports) == 1 && coverage == branch.Complete && len(reports[0].Nodes) <= 1 {
		return reports[0]
	}
	var joined Report
	for _, g := range r.groups(reports) {
		n := g.join(len(reports), coverage)
		if coverage == branch.EverySide {
			n.doubtUntried()
		}
		joined.Nodes = append(joined.Nodes, n)
	}
	lists := make([][]finding.Finding, len(reports))
	for i, each := range reports {
		lists[i] = each.Findings
	}
	joined.Findings = joinFindings(lists, coverage != branch.Partial)
	return joined
}

// doubtUntried is for a Node whose conditions have more combinations than were tried. An entry that is lost
// may be there in one of the others. A fault that stops it in all the tried ones stays an error.
func (n *Judged) doubtUntried() {
	for i, f := range n.Findings {
		if f.Severity == finding.Error && f.Code == finding.Lost {
			n.Findings[i] = onSomePaths(f)
		}
	}
	if !slices.ContainsFunc(n.Findings, isFault) {
		n.Verdict = Unknown
		cause := "this Node depends on too many combinations of conditions to try them all, so none of its entries is certain"
		n.Findings = append(n.Findings, Unresolved(n.Place, cause, checkOutcome))
	}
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

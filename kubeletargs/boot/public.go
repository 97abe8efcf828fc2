package boot

import (
	"cmp"
	"slices"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

func publicReport(r *machine.Report) *Report {
	report := &Report{Findings: publicFindings(r.Findings)}
	for _, n := range r.Nodes {
		always, maybe := n.Specs()
		at := cmp.Or(n.Shown, n.Place)
		report.Nodes = append(report.Nodes, Node{
			File: at.File, Line: at.Line, Launcher: n.Launcher, Kubernetes: n.Minor, Guessed: n.IsGuess,
			Verdict: Verdict(n.Verdict), Spec: always, Maybe: maybe, Added: n.Added(), Findings: publicFindings(n.Findings),
		})
		report.Read = append(report.Read, n.Files()...)
	}
	slices.Sort(report.Read)
	report.Read = slices.Compact(report.Read)
	slices.SortStableFunc(report.Nodes, func(a, b Node) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return report
}

// publicFindings returns findings in the order of their places, each once.
func publicFindings(findings []finding.Finding) []Finding {
	var public []Finding
	for _, f := range findings {
		cause, remedy := f.Explain()
		public = append(public, Finding{
			Code: Code(f.Code), Severity: Severity(f.Severity), File: f.Place.File, Line: f.Place.Line,
			Message: shown(f.Text()), Cause: shown(cause), Remedy: shown(remedy),
		})
	}
	slices.SortFunc(public, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(public)
}

// shown returns a message with each placeholder by its name alone. That brings back bytes of
// the input, so the result is made safe to print again.
func shown(message string) string { return text.Printable(placeholder.Redact(message)) }

package machine

import (
	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// A loss is a finding for each mention of a text that no Node turns out to use.
type loss struct {
	text          text.Text
	when          branch.Condition
	severity      finding.Severity
	cause, remedy string
}

// Lose gives an error with the code Lost at each mention of t that no Node turns out to use.
// The cause completes "this is lost, because".
func (m *View) Lose(t text.Text, cause, remedy string) {
	m.LoseIf(branch.Always, t, cause, remedy)
}

// LoseIf is [View.Lose] for the paths on which a condition holds.
func (m *View) LoseIf(when branch.Condition, t text.Text, cause, remedy string) {
	m.losses = append(m.losses, loss{t, when, finding.Error, cause, remedy})
}

// WarnOfLoss is [View.Lose] for a loss that may be meant, which is always a warning.
func (m *View) WarnOfLoss(t text.Text, cause, remedy string) {
	m.losses = append(m.losses, loss{t, branch.Always, finding.Warning, cause, remedy})
}

// ReportLosses gives the findings for the losses. It is called once all launchers have been asked.
func (m *Machine) ReportLosses() {
	findings := &m.described.Findings
	if len(m.nodes) == 1 {
		findings = &m.nodes[0].Findings
	}
	for _, l := range m.losses {
		if !m.Mentions.HasOpen(l.text) || !m.outcome.Holds(l.when) {
			continue
		}
		for open := range m.Mentions.Open(l.text) {
			f := finding.Finding{
				Code: finding.Lost, Severity: l.severity, Place: open.At.Place(),
				Cause: open.String() + " is lost, because " + l.cause, Remedy: l.remedy,
			}
			if m.doubted {
				f.Severity = finding.Warning
			}
			*findings = append(*findings, f)
			m.Mentions.MarkUsed(open.At)
		}
	}
}

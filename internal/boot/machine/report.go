package machine

import (
	"maps"
	"regexp"
	"slices"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// A Report is what an input comes to. Its lists are in no order and may have repeats, and
// its findings still have the tokens of package placeholder.
type Report struct {
	Nodes []Judged
	// Findings are those that belong to no one Node.
	Findings []finding.Finding
}

// A Verdict says whether a Node joins its cluster.
type Verdict string

// The verdicts.
const (
	Joins   Verdict = "joins"
	Fails   Verdict = "fails"
	Unknown Verdict = "unknown"
)

// Judged is a Node that its launcher has finished.
type Judged struct {
	// Place is where the launcher is set up.
	Place    text.Place
	Launcher string
	Minor    version.Minor
	Verdict  Verdict
	Spec     nodemeta.Spec
	Findings []finding.Finding

	// on is the machine that becomes the Node.
	on *View
}

// AddNodes puts the Nodes that a launcher has found into the report.
func (r *Reading) AddNodes(nodes []Judged) {
	if r.Limits.Refused() {
		return
	}
	for _, n := range nodes {
		n.on.nodes = append(n.on.nodes, r.addNode(n))
	}
}

// addNode returns the index of n in the report. A Node that an earlier pass gave too
// is there once.
func (r *Reading) addNode(n Judged) int {
	n.on = nil // The report must not keep the machines of finished passes alive.
	for i := range r.report.Nodes[:r.firstOfPass] {
		old := &r.report.Nodes[i]
		if old.Place != n.Place || old.Launcher != n.Launcher {
			continue
		}
		if old.Verdict == n.Verdict && maps.Equal(old.Spec.Labels, n.Spec.Labels) && slices.Equal(old.Spec.Taints, n.Spec.Taints) {
			old.Findings = append(old.Findings, n.Findings...)
			return i
		}
		// The launcher is the same, so the branch decides which of the two it gives.
		for _, each := range []*Judged{old, &n} {
			if each.Verdict == Joins {
				each.Verdict = Unknown
				each.Findings = append(each.Findings, underControlFlow(r.Flow.Target().At))
			}
		}
	}
	r.report.Nodes = append(r.report.Nodes, n)
	return len(r.report.Nodes) - 1
}

// A loss is a finding for each mention of a text that no Node turns out to use.
type loss struct {
	text          text.Text
	severity      finding.Severity
	cause, remedy string
}

// Lose gives an error with the code Lost at each mention of t that no Node turns out to use.
// The cause completes "this is lost, because". Under control flow it is a warning.
func (m *View) Lose(t text.Text, cause, remedy string) {
	m.losses = append(m.losses, loss{t, finding.Error, cause, remedy})
}

// WarnOfLoss is [View.Lose] for a loss that may be meant, which is always a warning.
func (m *View) WarnOfLoss(t text.Text, cause, remedy string) {
	m.losses = append(m.losses, loss{t, finding.Warning, cause, remedy})
}

// ReportLosses gives the findings for the losses. It is called once all launchers have been asked.
func (m *Machine) ReportLosses() {
	findings := &m.report.Findings
	if len(m.nodes) == 1 {
		findings = &m.report.Nodes[m.nodes[0]].Findings
	}
	for _, l := range m.losses {
		for open := range m.Mentions.Open(l.text) {
			f := finding.Finding{
				Code: finding.Lost, Severity: l.severity, Place: open.At.Place(),
				Cause: open.String() + " is lost, because " + l.cause, Remedy: l.remedy,
			}
			if m.Flow.Conditional.Overlaps(open.At) {
				f.Severity = finding.Warning
			}
			*findings = append(*findings, f)
			m.Mentions.MarkUsed(open.At)
		}
	}
}

// ReportShared gives the report the findings of [Machine.Add], if no Node has them.
func (m *Machine) ReportShared() {
	if !m.HasNodes() {
		m.report.Findings = append(m.report.Findings, m.shared...)
	}
}

// Unresolved returns a note on something that the input does not show.
func Unresolved(at text.Place, cause, remedy string) finding.Finding {
	return finding.Finding{Code: finding.Unresolved, Severity: finding.Note, Place: at, Cause: cause, Remedy: remedy}
}

// Hole returns the note for a placeholder that may stand for more of a file. What completes
// "more", as in "of the config".
func Hole(at text.Text, what string) finding.Finding {
	return Unresolved(at.Place(), "this placeholder may stand for more "+what, "give its value, or check the file once it is filled in")
}

// Lacks returns the note for a file that the text at names, and that the input lacks.
func Lacks(name string, at text.Text) finding.Finding {
	cause := "the input lacks " + ShownPath(name) + ", which may change the Node"
	return Unresolved(at.Place(), cause, "check the machine's root, or user data that writes the file")
}

// Unused returns the note for a file that is read though nothing is seen to use it.
func Unused(f *File) finding.Finding {
	return Unresolved(f.Content.Place(), "nothing in the input is seen to use "+ShownPath(f.Path), "check that the machine does")
}

// Misencoded returns the error for a file that was saved in a way that its program cannot read.
func Misencoded(at text.Text, cause, remedy string) finding.Finding {
	return finding.Finding{Code: finding.Encoding, Severity: finding.Error, Place: at.Place(), Cause: cause, Remedy: remedy}
}

// SaveAsUTF8 is the way out for a file whose first line a program cannot see.
const SaveAsUTF8 = "save it as UTF-8, with nothing before its first line"

func underControlFlow(at text.Text) finding.Finding {
	return Unresolved(at.Place(), "this is under control flow, so the Node may differ", "check the file that the machine really gets")
}

var plainPath = regexp.MustCompile(`^[\w./@${}%-]{1,200}$`)

// ShownPath returns a path for a message. What does not look like one may be a secret.
func ShownPath(name string) string {
	if plainPath.MatchString(name) {
		return "the file " + name
	}
	return "a file"
}

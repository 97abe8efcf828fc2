package machine

import (
	"regexp"
	"slices"

	"github.com/nodemark/nodemark/internal/boot/branch"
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
	// Spent is the units of work that the reading of the whole input has taken.
	Spent int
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
	// IsGuess says that neither the options nor the files give Minor.
	IsGuess  bool
	Verdict  Verdict
	Findings []finding.Finding

	// Shown, if it is set, is where a report puts the Node in the place of Place.
	Shown text.Place
	// Through has the files that lead to the Node, though it has no text of theirs.
	Through []string

	// marks are what it has on any path. For a path on which it fails, they are what it would have had.
	marks []mark
	from  *sources
	// added has the keys of [Prediction.Added] on any path.
	added []nodemeta.Key
	// machine is where its machine is described.
	machine  text.Place
	byScript bool
	// pools counts those that have adopted it, and replaces has the Nodes that it is made from, which are not reported.
	pools    int
	replaces []origin
}

// AddNodes gives the machine the Nodes that a launcher has found.
func (m *Machine) AddNodes(nodes []Judged) {
	if !m.Limits.Refused() {
		m.nodes = append(m.nodes, nodes...)
	}
}

// AddReport gives the machine the report of another one that it describes.
func (m *View) AddReport(r Report) {
	m.described.Nodes = append(m.described.Nodes, r.Nodes...)
	m.described.Findings = append(m.described.Findings, r.Findings...)
}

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

// report returns what the machine has come to. The findings of [Machine.Add] are its own if
// no Node has them.
func (m *Machine) report() Report {
	r := Report{Nodes: slices.Concat(m.nodes, m.described.Nodes), Findings: m.described.Findings}
	if !m.HasNodes() {
		r.Findings = slices.Concat(r.Findings, m.shared)
	}
	return r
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

var plainPath = regexp.MustCompile(`^[\w./@${}%-]{1,200}$`)

// ShownPath returns a path for a message. What does not look like one may be a secret.
func ShownPath(name string) string {
	if plainPath.MatchString(name) {
		return "the file " + name
	}
	return "a file"
}

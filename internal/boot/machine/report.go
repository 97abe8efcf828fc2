package machine

import (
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

	// Shown, if it is set, is reported instead of Place. An example is the call of the Terraform module that has the Node.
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

// report returns what the machine has come to. The findings of [Machine.Add] are its own if
// no Node has them.
func (m *Machine) report() Report {
	r := Report{Nodes: slices.Concat(m.nodes, m.described.Nodes), Findings: m.described.Findings}
	if !m.HasNodes() {
		r.Findings = slices.Concat(r.Findings, m.shared)
	}
	return r
}

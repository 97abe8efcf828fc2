package machine

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// A Prediction is what a launcher makes of its pieces on one minor.
type Prediction struct {
	Spec     nodemeta.Spec
	Findings []finding.Finding
	// Uncertain makes the verdict unknown, though no note says why. A warning must.
	Uncertain bool
}

// A Predictor returns the prediction for a minor.
type Predictor func(version.Minor) Prediction

// Finish gives the Node its verdict. It calls predict for the Node's minor, and, if that
// is a guess and gives errors, for each other minor that is allowed.
func (n *Node) Finish(predict Predictor) Judged {
	m := n.Machine
	if m.Limits.Refused() {
		return Judged{}
	}
	minor, prediction := n.predictBest(predict)
	changes := n.notesOnChanges()
	findings := slices.Concat(m.shared, m.doubts, n.findings, changes, prediction.Findings)
	if !m.Limits.Count(limit.Findings, len(findings), n.At) {
		return Judged{}
	}
	// A file that is empty has no place of its own.
	at := text.Place{File: cmp.Or(n.At.Place().File, m.name), Line: max(n.At.Place().Line, 1)}
	judged := Judged{Place: at, Launcher: n.launcher, Minor: minor, Verdict: Joins, on: m}
	var uncertainFaults []finding.Finding
	for _, f := range findings {
		if f.Place.Line == 0 {
			f.Place = cmp.Or(text.Place{File: f.Place.File, Line: min(1, len(f.Place.File))}, at)
		}
		isLoss := f.Code == finding.Lost
		switch {
		case f.Code == finding.Limit:
			m.Limits.Refuse(f)
		case f.Severity != finding.Error:
		case n.conditional[f.Place] || changes != nil || m.fromUnusedFile || isLoss && n.mayDiffer:
			f.Severity = finding.Warning
			if !isLoss {
				uncertainFaults = append(uncertainFaults, f)
			}
		case !isLoss:
			judged.Verdict = Fails
		}
		if judged.Verdict == Joins && (f.Severity == finding.Note || prediction.Uncertain) {
			judged.Verdict = Unknown
		}
		judged.Findings = append(judged.Findings, f)
	}
	if judged.Verdict != Fails {
		judged.Spec = n.withoutFaulty(prediction.Spec, uncertainFaults)
	}
	return judged
}

// withoutFaulty returns the Spec less the entries that an uncertain fault names, since a Node
// that joins cannot have them. If the launcher is under control flow too, nothing is certain.
func (n *Node) withoutFaulty(s nodemeta.Spec, faults []finding.Finding) nodemeta.Spec {
	if len(faults) == 0 {
		return s
	}
	faulty := map[string]bool{}
	for _, f := range faults {
		if n.conditional[f.Place] && n.Machine.Flow.Conditional.Overlaps(n.At) {
			return nodemeta.Spec{}
		}
		faulty[f.Key] = true
	}
	maps.DeleteFunc(s.Labels, func(name, _ string) bool { return faulty[nodemeta.Key{Kind: nodemeta.Label, Name: name}.String()] })
	s.Taints = slices.DeleteFunc(s.Taints, func(t corev1.Taint) bool { return faulty[nodemeta.TaintKey(t).String()] })
	return s
}

// notesOnChanges returns a note for each [Machine.Change] to a file that may bear on the Node.
func (n *Node) notesOnChanges() []finding.Finding {
	m := n.Machine
	if len(m.changes) == 0 {
		return nil
	}
	var used text.Set
	for _, t := range n.texts {
		used.Add(t)
	}
	var notes []finding.Finding
	for name, at := range m.changes {
		if !m.Limits.Count(limit.Steps, 1, n.At) {
			break
		}
		f := m.byPath[name]
		if slices.Contains(n.paths, name) || m.Catalog.BearsOnNode(name) || f != nil && used.Overlaps(f.Content) {
			cause := "this changes " + ShownPath(name) + " in a way that is not followed"
			notes = append(notes, Unresolved(at, cause, "write the file whole, or check the machine's root"))
		}
	}
	return notes
}

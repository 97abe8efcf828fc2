package machine

import (
	"cmp"
	"slices"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// A Prediction is what a launcher makes of its pieces on one minor.
type Prediction struct {
	Spec nodemeta.Spec
	// Doubtful has the keys of Spec that something unseen may keep off the Node.
	Doubtful []nodemeta.Key
	// Added has the keys that the launcher or the kubelet adds whatever entries the files list.
	Added    []nodemeta.Key
	Findings []finding.Finding
	// Uncertain makes the verdict unknown, though no note says why. A warning must.
	Uncertain bool
	// IsTooOld says that the minor is older than a field or a flag that the files have.
	IsTooOld bool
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
	prediction := n.predictForMinor(n.adopted(predict))
	minor, isGuess := n.Minor()
	changes := n.notesOnChanges()
	findings := slices.Concat(m.shared, m.doubts, n.findings, changes, prediction.Findings, kubelet.CheckMinor(minor))
	if !m.Limits.Count(limit.Findings, len(findings), n.At) {
		return Judged{}
	}
	// A file that is empty has no place of its own.
	at := text.Place{File: cmp.Or(n.At.Place().File, m.name), Line: max(n.At.Place().Line, 1)}
	judged := Judged{
		Place: at, Launcher: n.launcher, Minor: minor, IsGuess: isGuess, Verdict: Joins,
		added: prediction.Added, machine: m.place, byScript: n.byScript,
	}
	faultyKeys := map[string]bool{}
	for _, f := range findings {
		if f.Place == (text.Place{}) {
			f.Place = at
		} else if f.Place.Line == 0 {
			f.Place.Line = 1
		}
		if isFault(f) {
			faultyKeys[f.Key] = true
		}
		switch {
		case f.Code == finding.Limit:
			m.Limits.Refuse(f)
		case f.Severity != finding.Error:
		case n.unknownMarkup[f.Place]:
			f.Severity, prediction.Uncertain = finding.Warning, true
		case n.doubted || changes != nil:
			f.Severity = finding.Warning
		case isFault(f):
			judged.Verdict = Fails
		}
		if judged.Verdict == Joins && (f.Severity == finding.Note || prediction.Uncertain) {
			judged.Verdict = Unknown
		}
		judged.Findings = append(judged.Findings, f)
	}
	judged.moveTo(m.pool)
	judged.from = &sources{texts: slices.Concat(n.contents, n.texts)}
	judged.marks = n.marksOf(prediction, faultyKeys, judged.from)
	return judged
}

// notesOnChanges returns a note for each file that may bear on the Node, and that something
// has changed in a way that is not followed.
func (n *Node) notesOnChanges() []finding.Finding {
	m := n.Machine
	if len(m.changed) == 0 || !m.Limits.Charge(limit.Step, len(m.changed)*(4+len(n.paths)/16), n.At) {
		return nil
	}
	var used text.Set
	for _, t := range n.texts {
		used.Add(t)
	}
	var notes []finding.Finding
	for _, name := range m.changed {
		bears := slices.Contains(n.paths, name) || m.Catalog.BearsOnNode(name)
		if !bears && !slices.ContainsFunc(m.latest(name).written.Items(), used.Overlaps) {
			continue
		}
		if e := m.entry(name); e != nil && e.changed && (bears || slices.ContainsFunc(e.parts.Items(), used.Overlaps)) {
			cause := "this changes " + ShownPath(name) + " in a way that is not followed"
			notes = append(notes, Unresolved(e.changedAt, cause, "write the file whole, or check the machine's root"))
		}
	}
	return notes
}

// AddNote gives a finished Node a note, which makes its verdict unknown unless it fails.
func (n *Judged) AddNote(note finding.Finding) {
	n.Findings = append(slices.Clip(n.Findings), note)
	if n.Verdict == Joins {
		n.Verdict = Unknown
	}
}

// IsSettled reports whether a prediction has all of the Node: nothing so far is in doubt, and nothing stops it.
func (n *Node) IsSettled(p Prediction) bool {
	isOpen := func(f finding.Finding) bool { return f.Severity == finding.Note || isFault(f) }
	all := slices.Concat(n.Machine.shared, n.Machine.doubts, n.findings, p.Findings, n.notesOnChanges())
	return !p.Uncertain && !n.doubted && !slices.ContainsFunc(all, isOpen)
}

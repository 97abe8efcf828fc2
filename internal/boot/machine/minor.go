package machine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

// minors is what a Node's files say of its minor.
type minors struct {
	stated version.Minor
	// tooOld is where the files state a minor for which there are no rules.
	tooOld *text.Place
	// allowed is nil while every known minor is.
	allowed []version.Minor
}

var release = regexp.MustCompile(`^v?(1\.\d{1,3})(?:$|[.+-])`)

// StateVersion gives the Node the version that its file states, such as "v1.33.4+build1". Any
// other text, a placeholder for one, states nothing.
func (n *Node) StateVersion(v text.Text) {
	m := release.FindStringSubmatch(v.String())
	if m == nil {
		return
	}
	minor, err := version.Parse(m[1])
	n.stated, n.tooOld = minor, nil
	if err != nil {
		place := v.Place()
		n.stated, n.tooOld = version.Known()[0], &place
	}
}

// Allow narrows the guess to the minors that the file's format allows. It does nothing
// if that would leave none.
func (n *Node) Allow(allows func(version.Minor) bool) {
	left := slices.DeleteFunc(slices.Clone(n.candidates()), func(v version.Minor) bool { return !allows(v) })
	if len(left) > 0 {
		n.allowed = left
	}
}

func (n *Node) candidates() []version.Minor {
	if n.allowed == nil {
		n.allowed = version.Known()
	}
	return n.allowed
}

// Minor returns the minor by which the Node is judged, from what is known so far.
func (n *Node) Minor() (v version.Minor, guessed bool) {
	for _, v := range []version.Minor{n.Machine.options.Kubernetes, n.stated} {
		if v.Err() == nil {
			return v, false
		}
	}
	return n.candidates()[len(n.candidates())-1], true
}

// predictForMinor returns the prediction for the Node's minor. An error is certain, so one that
// rests on a guess becomes a warning.
func (n *Node) predictForMinor(predict Predictor) Prediction {
	minor, guessed := n.Minor()
	result := predict(minor)
	result.Findings = slices.Clone(result.Findings)
	if n.tooOld != nil && n.Machine.options.Kubernetes.Err() != nil {
		for i, f := range result.Findings {
			if isError(f) {
				result.Findings[i].Severity = finding.Warning
			}
		}
		cause := fmt.Sprintf("this version is older than any that nodemark has rules for, so those of %s were used", minor)
		n.Add(Unresolved(*n.tooOld, cause, "give the version that the machine runs today"))
	}
	if guessed && slices.ContainsFunc(result.Findings, isError) {
		n.compareMinors(&result, predict)
	}
	return result
}

// isError reports whether f is an error in the input, and not a limit of the reading.
func isError(f finding.Finding) bool { return f.Severity == finding.Error && f.Code != finding.Limit }

// compareMinors makes a warning of each error of a guessed minor that another allowed minor lacks.
// A minor that is too old for the files does not count, since nobody wrote them for it.
func (n *Node) compareMinors(guess *Prediction, predict Predictor) {
	counted, having := 0, make([][]version.Minor, len(guess.Findings))
	for _, v := range n.candidates() {
		if !n.Machine.Limits.Charge(limit.Step, len(n.texts)+len(guess.Findings), n.At) {
			return
		}
		other := predict(v)
		if other.IsTooOld && !guess.IsTooOld {
			continue
		}
		counted++
		otherErrors := errorsOf(other)
		for i, f := range guess.Findings {
			if otherErrors.has(f) {
				having[i] = append(having[i], v)
			}
		}
	}
	for i, f := range guess.Findings {
		if isError(f) && len(having[i]) < counted {
			guess.Findings[i], guess.Uncertain = onlyOn(having[i], f), true
		}
	}
}

// An errorSet has the keys of the errors at each site. Messages name the minor, so they are left out.
type errorSet map[errorSite]map[string]bool

type errorSite struct {
	code  finding.Code
	place text.Place
}

func errorsOf(p Prediction) errorSet {
	set := errorSet{}
	for _, f := range p.Findings {
		if !isError(f) {
			continue
		}
		site := errorSite{f.Code, f.Place}
		if set[site] == nil {
			set[site] = map[string]bool{}
		}
		set[site][f.Key] = true
	}
	return set
}

// has reports whether the set has an error of another minor. What one minor refuses as a word, with no
// key, the next may refuse as an entry.
func (s errorSet) has(f finding.Finding) bool {
	keys := s[errorSite{f.Code, f.Place}]
	return keys[f.Key] || keys[""] || f.Key == "" && len(keys) > 0
}

// onlyOn returns the warning for a fault that only some of the allowed minors have.
func onlyOn(minors []version.Minor, fault finding.Finding) finding.Finding {
	cause, remedy := fault.Explain()
	if remedy != "" {
		remedy += "; "
	}
	return finding.Warn(fault.Code, fault.Place, "on Kubernetes "+ranges(minors)+": "+cause, remedy+"give the version to be sure")
}

// ranges returns known minors as in "1.16 to 1.22, 1.30".
func ranges(minors []version.Minor) string {
	var parts []string
	known := version.Known()
	for len(minors) > 0 {
		first, n := slices.Index(known, minors[0]), 1
		for n < len(minors) && minors[n] == known[first+n] {
			n++
		}
		part := minors[0].String()
		if n > 1 {
			part += " to " + minors[n-1].String()
		}
		parts = append(parts, part)
		minors = minors[n:]
	}
	return strings.Join(parts, ", ")
}

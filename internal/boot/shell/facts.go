package shell

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/text"
)

// facts are what the shells of one job know of unknown values, so that the same question gets the
// same condition each time.
type facts struct {
	answers map[string]branch.Condition
	// equal has, for an unknown value, the condition that it is one of the texts that it has been compared with.
	equal map[string]branch.Condition
	// defaults has the bytes of defaults that stand for variables which the input does not set.
	defaults text.Set
	// declared has the variables that may have attributes or be arrays, and arrays the latter alone.
	declared, arrays map[string]bool
	exportsFunctions bool
	// readInBackground has the files that commands in the background have read.
	readInBackground map[string]bool
	// pipes counts the process substitutions.
	pipes       int
	expressions map[string]*regexp.Regexp
}

func newFacts() facts {
	return facts{
		answers: map[string]branch.Condition{}, equal: map[string]branch.Condition{},
		declared: map[string]bool{}, arrays: map[string]bool{},
		readInBackground: map[string]bool{}, expressions: map[string]*regexp.Regexp{},
	}
}

// ruleOut records that an unknown value is not a known text.
func (f *facts) ruleOut(unknown, known string) { f.answers[equality(unknown, known)] = branch.Never }

func equality(unknown, known string) string { return "equal " + strconv.Quote(known) + unknown }

// compile returns nil for an expression that is not valid, or is too long.
func (f *facts) compile(limits *limit.Meter, expression string, compile func(string) (*regexp.Regexp, error)) *regexp.Regexp {
	const longest = 1024
	compiled, ok := f.expressions[expression]
	if ok || len(expression) > longest || !limits.Charge(limit.Record, 4+len(expression), text.Text{}) {
		return compiled
	}
	compiled, _ = compile(expression) // What is not valid is not followed.
	f.expressions[expression] = compiled
	return compiled
}

// fact returns the condition that the answer to a question about unknown values is yes.
func (s *shell) fact(question string) branch.Condition {
	s.Limits.Charge(limit.Copied, 2*len(question), s.source)
	if _, ok := s.facts.answers[question]; !ok || s.logic.IsStrained() {
		s.facts.answers[question] = s.logic.Unknown()
	}
	return s.facts.answers[question]
}

// isSure reports whether a test can be decided by t.
func (s *shell) isSure(t text.Text) bool { return isKnown(t) && !s.facts.defaults.Overlaps(t) }

// identity returns a text that is the same for two unknown values only if they are equal.
func identity(t text.Text) string {
	if isKnown(t) {
		return fmt.Sprintf("%v %s", t.Origin(0), t) // It is a default, and another variable may have the same.
	}
	return t.String()
}

// equals returns the condition that two words are the same.
func (s *shell) equals(a, b text.Text) branch.Condition {
	s.Limits.Charge(limit.Copied, 4*(a.Len()+b.Len()), a)
	if s.isSure(a) {
		a, b = b, a
	}
	switch head, tail := knownEnds(a.String()); {
	case s.isSure(a):
		return branch.Known(a.String() == b.String())
	case !s.isSure(b):
		return s.logic.Unknown()
	case s.facts.defaults.Overlaps(a):
	case knownLength(a) > b.Len() || !strings.HasPrefix(b.String(), head) || !strings.HasSuffix(b.String(), tail):
		return branch.Never
	}
	if s.logic.IsStrained() {
		return s.logic.Unknown()
	}
	unknown := identity(a)
	question := equality(unknown, b.String())
	if _, asked := s.facts.answers[question]; !asked {
		// A value is at most one of the texts that it is compared with.
		other, compared := s.facts.equal[unknown]
		if !compared {
			other = branch.Never
		}
		c := s.logic.And(s.logic.Unknown(), other.Not())
		s.facts.answers[question] = c
		s.facts.equal[unknown] = s.logic.Or(other, c)
	}
	return s.facts.answers[question]
}

// A lazyToken is a token that is made only if some path needs it, and is then the same on all.
type lazyToken struct {
	reading  *machine.Reading
	spelling string
	// text is its place until it is made.
	text text.Text
}

func (s *shell) lazyToken(spelling string, at text.Text) *lazyToken {
	return &lazyToken{s.Reading, spelling, at}
}

func (t *lazyToken) get() text.Text {
	if t.reading != nil {
		t.text, t.reading = t.reading.NewToken(t.spelling, t.text), nil
	}
	return t.text
}

// noteArray records that a variable may be an array from now on, which its value no longer shows once that is unknown.
func (f *facts) noteArray(name string) { f.declared[name], f.arrays[name] = true, true }

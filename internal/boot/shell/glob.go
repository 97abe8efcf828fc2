package shell

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/pattern"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
)

// A glob is a pattern of a shell.
type glob struct {
	// pattern has a backslash before each wildcard that was in quotes.
	pattern string
	// literal is the one text that it matches, if isLiteral is set.
	literal   string
	isLiteral bool
	known     bool
}

var extendedGlob = regexp.MustCompile(`[?*+@!]\(|\[[^\]]*[A-Za-z]-`)

var withoutPlainRanges = strings.NewReplacer("a-z", "", "A-Z", "")

func globOf(pieces []piece) glob {
	var escaped, plain strings.Builder
	g := glob{isLiteral: true, known: true}
	for _, p := range pieces {
		g.known = g.known && p.kind != gap && isKnownASCII(p.String())
		plain.WriteString(p.String())
		if p.kind == quoted {
			escaped.WriteString(pattern.QuoteMeta(p.String(), 0))
			continue
		}
		escaped.WriteString(p.String())
		if strings.ContainsAny(p.String(), `*?[\(`) {
			g.isLiteral = false
			// A range of letters depends on the locale, but for one of the small or the capital ones.
			g.known = g.known && !extendedGlob.MatchString(withoutPlainRanges.Replace(p.String()))
		}
	}
	g.pattern, g.literal, g.isLiteral = escaped.String(), plain.String(), g.isLiteral && g.known
	return g
}

// compileGlob returns the expression for the whole of a text, or nil if the glob is not followed.
func (s *shell) compileGlob(g glob) *regexp.Regexp {
	if !g.known {
		return nil
	}
	expression, err := pattern.Regexp(g.pattern, pattern.EntireString)
	if err != nil {
		return nil
	}
	return s.facts.compile(s.Limits, expression, regexp.Compile)
}

// matches returns the condition that a word matches a pattern.
func (s *shell) matches(subject branch.Value[text.Text], pieces branch.Value[[]piece]) branch.Condition {
	type match struct {
		subject text.Text
		glob    glob
	}
	if p, ok := pieces.Constant(); ok && globOf(p).pattern == "*" {
		return branch.Always
	}
	pairs := branch.Combine(subject, pieces, func(t text.Text, p []piece) match { return match{t, globOf(p)} })
	return holds(s, pairs, func(m match) branch.Condition {
		if m.glob.isLiteral {
			return s.equals(m.subject, text.Plain(m.glob.literal))
		}
		expression := s.compileGlob(m.glob)
		if expression == nil || !s.isSure(m.subject) || !s.Limits.Charge(limit.Unpacked, m.subject.Len()*len(m.glob.pattern), m.subject) {
			return s.fact("glob " + m.glob.pattern + " " + identity(m.subject))
		}
		return branch.Known(expression.MatchString(m.subject.String()))
	})
}

package quote

import (
	"iter"
	"strings"

	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/systemd"
)

const (
	errPlaceholderEscaped reason = `this format would have to escape part of a {{ placeholder }}, which changes it; ` +
		`write it with one kind of quote, in pairs, and without \, $, %, backticks or control characters`
	errPlaceholderCut reason = "this placeholder would be cut at its blanks; put the whole argument in quotes"
)

// otherSigns hides the signs with which a placeholder round a {{ }} could start.
var otherSigns = strings.NewReplacer("$", "x", "%", "x", "#", "x")

// expressions yields the start and end of each {{ }} in s, which is the one spelling that
// is a placeholder in any argument. No format escapes its braces.
func expressions(s string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		if !strings.Contains(s, "{{") {
			return
		}
		for p := range placeholder.All(otherSigns.Replace(s)) {
			// An earlier {{ without an end may be text of another argument.
			if open := strings.LastIndex(s[p.Start:p.End], "{{"); open >= 0 && !yield(p.Start+open, p.End) {
				return
			}
		}
	}
}

func expressionsOf(s string) []string {
	var all []string
	for start, end := range expressions(s) {
		all = append(all, s[start:end])
	}
	return all
}

// keepsPlaceholders reports whether text, which spells arg, has the very bytes of each
// expression of arg.
func keepsPlaceholders(arg, text string) bool {
	_, found := skipInOrder(text, expressionsOf(arg))
	return found
}

// skipInOrder returns what text has after the parts, and false unless it has them all in that order.
func skipInOrder(text string, parts []string) (rest string, found bool) {
	for _, part := range parts {
		_, text, found = strings.Cut(text, part)
		if !found {
			return "", false
		}
	}
	return text, true
}

// checkExpressions returns an error unless a joined text has each expression of args. An open
// quote in one can reach into the next argument, which no look at a single word shows.
func checkExpressions(args []string, text string) error {
	for i, arg := range args {
		rest, found := skipInOrder(text, expressionsOf(arg))
		if !found {
			return errorInArg(i, arg, errPlaceholderEscaped)
		}
		text = rest
	}
	return nil
}

// A quoting puts one kind of quote around s and escapes what that requires.
type quoting func(s string) string

// keeps reports whether q has nothing to escape in s.
func (q quoting) keeps(s string) bool {
	return len(q(s)) == len(`"`)+len(s)+len(`"`)
}

// enclose quotes s for a format in which adjacent quoted parts make one word.
// It uses other only for the placeholders that usual would alter.
func enclose(s string, usual, other quoting) string {
	var b strings.Builder
	done := 0
	for start, end := range expressions(s) {
		p := s[start:end]
		if usual.keeps(p) || !other.keeps(p) {
			continue
		}
		if done < start {
			b.WriteString(usual(s[done:start]))
		}
		b.WriteString(other(p))
		done = end
	}
	if done < len(s) || s == "" {
		b.WriteString(usual(s[done:]))
	}
	return b.String()
}

// startsWithSpacedPlaceholder reports whether s starts with a placeholder that
// holds a blank.
func startsWithSpacedPlaceholder(s string) bool {
	if !strings.HasPrefix(s, "{{") {
		return false
	}
	// Looking no further than the next {{ keeps a scan of s linear.
	if next := strings.Index(s[1:], "{{"); next >= 0 {
		s = s[:1+next]
	}
	return strings.ContainsAny(strings.Join(expressionsOf(s), ""), systemd.Blanks)
}

package shell

import (
	"strings"
	"unicode/utf8"

	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// isKnown reports whether t holds no placeholder.
func isKnown(t text.Text) bool { return !placeholder.InFinal(t.String()) }

// isKnownASCII reports whether s holds no placeholder, and nothing whose meaning depends on the locale.
func isKnownASCII(s string) bool {
	return !placeholder.InFinal(s) && !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

// knownLength returns how many bytes of t are no part of a placeholder.
func knownLength(t text.Text) int {
	n := t.Len()
	for p := range placeholder.All(t.String()) {
		n -= p.End - p.Start
	}
	return n
}

// knownEnds returns what s has before its first placeholder, and after its last.
func knownEnds(s string) (head, tail string) {
	head, tail = s, s
	for p := range placeholder.All(s) {
		head, tail = head[:min(p.Start, len(head))], s[p.End:]
	}
	return head, tail
}

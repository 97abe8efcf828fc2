// Package placeholder is the one grammar of the text that something fills in before
// a kubelet starts, and the one way of hiding such text from a parser.
package placeholder

import (
	"iter"
	"regexp"
	"strings"
)

// Placeholder is a part of a text that something fills in before the kubelet
// sees it: {{ x }}, ${X}, $${X}, $X, $(command), or %H as systemd and printf have
// it. The statements {% … %} and %{ … } of template engines count as well, and so do
// the markers that are described at [Placeholder.Marker].
type Placeholder struct {
	// Start and End are its offsets in the text.
	Start, End int
	// Name is the variable that it stands for, without a leading dot. It is empty
	// for a command, an expression or a statement.
	Name string
	// Default is the v of ${X:=v}, ${X:-v}, ${X=v} or ${X-v}.
	Default    string
	HasDefault bool
	// Marker says that it is a placeholder of sed, of a format string or of a rarer
	// engine: __X__, @X@, <x>, {x}, #{x}, <%= x %>, [[ .x ]], or ytt's #@ x. No shell
	// fills one in. Its punctuation means other things too, so it counts only where a
	// value can stand.
	Marker bool
}

// brackets lists the placeholders that have an end mark.
var brackets = [...]struct {
	open, close string
	// nests, if set, opens an inner bracket, which needs an end of its own.
	nests byte
	// quotes are those of the engine's strings, in which no mark counts.
	quotes string
	// named says that it may hold the name of a variable, and defaults that a default may follow.
	named, defaults bool
}{
	{open: "{{", close: "}}", nests: '{', quotes: "\"'`", named: true},
	{open: "{%", close: "%}", quotes: `"'`},
	{open: "$${", close: "}", nests: '{', quotes: `"`, named: true, defaults: true},
	{open: "${", close: "}", nests: '{', quotes: `"`, named: true, defaults: true},
	{open: "%{", close: "}", nests: '{', quotes: `"`},
	{open: "$(", close: ")", nests: '('},
}

var variable = regexp.MustCompile(`(?s)^[-~]?\s*\.?([A-Za-z_][\w.]*)(?:\s*[-~]?|(:?[-=])(.*))$`)

// starts has the bytes with which a placeholder can start.
var starts = [256]bool{'$': true, '{': true, '%': true, '_': true, '@': true, '<': true, '[': true, '#': true}

// All yields the placeholders of s in order, in linear time. One that is inside
// another is part of it, and an opening mark without its end is plain text.
func All(s string) iter.Seq[Placeholder] {
	return func(yield func(Placeholder) bool) {
		scan := scanner{s: s}
		for i := 0; i < len(s); i++ {
			if !starts[s[i]] {
				continue
			}
			p, found := scan.at(i)
			if !found {
				p, found = markerAt(s, i)
			}
			if !found {
				continue
			}
			if !yield(p) {
				return
			}
			i = p.End - 1
		}
	}
}

// scanner remembers which searches have failed, so that it repeats none of them.
type scanner struct {
	s                    string
	unbalanced, unclosed [len(brackets)]bool
}

func (sc *scanner) at(start int) (Placeholder, bool) {
	for kind := range brackets {
		b := &brackets[kind]
		if sc.s[start] != b.open[0] {
			continue
		}
		rest, ok := strings.CutPrefix(sc.s[start:], b.open)
		if !ok {
			continue
		}
		n := sc.findEnd(kind, rest)
		if n < 0 {
			return Placeholder{}, false
		}
		p := Placeholder{Start: start, End: start + len(b.open) + n + len(b.close)}
		if !b.named {
			return p, true
		}
		if name := identifier(rest[:n]); len(name) == n {
			p.Name = name
			return p, true
		}
		if m := variable.FindStringSubmatch(rest[:n]); m != nil && (m[2] == "" || b.defaults) {
			p.Name, p.HasDefault, p.Default = m[1], m[2] != "", m[3]
		}
		return p, true
	}
	var name string
	switch sign, rest := sc.s[start], sc.s[start+1:]; {
	case rest == "", sign == '%' && isDirective(sc.s, start):
	case sign == '%' && isLetter(rest[0]), sign == '$' && strings.IndexByte("0123456789@*", rest[0]) >= 0:
		name = rest[:1]
	case sign == '$':
		name = identifier(rest)
	}
	return Placeholder{Start: start, End: start + 1 + len(name), Name: name}, name != ""
}

// isDirective reports whether the "%" at start is that of a directive of YAML.
func isDirective(s string, start int) bool {
	startsLine := start == 0 || s[start-1] == '\n' || s[start-1] == ' ' || strings.HasSuffix(s[:start], "\ufeff")
	return startsLine && (strings.HasPrefix(s[start:], "%YAML ") || strings.HasPrefix(s[start:], "%TAG "))
}

// identifier returns the name of a shell variable with which s starts, or "".
func identifier(s string) string {
	n := 0
	for n < len(s) && (isLetter(s[n]) || s[n] == '_' || n > 0 && '0' <= s[n] && s[n] <= '9') {
		n++
	}
	return s[:n]
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// findEnd returns the index of the end mark in rest, or -1. Once the brackets of a kind have
// proved unbalanced, it takes the first end mark that it sees.
func (sc *scanner) findEnd(kind int, rest string) int {
	b := &brackets[kind]
	if !sc.unbalanced[kind] {
		if n := endOfExpression(kind, rest); n >= 0 {
			return n
		}
		sc.unbalanced[kind] = true
	}
	if sc.unclosed[kind] {
		return -1
	}
	n := strings.Index(rest, b.close)
	sc.unclosed[kind] = n < 0
	return n
}

// endOfExpression returns the index of the end mark as the engine finds it, which passes over
// strings, comments and inner brackets. It returns -1 if there is none.
func endOfExpression(kind int, s string) int {
	b, i := &brackets[kind], 0
	if comment, ok := strings.CutPrefix(strings.TrimLeft(s, "- \t\r\n"), "/*"); ok && b.open == "{{" {
		_, after, closed := strings.Cut(comment, "*/")
		if !closed {
			return -1
		}
		i = len(s) - len(after)
	}
	for depth := 0; i < len(s); i++ {
		switch c := s[i]; {
		case depth == 0 && strings.HasPrefix(s[i:], b.close):
			return i
		case c == '\\' && b.quotes != "" && i+1 < len(s) && strings.IndexByte(b.quotes, s[i+1]) >= 0:
			i++
		case strings.IndexByte(b.quotes, c) >= 0:
			n := closingQuote(s[i:])
			if n < 0 {
				return -1
			}
			i += n
		case c == b.nests && c != 0:
			depth++
		case c == b.close[0] && depth > 0:
			depth--
		}
	}
	return -1
}

// closingQuote returns the index of the quote that ends the string with which s starts. Only a
// raw string of Go may span lines, and for any other quote that its line does not close the result
// is 0. It is -1 for a raw string with no end.
func closingQuote(s string) int {
	if s[0] == '`' {
		if n := strings.IndexByte(s[1:], '`'); n >= 0 {
			return n + 1
		}
		return -1
	}
	for i := 1; i < len(s) && s[i] != '\n'; i++ {
		if s[i] == s[0] {
			return i
		}
		if s[i] == '\\' {
			i++
		}
	}
	return 0
}

// In reports whether s holds a placeholder.
func In(s string) bool {
	for range All(s) {
		return true
	}
	return false
}

// InFinal is [In] for text that has reached its machine, where nothing fills in a marker.
func InFinal(s string) bool {
	for p := range All(s) {
		if !p.Marker {
			return true
		}
	}
	return false
}

// Mask returns s with every byte of its placeholders replaced by the letter x. It is
// for finding, at their offsets in s, the punctuation marks that are certain to be
// there. A parser gets the result of [Hide].
func Mask(s string) string {
	var masked []byte
	for p := range All(s) {
		if masked == nil {
			masked = []byte(s)
		}
		for i := p.Start; i < p.End; i++ {
			masked[i] = 'x'
		}
	}
	if masked == nil {
		return s
	}
	return string(masked)
}

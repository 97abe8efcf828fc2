package quote

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	errUnknownEscape reason = "systemd does not know this escape; double the backslash"
	errNumericEscape reason = `this escape is not a character; write \xHH, \OOO, \uHHHH or \UHHHHHHHH for one other than NUL, or double the backslash`
	errSpecifier     reason = "the value of a specifier is not known until the unit is loaded; write the value, or %% for a percent sign"
)

// unitDoubleQuoted and unitSingleQuoted write s on one line of a unit.
func unitDoubleQuoted(s string) string { return unitQuoted(s, '"') }
func unitSingleQuoted(s string) string { return unitQuoted(s, '\'') }

func unitQuoted(s string, mark rune) string {
	var b strings.Builder
	b.WriteRune(mark)
	for _, r := range s {
		switch {
		case r == mark, r == '\\':
			b.WriteString(`\` + string(r))
		case r == '%':
			b.WriteString("%%")
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\t':
			b.WriteString(`\t`)
		case r < ' ', r == '\x7f', isNoncharacter(r):
			for _, c := range []byte(string(r)) {
				fmt.Fprintf(&b, `\x%02x`, c)
			}
		default:
			b.WriteRune(r)
		}
	}
	b.WriteRune(mark)
	return b.String()
}

// unescapeUnit is the unescaper for the C-like escapes of a unit.
func unescapeUnit(s string) (string, int, error) {
	const names, values = `abfnrtvs\"'`, "\a\b\f\n\r\t\v \\\"'"
	if i := strings.IndexByte(names, s[1]); i >= 0 {
		return values[i : i+1], 2, nil
	}
	if !startsWith(s[1:], "xuU01234567") {
		return "", 0, errUnknownEscape
	}
	// The numeric escapes are those of Go.
	r, isRune, tail, err := strconv.UnquoteChar(s, 0)
	switch {
	case err != nil, r == 0, isNoncharacter(r):
		return "", 0, errNumericEscape
	case isRune:
		return string(r), len(s) - len(tail), nil
	default:
		return string([]byte{byte(r)}), len(s) - len(tail), nil
	}
}

// resolveSpecifiers turns %% into % and refuses any other specifier. A percent
// sign before anything but a letter or a digit is literal, as in 10%,.
func resolveSpecifiers(word *excerpt) (*excerpt, error) {
	return undouble(word, '%', letters+digits, errSpecifier)
}

// undouble turns each pair of sigils into one, and fails with err at a single
// sigil that comes before one of the characters of active.
func undouble(word *excerpt, sigil byte, active string, err error) (*excerpt, error) {
	result := &excerpt{source: word.source}
	s := word.String()
	for i := 0; i < len(s); i++ {
		result.add(s[i:i+1], word.offsets[i])
		switch after := s[i+1:]; {
		case s[i] != sigil:
		case startsWith(after, active):
			return nil, word.fail(i, err)
		case after != "" && after[0] == sigil:
			i++
		}
	}
	return result, nil
}

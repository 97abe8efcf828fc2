package quote

import (
	"fmt"
	"strings"

	"github.com/nodemark/nodemark/internal/systemd"
	"github.com/nodemark/nodemark/internal/text"
)

const (
	errUnitCarriageReturn   reason = `a carriage return alone ends a line of a unit; end lines with LF or CRLF, or write \r`
	errUnitByteOrderMark    reason = "systemd may or may not drop a byte order mark here; remove it"
	errUnitContinued        reason = "the last line is continued, so the text is incomplete; remove the backslash or add the next line"
	errFileContinuedComment reason = "before version 254, systemd takes the next line for part of this comment; remove the backslash"
	errUnknownEscape        reason = "systemd does not know this escape; double the backslash"
	errNumericEscape        reason = `this escape is not a character; write \xHH, \OOO, \uHHHH or \UHHHHHHHH for one other than NUL, or double the backslash`
	errNotAssignment        reason = `systemd ignores this word, which is not NAME=value; put the whole assignment in quotes, as in "NAME=--a --b"`
	errSpecifier            reason = "the value of a specifier is not known until the unit is loaded; write the value, or %% for a percent sign"
)

var oddities = map[systemd.Oddity]reason{
	systemd.CarriageReturn:   errUnitCarriageReturn,
	systemd.ByteOrderMark:    errUnitByteOrderMark,
	systemd.ContinuedEnd:     errUnitContinued,
	systemd.ContinuedComment: errFileContinuedComment,
	systemd.UnclosedQuote:    errUnclosedQuote,
	systemd.LastEscape:       errLastEscape,
	systemd.UnknownEscape:    errUnknownEscape,
	systemd.NumericEscape:    errNumericEscape,
	systemd.Braces:           errPlaceholderCut,
	systemd.NotAssignment:    errNotAssignment,
	systemd.Specifier:        errSpecifier,
}

// A strictReading reads one of systemd's texts, and keeps the first reason to
// refuse it. systemd would close an open quote or drop a last backslash without a
// word. Either means that flags were swallowed, so every oddity is a reason.
type strictReading struct {
	source text.Text
	err    error
}

func readStrictly(source string) *strictReading {
	r := &strictReading{source: text.File("", source)}
	r.check(r.source, findUnfitForSystemd)
	return r
}

// fail blames the first byte of at.
func (r *strictReading) fail(at text.Text, err error) {
	if r.err == nil {
		r.err = errorAt(r.source.String(), at.Origin(0).Offset(), err)
	}
}

func (r *strictReading) check(t text.Text, find func(string) (int, error)) {
	if i, err := find(t.String()); err != nil {
		r.fail(t.From(i), err)
	}
}

func (r *strictReading) notice(o systemd.Oddity, at text.Text) {
	if o != systemd.Braces || startsWithSpacedPlaceholder(at.String()) {
		r.fail(at, oddities[o])
	}
}

// expand returns what $name in an ExecStart= line expands to. A nil assignment
// stands for a text that does not assign it.
func (r *strictReading) expand(name string, a *systemd.Assignment) ([]string, error) {
	switch {
	case !systemd.IsName(name):
		return nil, errorInVariable(name, errVariableName)
	case r.err != nil:
		return nil, r.err
	case a == nil:
		return nil, errorInVariable(name, errVariableAbsent)
	}
	var args []string
	for _, arg := range systemd.SplitVariable(a.Value, r.notice) {
		args = append(args, arg.String())
	}
	if r.err != nil {
		return nil, r.err
	}
	return args, nil
}

// unitDoubleQuoted and unitSingleQuoted write s on one line of a unit.
func unitDoubleQuoted(s string) string { return unitQuoted(s, '"') }
func unitSingleQuoted(s string) string { return unitQuoted(s, '\'') }

func unitQuoted(s string, mark rune) string {
	var b strings.Builder
	b.WriteRune(mark)
	for _, r := range s {
		switch {
		case string(r) == standIn:
			b.WriteString(standIn)
		case r == mark, r == '\\':
			b.WriteString(`\` + string(r))
		case r == '%':
			b.WriteString("%%")
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\t':
			b.WriteString(`\t`)
		case r < ' ', r == '\x7f', systemd.IsNoncharacter(r):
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

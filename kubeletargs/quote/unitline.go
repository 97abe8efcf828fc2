package quote

import "strings"

const (
	errUnitCarriageReturn reason = `a carriage return alone ends a line of a unit; end lines with LF or CRLF, or write \r`
	errUnitByteOrderMark  reason = "systemd may or may not drop a byte order mark here; remove it"
	errUnitContinued      reason = "the last line is continued, so the text is incomplete; remove the backslash or add the next line"
)

const byteOrderMark = "\uFEFF"

// unitLines returns the logical lines of a unit from offset on: comment lines
// are dropped, even inside a continued line, and a backslash at the end of a
// line becomes a space that joins it to the next. If midLine is set, offset is
// not at the start of a line, so no comment starts there.
func unitLines(text string, offset int, midLine bool) ([]*excerpt, error) {
	if i, err := findUnfitForSystemd(text); err != nil {
		return nil, errorAt(text, i, err)
	}
	var lines []*excerpt
	line := &excerpt{source: text}
	for c := (cursor{text, offset}); !c.done(); midLine = false {
		start := c.offset
		physical := c.skipUntil("\r\n")
		if !c.skip("\n") && !c.skip("\r\n") && !c.done() {
			return nil, c.fail(errUnitCarriageReturn)
		}
		end := start + len(physical)
		switch {
		case !midLine && startsWith(strings.TrimLeft(physical, systemdBlanks), "#;"):
		case !midLine && strings.HasPrefix(physical, byteOrderMark):
			return nil, errorAt(text, start, errUnitByteOrderMark)
		case endsInEscape(physical):
			line.addSource(start, end-1)
			line.add(" ", end-1)
		default:
			line.addSource(start, end)
			lines = append(lines, trimSystemdBlanks(line))
			line = &excerpt{source: text}
		}
	}
	if n := len(line.bytes); n > 0 {
		return nil, line.fail(n-1, errUnitContinued)
	}
	return lines, nil
}

// endsInEscape reports whether s ends in a backslash that is not itself escaped.
func endsInEscape(s string) bool {
	return (len(s)-len(strings.TrimRight(s, `\`)))%2 == 1
}

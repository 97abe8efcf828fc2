package bottlerocket

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// lines collects changes to the text of a TOML file that has been parsed, and
// applies them in one pass. Changes must not overlap.
type lines struct {
	text    string
	newline string
	changes []change
}

type change struct {
	span
	with string
	// dropsComma also takes the comma before the span, since an inline table may
	// not end in one.
	dropsComma bool
}

func (l *lines) replace(s span, with string) {
	l.changes = append(l.changes, change{span: s, with: with})
}

func (l *lines) insert(at int, text string) { l.replace(span{at, at}, text) }

// result returns the text with the changes made.
func (l *lines) result() string {
	slices.SortStableFunc(l.changes, func(a, b change) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	out, done := make([]byte, 0, len(l.text)), 0
	for _, c := range l.changes {
		out = append(out, l.text[done:c.start]...)
		if before, found := bytes.CutSuffix(bytes.TrimRight(out, blanks), []byte(",")); found && c.dropsComma {
			out = before
		}
		out, done = append(out, c.with...), c.end
	}
	return string(out) + l.text[done:]
}

const blanks = " \t"

// skipBlanks returns the first offset from i that is not a space or a tab.
func (l *lines) skipBlanks(i int) int { return len(l.text) - len(strings.TrimLeft(l.text[i:], blanks)) }

// endOfLine returns the offset of the line break after i.
func (l *lines) endOfLine(i int) int {
	if n := strings.IndexAny(l.text[i:], "\r\n"); n >= 0 {
		return i + n
	}
	return len(l.text)
}

// skip returns the first offset from i that is neither white space, one of the
// marks nor in a comment, and the comments that it passed.
func (l *lines) skip(i int, marks string) (next int, comments []string) {
	for {
		i = len(l.text) - len(strings.TrimLeft(l.text[i:], blanks+"\r\n"+marks))
		if !l.has(i, "#") {
			return i, comments
		}
		comments, i = append(comments, l.text[i:l.endOfLine(i)]), l.endOfLine(i)
	}
}

func (l *lines) has(i int, prefix string) bool { return strings.HasPrefix(l.text[i:], prefix) }

// indent returns the blanks before i, and whether they are all that is before it
// on its line.
func (l *lines) indent(i int) (indent string, first bool) {
	before := strings.TrimRight(l.text[:i], blanks)
	return l.text[len(before):i], before == "" || before == byteOrderMark || strings.HasSuffix(before, "\n")
}

// extent returns the span of a key and its value, which is a single one or an array of
// those, and the comments inside it.
func (l *lines) extent(entry *value) (s span, comments []string) {
	if entry.form != arrayValue {
		return span{entry.start, entry.at.end}, nil
	}
	end, comments := l.skip(entry.name.end, "=[")
	end += len("]")
	for _, item := range entry.members {
		next, passed := l.skip(item.at.end, ",")
		end, comments = next+len("]"), append(comments, passed...)
	}
	return span{entry.start, end}, comments
}

// addLines adds lines below the one on which s ends, with the indentation of s.
func (l *lines) addLines(s span, added []string) {
	indent, _ := l.indent(s.start)
	separator := l.newline + indent
	l.insert(l.endOfLine(s.end), separator+strings.Join(added, separator))
}

// addElements adds to an array or an inline table after its element s. They get
// lines of their own if s has one.
func (l *lines) addElements(s span, added []string) {
	_, first := l.indent(s.start)
	next, _ := l.skip(s.end, ",")
	if !first || !strings.Contains(l.text[s.end:next], "\n") {
		l.insert(s.end, ", "+strings.Join(added, ", "))
		return
	}
	added = slices.Clone(added)
	for i := range added {
		added[i] += ","
	}
	if !l.has(l.skipBlanks(s.end), ",") {
		l.insert(s.end, ",")
		added[len(added)-1] = strings.TrimSuffix(added[len(added)-1], ",")
	}
	l.addLines(s, added)
}

// removeEntry takes out a key and its value. The comments in an array move above it.
func (l *lines) removeEntry(entry *value) {
	s, comments := l.extent(entry)
	start := cmp.Or(entry.within, entry).start
	indent, _ := l.indent(start)
	for _, comment := range comments {
		l.insert(start-len(indent), indent+comment+l.newline)
	}
	l.remove(s)
}

// remove takes out a line's key and value, or an element with its comma. A line
// that is left empty goes too, and a comment at its end stays.
func (l *lines) remove(s span) {
	end, hasComma := l.skipBlanks(s.end), false
	if next, _ := l.skip(s.end, ""); l.has(next, ",") {
		hasComma = true
		if next == end {
			end = l.skipBlanks(end + 1)
		} else {
			l.replace(span{next, next + 1}, "")
		}
	}
	indent, first := l.indent(s.start)
	switch {
	case first && l.has(end, "\r\n"):
		l.replace(span{s.start - len(indent), end + 2}, "")
	case first && l.has(end, "\n"):
		l.replace(span{s.start - len(indent), end + 1}, "")
	case first || hasComma:
		l.replace(span{s.start, end}, "")
	default:
		l.changes = append(l.changes, change{span: s, dropsComma: true})
	}
}

package document

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

// holeMark turns a line of placeholders alone into a comment. In a scalar it is only
// text, which [reveal] takes out again.
var holeMark = "#" + placeholder.Token("")

// span is a range of bytes in the content of a file.
type span struct{ start, end int }

// shift says that, from a column of the hidden text on, the columns of a line are so
// many too high. A token is longer than its placeholder.
type shift struct{ line, column, by int }

// hide returns the content with a token for each placeholder, and with each line of
// placeholders alone as a comment. It goes line by line, so that no line is lost, and
// an opening mark in one value cannot pair with an end mark far below.
func (f *File) hide() string {
	content := f.content.String()
	var hidden strings.Builder
	done := 0
	for number := 1; f.lineStart(number) < len(content); number++ {
		line := span{f.lineStart(number), f.lineStart(number + 1)}
		if line.start == 0 && strings.HasPrefix(content, bom) {
			line.start = len(bom)
		}
		found, isHole := f.findPlaceholders(line)
		column, by, counted := 1, 0, line.start
		for i, p := range found {
			spelling := content[p.start:p.end]
			token := placeholder.Token(spelling)
			switch {
			case isHole && i == 0:
				token = holeMark + token
			case strings.HasPrefix(spelling, "__"):
				// This is a plain word already, and may be the name of an anchor.
				continue
			}
			if done == 0 {
				hidden.Grow(len(content) + len(token))
			}
			hidden.WriteString(content[done:p.start])
			hidden.WriteString(token)
			column += utf8.RuneCountInString(content[counted:p.start]) + len(token)
			by += len(token) - utf8.RuneCountInString(spelling)
			f.shifts = append(f.shifts, shift{number, column, by})
			done, counted = p.end, p.end
		}
	}
	if done == 0 {
		return content
	}
	hidden.WriteString(content[done:])
	return hidden.String()
}

// findPlaceholders records and returns the placeholders of a line, and reports whether
// the line has nothing else.
func (f *File) findPlaceholders(line span) (found []span, isHole bool) {
	s := f.content.String()[line.start:line.end]
	if strings.HasPrefix(s, "%YAML ") || strings.HasPrefix(s, "%TAG ") {
		return nil, false
	}
	first, done, alone := len(f.placeholders), 0, true
	for p := range placeholder.All(s) {
		alone = alone && strings.TrimSpace(s[done:p.Start]) == ""
		f.placeholders = append(f.placeholders, span{line.start + p.Start, line.start + p.End})
		done = p.End
	}
	found = f.placeholders[first:]
	isHole = alone && len(found) > 0 && strings.TrimSpace(s[done:]) == ""
	if isHole {
		f.Holes = append(f.Holes, f.content.Slice(line.start, line.end).TrimSpace())
		f.holeStarts = append(f.holeStarts, found[0].start)
	}
	return found, isHole
}

// unhide gives a node of the hidden text the spelling and the column that it has in the file.
func (f *File) unhide(n *yaml.Node) {
	n.Value = reveal(n.Value)
	n.HeadComment, n.LineComment, n.FootComment = reveal(n.HeadComment), reveal(n.LineComment), reveal(n.FootComment)
	after := sort.Search(len(f.shifts), func(i int) bool {
		s := f.shifts[i]
		return s.line > n.Line || s.line == n.Line && s.column > n.Column
	})
	if after > 0 && f.shifts[after-1].line == n.Line {
		n.Column -= f.shifts[after-1].by
	}
}

func reveal(s string) string {
	if s == "" || !strings.Contains(s, "$") {
		return s
	}
	return placeholder.Reveal(text.Plain(strings.ReplaceAll(s, holeMark, ""))).String()
}

// hideValue returns a value with the tokens that [File.hide] would give it.
func hideValue(value string) string {
	var hidden strings.Builder
	for line := range strings.Lines(value) {
		hidden.WriteString(placeholder.Hide(text.Plain(line)).String())
	}
	return hidden.String()
}

// isHole reports whether a hole, which is a line of placeholders alone, has its first one at the offset.
func (f *File) isHole(offset int) bool {
	_, found := slices.BinarySearch(f.holeStarts, offset)
	return found
}

// firstHole returns the offset of the first line of placeholders alone in a range.
func (f *File) firstHole(in span) (offset int, found bool) {
	i, _ := slices.BinarySearch(f.holeStarts, in.start)
	if i == len(f.holeStarts) || f.holeStarts[i] >= in.end {
		return 0, false
	}
	return f.holeStarts[i], true
}

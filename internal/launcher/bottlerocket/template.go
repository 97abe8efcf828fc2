package bottlerocket

import (
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/placeholder"
)

// source is a file, and the shape of it that the parser gets. That is TOML even if the file
// is so only once it is filled in, and has every byte at the same offset.
type source struct {
	file  string
	shape []byte
	// blanked has the lines that hold nothing but placeholders.
	blanked []span
}

// newSource makes digits of each placeholder, which pass for a number, a key or a part of a
// string. A line that has nothing else becomes blank.
func newSource(file string, templated bool) *source {
	s := &source{file: file, shape: []byte(file)}
	// Bottlerocket skips a byte order mark.
	if strings.HasPrefix(file, byteOrderMark) {
		s.cover(span{0, len(byteOrderMark)}, ' ')
	}
	if !templated {
		return s
	}
	var runs []span
	for p := range placeholder.All(file) {
		s.cover(span{p.Start, p.End}, '1')
		if last := len(runs) - 1; last >= 0 && runs[last].end == p.Start {
			runs[last].end = p.End
		} else {
			runs = append(runs, span{p.Start, p.End})
		}
	}
	l := lines{text: file}
	for _, run := range runs {
		_, first := l.indent(run.start)
		next := l.skipBlanks(run.end)
		if first && (next == len(file) || strings.ContainsAny(file[next:next+1], "\r\n#")) {
			s.cover(run, ' ')
			s.blanked = append(s.blanked, run)
		}
	}
	return s
}

func (s *source) cover(at span, with byte) {
	for i := at.start; i < at.end; i++ {
		s.shape[i] = with
	}
}

// reveal returns the text of a key or a value that has been parsed. If that holds a
// placeholder, it is as the file spells it, less its quotes.
func (s *source) reveal(at span, parsed []byte) (text string, hasPlaceholder bool) {
	spelt := s.file[at.start:at.end]
	if spelt == string(s.shape[at.start:at.end]) {
		return string(parsed), false
	}
	copy(s.shape[at.start:], spelt)
	if quote := spelt[:1]; quote == `"` || quote == "'" {
		return strings.Trim(spelt, quote), true
	}
	return spelt, true
}

// holes returns, once the file is parsed, the lines of placeholders that are in no string.
func (s *source) holes() []span {
	return slices.DeleteFunc(s.blanked, func(line span) bool { return s.shape[line.start] != ' ' })
}

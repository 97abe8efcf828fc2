// Package text holds strings that know the file and line of each of their bytes.
// A label keeps its place while it is cut out of a YAML scalar, unquoted, and
// joined into a flag, so a finding about it can point into the user's own file.
package text

import (
	"iter"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Place is a line of a file. Line is 0 for the file as a whole.
type Place struct {
	File string
	Line int
}

// String returns the place as in "pool.yaml:7", and "" for the zero Place. A name
// that could act in a terminal or a log is quoted. See [Printable].
func (p Place) String() string {
	switch {
	case p.Line == 0:
		return printableName(p.File)
	case p.File == "":
		return "line " + strconv.Itoa(p.Line)
	}
	return printableName(p.File) + ":" + strconv.Itoa(p.Line)
}

// Text is an immutable string with the origin of each byte. The zero Text is empty.
type Text struct {
	s string
	// origins are shared between a Text and its slices, and base is the offset of s
	// in the Text that they were made for. They are nil for plain text.
	origins *origins
	base    int
}

// origins has the runs of a text. They are behind a pointer, since texts are copied all the time.
type origins struct {
	runs []run
}

func (t Text) runs() []run {
	if t.origins == nil {
		return nil
	}
	return t.origins.runs
}

// whole returns a text that is all of a new source.
func whole(s string, place Place, content string) Text {
	// One allocation holds all that such a text needs.
	parts := &struct {
		origins
		run    [1]run
		source source
	}{source: source{place: place, content: content}}
	parts.run[0].from.source = &parts.source
	parts.runs = parts.run[:]
	return Text{s: s, origins: &parts.origins}
}

// run says where the bytes from start up to the next run come from.
type run struct {
	start int
	from  Origin
}

// Origin identifies one byte of a file or of a decoded blob. Origins are
// comparable, so they tell apart two words that share a line.
type Origin struct {
	source *source
	offset int
}

// source is a file, or text that has one place throughout.
type source struct {
	place Place
	// content is empty if place holds for every byte.
	content string
	index   sync.Once
	breaks  []int32
}

// File returns the content of a file.
func File(name, content string) Text {
	return whole(content, Place{name, 1}, content)
}

// At returns text that has one place throughout, such as a decoded blob.
func At(place Place, s string) Text {
	return whole(s, place, "")
}

// Plain returns text that comes from no file.
func Plain(s string) Text { return Text{s: s} }

// String returns the text itself.
func (t Text) String() string { return t.s }

// Len returns the number of bytes.
func (t Text) Len() int { return len(t.s) }

// Slice returns the bytes from start up to end. It copies nothing.
func (t Text) Slice(start, end int) Text { return Text{t.s[start:end], t.origins, t.base + start} }

// From returns the bytes from start to the end.
func (t Text) From(start int) Text { return t.Slice(start, len(t.s)) }

// TrimSpace returns t without the white space at its ends.
func (t Text) TrimSpace() Text {
	start := len(t.s) - len(strings.TrimLeftFunc(t.s, unicode.IsSpace))
	return t.Slice(start, start+len(strings.TrimSpace(t.s)))
}

// Cut is [strings.Cut].
func (t Text) Cut(separator string) (before, after Text, found bool) {
	if i := strings.Index(t.s, separator); i >= 0 {
		return t.Slice(0, i), t.From(i + len(separator)), true
	}
	return t, t.From(len(t.s)), false
}

// Lines is [strings.Lines]: each line comes with its line break.
func (t Text) Lines() iter.Seq[Text] {
	return func(yield func(Text) bool) {
		start := 0
		for line := range strings.Lines(t.s) {
			if !yield(t.Slice(start, start+len(line))) {
				return
			}
			start += len(line)
		}
	}
}

// Place returns the place of the first byte, or where an empty text stands.
func (t Text) Place() Place { return t.Origin(0).Place() }

// Origin returns where the i'th byte comes from.
func (t Text) Origin(i int) Origin {
	if len(t.runs()) == 0 {
		return Origin{}
	}
	r := t.runs()[t.runAt(i)]
	return Origin{r.from.source, r.from.offset + t.base + i - r.start}
}

// Origins yields the origin of the first byte of each piece that t was joined from.
func (t Text) Origins() iter.Seq[Origin] {
	return func(yield func(Origin) bool) {
		if len(t.runs()) == 0 || !yield(t.Origin(0)) {
			return
		}
		for _, r := range t.runs()[t.runAt(0)+1:] {
			if r.start >= t.base+len(t.s) || !yield(r.from) {
				return
			}
		}
	}
}

// Size returns about how many bytes of memory a copy of t takes, with its origins.
func (t Text) Size() int {
	const runSize = 24
	if len(t.runs()) == 0 {
		return len(t.s)
	}
	return len(t.s) + runSize*(t.runAt(len(t.s))-t.runAt(0)+1)
}

// IsOfOnePiece reports whether t was cut from a file or a blob, and has not been joined with anything.
func (t Text) IsOfOnePiece() bool { return len(t.runs()) == 1 }

// IsPartOf reports whether t is a slice of other, and both are of one piece.
func (t Text) IsPartOf(other Text) bool {
	if !t.IsOfOnePiece() || !other.IsOfOnePiece() {
		return false
	}
	start, outer := t.Origin(0), other.Origin(0)
	return start.source == outer.source && outer.offset <= start.offset && start.offset+len(t.s) <= outer.offset+len(other.s)
}

// runAt returns the index of the run that has the i'th byte, or -1 for plain text.
func (t Text) runAt(i int) int {
	runs := t.runs()
	if len(runs) == 1 {
		return 0
	}
	return sort.Search(len(runs), func(n int) bool { return runs[n].start > t.base+i }) - 1
}

// Place returns the file and line of the byte.
func (o Origin) Place() Place {
	s := o.source
	if s == nil {
		return Place{}
	}
	s.index.Do(s.findBreaks)
	before, _ := slices.BinarySearch(s.breaks, int32(o.offset))
	return Place{s.place.File, s.place.Line + before}
}

// findBreaks notes where each line ends. As in an editor, a carriage return ends a line
// only in a file that has no LF.
func (s *source) findBreaks() {
	end, lines := byte('\n'), strings.Count(s.content, "\n")
	if lines == 0 {
		end = '\r'
	}
	s.breaks = make([]int32, 0, lines)
	for start := 0; ; start++ {
		length := strings.IndexByte(s.content[start:], end)
		if length < 0 {
			return
		}
		start += length
		s.breaks = append(s.breaks, int32(start))
	}
}

// Offset returns the index of the byte in its file or blob.
func (o Origin) Offset() int { return o.offset }

// File returns the name of the byte's file.
func (o Origin) File() string {
	if o.source == nil {
		return ""
	}
	return o.source.place.File
}

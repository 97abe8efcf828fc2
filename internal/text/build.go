package text

import "strings"

// Builder joins texts, each of which keeps its origins. Its zero value is empty.
type Builder struct {
	s    strings.Builder
	runs []run
}

// Write appends t.
func (b *Builder) Write(t Text) {
	if t.s == "" {
		return
	}
	b.mark(0, t.Origin(0))
	for _, r := range t.runs()[t.runAt(0)+1:] {
		if r.start >= t.base+len(t.s) {
			break
		}
		b.mark(r.start-t.base, r.from)
	}
	b.s.WriteString(t.s)
}

// WriteAt appends s, which is not in any file, in the place of the first byte of
// at. That suits a separator, the meaning of an escape or a variable's value.
func (b *Builder) WriteAt(at Text, s string) {
	if s != "" {
		b.mark(0, Origin{source: &source{place: at.Place()}})
		b.s.WriteString(s)
	}
}

// WriteFor appends s, the meaning of the escape that starts at. Unlike with
// [Builder.WriteAt], each byte of s has the very origin of the escape.
func (b *Builder) WriteFor(at Text, s string) {
	for i := range len(s) {
		b.mark(0, at.Origin(0))
		b.s.WriteByte(s[i])
	}
}

// mark starts a run at an offset from the end, unless the last run leads there.
func (b *Builder) mark(offset int, from Origin) {
	start := b.s.Len() + offset
	if n := len(b.runs) - 1; n >= 0 && b.runs[n].from == (Origin{from.source, from.offset - (start - b.runs[n].start)}) {
		return
	}
	b.runs = append(b.runs, run{start, from})
}

// Len returns the number of bytes written.
func (b *Builder) Len() int { return b.s.Len() }

// Text returns what has been written.
func (b *Builder) Text() Text {
	if len(b.runs) == 0 {
		return Text{s: b.s.String()}
	}
	return Text{s: b.s.String(), origins: &origins{b.runs}}
}

// Join is [strings.Join]. A separator has the place of the text after it.
func Join(texts []Text, separator string) Text {
	if len(texts) == 1 {
		return texts[0] // A Builder would lose the place of an empty text.
	}
	// Most texts have one run, and so has each separator.
	b := Builder{runs: make([]run, 0, 2*len(texts))}
	size := len(separator) * max(0, len(texts)-1)
	for _, t := range texts {
		size += t.Len()
	}
	b.s.Grow(size)
	for i, t := range texts {
		if i > 0 {
			b.WriteAt(t, separator)
		}
		b.Write(t)
	}
	return b.Text()
}

// Align returns value with origins in spelling, the text from which a library
// decoded it by taking out quotes, escapes or indentation. Spelling may go on
// past the value's end. Each word that stands in both has its exact origin, and
// any other byte has the place of its neighbour.
func Align(value string, spelling Text) Text {
	// No escape is longer than this for each byte that it stands for.
	const longestEscape, widestSearch = 10, 1024
	if strings.HasPrefix(spelling.s, value) {
		return spelling.Slice(0, len(value))
	}
	// Each line of an indented block has a run of its own.
	b := Builder{runs: make([]run, 0, 1+strings.Count(value, "\n"))}
	b.s.Grow(len(value))
	unmatched := 0
	for value != "" {
		same := 0
		for same < min(len(value), spelling.Len()) && value[same] == spelling.s[same] {
			same++
		}
		b.Write(spelling.Slice(0, same))
		value, spelling = value[same:], spelling.From(same)

		spelling = spelling.From(span(spelling.s, isBlank))
		gap := span(value, isBlank)
		if gap < len(value) && !strings.HasPrefix(spelling.s, value[gap:gap+1]) {
			// Find the next word again, behind whatever spells the bytes before it.
			gap = span(value, func(c byte) bool { return !isWord(c) })
			word := value[gap : gap+span(value[gap:], isWord)]
			unmatched += gap + 1
			reach := min(unmatched*longestEscape, widestSearch) + len(word)
			if at := strings.Index(spelling.s[:min(reach, spelling.Len())], word); at >= 0 {
				spelling, unmatched = spelling.From(at), 0
			} else {
				gap, unmatched = gap+len(word), unmatched+len(word)
			}
		}
		b.WriteAt(spelling, value[:gap])
		value = value[gap:]
	}
	return b.Text()
}

// span returns the length of the prefix of s whose bytes are all in the class.
func span(s string, in func(byte) bool) (n int) {
	for n < len(s) && in(s[n]) {
		n++
	}
	return n
}

func isBlank(c byte) bool { return c <= ' ' }

func isWord(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' }

// Package document reads YAML and JSON as node trees with places, within fixed
// limits, and edits fields of a file without disturbing the rest.
package document

import (
	"iter"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// Dialect says how the program that a file is meant for reads YAML. Dialects can
// be combined with |.
type Dialect uint8

// The dialects.
const (
	// Standard is YAML as it is specified.
	Standard Dialect = 0
	// Kubernetes lets a merge key override the keys that stand above it.
	Kubernetes Dialect = 1 << iota
	// Templated reads each placeholder as plain text, whatever punctuation it has,
	// and passes over a line of placeholders alone that is not in a block scalar.
	Templated
	// Large allows more keys and values, in a file that is never edited.
	Large
)

// File is a parsed file. Its trees are within the limits even with every alias
// expanded, so callers may walk them freely. They must not change them.
type File struct {
	// Roots has the root of each document that is not empty.
	Roots []*yaml.Node
	// StartsEmpty says that an empty document comes before the first of Roots.
	StartsEmpty bool
	// JSON says that the text is valid JSON.
	JSON bool
	// Holes has each line that holds only placeholders, in the [Templated] dialect.
	// Such a line may stand for any number of fields or items.
	Holes []text.Text

	dialect  Dialect
	saved    string    // the file's own bytes
	content  text.Text // the same in UTF-8
	encoding text.Encoding
	// With either of these, a change to one line can alter the meaning of others.
	hasAnchorOrMerge, hasBlockScalarOrTag bool
	// broken says that a document after those of Roots could not be parsed.
	broken bool
	// firstNull is the root of the first document, if that is empty.
	firstNull *yaml.Node

	// placeholders are those that were hidden from the parser. holeStarts has the offset of
	// the first in each of Holes.
	placeholders []span
	holeStarts   []int
	shifts       []shift

	starts []int32 // the offset of each line, once one is needed
	cursor cursor
}

// cursor is the last node that was located. The next is mostly just after it, so
// a file with everything on one line is not scanned again for each node.
type cursor struct{ line, column, offset int }

// Read parses a file in UTF-8 or UTF-16. Its error is a [finding.Finding]. If the
// fault is in a later document, a File with those before it is returned as well,
// since some programs read no further.
func Read(file text.Text, dialect Dialect) (*File, error) {
	f := &File{dialect: dialect, saved: file.String(), content: file}
	if file.Len() > MaxSize {
		return nil, f.locate(tooLarge())
	}
	f.content, f.encoding = text.Decode(file)
	switch fault := f.parse(); {
	case fault == nil:
		return f, nil
	case fault.Code == finding.Invalid && len(f.Roots) > 0 && checkShape(f.Roots) == nil:
		f.broken = true
		return f, f.locate(fault)
	default:
		return nil, f.locate(fault)
	}
}

// locate turns the line of a fault, which counts from the start of the text, into
// a place in the user's file.
func (f *File) locate(fault *finding.Finding) finding.Finding {
	located := *fault
	located.Place = f.Whole()
	if fault.Place.Line > 0 {
		located.Place = f.content.From(f.lineStart(fault.Place.Line)).Place()
	}
	return located
}

// Whole returns the place of the text as a whole: a file with no line, or the line
// at which the text starts inside another file.
func (f *File) Whole() text.Place {
	place := f.content.Place()
	if place.Line == 1 {
		place.Line = 0
	}
	return place
}

// Content returns the text of the file in UTF-8.
func (f *File) Content() text.Text { return f.content }

// Bytes returns the file as it is saved.
func (f *File) Bytes() []byte { return []byte(f.saved) }

// Place returns where a node of the file starts.
func (f *File) Place(n *yaml.Node) text.Place { return f.content.From(f.offset(n)).Place() }

// Text returns what the function [Text] does, with the origin of each byte.
func (f *File) Text(n *yaml.Node) text.Text {
	if n == nil {
		return text.At(f.Whole(), "")
	}
	start := f.offset(n)
	switch {
	case Text(n) == "":
	case n.Style&blockScalar != 0:
		start = f.lineStart(n.Line + 1)
	case n.Style&quoted != 0:
		start = min(start+1, f.content.Len())
	}
	return text.Align(Text(n), f.content.From(start))
}

// offset returns where a node starts in the content. A column counts characters.
func (f *File) offset(n *yaml.Node) int {
	s, c := f.content.String(), &f.cursor
	// Count from the start of the line if that is nearer than the cursor.
	if c.line != n.Line || c.column-n.Column > n.Column {
		*c = cursor{n.Line, 1, f.lineStart(n.Line)}
		if c.offset == 0 && strings.HasPrefix(s, bom) {
			c.offset = len(bom)
		}
	}
	for ; c.column < n.Column && c.offset < len(s); c.column++ {
		_, size := utf8.DecodeRuneInString(s[c.offset:])
		c.offset += size
	}
	for ; c.column > n.Column; c.column-- {
		_, size := utf8.DecodeLastRuneInString(s[:c.offset])
		c.offset -= size
	}
	return c.offset
}

// lineStart returns the offset of a line, counted from 1 as the parser counts. Past the
// last line, that is the end of the content.
func (f *File) lineStart(line int) int {
	if f.starts == nil {
		s := f.content.String()
		f.starts = make([]int32, 1, strings.Count(s, "\n")+2)
		lines := strings.Lines(s)
		if f.hasOddBreaks() {
			lines = linesWithOddBreaks(s)
		}
		for each := range lines {
			f.starts = append(f.starts, f.starts[len(f.starts)-1]+int32(len(each)))
		}
	}
	return int(f.starts[max(0, min(line, len(f.starts))-1)])
}

// linesWithOddBreaks is [strings.Lines] for every line break that the YAML library knows.
func linesWithOddBreaks(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for i, r := range s {
			isBreak := r == '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029' || r == '\r' && !strings.HasPrefix(s[i:], "\r\n")
			if !isBreak {
				continue
			}
			end := i + utf8.RuneLen(r)
			if !yield(s[start:end]) {
				return
			}
			start = end
		}
		yield(s[start:])
	}
}

// hasOddBreaks reports whether the YAML library sees line breaks other than LF and CRLF.
func (f *File) hasOddBreaks() bool {
	s := f.content.String()
	return !f.JSON && (strings.Count(s, "\r") != strings.Count(s, "\r\n") ||
		strings.Contains(s, "\u0085") || strings.Contains(s, "\u2028") || strings.Contains(s, "\u2029"))
}

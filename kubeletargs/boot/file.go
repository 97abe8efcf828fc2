package boot

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

const byteOrderMark = "\ufeff"

// A file is a file of a machine, or a loose one: a text of which the input does not
// say where it goes.
type file struct {
	// path is clean and absolute, and empty for a loose file.
	path string
	// content is UTF-8 with no byte order mark, unless it is gzip. It keeps its CRLF.
	content text.Text
	// bom says that the file starts with a byte order mark, and utf16 that it is
	// saved as UTF-16, which has one too.
	bom, utf16 bool
	// weight is that of its heaviest term. It is zero for a file that cannot matter
	// unless another names it.
	weight weight
	// partial says that the input only appends to it, so it may have a start that we lack.
	partial bool
	// link is the target of a symbolic link.
	link string
	// ran says that the file has been run as a script or a unit, and piped that it is the
	// standard input of a command.
	ran, piped bool

	parsed map[document.Dialect]*document.File
}

func (r *reading) newFile(path string, content text.Text) *file {
	f := &file{path: path, content: content}
	if !r.within(&r.counts.files, 1, content) {
		f.content = text.Text{}
		return f
	}
	if f.bom = strings.HasPrefix(content.String(), byteOrderMark); f.bom {
		f.content = content.From(len(byteOrderMark))
		f.utf16 = r.utf16.Overlaps(content.Slice(0, 1))
	}
	if f.weight = possible; !isBinary(content) {
		f.weight = r.enter(f.content, nil)
	}
	return f
}

// has reports whether the content holds any of the words.
func (f *file) has(words ...string) bool {
	for _, word := range words {
		if strings.Contains(f.content.String(), word) {
			return true
		}
	}
	return false
}

// firstLine returns the first line that is not blank, a comment or a placeholder, trimmed.
func (f *file) firstLine() string {
	for line := range strings.Lines(f.content.String()) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && line[0] != ';' && !isPlaceholder(line) {
			return line
		}
	}
	return ""
}

func isPlaceholder(s string) bool {
	if strings.ContainsAny(s[:1], "$%") {
		for p := range placeholder.All(s) {
			return p.End-p.Start == len(s)
		}
	}
	return false
}

// yaml returns the file as YAML or JSON, which it parses once for each dialect. Its
// placeholders are plain text. If it is neither, the result has no Roots, and the
// notes for its mentions say so.
func (r *reading) yaml(f *file, dialect document.Dialect) *document.File {
	if doc, ok := f.parsed[dialect]; ok {
		return doc
	}
	doc := &document.File{}
	if r.within(&r.counts.unpacked, 0, f.content) {
		parsed, err := document.Read(f.content, dialect|document.Templated)
		switch fault := (finding.Finding{}); {
		case !errors.As(err, &fault):
			doc = parsed
		case fault.Code == finding.Limit:
			r.refuse(fault)
		default:
			// The parser's own words may quote the file.
			for e := range r.open(f.content) {
				e.reason = cmp.Or(e.reason, fmt.Sprintf("the text around it is not valid YAML near line %d, nor read as another kind", max(1, fault.Place.Line)))
			}
		}
	}
	if f.parsed == nil {
		f.parsed = map[document.Dialect]*document.File{}
	}
	f.parsed[dialect] = doc
	return doc
}

// admit takes in bytes that no reader has seen yet, and enters their mentions. UTF-16
// becomes UTF-8 that still starts with a byte order mark.
func (r *reading) admit(raw text.Text, within *entry) text.Text {
	if isBinary(raw) {
		if r.weigh(raw.String(), 0, mention) == mention {
			e := &entry{at: raw, blob: true, within: within}
			r.mentions, r.byOrigin[raw.Origin(0)] = append(r.mentions, e), e
			r.mentioned.Add(raw)
		}
		return raw
	}
	content, _ := text.Decode(raw)
	if content.String() != raw.String() {
		mark := text.At(raw.Place(), byteOrderMark)
		r.utf16.Add(mark)
		content = text.Join([]text.Text{mark, content}, "")
	}
	r.enter(content.From(content.Len()-len(strings.TrimPrefix(content.String(), byteOrderMark))), within)
	return content
}

type blobKey struct {
	place   text.Place
	content string
}

// decoded returns content, which a reader has decoded from blob, ready to be unpacked
// or written. It has the line of the blob, and its own mentions take the place of the
// blob's. Every decoding that loses the origins of its bytes must go through here.
func (r *reading) decoded(blob text.Text, content string) text.Text {
	key := blobKey{blob.TrimSpace().Place(), content}
	if r.refusal != nil || len(content) > maxUnpacked {
		r.within(&r.counts.unpacked, len(content), blob)
		return text.Text{}
	}
	t, ok := r.decodedBlobs[key]
	if !ok {
		outer := r.byOrigin[blob.TrimSpace().Origin(0)]
		for e := range r.open(blob) {
			outer = e
		}
		t = r.admit(text.At(key.place, content), outer)
		r.decodedBlobs[key] = t
	}
	r.settle(blob)
	t = r.fill(t)
	for _, set := range []*text.Set{&r.conditional, &r.looped} {
		if set.Overlaps(blob) {
			set.Add(t)
		}
	}
	return t
}

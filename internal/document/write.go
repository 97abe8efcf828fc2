package document

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// Write returns the edited file, parsed with the same name and dialect. It has made sure
// that the file's trees are the old ones with the changes, and that each placeholder
// outside the changed values is spelt and placed as before. With no change, it returns
// the file itself.
//
// Its error is a [finding.Finding] with the code [finding.Uneditable] or [finding.Limit].
func (e *Editor) Write() (*File, error) {
	d, err := e.draft()
	switch {
	case err != nil:
		return nil, err
	case d == nil:
		return e.file, nil
	}
	return d.verify()
}

// Bytes returns what [Editor.Write] and then [File.Bytes] would. It saves the second
// parse where the file and the changes are plain.
func (e *Editor) Bytes() ([]byte, error) {
	d, err := e.draft()
	switch {
	case err != nil:
		return nil, err
	case d == nil:
		return e.file.Bytes(), nil
	case d.isCertain():
		return []byte(d.saved), nil
	}
	written, err := d.verify()
	if err != nil {
		return nil, err
	}
	return written.Bytes(), nil
}

// draft is an edited text that has not been read back.
type draft struct {
	editor  *Editor
	splicer *splicer
	want    []*yaml.Node
	// content is the text in UTF-8, and saved is the same in the file's encoding.
	content, saved string
}

// draft returns nil if nothing changes.
func (e *Editor) draft() (*draft, error) {
	d := &draft{editor: e, want: e.Roots()}
	if !e.changes.differs {
		return nil, nil
	}
	if fault := checkShape(d.want); fault != nil {
		return nil, d.exceeded(fault)
	}
	d.splicer = splice(e.file, &e.changes)
	if d.splicer.refusal != nil {
		return nil, *d.splicer.refusal
	}
	d.content = d.splicer.result(d.want[len(d.want)-1])
	d.saved = e.file.encoding.Encode(d.content)
	if len(d.saved) > MaxSize {
		return nil, d.exceeded(tooLarge())
	}
	return d, nil
}

// isCertain reports whether the draft is right without being parsed: simple text went into
// valid JSON, or into block YAML in which no line bears on the meaning of another. The
// fuzz tests hold Bytes equal to Write.
func (d *draft) isCertain() bool {
	f := d.editor.file
	if d.splicer.needsParse || mayHoldMore(d.content, maxConfigNodes) {
		return false
	}
	if f.JSON {
		return true
	}
	content := f.content.String()
	return !f.hasBlockScalarOrTag && !f.hasAnchorOrMerge && !f.broken && len(f.placeholders) == 0 && !f.hasOddBreaks() &&
		!strings.ContainsAny(content, "\t?") && !strings.Contains(content, bom) && !StartsAsJSON(d.content)
}

// verify reads the draft back.
func (d *draft) verify() (*File, error) {
	f := d.editor.file
	got := &File{dialect: f.dialect, saved: d.saved, content: f.withContent(d.content), encoding: f.encoding}
	fault := got.parse()
	if fault != nil && fault.Code == finding.Limit {
		return nil, d.exceeded(fault)
	}
	got.broken = fault != nil
	// Kubernetes takes a file that starts with a brace for JSON, and tries nothing else.
	mistakenForJSON := !got.JSON && (f.JSON && !d.splicer.leavesJSON || got.startsWithBrace() && !f.startsWithBrace())
	switch {
	case got.broken && (!f.broken || checkShape(got.Roots) != nil), mistakenForJSON, !slices.EqualFunc(got.Roots, d.want, equal):
		return nil, d.changesOthers()
	case !d.editor.changes.holds(Sequence(got.Roots...)):
		name, at := d.firstChange()
		return nil, finding.Refuse(at, "a merge key (<<) would undo the change to "+name, "write out the fields that it merges")
	}
	if p, moved := d.movedPlaceholder(got); moved {
		return nil, finding.Refuse(f.content.From(p.start).Place(), "this placeholder would read differently beside the new text", "give it a line of its own")
	}
	return got, nil
}

// startsWithBrace is [StartsAsJSON], but for the brace of a placeholder.
func (f *File) startsWithBrace() bool {
	content := f.content.String()
	return StartsAsJSON(content) && (len(f.placeholders) == 0 || f.placeholders[0].start != strings.IndexByte(content, '{'))
}

// withContent returns a text that has the file's name and place.
func (f *File) withContent(content string) text.Text {
	if place := f.content.Place(); place.Line != 1 {
		return text.At(place, content)
	}
	return text.File(f.content.Place().File, content)
}

// movedPlaceholder finds a placeholder outside the patches that the new file does not have
// at the same place, or that has gained or lost a line of its own.
func (d *draft) movedPlaceholder(got *File) (p span, moved bool) {
	f, patches := d.editor.file, d.splicer.patches
	// Valid JSON is not searched for placeholders. It has them only in strings, which have been compared.
	if got.JSON {
		return span{}, false
	}
	by, found := 0, got.placeholders
	for _, p := range f.placeholders {
		for len(patches) > 0 && patches[0].end <= p.start {
			by += len(patches[0].text) - (patches[0].end - patches[0].start)
			patches = patches[1:]
		}
		if len(patches) > 0 && patches[0].start < p.end {
			continue
		}
		for len(found) > 0 && found[0].start < p.start+by {
			found = found[1:]
		}
		if len(found) == 0 || found[0] != (span{p.start + by, p.end + by}) || f.isHole(p.start) != got.isHole(p.start+by) {
			return p, true
		}
	}
	return span{}, false
}

func (d *draft) firstChange() (name string, at text.Place) {
	f := d.editor.file
	name, node := d.editor.changes.first(d.editor.top)
	if name == "" {
		name = "the document"
	}
	return name, f.Place(node)
}

func (d *draft) changesOthers() finding.Finding {
	name, at := d.firstChange()
	if n := d.splicer.anchored; n != nil {
		return finding.Refuse(d.editor.file.Place(n), name+" cannot be rewritten without changing other fields, which repeat it through the anchor &"+n.Anchor,
			"write the value out in place of each *"+n.Anchor)
	}
	return finding.Refuse(at, name+" cannot be rewritten without changing other fields",
		"write it in block style, as key: value, with each placeholder in quotes")
}

func (d *draft) exceeded(fault *finding.Finding) finding.Finding {
	name, _ := d.firstChange()
	return finding.Exceeded(d.editor.file.Whole(), "the result of writing "+name+": "+fault.Cause, fault.Remedy)
}

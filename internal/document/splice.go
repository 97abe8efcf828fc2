package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/finding"
)

// splicer is the one writer of edits. It walks the old and the wanted tree together, and
// patches only the bytes in which they differ.
type splicer struct {
	layout
	patches []patch
	// refusal is the first reason for which the result must not be used.
	refusal *finding.Finding
	// needsParse says that only parsing the result can show whether what was written is right.
	needsParse bool
	// anchored is the first node with an anchor that is changed or removed.
	anchored *yaml.Node
	// leavesJSON says that valid JSON has gained a placeholder with quotes, and so is valid
	// again only once that is filled in.
	leavesJSON bool
	// own has the nodes of the file, and spellings their placeholders. Each is filled on first use.
	own       map[*yaml.Node]bool
	spellings map[string]bool
}

// patch is the text that takes the place of some bytes. Its line breaks are the file's own.
type patch struct {
	span
	text string
}

func (s *splicer) patch(start, end int, text string) {
	s.patches = append(s.patches, patch{span{start, end}, text})
}

func (s *splicer) refuse(offset int, cause, remedy string) {
	if s.refusal == nil {
		fault := finding.Refuse(s.file.content.From(min(offset, s.file.content.Len())).Place(), cause, remedy)
		s.refusal = &fault
	}
}

func (s *splicer) refuseHole(offset int) {
	s.refuse(offset, "this line of placeholders may stand for a part of what has to change", "fill it in first, or make this change by hand")
}

// indentation returns the blanks that start the line of an offset.
func (s *splicer) indentation(offset int) string {
	start := s.lineStart(offset)
	return s.marks[start : start+s.width(start, s.skipBlanks(start))]
}

// width returns the length of an indentation that new lines are to repeat. It refuses the
// edit if that is past maxIndent.
func (s *splicer) width(start, end int) int {
	if end-start > maxIndent {
		s.refuse(start, fmt.Sprintf("this line is indented by more than the limit of %d columns", maxIndent), "indent it less")
		return 1
	}
	return end - start
}

// splice patches the documents of a file. Their changes have been applied.
func splice(f *File, documents *change) *splicer {
	s := &splicer{layout: newLayout(f)}
	for _, doc := range documents.fates {
		switch {
		case doc.action == kept:
		case doc.action != changed:
			s.refuse(0, "a whole document would have to be added or removed", "make this change by hand")
		case len(f.Roots) == 0:
			s.firstDocument(doc.value)
		default:
			s.document(f.Roots[doc.old], doc)
		}
	}
	if f.lacksFinalNewline() && len(f.Roots) > 0 {
		s.keepLastText(lastLeaf(f.Roots[len(f.Roots)-1]))
	}
	slices.SortStableFunc(s.patches, func(a, b patch) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	return s
}

// result returns the patched text. Of patches that overlap, it moves the start of the later.
func (s *splicer) result(lastRoot *yaml.Node) string {
	var out strings.Builder
	size := len(s.source)
	for _, p := range s.patches {
		size += len(p.text)
	}
	out.Grow(size)
	done := 0
	for i := range s.patches {
		p := &s.patches[i]
		p.start, p.end = max(p.start, done), max(p.end, done)
		out.WriteString(s.source[done:p.start])
		out.WriteString(p.text)
		done = p.end
	}
	out.WriteString(s.source[done:])
	trimmed := strings.TrimSuffix(out.String(), s.newline)
	switch {
	case !s.file.lacksFinalNewline(), s.file.isBlank():
		return out.String()
	case done == len(s.source) && endsInText(trimmed, lastLeaf(lastRoot)):
		return out.String()
	}
	return trimmed
}

// endsInText reports whether the last line of a text is that of a block scalar whose value
// ends in a line break.
func endsInText(text string, last *yaml.Node) bool {
	line := text[strings.LastIndexAny(text, "\r\n")+1:]
	return strings.HasSuffix(last.Value, "\n") && strings.HasSuffix(strings.TrimSpace(last.Value), strings.TrimSpace(line))
}

// isBlank reports whether a file has only white space, and so is written as if from nothing.
func (f *File) isBlank() bool { return strings.Trim(f.content.String(), bom+" \t\r\n") == "" }

// keepLastText keeps the value of a block scalar that ends a file with no final line
// break. Once a line follows it, its header has to say that it has none.
func (s *splicer) keepLastText(last *yaml.Node) {
	if last.Style&blockScalar == 0 || s.nextLine(s.end(last)) < len(s.marks) || strings.HasSuffix(last.Value, "\n") {
		return
	}
	_, header := s.properties(last)
	followed := slices.ContainsFunc(s.patches, func(p patch) bool { return p.start == len(s.marks) })
	rewritten := slices.ContainsFunc(s.patches, func(p patch) bool { return p.start < len(s.marks) && p.end > header })
	indicators := s.marks[header+1 : header+strings.IndexAny(s.marks[header:], " \t\r\n#")]
	if followed && !rewritten && !strings.Contains(indicators, "-") {
		s.patch(header+1, header+1+len(indicators), strings.ReplaceAll(indicators, "+", "")+"-")
	}
}

// firstDocument fills a file that has only comments and empty documents.
func (s *splicer) firstDocument(root *yaml.Node) {
	s.needsParse = true
	if len(s.file.holeStarts) > 0 {
		s.refuseHole(s.file.holeStarts[0])
	}
	switch null := s.file.firstNull; {
	case s.file.isBlank():
		s.patch(s.lineStart(s.lineEnd(0)), len(s.marks), s.rootLines(root, len(s.marks)))
	case null == nil:
		s.patch(len(s.marks), len(s.marks), s.rootLines(root, len(s.marks)))
	case isAbsent(null):
		// The parser puts an absent root at the marker that ends its document.
		at := len(s.marks)
		if marker := s.offset(null); marker < s.file.content.Len() {
			at = s.lineStart(marker)
		}
		s.patch(at, at, s.rootLines(root, at))
	default:
		s.replaceRoot(null, root)
	}
}

func (s *splicer) document(old *yaml.Node, f fate) {
	style := flowStyle{json: s.file.JSON, colon: ": ", comma: ", ", unit: "  "}
	switch {
	case s.canEnter(old, f.value):
		s.enter(old, f, s.outermost(old), style)
	case s.file.JSON, isFlow(old) && entries(old) > 0:
		s.needsParse = true
		s.replaceInFlow(span{s.offset(old), s.end(old)}, old, s.flowText(f.value, style, spread{lines: style.json}))
	default:
		s.replaceRoot(old, f.value)
	}
}

// outermost returns the nesting of a document's fields, all of which may be under one condition.
func (s *splicer) outermost(root *yaml.Node) nesting {
	least := s.nestingAt(s.offset(root))
	if least.depth == 0 || isFlow(root) {
		return least
	}
	for i := range entries(root) {
		if own := s.nestingAt(s.extent(root, i).start); own.depth < least.depth {
			least = own
		}
	}
	return least
}

func (s *splicer) replaceRoot(old, want *yaml.Node) {
	s.needsParse = true
	start, end := s.offset(old), s.nextLine(s.end(old))
	s.checkHolesAfter(end, -1, old)
	text := s.commentLines(s.drop(span{start, end}, old), "") + s.rootLines(want, end)
	before := s.marks[:start]
	switch {
	case !s.startsLine(start):
		text = s.newline + text
	case StartsAsJSON(text) && strings.Trim(before, bom+" \t\r\n") == "" && strings.TrimSpace(s.marks[end:]) != "":
		// Kubernetes would take the file for JSON, which it is not.
		text = "---" + s.newline + text
	}
	s.patch(s.backOverBlanks(start), end, text)
}

// canEnter reports whether old can become want by changes to single entries.
func (s *splicer) canEnter(old, want *yaml.Node) bool {
	if entries(old) == 0 || entries(want) == 0 || old.Kind != want.Kind || old.ShortTag() != want.ShortTag() {
		return false
	}
	return !isFlow(old) || s.hasBrackets(old)
}

// enter patches the entries of a collection. New ones must stand at the nesting base,
// or they would depend on a condition that the collection does not.
func (s *splicer) enter(old *yaml.Node, f fate, base nesting, style flowStyle) {
	if old.Anchor != "" && s.anchored == nil {
		s.anchored = old
	}
	c := collection{node: old, base: base}
	if f.change != nil && !f.change.replaces {
		c.fates = f.change.fates
	} else {
		c.fates, c.aligned = align(old, f.value), true
	}
	if slices.ContainsFunc(c.fates, func(f fate) bool { return f.action == movedIn }) {
		s.needsParse = true
		s.locateAll(old)
		if hole, found := s.file.firstHole(span{s.offset(old), s.end(old)}); found {
			s.refuseHole(hole)
		}
	}
	if isFlow(old) {
		s.spliceFlow(c, style)
	} else {
		s.spliceBlock(c, style)
	}
}

// collection is a mapping or a sequence of the file, with what is to become of it.
type collection struct {
	node  *yaml.Node
	fates []fate
	base  nesting
	// aligned says that the caller gave the collection whole, and not entry by entry.
	aligned bool
	// departures has one for each old entry, if the collection is in brackets.
	departures []departure
}

// drop prepares for the removal of a range, which the caller patches. It refuses the edit if
// a template needs that text, and returns its comments, which the caller must write again.
func (s *splicer) drop(in span, nodes ...*yaml.Node) []span {
	if s.file.hasAnchorOrMerge && s.anchored == nil {
		s.anchored = firstAnchor(nodes)
	}
	comments := s.comments(in, nodes...)
	for _, c := range comments {
		if s.file.isHole(c.start) {
			s.refuseHole(c.start)
		}
	}
	// The text that goes may hold a statement whose other half stays.
	if s.nestingAt(in.start) != s.nestingAt(in.end) && len(comments) == 0 {
		s.refuse(in.start, "a template's condition or loop starts or ends in a value that has to change", "give the statement a line of its own")
	}
	return comments
}

func firstAnchor(nodes []*yaml.Node) *yaml.Node {
	for _, n := range nodes {
		if n == nil {
			continue
		}
		if n.Anchor != "" {
			return n
		}
		if inner := firstAnchor(n.Content); inner != nil {
			return inner
		}
	}
	return nil
}

// commentLines returns each comment on a line of its own.
func (s *splicer) commentLines(comments []span, indent string) string {
	var lines strings.Builder
	for _, c := range comments {
		lines.WriteString(indent + s.source[c.start:c.end] + s.newline)
	}
	return lines.String()
}

package document

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/placeholder"
)

// spliceBlock patches the entries of a collection in block style.
func (s *splicer) spliceBlock(c collection, style flowStyle) {
	first := s.extent(c.node, 0)
	indent := strings.Repeat(" ", s.width(s.lineStart(first.start), first.start))
	gap := " "
	if item := s.skipBlanks(first.head); c.aligned && IsSequence(c.node) && !s.endsLine(item) {
		gap = strings.Repeat(" ", s.width(first.head, item))
	}
	fates := c.fates
	if !s.startsLine(first.start) {
		fates = s.spliceAfterDash(c, first, indent, gap)
	}
	// at is where new entries go, once it is known. The old entry before that place is
	// previous, and the last one that stays is above.
	at, previous := -1, -1
	var above *yaml.Node
	for _, f := range fates {
		if f.arrives() {
			if at < 0 {
				at = s.placeAfter(c, previous, len(indent))
			}
			s.patch(at, at, indent+s.newEntry(c.node, f, indent, gap, at))
			above = f.value
			continue
		}
		at, previous = -1, f.old
		switch f.action {
		case kept:
			_, above = entry(c.node, f.old)
		case changed:
			s.changeInBlock(s.extent(c.node, f.old), f, indent, style)
			above = f.value
		default:
			s.removeFromBlock(c.node, f, indent, above)
		}
	}
}

// spliceAfterDash patches the start of a collection whose first entry shares its line with
// the dash of an outer list, and returns the fates that are left.
func (s *splicer) spliceAfterDash(c collection, first extent, indent, gap string) []fate {
	fates := slices.Clone(c.fates)
	if fates[0].stays() {
		return fates
	}
	s.needsParse = true
	if fates[0].arrives() && slices.ContainsFunc(fates, func(f fate) bool { return f.stays() && f.old == 0 }) {
		for fates[0].arrives() {
			s.patch(first.start, first.start, s.newEntry(c.node, fates[0], indent, gap, -1)+indent)
			fates = fates[1:]
		}
		return fates
	}
	next := slices.IndexFunc(fates, func(f fate) bool { return !f.leaves() })
	if fates[next].stays() {
		start := s.extent(c.node, fates[next].old).start
		if !strings.Contains(s.marks[first.start:start], "#") {
			nodesPerEntry := len(c.node.Content) / entries(c.node)
			s.drop(span{first.start, start}, c.node.Content[:fates[next].old*nodesPerEntry]...)
			s.patch(first.start, start, "")
			return fates[next:]
		}
	}
	own := slices.IndexFunc(fates, fate.leaves)
	end := s.ownLinesEnd(first, len(indent))
	comments := ""
	if fates[own].action == removed || lastLeaf(first.value).Style&blockScalar != 0 {
		s.checkHolesAfter(end, len(indent), first.value)
		comments = s.commentLines(s.drop(span{first.start, end}, first.key, first.value), indent)
	}
	if fates[next].arrives() {
		s.patch(first.start, end, s.newEntry(c.node, fates[next], indent, gap, -1)+comments)
	} else {
		s.patch(s.backOverBlanks(first.start), end, s.newline+comments)
	}
	// What arrives next goes after the place of the first entry.
	rest := []fate{{action: kept}}
	for i, f := range fates {
		if i != own && (i != next || f.stays()) {
			rest = append(rest, f)
		}
	}
	return rest
}

// newEntry returns the lines of an entry that arrives at an offset, less the indentation of the first.
func (s *splicer) newEntry(parent *yaml.Node, f fate, indent, gap string, at int) string {
	if f.action == movedIn {
		lines := s.movedLines(parent, f.old, len(indent))
		// The value of a block scalar depends on the lines after it, so it is written anew.
		if lastLeaf(parent.Content[f.old]).Style&blockScalar == 0 {
			return strings.TrimLeft(s.source[lines.start:lines.end], " ")
		}
	}
	w := s.blockWriter(at, len(indent))
	w.entry(f.key, restyled(f.value, f.like), indent, gap)
	return w.String()
}

// movedLines returns the lines that an item takes along, which include the comments above it.
func (s *splicer) movedLines(list *yaml.Node, i, indent int) span {
	e := s.extent(list, i)
	lines := span{e.start, s.ownLinesEnd(e, indent)}
	if s.startsLine(e.start) {
		lines.start = s.commentsAbove(e.start, s.floor(list, i))
	}
	return lines
}

// floor returns an offset that no comment of the i'th entry stands before.
func (s *splicer) floor(n *yaml.Node, i int) int {
	if i > 0 {
		return s.entryEnd(n, i-1)
	}
	return 0
}

// ownLinesEnd returns the end of an entry's lines, with the comments that are indented under it.
func (s *splicer) ownLinesEnd(e extent, indent int) int {
	end := s.nextLine(e.end)
	for line := end; line < len(s.marks); line = s.nextLine(line) {
		switch first := s.skipBlanks(line); {
		case isBreak(s.at(first)):
		case s.at(first) != '#' || s.file.isHole(first):
			return end
		case first-line > indent:
			end = s.nextLine(line)
		}
	}
	return end
}

// placeAfter returns where a new entry goes that follows the i'th, or precedes all if i is -1.
// It passes the lines of placeholders that belong to the collection.
func (s *splicer) placeAfter(c collection, i, indent int) int {
	e := s.extent(c.node, max(i, 0))
	if i < 0 {
		return s.placeBefore(c, e)
	}
	end := s.ownLinesEnd(e, indent)
	place, found := end, s.nestingAt(end) == c.base
	for line := end; line < len(s.marks) && s.endsLine(line); line = s.nextLine(line) {
		first, next := s.skipBlanks(line), s.nextLine(line)
		if s.file.isHole(first) && s.nestingAt(next) == c.base && (!found || first-line >= indent) {
			place, found = next, true
		}
	}
	if !found {
		s.refuseCondition(e.start)
	}
	return place
}

func (s *splicer) placeBefore(c collection, first extent) int {
	place := s.commentsAbove(first.start, 0)
	for s.nestingAt(place) != c.base && place > 0 && s.at(place-1) == '\n' && s.endsLine(s.lineStart(place-1)) {
		place = s.lineStart(place - 1)
	}
	if s.nestingAt(place) != c.base {
		s.refuseCondition(first.start)
	}
	return place
}

func (s *splicer) refuseCondition(offset int) {
	s.refuse(offset, "a new entry beside this one would fall under its template's condition or loop", "fill the template in first, or make this change by hand")
}

// checkHolesAfter refuses to drop a value if a line of placeholders after it, from an offset
// on, may be a part of it.
func (s *splicer) checkHolesAfter(offset, indent int, value *yaml.Node) {
	if len(s.file.holeStarts) == 0 {
		return
	}
	// The items of a list may be indented no further than its key.
	if isEmpty(value) || IsSequence(value) && !isFlow(value) {
		indent--
	}
	for line := offset; line < len(s.marks) && s.endsLine(line); line = s.nextLine(line) {
		first := s.skipBlanks(line)
		if s.file.isHole(first) && first-line > indent && placeholder.StatementOf(s.source[first:s.lineEnd(first)]) == placeholder.NoStatement {
			s.refuseHole(first)
		}
	}
}

// removeFromBlock takes out the lines of an entry, and leaves their comments. The value
// that will stand before them is above, or nil.
func (s *splicer) removeFromBlock(parent *yaml.Node, f fate, indent string, above *yaml.Node) {
	e := s.extent(parent, f.old)
	lines := span{s.lineStart(e.start), s.ownLinesEnd(e, len(indent))}
	comments := ""
	if f.action == movedOut && lastLeaf(e.value).Style&blockScalar == 0 {
		lines = s.movedLines(parent, f.old, len(indent))
	} else {
		s.checkHolesAfter(lines.end, len(indent), e.value)
		comments = s.commentLines(s.drop(lines, e.key, e.value), indent)
	}
	if above != nil && lastLeaf(above).Style&blockScalar != 0 {
		lines.end = s.skipLinesOfText(lines.end, lastLeaf(above))
	}
	s.patch(lines.start, lines.end, comments)
}

// skipLinesOfText passes the blank lines at an offset that a block scalar would take for
// its own, if it came to stand before them.
func (s *splicer) skipLinesOfText(offset int, scalar *yaml.Node) int {
	keepsBlankLines := false
	if s.isOwn(scalar) {
		_, header := s.properties(scalar)
		keepsBlankLines = strings.Contains(s.marks[header:min(header+len("|2+"), len(s.marks))], "+")
	}
	for line := offset; isBreak(s.at(s.skipBlanks(line))); line = s.nextLine(line) {
		if keepsBlankLines || isBlank(s.at(line)) {
			offset = s.nextLine(line)
		}
	}
	return offset
}

func (s *splicer) changeInBlock(e extent, f fate, indent string, style flowStyle) {
	if s.canEnter(e.value, f.value) {
		s.enter(e.value, f, s.nestingAt(e.head), style)
		return
	}
	want := s.inQuotesOf(e.value, restyled(f.value, f.like))
	if s.replaceText(e.value, want) {
		return
	}
	end := s.nextLine(e.end)
	s.checkHolesAfter(end, len(indent), e.value)
	comments := s.drop(span{e.head, end}, e.value)
	w := s.blockWriter(end, len(indent))
	if e.bare {
		s.needsParse = true
		w.WriteString(s.newline + indent + ":")
		w.value(want, indent, "")
		s.patch(e.head, s.nextLine(e.head), w.String())
		return
	}
	gap := ""
	if e.key == nil {
		gap = " "
	}
	w.value(want, indent, gap)
	inline, lines, _ := strings.Cut(w.String(), s.newline)

	isBlock := e.value.Style&blockScalar != 0 || entries(e.value) > 0 && !isFlow(e.value)
	isOneWord := lines == "" && isOneValue(want) && inline != ""
	hasInnerComment := len(comments) > 0 && comments[0].start < e.end
	if !isBlock && !isEmpty(e.value) && isOneWord && !hasInnerComment {
		// Only the value is replaced, so the blanks and the comment around it stay.
		s.patch(s.offset(e.value), e.end, inline[1:])
		return
	}
	if len(comments) > 0 && s.isOneLine(e.head, comments[0].start) {
		inline += " " + s.source[min(s.backOverBlanks(comments[0].start)+1, comments[0].start):comments[0].end]
		comments = comments[1:]
	}
	var rest strings.Builder
	if lines != "" && (IsScalar(want) || e.key == nil) {
		// A comment between the first line and the others could fall into a block scalar.
		rest.WriteString(lines + s.commentLines(comments, indent))
	} else {
		for _, c := range comments {
			rest.WriteString(s.commentLines([]span{c}, s.indentation(c.start)))
		}
		rest.WriteString(lines)
	}
	s.patch(e.head, end, inline+s.newline+rest.String())
}

// isOneValue reports whether a node is written as one word or in brackets, and so can stand anywhere.
func isOneValue(n *yaml.Node) bool { return entries(n) == 0 || isFlow(n) }

// replaceText gives a literal block scalar new lines under its own header and in its own
// indentation, and reports whether that is possible.
func (s *splicer) replaceText(old, want *yaml.Node) bool {
	words := func(n *yaml.Node) string { return strings.TrimRight(n.Value, "\n") }
	for _, n := range []*yaml.Node{old, want} {
		if n.Style != yaml.LiteralStyle || n.Anchor != "" || n.Value == "" || isSpace(n.Value[0]) || !isPrintable(n.Value) {
			return false
		}
	}
	if old.Value[len(words(old)):] != want.Value[len(words(want)):] {
		return false
	}
	s.needsParse = true
	start := s.nextLine(s.offset(old))
	end := s.nextLine(s.spellingEnd(start, words(old)) - 1)
	s.patch(start, end, s.indentedLines(words(want), s.indentation(start)))
	return true
}

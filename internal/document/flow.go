package document

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/placeholder"
)

// flowStyle is how the text in brackets around a place is written.
type flowStyle struct {
	// json says that all keys and strings have double quotes.
	json bool
	// colon and comma are those marks with their blanks.
	colon, comma string
	// unit is one level of indentation.
	unit string
}

// spread says whether a new value gets a line for each of its entries, and how far the
// line on which it starts is indented.
type spread struct {
	lines  bool
	indent string
}

// flowEntry is an entry in brackets.
type flowEntry struct {
	extent
	index int
	// comma is the offset of the comma after it, or -1.
	comma int
}

// departure says which of its comments an entry takes along when it leaves its place in
// brackets. The others stay there.
type departure int

const (
	notLeaving departure = iota
	withoutComments
	withInnerComments
	withAllComments
)

// endWithComma returns the end of the entry, with its comma if that is on the same line.
func (s *splicer) endWithComma(e flowEntry) int {
	if e.comma == s.skipBlanks(e.end) {
		return e.comma + 1
	}
	return e.end
}

func (s *splicer) flowEntry(n *yaml.Node, i int) flowEntry {
	e := flowEntry{extent: s.extent(n, i), index: i, comma: -1}
	if next := s.nextToken(e.end); s.at(next) == ',' {
		e.comma = next
	}
	return e
}

// styleOf returns the style that a flow collection shows, and else that of the one around it.
func (s *splicer) styleOf(n *yaml.Node, style flowStyle) flowStyle {
	first := s.flowEntry(n, 0)
	style.json = style.json || looksLikeJSON(n)
	if style.json && !first.bare && !s.endsLine(first.head) {
		style.colon, style.comma = ":", ","
		if isBlank(s.at(first.head)) {
			style.colon, style.comma = ": ", ", "
		}
	}
	if entries(n) > 1 && !s.endsLine(first.comma+1) {
		style.comma = ","
		if isBlank(s.at(first.comma + 1)) {
			style.comma = ", "
		}
	}
	if s.startsLine(first.start) {
		style.unit = strings.TrimPrefix(s.indentation(first.start), s.indentation(s.offset(n)))
	}
	return style
}

// looksLikeJSON reports whether the keys of a mapping, or of the first in a list, have
// double quotes. A placeholder among them may stand for more fields.
func looksLikeJSON(n *yaml.Node) bool {
	if IsSequence(n) {
		return len(n.Content) > 0 && looksLikeJSON(n.Content[0])
	}
	found := false
	for i := range entries(n) {
		key, _ := entry(n, i)
		if key.Style != yaml.DoubleQuotedStyle && !placeholder.In(key.Value) {
			return false
		}
		found = found || key.Style == yaml.DoubleQuotedStyle
	}
	return found
}

// spreadBeside returns the spread of a value that stands in or beside an entry. JSON follows
// a neighbouring item, and else has a line for each entry where its parent has.
func (s *splicer) spreadBeside(e flowEntry, style flowStyle) spread {
	switch {
	case !style.json:
	case e.key == nil && entries(e.value) > 0:
		if !s.isOneLine(e.start, e.end) {
			return spread{true, s.indentation(e.end)}
		}
	case s.startsLine(e.start):
		return spread{true, s.indentation(e.start)}
	}
	return spread{}
}

// spliceFlow patches the entries of a collection in brackets.
func (s *splicer) spliceFlow(c collection, outer flowStyle) {
	s.needsParse = s.needsParse || !s.file.JSON
	style := s.styleOf(c.node, outer)
	last := s.flowEntry(c.node, entries(c.node)-1)
	var staying []fate
	arriving := map[int][]fate{} // by the index in staying of the entry before them
	c.departures = make([]departure, entries(c.node))
	for _, f := range c.fates {
		switch {
		case f.stays():
			staying = append(staying, f)
		case f.arrives():
			arriving[len(staying)-1] = append(arriving[len(staying)-1], f)
		case f.action == movedOut:
			c.departures[f.old] = withInnerComments
		default:
			c.departures[f.old] = withoutComments
		}
	}
	if len(staying) == 0 {
		// The first new entry takes the place of the first old one.
		e := s.flowEntry(c.node, 0)
		s.checkNesting(c, e, e.end)
		s.replaceInFlow(e.span, e.value, s.flowEntries(c.node, arriving[-1][:1], e, style)[0])
		staying = []fate{{action: kept}}
		c.departures[0] = notLeaving
		arriving = map[int][]fate{0: arriving[-1][1:]}
	}
	if before := arriving[-1]; len(before) > 0 {
		s.insertBefore(c, s.flowEntry(c.node, staying[0].old), before, style)
	}
	for i, f := range staying {
		// The last entry has a comma only if the last one had before.
		noTrailingComma := i == len(staying)-1 && last.comma < 0
		if f.action == kept && len(arriving[i]) == 0 && !noTrailingComma {
			continue
		}
		e := s.flowEntry(c.node, f.old)
		if f.action == changed {
			s.changeInFlow(e, f, style)
		}
		if hole, found := s.file.firstHole(span{e.end, last.end}); found && noTrailingComma {
			s.refuseHole(hole)
		}
		s.insertAfter(c, e, arriving[i], noTrailingComma, style)
	}
	s.removeFromFlow(c, staying[len(staying)-1].old)
}

// checkNesting refuses a new entry beside e, at an offset that is under another condition
// or loop of a template than the collection.
func (s *splicer) checkNesting(c collection, e flowEntry, offset int) {
	if s.nestingAt(offset) != c.base {
		s.refuseCondition(e.start)
	}
}

// flowEntries returns the texts of entries that arrive beside another.
func (s *splicer) flowEntries(parent *yaml.Node, fates []fate, beside flowEntry, style flowStyle) []string {
	texts, room := make([]string, len(fates)), s.spreadBeside(beside, style)
	for i, f := range fates {
		if f.action == movedIn {
			e := s.extent(parent, f.old)
			texts[i] = s.source[e.start:e.end]
			continue
		}
		if f.key != nil {
			texts[i] = s.flowText(f.key, style, spread{}) + style.colon
		}
		texts[i] += s.flowText(restyled(f.value, f.like), style, room)
	}
	return texts
}

// separator returns what stands between an entry and a new one beside it.
func (s *splicer) separator(e flowEntry, style flowStyle) string {
	if s.startsLine(e.start) && (e.comma < 0 || s.endsLine(s.endWithComma(e))) {
		return "," + s.newline + s.indentation(e.start)
	}
	return style.comma
}

func (s *splicer) insertBefore(c collection, e flowEntry, fates []fate, style flowStyle) {
	s.checkNesting(c, e, e.start)
	separator := s.separator(e, style)
	if separator == style.comma {
		s.patch(e.start, e.start, strings.Join(s.flowEntries(c.node, fates, e, style), separator)+separator)
		return
	}
	at := s.commentsAboveInFlow(c.node, e)
	s.patch(at, at, s.flowLines(c, fates, e, false, style))
}

// commentsAboveInFlow returns the start of the comments above an entry that starts its line.
func (s *splicer) commentsAboveInFlow(n *yaml.Node, e flowEntry) int {
	return s.commentsAbove(e.start, max(s.offset(n), s.floor(n, e.index)))
}

// ownsLines reports whether no other entry or bracket is on the lines of an entry.
func (s *splicer) ownsLines(e flowEntry) bool {
	return s.startsLine(e.start) && s.endsLine(s.endWithComma(e)) && e.comma < s.endWithComma(e)
}

// flowLines returns entries that arrive beside another, each on lines of its own. If
// noTrailingComma is set, the last has no comma.
func (s *splicer) flowLines(c collection, fates []fate, beside flowEntry, noTrailingComma bool, style flowStyle) string {
	var lines strings.Builder
	for i, text := range s.flowEntries(c.node, fates, beside, style) {
		before, after := s.indentation(beside.start), s.newline
		if f := fates[i]; f.action == movedIn && s.ownsLines(s.flowEntry(c.node, f.old)) {
			e := s.flowEntry(c.node, f.old)
			before, after = s.source[s.commentsAboveInFlow(c.node, e):e.start], s.source[s.endWithComma(e):s.nextLine(e.end)]
			c.departures[f.old] = withAllComments
		}
		if i < len(fates)-1 || !noTrailingComma {
			text += ","
		}
		lines.WriteString(before + text + after)
	}
	return lines.String()
}

// insertAfter puts entries after e, and sees to the commas. If noTrailingComma is set, the last of
// them all must have none.
func (s *splicer) insertAfter(c collection, e flowEntry, fates []fate, noTrailingComma bool, style flowStyle) {
	if len(fates) > 0 {
		s.checkNesting(c, e, e.end)
	}
	if len(fates) > 0 && s.ownsLines(e) {
		// The comment at the end of the entry's line stays with it.
		if e.comma < 0 {
			s.patch(e.end, e.end, s.blankBeforeComma(e)+",")
		}
		at := s.nextLine(e.end)
		s.patch(at, at, s.flowLines(c, fates, e, noTrailingComma, style))
		return
	}
	if len(fates) > 0 {
		separator := s.separator(e, style)
		s.patch(e.end, e.end, s.blankBeforeComma(e)+separator+strings.Join(s.flowEntries(c.node, fates, e, style), separator))
	}
	if noTrailingComma && e.comma >= 0 {
		s.patch(e.comma, e.comma+1, "")
	}
}

// blankBeforeComma returns a blank for a key with a colon and no value, since "a:," would be read as one word.
func (s *splicer) blankBeforeComma(e flowEntry) string {
	if e.key != nil && !e.bare && e.head == e.end {
		return " "
	}
	return ""
}

// removeFromFlow takes out the entries that leave, each with the comma after it.
func (s *splicer) removeFromFlow(c collection, lastStaying int) {
	for i := 0; i < len(c.departures); i++ {
		if c.departures[i] == notLeaving {
			continue
		}
		e := s.flowEntry(c.node, i)
		if c.departures[i] == withAllComments {
			s.patch(s.commentsAboveInFlow(c.node, e), s.nextLine(e.end), "")
			continue
		}
		// Neighbours on one line go together.
		gone, comments := e.span, s.leftComments(c, e)
		for i+1 < len(c.departures) && c.departures[i+1] != notLeaving && e.comma < s.endWithComma(e) && !s.endsLine(s.endWithComma(e)) {
			i++
			e = s.flowEntry(c.node, i)
			comments = append(comments, s.leftComments(c, e)...)
		}
		gone.end = s.endWithComma(e)
		if e.comma >= gone.end {
			s.patch(e.comma, e.comma+1, "")
		}
		switch starts, ends := s.startsLine(gone.start), s.endsLine(gone.end); {
		case starts && ends:
			comments = append(comments, s.drop(span{gone.end, s.nextLine(gone.end)})...)
			s.patch(s.lineStart(gone.start), s.nextLine(gone.end), s.commentLines(comments, s.indentation(gone.start)))
			continue
		case !ends && i < lastStaying:
			gone.end = s.skipBlanks(gone.end)
		case !starts:
			gone.start = s.backOverBlanks(gone.start)
		}
		s.patch(gone.start, gone.end, s.commentsInFlow(comments, gone.start))
	}
}

// leftComments returns the comments inside an entry that it does not take along.
func (s *splicer) leftComments(c collection, e flowEntry) []span {
	if c.departures[e.index] != withoutComments {
		return nil
	}
	return s.drop(e.span, e.key, e.value)
}

// commentsInFlow returns comments as text that can stand at an offset between two words in brackets.
func (s *splicer) commentsInFlow(comments []span, offset int) string {
	if len(comments) == 0 {
		return ""
	}
	indent := s.indentation(offset) + "  "
	return " " + strings.TrimLeft(s.commentLines(comments, indent), " \t") + indent
}

func (s *splicer) changeInFlow(e flowEntry, f fate, style flowStyle) {
	if s.canEnter(e.value, f.value) {
		s.enter(e.value, f, s.nestingAt(e.head), style)
		return
	}
	text := s.flowText(s.inQuotesOf(e.value, restyled(f.value, f.like)), style, s.spreadBeside(e, style))
	switch {
	case e.key != nil && e.bare:
		s.patch(e.end, e.end, style.colon+text)
	case e.head == e.end:
		if hole, found := s.file.firstHole(span{e.end, s.nextToken(e.end)}); found {
			s.refuseHole(hole)
		}
		s.patch(e.end, e.end, " "+text)
	default:
		s.replaceInFlow(span{s.offset(e.value), e.end}, e.value, text)
	}
}

// replaceInFlow puts a text in the place of a range that ends with the node old.
func (s *splicer) replaceInFlow(in span, old *yaml.Node, text string) {
	comments := s.drop(span{min(s.offset(old), in.end), in.end}, old)
	if len(comments) > 0 && strings.ContainsAny(text[:1], "[{") {
		text = text[:1] + s.commentsInFlow(comments, in.start) + text[1:]
	} else {
		text = s.commentsInFlow(comments, in.start) + text
	}
	s.patch(in.start, in.end, text)
}

package document

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	blockScalar = yaml.LiteralStyle | yaml.FoldedStyle
	quoted      = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle
)

// layout finds the bytes of a file's nodes, of which the parser tells only the first.
type layout struct {
	file *File
	// source is the content, with a line break at its end even if the file has none.
	source string
	// marks is source as the parser took it, byte for byte. A placeholder is letters, a
	// line of placeholders alone is a comment, and every line ends in LF.
	marks    string
	newline  string
	nestings []nesting
	// offsets has the starts of the nodes that are visited out of order.
	offsets map[*yaml.Node]int
}

var oddBreaks = strings.NewReplacer("\r\n", "\r\n", "\r", "\n", "\u0085", "\r\n", "\u2028", "\r\r\n", "\u2029", "\r\r\n")

func newLayout(f *File) layout {
	l := layout{file: f, source: f.content.String(), newline: f.newline(), nestings: f.nestings()}
	if f.lacksFinalNewline() {
		l.source += l.newline
	}
	l.marks = l.source
	if len(f.placeholders) > 0 {
		masked := []byte(l.source)
		for _, p := range f.placeholders {
			for i := p.start; i < p.end; i++ {
				masked[i] = 'x'
			}
		}
		for _, start := range f.holeStarts {
			masked[start] = '#'
		}
		l.marks = string(masked)
	}
	if f.hasOddBreaks() {
		l.marks = oddBreaks.Replace(l.marks)
	}
	return l
}

// newline returns the line break of the file's first line.
func (f *File) newline() string {
	first, _, hasLF := strings.Cut(f.content.String(), "\n")
	switch {
	case hasLF && strings.HasSuffix(first, "\r"):
		return "\r\n"
	case !hasLF && !f.JSON && strings.Contains(first, "\r"):
		return "\r"
	}
	return "\n"
}

func (f *File) lacksFinalNewline() bool {
	s := f.content.String()
	return !strings.HasSuffix(s, "\n") && (f.JSON || !strings.HasSuffix(s, "\r"))
}

// offset returns where a node starts.
func (l *layout) offset(n *yaml.Node) int {
	if offset, known := l.offsets[n]; known {
		return offset
	}
	return l.file.offset(n)
}

// locateAll finds the starts of all nodes of a tree in one pass. To jump between them on a
// long line would count its columns again each time.
func (l *layout) locateAll(n *yaml.Node) {
	if l.offsets == nil {
		l.offsets = map[*yaml.Node]int{}
	}
	l.offsets[n] = l.offset(n)
	for _, child := range n.Content {
		l.locateAll(child)
	}
}

// at returns the mark at an offset, or 0 outside the text.
func (l *layout) at(offset int) byte {
	if offset < 0 || offset >= len(l.marks) {
		return 0
	}
	return l.marks[offset]
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func isBreak(c byte) bool { return c == '\n' || c == '\r' }

func isSpace(c byte) bool { return isBlank(c) || isBreak(c) }

func (l *layout) skipBlanks(offset int) int {
	for isBlank(l.at(offset)) {
		offset++
	}
	return offset
}

func (l *layout) backOverBlanks(offset int) int {
	for isBlank(l.at(offset - 1)) {
		offset--
	}
	return offset
}

// nextToken passes over white space and comments.
func (l *layout) nextToken(offset int) int {
	for {
		switch c := l.at(offset); {
		case isSpace(c):
			offset++
		case c == '#':
			offset = l.nextLine(offset)
		default:
			return offset
		}
	}
}

// lineStart returns the start of the line that holds an offset, past any byte order mark.
func (l *layout) lineStart(offset int) int {
	start := strings.LastIndexByte(l.marks[:offset], '\n') + 1
	if start == 0 && strings.HasPrefix(l.marks[:offset], bom) {
		return len(bom)
	}
	return start
}

// nextLine returns the start of the line after the one that holds an offset.
func (l *layout) nextLine(offset int) int {
	offset = min(offset, len(l.marks))
	return offset + strings.IndexByte(l.marks[offset:], '\n') + 1
}

// lineEnd returns the offset of the break that ends the line.
func (l *layout) lineEnd(offset int) int {
	return offset + len(strings.TrimRight(l.marks[offset:l.nextLine(offset)], "\r\n"))
}

// startsLine reports whether only indentation stands before an offset.
func (l *layout) startsLine(offset int) bool {
	offset = l.backOverBlanks(offset)
	return offset == 0 || l.at(offset-1) == '\n' || l.marks[:offset] == bom
}

// endsLine reports whether at most a comment stands after an offset.
func (l *layout) endsLine(offset int) bool {
	c := l.at(l.skipBlanks(offset))
	return isBreak(c) || c == '#'
}

func (l *layout) isOneLine(start, end int) bool { return !strings.Contains(l.marks[start:end], "\n") }

// properties returns where the anchor and the tag of a node end, and where the rest of
// it starts.
func (l *layout) properties(n *yaml.Node) (end, body int) {
	end = l.offset(n)
	body = end
	// The properties of a mapping's first key start where the mapping does.
	own := func() bool { return !IsMapping(n) || len(n.Content) == 0 || body < l.offset(n.Content[0]) }
	anchor, tag := n.Anchor != "", true
	for own() {
		switch {
		case anchor && l.at(body) == '&':
			anchor, end = false, body+1+len(n.Anchor)
		case tag && l.at(body) == '!' && (n.Style&yaml.TaggedStyle != 0 || !isEmpty(n)):
			tag, end = false, body+strings.IndexAny(l.marks[body:], " \t\r\n")
		default:
			return end, body
		}
		body = l.nextToken(end)
	}
	return end, body
}

// isEmpty reports whether a node has no text but its properties.
func isEmpty(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style&(quoted|blockScalar) == 0
}

// isAbsent reports whether a node has no text at all.
func isAbsent(n *yaml.Node) bool { return isEmpty(n) && n.Anchor == "" && n.Style == 0 }

func isFlow(n *yaml.Node) bool { return n.Style&yaml.FlowStyle != 0 }

// hasBrackets tells a flow collection from the pair in [a: b], which has none of its own.
func (l *layout) hasBrackets(n *yaml.Node) bool {
	if !isFlow(n) {
		return false
	}
	_, body := l.properties(n)
	return IsSequence(n) || l.at(body) == '{' && (len(n.Content) == 0 || body < l.offset(n.Content[0]))
}

// end returns the offset after a node's last byte. A block scalar ends before its last line break.
func (l *layout) end(n *yaml.Node) int {
	if n.Kind == yaml.AliasNode {
		return l.offset(n) + len("*") + len(n.Value)
	}
	end, body := l.properties(n)
	switch {
	case isEmpty(n):
		return end
	case n.Style&quoted != 0:
		return body + quotedLength(l.marks[body:])
	case n.Style&blockScalar != 0:
		return l.blockScalarEnd(body, n.Value)
	case n.Kind == yaml.ScalarNode:
		return l.spellingEnd(body, n.Value)
	case len(n.Content) == 0:
		return min(l.nextToken(body+1)+1, len(l.marks))
	}
	bracketed := l.hasBrackets(n)
	end = l.entryEnd(n, entries(n)-1)
	if !bracketed {
		return end
	}
	closer := l.nextToken(end)
	if l.at(closer) == ',' {
		closer = l.nextToken(closer + 1)
	}
	return min(closer+1, len(l.marks))
}

// quotedLength returns the length of the scalar in quotes that s starts with.
func quotedLength(s string) int {
	for i := 1; i < len(s); i++ {
		switch quote := s[0]; {
		case quote == '"' && s[i] == '\\', quote == '\'' && strings.HasPrefix(s[i:], "''"):
			i++
		case s[i] == quote:
			return i + 1
		}
	}
	return len(s)
}

// spellingEnd returns the end of the text that spells a value with no escapes. The two
// differ only in their white space.
func (l *layout) spellingEnd(offset int, value string) int {
	for value != "" && offset < len(l.source) {
		switch {
		case l.source[offset] == value[0]:
			offset, value = offset+1, value[1:]
		case isSpace(l.marks[offset]):
			offset++
		default:
			value = value[1:]
		}
	}
	return offset
}

func (l *layout) blockScalarEnd(header int, value string) int {
	words := strings.TrimRight(value, " \t\n")
	// The value's last lines may be blank.
	rest := value[len(words):]
	blankLines := strings.Count(strings.TrimSuffix(rest, "\n"), "\n")
	last := header
	if words != "" {
		last = l.spellingEnd(l.nextLine(header), words) - 1
	} else if rest != "" {
		blankLines++
	}
	for ; blankLines > 0 && l.nextLine(last) < len(l.marks); blankLines-- {
		last = l.nextLine(last)
	}
	return l.lineEnd(last)
}

// extent is where an entry of a mapping or a sequence stands.
type extent struct {
	span
	key, value *yaml.Node
	// head is the offset after the entry's colon or dash. If it has none, bare is set,
	// and head is the end of the key or the start of the item.
	head int
	bare bool
}

func (l *layout) extent(n *yaml.Node, i int) extent {
	var e extent
	e.key, e.value = entry(n, i)
	switch {
	case e.key != nil:
		e.start = l.offset(e.key)
		if mark := l.backOverBlanks(e.start) - 1; l.at(mark) == '?' {
			e.start = mark
		}
		e.head, e.bare = l.colon(e.key)
	case isFlow(n):
		e.start = l.offset(e.value)
		e.head, e.bare = e.start, true
	case i == 0:
		_, e.start = l.properties(n)
		e.head = e.start + 1
	default:
		e.start = l.nextToken(l.entryEnd(n, i-1))
		e.head = e.start + 1
	}
	e.end = l.entryEnd(n, i)
	return e
}

// colon returns the offset after the colon of a key, or the key's end if that is missing.
func (l *layout) colon(key *yaml.Node) (after int, missing bool) {
	end := l.end(key)
	if next := l.nextToken(end); l.at(next) == ':' {
		return next + 1, false
	}
	return end, true
}

func (l *layout) entryEnd(n *yaml.Node, i int) int {
	key, value := entry(n, i)
	switch {
	case l.file.JSON && IsNull(value):
		return l.offset(value) + len("null")
	case key != nil && isAbsent(value):
		end, _ := l.colon(key)
		return end
	}
	return l.end(value)
}

// lastLeaf returns the node whose text ends that of n. It does not enter flow collections.
func lastLeaf(n *yaml.Node) *yaml.Node {
	for len(n.Content) > 0 && !isFlow(n) {
		n = n.Content[len(n.Content)-1]
	}
	return n
}

// comments returns the comments in a range that holds nothing else but the nodes, which
// may be nil, and punctuation. A line of placeholders alone counts as a comment.
func (l *layout) comments(in span, nodes ...*yaml.Node) []span {
	if !strings.Contains(l.marks[in.start:in.end], "#") {
		return nil
	}
	var found []span
	done := in.start
	searchTo := func(end int) {
		for ; done < end; done++ {
			if l.marks[done] == '#' {
				found = append(found, span{done, l.lineEnd(done)})
				done = l.lineEnd(done) - 1
			}
		}
	}
	var walk func(nodes []*yaml.Node)
	walk = func(nodes []*yaml.Node) {
		for _, n := range nodes {
			switch {
			case n == nil, isEmpty(n):
			case n.Kind == yaml.ScalarNode:
				_, body := l.properties(n)
				if n.Style&blockScalar != 0 {
					body = l.lineEnd(body)
				}
				searchTo(min(body, in.end))
				done = max(done, l.end(n))
			default:
				walk(n.Content)
			}
		}
	}
	walk(nodes)
	searchTo(in.end)
	return found
}

// commentsAbove returns the start of the comment lines that stand directly above the start of an
// entry, and below floor.
func (l *layout) commentsAbove(start, floor int) int {
	line := l.lineStart(start)
	for line > floor && l.at(line-1) == '\n' {
		previous := l.lineStart(line - 1)
		first := l.skipBlanks(previous)
		if previous < floor || l.at(first) != '#' || l.file.isHole(first) || first-previous > start-l.lineStart(start) {
			break
		}
		line = previous
	}
	return line
}

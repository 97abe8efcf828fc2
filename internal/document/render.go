package document

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/placeholder"
)

// longestSimpleKey is the length above which a key is written after a question mark.
const longestSimpleKey = 128

// blockWriter writes new nodes in block style, as [Encode] would. It expands aliases and
// merge keys, and writes no anchors or comments, so its text means the same anywhere.
type blockWriter struct {
	strings.Builder
	*splicer
	// next is the offset of the line that follows the text, or -1 if that is not known.
	next int
	// column is that of the entries.
	column int
}

// blockWriter returns a writer for entries at a column, which go before the line at next.
func (s *splicer) blockWriter(next, column int) *blockWriter {
	return &blockWriter{splicer: s, next: next, column: column}
}

// allowsLiteral reports whether a block scalar may be written. It would take the lines
// below for its own if they were indented further.
func (w *blockWriter) allowsLiteral() bool {
	if w.next < 0 {
		return false
	}
	for line := w.next; line < len(w.marks); line = w.nextLine(line) {
		first := w.skipBlanks(line)
		if first-line > w.column {
			return false
		}
		if !isBreak(w.at(first)) {
			break
		}
	}
	return true
}

// rootLines returns a whole document, which goes before the line at next.
func (s *splicer) rootLines(root *yaml.Node, next int) string {
	if isOneValue(root) {
		return s.flowText(root, plainFlow, spread{}) + s.newline
	}
	w := s.blockWriter(next, 0)
	w.entries(root, "")
	return w.String()
}

// entries writes the lines of a collection, less the indentation of the first.
func (w *blockWriter) entries(n *yaml.Node, indent string) {
	for i, pair := range pairsOrItems(n) {
		if i > 0 {
			w.WriteString(indent)
		}
		w.entry(pair.Key, pair.Value, indent, " ")
	}
}

// entry writes a pair, or an item if the key is nil. gap is the blanks after an item's dash.
func (w *blockWriter) entry(key, value *yaml.Node, indent, gap string) {
	if key == nil {
		w.WriteString("-")
		w.value(value, indent, gap)
		return
	}
	name := w.word(key, false)
	if len(key.Value) > longestSimpleKey || len(name) > 4*longestSimpleKey {
		w.needsParse = true
		name = "? " + name + w.newline + indent
	}
	w.WriteString(name + ":")
	w.value(value, indent, "")
}

// value writes what follows a colon, or what follows a dash if gap is not empty.
func (w *blockWriter) value(n *yaml.Node, indent, gap string) {
	blank := gap
	if gap == "" {
		blank = " "
	}
	switch {
	case isEmpty(n) && IsNull(n):
		w.needsParse = true
		w.WriteString(w.newline)
	case n.Kind == yaml.ScalarNode && wantsLiteral(n) && w.allowsLiteral():
		w.literal(n, indent, blank)
	case isOneValue(n):
		w.WriteString(blank)
		w.WriteString(w.word(n, false))
		w.WriteString(w.newline)
	case gap == "":
		w.WriteString(w.newline + indent + "  ")
		w.entries(n, indent+"  ")
	default:
		w.WriteString(gap)
		w.entries(n, indent+" "+gap)
	}
}

// literal writes a literal block scalar.
func (w *blockWriter) literal(n *yaml.Node, indent, blank string) {
	w.needsParse = true
	words, hasBreak := strings.CutSuffix(n.Value, "\n")
	w.WriteString(blank + "|")
	if isSpace(words[0]) {
		w.WriteString("2")
	}
	if !hasBreak {
		w.WriteString("-")
	}
	w.WriteString(w.newline)
	w.WriteString(w.indentedLines(words, indent+"  "))
}

// indentedLines returns the body of a literal block scalar. An empty line is not indented.
func (s *splicer) indentedLines(value, indent string) string {
	var lines strings.Builder
	for line := range strings.SplitSeq(value, "\n") {
		if line != "" {
			lines.WriteString(indent + line)
		}
		lines.WriteString(s.newline)
	}
	return lines.String()
}

// wantsLiteral reports whether a scalar is best written as a block, and can be.
func wantsLiteral(n *yaml.Node) bool {
	if n.Style&blockScalar == 0 && (n.Style != 0 || !strings.Contains(n.Value, "\n")) {
		return false
	}
	words := strings.TrimSuffix(n.Value, "\n")
	// On a line of its own, a placeholder could stand for anything.
	for p := range placeholder.All(words) {
		if p.End-p.Start == len(words) {
			return false
		}
	}
	return n.ShortTag() == stringTag && words != "" && !isSpace(words[len(words)-1]) && isPrintable(words)
}

var plainFlow = flowStyle{colon: ": ", comma: ", "}

// word returns a node on one line.
func (s *splicer) word(n *yaml.Node, inFlow bool) string {
	if n.Kind == yaml.ScalarNode {
		return s.scalar(n, inFlow)
	}
	return s.flowText(n, plainFlow, spread{})
}

// flowText returns a node as it is written between brackets.
func (s *splicer) flowText(n *yaml.Node, style flowStyle, room spread) string {
	var out strings.Builder
	s.writeFlow(&out, n, style, room)
	return out.String()
}

func (s *splicer) writeFlow(out *strings.Builder, n *yaml.Node, style flowStyle, room spread) {
	switch {
	case n.Kind == yaml.ScalarNode && style.json:
		out.WriteString(s.jsonScalar(n))
		return
	case n.Kind == yaml.ScalarNode:
		out.WriteString(s.scalar(n, true))
		return
	}
	opener, closer := "[", "]"
	if IsMapping(n) {
		opener, closer = "{", "}"
	}
	inner, separator := room, style.comma
	all := pairsOrItems(n)
	if room.lines && len(all) > 0 {
		inner.indent += style.unit
		opener += s.newline + inner.indent
		separator = "," + s.newline + inner.indent
		closer = s.newline + room.indent + closer
	}
	out.WriteString(opener)
	for i, pair := range all {
		if i > 0 {
			out.WriteString(separator)
		}
		if pair.Key != nil {
			s.writeFlow(out, pair.Key, style, spread{})
			out.WriteString(style.colon)
		}
		s.writeFlow(out, pair.Value, style, inner)
	}
	out.WriteString(closer)
}

// pairsOrItems returns the pairs of a mapping, or the items of a sequence with no keys.
func pairsOrItems(n *yaml.Node) []Pair {
	all := Pairs(n)
	for _, item := range Items(n) {
		all = append(all, Pair{Value: item})
	}
	return all
}

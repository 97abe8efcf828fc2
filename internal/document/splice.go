package document

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
)

var errNoLines = errors.New("the field has no lines of its own")

// splicer edits a file by replacing as few lines as it can. It counts lines from
// 1, and a range of lines ends before its limit.
type splicer struct {
	*File
	// flow allows it to go into JSON and KYAML that has an entry on each line.
	flow    bool
	patches []patch
}

// patch is the text that takes the place of some lines.
type patch struct {
	start, limit int
	text         string
}

var commaBeforeEnd = regexp.MustCompile(`,(\r?\n\s*[}\]])`)

func (e *Editor) splice(flow bool) way {
	return func([]*yaml.Node) (string, bool, error) {
		s := &splicer{File: e.file, flow: flow}
		for _, doc := range e.changes.children {
			if !doc.matters {
				continue
			}
			if doc.at == nil || !s.canEnter(doc, e.top.Content[doc.at[0]]) {
				return "", false, errNoLines
			}
			root := e.top.Content[doc.at[0]]
			if err := s.enter(doc, root, s.documentEnd(root)); err != nil {
				return "", false, err
			}
		}
		slices.SortStableFunc(s.patches, func(a, b patch) int { return cmp.Or(a.start-b.start, a.limit-b.limit) })
		out, err := s.patched()
		if flow && (s.JSON || isJSONLike(s.Roots[0])) {
			out = commaBeforeEnd.ReplaceAllString(out, "$1")
		}
		return out, err == nil && !flow && s.isCertain(e.changes.children[0]), err
	}
}

func (s *splicer) lines(start, limit int) string {
	return s.content.String()[s.lineStart(start):s.lineStart(max(start, limit))]
}

func (s *splicer) line(n int) string { return s.lines(n, n+1) }

func (s *splicer) end() int {
	s.lineStart(1)
	return len(s.starts)
}

func (s *splicer) documentEnd(root *yaml.Node) int {
	limit := head(root, entries(root)-1).Line + 1
	for limit < s.end() && !isDocumentMarker(s.line(limit)) {
		limit++
	}
	return limit
}

// patched returns the file with the patches.
func (s *splicer) patched() (string, error) {
	var out strings.Builder
	out.Grow(s.content.Len() + len(s.patches[0].text))
	// Lines are joined only in the file's usual way, so an odd break must lie below them all.
	if above := s.lines(1, s.patches[len(s.patches)-1].limit); s.hasOddBreaks() && (&File{content: text.Plain(above)}).hasOddBreaks() {
		return "", errNoLines
	}
	if s.patches[0].start == 1 && strings.HasPrefix(s.content.String(), bom) {
		out.WriteString(bom)
	}
	start := 1
	for _, p := range s.patches {
		if p.start < start || p.limit < p.start || p.limit > s.end() {
			return "", errNoLines
		}
		out.WriteString(s.lines(start, p.start))
		if p.start > 1 && out.Len() > 0 && !strings.HasSuffix(out.String(), "\n") {
			out.WriteString(s.newline())
		}
		out.WriteString(p.text)
		start = p.limit
	}
	out.WriteString(s.lines(start, s.end()))
	return out.String(), nil
}

// canEnter reports whether the change can be made to single entries of old.
func (s *splicer) canEnter(c *change, old *yaml.Node) bool {
	if c.replaces || entries(old) == 0 || entries(c.result) == 0 || old.Kind != c.result.Kind {
		return false
	}
	if isFlow(old) {
		first := head(old, 0)
		return s.flow && IsMapping(old) && first.Line > old.Line
	}
	// The first key of a list's item shares its line with the dash.
	first := c.byStep[step(old, 0)]
	return first == nil || first.result != nil || s.prefix(old, 0) == ""
}

// enter patches the entries of old, whose lines end before limit.
func (s *splicer) enter(c *change, old *yaml.Node, limit int) error {
	count, indent := entries(old), s.indent(old)
	if isFlow(old) {
		closer := head(old, count-1).Line + 1
		for closer < limit && (s.isOutside(closer, indent) || leadingBlanks(s.line(closer)) >= indent) {
			closer++
		}
		limit = closer
	}
	next := func(i int) int {
		if i+1 < count {
			return head(old, i+1).Line
		}
		return limit
	}
	// end leaves out the blank lines and the comments that stand before the next entry.
	end := func(i int) int {
		n := next(i)
		for n > head(old, i).Line+1 && s.isOutside(n-1, indent) {
			n--
		}
		return n
	}

	var added []patch
	last, deleted := count-1, map[int]bool{}
	for _, child := range c.children {
		switch {
		case !child.matters:
		case len(child.at) > 1:
			return errNoLines
		case child.at == nil:
			// A new entry follows the last one that has not been deleted before it.
			for last > 0 && deleted[last] {
				last--
			}
			field, err := s.encode(old, child)
			if err != nil {
				return err
			}
			added = append(added, patch{end(last), end(last), s.indented(field, indent, "")})
		default:
			i := child.at[0]
			key, value := entry(old, i)
			if deleted[i] = child.result == nil; s.canEnter(child, value) {
				if err := s.enter(child, value, next(i)); err != nil {
					return err
				}
				continue
			}
			field, err := s.encode(old, child)
			if err != nil {
				return err
			}
			start := head(old, i).Line
			comments := lostComments(s.lines(start, end(i)), []*yaml.Node{cmp.Or(key, value), value}, field)
			s.patches = append(s.patches, patch{start, end(i), s.indented(comments, indent, "") + s.indented(field, indent, s.prefix(old, i))})
		}
	}
	if len(added) > 0 && isFlow(old) {
		s.addComma(added[0].start - 1)
	}
	s.patches = append(s.patches, added...)
	return nil
}

// addComma ends a line of JSON in a comma, unless a patch has put one there.
func (s *splicer) addComma(line int) {
	body := strings.TrimRight(s.line(line), " \t\r\n")
	if !strings.HasSuffix(body, ",") && !slices.ContainsFunc(s.patches, func(p patch) bool { return p.start <= line && line < p.limit }) {
		s.patches = append(s.patches, patch{line, line + 1, body + "," + s.newline()})
	}
}

// encode returns the lines of a changed entry of parent, without indentation.
func (s *splicer) encode(parent *yaml.Node, c *change) (string, error) {
	if c.result == nil {
		return "", nil
	}
	value := withoutFooter(c.result)
	if isFlow(parent) && isJSONLike(parent) {
		out, err := encodeJSON(value)
		return `"` + c.step + `": ` + strings.TrimSpace(out) + ",\n", err
	}
	holder := Sequence(value)
	if IsMapping(parent) {
		holder = Field(c.step, value)
	}
	if !isFlow(parent) {
		out, err := Encode(holder)
		return string(out), err
	}
	holder.Style = yaml.FlowStyle
	out, err := Encode(holder)
	return strings.TrimSuffix(strings.TrimPrefix(string(out), "{"), "}\n") + ",\n", err
}

// indented returns the lines as the file needs them. A prefix replaces the first
// line's indentation.
func (s *splicer) indented(lines string, indent int, prefix string) string {
	var out strings.Builder
	blanks, newline := strings.Repeat(" ", indent), s.newline()
	for line := range strings.Lines(lines) {
		out.WriteString(cmp.Or(prefix, blanks) + strings.TrimSuffix(line, "\n") + newline)
		prefix = ""
	}
	return out.String()
}

// indent returns the column, from 0, of the keys or dashes of n.
func (s *splicer) indent(n *yaml.Node) int {
	if IsMapping(n) {
		return n.Content[0].Column - 1
	}
	return leadingBlanks(s.line(n.Content[0].Line))
}

// prefix returns the dashes of outer lists that stand before an entry on its line.
func (s *splicer) prefix(n *yaml.Node, i int) string {
	line := s.line(head(n, i).Line)
	if before := line[:min(s.indent(n), len(line))]; strings.Contains(before, "-") {
		return before
	}
	return ""
}

// isCertain reports whether the edit is the most common one, whose result need not
// be parsed again: simple text goes into one top-level field. Such fields start in
// the first column, and affect each other only through an anchor, or a scalar whose
// last lines look like comments or blank lines. FuzzSet holds it to the parser.
func (s *splicer) isCertain(doc *change) bool {
	if len(s.patches) != 1 || len(s.Roots) != 1 || len(doc.children) != 1 || s.anchors || len(s.Holes) > 0 ||
		s.hasOddBreaks() || strings.Contains(s.content.String(), "\t") {
		return false
	}
	root, field := s.Roots[0], doc.children[0]
	at := entries(root)
	if field.at != nil {
		at = field.at[0]
	}
	if !IsMapping(root) || at == 0 || !field.replaces || field.result != nil && !isSimple(field.result) {
		return false
	}
	for i := at - 1; i < min(at+2, entries(root)); i++ {
		if head(root, i).Column != 1 {
			return false
		}
	}
	_, above := entry(root, at-1)
	for len(above.Content) > 0 {
		above = above.Content[len(above.Content)-1]
	}
	return above.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 && !strings.Contains(above.Value, "#")
}

// isSimple reports whether a tree is new, and its scalars have only the characters
// of labels.
func isSimple(n *yaml.Node) bool {
	const characters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./"
	return n.Line == 0 && strings.Trim(n.Value, characters) == "" && !slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return !isSimple(child) })
}

// head returns the first node of an entry.
func head(n *yaml.Node, i int) *yaml.Node { return cmp.Or(entry(n, i)) }

func isFlow(n *yaml.Node) bool { return n.Style&yaml.FlowStyle != 0 }

// isJSONLike tells JSON from KYAML, whose keys have no quotes.
func isJSONLike(n *yaml.Node) bool {
	return isFlow(n) && entries(n) > 0 && n.Content[0].Style == yaml.DoubleQuotedStyle
}

func isDocumentMarker(line string) bool {
	return (strings.HasPrefix(line, "---") || strings.HasPrefix(line, "...")) && (len(line) == 3 || line[3] <= ' ')
}

// isOutside reports whether a line at the end of a field is blank, a comment that is
// not indented under the field, or a placeholder that belongs to an outer mapping.
func (s *splicer) isOutside(number, indent int) bool {
	line := s.line(number)
	n := leadingBlanks(line)
	return n == len(line) || line[n] == '#' && n <= indent || len(s.Holes) > 0 && n < indent && placeholder.In(line)
}

func leadingBlanks(line string) int { return len(line) - len(strings.TrimLeft(line, " \t\r\n")) }

package document

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var errNoLines = errors.New("the field has no lines of its own")

// splice turns the text of the block mapping old into that of want, which
// differs from it only at path, by replacing as few lines as it can.
func splice(data []byte, old, want *yaml.Node, path []string) ([]byte, error) {
	lines := slices.Collect(strings.Lines(string(data)))
	if !isBlock(old) || old.Line > len(lines) {
		return nil, errNoLines
	}
	// limit is the index of the first line after the mapping being edited.
	limit := len(lines)
	if i := slices.IndexFunc(lines[old.Line:], isDocumentMarker); i >= 0 {
		limit = old.Line + i
	}
	at := positions(old, path[0])
	for len(path) > 1 && len(at) == 1 && isBlock(old.Content[at[0]+1]) && isBlock(Get(want, path[0])) {
		limit = nextKeyLine(old, at[0], limit)
		old, want, path = old.Content[at[0]+1], Get(want, path[0]), path[1:]
		at = positions(old, path[0])
	}

	// The field goes where its key is, or else after the last pair.
	indent := old.Content[0].Column - 1
	start := limit
	var replaced []*yaml.Node
	if len(at) > 0 {
		start, limit = old.Content[at[0]].Line-1, nextKeyLine(old, at[0], limit)
		replaced = old.Content[at[0] : at[0]+2]
	}
	if start > limit || limit > len(lines) {
		return nil, errNoLines
	}
	for limit > old.Line && isOutside(lines[limit-1], indent) {
		limit--
	}
	start = min(start, limit)

	var field string
	if value := Get(want, path[0]); value != nil {
		text, err := Encode(Field(path[0], withoutFooter(value)))
		if err != nil {
			return nil, err
		}
		field = string(text)
	}
	field = lostComments(lines[start:limit], replaced, field) + field
	return join(lines[:start], field, indent, lines[limit:], strings.HasSuffix(lines[0], "\r\n")), nil
}

func join(before []string, field string, indent int, after []string, crlf bool) []byte {
	newline := "\n"
	if crlf {
		newline = "\r\n"
	}
	out := []byte(strings.Join(before, ""))
	if len(out) > 0 && out[len(out)-1] != '\n' {
		out = append(out, newline...)
	}
	for line := range strings.Lines(field) {
		out = append(out, strings.Repeat(" ", indent)+strings.TrimSuffix(line, "\n")+newline...)
	}
	return append(out, strings.Join(after, "")...)
}

func isBlock(n *yaml.Node) bool {
	return IsMapping(n) && n.Style&yaml.FlowStyle == 0 && len(n.Content) > 0
}

func isDocumentMarker(line string) bool {
	words := strings.Fields(line)
	return len(words) > 0 && line[0] == words[0][0] && (words[0] == "---" || words[0] == "...")
}

// isOutside reports whether a line at the end of a field is blank, or a comment
// that is not indented under the field.
func isOutside(line string, indent int) bool {
	text := strings.TrimLeft(line, " \t\r\n")
	return text == "" || text[0] == '#' && len(line)-len(text) <= indent
}

// nextKeyLine returns the index of the line of the key after the i'th node of
// the mapping, or limit if there is none.
func nextKeyLine(mapping *yaml.Node, i, limit int) int {
	if i+2 < len(mapping.Content) {
		return mapping.Content[i+2].Line - 1
	}
	return limit
}

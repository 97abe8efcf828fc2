package eval

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/nodemark/nodemark/internal/text"
)

// A resource is inert if its value has only what its text spells out, and answers of providers. Here a reference
// to a resource is always unknown, so one that is inert and that the caller does not want need not be parsed.
// In generated files, parsing those is most of the work.

// parseWithoutInert is [parse] for a file of a module, less each inert resource of which mayMatter says no.
func parseWithoutInert(content text.Text, mayMatter func(block string) bool) *File {
	source := blankInert(content.String(), mayMatter)
	f := parseSource(content, source, false)
	if string(source) == content.String() {
		return f
	}
	// What looked like a resource may have been lines of a heredoc, or a nested block.
	isChanged := func(b *hclsyntax.Block) bool {
		start, end := b.Range().Start.Byte, b.Range().End.Byte
		return string(source[start:end]) != content.String()[start:end]
	}
	if f.body == nil || slices.ContainsFunc(f.body.Blocks, isChanged) {
		return parse(content, false)
	}
	return f
}

// blankInert returns the source of a file with spaces in the place of each inert resource of which mayMatter
// says no. It finds only those that are laid out as terraform fmt does.
func blankInert(content string, mayMatter func(block string) bool) []byte {
	source := []byte(content)
	start, offset := -1, 0
	for line := range strings.Lines(content) {
		switch trimmed := strings.TrimRight(line, "\r\n"); {
		case strings.HasPrefix(trimmed, `resource "`) && strings.HasSuffix(trimmed, "{"):
			start = offset
		case trimmed == "}" && start >= 0:
			if block := content[start : offset+1]; isInert(block) && !mayMatter(block) {
				copy(source[start:], bytes.Repeat([]byte(" "), len(block)))
			}
			start = -1
		case trimmed != "" && trimmed[0] != ' ' && trimmed[0] != '\t':
			start = -1
		}
		offset += len(line)
	}
	return source
}

// neverInert has the signs of a value that its text does not spell out, and of text that [isOneBlock] cannot follow.
var neverInert = []string{
	"var.", "local.", "module.", "data.", "path.", " .", "\t.", // References, in which a blank may stand before the dot.
	"(", `\`, "%{", // Calls, escapes and directives.
	"<<", "/*", "*/", // Heredocs and comments of several lines.
}

func isInert(block string) bool {
	has := func(sign string) bool { return strings.Contains(block, sign) }
	return !slices.ContainsFunc(neverInert, has) && !mayInterpolateText(block) && isOneBlock(block)
}

// mayInterpolateText reports whether a "${…}" may give text of the block's own: a literal, or a variable of for or for_each.
func mayInterpolateText(block string) bool {
	_, rest, found := strings.Cut(block, "${")
	if found && strings.Contains(block, "for") {
		return true
	}
	for found {
		inside, after, _ := strings.Cut(rest, "}")
		if strings.ContainsAny(inside, "\"{#/\n") {
			return true
		}
		_, rest, found = strings.Cut(after, "${")
	}
	return false
}

// isOneBlock reports whether the last byte of a text is the brace that closes its first one. Each of its
// strings must end at the next quote.
func isOneBlock(s string) bool {
	depth := 0
	for s != "" {
		first := s[0]
		s = s[1:]
		switch {
		case first == '"':
			_, s, _ = strings.Cut(s, `"`)
		case first == '#', first == '/' && strings.HasPrefix(s, "/"):
			_, s, _ = strings.Cut(s, "\n")
		case first == '{':
			depth++
		case first == '}' && depth == 1:
			return s == ""
		case first == '}':
			depth--
		}
	}
	return false
}

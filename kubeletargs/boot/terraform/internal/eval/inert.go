package eval

import (
	"bytes"
	"slices"
	"strings"
)

// computes has what a block holds if its value may have more than its own text, or if a brace at
// the start of a line may not be its end.
var computes = []string{"var.", "local.", "module.", "data.", "(", "<<", "/*"}

// blankInert returns the source of a file with spaces in the place of each resource that is only constants
// and answers of providers, and of which mayMatter says no. Nothing can refer to such a block's value, and
// in generated files to parse those is most of the work. It knows only the layout of terraform fmt.
func blankInert(content string, mayMatter func(block string) bool) []byte {
	source := []byte(content)
	start, offset := -1, 0
	for line := range strings.Lines(content) {
		offset += len(line)
		switch trimmed := strings.TrimRight(line, "\r\n"); {
		case strings.HasPrefix(trimmed, `resource "`) && strings.HasSuffix(trimmed, "{"):
			start = offset - len(line)
		case trimmed == "}" && start >= 0:
			if block := content[start:offset]; isInert(block) && !mayMatter(block) {
				copy(source[start:], bytes.Repeat([]byte(" "), len(block)-len(line)+1))
			}
			start = -1
		case trimmed != "" && trimmed[0] != ' ' && trimmed[0] != '\t':
			start = -1
		}
	}
	return source
}

func isInert(block string) bool {
	isBalanced := strings.Count(block, "{") == strings.Count(block, "}")
	return isBalanced && !slices.ContainsFunc(computes, func(word string) bool { return strings.Contains(block, word) })
}

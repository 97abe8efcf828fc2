package eks

import (
	"regexp"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/text"
)

const powerShellValue = `('(?:[^']|'')*'|"(?:[^"` + "`" + `]|""|` + "`" + `.)*"|[^\s;|]+)`

var (
	windowsOption = regexp.MustCompile(`(?is)\s-KubeletExtraArgs(?::|\s|` + "`" + `\r?\n)+` + powerShellValue)
	// windowsAssignment matches $name = value and $name += value, perhaps after a type.
	windowsAssignment = regexp.MustCompile(`(?ms)^[ \t]*(?:\[\w+\])?(\$\w+)[ \t]*(\+?)=[ \t]*` + powerShellValue + `([^\n]*)`)
	windowsEscape     = regexp.MustCompile("(?s)`(.)|\"(\")")
	// commentOrString also matches a string on one line, since a "<#" in one starts no comment.
	commentOrString = regexp.MustCompile(`(?s)<#.*?#>|#[^\n]*|'[^'\n]*'|"[^"\n]*"`)
)

// findWindowsCalls returns a Node for each call of Start-EKSBootstrap.ps1 that passes flags.
// It is no interpreter of PowerShell: it reads a string, or a variable that is set once to one.
func findWindowsCalls(m *machine.View) (nodes []machine.Judged) {
	for f := range m.Holding(WindowsName) {
		s := f.Content.String()
		if !m.Mentions.HasOpen(f.Content) && !f.Has("KubeletExtraArgs") || isManifest(m, f) {
			continue
		}
		code := blankBlockComments(s)
		comments, blocks := mention.NewCommentFinder(code), blockCounter{code: code}
		variables := windowsVariables(f.Content, code)
		for _, at := range windowsOption.FindAllStringSubmatchIndex(s, limit.MaxNodes+1) {
			dash, value := at[0]+1, f.Content.Slice(at[2], at[3])
			if inBlockComment := code[dash] != '-'; inBlockComment {
				m.Mentions.MarkUsed(value)
				continue
			}
			if comments.InComment(dash) || m.Limits.Refused() {
				continue
			}
			n := m.NewNode("eks-windows", f.Content.Slice(dash, at[2]))
			n.Windows = true
			if blocks.depthAt(dash) > 0 {
				n.Doubt(machine.Unresolved(value.Place(), "this call is inside a block of PowerShell, which may not run", "check that it does"))
			}
			if assigned, ok := variables[strings.ToLower(strings.Trim(value.String(), `"`))]; ok && assigned.Len() > 0 {
				value = assigned
			}
			in := Invocation(scriptWords(n, splitWindows, windowsString(value)), true)
			nodes = append(nodes, n.Finish(n.Kubelet(in)))
		}
	}
	return nodes
}

// blankBlockComments returns a script with a space for each byte of its <# comments #>, but for
// their line breaks.
func blankBlockComments(script string) string {
	code := []byte(script)
	for _, at := range commentOrString.FindAllStringIndex(script, -1) {
		if script[at[0]] != '<' {
			continue
		}
		for i := at[0]; i < at[1]; i++ {
			if code[i] != '\n' {
				code[i] = ' '
			}
		}
	}
	return string(code)
}

// A blockCounter counts the braces that are open at offsets of a script, in rising order.
type blockCounter struct {
	code          string
	offset, depth int
}

func (b *blockCounter) depthAt(offset int) int {
	passed := b.code[b.offset:offset]
	b.depth += strings.Count(passed, "{") - strings.Count(passed, "}")
	b.offset = offset
	return b.depth
}

// isManifest reports whether a file is a manifest, whose strings become machines of their own.
func isManifest(m *machine.View, f *machine.File) bool {
	if strings.HasPrefix(f.FirstLine(), "<") {
		return false
	}
	roots := m.YAML(f, document.Kubernetes).Roots
	return len(roots) > 0 && document.IsMapping(roots[0])
}

// windowsVariables returns the value of each variable that the script sets once, at its top
// level and to a string alone. Any other that it sets is empty. The code is what
// [blankBlockComments] makes of the script.
func windowsVariables(script text.Text, code string) map[string]text.Text {
	variables, blocks := map[string]text.Text{}, blockCounter{code: code}
	for _, at := range windowsAssignment.FindAllStringSubmatchIndex(code, -1) {
		depth := blocks.depthAt(at[0])
		name, rest := strings.ToLower(code[at[2]:at[3]]), strings.TrimSpace(code[at[8]:at[9]])
		_, again := variables[name]
		appends := at[4] < at[5]
		isStringAlone := strings.ContainsAny(code[at[6]:at[6]+1], `'"`) && (rest == "" || rest[0] == '#')
		variables[name] = text.Text{}
		if !again && depth == 0 && !appends && isStringAlone {
			variables[name] = script.Slice(at[6], at[7])
		}
	}
	return variables
}

// windowsString takes the quotes and escapes out of a string. Its variables stay as
// placeholders, and so does an expression in place of it.
func windowsString(literal text.Text) text.Text {
	s := literal.String()
	switch {
	case len(s) > 1 && s[0] == '\'':
		return text.Align(strings.ReplaceAll(s[1:len(s)-1], "''", "'"), literal.From(1))
	case len(s) > 1 && s[0] == '"':
		return text.Align(windowsEscape.ReplaceAllString(s[1:len(s)-1], "$1$2"), literal.From(1))
	case s[0] == '(' || s[0] == '@':
		return text.At(literal.Place(), "$(…)")
	}
	return literal
}

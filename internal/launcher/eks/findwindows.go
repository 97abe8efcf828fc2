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
)

// findWindowsCalls returns a Node for each call of Start-EKSBootstrap.ps1 that passes flags.
// It is no interpreter of PowerShell: it reads a string, or a variable that is set once to one.
func findWindowsCalls(m *machine.View) (nodes []machine.Judged) {
	for f := range m.Holding("EKSBootstrap") {
		s := f.Content.String()
		if !m.Mentions.HasOpen(f.Content) && !f.Has("KubeletExtraArgs") || isManifest(m, f) {
			continue
		}
		comments, depth, done := mention.NewCommentFinder(s), 0, 0
		variables := windowsVariables(f.Content)
		for _, at := range windowsOption.FindAllStringSubmatchIndex(s, limit.MaxNodes+1) {
			before := s[done:at[0]]
			depth += strings.Count(before, "{") - strings.Count(before, "}")
			done = at[0]
			value := f.Content.Slice(at[2], at[3])
			if strings.LastIndex(before, "<#") > strings.LastIndex(before, "#>") {
				m.Mentions.MarkUsed(value)
				continue
			}
			if comments.InComment(at[0]+1) || m.Limits.Refused() {
				continue
			}
			n := m.NewNode("eks-windows", f.Content.Slice(at[0]+1, at[2]))
			n.Windows = true
			if depth > 0 {
				n.Doubt(machine.Unresolved(value.Place(), "this call is inside a block of PowerShell, which may not run", "check that it does"))
			}
			if assigned, ok := variables[strings.ToLower(strings.Trim(value.String(), `"`))]; ok && assigned.Len() > 0 {
				value = assigned
			}
			in := Invocation(scriptWords(n, Windows, windowsString(value)), true)
			nodes = append(nodes, n.Finish(n.Kubelet(in)))
		}
	}
	return nodes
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
// level and to a string alone. Any other that it sets is empty.
func windowsVariables(script text.Text) map[string]text.Text {
	variables, s := map[string]text.Text{}, script.String()
	depth, done := 0, 0
	for _, at := range windowsAssignment.FindAllStringSubmatchIndex(s, -1) {
		depth += strings.Count(s[done:at[0]], "{") - strings.Count(s[done:at[0]], "}")
		done = at[0]
		name, rest := strings.ToLower(s[at[2]:at[3]]), strings.TrimSpace(s[at[8]:at[9]])
		_, again := variables[name]
		appends := at[4] < at[5]
		isStringAlone := strings.ContainsAny(s[at[6]:at[6]+1], `'"`) && (rest == "" || rest[0] == '#')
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

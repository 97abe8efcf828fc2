package eks

import (
	"regexp"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/text"
)

const powerShellValue = `('(?:[^']|'')*'|"(?:[^"` + "`" + `]|""|` + "`" + `.)*"|[^\s;|]+)`

var (
	windowsOption = regexp.MustCompile(`(?is)\s-KubeletExtraArgs(?::|\s|` + "`" + `\r?\n)+` + powerShellValue)
	// windowsAssignment matches, in a shape, $name = and $name +=, perhaps with a scope. If a string alone follows, it matches that too.
	windowsAssignment = regexp.MustCompile(`(?m)\$(\w+:)?(\w+)[ \t]*(\+?)=(?:[ \t]*((?:'x*')+|(?:"x*")+)[ \t\r]*(?:;|$))?`)
	windowsEscape     = regexp.MustCompile("(?s)`(.)|\"(\")")
)

// findWindowsCalls returns a Node for each call of Start-EKSBootstrap.ps1 that passes flags.
// It is no interpreter of PowerShell: it reads a string, or a variable that is set once to one.
func findWindowsCalls(m *machine.View) (nodes []machine.Judged) {
	for f := range m.Holding(WindowsName) {
		if !m.Mentions.HasOpen(f.Content) && !f.Has("KubeletExtraArgs") || isManifest(m, f) {
			continue
		}
		shape := PowerShellShape(f.Content.String())
		blocks, variables := blockCounter{shape: shape}, windowsVariables(f.Content, shape)
		for _, at := range windowsOption.FindAllStringSubmatchIndex(dropComments(m, f.Content), limit.MaxNodes+1) {
			if m.Limits.Refused() {
				break
			}
			dash, value := at[0]+1, f.Content.Slice(at[2], at[3])
			n := m.NewNode("eks-windows", f.Content.Slice(dash, at[2]))
			n.Windows = true
			if isInString := shape[dash] != '-'; isInString || blocks.depthAt(dash) > 0 {
				n.Doubt(machine.Unresolved(value.Place(), "this call is inside a block or a string of PowerShell, which may not run", "check that it does"))
			}
			if v := variables[strings.ToLower(strings.Trim(value.String(), `"`))]; v.value.Len() > 0 && v.offset < dash {
				value = v.value
			}
			in := Invocation(scriptWords(n, splitWindows, windowsString(value)), true)
			nodes = append(nodes, n.Finish(n.Kubelet(in)))
		}
	}
	return nodes
}

// dropComments accounts for the mentions in the comments of a script, and returns it with blanks in their place.
func dropComments(m *machine.View, script text.Text) string {
	s := script.String()
	code := []byte(s)
	for _, at := range powerShellToken.FindAllStringIndex(s, -1) {
		if start, end := at[0], at[1]; isComment(s[start:end]) {
			m.Mentions.MarkUsed(script.Slice(start, end))
			copy(code[start:], strings.Repeat(" ", end-start))
		}
	}
	return string(code)
}

// A blockCounter counts the braces that are open at offsets of a script, in rising order.
type blockCounter struct {
	shape         string
	offset, depth int
}

func (b *blockCounter) depthAt(offset int) int {
	passed := b.shape[b.offset:offset]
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

// A windowsVariable has a value if the script sets it once, at its top level and to a string alone.
type windowsVariable struct {
	value text.Text
	// offset is where it is set.
	offset int
}

// windowsVariables returns each variable that a script sets, by its name in small letters. The shape is its [PowerShellShape].
func windowsVariables(script text.Text, shape string) map[string]windowsVariable {
	variables, blocks := map[string]windowsVariable{}, blockCounter{shape: shape}
	for _, at := range windowsAssignment.FindAllStringSubmatchIndex(shape, -1) {
		name := "$" + strings.ToLower(shape[at[4]:at[5]])
		_, again := variables[name]
		hasScope, appends, isStringAlone := at[2] >= 0, at[6] < at[7], at[8] >= 0
		variables[name] = windowsVariable{}
		if !again && blocks.depthAt(at[0]) == 0 && !hasScope && !appends && isStringAlone {
			variables[name] = windowsVariable{script.Slice(at[8], at[9]), at[0]}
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

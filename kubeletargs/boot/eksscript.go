package boot

import (
	"regexp"
	"strings"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/launcher/eks"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

const (
	extraArgsOption = "--kubelet-extra-args"
	eksConfig       = "/etc/kubernetes/kubelet/kubelet-config.json"
)

// launchBootstrapScript gives a Node for each call of the bootstrap.sh of EKS.
func launchBootstrapScript(m *machine) {
	for _, c := range m.commands {
		if _, has := c.flag(extraArgsOption); c.name() != "bootstrap.sh" || !has && c.path(c.words[0]) != "/etc/eks/bootstrap.sh" {
			continue
		}
		n := m.nodeOf("eks-bootstrap", c)
		in := eks.Invocation(n.scriptWords(eks.Bootstrap, n.bootstrapArgument(c)), true)
		if f := m.file(eksConfig); f != nil {
			in.Layers = n.config(f)
		}
		external := n.kubelet(in)
		n.finish(func(v version.Minor) outcome {
			if v.Supports(version.EKSExternalCloud) {
				return external(v)
			}
			inTree := in
			inTree.Args = in.Args[1:]
			return n.kubelet(inTree)(v)
		})
	}
}

// bootstrapArgument returns the text that the script takes for the kubelet's flags. Each of
// its options has the next word as its value, and it passes over any word that it does not know.
func (n *node) bootstrapArgument(c *command) text.Text {
	argument, _ := c.env.get(extraArgs)
	named := false
	for i := 1; i < len(c.words); i++ {
		switch word := c.words[i].String(); {
		case word == extraArgsOption && i+1 < len(c.words):
			n.m.lose(argument, "bootstrap.sh takes only the last "+extraArgsOption+", and "+extraArgs+" only without one", "join them")
			i++
			argument = c.words[i]
		case strings.HasPrefix(word, extraArgsOption+"="):
			n.m.lose(c.words[i], "bootstrap.sh knows "+extraArgsOption+" only as a word of its own", `write a space in place of the "="`)
		case strings.HasPrefix(word, "-"):
			// A lone flag of the kubelet is no option of the script, and takes no value.
			end := i + 1
			if !strings.Contains(word, "=") && end < len(c.words) && c.words[end].String() != extraArgsOption {
				end++
			}
			for _, stray := range c.words[i:end] {
				n.m.lose(stray, "it is not in the value of "+extraArgsOption+", and bootstrap.sh passes over it", "put all of the kubelet's flags between one pair of quotes")
			}
			i = end - 1
		case named && placeholder.In(word):
			n.add(unresolved(c.words[i].Place(), "an argument of bootstrap.sh is a placeholder, which may stand for "+extraArgsOption, "give its value"))
		default:
			named = true // It is the cluster's name.
		}
	}
	return argument
}

// scriptWords returns the words that a script makes of its argument.
func (n *node) scriptWords(script eks.Script, argument text.Text) []text.Text {
	if !n.m.within(&n.m.counts.steps, argument.Len()/2, argument) {
		return nil
	}
	words, faults := script(argument, true)
	for _, f := range faults {
		n.m.lose(argument, f.Cause, f.Remedy)
	}
	return n.m.maskEach(words)
}

// maskEach keeps the commands in the words' placeholders, which may be secret, out of findings.
func (m *machine) maskEach(words []text.Text) []text.Text {
	for i, word := range words {
		words[i] = m.mask(word)
	}
	return words
}

const powerShellValue = `('(?:[^']|'')*'|"(?:[^"` + "`" + `]|""|` + "`" + `.)*"|[^\s;|]+)`

var (
	windowsOption = regexp.MustCompile(`(?is)\s-KubeletExtraArgs(?::|\s|` + "`" + `\r?\n)+` + powerShellValue)
	// windowsAssignment matches $name = value and $name += value, perhaps after a type.
	windowsAssignment = regexp.MustCompile(`(?ms)^[ \t]*(?:\[\w+\])?(\$\w+)[ \t]*(\+?)=[ \t]*` + powerShellValue + `([^\n]*)`)
	windowsEscape     = regexp.MustCompile("(?s)`(.)|\"(\")")
)

// launchWindowsScript gives a Node for each call of Start-EKSBootstrap.ps1 that passes flags.
// It is no interpreter of PowerShell: it reads a string, or a variable that is set once to one.
func launchWindowsScript(m *machine) {
	for f := range m.holding("EKSBootstrap") {
		s := f.content.String()
		if !m.hasOpen(f.content) && !f.has("KubeletExtraArgs") || m.yamlHolds(f) {
			continue
		}
		comments, depth, done := commentFinder{s: s}, 0, 0
		variables := windowsVariables(f.content)
		for _, at := range windowsOption.FindAllStringSubmatchIndex(s, m.counts.nodes.limit+1) {
			before := s[done:at[0]]
			depth, done = depth+strings.Count(before, "{")-strings.Count(before, "}"), at[0]
			value := f.content.Slice(at[2], at[3])
			if strings.LastIndex(before, "<#") > strings.LastIndex(before, "#>") {
				m.settle(value)
				continue
			} else if comments.has(at[0]+1) || m.refusal != nil {
				continue
			}
			n := m.node("eks-windows", f.content.Slice(at[0]+1, at[2]))
			if n.windows = true; depth > 0 {
				m.conditional.Add(value)
			}
			if assigned, ok := variables[strings.ToLower(strings.Trim(value.String(), `"`))]; ok && assigned.Len() > 0 {
				value = assigned
			}
			n.finish(n.kubelet(eks.Invocation(n.scriptWords(eks.Windows, windowsString(value)), true)))
		}
	}
}

// yamlHolds reports whether a file is a manifest, whose strings become machines of their own.
func (m *machine) yamlHolds(f *file) bool {
	if strings.HasPrefix(f.firstLine(), "<") {
		return false
	}
	roots := m.yaml(f, document.Kubernetes).Roots
	return len(roots) > 0 && document.IsMapping(roots[0])
}

// windowsVariables returns the value of each variable that the script sets once, at its top
// level and to a string alone. Any other that it sets is empty.
func windowsVariables(script text.Text) map[string]text.Text {
	variables, s := map[string]text.Text{}, script.String()
	depth, done := 0, 0
	for _, at := range windowsAssignment.FindAllStringSubmatchIndex(s, -1) {
		depth, done = depth+strings.Count(s[done:at[0]], "{")-strings.Count(s[done:at[0]], "}"), at[0]
		name, rest := strings.ToLower(s[at[2]:at[3]]), strings.TrimSpace(s[at[8]:at[9]])
		_, again := variables[name]
		if variables[name] = (text.Text{}); !again && depth == 0 && at[4] == at[5] && strings.ContainsAny(s[at[6]:at[6]+1], `'"`) && (rest == "" || rest[0] == '#') {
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

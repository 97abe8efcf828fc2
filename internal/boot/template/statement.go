package template

import (
	"regexp"
	"slices"
	"strings"
)

// A statement is the kind of an [action].
type statement int

const (
	// replaces only puts its value, which may be empty, in the place of its text.
	replaces statement = iota
	opensIf
	// opensScope is a condition under which names mean other things.
	opensScope
	opensLoop
	// opensDefinition starts text that is not written where it stands.
	opensDefinition
	opensElse
	closes
	assigns
	fails
)

var (
	keyword = regexp.MustCompile(`^(?:\{\{|\{%|%\{)[-~+]?\s*(/\*|!|\$\w+\s*:?=|[#/]?[a-z]+\b)(\s*[-~]?\s*(?:\}|%\})|[.|(\s]|)`)
	// statements has the keywords of Go's templates, of Jinja, of Terraform and of Handlebars.
	statements = map[string]statement{
		"if": opensIf, "#if": opensIf, "#unless": opensScope, "with": opensScope, "#with": opensScope, "block": opensScope,
		"range": opensLoop, "for": opensLoop, "#each": opensLoop, "define": opensDefinition, "macro": opensDefinition,
		"else": opensElse, "elif": opensElse,
		"end": closes, "endif": closes, "endfor": closes, "endwith": closes, "endblock": closes, "endmacro": closes, "endset": closes,
		"/if": closes, "/unless": closes, "/with": closes, "/each": closes,
		"set": assigns, "raw": replaces, "endraw": replaces, "import": replaces, "from": replaces, "do": replaces, "/*": replaces, "!": replaces,
		"fail": fails,
	}
	// jinjaOnly has the keywords that are the names of functions in Helm.
	jinjaOnly = []string{"set", "raw", "import", "from", "do", "macro"}
	// endMarks matches what follows the expression of a statement.
	endMarks = regexp.MustCompile(`\s*[-~+]?(?:\}\}|%\}|\})$`)
)

// opensBlock reports whether the statement starts a [block], which another must close.
func (s statement) opensBlock() bool {
	return s == opensIf || s == opensScope || s == opensLoop || s == opensDefinition
}

// statementOf returns the kind of a statement, and what follows its keyword.
func statementOf(spelling string) (kind statement, test string, ok bool) {
	if spelling[0] == '$' {
		return 0, "", false
	}
	m := keyword.FindStringSubmatchIndex(spelling)
	if m == nil {
		return 0, "", false
	}
	word, next, isGo := spelling[m[2]:m[3]], spelling[m[4]:m[5]], strings.HasPrefix(spelling, "{{")
	kind, ok = statements[word]
	switch {
	case word[0] == '$':
		return assigns, strings.TrimRight(word, " \t:="), true
	case word == "/*" || word == "!":
		return replaces, "", true
	case !ok || next == "." || next == "|" || isGo && slices.Contains(jinjaOnly, word):
		return 0, "", false
	case isGo && strings.HasSuffix(next, "}") && kind != opensElse && kind != closes:
		return 0, "", false // It is a variable that has a keyword's name.
	}
	test = strings.TrimSpace(endMarks.ReplaceAllString(spelling[m[3]:], ""))
	switch name, _, hasValue := strings.Cut(test, "="); {
	case kind == assigns && !hasValue:
		return opensDefinition, "", true
	case kind == assigns:
		test = strings.TrimSpace(name)
	case word == "else":
		test = strings.TrimPrefix(test, "if ")
	}
	return kind, test, true
}

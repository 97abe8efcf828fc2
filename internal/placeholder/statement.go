package placeholder

import "regexp"

// Statement is the part that a placeholder plays in a condition or a loop of a template.
type Statement int

// The parts. A placeholder that only stands for a value is [NoStatement].
const (
	NoStatement Statement = iota
	// Opens starts a block, as {{ if x }}, {% for x in y %} and %{ if x } do.
	Opens
	// Divides ends one arm of a block and starts the next.
	Divides
	// Closes ends a block.
	Closes
)

// keyword has a group for each of Opens, Divides and Closes, whose number is that constant.
var keyword = regexp.MustCompile(`^(?:\{\{|\{%|%\{)[-~+]?\s*(?:(if|for|range|with|define|block)|(else|elif)|(end|endif|endfor|endwith|endblock))\b`)

// StatementOf returns the part that a placeholder with this spelling plays.
func StatementOf(spelling string) Statement {
	for part, word := range keyword.FindStringSubmatch(spelling) {
		if part > 0 && word != "" {
			return Statement(part)
		}
	}
	return NoStatement
}

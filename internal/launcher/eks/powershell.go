package eks

import (
	"regexp"
	"strings"
)

// powerShellToken matches a comment, a string, or a sign that starts neither where it stands.
// What is never closed reaches to the end, so that no search for an end is repeated.
var powerShellToken = regexp.MustCompile("(?s)" + strings.Join([]string{
	`<#.*?(?:#>|\z)`, `#[^\r\n]*`, // Comments.
	`@'[ \t\r]*\n(?:'@|.*?(?:\n'@|\z))`, `@"[ \t\r]*\n(?:"@|.*?(?:\n"@|\z))`, // Here-strings.
	`'[^']*'`, "\"(?:`.|[^\"`])*\"", // Strings. One with a doubled quote is two in a row.
	"`\r\n", "`.", `[\w/.:-]#+`, // Escapes, and a mark inside a word.
}, "|"))

// isComment is false for one that is never closed, which must not hide what follows it.
func isComment(token string) bool {
	return token[0] == '#' || token[0] == '<' && strings.HasSuffix(token, "#>")
}

// PowerShellShape returns a script of the same length in which only commands are left. Each comment and each
// escaped line break is blanks. Each escape and each string is x's, though a string keeps its first and last byte.
func PowerShellShape(script string) string {
	return powerShellToken.ReplaceAllStringFunc(script, func(token string) string {
		switch first := token[:1]; {
		case isComment(token), first == "`" && strings.HasSuffix(token, "\n"):
			return strings.Repeat(" ", len(token))
		case first == "`", first == "<":
			return strings.Repeat("x", len(token))
		case first == "'", first == `"`, first == "@":
			return first + strings.Repeat("x", len(token)-2) + first
		}
		return token
	})
}

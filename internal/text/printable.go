package text

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// logCommands defuses the commands that GitHub Actions and Azure Pipelines obey
// anywhere in a line of a log.
var logCommands = strings.NewReplacer("##[", `##\x5b`, "##vso[", `##vso\x5b`)

// Printable returns s as one line that does nothing in a terminal or a CI log. Line
// breaks, escape sequences, invisible characters and bytes that are not UTF-8 are
// written as in a Go string. A second call changes nothing.
func Printable(s string) string {
	if strings.ContainsFunc(s, isUnprintable) {
		s = escapeUnprintable(s)
	}
	if strings.Contains(s, "##") {
		s = logCommands.Replace(s)
	}
	// GitHub Actions also obeys a line that starts with two colons.
	if strings.HasPrefix(strings.TrimLeft(s, " "), "::") {
		s = strings.Replace(s, ":", `\x3a`, 1)
	}
	return s
}

func isUnprintable(r rune) bool { return r == utf8.RuneError || !strconv.IsPrint(r) }

func escapeUnprintable(s string) string {
	var escaped strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		character := s[:size]
		if isUnprintable(r) {
			character = strings.Trim(strconv.Quote(character), `"`)
		}
		escaped.WriteString(character)
		s = s[size:]
	}
	return escaped.String()
}

// printableName returns the name of a file as it is, or quoted if [Printable] would
// change it. A name with a quote is quoted too, so that no two names look the same,
// and so is a lone colon, which the colon after a place would make two.
func printableName(name string) string {
	if Printable(name) == name && !strings.Contains(name, `"`) && strings.TrimLeft(name, " ") != ":" {
		return name
	}
	return Printable(strconv.Quote(name))
}

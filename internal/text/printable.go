package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// logCommands defuses the commands that GitHub Actions and Azure Pipelines obey
// anywhere in a line of a log.
var logCommands = strings.NewReplacer("##[", `##\u005b`, "##vso[", `##vso\u005b`)

// Printable returns s as one line that does nothing in a terminal or a CI log. Line
// breaks, escape sequences, invisible characters and bytes that are not UTF-8 are
// escaped. A line of JSON keeps its value, and a second call changes nothing.
func Printable(s string) string {
	if strings.ContainsFunc(s, isUnprintable) {
		s = escapeUnprintable(s)
	}
	if strings.Contains(s, "##") {
		s = logCommands.Replace(s)
	}
	// GitHub Actions also obeys a line that starts with two colons.
	if strings.HasPrefix(strings.TrimLeft(s, " "), "::") {
		s = strings.Replace(s, ":", `\u003a`, 1)
	}
	return s
}

func isUnprintable(r rune) bool { return r == utf8.RuneError || !strconv.IsPrint(r) }

func escapeUnprintable(s string) string {
	var escaped strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r < ' ', r == utf8.RuneError: // JSON has no raw control character and no bad byte.
			escaped.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		case strconv.IsPrint(r):
			escaped.WriteRune(r)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&escaped, `\u%04x`, unit)
			}
		}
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

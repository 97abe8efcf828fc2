package main

import (
	"strings"
)

// A gitignore has the patterns of one such file.
type gitignore []gitignoreLine

type gitignoreLine struct {
	pattern
	isNegated bool
}

// Git has no alternatives in braces. The first pairs keep what is escaped already.
var escapeBraces = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, `{`, `\{`, `}`, `\}`)

// parseGitignore passes over a line that is no pattern, as git does.
func parseGitignore(content string) (lines gitignore) {
	for line := range strings.Lines(strings.TrimPrefix(content, "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		glob := strings.TrimRight(line, " ")
		if strings.HasSuffix(glob, `\`) && glob != line {
			glob += " "
		}
		glob, isNegated := strings.CutPrefix(glob, "!")
		if p, isValid := newPattern(escapeBraces.Replace(glob)); isValid && !strings.HasPrefix(line, "#") {
			lines = append(lines, gitignoreLine{p, isNegated})
		}
	}
	return lines
}

// decide returns what the last line that matches a path says, if one does.
func (g gitignore) decide(file string, isDir bool) (isIgnored, isDecided bool) {
	for i := len(g) - 1; i >= 0; i-- {
		if g[i].matches(file, isDir) {
			return !g[i].isNegated, true
		}
	}
	return false, false
}

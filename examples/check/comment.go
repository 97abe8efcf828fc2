package main

import (
	"regexp"
	"strings"

	"github.com/nodemark/nodemark/kubeletargs/boot"
)

const ignoreMarker = "nodemark:ignore"

var (
	// ignoreComment matches the marker in a comment of shell, YAML, TOML, systemd, HCL, Jinja or Go's templates.
	ignoreComment = regexp.MustCompile(`(?:^|\s)(?:#+|//|/\*|;|\{#-?|\{\{-? ?/\*)\s*` + ignoreMarker + `\b:?(.*)`)
	commentLine   = regexp.MustCompile(`^\s*(?:$|#|//|/\*|;|\{#|\{\{-? ?/\*)`)
	nextCode      = regexp.MustCompile(`^\s*(,?)\s*(\w+)`)
)

// comments are the ignore comments of one file.
type comments struct {
	file string
	all  []ignore
	// statements has the number of each line's statement. That is a line of code, with the comments
	// above it and the lines that it continues on, where a shell allows no comment.
	statements []int
	// used says, of each code that a statement ignores, whether that has silenced a finding.
	used map[ignoredCode]bool
}

// An ignore is one code of a comment. The code is empty if the comment has none.
type ignore struct {
	line int
	ignoredCode
}

type ignoredCode struct {
	statement int
	code      boot.Code
}

func parseComments(file string, lines []string) *comments {
	c := &comments{file: file, used: map[ignoredCode]bool{}}
	statement := 0
	for i, line := range lines {
		c.statements = append(c.statements, statement)
		for _, code := range ignoredCodes(line) {
			each := ignore{i + 1, ignoredCode{statement, code}}
			c.all, c.used[each.ignoredCode] = append(c.all, each), false
		}
		if !commentLine.MatchString(line) && !strings.HasSuffix(line, `\`) {
			statement++
		}
	}
	return c
}

// ignoredCodes returns those of a line's comment. The rest of the comment is the reason.
func ignoredCodes(line string) (codes []boot.Code) {
	if !strings.Contains(line, ignoreMarker) {
		return nil
	}
	match := ignoreComment.FindStringSubmatch(line)
	// With an escaped line break, it is a comment of a script inside a string, as in a plan.
	if match == nil || strings.Contains(match[1], `\n`) {
		return nil
	}
	for rest := match[1]; ; {
		next := nextCode.FindStringSubmatch(rest)
		if next == nil {
			break
		}
		hasComma, word := next[1] != "", next[2]
		isMeantAsCode := len(codes) == 0 || isCode(word) || hasComma && strings.ToLower(word) != word
		if !isMeantAsCode {
			break
		}
		codes, rest = append(codes, boot.Code(word)), rest[len(next[0]):]
	}
	if len(codes) == 0 {
		return []boot.Code{""}
	}
	return codes
}

// silence reports whether a comment ignores a finding of the file.
func (c *comments) silence(f boot.Finding) bool {
	if f.Line < 1 || f.Line > len(c.statements) {
		return false
	}
	key := ignoredCode{c.statements[f.Line-1], f.Code}
	_, isIgnored := c.used[key]
	if isIgnored {
		c.used[key] = true
	}
	return isIgnored
}

// unused returns a warning for each code that has silenced nothing. A comment can silence those too.
func (c *comments) unused() (warnings []boot.Finding) {
	for _, each := range c.all {
		if c.used[each.ignoredCode] || each.code == unusedIgnore {
			continue
		}
		f := boot.Finding{Code: unusedIgnore, Severity: boot.Warning, File: c.file, Line: each.line}
		switch code := string(each.code); {
		case code == "":
			f.Cause, f.Remedy = "this comment names no code, and so silences nothing", "add the one that ends the finding"
		case !isCode(code):
			f.Cause, f.Remedy = noSuchCode(code), suggestCode(code)
		default:
			f.Cause, f.Remedy = "no finding here has the code "+code, "delete the comment, or move it to the finding's line"
		}
		f.Message = f.Cause + "; " + f.Remedy
		if !c.silence(f) {
			warnings = append(warnings, f)
		}
	}
	return warnings
}

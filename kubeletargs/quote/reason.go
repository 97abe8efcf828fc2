package quote

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// A reason is why an argument or a text is refused: the cause, a semicolon and
// the way out.
type reason string

func (r reason) Error() string { return string(r) }

// The reasons that several formats share.
const (
	errNUL           reason = "no program can receive a NUL byte in an argument; remove it"
	errInvalidUTF8   reason = "invalid UTF-8; convert it to UTF-8"
	errUnclosedQuote reason = "this quote is never closed; close it or escape it"
	errLastEscape    reason = "this escape character has nothing to escape; remove it or double it"
	errExpansion     reason = "the value of an expansion is not known until run time; write the value, or put the word in single quotes"
	errGlob          reason = "what a pattern matches is not known until run time; put the whole word in quotes"
	errTilde         reason = "the home directory is not known until run time; write the path, or put the whole word in quotes"
	errOperator      reason = "an operator is not an argument; remove it, or put the word in quotes"
	errAfterLastLine reason = "the arguments ended with an earlier line; continue that line, or remove this one"
)

// errorInArg blames the argument at index.
func errorInArg(index int, arg string, err error) error {
	return fmt.Errorf("args[%d] %.60q: %w", index, arg, err)
}

// errorAt blames the character that starts at offset in text.
func errorAt(text string, offset int, err error) error {
	before := text[:offset]
	line := strings.Count(before, "\n") + 1
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Errorf("line %d, column %d: %w", line, column, err)
}

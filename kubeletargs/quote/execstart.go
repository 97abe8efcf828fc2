package quote

import (
	"errors"
	"strings"
)

const (
	errExecVariable  reason = "the value of a variable is not known until run time; write the value, or $$ for a dollar sign"
	errExecSemicolon reason = `a lone semicolon starts a second command; remove it, or write \;`
	errExecTooLong   reason = "here the line outgrows the 1 MiB that systemd reads; move settings to the kubelet's configuration file"
)

// maxExecStart is systemd's longest line, less room for the key and for the
// longest path of a program.
const maxExecStart = 1<<20 - len("ExecStart=") - 4096 - len(" ")

// JoinExecStart returns args as the words that follow the program in a unit's
// ExecStart= line. The text is always one line. A word of ASCII letters, digits
// and -_./:=,+@ is bare, a lone semicolon is \; and any other word is in double
// quotes, with $ and % doubled. The program must not have the prefix ":", under
// which systemd leaves $$ as it is.
//
// A list that does not fit in systemd's longest line, 1 MiB, is an error.
func JoinExecStart(args []string) (string, error) {
	return writer{word: execWord, findUnfit: findUnfit, limit: maxExecStart, tooLong: errExecTooLong}.join(args)
}

func execWord(arg string) string {
	switch {
	case madeOf(arg, inert):
		return arg
	case arg == ";":
		return `\;`
	}
	// Quotes do not stop systemd from expanding variables.
	return enclose(strings.ReplaceAll(arg, "$", "$$"), unitDoubleQuoted, unitSingleQuoted)
}

// SplitExecStart returns the arguments that systemd passes for text, the words
// that follow the program in an ExecStart= line. It reads both kinds of quote,
// escapes, continued lines and comment lines. As in systemd, a # after a word
// starts no comment, $NAME inside a word is literal, and an unknown escape
// keeps its backslash.
//
// It refuses ${NAME}, a word that is $NAME, specifiers such as %H, a second
// command and any further setting.
func SplitExecStart(text string) ([]string, error) {
	lines, err := unitLines(text, 0, true)
	if err != nil || len(lines) == 0 {
		return nil, err
	}
	for _, line := range lines[1:] {
		if len(line.bytes) > 0 {
			return nil, line.fail(0, errAfterLastLine)
		}
	}
	words, err := splitSystemdWords(lines[0], unescapeExec)
	if err != nil {
		return nil, err
	}
	var args []string
	for _, word := range words {
		arg, err := execArgument(word)
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	return args, nil
}

// unescapeExec is unescapeUnit, except that an unknown escape stands for itself.
func unescapeExec(s string) (string, int, error) {
	decoded, size, err := unescapeUnit(s)
	if errors.Is(err, errUnknownEscape) {
		return s[:2], 2, nil
	}
	return decoded, size, err
}

// execArgument does what systemd does after unquoting, in the same order.
func execArgument(word systemdWord) (string, error) {
	switch word.spelling {
	case ";":
		return "", word.fail(0, errExecSemicolon)
	case `\;`:
		return ";", nil
	}
	arg, err := resolveSpecifiers(word.excerpt)
	if err != nil {
		return "", err
	}
	if s := arg.String(); strings.HasPrefix(s, "$") && !strings.HasPrefix(s, "$$") {
		return "", arg.fail(0, errExecVariable)
	}
	if arg, err = undouble(arg, '$', "{", errExecVariable); err != nil {
		return "", err
	}
	// Escapes can spell what the text itself could not.
	if i, err := findUnfit(arg.String()); err != nil {
		return "", arg.fail(i, err)
	}
	return arg.String(), nil
}

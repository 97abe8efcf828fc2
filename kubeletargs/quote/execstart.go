package quote

import (
	"strings"

	"github.com/nodemark/nodemark/internal/systemd"
	"github.com/nodemark/nodemark/internal/text"
)

const (
	errExecVariable  reason = "the value of a variable is not known until run time; write the value, or $$ for a dollar sign"
	errExecSemicolon reason = `a lone semicolon starts a second command; remove it, or write \;`
	errExecUnfilled  reason = "systemd fills in only ${NAME} and specifiers such as %H, and no command, default or expression; " +
		"fill it in first, or set a variable in an EnvironmentFile and write ${NAME}"
	errExecTooLong reason = "here the line outgrows the 1 MiB that systemd reads; move settings to the kubelet's configuration file"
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
// In a label or taint, ${NAME} and a specifier such as %H stay as they are, and $NAME
// becomes ${NAME}, so that systemd fills them in. A command or a default is an error.
//
// A list that does not fit in systemd's longest line, 1 MiB, is an error.
func JoinExecStart(args []string) (string, error) {
	return writer{word: execWord, fill: fillInExecStart, findUnfit: findUnfit, limit: maxExecStart, tooLong: errExecTooLong}.join(args)
}

func fillInExecStart(r reference) (string, error) {
	switch {
	case r.isSpecifier(), r.isVariable() && r.hasBraces():
		return r.spelling, nil
	case r.isVariable():
		return "${" + r.inside() + "}", nil // Inside a word, systemd takes $NAME for text.
	}
	return "", errExecUnfilled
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
	r := readStrictly(text)
	lines := systemd.Lines(r.source, true, r.notice)
	if len(lines) == 0 {
		return nil, r.err
	}
	for _, line := range lines[1:] {
		if line.Len() > 0 {
			r.fail(line, errAfterLastLine)
		}
	}
	var args []string
	for _, word := range systemd.Words(lines[0], r.noticeInCommand) {
		args = append(args, r.execArgument(word))
	}
	if r.err != nil {
		return nil, r.err
	}
	return args, nil
}

// noticeInCommand lets an unknown escape stand for itself.
func (r *strictReading) noticeInCommand(o systemd.Oddity, at text.Text) {
	if o != systemd.UnknownEscape {
		r.notice(o, at)
	}
}

// execArgument does what systemd does after unquoting, in the same order.
func (r *strictReading) execArgument(word systemd.Word) string {
	switch word.Spelling.String() {
	case ";":
		r.fail(word.Text, errExecSemicolon)
	case `\;`:
		return ";"
	}
	args := systemd.Expand(systemd.Specifiers(word.Text, r.notice), func(_ string, reference text.Text) text.Text {
		r.fail(reference, errExecVariable)
		return reference
	})
	if r.err != nil {
		return ""
	}
	// Escapes can spell what the text itself could not.
	r.check(args[0], findUnfit)
	return args[0].String()
}

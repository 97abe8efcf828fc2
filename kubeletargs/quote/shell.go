package quote

import "strings"

const (
	errShellBrace     reason = "an unquoted brace may start a brace expansion or a placeholder; put the word in quotes"
	errShellSpecifier reason = "a shell does not fill in a specifier such as %H, so the kubelet would get it as text; " +
		"fill it in first, or write a variable or a command, such as $(hostname)"
	errShellCarriageReturn reason = "a shell takes a carriage return for part of a word; end lines with LF alone, or put it in quotes"
)

// shellEscapable are the characters that a backslash escapes inside double
// quotes, in a shell and in an EnvironmentFile alike.
const shellEscapable = "\"\\$`"

// JoinShell returns args as the words that follow a command's name in a POSIX
// shell. A word of ASCII letters, digits and -_./:=,+@ is bare, and any other
// is in single quotes. The text is one line unless an argument holds a newline,
// which stays inside its quotes.
//
// A word with a variable or a $(command) in a label or taint is in double quotes, so
// that the shell fills it in. A specifier such as %H is an error there, except in the
// word after --kubelet-extra-args, which the bootstrap.sh of EKS hands to systemd.
func JoinShell(args []string) (string, error) {
	return writer{word: shellWord, expandingWord: shellExpandingWord, fill: fillInShell, findUnfit: findUnfit}.join(args)
}

func fillInShell(r reference) (string, error) {
	switch {
	case r.isSpecifier():
		return "", errShellSpecifier
	case !r.isWhole():
		return "", errQuoteInPlaceholder
	}
	return r.spelling, nil
}

func shellExpandingWord(arg string) string { return enclose(arg, shellDoubleQuoted, shellSingleQuoted) }

func shellWord(arg string) string {
	if madeOf(arg, inert) {
		return arg
	}
	return enclose(arg, shellSingleQuoted, shellDoubleQuoted)
}

func shellSingleQuoted(s string) string {
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

func shellDoubleQuoted(s string) string {
	return `"` + prefixEach(s, shellEscapable, '\\') + `"`
}

// SplitShell returns the arguments that a POSIX shell passes for text, the
// words that follow a command's name. It reads both kinds of quote,
// backslashes, continued lines and comments.
//
// It refuses expansions, globs, operators and a second command. It also refuses
// what shells disagree on: an unquoted brace, $'…', and a tilde after = or :.
func SplitShell(text string) ([]string, error) {
	if i, err := findUnfit(text); err != nil {
		return nil, errorAt(text, i, err)
	}
	s := shellScanner{cursor{text: text}}
	var args []string
	for ended := false; !s.done(); {
		switch {
		case s.skip(" "), s.skip("\t"), s.skip("\\\n"):
		case s.skip("\n"):
			ended = true
		case s.at("#"):
			s.skipUntil("\n")
		case ended:
			return nil, s.fail(errAfterLastLine)
		default:
			arg, err := s.word()
			if err != nil {
				return nil, err
			}
			args = append(args, arg)
		}
	}
	return args, nil
}

type shellScanner struct{ cursor }

func (s *shellScanner) word() (string, error) {
	var word strings.Builder
	for !s.done() && !s.at(" \t\n") {
		var err error
		switch {
		case s.at("'"):
			err = s.singleQuoted(&word)
		case s.at(`"`):
			err = s.doubleQuoted(&word)
		case s.skip("\\\n"):
		case s.at(`\`):
			err = s.escaped(&word)
		default:
			err = s.bare(&word)
		}
		if err != nil {
			return "", err
		}
	}
	return word.String(), nil
}

func (s *shellScanner) bare(word *strings.Builder) error {
	switch sofar := word.String(); {
	case s.atExpansion(""):
		return s.fail(errExpansion)
	case s.at("*?["):
		return s.fail(errGlob)
	case s.at("|&;<>()"):
		return s.fail(errOperator)
	case s.at("{"):
		return s.fail(errShellBrace)
	case s.at("\r"):
		return s.fail(errShellCarriageReturn)
	case s.at("~") && (sofar == "" || strings.HasSuffix(sofar, "=") || strings.HasSuffix(sofar, ":")):
		return s.fail(errTilde)
	}
	word.WriteRune(s.next())
	return nil
}

func (s *shellScanner) escaped(word *strings.Builder) error {
	backslash := s.cursor
	s.next()
	switch {
	case s.done():
		return backslash.fail(errLastEscape)
	case s.at("\r"):
		return s.fail(errShellCarriageReturn)
	}
	word.WriteRune(s.next())
	return nil
}

func (s *shellScanner) singleQuoted(word *strings.Builder) error {
	open := s.cursor
	s.next()
	word.WriteString(s.skipUntil("'"))
	if !s.skip("'") {
		return open.fail(errUnclosedQuote)
	}
	return nil
}

func (s *shellScanner) doubleQuoted(word *strings.Builder) error {
	open := s.cursor
	s.next()
	for !s.skip(`"`) {
		switch {
		case s.done():
			return open.fail(errUnclosedQuote)
		case s.atExpansion(`"`):
			return s.fail(errExpansion)
		case s.skip("\\\n"):
			continue
		case s.at(`\`) && startsWith(s.rest()[1:], shellEscapable):
			s.next()
		}
		word.WriteRune(s.next())
	}
	return nil
}

// atExpansion reports whether an expansion may start here. A dollar sign is
// literal only before the closing quote and where every shell leaves it alone.
func (s *shellScanner) atExpansion(closing string) bool {
	after, isDollar := strings.CutPrefix(s.rest(), "$")
	if !isDollar {
		return s.at("`")
	}
	return after != "" && !startsWith(after, " \t\n,./:|)"+closing)
}

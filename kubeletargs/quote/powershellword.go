package quote

import (
	"regexp"
	"strings"
	"unicode"
)

const (
	errPowerShellAfterQuote reason = "PowerShell ends an argument at the quote that closes it; add a space, or put the whole word in one pair of quotes"
	errPowerShellDash       reason = "PowerShell may cut a word that starts with a single dash; put the whole word in quotes"
	errPowerShellMixed      reason = "PowerShell may cut a partly quoted word that starts like this; put the whole word in quotes"
	errPowerShellComma      reason = "this comma makes an array, which versions of PowerShell pass differently; put the whole word in quotes"
	errPowerShellBlank      reason = "an invisible character may or may not separate arguments; use a space, or put the word in quotes"
	errPowerShellBacktick   reason = "this backtick does not continue the line; put a space before it and nothing after it"
	errPowerShellEscape     reason = "Windows PowerShell 5.1 does not know this escape; write the character itself"
)

// A powerShellScanner reads only the words whose meaning is beyond doubt.
// PowerShell's own tokenizer has many more cases, which depend on the first
// character of a word and on the version.
type powerShellScanner struct{ cursor }

func (s *powerShellScanner) atWordEnd() bool { return s.done() || s.at(powerShellWordEnds) }

func (s *powerShellScanner) word() (string, error) {
	if !s.at(powerShellQuotes) {
		return s.bareWord()
	}
	var word strings.Builder
	switch err := s.quoted(&word); {
	case err != nil:
		return "", err
	case s.at(","):
		return "", s.fail(errPowerShellComma)
	case !s.atWordEnd():
		return "", s.fail(errPowerShellAfterQuote)
	}
	return word.String(), nil
}

// bareWord consumes a word that does not start with a quote. It may still hold
// quoted parts, but they do not stop wildcards.
func (s *powerShellScanner) bareWord() (string, error) {
	start := s.cursor
	var (
		word  strings.Builder
		comma *cursor
	)
	for !s.atWordEnd() {
		if here := s.cursor; comma == nil && s.at(",") {
			comma = &here
		}
		if err := s.bare(&word); err != nil {
			return "", err
		}
	}
	switch arg, spelling := word.String(), s.text[start.offset:s.offset]; {
	case strings.ContainsAny(arg, "*?[]"):
		return "", start.fail(errGlob)
	case strings.HasPrefix(arg, "~"):
		return "", start.fail(errTilde)
	case start.at(powerShellDashes) && !strings.HasPrefix(spelling, "--") && !madeOf(spelling, powerShellInert+powerShellDashes):
		return "", start.fail(errPowerShellDash)
	case !start.at(letters+"-/\\`") && strings.ContainsAny(spelling, powerShellQuotes+"`"):
		return "", start.fail(errPowerShellMixed)
	case comma != nil && !isPlainPowerShellList(spelling):
		return "", comma.fail(errPowerShellComma)
	}
	return word.String(), nil
}

// isPlainPowerShellList reports whether the array that spelling makes is passed
// as the one argument that it looks like.
func isPlainPowerShellList(spelling string) bool {
	for item := range strings.SplitSeq(strings.TrimPrefix(spelling, "--"), ",") {
		if !startsWith(item, letters+digits) || strings.ContainsAny(item, powerShellQuotes+"`$") {
			return false
		}
		// Before 7.3, an item that is a number is respelled: 007 becomes 7.
		if startsWith(item, digits) && !strings.Contains(item, "=") && !plainNumberOrRange.MatchString(item) {
			return false
		}
	}
	return true
}

var plainNumberOrRange = regexp.MustCompile(`^(0|[1-9][0-9]{0,8})(-[0-9]+)?$`)

func (s *powerShellScanner) bare(word *strings.Builder) error {
	switch {
	case s.at(powerShellQuotes):
		return s.quoted(word)
	case s.at("`"):
		// Only inside a word does a backtick make a blank part of it.
		if after := s.rest()[1:]; startsWith(after, "\r\n") || word.Len() == 0 && strings.IndexFunc(after, isInvisible) == 0 {
			return s.fail(errPowerShellBacktick)
		}
		return s.escaped(word)
	case s.atExpansion(""), s.at("@") && word.Len() == 0:
		return s.fail(errExpansion)
	case s.at("|&;(){}"), s.at("<>") && !strings.HasPrefix(word.String(), "--"):
		return s.fail(errOperator)
	}
	here := s.cursor
	r := s.next()
	if isInvisible(r) {
		return here.fail(errPowerShellBlank)
	}
	word.WriteRune(r)
	return nil
}

func isInvisible(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

// quoted consumes a string. Any quote of the same kind closes it, and of two
// such quotes in a row the second is literal.
func (s *powerShellScanner) quoted(word *strings.Builder) error {
	open := s.cursor
	marks, expands := powerShellSingleQuotes, s.at(powerShellDoubleQuotes)
	if expands {
		marks = powerShellDoubleQuotes
	}
	for s.next(); !s.done(); {
		switch {
		case s.at(marks):
			if s.next(); !s.at(marks) {
				return nil
			}
		case expands && s.atExpansion(marks):
			return s.fail(errExpansion)
		case expands && s.at("`"):
			if err := s.escaped(word); err != nil {
				return err
			}
			continue
		}
		word.WriteRune(s.next())
	}
	return open.fail(errUnclosedQuote)
}

func (s *powerShellScanner) escaped(word *strings.Builder) error {
	const names, values = "0abfnrtv", "\x00\a\b\f\n\r\t\v"
	backtick := s.cursor
	s.next()
	switch {
	case s.done():
		return backtick.fail(errLastEscape)
	case s.at("eu"):
		return backtick.fail(errPowerShellEscape)
	}
	r := s.next()
	if i := strings.IndexRune(names, r); i >= 0 {
		r = rune(values[i])
	}
	word.WriteRune(r)
	return nil
}

// atExpansion reports whether an expansion may start here. A dollar sign is
// literal only before a blank, a closing quote or the end.
func (s *powerShellScanner) atExpansion(closing string) bool {
	after, isDollar := strings.CutPrefix(s.rest(), "$")
	return isDollar && after != "" && !startsWith(after, powerShellWordEnds+closing)
}

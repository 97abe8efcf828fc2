package quote

import "strings"

const (
	errFileContinuedComment reason = "before version 254, systemd takes the next line for part of this comment; remove the backslash"
	errFileContinuedCRLF    reason = "systemd does not continue a line of an EnvironmentFile that ends in CRLF; end lines with LF alone"
)

// JoinEnvironmentFile returns the assignment name="…" of a systemd
// EnvironmentFile, without a line end, after which $name in ExecStart= expands
// to args. The unit must say $name: ${name} is a single argument. Inside the
// double quotes, a word of ASCII letters, digits and -_./:=,+@ is bare, and any
// other is in single quotes. The text is one line unless an argument holds a
// newline, for which the format has no escape: it stays inside its quotes.
//
// A Unicode noncharacter such as U+FFFE is an error, and so is a variable of
// 128 KiB or more, which Linux does not pass to a program.
func JoinEnvironmentFile(name string, args []string) (string, error) {
	return joinVariable(name, args, func(value string) string {
		return name + "=" + enclose(value, shellDoubleQuoted, shellSingleQuoted)
	})
}

// SplitEnvironmentFile returns what $name in ExecStart= expands to after
// systemd has read text as an EnvironmentFile. The last assignment wins. The
// file is no shell script: $OTHER is literal, a # after a value starts no
// comment, a line that begins with export is ignored, and quotes that the file
// leaves in the value, as in NAME=--a="b c", group words when $name is expanded.
//
// It is an error if name is not assigned, if a quote is left open, if the value
// is continued over CRLF, which systemd does not do, or if a comment ends in a
// backslash where versions of systemd disagree on what follows.
func SplitEnvironmentFile(name, text string) ([]string, error) {
	if !isVariableName(name) {
		return nil, errorInVariable(name, errVariableName)
	}
	if i, err := findUnfitForSystemd(text); err != nil {
		return nil, errorAt(text, i, err)
	}
	s := fileScanner{cursor{text: text}}
	var last *fileValue
	for s.skipAll(systemdBlanks); !s.done(); s.skipAll(systemdBlanks) {
		key, value, err := s.line()
		if err != nil {
			return nil, err
		}
		if key == name {
			last = value
		}
	}
	switch {
	case last == nil:
		return nil, errorInVariable(name, errVariableAbsent)
	case last.continuedCRLF != nil:
		return nil, last.continuedCRLF.fail(errFileContinuedCRLF)
	}
	return splitVariable(&last.excerpt)
}

type fileScanner struct{ cursor }

// A fileValue is the value of one assignment.
type fileValue struct {
	excerpt
	// continuedCRLF is at a backslash before a carriage return, if there is one.
	// It is harmless in the value of a variable that was not asked for.
	continuedCRLF *cursor
}

// line consumes a line that is not blank. The key is empty unless the line is
// an assignment.
func (s *fileScanner) line() (string, *fileValue, error) {
	if s.at("#;") {
		return "", nil, s.comment()
	}
	start := s.offset
	s.next() // the first character is part of the key, even an equals sign
	s.skipUntil("=\r\n")
	key := strings.TrimRight(s.text[start:s.offset], systemdBlanks)
	if !s.skip("=") {
		return "", nil, nil
	}
	value, err := s.value()
	return key, value, err
}

func (s *fileScanner) comment() error {
	if !endsInEscape(s.skipUntil("\r\n")) {
		return nil
	}
	following := s.cursor
	following.next()
	following.skipAll(" \t")
	if following.done() || following.at("#;\r\n") {
		return nil
	}
	return errorAt(s.text, s.offset-1, errFileContinuedComment)
}

// value consumes any number of quoted parts and then the rest of the line.
// Quotes are special only until the first unquoted character.
func (s *fileScanner) value() (*fileValue, error) {
	value := &fileValue{excerpt: excerpt{source: s.text}}
	for s.skipAll(" \t"); s.at(`"'`); s.skipAll(" \t") {
		if err := s.quoted(value); err != nil {
			return nil, err
		}
	}
	s.unquoted(value)
	return value, nil
}

func (s *fileScanner) quoted(value *fileValue) error {
	open := s.cursor
	mark := string(s.next())
	for !s.skip(mark) {
		if s.done() {
			return open.fail(errUnclosedQuote)
		}
		s.noteContinuedCRLF(value)
		if mark == `"` && s.at(`\`) {
			if s.skip("\\\n") {
				continue
			}
			if startsWith(s.rest()[1:], shellEscapable) {
				s.next()
			}
		}
		s.take(value)
	}
	return nil
}

func (s *fileScanner) unquoted(value *fileValue) {
	keep := len(value.bytes) // all but the unescaped blanks at the end
	for !s.done() && !s.at("\r\n") {
		blank := s.at(" \t")
		s.noteContinuedCRLF(value)
		if continued := s.skip(`\`) && (s.skip("\n") || s.skip("\r")); !continued {
			s.take(value)
		}
		if !blank {
			keep = len(value.bytes)
		}
	}
	value.excerpt = *value.slice(0, keep)
}

// take moves the next character, if there is one, into value.
func (s *fileScanner) take(value *fileValue) {
	start := s.offset
	s.next()
	value.addSource(start, s.offset)
}

func (s *fileScanner) noteContinuedCRLF(value *fileValue) {
	if value.continuedCRLF == nil && strings.HasPrefix(s.rest(), "\\\r\n") {
		here := s.cursor
		value.continuedCRLF = &here
	}
}

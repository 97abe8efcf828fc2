package shell

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/text"
)

var echoOption = regexp.MustCompile(`^-[neE]+$`)

func (s *shell) echo(words branch.Value[[]field]) {
	s.status = success
	if s.fds[stdout] == nil {
		return
	}
	isBash := s.bash
	s.write(s.fds[stdout], branch.Map(words, func(all []field) chunk {
		if len(all) == 0 {
			return chunk{}
		}
		args, options := all[1:], ""
		for len(args) > 0 && machine.IsFlag(args[0].Text) && echoOption.MatchString(args[0].String()) {
			args, options = args[1:], options+args[0].String()
		}
		line, ok := s.joinFields(args), true
		// The echo of dash interprets escapes, and whoever writes \n means that it should.
		interprets := strings.LastIndexByte(options, 'e') > strings.LastIndexByte(options, 'E')
		if interprets || !isBash && options == "" && strings.Contains(line.String(), `\n`) {
			line, ok = interpretEscapes(line, inArgument)
		}
		if !strings.Contains(options, "n") {
			line = s.concatenate(line, inPlaceOf(all[len(all)-1].Text, "\n"))
		}
		return chunk{Text: line, unknown: !ok}
	}))
}

func (s *shell) joinFields(fields []field) text.Text {
	parts := make([]text.Text, 0, 2*len(fields))
	for i, f := range fields {
		if i > 0 {
			parts = append(parts, inPlaceOf(f.Text, " "))
		}
		parts = append(parts, f.Text)
	}
	return s.concatenate(parts...)
}

func (s *shell) printf(words branch.Value[[]field]) {
	s.status = success
	assigns := func(all []field) bool { return len(all) > 1 && strings.HasPrefix(all[1].String(), "-v") }
	if !words.May(s.logic, s.when, assigns) {
		s.write(s.fds[stdout], branch.Map(rest(words), s.formatted))
		return
	}
	s.byFirstWord(rest(words), func(option field, words branch.Value[[]field]) {
		if option.String() != "-v" {
			s.unseenCode(option.Text)
			return
		}
		s.byFirstWord(rest(words), func(name field, words branch.Value[[]field]) {
			if !sh.ValidName(name.String()) {
				s.doubtVariables(name.Text)
				return
			}
			unknown := s.NewToken("$"+name.String(), name.Text)
			s.assign(name.String(), branch.Map(rest(words), func(args []field) text.Text {
				if c := s.formatted(args); !c.unknown {
					return c.Text
				}
				return unknown
			}))
		})
	})
}

// conversion matches the directives of printf that are followed, after their "%".
var conversion = regexp.MustCompile(`^(?:[%sb]|-?\d{0,2}s|[-0]?\d{0,2}d)`)

// formatted returns what printf makes of a format and its arguments.
func (s *shell) formatted(args []field) chunk {
	if len(args) > 0 && args[0].String() == "--" {
		args = args[1:]
	} else if len(args) > 0 && machine.IsFlag(args[0].Text) {
		return chunk{unknown: true}
	}
	if len(args) == 0 {
		return chunk{}
	}
	format, args := args[0], args[1:]
	// With one directive, more or fewer arguments only give more or fewer rounds.
	if hasOpen(args) && strings.Count(format.String(), "%") != 1 || format.open {
		return chunk{unknown: true}
	}
	var parts []text.Text
	for again := true; again && s.Limits.Charge(limit.Unpacked, format.Len()+1, format.Text); {
		left := len(args)
		for rest, found := format.Text, true; found; {
			var before text.Text
			before, rest, found = rest.Cut("%")
			before, ok := interpretEscapes(before, inString)
			directive := conversion.FindString(rest.String())
			if !ok || found && directive == "" || !s.Limits.Charge(limit.Step, 2, rest) {
				return chunk{unknown: true}
			}
			parts = append(parts, before)
			if directive == "%" {
				parts = append(parts, rest.Slice(0, 1))
			} else if found {
				arg := rest.Slice(0, 0)
				if len(args) > 0 {
					arg, args = args[0].Text, args[1:]
				}
				arg, ok := convert(directive, arg)
				if !ok {
					return chunk{unknown: true}
				}
				parts = append(parts, arg)
			}
			rest = rest.From(len(directive))
		}
		again = len(args) > 0 && len(args) < left
	}
	return chunkOf(s.concatenate(parts...))
}

func convert(directive string, arg text.Text) (text.Text, bool) {
	switch verb := directive[len(directive)-1]; {
	case directive == "s", directive == "d" && knownLength(arg) == 0 && arg.Len() > 0:
		return arg, true
	case verb == 'b':
		return interpretEscapes(arg, inArgument)
	case verb == 's':
		return text.Align(fmt.Sprintf("%"+directive, arg), arg), isKnownASCII(arg.String()) && directive[0] != '0'
	}
	n := parseNumber(arg)
	return inPlaceOf(arg, fmt.Sprintf("%"+directive, n.value)), n.known
}

// An escaping is a set of escapes.
type escaping int

const (
	// inString is that of $'…' and of the format of printf.
	inString escaping = iota
	// inArgument is that of echo -e and of %b.
	inArgument
)

var escape = regexp.MustCompile(`^\\(?:[abfnrtv\\]|x[0-7][0-9a-fA-F])`)

// interpretEscapes decodes escapes, and reports false if t has one that is not followed.
func interpretEscapes(t text.Text, how escaping) (text.Text, bool) {
	if !strings.Contains(t.String(), `\`) {
		return t, true
	}
	var b text.Builder
	for {
		i := strings.IndexByte(t.String(), '\\')
		if i < 0 || i == t.Len()-1 {
			b.Write(t)
			return b.Text(), true
		}
		b.Write(t.Slice(0, i))
		t = t.From(i)
		spelling := escape.FindString(t.String())
		switch next := t.String()[1]; {
		case spelling != "" && spelling != `\x00`:
			r, _, _, _ := strconv.UnquoteChar(spelling, 0) // The pattern has only valid escapes.
			b.WriteFor(t, string(r))
			t = t.From(len(spelling))
		case how == inString && strings.IndexByte(`"'?`, next) >= 0:
			b.Write(t.Slice(1, 2))
			t = t.From(2)
		case strings.IndexByte("01234567xuUceE", next) >= 0:
			return t, false
		default:
			b.Write(t.Slice(0, 2))
			t = t.From(2)
		}
	}
}

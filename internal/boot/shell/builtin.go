package shell

import (
	"regexp"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/text"
)

// builtin follows a command that changes the shell or prints its arguments.
func (s *shell) builtin(c *machine.Command, out *stream) bool {
	args := c.Words[1:]
	switch c.Name() {
	case ":", "true", "[", "test", "chmod", "chown", "sleep":
	case "echo":
		s.echo(c, out)
	case "printf":
		s.printf(args, out)
	case "cd":
		if len(args) == 1 {
			s.dir = c.Path(args[0])
		}
	case "set":
		if len(args) > 0 && args[0].String() == "--" && s.conditions == 0 {
			s.args = args[1:]
		} else if c.Has("--") {
			s.args = nil
		}
	case "mkdir":
		for _, dir := range c.Operands("-m") {
			s.m.MakeDir(c.Path(dir))
		}
	case "shift":
		if len(args) == 0 && len(s.args) > 0 && s.conditions == 0 {
			s.args = s.args[1:]
		} else {
			s.args = nil
		}
	case "read", "mapfile", "readarray":
		for _, name := range c.Operands() {
			s.forget(name.String())
		}
	case "unset":
		for _, name := range c.Operands() {
			s.set(name.String(), variable{})
		}
	case "exit":
		s.ended = s.conditions == 0 && !s.Flow.Conditional.Overlaps(c.Words[0]) && s.nesting == 1
	case "eval":
		s.run(text.Join(args, " "), out)
	case "source", ".":
		if len(args) == 0 {
			break
		}
		if f := s.m.File(c.Path(args[0])); f != nil {
			f.Ran = true
			s.run(f.Content, out)
		}
	default:
		return false
	}
	return true
}

var echoOption = regexp.MustCompile(`^-[neE]+$`)

func (s *shell) echo(c *machine.Command, out *stream) {
	args, options := c.Words[1:], ""
	for len(args) > 0 && machine.IsFlag(args[0]) && echoOption.MatchString(args[0].String()) {
		args, options = args[1:], options+args[0].String()
	}
	line := text.Join(args, " ")
	// The echo of dash interprets escapes, and whoever writes \n means that it should.
	if strings.Contains(options, "e") || !s.bash && !strings.Contains(options, "E") && strings.Contains(line.String(), `\n`) {
		line = interpretEscapes(line)
	}
	out.write(s.markConditional(line))
	if !strings.Contains(options, "n") {
		out.write(inPlaceOf(c.Words[len(c.Words)-1], "\n"))
	}
}

func (s *shell) printf(args []text.Text, out *stream) {
	if len(args) > 1 && args[0].String() == "-v" {
		s.forget(args[1].String())
		return
	}
	if len(args) > 0 && args[0].String() == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return
	}
	format, args := interpretEscapes(args[0]), args[1:]
	for again := true; again && !s.Limits.Refused(); {
		again = false
		for rest, found := s.Limits.Expand(format), true; found; {
			var before text.Text
			before, rest, found = rest.Cut("%")
			out.write(s.markConditional(before))
			switch verb := rest.String()[:min(1, rest.Len())]; {
			case !found:
			case verb == "%":
				out.write(rest.Slice(0, 1))
			case verb != "s" && verb != "d":
				out.unknown = true
			case len(args) > 0:
				out.write(s.markConditional(args[0]))
				args, again = args[1:], len(args) > 1
			}
			rest = rest.From(min(1, rest.Len()))
		}
	}
}

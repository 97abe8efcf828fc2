package shell

import (
	"slices"
	"strings"

	sh "mvdan.cc/sh/v3/syntax"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/systemd"
	"github.com/nodemark/nodemark/internal/text"
)

// simple follows a simple command: assignments, a command, or both.
func (s *shell) simple(call *sh.CallExpr, in, out *stream) {
	if len(call.Args) == 0 {
		for _, a := range call.Assigns {
			s.declare(a, false)
		}
		return
	}
	c := &machine.Command{Env: s.env, Words: make([]text.Text, 0, len(call.Args))}
	for _, w := range call.Args {
		s.doubted = false
		before := len(c.Words)
		c.Words = s.appendFields(c.Words, w)
		if s.doubted && len(c.Words) == before && before > 0 {
			// On another machine there may be words here.
			s.Flow.Conditional.Add(c.Words[0])
		}
	}
	for _, a := range call.Assigns {
		c.Env = c.Env.With(a.Name.Value, s.markConditional(s.word(a.Value)))
	}
	// The words may come from variables, which other commands use with no condition.
	if len(c.Words) > 0 && s.conditions > 0 {
		s.markConditional(c.Words[0])
		for _, w := range call.Args {
			s.markConditional(span(s.source, w))
		}
	}
	s.exec(c, in, out)
}

// exec follows a command. It does what the few do that shape files and variables, and
// keeps any other for the launchers.
func (s *shell) exec(c *machine.Command, in, out *stream) {
	c.Dir, c.Service, c.Upstream = s.dir, s.service, in.from
	if !unwrap(c) {
		return
	}
	if fn := s.functions[c.Words[0].String()]; fn != nil {
		s.call(fn, c.Words[1:], out)
		return
	}
	if s.builtin(c, out) || s.filter(c, in, out) || s.fileCommand(c) || s.subscript(c, in, out) {
		return
	}
	if in.isWhole() && !in.kept {
		// Many commands of a block may share one input, and only the first can read it.
		in.kept = true
		if s.Mentions.HintIn(in.text()) && !slices.Contains(editors, c.Name()) {
			c.Stdin = s.NewFile(s.markConditional(in.text()))
		}
	}
	out.unknown, out.from = true, c
	s.m.Record(c)
}

// wrappers are the programs that only run another, each with its options that take a value.
var wrappers = map[string][]string{
	"sudo": {"-u", "-g"}, "env": {"-u"}, "exec": {"-a"}, "nohup": nil, "setsid": nil,
	"nice": {"-n"}, "ionice": {"-c", "-n"}, "systemd-run": {"-u", "--unit", "-p", "--property"},
}

// unwrap removes the wrappers of a command, and reports whether a program is left.
func unwrap(c *machine.Command) bool {
	for len(c.Words) > 0 {
		takeValues, ok := wrappers[c.Name()]
		if !ok {
			return true
		}
		for c.Words = c.Words[1:]; len(c.Words) > 0; c.Words = c.Words[1:] {
			name, value, isAssignment := c.Words[0].Cut("=")
			if isAssignment && systemd.IsName(name.String()) {
				c.Env = c.Env.With(name.String(), value)
			} else if !machine.IsFlag(name) {
				break
			}
			if slices.Contains(takeValues, c.Words[0].String()) && len(c.Words) > 1 {
				c.Words = c.Words[1:]
			}
		}
	}
	return false
}

// subscript follows a script that the command runs, if the input has it.
func (s *shell) subscript(c *machine.Command, in, out *stream) bool {
	words := c.Words
	var f *machine.File
	if slices.Contains([]string{"sh", "bash", "dash", "ash", "ksh", "zsh"}, c.Name()) {
		options := ""
		for words = words[1:]; len(words) > 0 && strings.HasPrefix(words[0].String(), "-"); words = words[1:] {
			option := words[0].String()
			if !strings.HasPrefix(option, "--") {
				options += option
			}
			if strings.HasSuffix(option, "o") && len(words) > 1 {
				words = words[1:]
			} else if option == "-" || option == "--" {
				words = words[1:]
				break
			}
		}
		switch {
		case strings.Contains(options, "c") && len(words) > 0:
			f, words = s.NewFile(words[0]), words[min(1, len(words)-1):]
		case len(words) == 0 || strings.Contains(options, "s"):
			if !in.isWhole() {
				return false
			}
			f = s.NewFile(in.text())
			words, in = append([]text.Text{c.Words[0]}, words...), noInput
		default:
			f = s.m.File(c.Path(words[0]))
			if f == nil {
				// The launchers know a script by its name, however it is run.
				c.Words = words
			}
		}
	} else {
		f = s.m.Script(c)
	}
	if f == nil {
		return false
	}
	inner := s.newShell(c)
	inner.args, inner.stdin = words[1:], in
	inner.conditions, inner.loops = s.conditions, s.loops
	inner.bash = c.Name() == "bash"
	if s.Flow.Conditional.Overlaps(c.Words[0]) {
		inner.conditions++
	}
	f.Ran = true
	inner.run(f.Content, out)
	return true
}

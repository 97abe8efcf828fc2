package shell

import (
	"path"
	"slices"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/text"
)

// A programCall is a program with its arguments, once its wrappers have been taken off.
type programCall struct {
	words []field
	// env is the environment that the program gets, and cleared one that a wrapper has not passed on.
	env, cleared *machine.Environment
	dir          string
	// detached says that a wrapper does not wait for the program.
	detached bool
}

func (in programCall) name() string { return path.Base(in.words[0].String()) }

// program follows a command that is no function and no builtin.
func (s *shell) program(words branch.Value[[]field]) {
	env := s.env
	calls := branch.Combine(words, present(s, s.dir, s.sketchOfDir), func(words []field, dir string) programCall {
		s.Limits.Charge(limit.Step, len(words), s.source)
		return unwrap(programCall{words: words, env: env, dir: dir})
	})
	if sample, ok := sameFirstWord(s, calls, func(in programCall) []field { return in.words }); ok {
		s.runProgram(sample, calls)
		return
	}
	each(s, calls, func(in programCall) {
		if len(in.words) > 0 {
			s.runProgram(in, branch.Of(in))
		}
	}, s.query)
}

// runProgram follows the calls of one program, of which sample is any.
func (s *shell) runProgram(sample programCall, calls branch.Value[programCall]) {
	name, at := sample.name(), sample.words[0].Text
	if machine.IsFlag(at) && s.afterProgram {
		s.strayFlags(calls)
		return
	}
	s.afterProgram = isKnown(at) && !machine.IsFlag(at)
	if s.runIfScript(sample, calls) {
		return
	}
	switch follow := modelOf(name); {
	case name == "echo" || name == "printf" || name == "true" || name == "false" || name == "test":
		builtinOf(name)(s, branch.Map(calls, func(in programCall) []field { return in.words }))
	case follow != nil:
		each(s, calls, func(in programCall) {
			if len(in.words) > 0 && !follow(s, in) {
				s.unknownProgram(branch.Of(in))
			}
		}, func() { s.unknownProgram(calls) })
	default:
		s.unknownProgram(calls)
	}
}

// strayFlags follows a command that starts with a flag, and so was meant to continue the line before it.
func (s *shell) strayFlags(calls branch.Value[programCall]) {
	for sample := range calls.Samples(s.logic, s.when) {
		for _, word := range sample.Value.words {
			s.m.LoseIf(s.when, word.Text, "its line is a command of its own, and no part of the one before it",
				"end that line with a backslash and nothing after it, and put no comment or blank line between the two")
		}
	}
	s.status = status{ok: branch.Never, code: 127}
}

// readers are programs that change no file which they name, and read no input that is not meant for them.
var readers = setOf(`basename chcon chgrp chmod chown cmp cut date df diff dirname du egrep fgrep file findmnt getent grep head
	hostname id journalctl jq kubectl logger ls lsblk md5sum modprobe mountpoint readlink realpath restorecon seq sha256sum sha512sum
	sleep stat swapoff sync sysctl systemctl tail tr uname wc which`)

// unknownProgram follows a program that is not modelled. A launcher may know it. Else it may change
// each file that its words or its input name.
func (s *shell) unknownProgram(calls branch.Value[programCall]) {
	isReader := !calls.May(s.logic, s.when, func(in programCall) bool { return len(in.words) == 0 || !readers[in.name()] })
	input := s.contentOf(s.fds[stdin])
	commands := s.commandsOf(calls, input)
	isLauncher := s.m.Record(s.when, commands)
	if isLauncher {
		s.launches++
	}
	if s.fds[stdin] != nil && !calls.May(s.logic, s.when, ignoresInput) {
		s.keepInput(commands)
		s.consume(unknownRest)
	}
	if !isReader && !isLauncher {
		for sample := range commands.Samples(s.logic, s.when) {
			if c := sample.Value; len(c.Words) > 0 {
				s.changeNamed(c.Words[1:], c.Dir, c.Words[0])
			}
		}
		for sample := range input.Samples(s.logic, s.when) {
			if t := sample.Value.Text; t.Len() > 0 {
				s.changeNamed([]text.Text{t}, "/", t)
			}
		}
	}
	if s.fds[stdout] != nil {
		s.write(s.fds[stdout], branch.Map(commands, func(c machine.Command) chunk { return chunk{unknown: true, from: &c} }))
	}
	if s.fds[stderr] != s.fds[stdout] {
		s.writeUnknown(s.fds[stderr])
	}
	s.status = s.unseenStatus()
}

func ignoresInput(in programCall) bool {
	return len(in.words) > 0 && slices.Contains([]string{"sleep", "systemctl", "modprobe", "date", "hostname", "uname"}, in.name())
}

// textFilters are the programs that rewrite their input, which is thus not yet what a launcher gets.
var textFilters = []string{"sed", "perl", "yq", "jq", "awk", "gawk", "tr", "grep"}

// remoteShells are the programs that run their input as a script, somewhere else or as someone else.
var remoteShells = []string{"ssh", "su", "chroot", "nsenter", "runuser", "docker", "multipass", "vagrant", "lxc"}

// commandsOf returns the calls as launchers get them.
func (s *shell) commandsOf(calls branch.Value[programCall], input branch.Value[chunk]) branch.Value[machine.Command] {
	background := s.background
	return branch.Combine(calls, input, func(in programCall, input chunk) machine.Command {
		c := machine.Command{
			Words: textsOf(in.words), Env: in.env, Cleared: in.cleared, Dir: in.dir,
			Upstream: input.from, Service: s.service, Background: background || in.detached,
		}
		if len(in.words) > 0 && !input.unknown && s.Mentions.HintIn(input.Text) && !slices.Contains(textFilters, in.name()) {
			c.Stdin = s.NewFile(input.Text)
			c.Stdin.Piped, c.Stdin.ForShell = true, slices.Contains(remoteShells, in.name())
		}
		return c
	})
}

// keepInput keeps the standard input of a command as a loose file, if a launcher may want it.
func (s *shell) keepInput(commands branch.Value[machine.Command]) {
	if commands.May(s.logic, s.when, func(c machine.Command) bool { return c.Stdin != nil }) {
		s.m.KeepIf(s.when, branch.Map(commands, func(c machine.Command) *machine.File { return c.Stdin }))
	}
}

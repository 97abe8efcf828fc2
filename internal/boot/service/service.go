// Package service starts a machine's units as systemd would: it merges their drop-ins, works
// out their environments, and hands their commands to a [Shell].
package service

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/systemd"
	"github.com/nodemark/nodemark/internal/text"
)

// Shell follows scripts and commands on the machine whose services are started.
type Shell interface {
	// Run follows a script, and RunUnused one that nothing is seen to run.
	Run(script *machine.File)
	RunUnused(script *machine.File)
	// Exec follows a command whose words need no expansion.
	Exec(c *machine.Command)
}

// Traits returns the directories that systemd has on every image.
func Traits() machine.Traits { return machine.Traits{Dirs: unitDirs} }

// A service is one that is being started, or whose environment is asked for.
type service struct {
	*machine.Service
	m *machine.View
	// cached is the environment that its last command got.
	cached *environment
}

// start follows the commands of the service that the files describe, in order.
func (s *service) start(files []*machine.File, commands Shell) {
	s.Settings = map[string][]text.Text{}
	for _, f := range files {
		s.Reads = append(s.Reads, f.Path)
		s.m.Mentions.SetUnreadReason(f.Content, "no command of its unit passes it to a kubelet")
		for _, setting := range s.settings(f) {
			if setting.Value.Len() > 0 {
				s.Settings[setting.Key] = append(s.Settings[setting.Key], setting.Value)
				continue
			}
			for _, cleared := range s.Settings[setting.Key] {
				s.m.Mentions.MarkUsed(cleared)
			}
			s.Settings[setting.Key] = nil
		}
	}
	starts, types := s.Settings["ExecStart"], s.Settings["Type"]
	isOneshot := types != nil && types[len(types)-1].String() == "oneshot"
	if len(starts) > 1 && !isOneshot {
		const cause = "systemd refuses a service with a second ExecStart="
		s.Findings = append(s.Findings, finding.Fault(starts[1].Place(), cause, "put an empty ExecStart= above it"))
		for _, refused := range starts {
			s.m.Mentions.SetUnreadReason(refused, cause)
		}
		s.Settings["ExecStart"] = starts[len(starts)-1:]
	}
	for _, key := range []string{"ExecStartPre", "ExecStart", "ExecStartPost"} {
		for _, line := range s.Settings[key] {
			s.run(line, commands)
		}
	}
}

var runsShell = regexp.MustCompile(`sh +-\w*c `)

// run follows the commands of one setting such as ExecStart=.
func (s *service) run(line text.Text, commands Shell) {
	if !s.m.Limits.Charge(limit.Step, 1, line) {
		return
	}
	env := s.environment()
	run := &machine.Service{Name: s.Name, Settings: s.Settings, Seen: s.Seen, Findings: env.findings, Reads: env.reads}
	// A file of variables that the input lacks matters only to a command that expands one, or may run a shell.
	if strings.Contains(line.String(), "$") || strings.Contains(line.String(), "sh") {
		run.Findings = env.withNotes
	}
	if !runsShell.MatchString(line.String()) {
		line = placeholder.ConcealSpaced(line)
	}
	words := systemd.Words(line, func(o systemd.Oddity, at text.Text) {
		if o == systemd.UnclosedQuote {
			fault := finding.Fault(at.Place(), "systemd refuses a command with a quote that is never closed", "close it")
			run.Findings = append(slices.Clip(run.Findings), fault)
		}
	})
	for len(words) > 0 {
		end := slices.IndexFunc(words, func(w systemd.Word) bool { return w.Spelling.String() == ";" })
		if end < 0 {
			end = len(words)
		}
		if args := s.expand(words[:end], env.variables); len(args) > 0 {
			commands.Exec(&machine.Command{Words: args, Env: env.variables, Dir: s.workingDirectory(), Service: run})
		}
		words = words[min(end+1, len(words)):]
	}
}

func (s *service) workingDirectory() string {
	dirs := s.Settings["WorkingDirectory"]
	if len(dirs) == 0 {
		return ""
	}
	return strings.TrimPrefix(dirs[len(dirs)-1].String(), "-")
}

// expand returns the arguments of a command.
func (s *service) expand(words []systemd.Word, env *machine.Environment) (args []text.Text) {
	if len(words) == 0 {
		return nil
	}
	program := words[0].Text
	prefix := program.String()[:program.Len()-len(strings.TrimLeft(program.String(), "@-:+!"))]
	args, words = []text.Text{program.From(len(prefix))}, words[1:]
	if strings.Contains(prefix, "@") {
		words = words[min(1, len(words)):]
	}
	lookup := func(name string, reference text.Text) text.Text { return s.valueOf(env, name, reference) }
	for _, word := range words {
		switch t := systemd.Specifiers(word.Text, nil); {
		case word.Spelling.String() == `\;`:
			args = append(args, word.Spelling.From(1))
		case strings.Contains(prefix, ":"):
			args = append(args, t)
		default:
			args = append(args, systemd.Expand(t, lookup)...)
		}
	}
	return args
}

// valueOf returns what a reference to a variable expands to. If that is not known, it returns the
// reference, which then stands as a placeholder.
func (s *service) valueOf(env *machine.Environment, name string, reference text.Text) text.Text {
	switch setting := s.m.Getenv(env, name); {
	case setting.State == machine.Given && s.m.Limits.MayParse(setting.Value):
		return s.m.Limits.Copy(placeholder.ConcealSpaced(setting.Value))
	case setting.State == machine.Doubted || placeholder.IsToken("$"+name):
	case setting.State == machine.Absent || s.m.IsRoot() && systemd.IsName(name):
		return reference.Slice(0, 0)
	}
	return reference
}

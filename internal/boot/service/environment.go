package service

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/branch"
	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/systemd"
	"github.com/nodemark/nodemark/internal/text"
)

// An environment is what a command of a service gets.
type environment struct {
	variables *machine.Environment
	// files are those that it was read from, and reads their paths with those that the service depends on.
	files []*machine.File
	reads []string
	// findings hold for each Node of the command. WithNotes has those too, and a note for each file
	// that the input lacks, for a command that may use a variable.
	findings, withNotes []finding.Finding
}

// environment returns the environment of the next command. systemd reads the files again for each. A file wins
// over Environment=, whichever stands first.
func (s *service) environment() *environment {
	named := s.Settings["EnvironmentFile"]
	found := make([][]*machine.File, len(named))
	for i, pattern := range named {
		found[i] = glob(s.m, strings.TrimPrefix(systemd.Specifiers(pattern, nil).String(), "-"))
	}
	files := slices.Concat(found...)
	s.m.Limits.Charge(limit.Step, 2*len(named), text.Text{})
	if s.cached != nil && slices.Equal(s.cached.files, files) {
		return s.cached
	}
	env := &environment{files: files, reads: slices.Clip(s.Reads), findings: slices.Clip(s.Findings)}
	vars := s.assigned()
	var notes []finding.Finding
	for i, pattern := range named {
		name, optional := strings.CutPrefix(systemd.Specifiers(pattern, nil).String(), "-")
		for _, f := range found[i] {
			env.reads = append(env.reads, f.Path)
			vars.ReadFile(f)
		}
		env.reads = append(env.reads, name)
		switch {
		case len(found[i]) > 0:
		case s.m.IsRoot() && !optional && !s.m.IsChanged(name):
			cause := "systemd does not start the service, because " + machine.ShownPath(name) + " is absent"
			env.findings = append(env.findings, finding.Fault(pattern.Place(), cause, `add the file, or put "-" before its name`))
		case !s.m.IsRoot():
			notes = append(notes, machine.Lacks(name, pattern))
			if !s.m.Catalog.IsWritten(name) {
				vars.doubt(pattern)
			}
		}
	}
	s.unset(vars)
	env.variables, env.withNotes = vars.env, slices.Concat(env.findings, notes)
	s.cached = env
	return env
}

// assigned returns the variables of Environment=.
func (s *service) assigned() *Variables {
	vars := NewVariables(s.m, nil)
	for _, list := range s.Settings["Environment"] {
		if !s.m.Limits.MayParse(list) {
			break
		}
		for _, a := range systemd.Environment(placeholder.ConcealSpaced(list), s.loseIgnoredAssignment) {
			vars.set(a.Name, systemd.Specifiers(a.Value, nil), a.Value.Len() == 0)
		}
	}
	return vars
}

// unset applies UnsetEnvironment=.
func (s *service) unset(vars *Variables) {
	for _, list := range s.Settings["UnsetEnvironment"] {
		if !s.m.Limits.MayParse(list) {
			break
		}
		for _, word := range systemd.Words(list, nil) {
			if name, value, exact := word.Cut("="); !exact || vars.value(name.String()).String() == value.String() {
				vars.set(name.String(), value.Slice(0, 0), true)
				vars.env = vars.env.WithSetting(name.String(), branch.Of(machine.Setting{State: machine.Absent}))
			}
		}
	}
}

// loseIgnoredAssignment reports a part of Environment= that systemd ignores.
func (s *service) loseIgnoredAssignment(o systemd.Oddity, at text.Text) {
	switch o {
	case systemd.NotAssignment:
		s.m.Lose(at, "systemd ignores a word of Environment= that is not NAME=value", `put the whole assignment in quotes, as in "NAME=--a --b"`)
	case systemd.UnclosedQuote:
		s.m.Lose(at, "systemd ignores the rest of Environment= from a quote that is never closed", "close it")
	}
}

// glob returns the files that the pattern of an EnvironmentFile= names.
func glob(m *machine.View, pattern string) (files []*machine.File) {
	if !strings.ContainsAny(path.Base(pattern), "*?[") {
		if f := m.File(pattern); f != nil {
			files = append(files, f)
		}
		return files
	}
	for _, f := range m.Dir(path.Dir(pattern)) {
		if ok, _ := path.Match(pattern, f.Path); ok {
			files = append(files, cmp.Or(m.File(f.Path), f))
		}
	}
	return files
}

// Environment returns the variables that a service which has started gives its commands.
func Environment(m *machine.View, s *machine.Service) *machine.Environment {
	return (&service{Service: s, m: m}).environment().variables
}

// placeholderLine returns the first line that is only a placeholder and continues no other, if there is one.
// A template may fill it in with any settings.
func placeholderLine(content text.Text) text.Text {
	isContinued := false
	for line := range content.Lines() {
		line = line.TrimSpace()
		if s := line.String(); !isContinued && strings.HasPrefix(s, "$") && strings.Trim(placeholder.Mask(s), "x") == "" {
			return line
		}
		isContinued = strings.HasSuffix(line.String(), `\`)
	}
	return text.Text{}
}

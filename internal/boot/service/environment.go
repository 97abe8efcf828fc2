package service

import (
	"cmp"
	"path"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/systemd"
	"github.com/nodemark/nodemark/internal/text"
)

// environment returns the variables of the service. A file wins over Environment=,
// whichever stands first. If the result matters, a file that the input lacks is noted.
func (s *service) environment(matters bool) *machine.Environment {
	vars := NewVariables(s.m, nil)
	for _, list := range s.Settings["Environment"] {
		if !s.m.Limits.MayParse(list) {
			return nil
		}
		for _, a := range systemd.Environment(placeholder.ConcealSpaced(list), s.noticeInEnvironment) {
			vars.set(a.Name, systemd.Specifiers(a.Value, nil), a.Value.Len() == 0)
		}
	}
	for _, named := range s.Settings["EnvironmentFile"] {
		name, optional := strings.CutPrefix(systemd.Specifiers(named, nil).String(), "-")
		files := glob(s.m, name)
		for _, f := range files {
			s.Reads = append(s.Reads, f.Path)
			vars.ReadFile(f)
		}
		s.Reads = append(s.Reads, name)
		switch {
		case len(files) > 0:
		case s.m.IsRoot() && !optional:
			cause := "systemd does not start the service, because " + machine.ShownPath(name) + " is absent"
			s.Findings = append(s.Findings, finding.Fault(named.Place(), cause, `add the file, or put "-" before its name`))
		case !s.m.IsRoot() && matters:
			s.Findings = append(s.Findings, machine.Lacks(name, named))
		}
	}
	for _, list := range s.Settings["UnsetEnvironment"] {
		for _, word := range systemd.Words(list, nil) {
			if name, value, exact := word.Cut("="); !exact || vars.values[name.String()].String() == value.String() {
				vars.set(name.String(), value.Slice(0, 0), true)
			}
		}
	}
	return vars.env
}

func (s *service) noticeInEnvironment(o systemd.Oddity, at text.Text) {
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
	m.Limits.Count(limit.Steps, len(m.Files())/8, text.Text{})
	for _, f := range m.Dir(path.Dir(pattern)) {
		if ok, _ := path.Match(pattern, f.Path); ok {
			files = append(files, cmp.Or(m.File(f.Path), f))
		}
	}
	return files
}

// Environment returns the variables that a service which has started gives its commands.
func Environment(m *machine.View, s *machine.Service) *machine.Environment {
	return (&service{s, m}).environment(false)
}

// Variables builds the environment of a service.
type Variables struct {
	m      *machine.View
	env    *machine.Environment
	values map[string]text.Text
}

// NewVariables starts from an environment, which may be nil.
func NewVariables(m *machine.View, env *machine.Environment) *Variables {
	return &Variables{m: m, env: env, values: env.Values()}
}

// Environment returns the variables so far.
func (v *Variables) Environment() *machine.Environment { return v.env }

// set assigns a variable. A new value is ordinary layering. But where it drops a key
// that the old one had, its author may not have known of the old.
func (v *Variables) set(name string, value text.Text, clears bool) {
	if old := v.values[name]; v.m.Mentions.HasOpen(old) {
		if v.m.Flow.Conditional.Overlaps(value) {
			v.m.Flow.Skipped.Add(old)
		}
		if clears || hasKeysOf(value.String(), old) {
			v.m.Mentions.MarkUsed(old)
		} else {
			v.m.WarnOfLoss(old, name+" is set again at "+value.Place().String(), "move it into the value that wins")
		}
	}
	v.values[name] = value
	v.env = v.env.With(name, value)
}

// hasKeysOf reports whether value names each label and taint of the arguments in old.
func hasKeysOf(value string, old text.Text) bool {
	has := map[string]bool{}
	for _, word := range strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" \t\n,=:\"'", r) }) {
		has[word] = true
	}
	words := systemd.SplitVariable(old, nil)
	for i, word := range words {
		name, list, hasValue := syntax.CutFlag(word.String())
		if name != syntax.LabelsFlag && name != syntax.TaintsFlag {
			continue
		}
		if !hasValue && i+1 < len(words) {
			list = words[i+1].String()
		}
		for item := range syntax.Items(text.Plain(list), true) {
			if !has[syntax.CutTaint(item.String()).Key] {
				return false
			}
		}
	}
	return true
}

// ReadFile sets the variables of an environment file.
func (v *Variables) ReadFile(f *machine.File) {
	if !v.m.Limits.MayParse(f.Content) {
		return
	}
	if f.UTF16 {
		v.m.Lose(f.Content, "systemd cannot read an environment file that is saved as UTF-16", "save it as UTF-8")
		return
	}
	for i, a := range systemd.EnvironmentFile(f.Content, nil) {
		switch {
		case i == 0 && f.BOM && strings.HasPrefix(strings.TrimLeft(f.Content.String(), " \t"), a.Name):
			v.m.Lose(a.Value, "systemd takes the byte order mark for a part of the variable's name", "save the file without one")
		case strings.HasPrefix(a.Name, "export "):
			v.m.Lose(a.Value, `systemd ignores a line of an environment file that starts with "export"`, "leave that word out")
		case systemd.IsName(a.Name):
			v.set(a.Name, a.Value, false)
		}
		if rest := a.ContinuedCRLF; rest.Len() > 0 && v.m.Limits.Count(limit.Unpacked, rest.Len(), rest) {
			v.m.Mentions.SetUnreadReason(rest, "systemd does not continue a line of an environment file that ends in CRLF")
		}
	}
}

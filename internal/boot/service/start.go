package service

import (
	"maps"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
)

// A starter starts the services of one machine.
type starter struct {
	m     *machine.Machine
	shell Shell
}

// StartAll starts the machine's services, and follows the scripts that nothing is seen to
// run. The kubelet starts late, because the others may write its files. A second call
// starts only what is new.
func StartAll(m *machine.Machine, commands Shell) {
	s := starter{m, commands}
	for _, f := range m.Files() {
		if strings.HasPrefix(f.Path, "/var/lib/cloud/scripts/") && !f.Ran {
			commands.Run(m.Flush(f))
		}
	}
	s.startServices(func(name string) bool { return name != Kubelet })
	if !m.IsRoot() {
		s.runUnused()
	}
	s.startServices(func(string) bool { return true })
	for _, f := range m.Files() {
		if f.Path != "" || f.Ran || !f.HasTerm || !isUnit(f) {
			continue
		}
		name := ""
		if f.Has("kubelet", "KUBELET", "Kubelet") {
			name = Kubelet
		}
		f.Ran = true
		s.start(name, []*machine.File{f})
	}
}

// runUnused follows each script with a mention that nothing has run, and that the kubelet's
// unit does not name. Something that the input does not show may well run it.
func (s starter) runUnused() {
	m := s.m
	kubeletUnits := slices.Concat(dropIns(m, Kubelet), unitFiles(m, Kubelet))
	for _, f := range m.Files() {
		if f.Path == "" || f.Ran || !machine.IsScript(f.Content) || !m.Mentions.HasOpen(m.Flush(f).Content) {
			continue
		}
		if !slices.ContainsFunc(kubeletUnits, func(unit *machine.File) bool { return unit.Has(f.Path) }) {
			s.shell.RunUnused(f)
		}
	}
}

// startServices starts each wanted service of which the input has a unit or a drop-in.
func (s starter) startServices(wanted func(name string) bool) {
	m, names := s.m, map[string]bool{}
	for _, f := range m.Files() {
		if !strings.Contains(f.Path, ".service") {
			continue
		}
		if match := unitPath.FindStringSubmatch(f.Path); match != nil {
			names[match[1]] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		isNew := m.Service(name) == nil && !m.IsMasked(name)
		if isNew && wanted(name) && m.Limits.Count(limit.Steps, len(m.Files())/8, m.Files()[0].Content) {
			s.startInstalled(name)
		}
	}
}

// startInstalled starts a service from its files in systemd's directories, unless it is masked.
func (s starter) startInstalled(name string) {
	m := s.m
	units, additions := unitFiles(m, name), dropIns(m, name)
	all := slices.Concat(units, additions)
	for _, f := range all {
		f.Ran = true
	}
	if len(units) > 0 && s.masks(units[0]) {
		for _, f := range all {
			m.Mentions.SetUnreadReason(f.Content, name+" is masked, and so never starts")
		}
		m.Mask(name)
		return
	}
	first := min(1, len(units))
	for _, hidden := range units[first:] {
		m.Mentions.MarkUsed(hidden.Content)
	}
	s.start(name, slices.Concat(units[:first], additions))
}

// masks reports whether a unit's file is a link to /dev/null, or is empty.
func (s starter) masks(unit *machine.File) bool {
	return unit.Link == "/dev/null" || unit.Link == "" && unit.Content.Len() == 0 && !s.m.IsChanged(unit.Path)
}

func (s starter) start(name string, files []*machine.File) {
	started := &service{&machine.Service{Name: name}, &s.m.View}
	s.m.RecordService(started.Service)
	started.start(files, s.shell)
}

package service

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/text"
)

// A starter starts the services of one machine.
type starter struct {
	m     *machine.Machine
	shell Shell
}

// StartAll starts the machine's services, and follows the scripts that nothing is seen to
// run. The kubelet starts late, because the others may write its files.
func StartAll(m *machine.Machine, commands Shell) {
	s := starter{m, commands}
	for _, name := range m.PathsUnder("/var/lib/cloud/scripts") {
		if f := m.File(name); f != nil && !m.HasRun(f) {
			commands.Run(f)
		}
	}
	s.startServices(func(name string) bool { return name != Kubelet })
	if !m.IsRoot() {
		s.runUnused()
	}
	s.startServices(func(string) bool { return true })
	for _, f := range m.Loose() {
		if m.HasRun(f) || !f.HasTerm || !isUnit(f) {
			continue
		}
		name := ""
		if f.Has("kubelet", "KUBELET", "Kubelet") {
			name = Kubelet
		}
		m.MarkRun(f)
		s.start(&m.View, name, []*machine.File{f})
	}
}

// runUnused follows each script with a mention that nothing has run, and that the kubelet's
// unit does not name. Something that the input does not show may well run it.
func (s starter) runUnused() {
	m := s.m
	kubeletUnits := sync.OnceValue(func() []*machine.File { return slices.Concat(dropIns(&m.View, Kubelet), unitFiles(&m.View, Kubelet)) })
	for _, f := range m.Mentioning() {
		if f.Path == "" || m.HasRun(f) || !machine.IsScript(f.Content) || !m.Mentions.HasOpen(f.Content) {
			continue
		}
		if !slices.ContainsFunc(kubeletUnits(), func(unit *machine.File) bool { return unit.Has(f.Path) }) {
			s.shell.RunUnused(f)
		}
	}
}

// startServices starts each wanted service of which the input has a unit or a drop-in.
func (s starter) startServices(wanted func(name string) bool) {
	m, names := s.m, map[string]bool{}
	for _, dir := range unitDirs {
		for _, name := range m.PathsUnder(dir) {
			if match := unitPath.FindStringSubmatch(name); match != nil {
				names[match[1]] = true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		isNew := m.Service(name) == nil && !m.IsMasked(name)
		if isNew && wanted(name) && m.Limits.Charge(limit.Record, 4+strings.Count(name, "-"), text.Text{}) {
			s.startInstalled(name)
		}
	}
}

// startInstalled starts a service from its files in systemd's directories, unless it is masked.
func (s starter) startInstalled(name string) {
	m, seen := s.m, s.m.AtStartOf(name)
	units, additions := unitFiles(seen, name), dropIns(seen, name)
	if len(units)+len(additions) == 0 {
		// A start before the unit was written has failed.
		seen = &m.View
		units, additions = unitFiles(seen, name), dropIns(seen, name)
	}
	all := slices.Concat(units, additions)
	if len(all) == 0 {
		return
	}
	for _, f := range all {
		m.MarkRun(f)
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
	s.start(seen, name, slices.Concat(units[:first], additions))
}

// masks reports whether a unit's file is a link to /dev/null, or is empty.
func (s starter) masks(unit *machine.File) bool {
	return unit.Link == "/dev/null" || unit.Link == "" && unit.Content.Len() == 0 && !s.m.IsChanged(unit.Path)
}

// start records a service and follows its commands. It sees the machine's files as seen has them.
func (s starter) start(seen *machine.View, name string, files []*machine.File) {
	started := &service{Service: &machine.Service{Name: name, Seen: seen}, m: seen}
	s.m.RecordService(started.Service)
	started.start(files, s.shell)
}

package service

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/systemd"
)

// Kubelet is the name of the kubelet's unit.
const Kubelet = "kubelet.service"

// UnitDir is where an administrator's units go.
const UnitDir = "/etc/systemd/system"

// unitDirs are where systemd looks for units. An earlier one hides a later.
var unitDirs = []string{
	UnitDir, "/run/systemd/system", "/usr/local/lib/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system",
}

var (
	unitPath  = regexp.MustCompile(`^(?:/etc|/run|/usr/local/lib|/usr/lib|/lib)/systemd/system/([^/]*[^/-]\.service)(?:$|\.d/)`)
	section   = regexp.MustCompile(`^\[[\w-]+\]$`)
	unitStart = regexp.MustCompile(`^(?:\[(?:Unit|Service|Install)\]|(?:Exec\w+|Environment(?:File)?)=)`)
)

// isUnit reports whether a loose file is a unit or a drop-in. Systemd passes over a
// section that it does not know, so one may come first.
func isUnit(f *machine.File) bool {
	first := f.FirstLine()
	return unitStart.MatchString(first) || section.MatchString(first) && f.Has("\n[Service]")
}

// Load has a machine's root read the files of a unit, so that [StartAll] starts it.
func Load(m *machine.Machine, name string) {
	unitFiles(&m.View, name)
	dropIns(&m.View, name)
}

// unitFiles returns the unit of that name in each directory that has one.
func unitFiles(m *machine.View, name string) (units []*machine.File) {
	for _, dir := range unitDirs {
		if f := m.File(path.Join(dir, name)); f != nil && !slices.Contains(units, f) {
			units = append(units, f)
		}
	}
	return units
}

// dropIns returns the drop-ins of a service in the order in which they apply: by their
// names, of which each counts once.
func dropIns(m *machine.View, name string) []*machine.File {
	// Those for a prefix of the name count too, and last those for every service.
	names := []string{name}
	for i := len(name) - 1; i > 0; i-- {
		if name[i] == '-' {
			names = append(names, name[:i+1]+".service")
		}
	}
	var dirs []string
	for _, group := range [][]string{names, {"service"}} {
		for _, dir := range unitDirs {
			for _, each := range group {
				dirs = append(dirs, path.Join(dir, each+".d"))
			}
		}
	}
	byName := map[string]*machine.File{}
	for _, dir := range dirs {
		for _, entry := range m.Dir(dir) {
			base, f := strings.TrimPrefix(entry.Path, dir+"/"), m.File(entry.Path)
			switch {
			case f == nil || f == byName[base]:
			case strings.Contains(base, "/") || !strings.HasSuffix(base, ".conf") || strings.HasPrefix(base, "."):
				// In a root, it is more likely a backup than a mistake.
				if reason := "systemd reads only the drop-ins whose names end in .conf"; m.IsRoot() {
					m.Mentions.SetUnreadReason(f.Content, reason)
				} else {
					m.Lose(f.Content, reason, "rename the file")
				}
			case byName[base] != nil:
				m.Mentions.MarkUsed(f.Content)
			default:
				byName[base] = f
			}
		}
	}
	var files []*machine.File
	for _, base := range slices.Sorted(maps.Keys(byName)) {
		files = append(files, byName[base])
	}
	return files
}

// settings returns the settings of a unit or a drop-in that apply to its service.
func (s *service) settings(f *machine.File) []systemd.Setting {
	if f.UTF16 {
		s.Findings = append(s.Findings, machine.Misencoded(f.Content, "systemd cannot read a unit that is saved as UTF-16", "save it as UTF-8"))
	}
	content := f.Content
	if f.Path != "" && !f.Partial && !strings.HasPrefix(f.FirstLine(), "[") && !strings.HasPrefix(content.TrimSpace().String(), "$") {
		end := strings.Index(content.String()+"\n[", "\n[")
		s.m.Lose(content.Slice(0, end), "systemd ignores a setting that stands before any section", "write [Service] above it")
		content = content.From(end)
	}
	if !s.m.Limits.MayParse(content) {
		return nil
	}
	if hole := placeholderLine(content); hole.Len() > 0 {
		s.Findings = append(s.Findings, machine.Hole(hole, "of the unit"))
	}
	return systemd.Service(content, nil)
}

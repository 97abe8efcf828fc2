package boot

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/systemd"
)

const kubeletService = "kubelet.service"

// unitDirs are where systemd looks for units. An earlier one hides a later.
var unitDirs = []string{
	"/etc/systemd/system", "/run/systemd/system", "/usr/local/lib/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system",
}

var (
	unitPath  = regexp.MustCompile(`^(?:/etc|/run|/usr/local/lib|/usr/lib|/lib)/systemd/system/([^/]*[^/-]\.service)(?:$|\.d/)`)
	section   = regexp.MustCompile(`^\[[\w-]+\]$`)
	unitStart = regexp.MustCompile(`^(?:\[(?:Unit|Service|Install)\]|(?:Exec\w+|Environment(?:File)?)=)`)
)

// isUnit reports whether a loose file is a unit or a drop-in. Systemd passes over a
// section that it does not know, so one may come first.
func (f *file) isUnit() bool {
	first := f.firstLine()
	return unitStart.MatchString(first) || section.MatchString(first) && f.has("\n[Service]")
}

// startAll starts the machine's services, and follows the scripts that nothing is seen to
// run. The kubelet starts late, because the others may write its files.
func (m *machine) startAll() {
	for _, f := range m.files {
		if strings.HasPrefix(f.path, "/var/lib/cloud/scripts/") && !f.ran {
			m.newShell(&command{}).runFile(m.flush(f))
		}
	}
	isOther := func(name string) bool { return name != kubeletService }
	m.startServices(isOther)
	if m.root == nil {
		wrappers := slices.Concat(m.dropIns(kubeletService), m.unitFiles(kubeletService))
		m.runUnused(func(f *file) bool {
			return !slices.ContainsFunc(wrappers, func(unit *file) bool { return unit.has(f.path) })
		})
	}
	m.startServices(func(string) bool { return true })
	for _, f := range m.files {
		if f.path == "" && !f.ran && f.weight > 0 && f.isUnit() {
			s := &service{m: m}
			if f.has("kubelet", "KUBELET", "Kubelet") {
				s.name = kubeletService
			}
			f.ran = true
			s.start([]*file{f})
		}
	}
}

// runUnused follows each script with a mention that nothing has run. Something that the
// input does not show may well run it.
func (m *machine) runUnused(wanted func(*file) bool) {
	for _, f := range m.files {
		if f.path != "" && !f.ran && shebang.MatchString(f.content.String()) && m.hasOpen(m.flush(f).content) && wanted(f) {
			s := m.newShell(&command{service: &service{m: m, findings: []finding.Finding{unused(f)}}})
			s.conditions++
			s.runFile(f)
		}
	}
}

// startServices starts each wanted service of which the input has a unit or a drop-in.
func (m *machine) startServices(wanted func(name string) bool) {
	names := map[string]bool{}
	for _, f := range m.files {
		if !strings.Contains(f.path, ".service") {
			continue
		}
		if match := unitPath.FindStringSubmatch(f.path); match != nil {
			names[match[1]] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if !m.started[name] && wanted(name) && m.within(&m.counts.steps, len(m.files)/8, m.files[0].content) {
			m.started[name] = true
			m.startService(name)
		}
	}
}

func (m *machine) startService(name string) {
	units, dropIns := m.unitFiles(name), m.dropIns(name)
	for _, f := range slices.Concat(units, dropIns) {
		f.ran = true
	}
	if len(units) > 0 && (units[0].link == "/dev/null" || units[0].link == "" && units[0].content.Len() == 0 && !m.isChanged(units[0].path)) {
		for _, f := range slices.Concat(units, dropIns) {
			m.excuse(f.content, name+" is masked, and so never starts")
		}
		m.masked = m.masked || name == kubeletService
		return
	}
	for _, hidden := range units[min(1, len(units)):] {
		m.settle(hidden.content)
	}
	(&service{m: m, name: name}).start(append(units[:min(1, len(units))], dropIns...))
}

// unitFiles returns the unit of that name in each directory that has one.
func (m *machine) unitFiles(name string) (units []*file) {
	for _, dir := range unitDirs {
		if f := m.file(path.Join(dir, name)); f != nil && !slices.Contains(units, f) {
			units = append(units, f)
		}
	}
	return units
}

// dropIns returns the drop-ins of a service in the order in which they apply: by their
// names, of which each counts once.
func (m *machine) dropIns(name string) []*file {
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
	byName := map[string]*file{}
	for _, dir := range dirs {
		for _, entry := range m.dir(dir) {
			base, f := strings.TrimPrefix(entry.path, dir+"/"), m.file(entry.path)
			switch {
			case f == nil || f == byName[base]:
			case strings.Contains(base, "/") || !strings.HasSuffix(base, ".conf") || strings.HasPrefix(base, "."):
				// In a root, it is more likely a backup than a mistake.
				if reason := "systemd reads only the drop-ins whose names end in .conf"; m.root != nil {
					m.excuse(f.content, reason)
				} else {
					m.lose(f.content, reason, "rename the file")
				}
			case byName[base] != nil:
				m.settle(f.content)
			default:
				byName[base] = f
			}
		}
	}
	var files []*file
	for _, base := range slices.Sorted(maps.Keys(byName)) {
		files = append(files, byName[base])
	}
	return files
}

// settings returns the settings of a unit or a drop-in that apply to its service.
func (s *service) settings(f *file) []systemd.Setting {
	if f.utf16 {
		s.findings = append(s.findings, finding.Finding{
			Code: finding.Encoding, Severity: finding.Error, Place: f.content.Place(),
			Cause: "systemd cannot read a unit that is saved as UTF-16", Remedy: "save it as UTF-8",
		})
	}
	content := f.content
	if f.path != "" && !f.partial && !strings.HasPrefix(f.firstLine(), "[") && !strings.HasPrefix(content.TrimSpace().String(), "$") {
		end := strings.Index(content.String()+"\n[", "\n[")
		s.m.lose(content.Slice(0, end), "systemd ignores a setting that stands before any section", "write [Service] above it")
		content = content.From(end)
	}
	if !s.m.mayParse(content) {
		return nil
	}
	return systemd.Service(content, nil)
}

package nodeadm

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

const dropInDir = "/etc/eks/nodeadm.d"

func isInit(c *machine.Command) bool { return c.Name() == "nodeadm" && c.Has("init") }

// findInit returns the "nodeadm init" that decides on the Node, or nil. That is the first to start
// the kubelet, or else the last.
func findInit(m *machine.View) (init *machine.Command, startsKubelet bool) {
	for _, c := range m.Commands() {
		if !isInit(c) {
			continue
		}
		skipsRun := slices.ContainsFunc(c.Words, func(word text.Text) bool { return runPhase.MatchString(word.String()) })
		if !skipsRun {
			return c, true
		}
		init = c
	}
	return init, false
}

// runPhase matches a word that names the phase in which nodeadm starts the kubelet, as a value of --skip does.
var runPhase = regexp.MustCompile(`(^|[=,])run(,|$)`)

// namedSources returns the URLs that a command, which may be nil, gives nodeadm to read.
func namedSources(init *machine.Command) (sources []text.Text) {
	if init == nil {
		return nil
	}
	for _, word := range init.Words {
		if i := strings.Index(word.String(), "://"); i >= len("file") {
			sources = append(sources, word.From(i-len("file")))
		}
	}
	return sources
}

// sourceFiles returns the files that nodeadm merges, in order. The command may be nil.
func sourceFiles(m *machine.View, init *machine.Command, userData []*machine.File) (files []*machine.File, doubts []finding.Finding) {
	sources := namedSources(init)
	if sources == nil {
		files = nodeConfigsIn(m, dropInDir)
		if m.IsRoot() && len(files) > 0 {
			doubts = append(doubts, machine.Unresolved(files[0].Content.Place(), "nodeadm merges this with the user data, which a root does not hold",
				"check the root of a machine that has booted"))
		}
		return append(userData, files...), doubts
	}
	m = m.At(init)
	for _, source := range sources {
		name, isFile := strings.CutPrefix(source.String(), "file://")
		switch inDir := nodeConfigsIn(m, name); {
		case !isFile:
			files, userData = append(files, userData...), nil
		case m.File(name) != nil:
			files = append(files, m.File(name))
		case inDir != nil || path.Clean(name) == dropInDir:
			files = append(files, inDir...)
		default:
			doubts = append(doubts, machine.Lacks(name, source))
		}
	}
	return files, doubts
}

const nameTheSources = "drop that command, or give it --config-source imds://user-data --config-source file://" + dropInDir

// loseDropIns is for a "nodeadm init" that names no source, and so reads only the user data. The
// image's own unit then restarts the kubelet with the drop-ins, which is a race with the Node's registration.
func loseDropIns(m *machine.View, dropIns []*machine.File) {
	for _, f := range dropIns {
		m.WarnOfLoss(f.Content, "a nodeadm init with no --config-source starts the kubelet from the user data alone", nameTheSources)
	}
}

func nodeConfigsIn(m *machine.View, dir string) (files []*machine.File) {
	for _, f := range m.Dir(dir) {
		if path.Dir(f.Path) == path.Clean(dir) && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(f.Path))) {
			files = append(files, f)
		} else {
			m.Lose(f.Content, "nodeadm reads only the .yaml, .yml and .json files that are right in its directory", "rename the file")
		}
	}
	return files
}

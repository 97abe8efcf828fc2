package k3s

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

// finishNode returns the Node of some config files and a command, or none if no kubelet is to start.
func finishNode(n *machine.Node, program string, files []*machine.File, s start) []machine.Judged {
	config := readConfig(n, files)
	for _, word := range s.words {
		n.Depend(word)
	}
	line := s.read(n)
	config.addUses(line.uses)
	n.Add(line.findings...)
	for _, note := range append(config.checkKeys(s), line.doubts...) {
		n.Doubt(note)
	}
	for _, word := range line.unread {
		if line.why == "" {
			n.Use(word) // A fault has said why.
		} else {
			n.Machine.Lose(word, line.why, `give each flag its value after "="`)
		}
	}
	if line.helps {
		return nil
	}
	if config.agentless.Len() > 0 && !n.IsDoubted() {
		for _, lost := range config.Used {
			n.Machine.Lose(lost, agentlessCause, agentlessRemedy)
		}
		return nil
	}
	n.Use(config.Used...)

	// The flags that name the kubelet's own files are the same on every minor.
	minor, _ := n.Minor()
	own := n.WithFiles(config.Launch(minor).Invocation.Args, text.Text.String)
	first := config.Launch(minor, own.Layers...).Invocation
	n.WarnOfCloudTaint(first)
	n.UseArgs(first.Args)
	withDropIns := own.Layers
	if taintsInConfig.Has(minor) {
		withDropIns = addDropIns(n, program, cmp.Or(config.dataDir, "/var/lib/rancher/"+program), own.Layers)
	}
	return []machine.Judged{n.Finish(func(v version.Minor) machine.Prediction {
		layers := own.Layers
		if taintsInConfig.Has(v) {
			layers = withDropIns
		}
		launch := config.Launch(v, layers...)
		launch.Invocation.SeenDropIns = own.SeenDropIns
		result := machine.Predicted(n.ReadKubelet(launch.Invocation).Outcome(n.Target(v)))
		result.Findings = append(launch.Findings, result.Findings...)
		return result
	})}
}

func readConfig(n *machine.Node, files []*machine.File) *Config {
	config := &Config{Templated: true}
	for _, f := range files {
		n.DependOnPaths(f.Path)
		n.DependOnFile(f)
		doc := n.Machine.YAML(f, document.Standard)
		if f.Partial && !n.Machine.IsChanged(f.Path) {
			n.Add(machine.Unresolved(f.Content.Place(), "the input only appends to this config, and lacks its start", "check the machine's root"))
		}
		for _, hole := range doc.Holes {
			n.Add(machine.Hole(hole, "of the config"))
		}
		if len(doc.Roots)+len(doc.Holes) == 0 && f.FirstLine() != "" && f.FirstLine() != "---" {
			n.Add(machine.Unresolved(f.Content.Place(), "this config cannot be read as YAML", "check the file that the machine really gets"))
		}
		if len(doc.Roots) > 0 {
			n.Add(edge.Findings(config.AddDocument(doc))...)
		}
	}
	return config
}

// checkKeys returns a note for each key that k3s agent lacks. A server passes over a key that it
// does not know, and so does RKE2, but no release of k3s agent is known to.
func (c *Config) checkKeys(s start) (notes []finding.Finding) {
	if !s.isK3sAgent {
		return nil
	}
	for _, f := range c.files {
		for _, pair := range document.Pairs(f.Roots[0]) {
			key := strings.TrimSuffix(pair.Key.Value, "+")
			if s.refuses(key) && len(notes) < finding.MaxFaults {
				notes = append(notes, machine.Unresolved(f.Place(pair.Key), "k3s agent has no flag --"+key+", and may not start with this key", "take it out"))
			}
		}
	}
	return notes
}

// addDropIns returns the layers of the directory that k3s gives its kubelet. k3s itself writes node-taint
// into one file there, and copies into two more the named layers, which are those of --config and --config-dir.
func addDropIns(n *machine.Node, program, dataDir string, named []*kubelet.Layer) []*kubelet.Layer {
	const firstCopy, secondCopy = "10-cli-config.conf", "20-cli-config-dir/"
	defaults := "00-" + program + "-defaults.conf"
	early := n.DropIns(path.Join(dataDir, "agent/etc/kubelet.conf.d"), defaults, firstCopy, secondCopy)
	late := map[string]text.Text{}
	for _, name := range slices.Sorted(maps.Keys(early)) {
		switch isBetween := len(named) > 0 && firstCopy < name && name < secondCopy; {
		case name < defaults, isBetween:
			n.Doubt(machine.Unresolved(early[name].Place(), "the drop-ins that k3s writes itself may come after this one", "start its name with a number above 20"))
		case name > secondCopy:
			late[name] = early[name]
			delete(early, name)
		}
	}
	return slices.Concat(kubelet.DropIns(early, true), named, kubelet.DropIns(late, true))
}

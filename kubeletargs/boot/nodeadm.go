package boot

import (
	"path"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/launcher/nodeadm"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

const nodeadmDir = "/etc/eks/nodeadm.d"

// launchNodeadm gives the Node of a machine's NodeConfigs: those of its user data and of
// /etc/eks/nodeadm.d, or those that a "nodeadm init" names.
func launchNodeadm(m *machine) {
	// On a machine that has booted, nodeadm's work is in the kubelet's own files.
	if m.root != nil && m.file("/etc/eks/kubelet/environment") != nil {
		return
	}
	userData := slices.Clone(m.messages)
	for f := range m.holding("node.eks.aws/") {
		if f.path == "" && !f.piped && nodeadm.Declares(m.yaml(f, document.Kubernetes), f.content) {
			userData = append(userData, f)
		}
	}
	files, doubts := m.nodeadmSources(userData)
	if len(files) == 0 {
		return
	}
	r := nodeadm.Reader{Templated: true, Resealed: m.karpenter != nil, Decoded: m.decoded}
	r.Parse = func(t text.Text) (*document.File, error) { return m.parseNodeConfig(files, t) }
	var configs []*nodeadm.Config
	for _, f := range files {
		if configs = append(configs, m.readNodeConfigs(&r, f)...); f.path == "" && m.karpenter != nil {
			m.karpenter.after = len(configs)
		}
	}
	for _, ignored := range r.Ignored {
		for _, t := range ignored.Texts {
			m.lose(t, ignored.Cause, ignored.Remedy)
		}
	}
	if len(configs) == 0 && !r.Findings.Failed() {
		return
	}

	at := files[0].content.TrimSpace()
	if len(configs) > 0 {
		at = configs[0].File.Text(configs[0].File.Roots[0].Content[0])
	}
	n := m.node("nodeadm", at)
	n.allow(func(v version.Minor) bool { return v.Supports(version.ConfigTaints) })
	n.add(doubts...)
	if r.Findings.Failed() {
		n.refuseNodeConfigs(files, r.Findings.All())
		return
	}
	for _, open := range r.Open {
		n.add(unresolved(open.Place(), "this placeholder may stand for more of the NodeConfig", "give its value, or check the file once it is filled in"))
	}
	n.launchNodeConfigs(configs)
}

// nodeadmSources returns the files that nodeadm merges, in order.
func (m *machine) nodeadmSources(userData []*file) (files []*file, doubts []finding.Finding) {
	var sources []text.Text
	for _, c := range m.commands {
		if c.name() != "nodeadm" || !c.has("init") {
			continue
		}
		sources = nil
		for _, word := range c.words {
			if i := strings.Index(word.String(), "://"); i >= len("file") {
				sources = append(sources, word.From(i-len("file")))
			}
		}
	}
	if sources == nil {
		if files = m.nodeConfigsIn(nodeadmDir); m.root != nil && len(files) > 0 {
			doubts = append(doubts, unresolved(files[0].content.Place(), "nodeadm merges this with the user data, which a root does not hold", "check the root of a machine that has booted"))
		}
		return append(userData, files...), doubts
	}
	for _, source := range sources {
		name, isFile := strings.CutPrefix(source.String(), "file://")
		switch inDir := m.nodeConfigsIn(name); {
		case !isFile:
			files, userData = append(files, userData...), nil
		case m.file(name) != nil:
			files = append(files, m.file(name))
		case inDir != nil || path.Clean(name) == nodeadmDir:
			files = append(files, inDir...)
		default:
			doubts = append(doubts, lacks(name, source))
		}
	}
	return files, doubts
}

func (m *machine) nodeConfigsIn(dir string) (files []*file) {
	for _, f := range m.dir(dir) {
		if path.Dir(f.path) == path.Clean(dir) && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(f.path))) {
			files = append(files, f)
		} else {
			m.lose(f.content, "nodeadm reads only the .yaml, .yml and .json files that are right in its directory", "rename the file")
		}
	}
	return files
}

// parseNodeConfig parses a file that has been parsed already only once. It leaves out the
// parser's own words, which may quote the file.
func (m *machine) parseNodeConfig(files []*file, t text.Text) (*document.File, error) {
	f := files[max(0, slices.IndexFunc(files, func(f *file) bool { return f.content.Origin(0) == t.Origin(0) }))]
	if f.content.Len() != t.Len() {
		f = m.newFile("", t)
	}
	doc := m.yaml(f, document.Kubernetes)
	if doc.Content().Len() == 0 && t.Len() > 0 {
		return nil, finding.Fault(t.TrimSpace().Place(), "this NodeConfig is not valid YAML, so nodeadm refuses it", "check its indentation and quotes")
	}
	return doc, nil
}

func (m *machine) readNodeConfigs(r *nodeadm.Reader, f *file) []*nodeadm.Config {
	content := f.content
	if slices.Contains(m.messages, f) {
		if f.utf16 {
			r.Findings.Add(unreadable(f, "nodeadm cannot read a MIME message that "+savedAs(f)))
		} else if f.bom {
			content = text.Join([]text.Text{text.At(content.Place(), byteOrderMark), content}, "")
		}
	}
	return r.Read(content).Configs
}

// refuseNodeConfigs finishes a Node whose NodeConfigs nodeadm refuses. That is not certain
// if they are a template, since a placeholder may bring what is missing.
func (n *node) refuseNodeConfigs(files []*file, faults []finding.Finding) {
	templated := slices.ContainsFunc(files, func(f *file) bool {
		return n.m.conditional.Overlaps(f.content) || hasPlaceholderLine(f.content)
	})
	for _, f := range faults {
		if templated && f.Code == finding.Invalid {
			f = unresolved(f.Place, "unless the template mends it: "+f.Cause, f.Remedy)
		}
		n.add(f)
	}
	for _, f := range files {
		if n.m.excuse(f.content, "nodeadm would refuse the NodeConfigs as they stand"); !templated {
			n.m.settle(f.content)
		}
	}
	n.finish(func(version.Minor) outcome { return outcome{} })
}

// hasPlaceholderLine reports whether a line starts with a placeholder, or is a header that
// has one.
func hasPlaceholderLine(t text.Text) bool {
	for line := range strings.Lines(t.String()) {
		line = strings.TrimSpace(line)
		if placeholder.In(line) && (line[0] == '$' || line[0] == '%' || strings.HasPrefix(line, "Content-")) {
			return true
		}
	}
	return false
}

func (n *node) launchNodeConfigs(configs []*nodeadm.Config) {
	hybrid := false
	for _, c := range configs {
		for _, key := range []string{syntax.TaintsField, "nodeLabels", "registerNode"} {
			n.feedField(c.File, c.Kubelet, key)
		}
		hybrid = hybrid || document.Get(c.File.Roots[0], "spec", "hybrid") != nil
	}
	if k := n.m.karpenter; k != nil {
		configs = slices.Insert(configs, min(k.after, len(configs)), k.nodeConfig())
	}
	launch := nodeadm.Merge(configs, true)
	for _, f := range launch.Mangled {
		n.m.refuseIfLimit(f)
	}
	if !n.m.within(&n.m.counts.steps, len(launch.Words), n.at) {
		return
	}
	if launch.Args = n.m.maskEach(launch.Args); hybrid {
		// Hybrid nodes have a nodeadm of their own, and no cloud provider.
		launch.Args = launch.Args[1:]
		n.add(unresolved(n.at.Place(), "the nodeadm of hybrid nodes adds labels of its own, which are not listed", ""))
	}
	if k := n.m.karpenter; k != nil {
		n.finish(k.judge(n, launch.Invocation))
		return
	}
	n.finish(n.kubelet(launch.Invocation))
}

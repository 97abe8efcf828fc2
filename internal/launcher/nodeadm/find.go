package nodeadm

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher/karpenter"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

// Launcher is the nodeadm of EKS.
type Launcher struct{}

// Name returns "nodeadm".
func (Launcher) Name() string { return "nodeadm" }

// Traits returns the API group of a NodeConfig, its MIME type, and the kubelet's config that nodeadm writes.
func (Launcher) Traits() machine.Traits {
	return machine.Traits{
		Terms: mention.Terms(mention.Hint, "node.eks.aws"),
		Reads: isInit,
		Files: ownFiles,
		Part:  &machine.Part{MediaType: MediaType, Sign: APIVersion, Is: IsConfig},
	}
}

var ownFiles = regexp.MustCompile(`^/(etc|var/lib|run|usr/lib|lib)/(eks/.*\.(json|ya?ml)|kubernetes/kubelet/config\..*)$`)

// Find returns the Node of a machine's NodeConfigs: those of its user data and of
// /etc/eks/nodeadm.d, or those that a "nodeadm init" names.
func (l Launcher) Find(m *machine.View) []machine.Judged {
	// On a machine that has booted, nodeadm's work is in the kubelet's own files.
	if m.IsRoot() && m.File("/etc/eks/kubelet/environment") != nil {
		return nil
	}
	userData := slices.Clone(m.Messages())
	for f := range m.Holding("node.eks.aws/") {
		if f.Path == "" && !f.Piped && Declares(m.YAML(f, document.Kubernetes), f.Content) {
			userData = append(userData, f)
		}
	}
	init, startsKubelet := findInit(m)
	files, doubts := sourceFiles(m, init, userData)
	dropIns := files[min(len(userData), len(files)):]
	// A "nodeadm init" that names no source may start the kubelet before the drop-ins are read.
	isRaced := startsKubelet && len(namedSources(init)) == 0 && slices.ContainsFunc(dropIns, func(f *machine.File) bool { return m.Mentions.In(f.Content) })
	if isRaced {
		files = userData
		loseDropIns(m, dropIns)
	}
	if len(files) == 0 {
		return nil
	}
	r := Reader{Templated: true, Resealed: m.Rewrite() != nil, Decoded: m.Decoded}
	r.Parse = func(t text.Text) (*document.File, error) { return parseNodeConfig(m, files, t) }
	var configs []*Config
	fromUserData := 0
	for _, f := range files {
		configs = append(configs, readNodeConfigs(m, &r, f)...)
		if f.Path == "" {
			fromUserData = len(configs)
		}
	}
	for _, ignored := range r.Ignored {
		for _, t := range ignored.Texts {
			m.Lose(t, ignored.Cause, ignored.Remedy)
		}
	}
	if len(configs) == 0 && !r.Findings.Failed() {
		return nil
	}

	at := files[0].Content.TrimSpace()
	if len(configs) > 0 {
		at = configs[0].File.Text(configs[0].File.Roots[0].Content[0])
	} else if document.StartsAsJSON(at.String()) && !strings.Contains(at.String(), "{{") {
		at = at.Slice(0, 1) // The braces that close JSON are no marks of a template.
	}
	n := m.NewNode(l.Name(), at)
	n.Allow(func(v version.Minor) bool { return v.Supports(version.ConfigTaints) })
	n.Add(doubts...)
	if isRaced {
		const cause = "the Node gets nothing of " + dropInDir + " if it registers before the image's own unit restarts the kubelet"
		n.Doubt(machine.Unresolved(init.Words[0].Place(), cause, nameTheSources))
	}
	if r.Findings.Failed() {
		return []machine.Judged{finishRefused(n, files, r.Findings.All())}
	}
	for _, open := range r.Open {
		n.Add(machine.Hole(open, "of the NodeConfig"))
	}
	return []machine.Judged{finishNode(n, configs, fromUserData)}
}

// parseNodeConfig parses t through the machine, which has the result already if t is the whole
// of one of the files. Its error leaves out the parser's own words, which may quote the file.
func parseNodeConfig(m *machine.View, files []*machine.File, t text.Text) (*document.File, error) {
	f := files[max(0, slices.IndexFunc(files, func(f *machine.File) bool { return f.Content.Origin(0) == t.Origin(0) }))]
	if f.Content.Len() != t.Len() {
		f = m.NewFile(t)
	}
	doc := m.YAML(f, document.Kubernetes)
	if doc.Content().Len() == 0 && t.Len() > 0 {
		return nil, finding.Fault(t.TrimSpace().Place(), "this NodeConfig is not valid YAML, so nodeadm refuses it", "check its indentation and quotes")
	}
	return doc, nil
}

func readNodeConfigs(m *machine.View, r *Reader, f *machine.File) []*Config {
	content := f.Content
	if slices.Contains(m.Messages(), f) {
		if f.UTF16 {
			r.Findings.Add(machine.Misencoded(f.Content, "nodeadm cannot read a MIME message that "+f.SavedAs(), machine.SaveAsUTF8))
		} else if f.BOM {
			content = text.Join([]text.Text{text.At(content.Place(), machine.ByteOrderMark), content}, "")
		}
	}
	return r.Read(content).Configs
}

// finishRefused finishes a Node whose NodeConfigs nodeadm refuses. That is not certain
// if they are a template, since a placeholder may bring what is missing.
func finishRefused(n *machine.Node, files []*machine.File, faults []finding.Finding) machine.Judged {
	templated := slices.ContainsFunc(files, func(f *machine.File) bool {
		return hasPlaceholderLine(f.Content)
	})
	for _, f := range faults {
		if templated && f.Code == finding.Invalid {
			f = machine.Unresolved(f.Place, "unless the template mends it: "+f.Cause, f.Remedy)
		}
		n.Add(f)
	}
	for _, f := range files {
		n.Machine.Mentions.SetUnreadReason(f.Content, "nodeadm would refuse the NodeConfigs as they stand")
		if !templated {
			n.Machine.Mentions.MarkUsed(f.Content)
		}
	}
	return n.Finish(predictNothing)
}

func predictNothing(version.Minor) machine.Prediction { return machine.Prediction{} }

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

// finishNode finishes the Node of NodeConfigs that nodeadm accepts. The first fromUserData of
// them come before the one that Karpenter appends to the user data.
func finishNode(n *machine.Node, configs []*Config, fromUserData int) machine.Judged {
	hybrid := false
	for _, c := range configs {
		n.UseConfigFields(c.File, c.Kubelet)
		hybrid = hybrid || document.Get(c.File.Roots[0], "spec", "hybrid") != nil
	}
	rewrite := n.Machine.Rewrite()
	if rewrite != nil {
		doc := karpenter.KubeletConfig(rewrite)
		configs = slices.Insert(configs, fromUserData, &Config{File: doc, Kubelet: doc.Roots[0]})
	}
	launch := Merge(configs, true)
	for _, f := range launch.Mangled {
		n.Machine.Limits.RefuseIfLimit(f)
	}
	if !n.Machine.Limits.Charge(limit.Step, len(launch.Words), n.At) {
		return n.Finish(predictNothing)
	}
	launch.Args = machine.ConcealEach(launch.Args)
	if hybrid {
		// Hybrid nodes have a nodeadm of their own, and no cloud provider.
		launch.Args = launch.Args[1:]
		n.Add(machine.Unresolved(n.At.Place(), "the nodeadm of hybrid nodes adds labels of its own, which are not listed", ""))
	}
	addKubeletDropIns(n, &launch, slices.ContainsFunc(configs, func(c *Config) bool { return len(document.Pairs(c.Kubelet)) > 0 }))
	if rewrite != nil {
		return n.Finish(karpenter.Kubelet(n, launch.Invocation))
	}
	return n.Finish(n.Kubelet(launch.Invocation))
}

// addKubeletDropIns gives the kubelet the other files of its --config-dir. nodeadm passes that flag
// only if it has a spec.kubelet.config to write there.
func addKubeletDropIns(n *machine.Node, launch *Launch, hasConfig bool) {
	// nodeadm's own file has had both names.
	const oldName, newName = "00-nodeadm.conf", "40-nodeadm.conf"
	v, _ := n.Minor()
	dir, isGiven := kubelet.ScanFlags(launch.Words, true).Last(kubelet.ConfigDirFlag)
	switch {
	case !v.Supports(version.MergedDropIns):
	case launch.ConfigUnread:
		launch.Layers = append(launch.Layers, kubelet.DropIns(n.DropIns(dir.String()), true)...)
	case hasConfig || isGiven:
		dropIns := n.DropIns(kubeletDropInDir, oldName, newName)
		for _, name := range slices.Sorted(maps.Keys(dropIns)) {
			if name < newName && strings.Contains(dropIns[name].String(), syntax.TaintsField) {
				n.Doubt(machine.Unresolved(dropIns[name].Place(), "nodeadm's own drop-in may come after this one", "start its name with a number above 40"))
			}
		}
		launch.Layers = append(launch.Layers, kubelet.DropIns(dropIns, true)...)
	default:
		for _, f := range n.Machine.Dir(kubeletDropInDir) {
			n.Machine.Lose(f.Content, "nodeadm gives the kubelet this directory only if a NodeConfig has spec.kubelet.config", "put the fields there")
		}
	}
}

package boot

import (
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher/kubeadm"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

// A kubeadmFile is a file that may configure kubeadm: its own, kind's or Cluster API's.
type kubeadmFile struct {
	*kubeadm.File
	doc *document.File
}

func (m *machine) kubeadmFile(f *file) kubeadmFile {
	doc := m.yaml(f, document.Kubernetes)
	return kubeadmFile{kubeadm.Find(doc), doc}
}

// launchKubeadm gives a Node for each kubeadm init or join that the machine runs, and
// for each that a file describes which no command names.
func launchKubeadm(m *machine) {
	// On a machine where kubeadm has run, the kubelet's unit tells what came of it.
	if m.root != nil && m.file(packagedFiles[0]) != nil {
		return
	}
	runs := m.kubeadmRuns()
	// A file is named too if a command's config is a copy of it.
	var named text.Set
	for _, run := range runs {
		if run.config != nil {
			named.Add(run.config.content)
		}
	}
	described := len(m.nodes)
	for f := range m.holding("nodeRegistration", "InitConfiguration", "JoinConfiguration", "KubeadmCon", "kind.x-k8s.io", "kind.sigs.k8s.io") {
		if !named.Overlaps(f.content) && !f.ran && m.root == nil {
			m.launchKubeadmFile(f)
		}
	}
	described = len(m.nodes) - described
	for _, run := range runs {
		// A file that the command does not seem to name is still likelier than none.
		if run.config != nil || run.path.Len() == 0 || described == 0 {
			m.launchKubeadmRun(run)
		}
	}
}

// A kubeadmRun is a command that makes kubeadm start the kubelet.
type kubeadmRun struct {
	*command
	init bool
	// path is the value of --config, and config that file if the input has it.
	path   text.Text
	config *file
}

// kubeadmRuns returns the runs, less those that only try an earlier one again.
func (m *machine) kubeadmRuns() []kubeadmRun {
	type setup struct {
		init, controlPlane bool
		config             string
	}
	var runs []kubeadmRun
	seen := map[setup]bool{}
	for _, c := range m.commands {
		if strings.TrimSuffix(c.name(), ".exe") != "kubeadm" || c.has("--dry-run", "--help", "-h") || c.has("phase") && !c.has("kubelet-start") {
			continue
		}
		operands := c.operands("-v", "--v", "--config")
		if len(operands) == 0 || operands[0].String() != "init" && operands[0].String() != "join" {
			continue
		}
		run := kubeadmRun{command: c, init: operands[0].String() == "init"}
		if run.path, _ = c.flag("--config"); run.path.String() == "/dev/stdin" {
			run.config = c.stdin
		} else if run.path.Len() > 0 {
			run.config = m.file(c.path(run.path))
		}
		if s := (setup{run.init, c.has("--control-plane"), run.path.String()}); !seen[s] {
			seen[s], runs = true, append(runs, run)
		}
	}
	return runs
}

func (m *machine) launchKubeadmRun(run kubeadmRun) {
	n := m.nodeOf(string(kubeadm.Kubeadm), run.command)
	var f kubeadmFile
	var source *kubeadm.Node
	if run.config != nil {
		f = m.kubeadmFile(run.config)
		n.opened = append(n.opened, run.config.path)
		if i := slices.IndexFunc(f.Nodes, func(each *kubeadm.Node) bool { return each.Format == kubeadm.Kubeadm && each.Init == run.init }); i >= 0 {
			source = f.Nodes[i]
		} else if len(f.doc.Roots) == 0 || len(f.doc.Holes) > 0 || !run.init {
			n.add(unresolved(run.path.Place(), "the file that this names shows no configuration for the command", "check the file that the machine really gets"))
		}
		n.add(f.Findings.All()...)
	} else if run.path.Len() > 0 {
		n.add(unresolved(run.path.Place(), "the input lacks "+shownPath(run.path.String())+", which configures kubeadm", "check user data that writes the file"))
	}
	if source == nil {
		source = kubeadm.Default(run.words[0], run.init, run.has("--control-plane", "--control-plane=true"), f.File)
	}
	if release, ok := run.flag("--kubernetes-version"); ok {
		source.Release = release
	}
	n.kubeadm(source, run.command)
	if run.config != nil && len(f.Nodes) > 1 {
		m.excuse(run.config.content, "the machine's kubeadm command uses another document of its file")
	}
}

// launchKubeadmFile gives the Nodes of a file that no kubeadm command names. Those of kind
// and Cluster API are other machines than the one that holds the file.
func (m *machine) launchKubeadmFile(loose *file) {
	f := m.kubeadmFile(loose)
	machines := map[*yaml.Node]*machine{}
	for _, source := range f.Nodes {
		on := m
		if source.Format != kubeadm.Kubeadm {
			if machines[source.Spec] == nil {
				machines[source.Spec] = m.provision(f.doc, source.Spec)
			}
			on = machines[source.Spec]
		}
		n := on.node(string(source.Format), source.At)
		if m.refusal != nil {
			return
		}
		if loose.path != "" {
			if n.opened = append(n.opened, loose.path); source.Format == kubeadm.Kubeadm {
				n.add(unused(loose))
			}
		}
		for _, each := range f.Findings.All() {
			if each.Code == finding.UnseenPatch {
				each = unresolved(each.Place, each.Cause, "check the template that Cluster API makes from it")
			}
			n.add(each)
		}
		n.kubeadm(source, nil)
	}
	for _, each := range f.Findings.All() {
		if each.Code == finding.Limit {
			m.refuse(each)
		}
	}
}

// kubeadm finishes the Node of a kubeadm configuration, and of its command if that is known.
func (n *node) kubeadm(source *kubeadm.Node, c *command) {
	for _, f := range source.Fields() {
		n.feedField(f.File, f.Node, f.Key)
	}
	noted := map[text.Place]bool{}
	for _, f := range n.findings {
		noted[f.Place] = f.Severity == finding.Note && !n.conditional[f.Place]
	}
	n.depend(source.At)
	n.state(source.Release.From(source.Release.Len() - len(strings.TrimPrefix(source.Release.String(), "stable-"))))
	n.allow(source.Allows)
	n.finish(func(v version.Minor) outcome {
		r := source.Registration(v)
		if c != nil {
			skipped, _ := c.flag("--skip-phases")
			for phase := range syntax.Items(skipped, false) {
				r.Skip(phase.String())
			}
			if directory, ok := c.flag("--patches"); ok {
				r.Patches = text.At(directory.Place(), c.path(directory))
			}
		}
		n.applyPatches(r)
		o := r.Outcome(n.target(v), n.kubeadmUnit)
		// A line of placeholders in a field that was fed has its note already.
		findings := slices.DeleteFunc(o.Findings, func(f finding.Finding) bool { return f.Severity == finding.Note && noted[f.Place] })
		return outcome{spec: o.Spec, findings: findings, uncertain: o.Uncertain}
	})
}

// kubeadmUnit adds what the kubelet's unit passes beside kubeadm's own arguments.
func (n *node) kubeadmUnit(in *kubelet.Invocation) {
	files := n.withFiles(n.kubeletWords(in.Args), text.Text.String)
	n.feedArgs(files.Args)
	if _, replaced := kubelet.ScanFlags(files.Args, true).Last(kubelet.ConfigFlag); replaced {
		in.Layers = nil
	}
	in.Args, in.Layers, in.SeenDropIns = files.Args, append(in.Layers, files.Layers...), files.SeenDropIns
}

// applyPatches puts kubeadm's patches of the kubelet's config over that of the cluster,
// if the input has their directory and each of them is one that merges.
func (n *node) applyPatches(r *kubeadm.Registration) {
	if r.Patches.Len() == 0 {
		return
	}
	files := n.m.dir(r.Patches.String())
	seen := len(files) > 0 || n.m.root != nil
	for _, f := range files {
		if !strings.HasPrefix(path.Base(f.path), "kubeletconfiguration") || !f.has(syntax.TaintsField) {
			continue
		}
		doc := n.m.yaml(f, document.Kubernetes)
		seen = seen && len(doc.Roots) > 0
		for _, root := range doc.Roots {
			if seen = seen && document.IsMapping(root); seen {
				n.feedField(doc, root, syntax.TaintsField)
				r.Config = append(r.Config, kubelet.Part{File: doc, Node: root})
			}
		}
	}
	if seen {
		r.Patches = text.Text{}
	}
}

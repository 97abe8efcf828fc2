package kubeadm

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/boot/service"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher/plain"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

// Launcher is kubeadm. Its Nodes have their [Format] as their launcher.
type Launcher struct{}

// Name returns "kubeadm".
func (Launcher) Name() string { return "kubeadm" }

// Traits returns the words of its configs and of kind's, and the paths of its files.
func (Launcher) Traits() machine.Traits {
	return machine.Traits{
		Terms: append(mention.Terms(mention.Hint, "kubeadm", "Kubeadm", "kind.x-k8s.io"),
			mention.Term{Word: "taints", Weight: mention.Certain, Key: true, With: "nodeRegistration"},
			mention.Term{Word: "labels", Weight: mention.Possible, Key: true, With: "kind.x-k8s.io"},
		),
		Reads:      startsKubelet,
		StartsUnit: func(*machine.Command) string { return service.Kubelet },
		Files:      ownFiles,
		Writes:     []string{plain.FlagsFile},
	}
}

// ownFiles matches where Cluster API writes kubeadm's configuration, and where kubeadm writes
// the kubelet's flags.
var ownFiles = regexp.MustCompile(`^/(etc|run/kubeadm|tmp)/kubeadm[^/]*\.ya?ml$|^/(etc|var/lib|run|usr/lib|lib)/kubelet/kubeadm-flags\.env$`)

// Find returns a Node for each kubeadm init or join that the machine runs, and
// for each that a file describes which no command names.
func (Launcher) Find(m *machine.View) (nodes []machine.Judged) {
	// On a machine where kubeadm has run, the kubelet's unit tells what came of it.
	if m.IsRoot() && m.File(plain.FlagsFile) != nil {
		return nil
	}
	runs := findRuns(m)
	// A file is named too if a command's config is a copy of it.
	var named text.Set
	for _, run := range runs {
		if run.config != nil {
			named.Add(run.config.Content)
		}
	}
	for f := range m.Holding("nodeRegistration", "InitConfiguration", "JoinConfiguration", "KubeadmCon", "kind.x-k8s.io", "kind.sigs.k8s.io") {
		if !named.Overlaps(f.Content) && !m.HasRun(f) && !m.IsRoot() {
			nodes = append(nodes, nodesOfFile(m, f)...)
		}
	}
	described := slices.ContainsFunc(nodes, func(n machine.Judged) bool { return n.Launcher == string(Kubeadm) })
	for _, run := range runs {
		// A file that the command does not seem to name is still likelier than none.
		if run.config != nil || run.path.Len() == 0 || !described {
			nodes = append(nodes, nodeOfRun(m, run))
		}
	}
	return nodes
}

// A commandRun is a command that makes kubeadm start the kubelet.
type commandRun struct {
	*machine.Command
	init bool
	// path is the value of --config, and config that file if the input has it.
	path   text.Text
	config *machine.File
}

// action returns the subcommand of a command of kubeadm, or "".
func action(c *machine.Command) string {
	if operands := c.Operands("-v", "--v", "--config"); len(operands) > 0 {
		return operands[0].String()
	}
	return ""
}

func startsKubelet(c *machine.Command) bool {
	if strings.TrimSuffix(c.Name(), ".exe") != "kubeadm" || c.Has("--dry-run", "--help", "-h") || c.Has("phase") && !c.Has("kubelet-start") {
		return false
	}
	return action(c) == "init" || action(c) == "join"
}

// findRuns returns the runs, less those that only try an earlier one again.
func findRuns(m *machine.View) []commandRun {
	type setup struct {
		init, controlPlane bool
		config             string
	}
	var runs []commandRun
	seen := map[setup]bool{}
	for _, c := range m.Commands() {
		if !startsKubelet(c) {
			continue
		}
		run := commandRun{Command: c, init: action(c) == "init"}
		run.path, _ = c.Flag("--config")
		if run.path.String() == "/dev/stdin" {
			run.config = c.Stdin
		} else if run.path.Len() > 0 {
			run.config = m.At(c).File(c.Path(run.path))
		}
		if s := (setup{run.init, c.Has("--control-plane"), run.path.String()}); !seen[s] {
			seen[s] = true
			runs = append(runs, run)
		}
	}
	return runs
}

func nodeOfRun(m *machine.View, run commandRun) machine.Judged {
	n := m.NodeOf(string(Kubeadm), run.Command)
	var f *File
	var source *Node
	if run.config != nil {
		doc := m.YAML(run.config, document.Kubernetes)
		f = readFile(doc)
		n.DependOnPaths(run.config.Path)
		if i := slices.IndexFunc(f.Nodes, func(each *Node) bool { return each.Format == Kubeadm && each.Init == run.init }); i >= 0 {
			source = f.Nodes[i]
		} else if len(doc.Roots) == 0 || len(doc.Holes) > 0 || !run.init {
			n.Add(machine.Unresolved(run.path.Place(), "the file that this names shows no configuration for the command",
				"check the file that the machine really gets"))
		}
		n.Add(f.Findings.All()...)
	} else if run.path.Len() > 0 {
		n.Add(machine.Unresolved(run.path.Place(), "the input lacks "+machine.ShownPath(run.path.String())+", which configures kubeadm",
			"check user data that writes the file"))
	}
	if source == nil {
		source = defaultNode(run.Words[0], run.init, run.Has("--control-plane", "--control-plane=true"), f)
	}
	if release, ok := run.Flag("--kubernetes-version"); ok {
		source.Release = release
	}
	judged := finishNode(n, source, run.Command)
	if run.config != nil && len(f.Nodes) > 1 {
		m.Mentions.SetUnreadReason(run.config.Content, "the machine's kubeadm command uses another document of its file")
	}
	return judged
}

// nodesOfFile returns the Nodes of a file that no kubeadm command names. Those of kind
// and Cluster API are other machines than the one that holds the file.
func nodesOfFile(m *machine.View, loose *machine.File) (nodes []machine.Judged) {
	doc := m.YAML(loose, document.Kubernetes)
	f := readFile(doc)
	var specs []*yaml.Node
	bySpec := map[*yaml.Node][]*Node{}
	for _, source := range f.Nodes {
		if source.Format == Kubeadm {
			nodes = append(nodes, nodeOfFile(m, loose, f, source))
			continue
		}
		if bySpec[source.Spec] == nil {
			specs = append(specs, source.Spec)
		}
		bySpec[source.Spec] = append(bySpec[source.Spec], source)
	}
	for _, spec := range specs {
		m.Provision(doc, spec, func(on *machine.View) (provisioned []machine.Judged) {
			for _, source := range bySpec[spec] {
				provisioned = append(provisioned, nodeOfFile(on, loose, f, source))
			}
			return provisioned
		})
	}
	for _, each := range f.Findings.All() {
		m.Limits.RefuseIfLimit(each)
	}
	return nodes
}

func nodeOfFile(m *machine.View, loose *machine.File, f *File, source *Node) machine.Judged {
	n := m.NewNode(string(source.Format), source.At)
	if m.Limits.Refused() {
		return machine.Judged{}
	}
	if loose.Path != "" {
		n.DependOnPaths(loose.Path)
		if source.Format == Kubeadm {
			n.Doubt(machine.Unused(loose))
		}
	}
	for _, each := range f.Findings.All() {
		if each.Code == finding.UnseenPatch {
			n.Doubt(machine.Unresolved(each.Place, each.Cause, "check the template that Cluster API makes from it"))
		} else {
			n.Add(each)
		}
	}
	return finishNode(n, source, nil)
}

// finishNode finishes the Node of a kubeadm configuration, and of its command if that is known.
func finishNode(n *machine.Node, source *Node, c *machine.Command) machine.Judged {
	for _, f := range source.Fields() {
		n.UseField(f.File, f.Node, f.Key)
	}
	noted := n.Noted()
	n.Depend(source.At)
	release := source.Release
	if strings.HasPrefix(release.String(), "stable-") {
		release = release.From(len("stable-"))
	}
	n.StateVersion(release)
	n.Allow(source.Allows)
	if v, guessed := n.Minor(); source.Format == Kubeadm && source.parts != nil && source.parts[0].hasLaterAPI() && (guessed || !v.IsKnown()) {
		n.Doubt(machine.Unresolved(source.At.Place(), "nodemark has no rules for this version of kubeadm's API", "upgrade nodemark, or write v1beta4"))
	}
	return n.Finish(func(v version.Minor) machine.Prediction {
		r := source.Registration(v)
		if c != nil {
			skipped, _ := c.Flag("--skip-phases")
			for phase := range syntax.Items(skipped, false) {
				r.skipPhase(phase.String())
			}
			if directory, ok := c.Flag("--patches"); ok {
				r.Patches = text.At(directory.Place(), c.Path(directory))
			}
		}
		applyPatches(n, r)
		o := r.Outcome(n.Target(v), func(in *kubelet.Invocation) { addUnit(n, in) })
		// A line of placeholders in a field that was used has its note already.
		findings := slices.DeleteFunc(o.Findings, func(f finding.Finding) bool { return f.Severity == finding.Note && noted[f.Place] })
		return machine.Prediction{Spec: o.Spec, Added: o.Added, Findings: findings, Uncertain: o.Uncertain, IsTooOld: o.IsTooOld}
	})
}

// addUnit adds what the kubelet's unit passes beside kubeadm's own arguments.
func addUnit(n *machine.Node, in *kubelet.Invocation) {
	files := n.WithFiles(plain.UnitArgs(n, in.Args), text.Text.String)
	n.UseArgs(files.Args)
	if _, replaced := kubelet.ScanFlags(files.Args, true).Last(kubelet.ConfigFlag); replaced {
		in.Layers = nil
	}
	in.Args, in.SeenDropIns = files.Args, files.SeenDropIns
	in.Layers = append(in.Layers, files.Layers...)
	in.Final = n.Machine.IsRoot()
}

// applyPatches puts kubeadm's patches of the kubelet's config over that of the cluster,
// if the input has their directory and each of them is one that merges.
func applyPatches(n *machine.Node, r *Registration) {
	if r.Patches.Len() == 0 {
		return
	}
	files := n.Machine.Dir(r.Patches.String())
	// allKnown says that no patch is left whose effect is unknown.
	allKnown := len(files) > 0 || n.Machine.IsRoot()
	for _, f := range files {
		if !strings.HasPrefix(path.Base(f.Path), "kubeletconfiguration") || !f.Has(syntax.TaintsField) {
			continue
		}
		doc := n.Machine.YAML(f, document.Kubernetes)
		allKnown = allKnown && len(doc.Roots) > 0
		for _, root := range doc.Roots {
			allKnown = allKnown && document.IsMapping(root)
			if allKnown {
				n.UseField(doc, root, syntax.TaintsField)
				r.Config = append(r.Config, kubelet.Part{File: doc, Node: root})
			}
		}
	}
	if allKnown {
		r.Patches = text.Text{}
	}
}

// Package plain is the launcher of a kubelet that has no other: one that a unit, a script or
// a container starts with its own flags and config.
package plain

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/boot/service"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
)

// Launcher is the kubelet itself. Its Nodes have the launchers "kubelet", "systemd" and
// "kubelet-config". It is asked last, because it takes what no other launcher has used.
type Launcher struct{}

// Name returns "kubelet".
func (Launcher) Name() string { return "kubelet" }

// Traits returns the names of the kubelet's flags, fields and files.
func (Launcher) Traits() machine.Traits {
	return machine.Traits{
		Terms: slices.Concat(
			mention.Terms(mention.Certain, "node-label", "node-lable", "--node_label", "nodeLabels"),
			mention.Terms(mention.Certain, "register-with-taint", "--register_with_taint", syntax.TaintsField),
			// A loop may fill in the rest of the flag's name.
			mention.Terms(mention.Possible, "--node-$", "--node-%"),
			mention.Terms(mention.Hint, "kubelet", "Kubelet", "KUBELET"),
		),
		Reads:         mayStartKubelet,
		Files:         kubeletFiles,
		Dirs:          []string{"/etc/kubernetes", "/var/lib/kubelet"},
		RootServices:  []string{service.Kubelet},
		RootFiles:     append(slices.Clone(packagedFiles), packagedConfig),
		Distributions: []machine.Distribution{openShift},
	}
}

var kubeletFiles = regexp.MustCompile(`^/(etc|var/lib|run|usr/lib|lib)/` +
	`(.*kubelet[^/]*(\.service|\.d/.*|\.env|\.json|\.ya?ml)|(default|sysconfig)/kubelet|kubelet/config\.yaml)$`)

var openShift = machine.Distribution{
	InputSign: "machineconfiguration.openshift.io/",
	ArgSign:   "node.openshift.io/",
	AllowLabels: []string{
		"node-role.kubernetes.io/arbiter", "node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/etcd",
		"node-role.kubernetes.io/master", "node-role.kubernetes.io/worker",
	},
}

// Find returns the Nodes of the kubelet's commands, of its variables if its unit is in the
// machine's image, and, if the machine has no other, of a config that stands alone.
func (Launcher) Find(m *machine.View) []machine.Judged {
	nodes := findCommands(m)
	nodes = append(nodes, findPackaged(m, m.HasNodes() || len(nodes) > 0)...)
	if m.HasNodes() || len(nodes) > 0 {
		return nodes
	}
	return findConfigs(m)
}

// findCommands returns a Node for each command that starts a kubelet, be it in a script or
// in a unit. It passes over one that only completes what another launcher has set up.
func findCommands(m *machine.View) (nodes []machine.Judged) {
	for _, c := range m.Commands() {
		found, ok := findKubelet(m, c)
		if !ok || m.HasNodes() && !hasOpenMention(m.At(c), c, found) {
			continue
		}
		launcher := "kubelet"
		if c.Service != nil && c.Service.Settings != nil {
			launcher = "systemd"
		}
		n := m.NodeOf(launcher, c)
		n.Windows = strings.HasSuffix(c.Words[0].String(), ".exe")
		// The wrapper of Container Linux takes the kubelet's version from its environment.
		for _, name := range []string{"KUBELET_VERSION", "KUBELET_IMAGE_TAG"} {
			n.StateVersion(m.Getenv(c.Env, name).Value)
		}
		if found.image.Len() > 0 {
			_, tag, _ := found.image.From(strings.LastIndexByte(found.image.String(), '/') + 1).Cut(":")
			n.StateVersion(tag)
		}
		if found.assumed {
			n.Doubt(machine.Unresolved(c.Words[0].Place(), "the input lacks this program, which is taken to pass its arguments to a kubelet",
				"check that it does"))
		}
		in := n.WithFiles(found.args, func(name text.Text) string { return found.hostPath(c.Path(name)) })
		if m.Getenv(c.Env, dropInVariable).IsSet() {
			in.Env = map[string]string{dropInVariable: ""}
		}
		nodes = append(nodes, n.Finish(n.Kubelet(in)))
	}
	return nodes
}

const dropInVariable = "KUBELET_CONFIG_DROPIN_DIR_ALPHA"

// hasOpenMention reports whether a kubelet's words or files mention labels or taints that no
// Node has used yet.
func hasOpenMention(m *machine.View, c *machine.Command, k kubeletCommand) bool {
	var files []*machine.File
	flags := kubelet.ScanFlags(k.args, true)
	if name, ok := flags.Last(kubelet.ConfigFlag); ok {
		files = append(files, m.File(c.Path(name)))
	}
	if name, ok := flags.Last(kubelet.ConfigDirFlag); ok {
		files = append(files, m.Dir(c.Path(name))...)
	}
	hasOpen := func(f *machine.File) bool { return f != nil && m.Mentions.HasOpen(f.Content) }
	return slices.ContainsFunc(k.args, m.Mentions.HasOpen) || slices.ContainsFunc(files, hasOpen)
}

// findConfigs returns a Node for each KubeletConfiguration that stands alone.
func findConfigs(m *machine.View) (nodes []machine.Judged) {
	for f := range m.Holding(kubelet.ConfigKind) {
		if f.Path != "" || m.HasRun(f) {
			continue
		}
		doc := m.YAML(f, document.Kubernetes)
		for _, root := range doc.Roots {
			if document.Text(document.Get(root, "kind")) != kubelet.ConfigKind {
				continue
			}
			n := m.NewNode("kubelet-config", doc.Text(root.Content[0]))
			n.UseConfigFields(doc, root)
			layer := kubelet.Embedded(kubelet.Part{File: doc, Node: root})
			nodes = append(nodes, n.Finish(n.Kubelet(kubelet.Invocation{Layers: []*kubelet.Layer{layer}})))
		}
	}
	return nodes
}

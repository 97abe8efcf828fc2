package boot

import (
	"path"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

// kubelet feeds the Node the words of an invocation, and returns what a kubelet makes
// of it, for [node.finish]. The fields of its layers are for the launcher to feed.
func (n *node) kubelet(in kubelet.Invocation) func(version.Minor) outcome {
	in.Templated = true
	n.openShift = slices.ContainsFunc(in.Args, func(word text.Text) bool { return strings.Contains(word.String(), "node.openshift.io/") })
	n.feedArgs(in.Args)
	for _, hidden := range in.Hidden {
		n.feed(hidden.Word)
	}
	reading := kubelet.Read(in)
	return func(v version.Minor) outcome { return n.outcome(reading.Outcome(n.target(v))) }
}

// target returns the kubelet that the Node has, if that is of minor v.
func (n *node) target(v version.Minor) kubelet.Target {
	t := kubelet.Target{Minor: v, AllowLabels: n.m.AllowLabels, Windows: n.windows}
	if n.openShift || n.m.machineConfig {
		t.AllowLabels = slices.Concat(t.AllowLabels, openShiftLabels)
	}
	return t
}

// openShiftLabels are the restricted keys that OpenShift's kubelet accepts.
var openShiftLabels = []string{
	"node-role.kubernetes.io/arbiter", "node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/etcd",
	"node-role.kubernetes.io/master", "node-role.kubernetes.io/worker",
}

func (n *node) outcome(o *kubelet.Outcome) outcome {
	return outcome{spec: o.Spec(), findings: o.Findings(), uncertain: len(o.Doubts) > 0}
}

// launchKubelet gives a Node for each command that starts a kubelet, be it in a script or
// in a unit. It passes over one that only completes what another launcher has set up.
func launchKubelet(m *machine) {
	others := len(m.nodes) > 0
	for _, c := range m.commands {
		found, ok := m.findKubelet(c)
		if !ok || others && !m.isOpenIn(c, found) {
			continue
		}
		launcher := "kubelet"
		if c.service != nil && c.service.lists != nil {
			launcher = "systemd"
		}
		n := m.nodeOf(launcher, c)
		n.windows = strings.HasSuffix(c.words[0].String(), ".exe")
		// The wrapper of Container Linux takes the kubelet's version from its environment.
		for _, name := range []string{"KUBELET_VERSION", "KUBELET_IMAGE_TAG"} {
			tag, _ := c.env.get(name)
			n.state(tag)
		}
		if found.image.Len() > 0 {
			_, tag, _ := found.image.From(strings.LastIndexByte(found.image.String(), '/') + 1).Cut(":")
			n.state(tag)
		}
		if found.assumed {
			n.add(unresolved(c.words[0].Place(), "the input lacks this program, which is taken to pass its arguments to a kubelet", "check that it does"))
		}
		in := n.withFiles(found.args, func(name text.Text) string { return found.hostPath(c.path(name)) })
		if _, ok := c.env.get(dropInVariable); ok {
			in.Env = map[string]string{dropInVariable: ""}
		}
		n.finish(n.kubelet(in))
	}
}

const dropInVariable = "KUBELET_CONFIG_DROPIN_DIR_ALPHA"

// isOpenIn reports whether a kubelet's words or files have an open mention.
func (m *machine) isOpenIn(c *command, k kubeletCommand) bool {
	var files []*file
	flags := kubelet.ScanFlags(k.args, true)
	if name, ok := flags.Last(kubelet.ConfigFlag); ok {
		files = append(files, m.file(c.path(name)))
	}
	if name, ok := flags.Last(kubelet.ConfigDirFlag); ok {
		files = append(files, m.dir(c.path(name))...)
	}
	return slices.ContainsFunc(k.args, m.hasOpen) || slices.ContainsFunc(files, func(f *file) bool { return f != nil && m.hasOpen(f.content) })
}

// withFiles returns the invocation of the arguments, with the config and the drop-ins that
// they name. The function locate gives the machine's path for a name.
func (n *node) withFiles(args []text.Text, locate func(name text.Text) string) kubelet.Invocation {
	in, flags := kubelet.Invocation{Args: args}, kubelet.ScanFlags(args, true)
	if name, _ := flags.Last(kubelet.ConfigFlag); name.Len() > 0 {
		n.opened = append(n.opened, locate(name))
		if f := n.m.file(locate(name)); f != nil {
			in.Layers = n.config(f)
		} else if n.m.root != nil && !placeholder.In(name.String()) {
			n.add(finding.Fault(name.Place(), "a kubelet will not start, because "+shownPath(name.String())+" is absent", "add the file, or drop --"+kubelet.ConfigFlag))
			in.Layers = []*kubelet.Layer{kubelet.Embedded()}
		}
	}
	if name, _ := flags.Last(kubelet.ConfigDirFlag); name.Len() > 0 {
		dir, dropIns := path.Clean(locate(name)), map[string]text.Text{}
		for _, f := range n.m.dir(dir) {
			if n.opened = append(n.opened, f.path); n.readable(f) {
				dropIns[strings.TrimPrefix(f.path, dir+"/")] = f.content
			}
		}
		in.Layers, in.SeenDropIns = append(in.Layers, kubelet.DropIns(dropIns, true)...), n.m.root != nil
	}
	return in
}

// config returns the layer of a kubelet's config file, or none if that cannot be told.
func (n *node) config(f *file) []*kubelet.Layer {
	switch {
	case !n.readable(f):
		return []*kubelet.Layer{kubelet.Embedded()}
	case f.partial:
		n.add(unresolved(f.content.Place(), "the input only appends to the kubelet's config, and lacks its start", "check the machine's root"))
		doc := n.m.yaml(f, document.Kubernetes)
		if len(doc.Roots) == 0 {
			return []*kubelet.Layer{kubelet.Embedded()}
		}
		return []*kubelet.Layer{kubelet.Embedded(kubelet.Part{File: doc, Node: doc.Roots[0]})}
	}
	return []*kubelet.Layer{kubelet.Config(f.content, true)}
}

// readable feeds the Node the fields of a config or a drop-in. It reports false, with a
// note, for one that is a kubelet's config only once its placeholders are filled in.
func (n *node) readable(f *file) bool {
	n.depend(f.content.Slice(0, min(1, f.content.Len())))
	n.m.within(&n.m.counts.unpacked, f.content.Len(), f.content)
	if f.content.Len() == 0 && n.m.isChanged(f.path) {
		return false
	}
	templated := placeholder.In(f.content.String()) || n.m.conditional.Overlaps(f.content)
	if !templated {
		// The kubelet's reading parses the file, and accounts for each field at its top.
		for _, key := range []string{syntax.TaintsField, "nodeLabels"} {
			if i := strings.Index(f.content.String(), "\n"+key+":"); i >= 0 && !f.partial {
				n.feed(f.content.Slice(i+1, i+1+len(key)))
			}
		}
		if !n.m.hasOpen(f.content) {
			return n.m.refusal == nil
		}
	}
	doc := n.m.yaml(f, document.Kubernetes)
	for _, root := range doc.Roots {
		for _, key := range []string{syntax.TaintsField, "nodeLabels", "registerNode"} {
			n.feedField(doc, root, key)
		}
	}
	if !templated || f.partial {
		return true
	}
	if len(doc.Roots) > 0 && document.IsMapping(doc.Roots[0]) {
		header := document.Text(document.Get(doc.Roots[0], "apiVersion")) + document.Text(document.Get(doc.Roots[0], "kind"))
		if !placeholder.In(header) && (header != "" || len(doc.Holes) == 0) {
			return true
		}
	}
	n.add(unresolved(f.content.Place(), "this config of the kubelet cannot be read until its placeholders are filled in", "give their values"))
	return false
}

// launchKubeletConfig gives a Node for a KubeletConfiguration that stands alone.
func launchKubeletConfig(m *machine) {
	if len(m.nodes) > 0 {
		return
	}
	for f := range m.holding(kubelet.ConfigKind) {
		if f.path != "" || f.ran {
			continue
		}
		doc := m.yaml(f, document.Kubernetes)
		for _, root := range doc.Roots {
			if document.Text(document.Get(root, "kind")) != kubelet.ConfigKind {
				continue
			}
			n := m.node("kubelet-config", doc.Text(root.Content[0]))
			for _, key := range []string{syntax.TaintsField, "nodeLabels", "registerNode"} {
				n.feedField(doc, root, key)
			}
			layer := kubelet.Embedded(kubelet.Part{File: doc, Node: root})
			n.finish(n.kubelet(kubelet.Invocation{Layers: []*kubelet.Layer{layer}}))
		}
	}
}

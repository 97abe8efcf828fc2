package machine

import (
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

// Kubelet uses the words of an invocation, and returns what a kubelet makes of it, for
// [Node.Finish]. The launcher itself must use the fields of the invocation's layers.
func (n *Node) Kubelet(in kubelet.Invocation) Predictor {
	n.findDistributions(in.Args)
	n.UseInvocation(in)
	reading := n.ReadKubelet(in)
	return func(v version.Minor) Prediction { return Predicted(reading.Outcome(n.Target(v))) }
}

// UseInvocation uses the words of an invocation, those that are hidden from the kubelet too.
func (n *Node) UseInvocation(in kubelet.Invocation) {
	n.UseArgs(in.Args)
	for _, hidden := range in.Hidden {
		n.Use(hidden.Word)
	}
}

// ReadKubelet is [kubelet.Read], with the placeholders that the Node's machine may have.
func (n *Node) ReadKubelet(in kubelet.Invocation) *kubelet.Reading {
	in.Templated, in.Final = true, n.Machine.IsRoot()
	for _, word := range in.Args {
		n.Machine.Limits.Charge(limit.Step, 4+4*strings.Count(word.String(), ","), word)
	}
	return kubelet.Read(in)
}

// Predicted returns the prediction for a Node that is as its kubelet registers it.
func Predicted(o *kubelet.Outcome) Prediction {
	return Prediction{Spec: o.Spec(), Doubtful: o.Replaceable, Added: o.Added(), Findings: o.Findings(), Uncertain: len(o.Doubts) > 0, IsTooOld: o.IsTooOld}
}

// Target returns the kubelet that the Node has, if that is of minor v.
func (n *Node) Target(v version.Minor) kubelet.Target {
	return kubelet.Target{Minor: v, AllowLabels: n.allowLabels, Windows: n.Windows}
}

// findDistributions allows the labels of each distribution that the kubelet's arguments show.
func (n *Node) findDistributions(args []text.Text) {
	n.allowLabels = n.Machine.Catalog.allowLabels(n.Machine.options.AllowLabels, func(d Distribution) bool {
		return slices.ContainsFunc(args, func(word text.Text) bool { return strings.Contains(word.String(), d.ArgSign) })
	})
}

// WithFiles returns the invocation of the arguments, with the config and the drop-ins that
// they name. The function locate gives the machine's path for a name.
func (n *Node) WithFiles(args []text.Text, locate func(name text.Text) string) kubelet.Invocation {
	m := n.Machine
	in, flags := kubelet.Invocation{Args: args}, kubelet.ScanFlags(args, true)
	if name, _ := flags.Last(kubelet.ConfigFlag); name.Len() > 0 {
		n.DependOnPaths(locate(name))
		if f := m.File(locate(name)); f != nil {
			in.Layers = n.Config(f)
		} else if m.IsRoot() && !m.HasPlaceholder(name.String()) {
			cause := "a kubelet will not start, because " + ShownPath(name.String()) + " is absent"
			n.Add(finding.Fault(name.Place(), cause, "add the file, or drop --"+kubelet.ConfigFlag))
			in.Layers = []*kubelet.Layer{kubelet.Embedded()}
		}
	}
	if name, _ := flags.Last(kubelet.ConfigDirFlag); name.Len() > 0 {
		in.Layers = append(in.Layers, kubelet.DropIns(n.DropIns(locate(name)), true)...)
		in.SeenDropIns = m.IsRoot()
	}
	return in
}

// DropIns uses the files of a kubelet's --config-dir, and returns them for [kubelet.DropIns]. It
// leaves out those whose paths in the directory start with any of except.
func (n *Node) DropIns(dir string, except ...string) map[string]text.Text {
	dir, dropIns := path.Clean(dir), map[string]text.Text{}
	for _, f := range n.Machine.Dir(dir) {
		name := strings.TrimPrefix(f.Path, dir+"/")
		if slices.ContainsFunc(except, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			continue
		}
		n.DependOnPaths(f.Path)
		if n.useConfigFile(f) {
			dropIns[name] = f.Content
		}
	}
	return dropIns
}

// Config uses a kubelet's config file, and returns its layer. That is empty if the
// file cannot be told.
func (n *Node) Config(f *File) []*kubelet.Layer {
	switch {
	case !n.useConfigFile(f):
		return []*kubelet.Layer{kubelet.Embedded()}
	case f.Partial:
		n.Add(Unresolved(f.Content.Place(), "the input only appends to the kubelet's config, and lacks its start", "check the machine's root"))
		doc := n.Machine.YAML(f, document.Kubernetes)
		if len(doc.Roots) == 0 {
			return []*kubelet.Layer{kubelet.Embedded()}
		}
		return []*kubelet.Layer{kubelet.Embedded(kubelet.Part{File: doc, Node: doc.Roots[0]})}
	}
	return []*kubelet.Layer{kubelet.Config(f.Content, true)}
}

// UseConfigFields is [Node.UseField] for each field of a kubelet's config that bears on the Node.
func (n *Node) UseConfigFields(doc *document.File, config *yaml.Node) {
	fields := []string{syntax.TaintsField, "nodeLabels", "registerNode"}
	for _, p := range document.Pairs(config) {
		// The kubelet's reading tells what becomes of a field in another letter case.
		if slices.ContainsFunc(fields, func(key string) bool { return strings.EqualFold(key, p.Key.Value) }) {
			n.usePair(doc, p)
		}
	}
}

// useConfigFile uses the fields of a config or a drop-in. It reports false, with a
// note, for one that is a kubelet's config only once its placeholders are filled in.
func (n *Node) useConfigFile(f *File) (readable bool) {
	m := n.Machine
	n.DependOnFile(f)
	if f.Content.Len() == 0 && m.IsChanged(f.Path) {
		return false
	}
	templated := m.HasPlaceholder(f.Content.String())
	if !templated {
		// The kubelet's reading parses the file, and accounts for each field at its top.
		for _, key := range []string{syntax.TaintsField, "nodeLabels"} {
			if i := strings.Index(f.Content.String(), "\n"+key+":"); i >= 0 && !f.Partial {
				n.Use(f.Content.Slice(i+1, i+1+len(key)))
			}
		}
		if !m.Mentions.HasOpen(f.Content) {
			return !m.Limits.Refused()
		}
	}
	doc := m.YAML(f, document.Kubernetes)
	for _, root := range doc.Roots {
		n.UseConfigFields(doc, root)
	}
	if !templated || f.Partial {
		return true
	}
	if len(doc.Roots) > 0 && document.IsMapping(doc.Roots[0]) {
		header := document.Text(document.Get(doc.Roots[0], "apiVersion")) + document.Text(document.Get(doc.Roots[0], "kind"))
		if !placeholder.In(header) && (header != "" || len(doc.Holes) == 0) {
			return true
		}
	}
	n.Add(Unresolved(f.Content.Place(), "this config of the kubelet cannot be read until its placeholders are filled in", "give their values"))
	return false
}

// WarnOfCloudTaint is for a launcher that passes --cloud-provider=external by default,
// but not always. A kubelet then adds the cloud provider's taint to any that is listed.
func (n *Node) WarnOfCloudTaint(in kubelet.Invocation) {
	flags := kubelet.ScanFlags(in.Args, true)
	if _, stated := flags.Last("cloud-provider"); stated {
		return
	}
	taints, _ := flags.Last(syntax.TaintsFlag)
	if i := strings.Index(taints.String(), keys.CloudTaint); i >= 0 {
		n.Add(finding.Warn(finding.OverwrittenKey, taints.From(i).Place(),
			"by default the kubelet adds "+keys.CloudTaint+" itself, and the API server refuses a Node with a taint twice",
			"leave it out, unless the cloud provider is turned off"))
	}
}

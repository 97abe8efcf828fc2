package kubeadm

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/syntax"
)

const (
	initField = "initConfiguration"
	joinField = "joinConfiguration"
)

// configSpecs has the path to the KubeadmConfigSpec in each kind that holds one.
var configSpecs = map[string][]string{
	"KubeadmConfig":               {"spec"},
	"KubeadmConfigTemplate":       {"spec", "template", "spec"},
	"KubeadmControlPlane":         {"spec", "kubeadmConfigSpec"},
	"KubeadmControlPlaneTemplate": {"spec", "template", "spec", "kubeadmConfigSpec"},
}

// replacingPath matches the path of a JSON patch that may replace labels or taints.
var replacingPath = regexp.MustCompile(`(^|/)((init|join)Configuration|nodeRegistration` +
	`(/taints(/\d.*)?|/kubeletExtraArgs(/(node-labels|register-with-taints|\d+/.*))?)?)$`)

// findClusterAPI finds Cluster API's objects at any depth, such as in a List.
func (f *File) findClusterAPI() {
	// A bootstrap config has its version from the machines that name it.
	type reference struct{ kind, name string }
	releases := map[reference]*yaml.Node{}
	var objects []*yaml.Node
	var walk func(n *yaml.Node)
	walk = func(n *yaml.Node) {
		switch kind := field(n, "kind"); {
		case configSpecs[kind] != nil && isObject(n):
			objects = append(objects, n)
		case kind == "ClusterClass":
			f.warnAboutClassPatches(n)
		default:
			if ref := document.Get(n, "bootstrap", "configRef"); ref != nil {
				releases[reference{field(ref, "kind"), field(ref, "name")}] = document.Get(n, "version")
			}
			for _, child := range n.Content {
				if len(child.Content) > 0 {
					walk(child)
				}
			}
		}
	}
	for _, root := range f.doc.Roots {
		walk(root)
	}
	for _, object := range objects {
		f.addObject(object, cmp.Or(releases[reference{field(object, "kind"), field(object, "metadata", "name")}], document.Get(object, "spec", "version")))
	}
}

// isObject tells an object from a reference to one, which has a kind too.
func isObject(n *yaml.Node) bool {
	return document.Get(n, "spec") != nil || document.Get(n, "metadata") != nil
}

// addObject adds a Node for each configuration that Cluster API uses. One that the
// object lacks is still used, with its defaults.
func (f *File) addObject(object, release *yaml.Node) {
	kind := field(object, "kind")
	at := func(name string) *part {
		p := newPart(f.doc, object)
		p.path = append(slices.Clone(configSpecs[kind]), name)
		return p
	}
	first, join := at(initField), at(joinField)
	add := func(p *part, controlPlane bool, ignored ...unused) {
		f.Nodes = append(f.Nodes, &Node{
			At: p.start(), Format: ClusterAPI, Init: p == first, ControlPlane: controlPlane, Release: f.doc.Text(release),
			Spec: document.Get(object, configSpecs[kind]...), parts: []*part{p}, unused: ignored,
		})
	}
	switch {
	case strings.HasPrefix(kind, "KubeadmControlPlane"):
		add(first, true)
		add(join, true)
	case kind == "KubeadmConfig" && (first.get() != nil || at("clusterConfiguration").get() != nil && join.get() == nil):
		add(first, true)
		if join.get() != nil {
			add(join, !document.IsNull(join.get("controlPlane")))
		}
	default:
		add(join, !document.IsNull(join.get("controlPlane")), unused{first, "the machines of a " + kind + " only join", "move them to " + joinField})
	}
}

// warnAboutClassPatches reports the patches by which a ClusterClass may replace
// what its templates have.
func (f *File) warnAboutClassPatches(class *yaml.Node) {
	for _, patch := range document.Items(document.Get(class, "spec", "patches")) {
		for _, definition := range document.Items(document.Get(patch, "definitions")) {
			for _, operation := range document.Items(document.Get(definition, "jsonPatches")) {
				if path := document.Get(operation, "path"); replacingPath.MatchString(document.Text(path)) {
					const cause = "this patch of the ClusterClass may replace the " + syntax.LabelsFlag + " or the taints of a template"
					f.Findings.Add(finding.Warn(finding.UnseenPatch, f.doc.Place(path), cause, "make it add to them"))
				}
			}
		}
	}
}

// warnAboutOtherTaints reports the files and commands of a config that give the kubelet
// taints by another way than kubeadm's.
func (n *Node) warnAboutOtherTaints() []finding.Finding {
	texts := slices.Concat(document.Items(document.Get(n.Spec, "bootCommands")), document.Items(document.Get(n.Spec, "preKubeadmCommands")))
	for _, file := range document.Items(document.Get(n.Spec, "files")) {
		texts = append(texts, document.Get(file, "content"))
	}
	var warnings []finding.Finding
	for _, t := range texts {
		if at := max(strings.Index(document.Text(t), syntax.TaintsFlag), strings.Index(document.Text(t), syntax.TaintsField)); at >= 0 {
			warnings = append(warnings, finding.Warn(finding.UnseenPatch, n.parts[0].doc.Text(t).From(at).Place(),
				"this may give the kubelet a second list of taints, and it uses only one", "move its taints to "+taintsPath))
		}
	}
	return warnings
}

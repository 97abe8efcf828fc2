package boot

import (
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// talos is what the documents of one file say of a Talos machine.
type talos struct {
	doc *document.File
	// used has the keys and values that the Node is made from.
	used []text.Text
	// entries are the labels, annotations and taints that Talos applies itself.
	entries []kubelet.Entry
	// open has the keys whose whole value is a placeholder.
	open []text.Text
	// args and config go to the kubelet.
	args   []text.Text
	config []kubelet.Part

	// role is machine.type, and kubeletImage states the minor.
	role, kubeletImage text.Text
	// release is the minor of Talos itself, or 0 if the file does not show it.
	release int
	// ownDocument says that there is a KubeNodeConfig, which lists all that a control
	// plane gets. Without one, Talos adds the role's label, and by default its taint.
	ownDocument bool
	// whole says that the file is no patch, and schedules that a control plane takes pods.
	whole, schedules bool
}

// talosRegisters is the release from which Talos has a KubeNodeConfig document, and
// gives the kubelet the machine's taints to register.
const talosRegisters = 14

var (
	talosShape   = regexp.MustCompile(`(?m)^[ \t{]*"?machine"?:|/machine/|KubeNodeConfig|kind: KubeletConfig\b`)
	talosRelease = regexp.MustCompile(`installer\b.*:v1\.(\d{1,3})\.`)
)

// launchTalos gives a Node for each machine config or patch that bears on one.
func launchTalos(m *machine) {
	for f := range m.holding("machine", "KubeNodeConfig", "KubeletConfig") {
		// Most such files are only a KubeletConfiguration, and need not meet the pattern.
		s := f.content.String()
		mayBeTalos := f.has("machine", "KubeNodeConfig") || strings.Count(s, "KubeletConfig") > strings.Count(s, kubelet.ConfigKind)
		if f.weight == 0 || !mayBeTalos || !talosShape.MatchString(s) {
			continue
		}
		t := &talos{doc: m.yaml(f, document.Standard)}
		for _, root := range t.doc.Roots {
			t.readDocument(root)
		}
		if len(t.used) == 0 {
			continue
		}
		n := m.node("talos", t.used[0])
		n.feed(t.used...)
		if n.depend(t.role); m.conditional.Overlaps(t.role) {
			t.role = text.Text{}
		}
		n.state(t.kubeletImage.From(strings.LastIndexByte(t.kubeletImage.String(), ':') + 1))
		for _, key := range append(t.open, t.doc.Holes...) {
			n.add(unresolved(key.Place(), "this placeholder may stand for more labels or taints", "give its value, or check the file once it is filled in"))
		}
		for _, part := range t.config {
			n.feedField(part.File, part.Node, syntax.TaintsField)
		}
		in := kubelet.Invocation{Args: t.args}
		if len(t.config) > 0 {
			in.Layers = []*kubelet.Layer{kubelet.Embedded(t.config...)}
		}
		n.finish(t.judge(n, in))
	}
}

// readDocument reads a config, a strategic merge patch or a JSON patch.
func (t *talos) readDocument(root *yaml.Node) {
	switch kind := document.Text(document.Get(root, "kind")); kind {
	case "KubeNodeConfig", "KubeletConfig":
		if document.Text(document.Get(root, "apiVersion")) == "v1alpha1" {
			t.ownDocument, t.release = t.ownDocument || kind == "KubeNodeConfig", max(t.release, talosRegisters)
			t.used = append(t.used, t.doc.Text(root.Content[0]))
			t.read(kind, text.Text{}, root)
		}
	case "":
		t.whole = t.whole || document.Get(root, "version") != nil && document.Get(root, "cluster", "controlPlane") != nil
		t.read("", text.Text{}, root)
	}
	for _, op := range document.Items(root) {
		if name := document.Text(document.Get(op, "op")); name == "add" || name == "replace" {
			pointer := t.doc.Text(document.Get(op, "path"))
			t.read(pointer.String(), pointer, document.Get(op, "value"))
		}
	}
}

var (
	talosMaps = map[string]nodemeta.Kind{
		"/machine/nodeLabels": nodemeta.Label, "/machine/nodeAnnotations": nodemeta.Annotation, "/machine/nodeTaints": nodemeta.Taint,
		"KubeNodeConfig/labels": nodemeta.Label, "KubeNodeConfig/annotations": nodemeta.Annotation, "KubeNodeConfig/taints": nodemeta.Taint,
	}
	toPointer   = strings.NewReplacer("~", "~0", "/", "~1")
	fromPointer = strings.NewReplacer("~0", "~", "~1", "/")
)

// read takes in the value at a JSON pointer. The key is the text that names it.
func (t *talos) read(pointer string, key text.Text, value *yaml.Node) {
	if value == nil {
		return
	}
	slash := strings.LastIndexByte(pointer, '/')
	parent, name := pointer[:max(0, slash)], fromPointer.Replace(pointer[slash+1:])
	isTrue, _ := document.Bool(value.Value)
	switch {
	case talosMaps[parent] != 0:
		t.readEntry(talosMaps[parent], name, key, value)
	case parent == "/machine/kubelet/extraArgs", parent == "KubeletConfig/extraArgs":
		t.used = append(t.used, key)
		for _, item := range append(document.Items(value), value) {
			if document.IsScalar(item) {
				t.args = append(t.args, syntax.Flag(name, t.doc.Text(item)))
			}
		}
	case talosMaps[pointer] != 0, pointer == "/machine/kubelet/extraArgs", pointer == "KubeletConfig/extraArgs":
		if placeholder.In(value.Value) {
			t.open = append(t.open, key)
		} else if !document.IsMapping(value) && !document.IsNull(value) {
			return
		}
		t.used = append(t.used, key)
		t.descend(pointer, value)
	case pointer == "/machine/kubelet/extraConfig", pointer == "KubeletConfig/config":
		if document.IsMapping(value) {
			t.used, t.config = append(t.used, key), append(t.config, kubelet.Part{File: t.doc, Node: value})
		}
	case pointer == "/machine/type":
		t.role = t.doc.Text(value)
	case pointer == "/machine/kubelet/image", pointer == "KubeletConfig/image":
		t.kubeletImage = t.doc.Text(value)
	case pointer == "/machine/install/image":
		if m := talosRelease.FindStringSubmatch(value.Value); m != nil && t.release == 0 {
			t.release, _ = strconv.Atoi(m[1])
		}
	case name == "skipNodeRegistration" && isTrue:
		t.args = append(t.args, text.At(key.Place(), "--register-node=false"))
	case pointer == "/cluster/externalCloudProvider/enabled" && isTrue:
		t.args = append([]text.Text{text.At(key.Place(), "--cloud-provider=external")}, t.args...)
	case parent == "/cluster" && strings.HasPrefix(name, "allowSchedulingOn"):
		t.whole, t.schedules = true, isTrue || placeholder.In(value.Value)
	case slash < 0, pointer == "/machine", pointer == "/cluster", pointer == "/machine/kubelet", pointer == "/machine/install", pointer == "/cluster/externalCloudProvider":
		t.descend(pointer, value)
	}
}

func (t *talos) descend(pointer string, mapping *yaml.Node) {
	for _, pair := range document.Pairs(mapping) {
		t.read(pointer+"/"+toPointer.Replace(pair.Key.Value), t.doc.Text(pair.Key), pair.Value)
	}
}

// readEntry takes in one label, annotation or taint. A taint's value is value:Effect, or
// its effect alone.
func (t *talos) readEntry(kind nodemeta.Kind, name string, key text.Text, value *yaml.Node) {
	if !document.IsScalar(value) || name == "$patch" {
		return // A patch deletes it.
	}
	t.used = append(t.used, key, t.doc.Text(value))
	e := kubelet.Entry{Key: nodemeta.Key{Kind: kind, Name: name}, Value: document.Text(value), Place: key.Place()}
	if e.Unresolved = placeholder.In(name) || placeholder.In(e.Value); kind == nodemeta.Taint {
		if !strings.Contains(placeholder.Mask(e.Value), ":") {
			e.Value = ":" + e.Value
		}
		e = kubelet.NewEntry(kind, text.At(e.Place, name+"="+e.Value), true)
	}
	t.entries = append(t.entries, e)
}

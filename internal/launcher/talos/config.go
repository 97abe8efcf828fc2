package talos

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// A config is what the documents of one file say of a Talos machine.
type config struct {
	doc    *document.File
	limits *limit.Meter
	// isTemplate says that the file has placeholders.
	isTemplate bool
	// findings has what Talos refuses or loses, and unfollowed a note on each operation that may change anything.
	findings, unfollowed []finding.Finding
	// pointers are those of a JSON patch that lead to labels or taints.
	pointers []text.Text
	// accounted has the keys that are refused, or that an operation takes out again.
	accounted []text.Text
	// kinds has the kinds of the file's newer documents, and older its fields that a newer kind of
	// document has replaced.
	kinds map[string]bool
	older []olderField
	// used has the keys and values that the Node is made from.
	used []text.Text
	// entries are the labels, annotations and taints that Talos applies itself.
	entries []kubelet.Entry
	// open has the keys whose whole value is a placeholder.
	open []text.Text
	// args and kubeletConfig go to the kubelet.
	args          []text.Text
	kubeletConfig []kubelet.Part

	// machineType states the role, and kubeletImage the minor.
	machineType, kubeletImage text.Text
	givenRole                 machine.Role
	// release is the minor of Talos itself, or 0 if the file does not show it.
	release int
	// isWhole says that the file is no patch, and allowsScheduling that a control plane takes pods.
	isWhole, allowsScheduling bool
}

// The documents of newer releases. A KubeNodeConfig lists all that a control plane gets. Without
// one, Talos adds the role's label, and by default its taint.
const (
	nodeKind    = "KubeNodeConfig"
	kubeletKind = "KubeletConfig"
)

// registersFrom is the release from which Talos has a KubeNodeConfig document, and
// gives the kubelet the machine's taints to register.
const registersFrom = 14

var installerRelease = regexp.MustCompile(`installer\b.*:v1\.(\d{1,3})\.`)

// readDocument reads a config, a strategic merge patch or a JSON patch.
func (c *config) readDocument(root *yaml.Node) {
	if document.IsSequence(root) {
		c.read("", text.Text{}, c.applyPatch(document.Items(root)))
		return
	}
	if key := document.RepeatedKey(root); key != nil {
		c.refuse(key, fmt.Sprintf("the key %.80q is there twice", key.Value), "keep one; a taint's key can have only one effect there")
	}
	switch kind := document.Text(document.Get(root, "kind")); kind {
	case nodeKind, kubeletKind:
		if document.Text(document.Get(root, "apiVersion")) == "v1alpha1" {
			c.kinds[kind] = true
			c.release = max(c.release, registersFrom)
			c.used = append(c.used, c.doc.Text(root.Content[0]))
			c.read(kind, text.Text{}, root)
		}
	case "":
		c.isWhole = c.isWhole || document.Get(root, "version") != nil && document.Get(root, "cluster", "controlPlane") != nil
		c.read("", text.Text{}, root)
	}
}

var (
	entryMaps = map[string]nodemeta.Kind{
		"/machine/nodeLabels": nodemeta.Label, "/machine/nodeAnnotations": nodemeta.Annotation, "/machine/nodeTaints": nodemeta.Taint,
		"KubeNodeConfig/labels": nodemeta.Label, "KubeNodeConfig/annotations": nodemeta.Annotation, "KubeNodeConfig/taints": nodemeta.Taint,
	}
	// sections are the mappings on the way to a field that is read.
	sections = []string{"/machine", "/cluster", "/machine/kubelet", "/machine/install", "/cluster/externalCloudProvider"}

	toPointer   = strings.NewReplacer("~", "~0", "/", "~1")
	fromPointer = strings.NewReplacer("~0", "~", "~1", "/")
)

// read takes in the value at a JSON pointer. The key is the text that names it.
func (c *config) read(pointer string, key text.Text, value *yaml.Node) {
	if value == nil {
		return
	}
	slash := strings.LastIndexByte(pointer, '/')
	parent, name := pointer[:max(0, slash)], fromPointer.Replace(pointer[slash+1:])
	isTrue, _ := document.Bool(value.Value)
	switch {
	case entryMaps[parent] != 0:
		c.readEntry(entryMaps[parent], name, key, value)
	case parent == "/machine/kubelet/extraArgs", parent == "KubeletConfig/extraArgs":
		c.used = append(c.used, key)
		for _, item := range append(document.Items(value), value) {
			if document.IsScalar(item) {
				c.args = append(c.args, syntax.Flag(name, c.doc.Text(item)))
			}
		}
	case entryMaps[pointer] != 0, pointer == "/machine/kubelet/extraArgs", pointer == "KubeletConfig/extraArgs":
		if placeholder.In(value.Value) {
			c.open = append(c.open, key)
		} else if !document.IsMapping(value) && !document.IsNull(value) {
			c.refuse(value, name+" is not a map", "write each as key: value")
			return
		}
		c.used = append(c.used, key)
		c.readFields(pointer, value)
	case pointer == "/machine/kubelet/extraConfig", pointer == "KubeletConfig/config":
		if document.IsMapping(value) {
			c.checkKubeletConfig(value)
			c.used = append(c.used, key)
			c.kubeletConfig = append(c.kubeletConfig, kubelet.Part{File: c.doc, Node: value})
		}
	case pointer == "/machine/type":
		c.machineType = c.doc.Text(value)
	case pointer == "/machine/kubelet/image", pointer == "KubeletConfig/image":
		c.kubeletImage = c.doc.Text(value)
	case pointer == "/machine/install/image":
		if m := installerRelease.FindStringSubmatch(value.Value); m != nil && c.release == 0 {
			c.release, _ = strconv.Atoi(m[1])
		}
	case name == "skipNodeRegistration" && isTrue:
		c.args = append(c.args, text.At(key.Place(), "--register-node=false"))
	case pointer == "/cluster/externalCloudProvider/enabled" && isTrue:
		c.args = append([]text.Text{text.At(key.Place(), kubelet.ExternalCloud)}, c.args...)
	case parent == "/cluster" && strings.HasPrefix(name, "allowSchedulingOn"):
		c.isWhole, c.allowsScheduling = true, isTrue || placeholder.In(value.Value)
	case slash < 0, slices.Contains(sections, pointer):
		c.readFields(pointer, value)
	}
}

// readFields reads each field of the mapping at a pointer.
func (c *config) readFields(pointer string, mapping *yaml.Node) {
	for _, pair := range document.Pairs(mapping) {
		c.checkKey(pointer, pair.Key)
		below := pointer + "/" + toPointer.Replace(pair.Key.Value)
		if kind := replacedBy[below]; kind != "" && !document.IsNull(pair.Value) && !isDeletion(pair.Value) {
			c.older = append(c.older, olderField{pair.Key, kind})
		}
		c.read(below, c.doc.Text(pair.Key), pair.Value)
	}
}

// isDeletion reports whether a value is the one by which a strategic merge patch deletes its key.
func isDeletion(value *yaml.Node) bool { return document.Get(value, "$patch") != nil }

// readEntry takes in one label, annotation or taint. A taint's value is value:Effect, or
// its effect alone.
func (c *config) readEntry(kind nodemeta.Kind, name string, key text.Text, value *yaml.Node) {
	if isDeletion(value) || name == "$patch" {
		return
	}
	if !document.IsScalar(value) {
		c.refuse(value, fmt.Sprintf("the value of %.80q is not one string", name), `write a taint's as "value:Effect"`)
		return
	}
	c.used = append(c.used, key, c.doc.Text(value))
	e := kubelet.Entry{Key: nodemeta.Key{Kind: kind, Name: name}, Value: document.Text(value), Place: key.Place()}
	e.Unresolved = placeholder.In(name) || placeholder.In(e.Value)
	if kind == nodemeta.Taint {
		if !strings.Contains(placeholder.Mask(e.Value), ":") {
			e.Value = ":" + e.Value
		}
		e = kubelet.NewEntry(kind, text.At(e.Place, name+"="+e.Value), true)
	}
	c.entries = append(c.entries, e)
}

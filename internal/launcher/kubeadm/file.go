// Package kubeadm is the one reading of the files that configure kubeadm: its own,
// kind's patches and configs, and Cluster API's manifests. It finds the Nodes that
// a file describes, says what kubeadm gives the kubelet of each, and writes new
// values back in place.
package kubeadm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
)

const (
	initKind    = "InitConfiguration"
	joinKind    = "JoinConfiguration"
	kubeletKind = "KubeletConfiguration"
	apiGroup    = "kubeadm.k8s.io/"

	// lastAlphaRelease is the last one that reads an alpha version of the API.
	lastAlphaRelease = "v1.13"

	dialect = document.Kubernetes | document.Templated

	// maxShared bounds the work on parts that are read again for each Node.
	maxShared = 1 << 20
)

// Format is the kind of file in which a Node is described.
type Format string

// The formats, by the name of the program that reads them.
const (
	Kubeadm    Format = "kubeadm"
	Kind       Format = "kind"
	ClusterAPI Format = "cluster-api"
)

// File is what one file says about Nodes.
type File struct {
	// Nodes are in the order of the file.
	Nodes []*Node
	// Findings are those of no one Node.
	Findings finding.List

	doc *document.File
	// release and configs are those of kubeadm's own documents.
	release text.Text
	configs []*part
}

// unused is a part that is written for a Node, and that nothing reads.
type unused struct {
	*part
	// why completes "its labels and taints reach no Node, because".
	why, remedy string
}

// Field is a key of a mapping that may name labels or taints.
type Field struct {
	kubelet.Part
	Key string
}

// Node is one way in which a machine runs kubeadm with the file.
type Node struct {
	// At is the text at which its description starts.
	At     text.Text
	Format Format
	// Init says that the command is kubeadm init, and not kubeadm join.
	Init         bool
	ControlPlane bool
	// Release is the version that the file states for the Node, as in v1.34.3, or empty.
	Release text.Text
	// Spec is Cluster API's KubeadmConfigSpec, which has the machine's files and commands.
	Spec *yaml.Node

	// parts are the Node's configuration, or the patches that kind makes it from.
	parts []*part
	// configs are the KubeletConfiguration that kubeadm init uploads, or kind's
	// patches of it.
	configs []*part
	unused  []unused
	// kind is set for a node of a kind config.
	kind *kindNode
}

// part is an InitConfiguration, a JoinConfiguration or a KubeletConfiguration, whole
// or as a patch.
type part struct {
	doc *document.File
	// The part is at path below scope. It need not exist yet.
	scope *yaml.Node
	path  []string
	// apiVersion is that of the part, or of the Cluster API object that holds it.
	apiVersion string
	// holder is the string that holds a patch in a kind config.
	holder *yaml.Node
	// asJSON is the text of a document that kubeadm takes for JSON, or empty.
	asJSON string
}

func newPart(doc *document.File, root *yaml.Node) *part {
	return &part{doc: doc, scope: root, apiVersion: field(root, "apiVersion")}
}

func (p *part) get(path ...string) *yaml.Node {
	return document.Get(document.Get(p.scope, p.path...), path...)
}

func (p *part) start() text.Text { return start(p.doc, cmp.Or(p.get(), p.scope)) }

func (p *part) place() text.Place { return p.start().Place() }

// start returns the first scalar of a tree.
func start(doc *document.File, n *yaml.Node) text.Text {
	for len(n.Content) > 0 {
		n = n.Content[0]
	}
	return doc.Text(n)
}

func (p *part) fields() []Field {
	if field(p.scope, "kind") == kubeletKind {
		return []Field{{kubelet.Part{File: p.doc, Node: p.scope}, syntax.TaintsField}}
	}
	registration := kubelet.Part{File: p.doc, Node: p.get(registrationField)}
	return []Field{{registration, argsField}, {registration, taintsField}}
}

// Fields returns all that the Node's labels and taints are read from.
func (n *Node) Fields() []Field {
	var fields []Field
	for _, p := range slices.Concat(n.parts, n.configs) {
		fields = append(fields, p.fields()...)
	}
	for _, u := range n.unused {
		fields = append(fields, u.fields()...)
	}
	if n.kind != nil {
		fields = append(fields, Field{kubelet.Part{File: n.kind.doc, Node: n.kind.entry}, labelsField})
	}
	return fields
}

func field(n *yaml.Node, path ...string) string { return document.Text(document.Get(n, path...)) }

// readFile returns what a file says about Nodes.
func readFile(doc *document.File) *File {
	f := &File{doc: doc}
	f.findOwn()
	f.findClusterAPI()
	for _, root := range doc.Roots {
		if isKindConfig(root) {
			f.findKind(root)
		}
	}
	return f
}

// findOwn finds kubeadm's own documents. A patch for kind, given alone, is one of
// them that lacks an apiVersion.
func (f *File) findOwn() {
	for _, root := range f.doc.Roots {
		switch kind := field(root, "kind"); {
		case kind == kubeletKind:
			f.configs = append(f.configs, newPart(f.doc, root))
		case kind == "ClusterConfiguration":
			f.release = f.doc.Text(document.Get(root, "kubernetesVersion"))
		case kind == initKind, kind == joinKind, kind == "" && document.Get(root, registrationField) != nil:
			f.Nodes = append(f.Nodes, &Node{
				At: start(f.doc, root), Format: Kubeadm, parts: []*part{newPart(f.doc, root)},
				Init: kind == initKind, ControlPlane: kind == initKind || !document.IsNull(document.Get(root, "controlPlane")),
			})
		}
	}
	f.findJSON()
	if !f.canShare(f.configs, len(f.Nodes)) {
		f.configs = nil
	}
	configs, ignored := f.configs, []unused(nil)
	if !slices.ContainsFunc(f.Nodes, func(n *Node) bool { return n.Init }) {
		const why = "only kubeadm init reads a KubeletConfiguration, and this file has no InitConfiguration"
		ignored = unusedParts(why, "move them to "+taintsPath, configs...)
		configs = nil
	}
	for _, n := range f.Nodes {
		n.Release, n.configs, n.unused = f.release, configs, ignored
		if p := n.parts[0]; p.isAlpha() && n.Release.Len() == 0 {
			n.Release = text.At(p.doc.Place(p.get("apiVersion")), lastAlphaRelease)
		}
	}
}

// findJSON finds the Nodes whose document starts with a brace. kubeadm takes such a
// document for JSON, and tries nothing else. The separator that may start a file is
// a part of its first document.
func (f *File) findJSON() {
	content := f.doc.Content()
	if f.doc.JSON || !slices.ContainsFunc(f.Nodes, func(n *Node) bool { return n.parts[0].scope.Style&yaml.FlowStyle != 0 }) {
		return
	}
	// nextLine is the first line after the chunk.
	nodes, nextLine := f.Nodes, 1
	for i, chunk := range strings.Split(content.String(), "\n---") {
		body := chunk
		if i > 0 {
			_, body, _ = strings.Cut(chunk, "\n")
		}
		nextLine += strings.Count(chunk, "\n") + 1
		for len(nodes) > 0 && nodes[0].parts[0].scope.Line < nextLine {
			if p := nodes[0].parts[0]; p.apiVersion != "" && document.StartsAsJSON(body) {
				p.asJSON = body
			}
			nodes = nodes[1:]
		}
	}
}

func unusedParts(why, remedy string, parts ...*part) []unused {
	all := make([]unused, len(parts))
	for i, p := range parts {
		all[i] = unused{p, why, remedy}
	}
	return all
}

// lists returns the part's labels and taints as extra arguments, none of them empty.
func (u unused) lists() []Arg {
	r := readPart(u.part)
	taints := slices.Concat(r.Taints, r.readTaints(u.part, u.get(syntax.TaintsField)))
	return slices.DeleteFunc(append(r.Args, taintsArg(taints)), func(a Arg) bool { return !a.isList() || a.Value.Len() == 0 })
}

// canShare reports whether each of so many Nodes may read the parts.
func (f *File) canShare(parts []*part, nodes int) bool {
	size := 0
	for _, p := range parts {
		size += weight(p.scope, maxShared)
		if size*nodes > maxShared {
			cause := fmt.Sprintf("counted once for each Node, the parts that the Nodes share are over the limit of %d keys and values", maxShared)
			f.Findings.Add(finding.Exceeded(p.place(), cause, "split the file"))
			return false
		}
	}
	return true
}

// weight counts the nodes of a tree, a long text as several, until it passes limit.
func weight(n *yaml.Node, limit int) int {
	n = cmp.Or(n.Alias, n)
	sum := 1 + len(n.Value)/16
	for i := 0; i < len(n.Content) && sum <= limit; i++ {
		sum += weight(n.Content[i], limit-sum)
	}
	return sum
}

// defaultNode returns the Node of a kubeadm command whose file, if it has one, lacks the
// document for it. kubeadm init still reads the KubeletConfiguration of that file.
func defaultNode(at text.Text, init, controlPlane bool, f *File) *Node {
	n := &Node{At: at, Format: Kubeadm, Init: init, ControlPlane: init || controlPlane}
	if f != nil && init {
		n.Release, n.configs = f.release, f.configs
	}
	return n
}

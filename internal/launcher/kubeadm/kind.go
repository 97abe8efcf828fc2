package kubeadm

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

const (
	patchesField = "kubeadmConfigPatches"
	labelsField  = "labels"
)

// touchesEntries matches a JSON patch that may change labels or taints.
var touchesEntries = regexp.MustCompile(`/nodeRegistration(/kubeletExtraArgs(/\d+\S*)?)?(["',}\s]|$)|/taints|` +
	syntax.LabelsFlag + "|" + syntax.TaintsFlag + "|" + syntax.TaintsField)

// kindNode is what a node of a kind config has beside its patches.
type kindNode struct {
	doc *document.File
	// entry is its item under nodes, or the config itself if that lists none.
	entry *yaml.Node
	// alone says that the cluster has no other node, so that kind takes the marks
	// of a control plane off again.
	alone bool
}

func isKindConfig(root *yaml.Node) bool {
	group, _, _ := strings.Cut(field(root, "apiVersion"), "/")
	return field(root, "kind") == "Cluster" && (group == "kind.x-k8s.io" || group == "kind.sigs.k8s.io")
}

// kindAPI returns the apiVersion of the configuration that kind writes and patches.
func kindAPI(v version.Minor) string {
	switch {
	case kindWritesV1beta4.Has(v):
		return apiGroup + "v1beta4"
	case kindWritesV1beta3.Has(v):
		return apiGroup + "v1beta3"
	}
	return apiGroup + "v1beta2"
}

// findKind adds the nodes of a kind config. kind patches a whole configuration for
// each, but the first control plane runs kubeadm init and all others kubeadm join,
// so each uses only a part.
func (f *File) findKind(root *yaml.Node) {
	f.checkKindConfig(root)
	shared := f.readPatches(root)
	entries := document.Items(document.Get(root, "nodes"))
	if !f.canShare(slices.Concat(shared[initKind], shared[joinKind], shared[kubeletKind], shared[""]), len(entries)) {
		return
	}
	if len(entries) == 0 {
		entries = []*yaml.Node{root}
	}
	first, initialised := len(f.Nodes), false
	hasControlPlane := slices.ContainsFunc(entries, isKindControlPlane)
	configs := shared[kubeletKind]
	for _, entry := range entries {
		var own map[string][]*part
		if entry != root {
			own = f.readPatches(entry)
		}
		n := &Node{At: start(f.doc, entry), Format: Kind, ControlPlane: isKindControlPlane(entry)}
		_, n.Release, _ = f.doc.Text(document.Get(entry, "image")).Cut("kindest/node:")
		used, other := joinKind, initKind
		n.Init = n.ControlPlane && !initialised
		if n.Init {
			used, other = initKind, joinKind
			initialised = true
			configs = slices.Concat(configs, own[kubeletKind])
		} else {
			n.unused = unusedParts("kubeadm reads only the KubeletConfiguration of the first control plane", "move them to "+taintsPath, own[kubeletKind]...)
		}
		others := own[other]
		if len(entries) == 1 || !hasControlPlane {
			others = slices.Concat(shared[other], others)
		}
		n.unused = slices.Concat(n.unused,
			unusedParts("this node uses only its "+used, "make that the patch's kind", others...),
			unusedParts("kind applies no patch that lacks a kind", "add kind: "+used, slices.Concat(shared[""], own[""])...))
		n.parts = slices.Concat(shared[used], own[used])
		n.kind = &kindNode{doc: f.doc, entry: entry, alone: len(entries) == 1}
		f.Nodes = append(f.Nodes, n)
	}
	if f.canShare(configs, len(entries)) {
		for _, n := range f.Nodes[first:] {
			n.configs = configs
		}
	}
}

func isKindControlPlane(entry *yaml.Node) bool {
	return cmp.Or(field(entry, "role"), "control-plane") == "control-plane"
}

// readPatches returns, by their kind, the merge patches of a cluster or of a node.
func (f *File) readPatches(owner *yaml.Node) map[string][]*part {
	patches := map[string][]*part{}
	for _, holder := range document.Items(document.Get(owner, patchesField)) {
		if !document.IsScalar(holder) {
			f.Findings.Add(finding.Fault(f.doc.Place(holder), "a patch is not a string", `start it with "- |"`))
			continue
		}
		doc, err := document.Read(f.doc.Text(holder), dialect)
		if err != nil {
			f.Findings.Add(edge.Findings(err)...)
			continue
		}
		for _, root := range doc.Roots {
			p, kind := newPart(doc, root), field(root, "kind")
			p.holder = holder
			patches[kind] = append(patches[kind], p)
		}
	}
	for _, item := range document.Items(document.Get(owner, patchesField+"JSON6902")) {
		if touchesEntries.MatchString(field(item, "patch")) {
			f.Findings.Add(machine.Unresolved(f.doc.Place(item), "this JSON patch may change labels or taints", "write it under "+patchesField))
		}
	}
	return patches
}

// applies reports whether kind applies a patch of a Node's configuration.
func (p *part) applies(v version.Minor) bool {
	return p.apiVersion == "" || p.apiVersion == kindAPI(v) || placeholder.In(p.apiVersion)
}

// deletesArgs reports whether a patch has null for the extra arguments, which deletes a map.
func (p *part) deletesArgs(v version.Minor) bool {
	args := p.get(registrationField, argsField)
	return args != nil && document.IsNull(args) && !kindWritesV1beta4.Has(v)
}

// deletesRegistration reports whether a patch has null for the whole nodeRegistration.
func (p *part) deletesRegistration() bool {
	registration := p.get(registrationField)
	return registration != nil && document.IsNull(registration) && len(p.doc.Holes) == 0
}

// applyKindPatches returns the nodeRegistration that kind makes of a node's labels and patches.
func (n *Node) applyKindPatches(v version.Minor) *Registration {
	r, k := &Registration{}, n.kind
	var labels []text.Text
	for _, pair := range document.Pairs(document.Get(k.entry, labelsField)) {
		labels = append(labels, text.Join([]text.Text{k.doc.Text(pair.Key), k.doc.Text(pair.Value)}, "="))
	}
	if len(labels) > 0 {
		r.Args = []Arg{{Name: text.At(labels[0].Place(), syntax.LabelsFlag), Value: text.Join(labels, ",")}}
	}
	// A later patch can replace what kubeadm would refuse: a list where the API has a map, and a list of taints.
	var wrongForm *part
	var taintRefusals []finding.Finding
	for _, p := range n.parts {
		if !p.applies(v) {
			why := "kind writes " + kindAPI(v) + " for Kubernetes " + v.String() + ", and skips a patch for another version"
			r.unused = append(r.unused, unused{p, why, "take out its apiVersion"})
			continue
		}
		patch := readPart(p)
		r.Findings.Add(patch.Findings.All()...)
		args := p.get(registrationField, argsField)
		if wrongForm != nil && (args != nil || p.deletesRegistration()) {
			r.dropArgs("a list of extra arguments and a map replace each other, as at " + p.place().String())
			wrongForm = nil
		}
		switch {
		case p.deletesRegistration():
			at := p.doc.Place(p.get(registrationField))
			r.keepLastArgs()
			r.cleared, taintRefusals = true, nil
			r.dropAll("the empty " + registrationField + " at " + at.String() + " deletes all that kind and the earlier patches have put there")
		case p.deletesArgs(v):
			r.keepLastArgs()
			r.cleared = r.cleared || len(r.Args) > 0
			r.dropArgs("the empty " + argsField + " at " + p.doc.Place(args).String() + " deletes all extra arguments")
		case document.IsMapping(args) && n.takesList(p, v):
			patch.dropArgs("kind passes over a map of extra arguments in a patch for " + p.apiVersion)
		case document.IsSequence(args) && !n.takesList(p, v):
			wrongForm = p
		}
		for name, lists := range patch.replaced {
			r.hide(name, lists...)
		}
		r.Args = append(r.Args, patch.Args...)
		r.skipsMarking = r.skipsMarking || patch.skipsMarking
		if patch.Patches.Len() > 0 {
			r.Patches = patch.Patches
		}
		if taints := p.get(registrationField, taintsField); taints != nil {
			r.replaceTaints(patch.Taints, p.doc.Place(taints))
			taintRefusals = patch.Refusals.All()
		}
	}
	r.Refusals.Add(taintRefusals...)
	if wrongForm != nil {
		r.checkForm(wrongForm, false)
	}
	r.keepLastArgs()
	// In a merge patch, null deletes.
	r.Args = slices.DeleteFunc(r.Args, func(a Arg) bool { return a.null })
	return r
}

// isOnlyKindNode reports whether r is that of the only node of a kind cluster.
func (r *Registration) isOnlyKindNode() bool {
	return r.node != nil && r.node.kind != nil && r.node.kind.alone
}

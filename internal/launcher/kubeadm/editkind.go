package kubeadm

import (
	"maps"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// overlay is what a patch must set, after all others, to bring about a change. A
// field that needs no change is nil.
type overlay struct {
	node              *Node
	labels, arguments []Arg
	taints            []Taint
	// target is the last patch that applies to the node, if that may be changed.
	target *part
}

// content is equal for two overlays that set the same.
func (o overlay) content() [4]string {
	return [4]string{joinArgs(o.labels), joinArgs(o.arguments), taintsArg(o.taints).Value.String(), strconv.FormatBool(o.taints == nil)}
}

func joinArgs(args []Arg) string {
	s := ""
	for _, arg := range args {
		s += arg.word().String() + " "
	}
	return s
}

// editKind writes the changes to the nodes of a kind config. Each goes into the last
// patch that applies to its node, unless another node that uses that patch needs
// something else. Then the node gets a patch of its own.
func editKind(editor *document.Editor, changes []change, v version.Minor) error {
	overlays := make([]overlay, len(changes))
	// owners has the overlay of the first node that uses each patch. A disputed patch is not the
	// target of all nodes that use it, or they need different changes to it.
	owners, disputed := map[*part]*overlay{}, map[*part]bool{}
	for i, c := range changes {
		o := &overlays[i]
		*o = newOverlay(editor, c, v)
		for _, p := range o.node.parts {
			if owners[p] == nil {
				owners[p] = o
			}
			disputed[p] = disputed[p] || p != o.target || o.content() != owners[p].content()
		}
	}
	editors := map[*document.File]*document.Editor{}
	var edited []*part
	for i, o := range overlays {
		switch p := o.target; {
		case o.labels == nil && o.arguments == nil && o.taints == nil:
		case p == nil || disputed[p]:
			if err := o.addPatch(editor); err != nil {
				return err
			}
		case owners[p] == &overlays[i]:
			if editors[p.doc] == nil {
				editors[p.doc] = p.doc.Edit()
				edited = append(edited, p)
			}
			o.changePatch(writer{editors[p.doc], p}, v)
		}
	}
	for _, p := range edited {
		patch, err := editors[p.doc].Bytes()
		if err != nil {
			return err
		}
		editor.Set(p.holder, literalBlock(patch))
	}
	return nil
}

// newOverlay returns the overlay for a change. If the node has its labels in its own field, and no
// patch replaces them, it writes them there and leaves them out of the overlay.
func newOverlay(editor *document.Editor, c change, v version.Minor) overlay {
	o, after := overlay{node: c.before.node}, &Registration{Args: c.after.Args}
	changed := func(flag string) []Arg {
		if args := after.argsFor(flag); joinArgs(args) != joinArgs(c.before.argsFor(flag)) {
			return args
		}
		return nil
	}
	o.labels, o.arguments = changed(syntax.LabelsFlag), changed(syntax.TaintsFlag)
	if (c.after.Taints == nil) != (c.before.Taints == nil) || !maps.Equal(setOf(entriesOf(c.after.Taints)), setOf(entriesOf(c.before.Taints))) ||
		slices.ContainsFunc(c.before.Taints, func(t Taint) bool { return t.item == nil }) {
		o.taints = c.after.Taints
	}
	// patchesLabels says that a patch replaces or deletes the labels of the node's own field.
	patchesLabels := false
	for _, p := range o.node.parts {
		if p.applies(v) {
			o.target = p
			patchesLabels = patchesLabels || p.deletesArgs(v) || p.deletesRegistration() || len(readPart(p).argsFor(syntax.LabelsFlag)) > 0
		}
	}
	// Writing over an empty list would make what it cleared look hidden by mistake.
	if c.before.cleared {
		o.target = nil
	}
	if o.labels != nil && !patchesLabels && len(document.Pairs(document.Get(o.node.kind.entry, labelsField))) > 0 {
		setLabels(editor, o.node.kind.entry, o.labels[0].entries(nodemeta.Label))
		o.labels = nil
	}
	return o
}

func setLabels(editor *document.Editor, entry *yaml.Node, labels []kubelet.Entry) {
	old := map[string]string{}
	for _, pair := range document.Pairs(document.Get(entry, labelsField)) {
		old[pair.Key.Value] = document.Text(pair.Value)
	}
	for _, e := range labels {
		if value, had := old[e.Key.Name]; !had || value != e.Value {
			editor.Set(entry, document.String(e.Value), labelsField, e.Key.Name)
		}
		delete(old, e.Key.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(old)) {
		editor.Set(entry, nil, labelsField, key)
	}
}

func (o overlay) changePatch(w writer, v version.Minor) {
	own := readPart(w.part)
	if o.labels == nil {
		o.labels = own.argsFor(syntax.LabelsFlag)
	}
	if o.arguments == nil {
		o.arguments = own.argsFor(syntax.TaintsFlag)
	}
	w.setArgs(withLists(own.Args, o.labels, o.arguments), o.node.takesList(w.part, v))
	w.setTaints(o.taints)
}

// addPatch gives the node a patch with no apiVersion, which kind applies on every minor.
func (o overlay) addPatch(editor *document.Editor) error {
	root := document.Mapping("kind", joinKind, registrationField)
	if o.node.Init {
		root.Content[1].Value = initKind
	}
	root.Content = append(root.Content, registrationNode(slices.Concat(o.labels, o.arguments), o.taints, false))
	patch, err := document.Encode(root)
	entry := o.node.kind.entry
	if count := len(document.Items(document.Get(entry, patchesField))); count > 0 {
		editor.Set(entry, literalBlock(patch), patchesField, strconv.Itoa(count))
	} else {
		editor.Set(entry, document.Sequence(literalBlock(patch)), patchesField)
	}
	return err
}

func literalBlock(patch []byte) *yaml.Node {
	n := document.String(string(patch))
	n.Style = yaml.LiteralStyle
	return n
}

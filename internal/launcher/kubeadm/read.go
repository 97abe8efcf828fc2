package kubeadm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
)

// readPart reads the nodeRegistration of one part, of any API version.
func readPart(p *part) *Registration {
	r := &Registration{}
	n := p.scope
	for _, key := range append(slices.Clone(p.path), registrationField) {
		n = document.Get(n, key)
		if !document.IsNull(n) && !document.IsMapping(n) {
			r.fail(p, n, key+" is not a map", "check its indentation")
			return r
		}
	}
	for _, pair := range document.Pairs(n) {
		switch pair.Key.Value {
		case argsField:
			r.dropArgs(argsField + " is given again at " + p.doc.Place(pair.Key).String())
			r.readArgs(p, pair.Value)
		case taintsField:
			r.replaceTaints(r.readTaints(p, pair.Value), p.doc.Place(pair.Key))
		}
	}
	r.windows = strings.HasPrefix(field(n, "criSocket"), "npipe:")
	if hole, found := holeIn(p.doc, n); found {
		r.Findings.Add(machine.Unresolved(hole, "this line of placeholders may add to the "+registrationField+" or take from it", "fill it in first"))
	}
	if directory := p.get("patches", "directory"); directory != nil {
		r.Patches = p.doc.Text(directory)
	}
	for _, phase := range document.Items(p.get("skipPhases")) {
		r.skipPhase(phase.Value)
	}
	return r
}

// holeIn finds a line of placeholders alone among the lines of n, or next to them.
func holeIn(doc *document.File, n *yaml.Node) (text.Place, bool) {
	if n == nil || len(doc.Holes) == 0 {
		return text.Place{}, false
	}
	last := n
	for len(last.Content) > 0 {
		last = last.Content[len(last.Content)-1]
	}
	i, _ := slices.BinarySearchFunc(doc.Holes, doc.Place(n).Line-1, func(hole text.Text, line int) int { return hole.Place().Line - line })
	if i == len(doc.Holes) {
		return text.Place{}, false
	}
	return doc.Holes[i].Place(), doc.Holes[i].Place().Line <= doc.Place(last).Line+1
}

func (r *Registration) readArgs(p *part, args *yaml.Node) {
	if !document.IsNull(args) && document.IsScalar(args) {
		r.fail(p, args, argsField+" is one value", "write a map, or a list of name and value")
	}
	add := func(at, item, name, value *yaml.Node) {
		if name == nil || !document.IsScalar(name) || !document.IsScalar(value) {
			r.fail(p, at, "an extra argument needs one name and one value", "check its indentation, and put a value with brackets in quotes")
			return
		}
		arg := Arg{Name: p.doc.Text(name), item: item, null: document.IsNull(value), notString: !document.IsString(value)}
		arg.Value = text.At(arg.Name.Place(), "")
		if !arg.null {
			arg.Value = p.doc.Text(value)
		}
		r.Args = append(r.Args, arg)
	}
	for _, pair := range document.Pairs(args) {
		add(pair.Key, nil, pair.Key, pair.Value)
	}
	r.keepLastArgs()
	for _, item := range document.Items(args) {
		add(item, item, document.Get(item, "name"), document.Get(item, "value"))
	}
}

// keepLastArgs leaves one argument of each name, as a map does.
func (r *Registration) keepLastArgs() {
	at := make(map[string]int, len(r.Args))
	kept := r.Args[:0]
	for _, arg := range r.Args {
		i, repeated := at[arg.Name.String()]
		if !repeated {
			at[arg.Name.String()] = len(kept)
			kept = append(kept, arg)
			continue
		}
		if arg.isList() {
			r.replace(arg.flag(), kept[i], arg.Value.Len() == 0, arg.Name.Place())
		}
		kept[i] = arg
	}
	r.Args = kept
}

// dropArgs deletes the extra arguments, and notes why their labels and taints are lost.
func (r *Registration) dropArgs(why string) {
	for _, old := range r.Args {
		if old.isList() {
			r.hide(old.flag(), kubelet.Hidden{Word: old.unquoted().word(), Reason: why})
		}
	}
	r.Args = nil
}

// dropAll notes that the extra arguments and the taints are deleted, though nothing
// shows that their author meant that.
func (r *Registration) dropAll(why string) {
	r.dropArgs(why)
	if len(r.Taints) > 0 {
		r.hide(taintsField, kubelet.Hidden{Word: taintsArg(r.Taints).word(), Reason: why})
	}
	r.Taints = nil
}

func (r *Registration) replaceTaints(taints []Taint, by text.Place) {
	if len(r.Taints) > 0 {
		r.replace(taintsField, taintsArg(r.Taints), len(taints) == 0, by)
	}
	r.Taints = taints
}

// replace notes that a list is replaced. An empty one clears it on purpose, and with it
// all that it had replaced itself.
func (r *Registration) replace(name string, old Arg, byEmpty bool, by text.Place) {
	if byEmpty {
		r.cleared = true
		delete(r.replaced, name)
		return
	}
	r.hide(name, kubelet.Hidden{Word: old.unquoted().word(), Reason: "the list at " + by.String() + " replaces its own"})
}

// hide notes lists that do not reach the kubelet, under the name of their flag or field.
func (r *Registration) hide(name string, lists ...kubelet.Hidden) {
	if r.replaced == nil {
		r.replaced = map[string][]kubelet.Hidden{}
	}
	r.replaced[name] = append(r.replaced[name], lists...)
}

// readTaints reads the list. Taints that are written as strings or as a map are read too, so that
// an edit can mend them, but count among the refusals.
func (r *Registration) readTaints(p *part, list *yaml.Node) []Taint {
	if document.IsNull(list) {
		return nil
	}
	const cause, remedy = "this is not a list of taint objects", "write each as - {key: k, value: v, effect: NoSchedule}"
	taints := []Taint{}
	addText := func(n *yaml.Node, prefix string) {
		if !document.IsScalar(n) || placeholder.In(n.Value) {
			r.fail(p, n, cause, remedy)
			return
		}
		r.refuse(p, n, cause, remedy)
		for item := range syntax.Items(p.doc.Text(n), false) {
			s := item.String()
			if prefix != "" && !strings.Contains(s, ":") {
				s = ":" + s
			}
			taints = append(taints, Taint{Taint: syntax.CutTaint(prefix + s), Place: item.Place()})
		}
	}
	for _, pair := range document.Pairs(list) {
		if document.IsScalar(pair.Value) {
			addText(pair.Value, pair.Key.Value+"=")
		}
		for _, item := range document.Items(pair.Value) {
			addText(item, pair.Key.Value+"=")
		}
	}
	if document.IsScalar(list) {
		addText(list, "")
	}
	for _, item := range document.Items(list) {
		if document.IsMapping(item) {
			taints = append(taints, r.readTaint(p, item))
		} else {
			addText(item, "")
		}
	}
	return taints
}

func (r *Registration) readTaint(p *part, item *yaml.Node) Taint {
	for _, pair := range document.Pairs(item) {
		switch name := pair.Key.Value; {
		case name == "timeAdded":
		case name != "key" && name != "value" && name != "effect":
			r.Findings.Add(finding.Warn(finding.Invalid, p.doc.Place(pair.Key), fmt.Sprintf("a taint has no field %.80q", name), "use key, value and effect"))
		case !document.IsScalar(pair.Value):
			r.fail(p, pair.Value, "a field of the taint is nested", "write one plain value")
		case !document.IsString(pair.Value):
			r.refuse(p, pair.Value, "the "+name+" of a taint is not a string", "put it in quotes")
		}
	}
	taint := corev1.Taint{Key: field(item, "key"), Value: field(item, "value"), Effect: corev1.TaintEffect(field(item, "effect"))}
	return Taint{taint, p.doc.Place(cmp.Or(document.Get(item, "key"), item)), item}
}

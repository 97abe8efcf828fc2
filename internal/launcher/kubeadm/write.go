package kubeadm

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/syntax"
)

// Marshal returns a document whose only key is nodeRegistration.
func Marshal(args []Arg, taints []Taint, asList bool) ([]byte, error) {
	return document.Encode(document.Field(registrationField, registrationNode(args, taints, asList)))
}

func registrationNode(args []Arg, taints []Taint, asList bool) *yaml.Node {
	n := document.Mapping()
	if len(args) > 0 {
		n.Content = append(n.Content, document.String(argsField), argsNode(args, asList))
	}
	if taints != nil {
		n.Content = append(n.Content, document.String(taintsField), taintsNode(taints))
	}
	return n
}

func argsNode(args []Arg, asList bool) *yaml.Node {
	if !asList {
		n := document.Mapping()
		for _, arg := range args {
			n.Content = append(n.Content, document.String(arg.Name.String()), document.String(arg.Value.String()))
		}
		return n
	}
	n := document.Sequence()
	for _, arg := range args {
		n.Content = append(n.Content, document.Mapping("name", arg.Name.String(), "value", arg.Value.String()))
	}
	return n
}

// taintsNode reuses each item that has a timeAdded, or a placeholder, whose quotes bear
// on its type.
func taintsNode(taints []Taint) *yaml.Node {
	n := document.Sequence()
	for _, t := range taints {
		if t.item == nil || !t.isTemplate() && field(t.item, "timeAdded") == "" {
			t.item = document.Taints([]corev1.Taint{t.Taint}).Content[0]
		}
		n.Content = append(n.Content, t.item)
	}
	return n
}

// writer changes the nodeRegistration of one part.
type writer struct {
	*document.Editor
	*part
}

func (w writer) set(value *yaml.Node, path ...string) {
	w.Set(w.scope, value, slices.Concat(w.path, []string{registrationField}, path)...)
}

func (w writer) setArgs(args []Arg, asList bool) {
	switch old := w.get(registrationField, argsField); {
	case len(args) == 0:
		if old != nil && len(old.Content) > 0 {
			w.set(nil, argsField)
		}
	case !asList && document.IsMapping(old):
		w.changeMap(old, args)
	case asList && len(document.Items(old)) > 0:
		w.changeList(old, args)
	default:
		w.set(argsNode(args, asList), argsField)
	}
}

// changeMap makes a map of extra arguments hold args.
func (w writer) changeMap(old *yaml.Node, args []Arg) {
	had := map[string]string{}
	for _, pair := range document.Pairs(old) {
		had[pair.Key.Value] = document.Text(pair.Value)
	}
	wanted := make(map[string]bool, len(args))
	for _, arg := range args {
		name, value := arg.Name.String(), arg.Value.String()
		wanted[name] = true
		// Labels are set even if they are the same, since that makes a string of a lone number.
		if was, found := had[name]; !found || was != value || arg.flag() == syntax.LabelsFlag && was != "" {
			w.set(document.String(value), argsField, name)
		}
	}
	for _, pair := range document.Pairs(old) {
		if !wanted[pair.Key.Value] {
			w.set(nil, argsField, pair.Key.Value)
		}
	}
}

// changeList makes a list of extra arguments hold args. One that is not among its items
// takes the place of a dropped item of its name, or else goes at the end.
func (w writer) changeList(old *yaml.Node, args []Arg) {
	kept := map[*yaml.Node]bool{}
	for _, item := range document.Items(old) {
		kept[item] = false
	}
	var fresh []Arg
	for _, arg := range args {
		if _, isOld := kept[arg.item]; isOld {
			kept[arg.item] = true
		} else {
			fresh = append(fresh, arg)
		}
	}
	for i, item := range document.Items(old) {
		if kept[item] {
			continue
		}
		successor := slices.IndexFunc(fresh, func(a Arg) bool { return a.Name.String() == field(item, "name") })
		if successor < 0 {
			w.set(nil, argsField, strconv.Itoa(i))
			continue
		}
		if value := fresh[successor].Value.String(); value != field(item, "value") {
			w.set(document.String(value), argsField, strconv.Itoa(i), "value")
		}
		fresh = slices.Delete(fresh, successor, successor+1)
	}
	w.appendItems(argsField, old, argsNode(fresh, true))
}

// setSortedTaints is [writer.setTaints] for kubeadm's own files, where a list that is sorted
// stays so: a new item goes to its place among the others.
func (w writer) setSortedTaints(taints []Taint) {
	position := map[*yaml.Node]int{}
	for i, item := range document.Items(w.get(registrationField, taintsField)) {
		position[item] = i
	}
	list := taintsNode(taints)
	var positions []int
	for i, t := range taints {
		if at, stays := position[t.item]; stays {
			list.Content[i] = t.item
			positions = append(positions, at)
		}
	}
	if taints == nil || !slices.IsSorted(positions) {
		w.setTaints(taints)
		return
	}
	w.set(list, taintsField)
}

// setTaints drops the items that are not among taints, and adds the new ones at the end.
func (w writer) setTaints(taints []Taint) {
	old := w.get(registrationField, taintsField)
	if taints == nil {
		return
	}
	if len(taints) == 0 || len(document.Items(old)) == 0 {
		w.set(taintsNode(taints), taintsField)
		return
	}
	wanted, kept := map[*yaml.Node]bool{}, map[*yaml.Node]bool{}
	for _, t := range taints {
		wanted[t.item] = true
	}
	for i, item := range document.Items(old) {
		kept[item] = wanted[item]
		if !kept[item] {
			w.set(nil, taintsField, strconv.Itoa(i))
		}
	}
	w.appendItems(taintsField, old, taintsNode(slices.DeleteFunc(slices.Clone(taints), func(t Taint) bool { return kept[t.item] })))
}

func (w writer) appendItems(name string, old, added *yaml.Node) {
	for i, item := range added.Content {
		w.set(item, name, strconv.Itoa(len(old.Content)+i))
	}
}

package nodesync

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/nodemeta"
)

// view looks up a Node's entries by key.
type view struct {
	*corev1.Node
	taintValues map[nodemeta.Key]string
}

func newView(node *corev1.Node) (view, error) {
	if node == nil {
		return view{}, errors.New("the Node is nil; pass one that was read from the API server")
	}
	if node.ResourceVersion == "" {
		return view{}, fmt.Errorf("node %q has no resourceVersion, so a patch could undo another writer's change; pass a Node that was read from the API server", node.Name)
	}
	return viewOf(node), nil
}

func viewOf(node *corev1.Node) view {
	v := view{Node: node}
	if len(node.Spec.Taints) > 0 {
		v.taintValues = make(map[nodemeta.Key]string, len(node.Spec.Taints))
		for _, t := range node.Spec.Taints {
			v.taintValues[nodemeta.TaintKey(t)] = t.Value
		}
	}
	return v
}

func (v view) get(k nodemeta.Key) (value string, present bool) {
	switch k.Kind {
	case nodemeta.Label:
		value, present = v.Labels[k.Name]
	case nodemeta.Annotation:
		value, present = v.Annotations[k.Name]
	default:
		value, present = v.taintValues[k]
	}
	return value, present
}

// value returns the value of k, or "" if the Node lacks it.
func (v view) value(k nodemeta.Key) string {
	value, _ := v.get(k)
	return value
}

// protectedKeys returns the Node's taints and restricted labels, in no order.
func (v view) protectedKeys() []nodemeta.Key {
	all := slices.Collect(maps.Keys(v.taintValues))
	for name := range v.Labels {
		if k := (nodemeta.Key{Kind: nodemeta.Label, Name: name}); Protected(k) && !isLedgerLabel(name) {
			all = append(all, k)
		}
	}
	return all
}

func (v view) has(k nodemeta.Key) bool {
	_, present := v.get(k)
	return present
}

// holds reports whether the Node has the entry, with its value.
func (v view) holds(e *nodemeta.Entry) bool {
	value, present := v.get(e.Key)
	return present && value == e.Value
}

// change returns the change that gives k the entry to, or that removes k if to is
// nil. It returns nothing if the Node needs no such change.
func (v view) change(k nodemeta.Key, to *nodemeta.Entry) []nodemeta.Change {
	value, present := v.get(k)
	if !present && to == nil || present && to != nil && to.Value == value {
		return nil
	}
	c := nodemeta.Change{Key: k, To: to}
	if present {
		c.From = &nodemeta.Entry{Key: k, Value: value}
	}
	return []nodemeta.Change{c}
}

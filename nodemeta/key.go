package nodemeta

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Kind tells labels, annotations and taints apart. The zero Kind is invalid.
type Kind int

// The kinds, in the order in which keys sort.
const (
	Label Kind = iota + 1
	Annotation
	Taint
)

// String returns "label", "annotation" or "taint".
func (k Kind) String() string {
	switch k {
	case Label:
		return "label"
	case Annotation:
		return "annotation"
	case Taint:
		return "taint"
	}
	return fmt.Sprintf("Kind(%d)", int(k))
}

// field is the name of the kind's field in a Spec.
func (k Kind) field() string { return k.String() + "s" }

// Key identifies a label, an annotation or a taint. A Node holds at most one
// value for each Key.
type Key struct {
	Kind Kind
	Name string
	// Effect is part of a taint's identity, and empty for the other kinds.
	Effect corev1.TaintEffect
}

// TaintKey returns the identity of a taint: its key and its effect.
func TaintKey(t corev1.Taint) Key { return Key{Kind: Taint, Name: t.Key, Effect: t.Effect} }

// Compare orders keys by kind, then name, then effect.
func (k Key) Compare(other Key) int { return compareKeys(&k, &other) }

// compareKeys spares a sort the copying of its keys.
func compareKeys(k, other *Key) int {
	if k.Kind != other.Kind {
		return cmp.Compare(k.Kind, other.Kind)
	}
	if c := strings.Compare(k.Name, other.Name); c != 0 {
		return c
	}
	return cmp.Compare(k.Effect, other.Effect)
}

// String returns the key as in "label tier" or "taint gpu:NoSchedule".
func (k Key) String() string { return k.Kind.String() + " " + k.text() }

func (k Key) text() string {
	if k.Effect == "" {
		return k.Name
	}
	return k.Name + ":" + string(k.Effect)
}

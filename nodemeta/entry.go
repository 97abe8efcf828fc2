package nodemeta

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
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

// section returns the name of the field of a Spec, or of a source file, that holds
// entries of a kind.
func section(k Kind, startup bool) string {
	if startup {
		return "startupTaints"
	}
	return k.String() + "s"
}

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

// compareKeys takes pointers, so that a sort does not copy a key for each comparison.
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

// Entry is one label, annotation or taint, and where it came from.
type Entry struct {
	Key   Key
	Value string
	// Startup is true for a startup taint.
	Startup bool
	// Source is the name of the source that set the entry.
	Source string
	// Line is the entry's line in that source, or 0 if it is not from a file.
	Line int
	// Overrode holds what earlier sources set for the same key, lowest first.
	Overrode []Entry
}

// Taint returns an entry of kind [Taint] as Kubernetes' type.
func (e Entry) Taint() corev1.Taint {
	return corev1.Taint{Key: e.Key.Name, Value: e.Value, Effect: e.Key.Effect}
}

// Origin returns the source and line, as in "pool.yaml:7".
func (e Entry) Origin() string { return e.place().String() }

// Forbid returns an [*Error] that points at the entry, for a caller that cannot
// accept it. The detail should give the cause and then, after "; ", the way out.
func (e Entry) Forbid(detail string) error {
	f := finding.FieldFault(e.place(), field.Forbidden(e.path(), detail))
	f.Key = e.Key.String()
	return newError(f)
}

// String returns the entry as in "label tier=web" or "taint gpu=:NoSchedule".
// An annotation's value is quoted, and cut short if it is long.
func (e Entry) String() string {
	switch {
	case e.Key.Kind == Annotation:
		return e.Key.String() + "=" + text.Printable(strconv.Quote(clip(e.Value)))
	case e.Key.Kind != Taint:
		return e.Key.String() + "=" + e.Value
	case e.Startup:
		return fmt.Sprintf("startup taint %s=%s:%s", e.Key.Name, e.Value, e.Key.Effect)
	}
	return fmt.Sprintf("taint %s=%s:%s", e.Key.Name, e.Value, e.Key.Effect)
}

func (e Entry) place() text.Place { return text.Place{File: e.Source, Line: e.Line} }

func (e Entry) path() *field.Path {
	return keyPath(field.NewPath(section(e.Key.Kind, e.Startup)), e.Key.text())
}

package nodemeta

import (
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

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
func (e Entry) Origin() string { return origin(e.Source, e.Line) }

// Forbid returns an [*Error] that points at the entry, for a caller that cannot
// accept it. The detail should give the cause and the way out.
func (e Entry) Forbid(detail string) error { return e.blame(field.Forbidden(e.path(), detail)) }

// String returns the entry as in "label tier=web" or "taint gpu=:NoSchedule".
// An annotation's value is quoted, and cut short if it is long.
func (e Entry) String() string {
	switch {
	case e.Key.Kind == Annotation:
		return e.Key.String() + "=" + strconv.Quote(clip(e.Value))
	case e.Key.Kind != Taint:
		return e.Key.String() + "=" + e.Value
	case e.Startup:
		return fmt.Sprintf("startup taint %s=%s:%s", e.Key.Name, e.Value, e.Key.Effect)
	}
	return fmt.Sprintf("taint %s=%s:%s", e.Key.Name, e.Value, e.Key.Effect)
}

func (e Entry) blame(err *field.Error) error { return &Error{Source: e.Source, Line: e.Line, Err: err} }

func (e Entry) path() *field.Path {
	if e.Startup {
		return keyPath(field.NewPath(startupField), e.Key.text())
	}
	return keyPath(field.NewPath(e.Key.Kind.field()), e.Key.text())
}

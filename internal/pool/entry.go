package pool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// An Entry is a label, an annotation or a taint of a pool. Any of its parts may hold placeholders.
type Entry struct {
	Kind                nodemeta.Kind
	Name, Value, Effect text.Text
	// isOwn says that the provisioner adds it, whatever the pool lists.
	isOwn bool
}

// Key returns the entry's key.
func (e Entry) Key() nodemeta.Key {
	return nodemeta.Key{Kind: e.Kind, Name: e.Name.String(), Effect: corev1.TaintEffect(e.Effect.String())}
}

// Place returns that of the entry's name.
func (e Entry) Place() text.Place { return e.Name.Place() }

// String returns the entry as in "label tier".
func (e Entry) String() string {
	return fmt.Sprintf("%.400s", e.Key())
}

// IsOpen reports whether the entry holds a placeholder.
func (e Entry) IsOpen() bool {
	return placeholder.In(e.Name.String()) || placeholder.In(e.Value.String()) || placeholder.In(e.Effect.String())
}

// Item returns the entry as a flag has it.
func (e Entry) Item() text.Text {
	var b text.Builder
	b.Write(e.Name)
	b.WriteAt(e.Name, "=")
	b.Write(e.Value)
	if e.Kind == nodemeta.Taint {
		b.WriteAt(e.Name, ":")
		b.Write(e.Effect)
	}
	return placeholder.ConcealSpaced(b.Text())
}

// Items returns the entries of one kind as flags have them.
func Items(kind nodemeta.Kind, entries []Entry) []text.Text {
	var items []text.Text
	for _, e := range entries {
		if e.Kind == kind {
			items = append(items, e.Item())
		}
	}
	return items
}

// Flags returns the kubelet's flags for the entries. It has none for a kind of which there is no entry.
func (p *Pool) Flags(entries []Entry) []text.Text {
	var flags []text.Text
	add := func(name string, items []text.Text) {
		if len(items) > 0 {
			flags = append(flags, text.Join([]text.Text{p.m.Own(items[0].Place(), "--"+name), text.Join(items, ",")}, "="))
		}
	}
	add(syntax.LabelsFlag, Items(nodemeta.Label, entries))
	add(syntax.TaintsFlag, Items(nodemeta.Taint, entries))
	return flags
}

// faults returns those that the entry has by itself, each at the line of the part that has it. A
// part with a placeholder cannot be judged, but the others can.
func (e Entry) faults() []finding.Finding {
	known := func(part text.Text, valid string) string {
		if placeholder.In(part.String()) {
			return valid
		}
		return part.String()
	}
	name, value := known(e.Name, "key"), known(e.Value, "")
	var spec nodemeta.Spec
	switch e.Kind {
	case nodemeta.Label:
		spec.Labels = map[string]string{name: value}
	case nodemeta.Annotation:
		spec.Annotations = map[string]string{name: ""} // Its value may be anything, a secret too.
	default:
		// Startup taints may be any taints.
		spec.StartupTaints = []corev1.Taint{{Key: name, Value: value, Effect: corev1.TaintEffect(known(e.Effect, "NoSchedule"))}}
	}
	var faults []finding.Finding
	// Validate forbids the keys of nodesync, but a Node may have them.
	for _, err := range slices.DeleteFunc(nodemeta.Validate(spec, nil), func(err *field.Error) bool { return err.Type == field.ErrorTypeForbidden }) {
		at := e.Place()
		if part, isTaint := strings.CutPrefix(err.Field, "startupTaints[0]"); isTaint {
			err.Field = fmt.Sprintf("taints[%.80s]%s", e.Name, part)
			at = cmp.Or(map[string]text.Text{".value": e.Value, ".effect": e.Effect}[part].Place(), at)
		}
		fault := finding.FieldFault(at, err)
		fault.Key = e.Key().String()
		faults = append(faults, fault)
	}
	return faults
}

package kubelet

import (
	"fmt"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// Entry is a label or a taint, and the place that names it.
type Entry struct {
	Key   nodemeta.Key
	Value string
	Place text.Place
	// Startup says that another party removes the taint after boot.
	Startup bool
	// Unresolved says that the entry holds a placeholder, which Key and Value have verbatim.
	Unresolved bool
	// detached says that the entry starts a word of its own after its flag.
	detached bool
	// item is the text between two commas, if the entry is from a list.
	item string
}

// NewEntry reads one item, key=value for a label or key=value:Effect for a taint.
// It judges nothing.
func NewEntry(kind nodemeta.Kind, item text.Text, templated bool) Entry {
	e := Entry{Key: nodemeta.Key{Kind: kind}, Place: item.TrimSpace().Place(), item: item.String()}
	e.Unresolved = templated && placeholder.In(e.item)
	if kind == nodemeta.Label {
		e.Key.Name, e.Value = syntax.CutLabel(e.item)
	} else {
		t := syntax.CutTaint(e.item)
		e.Key, e.Value = nodemeta.TaintKey(t), t.Value
	}
	return e
}

// Opaque reports whether the entry's key is unknown until boot. It may then stand
// for any number of entries.
func (e Entry) Opaque() bool {
	return e.Unresolved && (placeholder.In(e.Key.Name) || e.Key.Kind == nodemeta.Taint && (e.Key.Effect == "" || placeholder.In(string(e.Key.Effect))))
}

// IsCloudTaint reports whether the entry is the taint that an external cloud provider removes.
func (e Entry) IsCloudTaint() bool { return e.Key == cloudTaint.Key }

// Item returns the entry as a flag has it. An unresolved one is as it was written.
func (e Entry) Item() string {
	switch {
	case e.Unresolved && e.item != "":
		return strings.TrimSpace(e.item)
	case e.Key.Kind == nodemeta.Label:
		return e.Key.Name + "=" + e.Value
	}
	return syntax.JoinTaints(e.Taint())
}

// Taint returns a taint as Kubernetes' type.
func (e Entry) Taint() corev1.Taint { return e.Public().Taint() }

// Public returns the entry as the public API has it.
func (e Entry) Public() nodemeta.Entry {
	return nodemeta.Entry{Key: e.Key, Value: e.Value, Source: e.Place.File, Line: e.Place.Line}
}

// String returns the entry as in "label tier=web". Only its first word is given,
// since a misplaced quote can draw a secret into a value.
func (e Entry) String() string {
	return e.Key.Kind.String() + " " + e.shown()
}

// isForeign reports whether an invalid entry in a file may be the word beside a flag
// that lacks its value, and so no entry at all. Its value may then be a secret.
func (e Entry) isForeign() bool {
	isOption, inCapitals := strings.HasPrefix(e.Key.Name, "-"), e.Key.Name == strings.ToUpper(e.Key.Name)
	apart := e.detached || isOption || inCapitals && strings.TrimLeftFunc(e.item, unicode.IsSpace) != e.item
	if !apart || e.Place.Line == 0 || e.Value == "" || e.Key.Kind != nodemeta.Label && e.Key.Effect != "" {
		return false
	}
	// A placeholder keeps an entry from being judged, so then its name must tell.
	return e.Unresolved && (isOption || inCapitals) || len(e.validate()) > 0
}

// hasForeignValue reports whether an invalid value in a file follows a blank, as in "a= --token=b".
// A kubelet drops the blank, but the value may be the word beside an entry that lacks its own.
func (e Entry) hasForeignValue() bool {
	_, written, _ := strings.Cut(e.item, "=")
	followsBlank := strings.TrimLeftFunc(written, unicode.IsSpace) != written
	return e.Place.Line > 0 && !e.Unresolved && followsBlank && len(validation.IsValidLabelValue(e.Value)) > 0
}

// shown returns as much of the item as a message may quote.
func (e Entry) shown() string {
	if e.isForeign() || e.hasForeignValue() {
		return firstWord(e.Key.Name) + "=…"
	}
	return firstWord(e.Item())
}

// firstWord returns s up to its first blank, and without the insides of its commands
// and expressions.
func firstWord(s string) string {
	var shown strings.Builder
	done := 0
	for p := range placeholder.All(s) {
		if opener := p.Start + 2; p.Name == "" && s[p.Start] == '$' && s[p.Start+1] != '$' {
			shown.WriteString(s[done:opener] + "…")
			done = p.End - 1
		}
	}
	s = shown.String() + s[done:]
	if i := strings.IndexAny(placeholder.Mask(s), " \t\r\n"); i >= 0 {
		s = s[:i] + "…"
	}
	return fmt.Sprintf("%.400s", s)
}

func firstKey(e Entry) string {
	e.Key.Name = firstWord(e.Key.Name)
	return e.Key.String()
}

func hasSpace(s string) bool { return strings.ContainsFunc(placeholder.Mask(s), unicode.IsSpace) }

// judged returns the entry without the value that is filled in at boot. That value
// cannot be judged, but its key can.
func (e Entry) judged() Entry {
	if e.Unresolved && !e.Opaque() {
		e.Value, e.Unresolved = "", false
	}
	return e
}

// validate returns the faults that the entry has by itself.
func (e Entry) validate() field.ErrorList {
	switch e = e.judged(); {
	case e.Opaque():
		return nil
	case e.Key.Kind == nodemeta.Label:
		return nodemeta.Validate(nodemeta.Spec{Labels: map[string]string{e.Key.Name: e.Value}}, nil)
	}
	// Startup taints may be any taints.
	return nodemeta.Validate(nodemeta.Spec{StartupTaints: []corev1.Taint{e.Taint()}}, nil)
}

// ValidateTaint returns the faults of a taint that stands at a path.
func (e Entry) ValidateTaint(path *field.Path) field.ErrorList { return atPath(e.validate(), path) }

// atPath moves the faults of a list of one taint to that taint's own path.
func atPath(errs field.ErrorList, path *field.Path) field.ErrorList {
	for _, err := range errs {
		if _, below, found := strings.Cut(err.Field, "[0]"); found {
			err.Field = path.String() + below
		}
	}
	return errs
}

// Duplicate returns the fault of a taint whose key and effect another has too.
func (e Entry) Duplicate(path *field.Path, cause string) *field.Error {
	err := field.Duplicate(path, e.Key.Name+":"+string(e.Key.Effect))
	err.Detail = finding.Detail(cause, "keep one of them")
	return err
}

const foreignItem = "it is not a valid entry; write key=value for a label and key=value:Effect for a taint, and check that the flag before it has its value"

// fault returns a fault of the entry. In a file, a misplaced quote can draw the
// words beside an entry into it, and those may be secret, so they are left out.
func (e Entry) fault(err *field.Error) finding.Finding {
	f := finding.FieldFault(e.Place, err)
	switch path := field.NewPath(e.Key.Kind.String() + "s").Key(firstWord(e.Key.Name)); {
	case e.isForeign():
		f.Field = field.Invalid(path, e.shown(), foreignItem)
	case e.hasForeignValue(), e.Place.Line > 0 && hasSpace(strings.TrimSpace(e.Item())):
		f.Field = field.Invalid(path, e.shown(), "it holds white space; separate entries with commas, and check the quotes round the flag")
	}
	f.Key = firstKey(e)
	return f
}

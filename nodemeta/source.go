package nodemeta

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Source is one party's say in a [Merge]: a file, a flag, an object in a cluster.
type Source struct {
	// Name identifies the source in errors and in [Entry.Source].
	Name string
	Spec Spec
	// Remove drops what earlier sources set. A taint's Key without an Effect
	// stands for all three effects.
	Remove []Key
	// Locked forbids later sources to undo what this one sets or removes.
	Locked bool

	// lines has the line of each key that is set or removed, if Decode made the source.
	lines map[Key]int
}

// validate returns the faults that s has by itself.
func (s *Source) validate() []*Error {
	var errs []*Error
	for _, err := range Validate(s.Spec, nil) {
		errs = append(errs, &Error{Source: s.Name, Err: err})
	}
	if len(s.Remove) == 0 {
		return errs
	}
	set := map[Key]bool{}
	for _, st := range s.appendSettings(nil, 0) {
		set[st.key] = true
	}
	removed := map[Key]bool{}
	for _, k := range s.Remove {
		p := removalPath(k)
		faults := validateRemoval(k, p)
		if removed[k] {
			faults = append(faults, duplicate(p, k.text(), "it is removed twice; keep one"))
		}
		removed[k] = true
		for _, each := range k.expand() {
			if set[each] {
				faults = append(faults, field.Forbidden(p, fmt.Sprintf("this source also sets %s; drop the removal, since a later value replaces an earlier one anyway", clip(each.String()))))
			}
		}
		for _, err := range faults {
			errs = append(errs, &Error{Source: s.Name, Line: s.lines[k], Err: err})
		}
	}
	return errs
}

func removalPath(k Key) *field.Path {
	return keyPath(field.NewPath("remove", k.Kind.field()), k.text())
}

// expand returns the keys that a removal of k drops.
func (k Key) expand() []Key {
	if k.Kind != Taint || k.Effect != "" {
		return []Key{k}
	}
	all := make([]Key, len(effects))
	for i, effect := range effects {
		all[i] = Key{Kind: Taint, Name: k.Name, Effect: effect}
	}
	return all
}

// statement is one source's word on one key.
type statement struct {
	key     Key
	value   string
	source  int32 // an index into Merged.sources, so also the precedence
	line    int32
	startup bool
	remove  bool
	// anyEffect marks the three statements of a removal without an effect.
	anyEffect bool
}

func (s *Source) size() int {
	return len(s.Spec.Labels) + len(s.Spec.Annotations) + len(s.Spec.Taints) + len(s.Spec.StartupTaints) + len(s.Remove)
}

func (s *Source) appendSettings(list []statement, source int) []statement {
	set := func(k Key, value string, startup bool) {
		list = append(list, statement{key: k, value: value, startup: startup, source: int32(source), line: int32(s.lines[k])})
	}
	for name, value := range s.Spec.Labels {
		set(Key{Kind: Label, Name: name}, value, false)
	}
	for name, value := range s.Spec.Annotations {
		set(Key{Kind: Annotation, Name: name}, value, false)
	}
	for _, t := range s.Spec.Taints {
		set(TaintKey(t), t.Value, false)
	}
	for _, t := range s.Spec.StartupTaints {
		set(TaintKey(t), t.Value, true)
	}
	return list
}

func (s *Source) appendRemovals(list []statement, source int) []statement {
	for _, k := range s.Remove {
		for _, each := range k.expand() {
			list = append(list, statement{key: each, remove: true, anyEffect: each != k, source: int32(source), line: int32(s.lines[k])})
		}
	}
	return list
}

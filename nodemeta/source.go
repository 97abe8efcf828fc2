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

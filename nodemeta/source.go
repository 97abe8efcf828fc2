package nodemeta

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
)

// Source is what one party, such as a file, a flag or an object in a cluster,
// contributes to a [Merge].
type Source struct {
	// Name identifies the source in errors and in [Entry.Source].
	Name string
	Spec Spec
	// Remove drops what earlier sources set. A taint's Key without an Effect
	// stands for all three effects.
	Remove []Key
	// Locked forbids later sources to undo what this one sets or removes.
	Locked bool
	// SyncOnly keeps the source out of everything that is rendered for a node's
	// boot, so that changing it replaces no node. Only a sync applies it, so it
	// cannot have StartupTaints. See [Merged.WithoutSyncOnly].
	SyncOnly bool

	// Only Decode sets the rest. lines has the line of each key that is set or removed.
	lines  map[Key]int
	doubts []doubt
}

// A doubt is something in a source file that Merge may warn about.
type doubt struct {
	code WarningCode
	line int
	// subject is the key of a BareKey, or the section of an EmptyList.
	subject string
}

// validate adds the faults that s has by itself.
func (s *Source) validate(faults *finding.List) {
	fail := func(line int, errs ...*field.Error) {
		for _, err := range errs {
			faults.Add(finding.FieldFault(text.Place{File: s.Name, Line: line}, err))
		}
	}
	fail(0, Validate(s.Spec, nil)...)
	for _, t := range s.Spec.StartupTaints {
		if e := (Entry{Key: TaintKey(t), Startup: true}); s.SyncOnly {
			fail(s.lines[e.Key], field.Forbidden(e.path(), "a startup taint is given only at registration, and a syncOnly source takes no part in that; move it to another source"))
		}
	}
	if len(s.Remove) == 0 {
		return
	}
	set := map[Key]bool{}
	for _, st := range s.appendSettings(nil, 0) {
		set[st.key] = true
	}
	removed := map[Key]bool{}
	for _, k := range s.Remove {
		p, line := removalPath(k), s.lines[k]
		fail(line, validateRemoval(k, p)...)
		if removed[k] {
			fail(line, duplicate(p, k.text(), "it is removed twice; keep one"))
		}
		removed[k] = true
		for _, each := range k.expand() {
			if set[each] {
				fail(line, field.Forbidden(p, fmt.Sprintf("this source also sets %s; drop the removal, since a later value replaces an earlier one anyway", clip(each.String()))))
			}
		}
	}
}

// validateRemoval judges one key of Source.Remove.
func validateRemoval(k Key, p *field.Path) field.ErrorList {
	switch {
	case k.Kind < Label || k.Kind > Taint:
		return field.ErrorList{invalid(p, k.Name, "the key is of no kind; say whether it is a label, an annotation or a taint")}
	case k.Kind != Taint && k.Effect != "":
		return field.ErrorList{invalid(p, k.text(), "only a taint has an effect; leave the effect out")}
	}
	errs := validateName(k.Kind, k.Name, p)
	if k.Effect != "" {
		if err := validateEffect(k.Effect, p); err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

func removalPath(k Key) *field.Path {
	return keyPath(field.NewPath("remove", section(k.Kind, false)), k.text())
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

package kubelet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// This file models how a kubelet gets two fields from its config and its drop-ins:
//
//  1. It decodes the config into a struct, matching names exactly.
//  2. It writes that struct as JSON, and applies each drop-in to it as a merge patch.
//     A patch replaces only a key of the same spelling, and null deletes one.
//  3. It decodes the result in the order of its keys, now ignoring their case. So
//     several spellings of a field may be left, and each lands on top of the last.
//
// In 1.28 it decodes each drop-in as in step 1, and copies the fields that are not zero.

const registerNodeField = "registerNode"

// member is one use of a field in a layer.
type member struct {
	document.Pair
	layer *Layer
	place text.Place
	// list is nil for registerNode.
	list *list
	// saved is set instead of all that for the config's value, as step 2 writes it.
	saved *settings
}

// settings is the part of the kubelet's struct that bears on registration.
type settings struct {
	// unregistered is registerNode negated, so that the zero value is the default.
	unregistered bool
	// place is where registerNode was set, and from is the list that was decoded last.
	place text.Place
	from  *list
	// slots is the array behind the slice of taints, of which length are in use.
	// Go's JSON decoder reuses it, so a taint inherits the fields that it omits.
	slots  []configTaint
	length int
}

// configRegisters reports whether the layers let the kubelet register, and where
// they say so.
func (k *kubelet) configRegisters() (registers bool, at text.Place) {
	membersOf := func(l *Layer) (members []member) {
		for _, part := range l.read() {
			for _, pair := range pairsNamed(document.Pairs(part.Node), registerNodeField) {
				members = append(members, member{Pair: pair, layer: l, place: part.File.Place(pair.Value)})
			}
		}
		return members
	}
	if !k.Minor.Supports(version.ConfigTaints) {
		k.IsTooOld = k.IsTooOld || slices.ContainsFunc(k.in.Layers, func(l *Layer) bool { return len(membersOf(l)) > 0 })
		return true, at
	}
	s := k.decodeField(registerNodeField, membersOf)
	return !s.unregistered, s.place
}

// configTaints returns the list that stands after the config and its drop-ins.
func (k *kubelet) configTaints() taintList {
	var read []*list
	members := map[*Layer][]member{}
	for _, l := range k.lists {
		switch f := l.field; {
		case f == nil || l.kind != nodemeta.Taint || l.ignored != "":
		case !k.Minor.Supports(version.ConfigTaints):
			k.IsTooOld = true
			k.lose(l, l.entries, fmt.Sprintf("a %s kubelet ignores %s in its config; use --%s", k.Minor, syntax.TaintsField, syntax.TaintsFlag))
		case f.miscased() && !k.patches(f.layer):
			k.lose(l, l.entries, f.misspelt())
		default:
			read, members[f.layer] = append(read, l), append(members[f.layer], member{Pair: f.Pair, layer: f.layer, place: l.place, list: l})
		}
	}
	if len(read) == 0 {
		return taintList{}
	}
	s := k.decodeField(syntax.TaintsField, func(l *Layer) []member { return members[l] })
	winner := slices.Index(read, s.from)
	for i, l := range read {
		switch {
		case i == winner || len(l.entries) == 0:
		case i+1 < len(read) && (i < winner || winner < 0):
			k.replace(l, read[i+1], fmt.Sprintf("the %s at %s replaces the whole list", read[i+1].field.Key.Value, read[i+1].place))
		case winner >= 0:
			k.replace(l, s.from, fmt.Sprintf("the %s at %s replaces the whole list; spell the field alike in every file", s.from.field.Key.Value, s.from.place))
		default:
			k.lose(l, l.entries, "a field of another spelling clears the list; spell the field alike in every file")
		}
	}
	return k.decodedList(s)
}

// decodeField takes the steps above for one field, given its uses in any case.
func (k *kubelet) decodeField(name string, uses func(*Layer) []member) settings {
	var s settings
	var merged map[string]member
	for _, l := range k.in.Layers {
		members := uses(l)
		switch {
		case l.skipped():
		case k.patches(l) || merged != nil:
			if merged == nil {
				merged = k.save(name, s)
			}
			for _, m := range members {
				merged[m.Key.Value] = m
				if document.IsNull(m.Value) {
					delete(merged, m.Key.Value)
				}
			}
		case l.isDropIn():
			own := k.load(name, members)
			if own.length > 0 || name == registerNodeField && !own.unregistered {
				s = own
			}
		case len(members) > 0:
			s = k.load(name, members)
		}
	}
	if merged != nil && !k.Minor.Supports(version.OverlaidDropIns) {
		s = settings{}
	}
	for _, key := range slices.Sorted(maps.Keys(merged)) {
		k.decode(&s, merged[key])
	}
	return s
}

// load is step 1, for the members of one layer.
func (k *kubelet) load(name string, members []member) (s settings) {
	members = slices.DeleteFunc(members, func(m member) bool { return m.Key.Value != name })
	for i, m := range members {
		if i == len(members)-1 || k.asWritten(m.layer) {
			k.decode(&s, m)
		}
	}
	return s
}

// save writes one field of the struct as step 2 does, which omits empty values. A
// kubelet that overlays uses its internal type, whose keys are Go's field names and
// are never omitted. Those are not the keys of an ordinary drop-in, so both stay.
func (k *kubelet) save(name string, s settings) map[string]member {
	s.slots = slices.Clone(s.slots[:s.length])
	for i := range s.slots {
		t := &s.slots[i]
		t.key, t.effect = cmp.Or(t.key, document.String("")), cmp.Or(t.effect, document.String(""))
		if document.Text(t.value) == "" {
			t.value = nil
		}
	}
	switch {
	case k.Minor.Supports(version.OverlaidDropIns):
		name = strings.ToUpper(name[:1]) + name[1:]
	case name == syntax.TaintsField && s.length == 0:
		return map[string]member{}
	}
	return map[string]member{name: {saved: &s}}
}

// decode puts one member into the struct, as Go's JSON decoder does.
func (k *kubelet) decode(s *settings, m member) {
	switch {
	case m.saved != nil:
		s.unregistered, s.place = m.saved.unregistered, m.saved.place
		s.overlay(m.saved.from, m.saved.slots)
	case m.list != nil:
		s.overlay(m.list, k.decodeTaints(m.list))
	case document.IsNull(m.Value) || k.unresolved(m.Value.Value):
		s.unregistered = false
	default:
		on, isBool := document.Bool(m.Value.Value)
		s.unregistered, s.place = isBool && !on, m.place
		if !isBool || document.IsString(m.Value) {
			k.fail(m.place, "a kubelet will not start unless "+registerNodeField+" is a boolean", "write true or false, without quotes")
		}
	}
}

// overlay decodes a list of taints into the slots. Only an empty list frees them.
func (s *settings) overlay(from *list, taints []configTaint) {
	s.from, s.length = from, len(taints)
	if len(taints) == 0 {
		s.slots = nil
	}
	s.slots = append(s.slots, make([]configTaint, max(0, len(taints)-len(s.slots)))...)
	for i, t := range taints {
		slot := &s.slots[i]
		slot.key, slot.value = cmp.Or(t.key, slot.key), cmp.Or(t.value, slot.value)
		slot.effect, slot.timeAdded = cmp.Or(t.effect, slot.effect), cmp.Or(t.timeAdded, slot.timeAdded)
	}
}

// decodeTaints returns the fields that each taint of a list sets. It fails on what
// the kubelet cannot decode, and notes what its decoder passes over.
func (k *kubelet) decodeTaints(l *list) []configTaint {
	const objects, fix = "a kubelet will not start unless " + syntax.TaintsField + " is a list of objects", "write each taint as {key: k, value: v, effect: NoSchedule}"
	if len(l.entries) == 0 && !l.isEmpty() {
		k.fail(l.place, objects, fix)
	}
	layer, taints := l.field.layer, make([]configTaint, len(l.entries))
	for i, e := range l.entries {
		t, node := &taints[i], l.field.taints[i].node
		if !document.IsNull(node) && !document.IsMapping(node) && !e.Unresolved {
			k.fail(e.Place, objects, fix)
		}
		for _, pair := range k.decoderOrder(layer, document.Pairs(node)) {
			switch field, n := t.field(pair.Key.Value, k.patches(layer)), pair.Value; {
			case field == nil:
				e.Value = document.Text(n)
				k.alter(e, fmt.Sprintf("the kubelet ignores the field %.80q; a taint has key, value and effect", pair.Key.Value))
			case field == &t.timeAdded:
				if _, err := time.Parse(time.RFC3339, n.Value); err != nil && !document.IsNull(n) {
					k.fail(e.Place, "a kubelet will not start with a timeAdded that is not a time", "leave it out")
				}
				*field = n // Null clears a pointer, but leaves a string as it is.
			case !document.IsString(n):
				k.fail(e.Place, fmt.Sprintf("the taint's %s %.80q is not a string in YAML, and a kubelet will not start with it", pair.Key.Value, n.Value), "put it in quotes")
				*field = n
			case !document.IsNull(n):
				*field = n
			}
		}
	}
	return taints
}

// field returns where a taint keeps the field of that name, or nil if it has none.
func (t *configTaint) field(name string, anyCase bool) **yaml.Node {
	is := func(field string) bool { return name == field || anyCase && strings.EqualFold(name, field) }
	switch {
	case is("key"):
		return &t.key
	case is("value"):
		return &t.value
	case is("effect"):
		return &t.effect
	case is("timeAdded"):
		return &t.timeAdded
	}
	return nil
}

// decodedList returns the taints of the struct, as a copy of the list that gave them.
func (k *kubelet) decodedList(s settings) taintList {
	if s.from == nil {
		return taintList{}
	}
	decoded, field := *s.from, *s.from.field
	decoded.field, field.taints, decoded.entries = &field, s.slots[:s.length], slices.Clone(s.from.entries)
	for i, t := range field.taints {
		e, written := &decoded.entries[i], s.from.entries[i]
		if written.Opaque() {
			continue
		}
		e.Key.Name, e.Value, e.Key.Effect = document.Text(t.key), document.Text(t.value), corev1.TaintEffect(document.Text(t.effect))
		if *e != written {
			e.Unresolved = k.unresolved(e.Item())
			k.alter(written, fmt.Sprintf(`a %s kubelet reads it as %s, since a taint takes the fields that it omits from the one at the same index of an earlier list; `+
				`give each field once, and write value: "" for no value`, k.Minor, e))
		}
	}
	return taintList{&decoded, decoded.entries}
}

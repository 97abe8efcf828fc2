// Package kubelet reads a kubelet's invocation once: every label and taint that it
// names, and where. Three views stand on that [Reading]:
//
//   - [Reading.Outcome] is the Node that a kubelet of one minor would register.
//   - [Reading.Meant] is what the author meant, which may be more.
//   - [Reading.Plan] is what to register once sources are put over that, and
//     [Reading.Write] puts a plan back into the invocation.
//
// A launcher finds its pieces in a file and hands them over with their places.
package kubelet

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// maxEntries bounds memory: "a,a,a" names a label in every other byte.
const maxEntries = 1 << 18

// Invocation is what a kubelet is started with.
type Invocation struct {
	// Name stands before the place of a word that comes from no file, as in
	// "base --node-labels".
	Name string
	// Args are the words after the program's name, with no quoting.
	Args []text.Text
	// Layers are the config and then its drop-ins, in the order in which they apply.
	// The kubelet is taken to get them, whether or not Args has the flags.
	Layers []*Layer
	// SeenDropIns says that Layers has all the drop-ins, though there may be none.
	SeenDropIns bool
	Env         map[string]string
	// Templated says that placeholders are filled in before the kubelet sees them.
	Templated bool
	// Final says that the files have reached their machine, so a marker is no placeholder.
	Final bool

	// Hidden has what the launcher's file names but the launcher does not pass on.
	Hidden []Hidden
	// Later has the entries that the launcher puts on the Node through the API. They
	// are part of what is meant, and no part of the [Outcome].
	Later []Entry
}

// Hidden is a use of --node-labels or --register-with-taints that no kubelet sees.
type Hidden struct {
	// Word is the flag with its value, as [syntax.Flag] makes it.
	Word   text.Text
	Reason string
	// Cleared says that it is hidden on purpose, and so is not meant any more.
	Cleared bool
}

// Hide returns the use of a flag that names one entry, and that no kubelet sees.
func Hide(e nodemeta.Entry, reason string) Hidden {
	name, entry := syntax.LabelsFlag, Entry{Key: e.Key, Value: e.Value}
	if e.Key.Kind == nodemeta.Taint {
		name = syntax.TaintsFlag
	}
	return Hidden{Word: syntax.Flag(name, text.At(text.Place{File: e.Source, Line: e.Line}, entry.Item())), Reason: reason}
}

// list is one use of a flag, or one field of a layer, that names labels or taints.
type list struct {
	kind  nodemeta.Kind
	place text.Place
	// entries are the items as a kubelet would cut them.
	entries []Entry
	// ignored is why no kubelet reads the list, or "".
	ignored string
	// cleared says that an explicit empty list follows, so this one is not meant.
	cleared bool

	// A list has either the value of its flag, or its field.
	value text.Text
	field *configField
}

// Reading is an invocation, taken apart. It does not depend on the minor.
type Reading struct {
	in    Invocation
	flags Flags
	// lists has those that are ignored, and then the others in the order in which
	// they replace or add to each other.
	lists []*list
	// faults stop every kubelet, and every view.
	faults finding.List
	// room is how many more entries may be read.
	room int
}

// Read takes an invocation apart. Each view reports the faults that it finds.
func Read(in Invocation) *Reading {
	r := &Reading{in: in, room: maxEntries}
	r.scan()
	var read []*list
	for _, l := range in.Layers {
		r.faults.Add(l.faults...)
		for _, each := range r.fieldLists(l) {
			if each.ignored == "" {
				read = append(read, each)
			} else {
				r.lists = append(r.lists, each)
			}
		}
	}
	for _, h := range in.Hidden {
		if l := r.flagList(newFlag(h.Word)); l != nil {
			l.ignored, l.cleared = h.Reason, h.Cleared
			r.lists = append(r.lists, l)
		}
	}
	for _, f := range r.flags {
		if l := r.flagList(f); l != nil {
			read = append(read, l)
		} else if swallowed, ok := f.swallowed(); ok {
			l := r.flagList(swallowed)
			l.ignored = fmt.Sprintf("the flag --%s before it has no value, and takes this one as its value", f.name)
			r.lists = append(r.lists, l)
			continue
		}
		for _, inner := range f.glued() {
			l := r.flagList(inner)
			l.ignored = fmt.Sprintf("its flag is no word of its own, but a part of the value of --%.80s; %s", firstWord(f.name), Unglue)
			r.lists = append(r.lists, l)
		}
	}
	r.lists = append(r.lists, read...)
	r.markCleared()
	return r
}

// flagList returns the list of a flag, or nil if it is not one of our two.
func (r *Reading) flagList(f flag) *list {
	l := &list{kind: f.kind(), value: f.value}
	if l.kind == 0 {
		return nil
	}
	l.place = r.placeOf(f)
	if f.value.Len() > 0 {
		l.entries = r.cut(l, syntax.Split(f.value, r.in.Templated))
	}
	if len(l.entries) > 0 {
		l.entries[0].detached = f.end-f.start == 2
	}
	return l
}

// cut returns the entries of some items of a list.
func (r *Reading) cut(l *list, items iter.Seq[text.Text]) []Entry {
	entries := make([]Entry, 0, max(0, min(strings.Count(l.value.String(), ",")+1, r.room)))
	for item := range items {
		if r.room--; r.room < 0 {
			if r.room == -1 {
				r.faults.Add(tooMany(l.place))
			}
			break
		}
		e := NewEntry(l.kind, item, r.unresolved(item.String()))
		e.Place = cmp.Or(e.Place, l.place)
		entries = append(entries, e)
	}
	return entries
}

func tooMany(place text.Place) finding.Finding {
	return finding.Exceeded(place, fmt.Sprintf("more than the limit of %d labels and taints for one invocation", maxEntries), "use fewer")
}

// placeOf returns the line of a flag, or its name if it comes from no file.
func (r *Reading) placeOf(f flag) text.Place {
	if place := f.word.Place(); place != (text.Place{}) {
		return place
	}
	return r.named("--" + f.name)
}

func (r *Reading) named(what string) text.Place {
	return text.Place{File: strings.TrimPrefix(r.in.Name+" "+what, " ")}
}

// markCleared marks each list of taints below an explicit empty one. An empty field
// does not clear what stands in an ignored place, since many tools write that field
// by default. An empty list that is itself ignored clears those that are ignored for the same reason.
func (r *Reading) markCleared() {
	var byFlag, byField bool
	byIgnored := map[string]bool{}
	for _, l := range slices.Backward(r.lists) {
		if l.kind != nodemeta.Taint {
			continue
		}
		l.cleared = l.cleared || byFlag || byField && l.ignored == "" || byIgnored[l.ignored]
		switch {
		case !l.isEmpty():
		case l.ignored == "":
			byFlag, byField = byFlag || l.field == nil, true
		default:
			byIgnored[l.ignored] = true
		}
	}
}

func (l *list) isEmpty() bool {
	return len(l.entries) == 0 && (l.field == nil || document.IsNull(l.field.Value) || document.IsSequence(l.field.Value))
}

// Dropped returns the entries that the launcher does not pass on, less those that were
// cleared on purpose.
func (in Invocation) Dropped() []Loss {
	unread := slices.DeleteFunc(slices.Clone(in.Layers), func(l *Layer) bool { return l.unread == "" })
	var losses []Loss
	for _, l := range Read(Invocation{Hidden: in.Hidden, Layers: unread, Templated: in.Templated}).lists {
		for _, e := range l.entries {
			if !l.cleared && e.Key.Name != "" {
				losses = append(losses, Loss{Entry: e, Reason: l.ignored})
			}
		}
	}
	return losses
}

// Route says which list of taints a kubelet that reads its config would use.
type Route struct {
	// Flag and Config say that the list is a flag, or a field. With neither, there is none.
	Flag, Config bool
	// Empty says that the list is an explicit empty one.
	Empty bool
}

// TaintRoute returns where the taints of the invocation stand now.
func (r *Reading) TaintRoute() Route {
	if l := r.lastTaints(); l != nil {
		return Route{Flag: l.field == nil, Config: l.field != nil, Empty: l.isEmpty()}
	}
	return Route{}
}

func (r *Reading) lastTaints() *list {
	for _, l := range slices.Backward(r.lists) {
		if l.kind == nodemeta.Taint && l.ignored == "" {
			return l
		}
	}
	return nil
}

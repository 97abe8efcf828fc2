package k3s

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// reconciler decides which items change, for the labels or for the taints.
type reconciler struct {
	*Config
	kind   nodemeta.Kind
	key    string
	launch *Launch
	writer *writer
	faults *finding.List

	want map[nodemeta.Key]*kubelet.Entry
	// has is what the Node gets today, and live has the cells that give it.
	has  map[nodemeta.Key]standing
	live map[cellID]bool
	// carrier is the kubelet-arg that takes the place of the list, or nil.
	carrier *cell
}

// standing is the value that a key has today, and the list that gives it.
type standing struct {
	value string
	list  *list
}

// identity is what a Node has at most one of. An opaque entry is known by its text.
func identity(e kubelet.Entry) nodemeta.Key {
	if e.Opaque() {
		return nodemeta.Key{Name: e.Item()}
	}
	return e.Key
}

func (e *reconciler) entries(list text.Text) []kubelet.Entry {
	var entries []kubelet.Entry
	for outer := range syntax.Items(list, e.Templated) {
		for item := range syntax.Items(outer, e.Templated) {
			entries = append(entries, kubelet.NewEntry(e.kind, item, e.Templated))
		}
	}
	return entries
}

// survey notes what the Node gets today. A malformed item of our file does not
// count, so its entries are added again, each as an item of its own.
func (e *reconciler) survey() {
	e.has, e.live = map[nodemeta.Key]standing{}, map[cellID]bool{}
	for _, c := range e.launch.live {
		if c.kind != e.kind || e.malformed(c) && e.writer.owns(c.list) {
			continue
		}
		e.live[c.cellID] = true
		if c.isArg() && (e.kind == nodemeta.Taint || e.launch.late) {
			e.carrier = &c
		}
		for _, entry := range e.entries(c.value) {
			e.has[identity(entry)] = standing{entry.Value, c.list}
		}
	}
}

// reconcile makes the entries those that are wanted.
func (e *reconciler) reconcile(wanted []kubelet.Entry) {
	e.survey()
	// A label that another file has the last word on is overridden by a later item.
	var missing, overrides []string
	e.want = make(map[nodemeta.Key]*kubelet.Entry, len(wanted))
	for i, w := range wanted {
		e.want[identity(w)] = &wanted[i]
		switch now, found := e.has[identity(w)]; {
		case !found:
			missing = append(missing, w.Item())
		case now.value != w.Value && !e.writer.owns(now.list):
			overrides = append(overrides, w.Item())
		}
	}
	for _, c := range e.launch.all {
		if c.kind != e.kind || c.list.cleared {
			continue
		}
		items, changed := e.revise(c)
		isCarrier := e.carrier != nil && c.cellID == e.carrier.cellID
		if added := len(missing) + len(overrides); isCarrier && added > 0 {
			items, missing = slices.Concat(items, missing, overrides), nil
			// An empty flag stays as it is, so that what it clears stays cleared.
			changed = e.writer.owns(c.list) && c.value.Len() > 0
			if !changed {
				e.addArg(items, added)
			}
		}
		switch {
		case !e.writer.owns(c.list):
		case e.malformed(c) && c.list.hidden == "":
			e.writer.remove(c.cellID)
		case changed && len(items) == 0 && (!isCarrier || e.kind == nodemeta.Label):
			e.writer.remove(c.cellID)
		case changed:
			e.writer.set(c.cellID, c.prefix+strings.Join(items, ","))
		}
	}
	e.writer.add(e.key, append(missing, overrides...)...)
}

// revise returns the entries that a cell should have, and whether that is a change.
func (e *reconciler) revise(c cell) (items []string, changed bool) {
	live, ours := e.live[c.cellID], e.writer.owns(c.list)
	for _, entry := range e.entries(c.value) {
		w, wanted := e.want[identity(entry)]
		stale := wanted && live && entry.Value != w.Value && e.has[identity(entry)].value != w.Value
		switch {
		case wanted && !stale:
			items = append(items, entry.Item())
			continue
		case live && !ours && (!wanted || e.kind == nodemeta.Taint):
			e.faults.Add(finding.Refuse(entry.Place, fmt.Sprintf("%s must change or go, and a drop-in can only add to it", entry), "edit this file instead"))
		case wanted:
			items = append(items, w.Item())
		}
		changed = true
	}
	if live && !changed && e.misread(c, len(items)) {
		changed = true
		if !ours {
			e.faults.Add(finding.Fault(c.value.Place(), "a kubelet will not start with the quotes, spaces or empty entries in this item", "edit this file first"))
		}
	}
	return items, changed
}

// misread reports whether a kubelet would refuse a cell that we read forgivingly.
func (e *reconciler) misread(c cell, entries int) bool {
	shape := e.shape(c)
	if e.kind == nodemeta.Label {
		return strings.ContainsAny(shape, "\"'\n")
	}
	return strings.ContainsAny(shape, "\"'\n\t ") || shape != "" && strings.Count(shape, ",") >= entries
}

// addArg adds a kubelet-arg after the carrier. Of its items, the last few are new.
func (e *reconciler) addArg(items []string, added int) {
	e.giveValue(e.writer, e.launch.swallowed[cellID{}])
	if e.kind == nodemeta.Label {
		e.writer.add(argKey, syntax.LabelsFlag+"="+strings.Join(items[len(items)-added:], ","))
	} else { // A kubelet takes only its last list of taints.
		e.writer.add(argKey, syntax.TaintsFlag+"="+strings.Join(items, ","))
	}
}

package nodesync

import (
	"cmp"
	"slices"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/nodemark/nodemark/nodemeta"
)

// fittingRecord returns our next record, or "" if there is no room for one. If
// the Node's annotations cannot hold the whole plan, it cuts the plan down.
func (p *planner) fittingRecord() string {
	name := recordKey(p.options.Owner).Name
	room := apivalidation.TotalAnnotationSizeLimitB - len(name)
	for key, value := range p.node.Annotations {
		if key != name {
			room -= len(key) + len(value)
		}
	}
	// So far the ledger's only changes are the deletions of a peer's records.
	for _, c := range slices.Concat(p.changes, p.ledgerChanges) {
		room -= growth(c)
	}
	if text := newRecord(p.next).String(); len(text) <= room {
		return text
	}
	return p.makeFit(room)
}

// growth returns how many bytes a change adds to the Node's annotations.
func growth(c nodemeta.Change) int {
	size := func(e *nodemeta.Entry) int {
		if e == nil || e.Key.Kind != nodemeta.Annotation {
			return 0
		}
		return len(e.Key.Name) + len(e.Value)
	}
	return size(c.To) - size(c.From)
}

// makeFit starts from the claims that the record has already, which always fit, and adds the
// rest while there is room. An ordinary key is written only together with its claim.
//
// A kubelet can fill the annotations, so protected keys do not depend on the record. It
// leaves them out.
func (p *planner) makeFit(room int) string {
	fitting, listed := claims{}, map[string]bool{}
	var waiting []nodemeta.Key
	for k, c := range p.next {
		if Protected(k) {
			continue
		}
		waiting = append(waiting, k)
		if p.own.claims[k] == c {
			opening, _ := listing(k, c)
			fitting[k], listed[opening] = c, true
		}
	}
	room -= len(newRecord(fitting).String())
	isNew := func(k nodemeta.Key) bool { return fitting[k] == claim{} }

	pending := map[nodemeta.Key]nodemeta.Change{}
	p.changes = slices.DeleteFunc(p.changes, func(c nodemeta.Change) bool {
		needsRoom := c.To != nil && !Protected(c.Key) && (isNew(c.Key) || growth(c) > 0)
		if needsRoom {
			pending[c.Key] = c
			room += growth(c)
		}
		return needsRoom
	})
	// An adopted key that is left as it is has a conflict already, and needs no second.
	reported := map[nodemeta.Key]bool{}
	for _, c := range p.conflicts {
		reported[c.Key] = true
	}

	// Changes that free room go first. Otherwise the next plan would find room that
	// this one did not use, and would write again.
	slices.SortFunc(waiting, func(a, b nodemeta.Key) int {
		return cmp.Or(cmp.Compare(min(growth(pending[a]), 0), min(growth(pending[b]), 0)), a.Compare(b))
	})
	for _, k := range waiting {
		change, isPending := pending[k]
		opening, size := listing(k, p.next[k])
		cost := growth(change)
		if isNew(k) {
			cost += size
		}
		if !listed[opening] {
			cost += len(opening)
		}
		switch {
		case cost <= room:
			room -= cost
			if isPending {
				p.changes = append(p.changes, change)
			}
			fitting[k], listed[opening] = p.next[k], true
		case isPending:
			p.conflict(k, NoRoom, nil)
		case !reported[k]:
			p.conflict(k, Unrecorded, nil)
		}
	}
	if room < 0 {
		return ""
	}
	return newRecord(fitting).String()
}

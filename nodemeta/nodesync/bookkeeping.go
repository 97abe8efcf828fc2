package nodesync

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/nodemeta"
)

// Release returns the write that forgets an owner: its record and seal go, and
// its entries stay. To remove the entries too, first sync an empty Merged.
func Release(node *corev1.Node, owner string) (*Plan, error) {
	v, err := newView(node)
	if err := cmp.Or(checkOwner(owner), err); err != nil {
		return nil, err
	}
	if err := checkVersion(readLedger(node, owner), node, owner); err != nil {
		return nil, err
	}
	return &Plan{node: node, bookkeeping: append(v.store(recordKey(owner), ""), v.store(sealKey(owner), "")...)}, nil
}

func recordKey(owner string) nodemeta.Key {
	return nodemeta.Key{Kind: nodemeta.Annotation, Name: owner + keys.RecordSuffix}
}

func sealKey(owner string) nodemeta.Key {
	return nodemeta.Key{Kind: nodemeta.Label, Name: owner + keys.SealSuffix}
}

// store returns the change that sets a record or seal, or deletes it if value is "".
func (v view) store(k nodemeta.Key, value string) []nodemeta.Change {
	if value == "" {
		return v.change(k, nil)
	}
	return v.change(k, &nodemeta.Entry{Key: k, Value: value})
}

// writeLedger plans our next record and seal.
func (p *planner) writeLedger(hasStartupTaints bool) {
	o := p.options
	if o.AsNode {
		// The seal is out of our reach, so what it covers must stay as it is.
		for _, k := range p.own.claims {
			if protected(k) {
				p.claim(k, contains(p.own.contested, k))
			}
		}
	}
	p.next = record{sortKeys(p.next.claims), sortKeys(p.next.contested)}

	text := p.next.String()
	room := apivalidation.TotalAnnotationSizeLimitB - len(recordKey(o.Owner).Name)
	for key, value := range p.node.Annotations {
		if key != recordKey(o.Owner).Name {
			room -= len(key) + len(value)
		}
	}
	for _, c := range p.changes {
		room -= growth(c)
	}
	if len(text) > room {
		text = p.makeFit(room)
	}

	p.bookkeeping = p.view.store(recordKey(o.Owner), text)
	if !o.AsNode {
		partial := slices.ContainsFunc(p.conflicts, func(c Conflict) bool { return c.Reason == Unrecorded && protected(c.Key) })
		p.bookkeeping = append(p.bookkeeping, p.view.store(sealKey(o.Owner), sealFor(o, p.next.claims, hasStartupTaints, partial))...)
	}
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

// makeFit cuts the plan down to the room among the Node's annotations, and
// returns the record, or "" if there is no room for one. A kubelet can fill the
// annotations, so labels and taints are set whether or not they can be recorded.
//
// The claims that the record has already always fit. What room is left goes to
// protected claims, then to the other claims, then to annotations that grow.
func (p *planner) makeFit(room int) string {
	growing := map[nodemeta.Key]nodemeta.Change{}
	p.changes = slices.DeleteFunc(p.changes, func(c nodemeta.Change) bool {
		if growth(c) > 0 {
			growing[c.Key] = c
			room += growth(c)
		}
		return growth(c) > 0
	})

	wanted := p.next
	isNew := func(k nodemeta.Key) bool { return !contains(p.own.claims, k) }
	p.next = record{claims: slices.DeleteFunc(slices.Clone(wanted.claims), isNew)}
	p.next.contested = slices.DeleteFunc(wanted.contested, isNew)
	if len(p.next.String()) > room {
		p.next.contested = nil
	}
	room -= len(p.next.String())
	hasRecord := room >= 0

	listed := map[nodemeta.Kind]bool{}
	for _, k := range p.next.claims {
		listed[k.Kind] = true
	}
	rank := func(k nodemeta.Key) int {
		if _, grows := growing[k]; grows {
			return 2
		} else if protected(k) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(wanted.claims, func(a, b nodemeta.Key) int { return rank(a) - rank(b) })
	for _, k := range wanted.claims {
		change, grows := growing[k]
		cost := growth(change)
		if isNew(k) {
			if cost += claimSize(k); !listed[k.Kind] {
				cost += len(listOpening(k.Kind) + "]")
			}
		}
		switch {
		case cost <= room:
			room -= cost
			if grows {
				p.changes = append(p.changes, change)
			}
			p.next.claims, listed[k.Kind] = append(p.next.claims, k), true
		case grows:
			p.conflict(k, NoRoom, nil)
		default:
			p.conflict(k, Unrecorded, nil)
		}
	}
	if !hasRecord {
		p.next = record{}
		return ""
	}
	p.next.claims = sortKeys(p.next.claims)
	return p.next.String()
}

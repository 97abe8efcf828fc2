package nodesync

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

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

	text := p.fittingRecord()
	p.bookkeeping = p.view.store(recordKey(o.Owner), text)
	if !o.AsNode {
		partial := slices.ContainsFunc(p.conflicts, func(c Conflict) bool { return c.Reason == Unrecorded && protected(c.Key) })
		p.bookkeeping = append(p.bookkeeping, p.view.store(sealKey(o.Owner), nextSeal(p.view, o, p.next.claims, hasStartupTaints, partial))...)
	}
}

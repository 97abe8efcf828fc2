package nodesync

import (
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/nodemeta"
)

// A seal is a digest, which one of these marks may follow after a dot. A marked
// seal stays on the Node even when there are no protected claims.
const (
	// markKept shows that the first sync, in which Adopt and Initialize act, is over.
	markKept = "kept"
	// markPartial shows that the owner has set protected keys for which its record
	// had no room.
	markPartial = "partial"
)

// ledger is one owner's record and seal, as found on a Node. A kubelet can write
// the record, which is an annotation, but not the seal, which is a restricted label.
type ledger struct {
	record
	owner              string
	hasRecord, hasSeal bool
	// fault is why the record could not be read.
	fault error
	// sealed means that the seal matches the record's protected claims.
	sealed bool
	mark   string
}

func recordKey(owner string) nodemeta.Key {
	return nodemeta.Key{Kind: nodemeta.Annotation, Name: owner + keys.RecordSuffix}
}

func sealKey(owner string) nodemeta.Key {
	return nodemeta.Key{Kind: nodemeta.Label, Name: owner + keys.SealSuffix}
}

// Protected reports whether NodeRestriction forbids a kubelet to change the key on
// its own Node, as it does for every taint and every restricted label.
func Protected(k nodemeta.Key) bool {
	return k.Kind == nodemeta.Taint || k.Kind == nodemeta.Label && keys.RestrictedLabel(k.Name)
}

func readLedger(node *corev1.Node, owner string) ledger {
	l := ledger{owner: owner}
	var text, seal string
	if text, l.hasRecord = node.Annotations[recordKey(owner).Name]; l.hasRecord {
		l.record, l.fault = parseRecord(text)
	}
	if seal, l.hasSeal = node.Labels[sealKey(owner).Name]; l.hasSeal {
		sum, mark, _ := strings.Cut(seal, ".")
		l.sealed, l.mark = sum == digest(owner, l.claims), mark
	} else {
		l.sealed = !slices.ContainsFunc(l.claims, Protected)
	}
	return l
}

// believed returns the claims, less the protected ones if the seal does not match.
func (l ledger) believed() []nodemeta.Key {
	if l.sealed {
		return l.claims
	}
	return slices.DeleteFunc(slices.Clone(l.claims), Protected)
}

// vouchesFor reports whether the seal proves the owner's claim on k.
func (l ledger) vouchesFor(k nodemeta.Key) bool {
	return l.sealed && Protected(k) && contains(l.claims, k)
}

// hidesClaims reports whether the owner may hold protected keys that its record
// does not name.
func (l ledger) hidesClaims() bool { return l.hasSeal && (!l.sealed || l.mark == markPartial) }

func (l ledger) checkVersion(node *corev1.Node) error {
	if errors.Is(l.fault, errNewerRecord) {
		return fmt.Errorf("node %q: the %s is left alone, because %w; upgrade, or delete it if no such release is in use", node.Name, recordKey(l.owner), l.fault)
	}
	return nil
}

// warnings says which claims are lost when this ledger is replaced.
func (l ledger) warnings() []nodemeta.Warning {
	var found []nodemeta.Warning
	if l.fault != nil {
		cause := fmt.Sprintf("the %s cannot be read (%.200v), and is replaced, so entries that it listed and that are no longer wanted stay on the Node",
			recordKey(l.owner), l.fault)
		found = append(found, warning(finding.DamagedRecord, recordKey(l.owner), cause, "delete those by hand"))
	}
	if !l.sealed {
		cause := fmt.Sprintf("the %s does not match the %s, so its claims on taints and restricted labels are ignored, "+
			"and those that are no longer wanted stay on the Node", recordKey(l.owner), sealKey(l.owner))
		found = append(found, warning(finding.BrokenSeal, recordKey(l.owner), cause, "find out who edited it"))
	}
	return found
}

// writeLedger plans our next record and seal.
func (p *planner) writeLedger(hasStartupTaints bool) {
	o := p.options
	if o.AsNode {
		// A kubelet cannot write the seal, so the claims that it covers must not change.
		for _, k := range p.own.claims {
			if Protected(k) {
				p.claim(k)
			}
		}
	}
	p.next = record{sortKeys(p.next.claims), sortKeys(p.next.contested)}
	p.store(p.view, recordKey(o.Owner), p.fittingRecord())
	if o.AsNode {
		return
	}
	mark := o.sealMark(p.node.Labels[sealKey(o.Owner).Name], hasStartupTaints)
	if slices.ContainsFunc(p.conflicts, func(c Conflict) bool { return c.Reason == Unrecorded && Protected(c.Key) }) {
		mark = markPartial
	}
	p.store(p.view, sealKey(o.Owner), sealFor(o.Owner, p.next.claims, mark))
}

// store plans to set a record or a seal, or to delete it if value is "".
func (p *Plan) store(v view, k nodemeta.Key, value string) {
	var to *nodemeta.Entry
	if value != "" {
		to = &nodemeta.Entry{Key: k, Value: value}
	}
	p.ledgerChanges = append(p.ledgerChanges, v.change(k, to)...)
}

// sealMark returns the mark for the seal that replaces old.
//
// A kubelet can delete the record to make any sync look like the first. So once
// Adopt or Initialize has had a protected key, the seal is kept for good.
func (o *Options) sealMark(old string, hasStartupTaints bool) string {
	if strings.Contains(old, ".") || slices.ContainsFunc(o.Adopt, Protected) || o.Initialize && hasStartupTaints {
		return markKept
	}
	return ""
}

// sealFor returns the seal for the sorted claims, or "" if they need none.
func sealFor(owner string, claims []nodemeta.Key, mark string) string {
	switch {
	case mark != "":
		return digest(owner, claims) + "." + mark
	case slices.ContainsFunc(claims, Protected):
		return digest(owner, claims)
	}
	return ""
}

var digestEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// digest hashes the owner and the protected keys among the sorted claims.
func digest(owner string, claims []nodemeta.Key) string {
	text := append(make([]byte, 0, 512), "nodemark seal 1\n"+owner+"\n"...)
	for _, k := range claims {
		if Protected(k) {
			text = append(text, k.Kind.String()+" "+k.Name+":"+string(k.Effect)+"\n"...)
		}
	}
	sum := sha256.Sum256(text)
	return digestEncoding.EncodeToString(sum[:])
}

package nodesync

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/nodemeta"
)

// claims has an owner's claim on each key.
type claims map[nodemeta.Key]claim

// owned returns the keys that the owner may change and remove, sorted.
func (c claims) owned() []nodemeta.Key {
	owned := make([]nodemeta.Key, 0, len(c))
	for k, each := range c {
		if each.owns() {
			owned = append(owned, k)
		}
	}
	return sortKeys(owned)
}

// ledger is one owner's record, seal and claims, as found on a Node. A kubelet can write the
// record, which is an annotation, but none of the others, which are restricted labels.
type ledger struct {
	owner string
	// claims has those that can be believed.
	claims claims

	record             record
	hasRecord, hasSeal bool
	// fault is why the record could not be read.
	fault error
	// broken means that the protected claims are not those for which the seal was made.
	broken bool
	// hidesClaims means that the owner may have set protected keys, and we cannot tell which.
	hidesClaims bool
	// isNewer means that a newer release wrote the seal.
	isNewer bool
}

// readLedger reads an owner's claims. wanted has the keys that it wants, sorted, if they are known.
func readLedger(v view, owner string, wanted []nodemeta.Key) *ledger {
	l := &ledger{owner: owner}
	var text, seal string
	text, l.hasRecord = v.get(recordKey(owner))
	if l.hasRecord {
		l.record, l.fault = parseRecord(text)
	}
	l.claims = l.record.ordinaryClaims()

	seal, l.hasSeal = v.get(sealKey(owner))
	sum, mark, _ := strings.Cut(seal, ".")
	switch {
	case !l.hasSeal:
		l.broken = slices.ContainsFunc(l.record.set, Protected)
	case isVersion1(mark):
		l.readVersion1(v, sum, mark, wanted)
	default:
		l.readClaimLabels(v, wanted)
		l.broken, l.isNewer = sum != sealDigest(owner, l.claims.owned()), mark != sealMark
	}
	return l
}

// readClaimLabels finds the claims on the protected keys that the Node has. Those on other
// keys give no right to anything, and are looked for only to check the seal.
func (l *ledger) readClaimLabels(v view, wanted []nodemeta.Key) {
	for _, k := range slices.Concat(v.protectedKeys(), l.record.set, wanted) {
		if !Protected(k) {
			continue
		}
		if text, found := v.get(claimKey(l.owner, k)); found {
			l.claims[k] = parseClaim(text)
		}
	}
}

func (l *ledger) exists() bool { return l.hasRecord || l.hasSeal }

func (l *ledger) checkVersion(v view) error {
	if l.isNewer {
		return fmt.Errorf("node %q: the claims of %s are left alone, because a newer release of nodemark wrote them; upgrade", v.Name, l.owner)
	}
	return nil
}

// warnings says which claims are lost when this ledger is replaced.
func (l *ledger) warnings() []nodemeta.Warning {
	const loss = "so the ordinary labels and the annotations that it listed now stay on the Node when they are no longer wanted"
	var found []nodemeta.Warning
	record := recordKey(l.owner)
	switch {
	case l.fault != nil:
		cause := fmt.Sprintf("the %s cannot be read (%.200v), and is replaced, %s", record, l.fault, loss)
		found = append(found, warning(finding.DamagedRecord, record, cause, "delete those by hand"))
	case l.hasSeal && !l.hasRecord:
		found = append(found, warning(finding.DamagedRecord, record, fmt.Sprintf("the %s is missing, %s", record, loss), "delete those by hand"))
	}
	if l.broken {
		cause := fmt.Sprintf("the claims of %s on taints and restricted labels do not match the %s, so someone has edited them", l.owner, sealKey(l.owner))
		found = append(found, warning(finding.BrokenSeal, record, cause, "find out who did"))
	}
	return found
}

// store plans to set a record, a seal or a claim, or to delete it if value is "".
func (p *Plan) store(v view, k nodemeta.Key, value string) {
	var to *nodemeta.Entry
	if value != "" {
		to = &nodemeta.Entry{Key: k, Value: value}
	}
	p.ledgerChanges = append(p.ledgerChanges, v.change(k, to)...)
}

// storeClaimLabels plans that the owner has a label for each of the protected claims, and no other.
func (p *Plan) storeClaimLabels(v view, owner string, next claims) {
	values := map[nodemeta.Key]string{}
	for name := range v.Labels {
		if claimOwner(name) == owner {
			values[nodemeta.Key{Kind: nodemeta.Label, Name: name}] = ""
		}
	}
	for k, c := range next {
		if Protected(k) {
			values[claimKey(owner, k)] = c.String()
		}
	}
	for _, k := range slices.SortedFunc(maps.Keys(values), nodemeta.Key.Compare) {
		p.store(v, k, values[k])
	}
}

// writeLedger plans our next record, seal and claims.
func (p *planner) writeLedger() {
	owner := p.options.Owner
	p.store(p.view, recordKey(owner), p.fittingRecord())
	if !p.options.AsNode {
		p.storeClaimLabels(p.view, owner, p.next)
		p.store(p.view, sealKey(owner), sealFor(owner, p.next.owned()))
	}
}

package nodesync

import (
	"slices"

	"github.com/nodemark/nodemark/nodemeta"
)

// In format version 1, the record has the claims on protected keys too, and they count only
// while the seal's digest covers just them. An owner has a seal only if it has such claims,
// or if the seal has one of these marks.
const (
	// markKept shows that the first sync had a protected key to adopt or to initialize.
	markKept = "kept"
	// markPartial shows that the owner has set protected keys for which its record had no room.
	markPartial = "partial"
)

func isVersion1(mark string) bool { return mark == "" || mark == markKept || mark == markPartial }

// readVersion1 reads the protected claims under a seal of version 1.
//
// If the record does not have them all, any protected key of the Node may be the owner's.
// Each gets an unsure claim, so that it is reported for as long as it stays unwanted.
func (l *ledger) readVersion1(v view, sum, mark string, wanted []nodemeta.Key) {
	set := l.record.set
	if sum != sealDigest(l.owner, set) {
		// Unless the sources have changed too, the owner had set just what it wants.
		set = wanted
	}
	l.broken = sum != sealDigest(l.owner, set)
	l.hidesClaims = l.broken || mark == markPartial
	if l.hidesClaims {
		for _, k := range slices.DeleteFunc(v.protectedKeys(), managed) {
			l.claims[k] = newClaim(basisUnsure, v.value(k))
		}
	}
	if l.broken {
		return
	}
	for _, k := range set {
		switch {
		case !Protected(k):
		case contains(l.record.contested, k):
			l.claims[k] = newClaim(basisContested, v.value(k))
		default:
			l.claims[k] = newClaim(basisSet, v.value(k))
		}
	}
}

// neededNoSeal reports whether a sync in version 1 with these options could have left the
// record without a seal. If not, a kubelet may have planted it.
func (l *ledger) neededNoSeal(o *Options, hasStartupTaints bool) bool {
	initializes := o.Initialize && hasStartupTaints
	return l.record.version == 1 && !initializes && !slices.ContainsFunc(o.Adopt, Protected)
}

package nodesync

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/nodemeta"
)

// Conflict is a key that a sync cannot bring to what is wanted, or cannot record.
type Conflict struct {
	Key    nodemeta.Key
	Reason Reason
	// Holders names the owners and peers in the way, as in [Claims].
	Holders []string
	// Detail is what Options.HoldDetails says of a key on hold, or the way out of a [LostClaim].
	Detail string
}

// Reason is the cause of a [Conflict].
type Reason string

// The reasons for a conflict.
const (
	// Held means that others claim the key.
	Held = Reason(finding.Held)
	// Unclaimed means that the key has another value, and nobody claims it.
	// Options.Force and Options.Take overwrite it.
	Unclaimed = Reason(finding.Unclaimed)
	// Unverified means that the key is protected, and that an owner which still writes
	// format version 1 has claims that we cannot read. [Release] forgets that owner.
	Unverified = Reason(finding.Unverified)
	// NeedsPrivilege means that the key is protected, and Options.AsNode is set.
	NeedsPrivilege = Reason(finding.NeedsPrivilege)
	// NoRoom means that the key is not set, because its value or our claim on it
	// does not fit among the Node's annotations.
	NoRoom = Reason(finding.NoRoom)
	// Unrecorded means that the key has its value, but that our claim on it does not
	// fit on the Node, so a later sync would not restore or remove it.
	Unrecorded = Reason(finding.Unrecorded)
	// OnHold means that Options.Hold lists the key.
	OnHold = Reason(finding.OnHold)
	// Contested means that a protected key of ours keeps a peer's value, because we have
	// restored ours once already. It still goes when it is no longer wanted.
	Contested = Reason(finding.Contested)
	// LostClaim means that a protected key is not wanted and may be ours, but that no record
	// can prove it: one of format version 1 was lost, or only that of Options.TakeOverFrom
	// listed the key. Options.Take removes it if a source does.
	LostClaim = Reason(finding.LostClaim)
	// NewerRecord means that a newer release has synced the Node for our owner, so the
	// sync changes nothing. Its key is that of the record.
	NewerRecord = Reason(finding.NewerRecord)
)

// String returns the key, the cause and the way out.
func (c Conflict) String() string {
	holders, detail := join(c.Holders), string(c.Reason)
	switch c.Reason {
	case Held:
		detail = finding.Detail("it is held by "+holders+"; agree on one value, or drop the key on one side", howToRelease(c.Holders))
	case Unclaimed:
		detail = "the Node has another value, which nobody claims; delete it from the Node, or force the sync to overwrite it"
	case Unverified:
		detail = fmt.Sprintf("it may be held by %s, whose record is damaged or incomplete; let that owner sync, or release its claims", holders)
	case NeedsPrivilege:
		detail = "a kubelet's credentials may not change it; sync it from a controller"
	case OnHold:
		detail = cmp.Or(c.Detail, "it is on hold, and stays as it is until the hold is lifted")
	case Contested:
		detail = finding.Detail("it keeps the value of "+holders+", which has overwritten ours twice; want it in one place only", howToRelease(c.Holders))
	case LostClaim:
		detail = finding.Detail("it is not wanted, and the record that would show whether it is ours was lost, or is one that a kubelet can write", c.Detail)
	case NewerRecord:
		detail = "the Node is left alone, because a newer release of nodemark has synced it; upgrade, or release the owner's claims with that release"
	case NoRoom:
		detail = "the Node's annotations are full; remove some"
	case Unrecorded:
		detail = "it is set, but the Node's annotations are too full to record it as ours; remove some"
	}
	return c.Key.String() + ": " + detail
}

// The warnings of a [Plan].
const (
	// DamagedRecord is a record that cannot be read or is missing. It claims nothing, and if it
	// is ours it is replaced.
	DamagedRecord = nodemeta.WarningCode(finding.DamagedRecord)
	// BrokenSeal means that our claims on protected keys do not match our seal, so
	// someone has edited them. The sync writes a new seal.
	BrokenSeal = nodemeta.WarningCode(finding.BrokenSeal)
	// ManagedKey is a key that is no longer wanted, but stays because Kubernetes
	// or another controller depends on it.
	ManagedKey = nodemeta.WarningCode(finding.ManagedKey)
	// ContestedKey is a protected key of ours that a peer claims too, with another
	// value. We write ours once; if it is changed again, the peer keeps it.
	ContestedKey = nodemeta.WarningCode(finding.ContestedKey)
	// PeerKey is a key that the sync adds or removes although a peer claims it, so
	// the peer may undo the change.
	PeerKey = nodemeta.WarningCode(finding.PeerKey)
	// HeldKey is a key that is not wanted, but stays because another party claims it.
	HeldKey = nodemeta.WarningCode(finding.HeldKey)
	// UnclaimedKey is a key that a source removes, but that stays because nobody
	// claims it. Options.Take removes it.
	UnclaimedKey = nodemeta.WarningCode(finding.UnclaimedKey)
	// GateMismatch is a taint that has the gate's key and another effect. It is not
	// the gate, so it stays. Give the rendering and the sync the same Gate.
	GateMismatch = nodemeta.WarningCode(finding.GateMismatch)
)

// warning returns a warning about one key of a Node.
func warning(code finding.Code, k nodemeta.Key, cause, remedy string) nodemeta.Warning {
	return edge.Warning(finding.Finding{Code: code, Key: k.String(), Cause: cause, Remedy: remedy})
}

// join names a few parties. A kubelet can forge thousands, each with a long name.
func join(parties []string) string {
	const mostNamed = 3
	if more := len(parties) - mostNamed; more > 0 {
		parties = append(parties[:mostNamed:mostNamed], fmt.Sprintf("%d more", more))
	}
	return strings.Join(parties, " and ")
}

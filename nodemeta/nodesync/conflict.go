package nodesync

import (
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
}

// Reason is the cause of a [Conflict].
type Reason string

// The reasons for a conflict.
const (
	// Held means that others claim the key.
	Held = Reason(finding.Held)
	// Unclaimed means that the key has another value, and nobody claims it.
	// Options.Force and Options.Overwrite overwrite it.
	Unclaimed = Reason(finding.Unclaimed)
	// Unverified means that the key is protected, and that another owner may have
	// claims which we cannot read from its record. [Release] forgets that owner.
	Unverified = Reason(finding.Unverified)
	// NeedsPrivilege means that the key is protected, and Options.AsNode is set.
	NeedsPrivilege = Reason(finding.NeedsPrivilege)
	// NoRoom means that the key is not set, because its value or our claim on it
	// does not fit among the Node's annotations.
	NoRoom = Reason(finding.NoRoom)
	// Unrecorded means that the key is set, but that our claim on it does not fit
	// on the Node, so a later sync would not change or remove it.
	Unrecorded = Reason(finding.Unrecorded)
	// OnHold means that Options.Hold lists the key.
	OnHold = Reason(finding.OnHold)
	// Contested means that a protected key of ours is no longer wanted, but stays
	// because we have overwritten a peer's value for it and the peer still claims it.
	Contested = Reason(finding.Contested)
	// NewerRecord means that a newer release wrote our record, so the sync only adds
	// missing taints. The record's own annotation is always among these conflicts.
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
		detail = fmt.Sprintf("it may be held by %s, whose record is damaged, incomplete or too new to read; let that owner sync, or release its claims", holders)
	case NeedsPrivilege:
		detail = "a kubelet's credentials may not change it; sync it from a controller"
	case OnHold:
		detail = "it is on hold, and stays as it is until the hold is lifted"
	case Contested:
		detail = fmt.Sprintf("it is no longer wanted, but %s claims it too, which a kubelet can forge; ", holders) +
			finding.Detail(`delete it from the Node, or, if that claim is real, from "contested" in our record`, howToRelease(c.Holders))
	case NewerRecord:
		detail = "it is left alone, because a newer release of nodemark wrote our record; upgrade, or delete the record if no such release is in use"
	case NoRoom:
		detail = "the Node's annotations are full; remove some"
	case Unrecorded:
		detail = "it is set, but the Node's annotations are too full to record it as ours; remove some"
	}
	return c.Key.String() + ": " + detail
}

// The warnings of a [Plan].
const (
	// DamagedRecord is a record that cannot be read. It claims nothing, and if it
	// is ours it is replaced.
	DamagedRecord = nodemeta.WarningCode(finding.DamagedRecord)
	// BrokenSeal means that our record does not match our seal, so someone has
	// edited one of them. The sync ignores the record's claims on protected keys,
	// and writes a new seal.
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
	// claims it. Options.RemoveUnclaimed removes it.
	UnclaimedKey = nodemeta.WarningCode(finding.UnclaimedKey)
	// GateMismatch is a taint that has the gate's key and another effect. It is not
	// the gate, so it stays. Give the rendering and the sync the same Gate.
	GateMismatch = nodemeta.WarningCode(finding.GateMismatch)
)

// warning returns a warning about one key of a Node.
func warning(code finding.Code, k nodemeta.Key, cause, remedy string) nodemeta.Warning {
	return edge.Warning(finding.Finding{Code: code, Key: k.String(), Cause: cause, Remedy: remedy})
}

func join(parties []string) string { return strings.Join(parties, " and ") }

package nodesync

import (
	"crypto/sha256"
	"encoding/base32"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/nodemeta"
)

// A seal is a digest, and perhaps a dot and one of these marks. A marked seal
// stays on the Node even when there are no protected claims.
const (
	// markKept records that the first sync, where Adopt and Initialize act, is over.
	markKept = "kept"
	// markPartial says that the owner has set protected keys for which its record
	// had no room.
	markPartial = "partial"
)

// protected reports whether a kubelet is forbidden to change the key on its Node.
func protected(k nodemeta.Key) bool {
	return k.Kind == nodemeta.Taint || k.Kind == nodemeta.Label && keys.RestrictedLabel(k.Name)
}

// digest returns the seal for the protected keys among the sorted claims.
func digest(owner string, claims []nodemeta.Key) string {
	text := []byte("nodemark seal 1\n" + owner + "\n")
	for _, k := range claims {
		if protected(k) {
			text = append(text, k.Kind.String()+" "+k.Name+":"+string(k.Effect)+"\n"...)
		}
	}
	sum := sha256.Sum256(text)
	return strings.ToLower(base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(sum[:]))
}

// nextSeal returns the seal that goes with the claims, or "" for none.
//
// A kubelet can delete the record to make any sync look like the first. So once
// Adopt or Initialize has borne on protected keys, the seal is kept for good.
func nextSeal(v view, o *Options, claims []nodemeta.Key, hasStartupTaints, partial bool) string {
	wasMarked := strings.Contains(v.Labels[sealKey(o.Owner).Name], ".")
	switch {
	case partial:
		return digest(o.Owner, claims) + "." + markPartial
	case wasMarked, slices.ContainsFunc(o.Adopt, protected), o.Initialize && hasStartupTaints:
		return digest(o.Owner, claims) + "." + markKept
	case slices.ContainsFunc(claims, protected):
		return digest(o.Owner, claims)
	}
	return ""
}

package nodesync

import (
	"crypto/sha256"
	"encoding/base32"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/nodemeta"
)

// partialSuffix ends the seal of an owner that has set protected keys for which
// its record had no room.
const partialSuffix = ".partial"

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

// sealFor returns the seal that goes with the claims, or "" for none.
//
// Adopt and Initialize act in the first sync only, and a kubelet can delete the
// record to make any sync look like the first. So where they bear on protected
// keys, even an empty set of claims is sealed.
func sealFor(o *Options, claims []nodemeta.Key, hasStartupTaints, partial bool) string {
	switch {
	case partial:
		return digest(o.Owner, claims) + partialSuffix
	case slices.ContainsFunc(claims, protected), slices.ContainsFunc(o.Adopt, protected), o.Initialize && hasStartupTaints:
		return digest(o.Owner, claims)
	}
	return ""
}

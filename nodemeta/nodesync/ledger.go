package nodesync

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/nodemeta"
)

// Claims returns the sorted keys that each party says it owns on the Node.
// Users of this package appear under their Owner, and peers as "Cluster API",
// "Gardener", "Talos" and "Node Feature Discovery". A record that cannot be read
// is left out.
//
// Seals are not checked, and a kubelet can write any of these records. Do not
// pass the taints or restricted labels of a Node you distrust to Options.Adopt.
func Claims(node *corev1.Node) map[string][]nodemeta.Key {
	if node == nil {
		return nil
	}
	claims, _ := peerClaims(node)
	for _, owner := range owners(node) {
		if l := readLedger(node, owner); l.hasRecord && (l.fault == nil || len(l.claims) > 0) {
			claims[owner] = l.claims
		}
	}
	return claims
}

// HasSynced reports whether the owner has its record or its seal on the Node.
// From then on Options.Adopt and Options.Initialize have no effect, so a caller
// need not look up what to adopt.
func HasSynced(node *corev1.Node, owner string) bool {
	if node == nil {
		return false
	}
	_, hasRecord := node.Annotations[recordKey(owner).Name]
	_, hasSeal := node.Labels[sealKey(owner).Name]
	return hasRecord || hasSeal
}

// owners returns everyone who has a record or a seal on the Node, sorted.
func owners(node *corev1.Node) []string {
	found := map[string]bool{}
	collect := func(m map[string]string, suffix string) {
		for key := range m {
			// An annotation's prefix may be upper case, but an owner is not.
			if owner, ok := strings.CutSuffix(key, suffix); ok && owner == strings.ToLower(owner) {
				found[owner] = true
			}
		}
	}
	collect(node.Annotations, keys.RecordSuffix)
	collect(node.Labels, keys.SealSuffix)
	return slices.Sorted(maps.Keys(found))
}

// ledger is one owner's record and seal, as found on a Node.
type ledger struct {
	record
	hasRecord, hasSeal bool
	// fault is why the record could not be read.
	fault error
	// sealed means that the seal vouches for the record's protected claims.
	sealed bool
	// partial means that the owner holds protected keys beyond them.
	partial bool
}

func readLedger(node *corev1.Node, owner string) ledger {
	var l ledger
	var text, seal string
	if text, l.hasRecord = node.Annotations[owner+keys.RecordSuffix]; l.hasRecord {
		l.record, l.fault = parseRecord(text)
	}
	if seal, l.hasSeal = node.Labels[owner+keys.SealSuffix]; l.hasSeal {
		sum, mark, _ := strings.Cut(seal, ".")
		l.sealed, l.partial = sum == digest(owner, l.claims), mark == markPartial
	} else {
		l.sealed = !slices.ContainsFunc(l.claims, protected)
	}
	return l
}

// counted returns the claims that can be believed.
func (l ledger) counted() []nodemeta.Key {
	if l.sealed {
		return l.claims
	}
	return slices.DeleteFunc(slices.Clone(l.claims), protected)
}

// hidesClaims reports whether the owner holds protected keys that we cannot name.
func (l ledger) hidesClaims() bool { return l.hasSeal && (!l.sealed || l.partial) }

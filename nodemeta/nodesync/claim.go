package nodesync

import (
	"crypto/sha256"
	"encoding/base32"
	"strings"

	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/nodemeta"
)

// Protected reports whether NodeRestriction forbids a kubelet to change the key on
// its own Node, as it does for every taint and every restricted label.
func Protected(k nodemeta.Key) bool {
	return k.Kind == nodemeta.Taint || k.Kind == nodemeta.Label && keys.RestrictedLabel(k.Name)
}

// A claim is what an owner remembers of one key. The zero claim is none.
//
// A claim on a protected key is a restricted label of its own, which a kubelet can neither
// write nor delete. Any other claim is in the owner's record.
type claim struct {
	basis basis
	// value is the digest of the value that the owner last saw to be right. The record
	// has it only for kept entries.
	value valueDigest
}

// valueDigest is the start of the digest of a value, as text.
type valueDigest [10]byte

func digestOf(value string) valueDigest {
	// Ten bytes are two whole blocks of base32, and more than enough.
	var text [16]byte
	sum := sha256.Sum256([]byte(value))
	digestEncoding.Encode(text[:], sum[:10])
	return valueDigest(text[:])
}

// parseDigest returns zeros, which are in no real digest, for a text that is none.
func parseDigest(text string) (d valueDigest) {
	if len(text) != len(d) {
		text = "0000000000"
	}
	copy(d[:], text)
	return d
}

// basis says how an owner came by a key.
type basis string

const (
	// basisSet is a key that the owner set, adopted, or shares with one that did.
	basisSet basis = "set"
	// basisContested is such a key, whose value the owner has restored once against a peer.
	basisContested basis = "contested"
	// basisKept is an entry that was there already. The owner keeps it true, and never removes it.
	basisKept basis = "kept"
	// basisUnsure is a key that the owner may have set under a record that is lost.
	basisUnsure basis = "unsure"
)

// owns reports whether the owner may change and remove the key.
func (c claim) owns() bool { return c.basis == basisSet || c.basis == basisContested }

func newClaim(b basis, value string) claim { return claim{b, digestOf(value)} }

// isFor reports whether the claim was made for this value.
func (c claim) isFor(value string) bool { return c.value == digestOf(value) }

// String returns the value of the claim's label.
func (c claim) String() string { return string(c.basis) + "." + string(c.value[:]) }

// parseClaim reads the value of a label. A basis that it does not know gives no right.
func parseClaim(text string) claim {
	b, value, _ := strings.Cut(text, ".")
	return claim{basis(b), parseDigest(value)}
}

// claimIDLength is 100 bits, so no key can be chosen to have the label of another.
const claimIDLength = 20

// claimKey returns the label that holds an owner's claim on a protected key. A key does not
// fit into a label, so a reader finds the claims by trying the keys that the Node has.
func claimKey(owner string, k nodemeta.Key) nodemeta.Key {
	return nodemeta.Key{Kind: nodemeta.Label, Name: owner + keys.ClaimInfix + digest(appendKeyLine(nil, k))[:claimIDLength]}
}

// claimOwner returns the owner whose claim a label holds, or "".
func claimOwner(label string) string {
	owner, isClaim := strings.CutSuffix(label[:max(len(label)-claimIDLength, 0)], keys.ClaimInfix)
	if !isClaim {
		return ""
	}
	return owner
}

func appendKeyLine(text []byte, k nodemeta.Key) []byte {
	return append(text, k.Kind.String()+" "+k.Name+":"+string(k.Effect)+"\n"...)
}

var digestEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

func digest(text []byte) string {
	sum := sha256.Sum256(text)
	return digestEncoding.EncodeToString(sum[:])
}

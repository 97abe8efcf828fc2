package nodesync

import (
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/nodemeta"
)

// A seal is a restricted label, so a kubelet cannot forge what it shows: that the owner's
// first sync is over, and in which format it wrote. Its value is a digest of the protected
// keys that the owner set, a dot, and this mark.
const sealMark = "v2"

func sealKey(owner string) nodemeta.Key {
	return nodemeta.Key{Kind: nodemeta.Label, Name: owner + keys.SealSuffix}
}

// sealFor returns the seal of an owner that has set the sorted keys.
func sealFor(owner string, set []nodemeta.Key) string { return sealDigest(owner, set) + "." + sealMark }

// sealDigest is the same in both formats, so an owner that still writes version 1 can
// verify our record, and respects what we have set.
func sealDigest(owner string, set []nodemeta.Key) string {
	text := append(make([]byte, 0, 512), "nodemark seal 1\n"+owner+"\n"...)
	for _, k := range set {
		if Protected(k) {
			text = appendKeyLine(text, k)
		}
	}
	return digest(text)
}

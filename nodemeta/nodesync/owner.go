package nodesync

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/nodemeta"
)

// Claims returns the sorted keys that each party says it owns on the Node. Entries that an
// owner only keeps true are not among them.
// Users of this package appear under their Owner. Peers appear as "Cluster API",
// "Gardener", "GKE", "Talos" and "Node Feature Discovery", a named instance of
// the last as in "Node Feature Discovery (x)", and whoever used server-side apply
// as in `field manager "kubectl"`. A record that cannot be read is left out.
//
// A kubelet can forge all of this but an owner's claims on protected keys. Do not pass a
// peer's taints or restricted labels to Options.Adopt if you distrust the Node.
func Claims(node *corev1.Node) map[string][]nodemeta.Key {
	if node == nil {
		return nil
	}
	all, _ := peerClaims(node)
	v := viewOf(node)
	for _, owner := range owners(node) {
		if l := readLedger(v, owner, nil); l.hasSeal || l.fault == nil || len(l.claims) > 0 {
			all[owner] = l.claims.owned()
		}
	}
	return all
}

// HasSynced reports whether the owner has its seal on the Node, which a kubelet cannot forge.
// From then on Options.Adopt and Options.Initialize have no effect, so a caller need not
// look up what to adopt. A sync with Options.AsNode writes no seal.
func HasSynced(node *corev1.Node, owner string) bool {
	return node != nil && view{Node: node}.has(sealKey(owner))
}

// Release returns the write that forgets an owner: its record, seal and claims go, and
// its entries stay. To remove the entries too, first sync an empty Merged.
func Release(node *corev1.Node, owner string) (*Plan, error) {
	v, err := newView(node)
	if err := cmp.Or(checkOwner(owner), err); err != nil {
		return nil, err
	}
	if err := readLedger(v, owner, nil).checkVersion(v); err != nil {
		return nil, err
	}
	p := &Plan{node: node}
	p.store(v, recordKey(owner), "")
	p.store(v, sealKey(owner), "")
	p.storeClaimLabels(v, owner, nil)
	return p, nil
}

// Handover returns the write that adds one owner's claims to another's, and
// releases the first. Use it when you change Options.Owner, once nothing syncs
// under the old name. No entry changes until the new owner syncs.
//
// The plan is empty if from has never synced the Node or has been handed over
// already, so it is safe to call before every sync.
func Handover(node *corev1.Node, from, to string) (*Plan, error) {
	p, err := Release(node, from)
	if err := cmp.Or(err, checkOwner(to)); err != nil {
		return nil, err
	}
	v := viewOf(node)
	old, heir := readLedger(v, from, nil), readLedger(v, to, nil)
	if from == to || !old.exists() {
		return &Plan{node: node}, nil
	}
	if err := heir.checkVersion(v); err != nil {
		return nil, err
	}
	p.warnings = append(old.warnings(), heir.warnings()...)
	next := heir.claims
	for k, c := range old.claims {
		if had := next[k]; !had.owns() && (had.basis != basisUnsure || c.owns()) {
			next[k] = c
		}
	}
	p.store(v, recordKey(to), newRecord(next).String())
	// A record alone may be planted, and must not end the heir's first sync.
	if old.hasSeal || heir.hasSeal {
		p.storeClaimLabels(v, to, next)
		p.store(v, sealKey(to), sealFor(to, next.owned()))
	}
	if err := apivalidation.ValidateAnnotationsSize(p.Node().Annotations); err != nil {
		return nil, fmt.Errorf("node %q: the %s does not fit: %w; remove some annotations", node.Name, recordKey(to), err)
	}
	return p, nil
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

// others is what every party but us claims on a Node.
type others struct {
	// owners and peers hold the sorted names of those who claim each key.
	owners, peers map[nodemeta.Key][]string
	// keepers holds the owners that found a key's present value in place, and keep it true.
	keepers map[nodemeta.Key][]string
	// unverified names the owners in format version 1 whose records do not list all their
	// protected keys. While there is one we change and remove no protected key, or a
	// kubelet could have us remove an owner's taint by deleting that owner's record.
	unverified []string
}

func readOthers(v view, self string, inherited inheritance) (others, []nodemeta.Warning) {
	o := others{owners: map[nodemeta.Key][]string{}, peers: map[nodemeta.Key][]string{}, keepers: map[nodemeta.Key][]string{}}
	for _, owner := range owners(v.Node) {
		if owner == self {
			continue
		}
		l := readLedger(v, owner, nil)
		for k, c := range l.claims {
			if c.owns() {
				o.owners[k] = append(o.owners[k], owner)
			} else if c.basis == basisKept && c.isFor(v.value(k)) {
				o.keepers[k] = append(o.keepers[k], owner)
			}
		}
		if l.hidesClaims {
			o.unverified = append(o.unverified, owner)
		}
	}
	listed, warnings := peerClaims(inherited.without(v.Node))
	for _, peer := range slices.Sorted(maps.Keys(listed)) {
		for _, k := range listed[peer] {
			o.peers[k] = append(o.peers[k], peer)
		}
	}
	return o, warnings
}

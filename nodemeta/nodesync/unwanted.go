package nodesync

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// prefixed returns the Node's labels that Options.Prefixes may remove.
func prefixed(v view, o *Options) []nodemeta.Key {
	if len(o.Prefixes) == 0 {
		return nil
	}
	var found []nodemeta.Key
	for name := range v.Labels {
		if name == corev1.LabelNodeExcludeBalancers && v.has(nodemeta.Key{Kind: nodemeta.Label, Name: keys.ControlPlaneLabel}) {
			continue // kubeadm sets the two together.
		}
		if k := (nodemeta.Key{Kind: nodemeta.Label, Name: name}); o.ownsByPrefix(k) && !managed(k) {
			found = append(found, k)
		}
	}
	return found
}

// managed reports whether Kubernetes, an installer or another party's ownership
// depends on the key. A sync never removes such a key.
func managed(k nodemeta.Key) bool {
	switch k.Kind {
	case nodemeta.Label:
		return keys.ManagedLabel(k.Name) || keys.ControlPlaneRole(k.Name) || isLedgerLabel(k.Name)
	case nodemeta.Annotation:
		return keys.ManagedAnnotation(k.Name) || strings.HasSuffix(k.Name, keys.RecordSuffix) || isPeerRecord(k.Name)
	}
	return keys.ManagedTaint(k.Name)
}

// isLedgerLabel reports whether a label is the seal or a claim of any owner.
func isLedgerLabel(name string) bool {
	return strings.HasSuffix(name, keys.SealSuffix) || claimOwner(name) != ""
}

// removeUnclaimed plans for a key that a source removes and that is not ours.
func (p *planner) removeUnclaimed(e nodemeta.Entry) {
	switch k := e.Key; {
	case !p.view.has(k):
	case len(p.holders(k)) > 0:
		p.warnHeld(k)
		p.reportUnsure(k)
	case managed(k) || p.options.takes(k):
		p.remove(k)
	default:
		p.reportUnsure(k)
		p.warnings = append(p.warnings, edge.Warning(finding.Finding{
			Code: finding.UnclaimedKey, Place: text.Place{File: e.Source, Line: e.Line}, Key: k.String(),
			Cause:  fmt.Sprintf("removes %s, which stays on the Node because nobody claims it", k),
			Remedy: "delete it by hand, or let the sync remove unclaimed keys",
		}))
	}
}

// reportUnsure keeps up the alarm about an unwanted key that we may have set, for as long as
// it is on the Node and no other owner answers for it.
func (p *planner) reportUnsure(k nodemeta.Key) {
	if p.ours[k].basis == basisUnsure && p.view.has(k) && len(p.owners[k]) == 0 {
		p.leave(k, LostClaim, nil)
		p.conflicts[len(p.conflicts)-1].Detail = "delete it from the Node, or, if it is someone else's, delete the " + claimKey(p.options.Owner, k).String()
	}
}

// remove plans for a key that we may remove and do not want.
func (p *planner) remove(k nodemeta.Key) {
	switch {
	case !p.view.has(k):
	case managed(k):
		p.warn(finding.ManagedKey, k, "is no longer wanted, but stays, because Kubernetes or another controller depends on it", "delete it by hand if you are sure")
	case len(p.holders(k)) > 0:
		// Sharing a prefix with others is ordinary, unless a kubelet could have
		// forged the claim in order to keep a restricted label.
		if p.ours[k].owns() || Protected(k) && len(p.owners[k]) == 0 {
			p.warnHeld(k)
		}
		p.reportUnsure(k)
	case Protected(k) && p.options.AsNode:
		p.conflict(k, NeedsPrivilege, nil)
	case Protected(k) && len(p.unverified) > 0:
		p.leave(k, Unverified, p.unverified)
	default:
		p.set(k, nil)
		if peers := p.peers[k]; len(peers) > 0 {
			cause := "is removed, though " + join(peers) + " claims it too and may put it back: a kubelet can forge that claim, so ours wins"
			p.warn(finding.PeerKey, k, cause, "if the claim is real, drop the key there too")
		}
	}
}

func (p *planner) warnHeld(k nodemeta.Key) {
	remedy := cmp.Or(howToRelease(p.holders(k)), "drop the key there too")
	p.warn(finding.HeldKey, k, "is not wanted, but stays, because it is held by "+join(p.holders(k)), remedy)
}

func (p *planner) liftGate(want *nodemeta.Merged) {
	k := p.gate
	for _, t := range p.node.Spec.Taints {
		if other := nodemeta.TaintKey(t); t.Key == k.Name && other != k && !contains(want.Keys(), other) && !p.removes(other) {
			p.warn(finding.GateMismatch, other, "stays, because the gate is "+k.String(), "use the same gate at boot and in the sync, or delete the taint by hand")
		}
	}
	switch holders := slices.Concat(p.owners[k], p.peers[k]); {
	case !p.view.has(k):
	case len(holders) > 0:
		p.conflict(k, Held, holders)
	case len(p.unverified) > 0:
		p.conflict(k, Unverified, p.unverified)
	case len(p.conflicts) == 0:
		p.set(k, nil)
	}
}

package nodesync

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/gate"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/nodemeta"
)

// maxOwner leaves room for the rest of the seal's prefix.
const maxOwner = validation.DNS1123SubdomainMaxLength - len("."+corev1.LabelNamespaceNodeRestriction)

// Options says who syncs, and what it may take over.
type Options struct {
	// Owner names the caller. It is a DNS subdomain of the caller's, of at most 222
	// characters. It must stay the same from one sync to the next, or else be
	// changed with [Handover].
	Owner string
	// Force overwrites every wanted key that has another value and that nobody claims.
	Force bool
	// Adopt lists keys that become ours in our first sync of a Node, wanted or not, such
	// as those that the kubelet registered for us. Without it, the sync treats them as
	// someone else's: it does not change their values or remove them.
	Adopt []nodemeta.Key
	// Take lists keys on which the sources have the last word, in every sync. If a source
	// sets one that nobody claims, it becomes ours, whatever its value. If a source removes
	// it, it goes. A listed key that no source names is not affected.
	Take []nodemeta.Key
	// TakeOverFrom names a peer that no longer manages the Node, as [Claims] names it. One
	// write deletes that peer's record, and makes the keys that it lists ours.
	//
	// A kubelet can forge such a record. So a taint or a restricted label in it becomes ours
	// only in our first sync, and only if it has the wanted value or is in Adopt. Any other
	// stays on the Node, and is a [LostClaim] conflict whenever it is not wanted.
	TakeOverFrom string
	// Prefixes lets the sync overwrite and remove every label that has exactly one
	// of these prefixes and that nobody claims.
	Prefixes []string
	// Hold lists keys that this sync leaves as they are, along with our claims on
	// them. Each is reported as an [OnHold] conflict, so the gate stays on.
	Hold []nodemeta.Key
	// HoldDetails may say why a key is on hold, and how to end that. It becomes the
	// Detail of the key's conflict.
	HoldDetails map[nodemeta.Key]string
	// Initialize adds the startup taints in our first sync of a Node. It is for
	// Nodes that did not register with them.
	Initialize bool
	// Gate is a taint to remove in the write that completes the metadata.
	Gate corev1.Taint
	// AsNode says that the caller has only the Node's own kubelet credentials.
	// Taints and restricted labels are then reported and not changed.
	AsNode bool

	_ struct{} // Name the fields, so that more can be added.
}

// check returns what is wanted, or else what is wrong with that or with the options.
func (o *Options) check(wanted nodemeta.Wanted) (*nodemeta.Merged, error) {
	want, err := edge.Merged(wanted)
	errs := []error{
		err, checkOwner(o.Owner), gate.Check(o.Gate, want), o.checkTakeOver(),
		checkKeys("Adopt", o.Adopt), checkKeys("Take", o.Take), checkKeys("Hold", o.Hold),
	}
	if o.AsNode && (o.Initialize || gate.IsSet(o.Gate)) {
		errs = append(errs, errors.New("options: a kubelet's credentials cannot change taints; drop Gate and Initialize, or sync with other credentials and without AsNode"))
	}
	for i, prefix := range o.Prefixes {
		if len(validation.IsDNS1123Subdomain(strings.TrimSuffix(prefix, "/"))) > 0 {
			errs = append(errs, fmt.Errorf("options: Prefixes[%d] %q is not a label's prefix; give what precedes the slash, such as example.com", i, prefix))
		}
	}
	return want, errors.Join(errs...)
}

func checkKeys(option string, list []nodemeta.Key) error {
	var errs []error
	for i, k := range list {
		if k.Kind < nodemeta.Label || k.Kind > nodemeta.Taint || !isKeyText(k.Name) || (k.Kind == nodemeta.Taint) != (k.Effect != "") {
			errs = append(errs, fmt.Errorf("options: %s[%d] %q is not a whole key; give its Kind and Name, and an Effect only for a taint", option, i, k))
		}
	}
	return errors.Join(errs...)
}

func checkOwner(owner string) error {
	if len(owner) > maxOwner || len(validation.IsDNS1123Subdomain(owner)) > 0 {
		return fmt.Errorf("options: Owner %q is not a lower-case DNS subdomain of at most %d characters; use one of yours, such as nodes.example.com", owner, maxOwner)
	}
	return nil
}

// sorted returns a copy whose lists of keys can be searched with contains.
func (o *Options) sorted() *Options {
	c := *o
	for _, list := range []*[]nodemeta.Key{&c.Take, &c.Hold} {
		*list = sortKeys(slices.Clone(*list))
	}
	return &c
}

func (o *Options) ownsByPrefix(k nodemeta.Key) bool {
	return k.Kind == nodemeta.Label && keys.HasPrefix(k.Name, o.Prefixes)
}

// takes reports whether the sources decide what becomes of k when nobody claims it.
func (o *Options) takes(k nodemeta.Key) bool { return o.ownsByPrefix(k) || contains(o.Take, k) }

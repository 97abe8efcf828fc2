package nodesync

import (
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/nodemeta"
)

// expectation is the ledger that our last sync would have left, had it wanted the same.
type expectation struct {
	record
	// claimLabels counts the claims on protected keys, and keepsSome says that an entry is kept.
	claimLabels int
	keepsSome   bool
	text        []byte
	// digests has those of recent values, since Nodes share their values and to hash them is most of the work.
	digests map[string]valueDigest
}

func (x *expectation) digestOf(value string) valueDigest {
	const mostDigests, longestValue = 1024, validation.LabelValueMaxLength
	if sum, isKnown := x.digests[value]; isKnown {
		return sum
	}
	sum := digestOf(value)
	if len(x.digests) < mostDigests && len(value) <= longestValue {
		x.digests[strings.Clone(value)] = sum
	}
	return sum
}

// expectations spares each look at a settled Node an allocation of the size of its record.
var expectations = sync.Pool{New: func() any { return &expectation{digests: map[string]valueDigest{}} }}

// settled recognises the usual case, a Node that is just as our last sync left it
// and about which there is nothing to report. It parses no record, because the
// claims of others matter only when something has to change.
func settled(v view, want *nodemeta.Merged, o *Options) bool {
	x := expectations.Get().(*expectation)
	defer expectations.Put(x)
	*x = expectation{record: record{set: x.set[:0], kept: x.kept[:0]}, text: x.text, digests: x.digests}

	stored := v.Annotations[o.Owner+keys.RecordSuffix]
	if len(o.Hold) > 0 || !x.gather(v, want, o, stored) || hasSomethingToRemove(v, want, o, x.set) {
		return false
	}
	if len(readInheritance(v.Node, o.TakeOverFrom).records) > 0 {
		return false
	}
	// A kept entry becomes ours when we are told to take it, or when another owner does.
	if x.keepsSome && (len(o.Take)+len(o.Prefixes) > 0 || len(owners(v.Node)) > 1) {
		return false
	}
	x.text = x.appendTo(x.text[:0])
	if stored != string(x.text) {
		return false
	}
	seal, hasSeal := v.Labels[o.Owner+keys.SealSuffix]
	if o.AsNode {
		return !hasSeal
	}
	for name := range v.Labels {
		if claimOwner(name) == o.Owner {
			x.claimLabels--
		}
	}
	return x.claimLabels == 0 && seal == sealFor(o.Owner, x.set)
}

// gather reports whether the Node has every wanted entry, and sorts them into set and kept
// as the stored record and the claim labels do.
func (x *expectation) gather(v view, want *nodemeta.Merged, o *Options, stored string) bool {
	_, kept, _ := strings.Cut(stored, keptOpening)
	for e := range want.All() {
		switch {
		case e.Startup:
		case !v.holds(&e):
			return false
		case Protected(e.Key):
			c := parseClaim(v.value(claimKey(o.Owner, e.Key)))
			if c.basis != basisSet && c.basis != basisKept || !c.isFor(e.Value) {
				return false
			}
			x.claimLabels++
			if c.basis == basisKept {
				x.keepsSome = true
			} else {
				x.set = append(x.set, e.Key)
			}
		case kept != "" && x.startsWith(kept, e.Key):
			_, kept, _ = strings.Cut(kept, ",")
			x.kept, x.keepsSome = append(x.kept, keptEntry{e.Key, x.digestOf(e.Value)}), true
		default:
			x.set = append(x.set, e.Key)
		}
	}
	return true
}

// startsWith reports whether a record's list of kept entries starts with the key.
func (x *expectation) startsWith(kept string, k nodemeta.Key) bool {
	x.text = appendKeptKey(x.text[:0], k)
	return len(kept) >= len(x.text) && kept[:len(x.text)] == string(x.text)
}

// hasSomethingToRemove reports whether the Node has the gate, a key that a source removes, or
// a label under Options.Prefixes that is not among the sorted keys that we have set.
func hasSomethingToRemove(v view, want *nodemeta.Merged, o *Options, set []nodemeta.Key) bool {
	for e := range want.Removals() {
		if v.has(e.Key) {
			return true
		}
	}
	isForeign := func(k nodemeta.Key) bool { return !contains(set, k) }
	isGate := func(t corev1.Taint) bool { return t.Key == o.Gate.Key && isForeign(nodemeta.TaintKey(t)) }
	return slices.ContainsFunc(v.Spec.Taints, isGate) || slices.ContainsFunc(prefixed(v, o), isForeign)
}

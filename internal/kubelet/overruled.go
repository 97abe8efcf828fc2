package kubelet

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/nodemeta"
)

var effects = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}

// Overruled tells the entries of a base that do not reach the Node, whatever they hold: a
// source removes or overrides them, or they are taints that are replaced. Those are not
// validated, so that a source can mend a broken base. A nil Overruled has none.
type Overruled struct {
	merged        *nodemeta.Merged
	replaceTaints bool
	// set and removed are sorted, and are made on first use, since most bases are valid.
	set, removed []nodemeta.Key
}

// Overruled returns what the sources overrule under the options.
func (o Options) Overruled(m *nodemeta.Merged) *Overruled {
	return &Overruled{merged: m, replaceTaints: o.ReplaceTaints}
}

// AllTaints returns an Overruled for a launcher that replaces every taint, and no label.
func AllTaints() *Overruled {
	none, _ := nodemeta.Merge() // No sources have no faults.
	return &Overruled{merged: none, replaceTaints: true}
}

// Has reports whether the entry is overruled. One that may have drawn in the entries or flags
// after it is not, since those would be lost with it.
func (o *Overruled) Has(e Entry) bool {
	switch {
	case o == nil:
		return false
	case o.replaceTaints && e.Key.Kind == nodemeta.Taint:
		return !strings.Contains(e.Item(), " -")
	}
	return o.bySource(e) && !e.mayHoldMore()
}

// mayHoldMore reports whether an entry's value or effect looks like more entries or flags.
func (e Entry) mayHoldMore() bool {
	rest, marks := placeholder.Mask(e.Value+" "+string(e.Key.Effect)), "=,"
	if e.Key.Kind == nodemeta.Taint {
		marks += ":"
	}
	return strings.ContainsAny(rest, marks) || strings.Contains(rest, " -")
}

// bySource reports whether a source sets or removes the entry's key. A taint whose effect is
// invalid may be meant as any, so the sources must decide on all.
func (o *Overruled) bySource(e Entry) bool {
	if e.Opaque() {
		return false
	}
	if e.Key.Kind != nodemeta.Taint || slices.Contains(effects, e.Key.Effect) {
		return o.decides(e.Key)
	}
	for _, effect := range effects {
		if !o.decides(nodemeta.Key{Kind: nodemeta.Taint, Name: e.Key.Name, Effect: effect}) {
			return false
		}
	}
	return true
}

func (o *Overruled) decides(key nodemeta.Key) bool {
	_, isSet := slices.BinarySearchFunc(o.setKeys(), key, nodemeta.Key.Compare)
	_, isRemoved := slices.BinarySearchFunc(o.removed, key, nodemeta.Key.Compare)
	return isSet || isRemoved
}

// setKeys returns the keys that the sources set for the Node's registration.
func (o *Overruled) setKeys() []nodemeta.Key {
	if o.set == nil {
		registered, _ := o.merged.WithoutSyncOnly()
		o.set = registered.Keys()
		for e := range registered.Removals() {
			o.removed = append(o.removed, e.Key)
		}
	}
	return o.set
}

// mergeable returns a base in which each entry that a source decides on is valid. The merge
// then sees that the source's removal has a match.
func (o *Overruled) mergeable(base []Entry) []Entry {
	valid, hasNewKey := slices.Clone(base), false
	for i, e := range valid {
		if !o.bySource(e) {
			continue
		}
		valid[i].Value = ""
		if e.Key.Kind == nodemeta.Taint && !slices.Contains(effects, e.Key.Effect) {
			valid[i].Key.Effect, hasNewKey = effects[0], true
		}
	}
	if hasNewKey {
		return lastOfEach(valid)
	}
	return valid
}

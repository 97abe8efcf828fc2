package nodemeta

import (
	"encoding/json"
	"iter"
	"slices"

	"github.com/nodemark/nodemark/internal/finding"
)

// Merged is the result of [Merge]. It is valid and immutable, so it is safe for
// concurrent use, and its methods return copies.
//
// A nil or zero Merged is not an empty one. Every function that takes a Merged
// refuses it, because a sync would read it as "remove everything".
type Merged struct {
	valid      bool
	sources    []sourceInfo
	statements []statement // by key, then by source
	winners    []int32     // the index of the last statement, for each key that ends up set
	warnings   []Warning
}

type sourceInfo struct {
	name     string
	locked   bool
	syncOnly bool
	doubts   []doubt
}

// Err returns an error if m is nil or zero, and not the result of a [Merge].
func (m *Merged) Err() error {
	if m == nil || !m.valid {
		return newError(finding.Finding{
			Code: finding.InvalidOptions, Cause: "the merged sources are nil or zero", Remedy: "pass the result of a merge, after checking its error",
		})
	}
	return nil
}

// Spec returns the merged labels, annotations and taints. Taints are sorted by
// key and effect.
func (m *Merged) Spec() Spec {
	var s Spec
	for e := range m.All() {
		s.add(e)
	}
	return s
}

// Keys returns the key of every entry, sorted.
func (m *Merged) Keys() []Key {
	keys := make([]Key, len(m.winning()))
	for n, i := range m.winning() {
		keys[n] = m.statements[i].key
	}
	return keys
}

// Entries returns every entry with its origin, sorted by key.
func (m *Merged) Entries() []Entry {
	entries := make([]Entry, len(m.winning()))
	for n, i := range m.winning() {
		entries[n] = m.entry(&m.statements[i])
		for j := m.firstSetting(int(i)); j < int(i); j++ {
			entries[n].Overrode = append(entries[n].Overrode, m.entry(&m.statements[j]))
		}
	}
	return entries
}

// All iterates over the entries in the order of [Merged.Entries], without the
// cost of a copy. It leaves Overrode empty.
func (m *Merged) All() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, i := range m.winning() {
			if !yield(m.entry(&m.statements[i])) {
				return
			}
		}
	}
}

// Removals iterates, in the order of their keys, over the keys that a source
// removes and no later source sets again. Each Entry has the source and line of
// the last removal, and no value. A taint that is removed without an effect
// appears once for each of the three effects.
func (m *Merged) Removals() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if m == nil {
			return
		}
		for i := range m.statements {
			st := &m.statements[i]
			if st.remove && (i+1 == len(m.statements) || m.statements[i+1].key != st.key) && !yield(m.entry(st)) {
				return
			}
		}
	}
}

// WithoutSyncOnly returns m as it would be without the sources that are SyncOnly,
// which is what a node boots with, and reports whether there was such a source,
// even an empty one. If there was none, rest is m itself.
//
// Locks hold between all sources, since [Merge] has seen them all. A SyncOnly
// source that overrides or removes a key does so only in m, so a node registers
// with the value in rest until a sync changes it.
func (m *Merged) WithoutSyncOnly() (rest *Merged, found bool) {
	if m == nil || !slices.ContainsFunc(m.sources, func(s sourceInfo) bool { return s.syncOnly }) {
		return m, false
	}
	rest = &Merged{valid: true, sources: slices.Clone(m.sources)}
	rest.statements = slices.DeleteFunc(slices.Clone(m.statements), func(st statement) bool { return m.sources[st.source].syncOnly })
	for i, s := range rest.sources {
		if s.syncOnly {
			rest.sources[i] = sourceInfo{} // It keeps its index, by which statements name their source.
		}
	}
	// No lock can be broken: all that follows a lock in m agrees with it.
	rest.settle(new(finding.List))
	rest.findWarnings()
	return rest, true
}

// Warnings returns what [Merge] found doubtful, in a stable order.
func (m *Merged) Warnings() []Warning {
	if m == nil {
		return nil
	}
	return slices.Clone(m.warnings)
}

// MarshalJSON returns the JSON of [Merged.Spec]. Equal contents give equal
// bytes, whatever the sources were, and [Decode] reads them back.
func (m *Merged) MarshalJSON() ([]byte, error) {
	if err := m.Err(); err != nil {
		return nil, err
	}
	return json.Marshal(m.Spec())
}

// winning is m.winners, or nothing for a nil m.
func (m *Merged) winning() []int32 {
	if m == nil {
		return nil
	}
	return m.winners
}

func (m *Merged) entry(st *statement) Entry {
	return Entry{Key: st.key, Value: st.value, Startup: st.startup, Source: m.sources[st.source].name, Line: int(st.line)}
}

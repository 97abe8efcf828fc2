package nodemeta

import (
	"encoding/json"
	"errors"
	"iter"
	"slices"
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
	winners    []int32     // the statement that stands, for each key that ends up set
	warnings   []Warning
}

type sourceInfo struct {
	name   string
	locked bool
}

// Err returns an error if m is nil or zero, and not the result of a [Merge].
func (m *Merged) Err() error {
	if m == nil || !m.valid {
		return errors.New("the Merged is nil or zero; pass what nodemeta.Merge returned, after checking its error")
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
	keys := make([]Key, len(m.standing()))
	for n, i := range m.standing() {
		keys[n] = m.statements[i].key
	}
	return keys
}

// Entries returns every entry with its origin, sorted by key.
func (m *Merged) Entries() []Entry {
	entries := make([]Entry, len(m.standing()))
	for n, i := range m.standing() {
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
		for _, i := range m.standing() {
			if !yield(m.entry(&m.statements[i])) {
				return
			}
		}
	}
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

func (m *Merged) standing() []int32 {
	if m == nil {
		return nil
	}
	return m.winners
}

func (m *Merged) entry(st *statement) Entry {
	return Entry{Key: st.key, Value: st.value, Startup: st.startup, Source: m.sources[st.source].name, Line: int(st.line)}
}

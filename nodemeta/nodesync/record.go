package nodesync

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/nodemeta"
)

const recordVersion = 2

func recordKey(owner string) nodemeta.Key {
	return nodemeta.Key{Kind: nodemeta.Annotation, Name: owner + keys.RecordSuffix}
}

// record is the content of an owner's annotation. Its lists are sorted.
type record struct {
	version int
	// set has the keys that the owner may change and remove. It lists the protected ones
	// for people and for readers of version 1, but only their claim labels count.
	set []nodemeta.Key
	// kept has the ordinary labels and the annotations that the owner found in place.
	kept []keptEntry
	// contested is only in version 1. It has the protected keys with that basis.
	contested []nodemeta.Key
}

// keptEntry is a key with the digest of its value.
type keptEntry struct {
	key   nodemeta.Key
	value valueDigest
}

func newRecord(all claims) record {
	r := record{set: all.owned()}
	for k, c := range all {
		if c.basis == basisKept && !Protected(k) {
			r.kept = append(r.kept, keptEntry{k, c.value})
		}
	}
	slices.SortFunc(r.kept, func(a, b keptEntry) int { return a.key.Compare(b.key) })
	return r
}

// ordinaryClaims returns the claims on keys that are not protected.
func (r record) ordinaryClaims() claims {
	all := make(claims, len(r.set)+len(r.kept))
	for _, e := range r.kept {
		all[e.key] = claim{basisKept, e.value}
	}
	for _, k := range r.set {
		all[k] = claim{basis: basisSet}
	}
	maps.DeleteFunc(all, func(k nodemeta.Key, _ claim) bool { return Protected(k) })
	return all
}

type keyLists struct {
	Labels      []string `json:"labels"`
	Annotations []string `json:"annotations"`
	Taints      []string `json:"taints"`
}

var errNewerRecord = errors.New("its version is that of a newer release of nodemark")

// parseRecord reads an annotation. With errNewerRecord it still returns the keys
// that it could read, so that other owners respect them.
func parseRecord(text string) (record, error) {
	var wire struct {
		V int `json:"v"`
		keyLists
		Kept      []string `json:"kept"`
		Contested keyLists `json:"contested"`
	}
	// On a field of the wrong type, Unmarshal still fills in the others.
	err := json.Unmarshal([]byte(text), &wire)
	set, setErr := wire.keys()
	kept, keptErr := parseKept(wire.Kept)
	contested, contestedErr := wire.Contested.keys()
	if wire.V > recordVersion {
		return record{version: wire.V, set: set}, errNewerRecord
	}
	if err == nil && wire.V < 1 {
		err = errors.New("it has no version")
	}
	if err := cmp.Or(err, setErr, keptErr, contestedErr); err != nil {
		return record{}, err
	}
	return record{wire.V, set, kept, contested}, nil
}

// parseKept reads items such as "label tier=mfrggzdfmz".
func parseKept(items []string) ([]keptEntry, error) {
	var kept []keptEntry
	for _, item := range items {
		kind, pair, _ := strings.Cut(item, " ")
		name, value, _ := strings.Cut(pair, "=")
		e := keptEntry{nodemeta.Key{Kind: nodemeta.Label, Name: name}, parseDigest(value)}
		if kind == nodemeta.Annotation.String() {
			e.key.Kind = nodemeta.Annotation
		}
		if kind != e.key.Kind.String() || !isKeyText(name) || !isKeyText(value) {
			return nil, fmt.Errorf("%.80q is not a kept entry", item)
		}
		kept = append(kept, e)
	}
	return kept, nil
}

func (l keyLists) keys() ([]nodemeta.Key, error) {
	all := make([]nodemeta.Key, 0, len(l.Labels)+len(l.Annotations)+len(l.Taints))
	all = appendKeys(all, nodemeta.Label, l.Labels)
	all = appendKeys(all, nodemeta.Annotation, l.Annotations)
	all = appendKeys(all, nodemeta.Taint, l.Taints)
	for _, k := range all {
		if !isKeyText(k.Name) || k.Kind == nodemeta.Taint && !isKeyText(string(k.Effect)) {
			return nil, fmt.Errorf("%.80q is not a key", k)
		}
	}
	return sortKeys(all), nil
}

// appendKeys appends the key that each text names. A taint is written as key,
// key:Effect or key=value:Effect.
func appendKeys(all []nodemeta.Key, kind nodemeta.Kind, texts []string) []nodemeta.Key {
	for _, text := range texts {
		k := nodemeta.Key{Kind: kind, Name: text}
		if kind == nodemeta.Taint {
			pair, effect, _ := strings.Cut(text, ":")
			k.Name, _, _ = strings.Cut(pair, "=")
			k.Effect = corev1.TaintEffect(effect)
		}
		all = append(all, k)
	}
	return all
}

// isKeyText reports whether s has only the characters of keys, none of which
// needs escaping in JSON or can pass for a separator in the seal.
func isKeyText(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-_./", r)
	})
}

func sortKeys(all []nodemeta.Key) []nodemeta.Key {
	slices.SortFunc(all, nodemeta.Key.Compare)
	return slices.Compact(all)
}

func contains(sorted []nodemeta.Key, k nodemeta.Key) bool {
	_, found := slices.BinarySearchFunc(sorted, k, nodemeta.Key.Compare)
	return found
}

// String returns the annotation's value. Equal records give equal text.
func (r record) String() string { return string(r.appendTo(nil)) }

// appendTo writes the record in the current version.
func (r record) appendTo(b []byte) []byte {
	b = append(b, `{"v":2`...)
	for i := range r.set {
		k := &r.set[i]
		if i == 0 || k.Kind != r.set[i-1].Kind {
			b = append(b, setOpening(k.Kind)...)
		}
		b = append(append(b, '"'), k.Name...)
		if k.Kind == nodemeta.Taint {
			b = append(append(b, ':'), k.Effect...)
		}
		b = endItem(b, i+1 < len(r.set) && r.set[i+1].Kind == k.Kind)
	}
	for i, e := range r.kept {
		if i == 0 {
			b = append(b, keptOpening...)
		}
		b = append(appendKeptKey(b, e.key), e.value[:]...)
		b = endItem(b, i+1 < len(r.kept))
	}
	return append(b, '}')
}

// appendKeptKey appends a kept entry's item as far as its digest.
func appendKeptKey(b []byte, k nodemeta.Key) []byte {
	b = append(append(b, '"'), k.Kind.String()...)
	b = append(append(b, ' '), k.Name...)
	return append(b, '=')
}

func endItem(b []byte, hasNext bool) []byte {
	if hasNext {
		return append(b, `",`...)
	}
	return append(b, `"]`...)
}

const keptOpening = `,"kept":[`

func setOpening(kind nodemeta.Kind) string { return `,"` + kind.String() + `s":[` }

// listing returns the opening of the list that holds a claim on an ordinary key, and the
// number of bytes that the claim adds to that list.
func listing(k nodemeta.Key, c claim) (opening string, size int) {
	size = len(`"",`) + len(k.Name)
	if c.basis == basisKept {
		return keptOpening, size + len(k.Kind.String()+" =") + len(c.value)
	}
	return setOpening(k.Kind), size
}

package nodesync

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/nodemeta"
)

// ProtectedPatch returns, as a JSON patch, the part of the write that concerns protected keys
// and our claims on them, or nil if there is none. It never lifts the gate.
//
// Send it when [Plan.Patch] keeps losing to other writers. A kubelet can make that lose for
// ever, by writing its Node without a pause. This patch depends only on what a kubelet cannot
// change, and fails if anyone else has changed that. A later sync does the rest.
func (p *Plan) ProtectedPatch() []byte {
	p = p.orEmpty()
	part := &Plan{node: p.node, changes: slices.DeleteFunc(slices.Concat(p.changes, p.ledgerChanges), func(c nodemeta.Change) bool {
		return !Protected(c.Key) || c.Key == p.gate
	})}
	if len(part.changes) == 0 {
		return nil
	}
	patch := []operation{newOperation("test", "/metadata/uid", p.node.UID)}
	// Another owner's seal changes whenever that owner comes to share a key of ours.
	for _, name := range slices.Sorted(maps.Keys(p.node.Labels)) {
		if strings.HasSuffix(name, keys.SealSuffix) {
			patch = append(patch, newOperation("test", labelPath(name), p.node.Labels[name]))
		}
	}
	patch = append(patch, ensureMap("/metadata/labels", p.node.Labels)...)
	if p.adoption != nil {
		// The seal ends the first sync, so a later one could not adopt these keys.
		patch = append(patch, ensureMap("/metadata/annotations", p.node.Annotations)...)
		patch = append(patch, newOperation("add", "/metadata/annotations/"+escape(p.adoption.Key.Name), p.adoption.Value))
	}
	for _, c := range part.changes {
		if c.Key.Kind == nodemeta.Label {
			patch = append(patch, changeLabel(c)...)
		}
	}
	// A claim rests on the taints as they are, so they are tested even if they do not change.
	patch = append(patch, newOperation("test", "/spec/taints", p.node.Spec.Taints))
	if taints, changed := part.taints(); changed {
		patch = append(patch, newOperation("add", "/spec/taints", taints))
	}
	data, _ := json.Marshal(patch) // Its values are JSON already.
	return data
}

// operation is one step of a JSON patch.
type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

func newOperation[T any](op, path string, value T) operation {
	data, _ := json.Marshal(value) // Strings and taints always marshal.
	return operation{op, path, data}
}

// testAbsence relies on the API server, for which a missing field equals null.
func testAbsence(path string) operation { return operation{"test", path, json.RawMessage("null")} }

// ensureMap makes a map that the Node lacks, since nothing can be added to it otherwise.
func ensureMap(path string, m map[string]string) []operation {
	if len(m) > 0 {
		return nil
	}
	return []operation{testAbsence(path), newOperation("add", path, struct{}{})}
}

func escape(key string) string { return strings.ReplaceAll(key, "/", "~1") }

func labelPath(name string) string { return "/metadata/labels/" + escape(name) }

func changeLabel(c nodemeta.Change) []operation {
	path := labelPath(c.Key.Name)
	test := testAbsence(path)
	if c.From != nil {
		test = newOperation("test", path, c.From.Value)
	}
	if c.To == nil {
		return []operation{test, {Op: "remove", Path: path}}
	}
	return []operation{test, newOperation("add", path, c.To.Value)}
}

package nodesync

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/nodemeta"
)

// Plan is one write to one Node, and what that write leaves undone. It refers to
// the Node it was made for, which must not be modified while the Plan is in use.
// A nil Plan is an empty one.
type Plan struct {
	node      *corev1.Node
	changes   []nodemeta.Change
	conflicts []Conflict
	warnings  []nodemeta.Warning
	adopted   []nodemeta.Entry
	gate      nodemeta.Key
	// adoption, if set, is a record of the ordinary keys that a first sync adopts, before any is changed.
	adoption *nodemeta.Entry
	// ledgerChanges are those of records, seals and claims.
	ledgerChanges []nodemeta.Change
}

// Changes returns what the write adds, alters and removes, sorted by key. The
// owner's bookkeeping is not listed, so there can be a patch without changes.
func (p *Plan) Changes() []nodemeta.Change {
	changes := slices.Clone(p.orEmpty().changes)
	for i, c := range changes {
		changes[i].From, changes[i].To = copyOf(c.From), copyOf(c.To)
	}
	return changes
}

func copyOf(e *nodemeta.Entry) *nodemeta.Entry {
	if e == nil {
		return nil
	}
	out := *e
	return &out
}

// Adopted returns the wanted entries that the Node has already, and that become the owner's
// with the write, sorted by key. A later sync removes them when they are no longer wanted.
func (p *Plan) Adopted() []nodemeta.Entry { return slices.Clone(p.orEmpty().adopted) }

// Conflicts returns what the write leaves undone, sorted by key.
func (p *Plan) Conflicts() []Conflict { return slices.Clone(p.orEmpty().conflicts) }

// Warnings returns what is amiss but does not keep the gate on, such as a damaged
// record or an unwanted key that stays. A warning that the write does not resolve
// comes again in every later plan.
func (p *Plan) Warnings() []nodemeta.Warning { return slices.Clone(p.orEmpty().warnings) }

// Node returns a copy of the Node as it is after the write.
func (p *Plan) Node() *corev1.Node {
	node := p.orEmpty().node.DeepCopy()
	if node == nil {
		return nil
	}
	for _, c := range slices.Concat(p.changes, p.ledgerChanges) {
		switch c.Key.Kind {
		case nodemeta.Label:
			node.Labels = edit(node.Labels, c)
		case nodemeta.Annotation:
			node.Annotations = edit(node.Annotations, c)
		}
	}
	if taints, changed := p.taints(); changed {
		node.Spec.Taints = taints
	}
	return node
}

func edit(m map[string]string, c nodemeta.Change) map[string]string {
	if c.To == nil {
		delete(m, c.Key.Name)
		return m
	}
	if m == nil {
		m = map[string]string{}
	}
	m[c.Key.Name] = c.To.Value
	return m
}

// taints returns the Node's list after the write. Taints that the write does not
// touch keep their order and their timeAdded, and new ones follow them.
func (p *Plan) taints() (taints []corev1.Taint, changed bool) {
	edits := map[nodemeta.Key]*nodemeta.Entry{}
	var added []corev1.Taint
	for _, c := range p.changes {
		if c.Key.Kind == nodemeta.Taint {
			edits[c.Key] = c.To
			if c.From == nil {
				added = append(added, c.To.Taint())
			}
		}
	}
	for _, t := range p.node.Spec.Taints {
		if to, edited := edits[nodemeta.TaintKey(t)]; !edited {
			taints = append(taints, *t.DeepCopy())
		} else if to != nil {
			taints = append(taints, to.Taint())
		}
	}
	return append(taints, added...), len(edits) > 0
}

// Patch returns the write as a JSON merge patch, or nil if there is nothing to
// write. It holds the Node's resourceVersion, so the API server answers 409
// Conflict if the Node has changed since it was read.
func (p *Plan) Patch() []byte {
	if p == nil || len(p.changes)+len(p.ledgerChanges) == 0 {
		return nil
	}
	type metadata struct {
		Annotations     map[string]*string `json:"annotations,omitempty"`
		Labels          map[string]*string `json:"labels,omitempty"`
		ResourceVersion string             `json:"resourceVersion"`
	}
	type spec struct {
		Taints []corev1.Taint `json:"taints"`
	}
	patch := struct {
		Metadata metadata `json:"metadata"`
		Spec     *spec    `json:"spec,omitempty"`
	}{Metadata: metadata{map[string]*string{}, map[string]*string{}, p.node.ResourceVersion}}

	for _, c := range slices.Concat(p.changes, p.ledgerChanges) {
		var value *string // null deletes
		if c.To != nil {
			value = &c.To.Value
		}
		switch c.Key.Kind {
		case nodemeta.Label:
			patch.Metadata.Labels[c.Key.Name] = value
		case nodemeta.Annotation:
			patch.Metadata.Annotations[c.Key.Name] = value
		}
	}
	if taints, changed := p.taints(); changed {
		patch.Spec = &spec{taints}
	}
	data, _ := json.Marshal(patch) // Strings and taints always marshal.
	return data
}

// String returns the plan as a diff, a line for each change (+, ~, -), conflict
// (!) and warning (?).
func (p *Plan) String() string {
	p = p.orEmpty()
	var lines []string
	for _, c := range p.changes {
		lines = append(lines, c.String())
	}
	if len(p.changes) == 0 && len(p.ledgerChanges) > 0 {
		lines = append(lines, "~ the record of ownership")
	}
	for _, c := range p.conflicts {
		lines = append(lines, "! "+c.String())
	}
	for _, w := range p.warnings {
		lines = append(lines, "? "+w.Message)
	}
	if len(lines) == 0 {
		return "no changes"
	}
	return strings.Join(lines, "\n")
}

func (p *Plan) orEmpty() *Plan {
	if p == nil {
		return &Plan{}
	}
	return p
}

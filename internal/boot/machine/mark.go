package machine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/nodemeta"
)

// A mark is a label, an annotation or a taint that a Node has on some path.
type mark struct {
	markID
	standing standing
	// from is where its Node has it from.
	from *sources
}

type markID struct {
	key   nodemeta.Key
	value string
}

// A standing says how sure a mark is. A later one outweighs an earlier.
type standing int

const (
	// certain means that the Node has it on every path.
	certain standing = iota
	// varying means that it has it on some.
	varying
	// doubted means the same, for a reason that a finding gives already.
	doubted
	// faulty means that no Node joins with it.
	faulty
)

func (id markID) String() string {
	switch id.key.Kind {
	case nodemeta.Label:
		return fmt.Sprintf("label %s=%s", id.key.Name, id.value)
	case nodemeta.Taint:
		return "taint " + id.taint().ToString()
	}
	return "annotation " + id.key.Name // Its value may be a secret.
}

func (id markID) taint() *corev1.Taint {
	return &corev1.Taint{Key: id.key.Name, Value: id.value, Effect: id.key.Effect}
}

// marksOf returns the entries of a prediction. Those whose keys are in faultyKeys are faulty.
func (n *Node) marksOf(p Prediction, faultyKeys map[string]bool, from *sources) []mark {
	marks := make([]mark, 0, len(p.Spec.Labels)+len(p.Spec.Annotations)+len(p.Spec.Taints))
	doubtful := map[nodemeta.Key]bool{}
	for _, key := range p.Doubtful {
		doubtful[key] = true
	}
	add := func(key nodemeta.Key, value string) {
		each := mark{markID: markID{key, value}, from: from}
		if len(faultyKeys) > 0 && faultyKeys[key.String()] {
			each.standing = faulty
		} else if n.doubted || doubtful[key] {
			each.standing = doubted
		}
		marks = append(marks, each)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Spec.Labels)) {
		add(nodemeta.Key{Kind: nodemeta.Label, Name: name}, p.Spec.Labels[name])
	}
	for _, name := range slices.Sorted(maps.Keys(p.Spec.Annotations)) {
		add(nodemeta.Key{Kind: nodemeta.Annotation, Name: name}, p.Spec.Annotations[name])
	}
	for _, t := range p.Spec.Taints {
		add(nodemeta.TaintKey(t), t.Value)
	}
	return marks
}

// Specs returns what the Node has on every path, and what it has on only some. If the value of a key
// differs between paths, maybe has the first that was found. Both are empty if the Node fails.
func (n *Judged) Specs() (always, maybe nodemeta.Spec) {
	if n.Verdict == Fails {
		return always, maybe
	}
	always.Labels = map[string]string{}
	seen := map[nodemeta.Key]bool{}
	for _, m := range n.marks {
		spec := &maybe
		if m.standing == certain {
			spec = &always
		}
		if m.standing == faulty || seen[m.key] {
			continue
		}
		seen[m.key] = true
		switch m.key.Kind {
		case nodemeta.Label:
			spec.Labels = withEntry(spec.Labels, m.markID)
		case nodemeta.Annotation:
			spec.Annotations = withEntry(spec.Annotations, m.markID)
		default:
			spec.Taints = append(spec.Taints, *m.taint())
		}
	}
	return always, maybe
}

// DropAnnotations takes the annotations off the Node, for an input whose values may not be shown.
func (n *Judged) DropAnnotations() {
	n.marks = slices.DeleteFunc(slices.Clone(n.marks), func(m mark) bool { return m.key.Kind == nodemeta.Annotation })
}

// Added returns the keys in [Judged.Specs] that its launcher or kubelet adds, sorted.
func (n *Judged) Added() []nodemeta.Key {
	var keys []nodemeta.Key
	for _, m := range n.marks {
		if n.Verdict != Fails && m.standing != faulty && slices.Contains(n.added, m.key) {
			keys = append(keys, m.key)
		}
	}
	slices.SortFunc(keys, nodemeta.Key.Compare)
	return slices.Compact(keys)
}

func withEntry(entries map[string]string, id markID) map[string]string {
	if entries == nil {
		entries = map[string]string{}
	}
	entries[id.key.Name] = id.value
	return entries
}

// noteMarks gives the Node a note for each mark that varies, at the line that has it.
func (n *Judged) noteMarks() {
	for _, m := range n.marks {
		if m.standing == varying && n.Verdict != Fails {
			note := Unresolved(cmp.Or(m.place(), n.Place), "the Node has "+m.String()+" only on some paths", checkOutcome)
			n.Findings = append(n.Findings, note)
		}
	}
}

const checkOutcome = "give the values that the conditions test, or check the file that the machine really gets"

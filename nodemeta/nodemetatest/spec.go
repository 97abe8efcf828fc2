package nodemetatest

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/nodemeta"
)

// Nothing in this file may change what any input gives: corpora depend on it.
// Each entry is decoded from four bytes of its own: shape, prefix, name, value.

const (
	entrySize  = 4
	maxEntries = 64
)

// The shape byte. Bits 0-2 choose the field, bits 3-5 the effect, and when bits
// 6 and 7 are both set the entry takes the prefix and name of the one before.
const (
	shapeLabel      = 0 // to 2
	shapeAnnotation = 3
	shapeTaint      = 4 // to 6
	shapeStartup    = 7
	effectShift     = 3
	sameKey         = 0xc0
)

var effects = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule}

// The first registrable of the prefixes are open to the kubelet of every minor.
const registrable = 11

var prefixes = []string{
	"", "", "", "example.com/", "team-3.example.com/",
	strings.Repeat(strings.Repeat("p", 63)+".", 3) + strings.Repeat("p", 61) + "/", // 253 characters
	// Nearly restricted.
	"node.kubernetes.io/", "pool.kubelet.kubernetes.io/", "node.cluster.x-k8s.io/", "notkubernetes.io/", "kubernetes.io.example.com/",
	// Restricted.
	"node-role.kubernetes.io/", "node-restriction.kubernetes.io/", "kubernetes.io/", "kops.k8s.io/", "notnode.kubernetes.io/",
}

var names = []string{
	"a", "b", "pool", "gpu", "worker", "dedicated", "A", "a.b", "a-b", "a_b", "true", "null", "1", "1.20", "NoSchedule",
	strings.Repeat("n", 63),
}

var values = []string{
	"", "", "", "", "a", "b", "web", "Blue", "a.b-c_d", "NoSchedule", strings.Repeat("v", 63), strings.Repeat("9", 63),
	// YAML would retype these.
	"true", "false", "yes", "No", "on", "y", "null", "0", "010", "0x1F", "1.20", "1e3", "1_000", "2024-01-01",
}

var annotationValues = []string{
	"", "a", "true", "1.20", "a,b=c", " spaced ", "two\nlines\n", `{"json": ["x"]}`, `it's "quoted"`, "$HOME `id` 100% \\", "# key: value", "naïve ™ 日本",
}

// Spec returns the Spec that the bytes stand for. It is always valid.
//
// Every four bytes make one entry, up to 64, so a small change in the bytes is
// a small change in the Spec. The edges come up often: empty values, keys and
// values at their length limits, values that YAML would retype, one key with two
// effects, one key on a label and a taint, and prefixes that are restricted or
// only look so.
func Spec(data []byte) nodemeta.Spec { return decode(data, false) }

// RegistrableSpec is [Spec] less the annotations and restricted labels, so the
// kubelet of every known minor may carry it.
func RegistrableSpec(data []byte) nodemeta.Spec { return decode(data, true) }

func decode(data []byte, onlyRegistrable bool) nodemeta.Spec {
	var s nodemeta.Spec
	var previous [entrySize]byte
	for chunk := range slices.Chunk(data[:min(len(data), maxEntries*entrySize)], entrySize) {
		var entry [entrySize]byte
		copy(entry[:], chunk)
		shape, keyBytes := entry[0], entry
		if shape&sameKey == sameKey {
			keyBytes = previous
		}
		previous = entry
		prefix := int(keyBytes[1]) % len(prefixes)
		key := prefixes[prefix] + pick(names, keyBytes[2], "n")

		switch field := shape % 8; {
		case field >= shapeTaint:
			t := corev1.Taint{Key: key, Value: pick(values, entry[3], "v"), Effect: effects[int(shape>>effectShift%8)%len(effects)]}
			addTaint(&s, t, field == shapeStartup)
		case field == shapeAnnotation && !onlyRegistrable:
			s.Annotations = put(s.Annotations, key, pick(annotationValues, entry[3], "v"))
		case field < shapeAnnotation && (prefix < registrable || !onlyRegistrable):
			s.Labels = put(s.Labels, key, pick(values, entry[3], "v"))
		}
	}
	return s
}

// pick gives most bytes to the pool, and the rest a word of their own.
func pick(pool []string, b byte, stem string) string {
	if b >= 208 {
		return fmt.Sprint(stem, b)
	}
	return pool[int(b)%len(pool)]
}

func put(m map[string]string, key, value string) map[string]string {
	if m == nil {
		m = map[string]string{}
	}
	m[key] = value
	return m
}

// addTaint keeps the first taint of a key and effect.
func addTaint(s *nodemeta.Spec, t corev1.Taint, startup bool) {
	switch same := func(other corev1.Taint) bool { return other.MatchTaint(&t) }; {
	case slices.ContainsFunc(s.Taints, same), slices.ContainsFunc(s.StartupTaints, same):
	case startup:
		s.StartupTaints = append(s.StartupTaints, t)
	default:
		s.Taints = append(s.Taints, t)
	}
}

package nodemetatest

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemark/nodemark/nodemeta"
)

// InvalidSpec returns a Spec with one fault, and that fault in plain words. Use
// it to test that your own validation refuses the Spec.
//
// The first byte chooses the fault, and the rest are a [RegistrableSpec] round
// it. Each fault is one that a kubelet or an API server refuses, and the inputs
// of [Seed] reach them all. This decoding is frozen too.
func InvalidSpec(data []byte) (s nodemeta.Spec, reason string) {
	choice := 0
	if len(data) > 0 {
		choice, data = int(data[0]), data[1:]
	}
	f := faults[choice%len(faults)]
	s = RegistrableSpec(data)
	for key, value := range f.spec.Labels {
		s.Labels = put(s.Labels, key, value)
	}
	bad := f.spec.DeepCopy()
	s.Annotations = bad.Annotations
	s.Taints = append(s.Taints, bad.Taints...)
	s.StartupTaints = append(s.StartupTaints, bad.StartupTaints...)
	return s, f.reason
}

func label(key, value string) nodemeta.Spec {
	return nodemeta.Spec{Labels: map[string]string{key: value}}
}

func taints(list ...corev1.Taint) nodemeta.Spec { return nodemeta.Spec{Taints: list} }

func taint(key, value string, effect corev1.TaintEffect) corev1.Taint {
	return corev1.Taint{Key: key, Value: value, Effect: effect}
}

const noSchedule = corev1.TaintEffectNoSchedule

var faults = []struct {
	reason string
	spec   nodemeta.Spec
}{
	{"a label's key is empty", label("", "v")},
	{"a label's key holds a space", label("bad key", "v")},
	{"a label's key has two slashes", label("example.com/bad/key", "v")},
	{"a label's key has an empty prefix", label("/bad", "v")},
	{"a label's key has an upper-case prefix", label("Example.com/bad", "v")},
	{"a label's name has 64 characters", label(strings.Repeat("n", 64), "v")},
	{"a label's prefix has 254 characters", label(strings.Repeat("p.", 126)+"pp/bad", "v")},
	{"a label's value has 64 characters", label("bad", strings.Repeat("v", 64))},
	{"a label's value holds a slash", label("bad", "a/b")},
	{"a label's value holds a comma, which would start a second label", label("bad", "a,b=c")},
	{"a label's value holds a plus sign", label("bad", "1.2.3+build7")},
	{"a label's value ends in a dash", label("bad", "v-")},
	{"a label's value ends in a line break", label("bad", "v\n")},
	{"a label's value is not ASCII", label("bad", "naïve")},
	{"a label's value is a taint's value and effect", label("bad", "infra:NoSchedule")},
	{"an annotation's key holds a space", nodemeta.Spec{Annotations: map[string]string{"bad key": "v"}}},
	{"the annotations total 262,145 bytes", nodemeta.Spec{Annotations: map[string]string{"a": strings.Repeat("v", 256<<10)}}},
	{"a taint's key is empty", taints(taint("", "v", noSchedule))},
	{"a taint's key holds a colon", taints(taint("bad:key", "", noSchedule))},
	{"a taint's value has 64 characters", taints(taint("bad", strings.Repeat("v", 64), noSchedule))},
	{"a taint's value holds a space", taints(taint("bad", "a b", noSchedule))},
	{"a taint has no effect", taints(taint("bad", "v", ""))},
	{"a taint's effect is spelt NO_SCHEDULE", taints(taint("bad", "v", "NO_SCHEDULE"))},
	{"a taint's effect is in lower case", taints(taint("bad", "v", "noschedule"))},
	{"a taint's effect ends in a dash", taints(taint("bad", "", "NoSchedule-"))},
	{"two taints have one key and effect", taints(taint("bad", "a", noSchedule), taint("bad", "b", noSchedule))},
	{"a taint and a startup taint have one key and effect", nodemeta.Spec{
		Taints: []corev1.Taint{taint("bad", "", noSchedule)}, StartupTaints: []corev1.Taint{taint("bad", "", noSchedule)}}},
	{"a taint has timeAdded", taints(corev1.Taint{Key: "bad", Effect: corev1.TaintEffectNoExecute, TimeAdded: &metav1.Time{Time: time.Unix(1e9, 0)}})},
}

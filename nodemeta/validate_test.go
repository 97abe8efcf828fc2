package nodemeta_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

type pairs = map[string]string

func label(key, value string) nodemeta.Spec { return nodemeta.Spec{Labels: pairs{key: value}} }

func annotation(key, value string) nodemeta.Spec {
	return nodemeta.Spec{Annotations: pairs{key: value}}
}

func taint(key, value string, effect corev1.TaintEffect) nodemeta.Spec {
	return nodemeta.Spec{Taints: []corev1.Taint{{Key: key, Value: value, Effect: effect}}}
}

func TestValidateAccepts(t *testing.T) {
	for _, s := range []nodemeta.Spec{
		{},
		label("a", ""),
		label(strings.Repeat("p", 253)+"/"+strings.Repeat("n", 63), strings.Repeat("v", 63)),
		label("node-role.kubernetes.io/worker", ""),
		label("gpu", "NoSchedule"),
		annotation("Example.COM/note", "any text, even\nlines ™"),
		annotation("a", strings.Repeat("v", 262143)),
		taint("node.kubernetes.io/out-of-service", "nodeshutdown", "NoExecute"),
		{StartupTaints: check.Taints(t, "node.kubernetes.io/not-ready:NoSchedule")},
		{Labels: pairs{"pool": "ci"}, Taints: check.Taints(t, "pool=ci:NoSchedule,pool=ci:NoExecute")},
	} {
		check.Equal(t, nodemeta.Validate(s, nil), nil)
	}
}

func TestValidateRefuses(t *testing.T) {
	const invalid, forbidden = field.ErrorTypeInvalid, field.ErrorTypeForbidden
	for _, tc := range []struct {
		spec nodemeta.Spec
		kind field.ErrorType
		path string
		says string
	}{
		{label("k", "a/b"), invalid, "labels[k]", `"a/b": the value holds the character "/"`},
		{label("k", "$Latest"), invalid, "labels[k]", `character "$"`},
		{label("k", "9 (Example)"), invalid, "labels[k]", `as in "9-Example"`},
		{label("k", "1.2.3+build7"), invalid, "labels[k]", `character "+"`},
		{label("k", "a\u00a0b"), invalid, "labels[k]", `character "\u00a0"`},
		{label("k", strings.Repeat("v", 64)), invalid, "labels[k]", "has 64 characters"},
		{label("k", "-a"), invalid, "labels[k]", `starts with the character "-"`},
		{label("k", "a."), invalid, "labels[k]", `ends with the character "."`},
		{label("k", "a b=c"), invalid, "labels[k]", "commas"},
		{label("k", "{{ id }}"), invalid, "labels[k]", "placeholder"},
		{label("role", "infra:NoSchedule"), invalid, "labels[role]", "looks like a taint"},
		{label("gpu:no_execute", ""), invalid, "labels[gpu:no_execute]", "looks like a taint"},
		{label("", "v"), invalid, "labels[]", "empty"},
		{label("a-", ""), invalid, "labels[a-]", "remove"},
		{label("a=b", ""), invalid, "labels[a=b]", "key: value"},
		{label("a:b", ""), invalid, "labels[a:b]", "with the space"},
		{label("a/b/c", ""), invalid, "labels[a/b/c]", `only one "/"`},
		{label("a/", ""), invalid, "labels[a/]", "no name"},
		{label("a\nb", ""), invalid, `labels["a\nb"]`, `character "\n"`},
		{label("Example.com/a", ""), invalid, "labels[Example.com/a]", `write "example.com"`},
		{label("my_team/a", ""), invalid, "labels[my_team/a]", `character "_"`},
		{label("a..b/c", ""), invalid, "labels[a..b/c]", "each part"},
		{label(strings.Repeat("p", 254)+"/a", ""), invalid, "labels[" + strings.Repeat("p", 254) + "/a]", "254 characters"},
		{label("x.node-restriction.kubernetes.io/seal", ""), forbidden, "labels[x.node-restriction.kubernetes.io/seal]", "record of ownership"},
		{annotation("x/owned-node-metadata", ""), forbidden, "annotations[x/owned-node-metadata]", "record of ownership"},
		{annotation("a b", ""), invalid, "annotations[a b]", `character " "`},
		{annotation("a", "\xff"), invalid, "annotations[a]", "UTF-8"},
		{annotation("a", strings.Repeat("v", 262144)), field.ErrorTypeTooLong, "annotations", "262145 bytes"},
		{taint("a b", "", "NoSchedule"), invalid, "taints[0].key", `character " "`},
		{taint("a", "b c", "NoSchedule"), invalid, "taints[0].value", `character " "`},
		{taint("a", "", ""), field.ErrorTypeRequired, "taints[0].effect", "PreferNoSchedule"},
		{taint("a", "", "NO_EXECUTE"), field.ErrorTypeNotSupported, "taints[0].effect", `did you mean "NoExecute"`},
		{taint("node.kubernetes.io/not-ready", "", "NoSchedule"), forbidden, "taints[0].key", "startupTaints"},
		{nodemeta.Spec{Taints: []corev1.Taint{{Key: "a", Effect: "NoExecute", TimeAdded: &metav1.Time{}}}}, forbidden, "taints[0].timeAdded", "leave it out"},
		{nodemeta.Spec{Taints: check.Taints(t, "a=1:NoSchedule"), StartupTaints: check.Taints(t, "a=2:NoSchedule")}, field.ErrorTypeDuplicate, "startupTaints[0]", "spec.taints[0]"},
	} {
		t.Run(tc.says, func(t *testing.T) {
			errs := nodemeta.Validate(tc.spec, field.NewPath("spec"))
			if len(errs) != 1 {
				t.Fatalf("got %v, want one error", errs)
			}
			check.Equal(t, errs[0].Type, tc.kind)
			check.Equal(t, errs[0].Field, "spec."+tc.path)
			check.Error(t, errs[0], tc.says)
		})
	}
}

func TestValidateOrderIsStable(t *testing.T) {
	s := nodemeta.Spec{Labels: pairs{"c": "!", "a": "!", "b": "!"}}
	for range 20 {
		errs := nodemeta.Validate(s, nil)
		check.Equal(t, errs[0].Field+errs[1].Field+errs[2].Field, "labels[a]labels[b]labels[c]")
	}
}

func TestValidateDoesNotAllocate(t *testing.T) {
	s := nodemeta.Spec{Labels: pairs{}}
	for i := range 50 {
		s.Labels[fmt.Sprintf("team3.example.com/label-%d", i)] = "value"
	}
	check.Equal(t, testing.AllocsPerRun(10, func() { nodemeta.Validate(s, nil) }), 0)
}

// FuzzSyntax holds our verdicts to those of apimachinery.
func FuzzSyntax(f *testing.F) {
	for _, key := range []string{"", "a", "a/b", "A/b", "a/b/c", "a..b/c", "a-.b/c", "a.-b/c", "-a/b", "a_b/c", "/a", "a/", "\u212a", "a\n",
		strings.Repeat("a", 63), strings.Repeat("a", 64), strings.Repeat("a", 253) + "/b", strings.Repeat("a", 254) + "/b"} {
		f.Add(key, "v")
		f.Add("k", key)
	}
	f.Fuzz(func(t *testing.T, key, value string) {
		if strings.HasSuffix(key, "/seal") || strings.HasSuffix(key, "/owned-node-metadata") {
			t.Skip("ours alone to refuse")
		}
		agree := func(kind string, s nodemeta.Spec, want bool) {
			if errs := nodemeta.Validate(s, nil); (len(errs) == 0) != want {
				t.Errorf("%s %q=%q: we say %v, and apimachinery's verdict is %t", kind, key, value, errs, want)
			}
		}
		valid := len(metavalidation.ValidateLabels(pairs{key: value}, nil)) == 0
		agree("label", label(key, value), valid)
		agree("taint", nodemeta.Spec{StartupTaints: taint(key, value, "NoSchedule").Taints}, valid)
		agree("annotation", annotation(key, value), utf8.ValidString(value) && len(apivalidation.ValidateAnnotations(pairs{key: value}, nil)) == 0)
	})
}

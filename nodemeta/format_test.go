package nodemeta_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

func TestFormatLabels(t *testing.T) {
	for _, tc := range []struct {
		labels     map[string]string
		want, says string
	}{
		{labels: nil},
		{labels: map[string]string{"c": "", "a.b": "1", "a": "true", "example.com/A": "x"}, want: "a=true,a.b=1,c=,example.com/A=x"},
		{labels: map[string]string{"node-role.kubernetes.io/worker": ""}, want: "node-role.kubernetes.io/worker="},
		{labels: map[string]string{"a": "1,b=2"}, says: `labels[a]: Invalid value: "1,b=2"`},
		{labels: map[string]string{"a": "1 --v=9"}, says: "labels[a]"},
		{labels: map[string]string{"": "1"}, says: "labels["},
		{labels: map[string]string{"a": "b:NoSchedule"}, says: "looks like a taint"},
	} {
		got, err := nodemeta.FormatLabels(tc.labels)
		check.Equal(t, got, tc.want)
		if tc.says == "" {
			check.NoError(t, err)
		} else {
			check.Error(t, err, tc.says)
			check.Equal(t, nodemeta.Errors(err)[0].Code, nodemeta.Invalid)
		}
	}
}

func TestFormatTaints(t *testing.T) {
	type taints = []corev1.Taint
	for _, tc := range []struct {
		taints     taints
		want, says string
	}{
		{taints: nil},
		{taints: check.Taints(t, "b=1:NoSchedule,b:NoExecute,a:PreferNoSchedule"), want: "a=:PreferNoSchedule,b=:NoExecute,b=1:NoSchedule"},
		{taints: taints{{Key: nodemeta.TaintCloudProviderUninitialized, Effect: "NoSchedule"}}, want: nodemeta.TaintCloudProviderUninitialized + "=:NoSchedule"},
		{taints: taints{{Key: "a"}}, says: "taints[0].effect"},
		{taints: taints{{Key: "a", Value: "1:NoSchedule,b", Effect: "NoSchedule"}}, says: "taints[0].value"},
		{taints: taints{{Key: "a", Effect: "NoSchedule"}, {Key: "a", Value: "1", Effect: "NoSchedule"}}, says: "taints[1]"},
	} {
		before := slices.Clone(tc.taints)
		got, err := nodemeta.FormatTaints(tc.taints)
		check.Equal(t, got, tc.want)
		check.Equal(t, tc.taints, before)
		if tc.says == "" {
			check.NoError(t, err)
		} else {
			check.Error(t, err, tc.says)
		}
	}
}

var formatted = regexp.MustCompile(`^[-A-Za-z0-9_./=:,]*$`)

// FuzzFormat formats any entries. Formatting refuses just what Validate does, and
// parsing gives back what was formatted, with no entry more.
func FuzzFormat(f *testing.F) {
	for _, s := range []string{"", "a", "a,b=c", "a=b", "a:NoSchedule", "a b", `"a"`, "a\n", "NoSchedule", "NoSchedule-", "NoExecute,b:NoSchedule", "{{ a }}"} {
		f.Add("k=1,z=", s, "v", "NoSchedule")
		f.Add("a=1,a.b=2", "k", s, "NoSchedule")
		f.Add("", "k", "v", s)
	}
	f.Fuzz(func(t *testing.T, others, key, value, effect string) {
		labels, taints := map[string]string{key: value}, []corev1.Taint{{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}}
		for item := range strings.SplitSeq(others, ",") {
			if key, value, isPair := strings.Cut(item, "="); isPair {
				labels[key] = value
				taints = append(taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffectNoExecute})
			}
		}
		list, err := nodemeta.FormatLabels(labels)
		check.Equal(t, err == nil, len(nodemeta.Validate(nodemeta.Spec{Labels: labels}, nil)) == 0)
		check.Equal(t, formatted.MatchString(list), true)
		if err == nil {
			parsed, err := nodemeta.ParseLabels(list)
			check.NoError(t, err)
			check.Equal(t, parsed, labels)
			check.Equal(t, strings.Count(list, ",")+1, len(labels))
		}

		list, err = nodemeta.FormatTaints(taints)
		check.Equal(t, err == nil, len(nodemeta.Validate(nodemeta.Spec{StartupTaints: taints}, nil)) == 0)
		check.Equal(t, formatted.MatchString(list), true)
		if err == nil {
			parsed, err := nodemeta.ParseTaints(list)
			check.NoError(t, err)
			slices.SortFunc(taints, func(a, b corev1.Taint) int { return nodemeta.TaintKey(a).Compare(nodemeta.TaintKey(b)) })
			check.Equal(t, parsed, taints)
			check.Equal(t, strings.Count(list, ",")+1, len(taints))
		}
	})
}

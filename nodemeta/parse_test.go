package nodemeta_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

func TestParseLabels(t *testing.T) {
	for _, items := range [][]string{
		{"a=1", "b="}, {"a=1,b"}, {" a = 1 ,, b= ,"}, {"", "a=1,", " ", "b"}, {`"a=1,b="`}, {"'a=1'", "b"}, {"a=1\r\nb=\r\n"},
	} {
		got, err := nodemeta.ParseLabels(items...)
		check.NoError(t, err)
		check.Equal(t, got, pairs{"a": "1", "b": ""})
	}
	for list, says := range (pairs{
		"a=1,a=1":               "given twice",
		"role=infra:NoSchedule": "looks like a taint",
		"a=1 b=2":               "commas",
		"=v":                    "empty",
	}) {
		_, err := nodemeta.ParseLabels(list)
		check.Error(t, err, says)
	}
	_, err := nodemeta.ParseLabels("a=!", "ok=1", "b=?")
	check.Error(t, err, `labels[a]: Invalid value: "!"`, `labels[b]: Invalid value: "?"`)
}

func TestParseTaints(t *testing.T) {
	want := []corev1.Taint{{Key: "gpu", Effect: "NoSchedule"}, {Key: "app", Value: "a", Effect: "NoExecute"}}
	for _, items := range [][]string{
		{"gpu:NoSchedule", "app=a:NoExecute"}, {"gpu=:NoSchedule,app=a:NoExecute"}, {" gpu : NoSchedule ,, app = a:NoExecute,"},
	} {
		got, err := nodemeta.ParseTaints(items...)
		check.NoError(t, err)
		check.Equal(t, got, want)
	}
	for list, says := range map[string][]string{
		"dedicated=ci:NO_SCHEDULE":          {`"NO_SCHEDULE"`, `did you mean "NoSchedule"`},
		"dedicated=ci:noschedule":           {`did you mean "NoSchedule"`},
		"a:PREFER_NO_SCHEDULE":              {`did you mean "PreferNoSchedule"`},
		"a:NoExcute":                        {`did you mean "NoExecute"`},
		"gpu:Maybe":                         {"NoSchedule", "PreferNoSchedule", "NoExecute"},
		"gpu=true":                          {"gpu=true:NoSchedule", "PreferNoSchedule", "NoExecute"},
		"gpu":                               {"gpu:NoSchedule", "PreferNoSchedule", "NoExecute"},
		"gpu:":                              {`"gpu:NoSchedule"`},
		"gpu=NoSchedule":                    {`write "gpu:NoSchedule"`},
		"role:infra:NoSchedule":             {`write "role=infra:NoSchedule"`},
		"a:NoSchedule-":                     {"remove"},
		"a-":                                {"remove"},
		"a:NoSchedule b:NoSchedule":         {"commas"},
		"app=a:NoSchedule,app=b:NoSchedule": {"taints[1]", "Duplicate"},
	} {
		_, err := nodemeta.ParseTaints(list)
		check.Error(t, err, says...)
	}
}

func FuzzParseLists(f *testing.F) {
	for _, seed := range []string{"a=1,b", " a = 1 ,,", "gpu=:NoSchedule,a:NoExecute", "a:b:NoSchedule-", `"a=b"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		if labels, err := nodemeta.ParseLabels(list); err == nil {
			check.Equal(t, nodemeta.Validate(nodemeta.Spec{Labels: labels}, nil), nil)
			again, err := nodemeta.ParseLabels(syntax.JoinLabels(labels))
			check.NoError(t, err)
			check.Equal(t, again, labels)
		}
		if taints, err := nodemeta.ParseTaints(list); err == nil {
			check.Equal(t, nodemeta.Validate(nodemeta.Spec{StartupTaints: taints}, nil), nil)
			check.Equal(t, check.Taints(t, syntax.JoinTaints(taints...)), taints)
		}
	})
}

package kubeletargs_test

import (
	"fmt"
	"strings"
	"testing"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	cliflag "k8s.io/component-base/cli/flag"

	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/version"
)

type (
	invocation = kubeletargs.Invocation
	pairs      = map[string]string
)

const header = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"

var (
	v134  = version.MustParse("1.34")
	alpha = pairs{"KUBELET_CONFIG_DROPIN_DIR_ALPHA": ""}
)

func args(words ...string) invocation { return invocation{Args: words} }

func config(fields string) invocation { return invocation{Config: []byte(header + fields)} }

// tainted returns a config with one taint.
func tainted(key string) []byte {
	return []byte(header + "registerWithTaints:\n  - key: " + key + "\n    effect: NoSchedule\n")
}

func TestPredictLosses(t *testing.T) {
	for _, tc := range []struct {
		minor string
		in    invocation
		want  string
	}{
		{"1.34", args("--register-with-taints=a:NoSchedule", "--register-with-taints=b:NoSchedule"),
			"taint a=:NoSchedule in --register-with-taints is lost: the second --register-with-taints replaces the first"},
		{"1.34", args("--register-with-taints=", "--register-with-taints=a:NoSchedule", "--register-with-taints="), "the one before it"},
		{"1.34", invocation{Args: []string{"--register-with-taints=b:NoSchedule"}, Config: tainted("a")}, "in config:4 is lost: --register-with-taints hides"},
		{"1.22", invocation{Config: tainted("a")}, "a 1.22 kubelet ignores registerWithTaints"},
		{"1.34", invocation{Config: tainted("a"), DropIns: map[string][]byte{"1.conf": tainted("b")}}, "at drop-in 1.conf:3 replaces"},
		{"1.34", invocation{DropIns: map[string][]byte{"1.yaml": tainted("a"), "README": []byte("[")}}, "does not end in .conf"},
		{"1.28", invocation{Config: tainted("a"), DropIns: map[string][]byte{"1.conf": tainted("b")}, Env: alpha}, "replaces the whole list"},
		{"1.34", args("--node-labels=a=1", "--node-labels=a=2"), "label a=1 in --node-labels is lost: the later a=2"},
		{"1.34", args("--register-with-taints=a:NoSchedule-"), `ends in "-"`},
		{"1.34", config("nodeLabels: {a: b}"), "no field for labels"},
		{"1.34", config("RegisterWithTaints: [{key: a, effect: NoSchedule}]"), "is spelt"},
		{"1.34", config("---\nregisterWithTaints: [{key: a, effect: NoSchedule}]"), "first document"},
		{"1.34", config("registerWithTaints: [{key: a, Value: v, effect: NoSchedule}]"), `ignores the field "Value"`},
	} {
		t.Run(tc.want, func(t *testing.T) {
			got, err := kubeletargs.Predict(tc.in, version.MustParse(tc.minor))
			check.NoError(t, err)
			check.Equal(t, len(got.Lost), 1)
			check.Contains(t, fmt.Sprint(got.Lost), tc.want)
		})
	}
}

func TestPredictHiddenButRepeatedIsNotLost(t *testing.T) {
	got, err := kubeletargs.Predict(invocation{Args: []string{"--register-with-taints=a:NoSchedule", "--node-labels=a=1,a=1"}, Config: tainted("a")}, v134)
	check.NoError(t, err)
	check.Equal(t, got.Lost, nil)
}

func TestPredictSaysWhy(t *testing.T) {
	for _, tc := range []struct {
		minor string
		in    invocation
		want  string
	}{
		{"1.24", args("--node-labels=a=b c"), "the API server refuses"},
		{"1.25", args("--node-labels=a=b c"), "will not start"},
		{"1.34", args(`--node-labels="a=b"`), "literal quotes"},
		{"1.34", args(`--register-with-taints="a:NoSchedule"`), "literal quotes"},
		{"1.34", args("--register-with-taints=a:NoSchedule,"), "trailing comma"},
		{"1.34", args("--register-with-taints=a:NoSchedule, b:NoSchedule"), "white space"},
		{"1.34", args("--register-with-taints=a:NO_SCHEDULE"), `did you mean "NoSchedule"`},
		{"1.16", args("--node-labels=topology.kubernetes.io/zone=a"), "a 1.16 kubelet will not start"},
		{"1.28", invocation{DropIns: map[string][]byte{"1.conf": tainted("a")}}, "KUBELET_CONFIG_DROPIN_DIR_ALPHA"},
		{"1.27", args("--config-dir", "/d"), "has no drop-ins"},
		{"1.34", config("registerWithTaints: a:NoSchedule"), "config:3: a kubelet will not start unless"},
		{"1.34", config("a: [\n"), "not YAML"},
		{"1.34", args("kubelet"), "program's name"},
		{"1.34", args("--x=" + strings.Repeat("x", 128<<10-4)), "131072 bytes"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			_, err := kubeletargs.Predict(tc.in, version.MustParse(tc.minor))
			check.Error(t, err, tc.want)
		})
	}
}

func TestPredictUnresolved(t *testing.T) {
	in := invocation{Templated: true, Args: []string{
		"--config", "/k.yaml", "--config-dir=/d", "{{ extra }}", "--register-node", `--node-labels=id=1,a=b,id={{ f("x,y") }},{{ more }}`}}
	got, err := kubeletargs.Predict(in, v134)
	check.NoError(t, err)
	check.Equal(t, got.Spec.Labels, pairs{"a": "b"})
	check.Equal(t, got.Unresolved, []string{`id={{ f("x,y") }}`, "{{ more }}", "--config=/k.yaml", "--config-dir=/d"})

	_, err = kubeletargs.Predict(invocation{Templated: true, Args: []string{"--node-labels=node-role.kubernetes.io/a={{ x }}"}}, v134)
	check.Error(t, err, "will not start")
	_, err = kubeletargs.Predict(args("--node-labels=id={{ x }}"), v134)
	check.Error(t, err, "was not filled in")
}

// FuzzLabelsFlag holds Predict to the parser behind --node-labels.
func FuzzLabelsFlag(f *testing.F) {
	f.Add(" a = 1 ,,b,", "a=2=3")
	f.Add("a=b, ,c", "")
	f.Add("a=!", "a=1")
	f.Fuzz(func(t *testing.T, first, second string) {
		want := cliflag.ConfigurationMap{}
		check.NoError(t, want.Set(first))
		check.NoError(t, want.Set(second))
		joins := len(metavalidation.ValidateLabels(want, nil)) == 0 && max(len(first), len(second)) < 100_000
		for key := range want {
			joins = joins && !keys.RestrictedLabel(key)
		}
		got, err := kubeletargs.Predict(args("--node-labels="+first, "--node_labels", second), v134)
		if check.Equal(t, err == nil, joins); err == nil {
			check.Equal(t, got.Spec.Labels, want)
		}
	})
}

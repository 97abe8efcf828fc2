package kubeletargs_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

var gate = corev1.Taint{Key: "example.com/gate", Effect: "NoSchedule"}

func TestRender(t *testing.T) {
	type (
		codes   = []nodemeta.WarningCode
		dropIns = map[string][]byte
	)
	const (
		cloud   = "node.cloudprovider.kubernetes.io/uninitialized"
		shadow  = kubeletargs.ShadowedInBase
		both    = "registerWithTaints:\n  - key: a\n    effect: NoSchedule\n  - key: b\n    effect: NoSchedule\n"
		taintsA = "--register-with-taints=a=:NoSchedule"
	)
	for _, tc := range []struct {
		name, minor, source string
		base, want          invocation
		warnings            codes
	}{
		{"nothing", "1.34", "", invocation{}, invocation{}, nil},
		{"flags", "1.34", "labels: b=2,a,node.kubernetes.io/pool=blue\ntaints: z=1:NoSchedule\nstartupTaints: gpu:NoExecute", invocation{},
			args("--node-labels=a=,b=2,node.kubernetes.io/pool=blue", "--register-with-taints=gpu=:NoExecute,z=1:NoSchedule"), nil},
		{"other flags stay", "1.34", "labels: a=new,c", args("--cloud-provider=external", "--node_labels", "a=1,b=1", "--v", "2", "--node-labels=d", "--"),
			args("--cloud-provider=external", "--node-labels=a=new,b=1,c=,d=", "--v", "2", "--"), nil},
		{"before a closing dash", "1.34", "labels: a", args("--v=2", "--"), args("--v=2", "--node-labels=a=", "--"), nil},
		{"removals reach the base", "1.34", "remove: {labels: a, taints: a}", args("--node-labels=a=1", taintsA), invocation{}, nil},
		{"two taint flags", "1.34", "", args(taintsA, "--register-with-taints=b:NoSchedule"), args(taintsA + ",b=:NoSchedule"), codes{shadow}},
		{"label twice", "1.34", "", args("--node-labels=a=1,a=2"), args("--node-labels=a=2"), codes{shadow}},
		{"flag over config", "1.34", "", invocation{Args: []string{taintsA}, Config: tainted("b")}, config(both), codes{shadow}},
		{"empty config", "1.23", "taints: a:NoSchedule", invocation{Config: []byte{}}, invocation{Config: tainted("a")}, nil},
		{"no taints, no field", "1.34", "labels: a", invocation{Config: []byte("# mine\n")},
			invocation{Args: []string{"--node-labels=a="}, Config: []byte("# mine\n" + header)}, nil},
		{"config is not read yet", "1.22", "taints: b:NoSchedule", invocation{Config: tainted("a")},
			invocation{Args: []string{taintsA + ",b=:NoSchedule"}, Config: []byte(header)}, codes{shadow}},
		{"last drop-in", "1.30", "taints: b:NoSchedule",
			invocation{Config: tainted("a"), DropIns: dropIns{"10.conf": []byte(header), "9.conf": nil, "z.txt": []byte("notes")}},
			invocation{Config: []byte(header), DropIns: dropIns{"10.conf": []byte(header), "9.conf": []byte(header + both), "z.txt": []byte("notes")}}, nil},
		{"never a drop-in on 1.28", "1.28", "taints: a:NoSchedule", invocation{DropIns: dropIns{"1.conf": []byte(header)}, Env: alpha},
			invocation{Args: []string{taintsA}, DropIns: dropIns{"1.conf": []byte(header)}, Env: alpha}, nil},
		{"nodeLabels", "1.34", "", config("nodeLabels: {a: b}\n"), invocation{Args: []string{"--node-labels=a=b"}, Config: []byte(header)}, codes{shadow}},
		{"cloud taint once", "1.34", "startupTaints: " + cloud + "=x:NoSchedule", args("--cloud-provider", "external"), args("--cloud-provider", "external"), codes{kubeletargs.OverwrittenKey}},
		{"placeholders", "1.34", "labels: b=1\nremove: {labels: c}",
			invocation{Templated: true, Args: []string{"--node-labels=z={{ f(1, 2) }}, b={{ x }},c={{ x }},{{ all }}"}},
			invocation{Templated: true, Args: []string{"--node-labels={{ all }},b=1,z={{ f(1, 2) }}"}}, nil},
		{"unseen config", "1.34", "taints: a:NoSchedule", args("--config=/k"), args("--config=/k", taintsA), codes{kubeletargs.UnseenConfig}},
		{"newer minor", "1.99", "", invocation{}, invocation{}, codes{kubeletargs.NewerMinor}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, err := kubeletargs.Render(tc.base, check.Merged(t, tc.source), version.MustParse(tc.minor), kubeletargs.Options{})
			check.NoError(t, err)
			check.Equal(t, got.Invocation, tc.want)
			check.Warnings(t, got.Warnings, tc.warnings...)
		})
	}
}

func TestRenderWarnsAboutKeys(t *testing.T) {
	for key, firstMinor := range (pairs{
		"beta.kubernetes.io/os": "1.16", "beta.kubernetes.io/arch": "1.16", "beta.kubernetes.io/instance-type": "1.17",
		"failure-domain.beta.kubernetes.io/zone": "1.17", "failure-domain.beta.kubernetes.io/region": "1.17",
		"node-role.kubernetes.io/master": "1.20", "kubernetes.io/os": "1.23", "kubernetes.io/arch": "1.23",
	}) {
		for _, v := range version.Known() {
			got, err := kubeletargs.Render(invocation{}, check.Merged(t, "labels: "+key), v, kubeletargs.Options{Defer: true})
			check.NoError(t, err)
			if warns := v.Compare(version.MustParse(firstMinor)) >= 0; warns != (len(got.Warnings) == 1) {
				t.Errorf("%s on %s: warnings are %q", key, v, got.Warnings)
			}
		}
	}
}

func TestRenderDefers(t *testing.T) {
	m := check.Merged(t, "labels:\n  node-role.kubernetes.io/worker:\n  kops.k8s.io/group: a\n  example.com/pool: a\nannotations: {note: x}\ntaints: z:NoSchedule")
	_, err := kubeletargs.Render(invocation{}, m, v134, kubeletargs.Options{})
	check.Error(t, err, "a.yaml:2: labels[node-role.kubernetes.io/worker]: Forbidden: a 1.34 kubelet will not start with this label; apply it to the Node", "a.yaml:3:", "a.yaml:5:")

	o := kubeletargs.Options{Defer: true, Gate: gate}
	got, err := kubeletargs.Render(invocation{}, m, v134, o)
	check.NoError(t, err)
	check.Equal(t, got, &kubeletargs.Result{
		Invocation: args("--node-labels=example.com/pool=a", "--register-with-taints=example.com/gate=:NoSchedule,z=:NoSchedule"),
		Labels:     pairs{"example.com/pool": "a"},
		Taints:     check.Taints(t, "example.com/gate:NoSchedule,z:NoSchedule"),
		Deferred:   nodemeta.Spec{Labels: pairs{"node-role.kubernetes.io/worker": "", "kops.k8s.io/group": "a"}, Annotations: pairs{"note": "x"}},
	})

	got, err = kubeletargs.Render(invocation{}, check.Merged(t, "labels: a"), v134, o)
	check.NoError(t, err)
	check.Equal(t, got.Args, []string{"--node-labels=a="})

	got, err = kubeletargs.Render(invocation{}, check.Merged(t), v134, kubeletargs.Options{Defer: true, Gate: gate, AlwaysGate: true})
	check.NoError(t, err)
	check.Equal(t, got.Args, []string{"--register-with-taints=example.com/gate=:NoSchedule"})

	got, err = kubeletargs.Render(args("--node-labels=kops.k8s.io/old=1"), check.Merged(t), v134, o)
	check.NoError(t, err)
	check.Warnings(t, got.Warnings, kubeletargs.DeferredFromBase)
}

func TestRenderRefuses(t *testing.T) {
	m := check.Merged(t, "taints: a:NoSchedule")
	for _, tc := range []struct {
		base    invocation
		m       *nodemeta.Merged
		minor   version.Minor
		options kubeletargs.Options
		says    []string
	}{
		{m: nil, minor: v134, says: []string{"nil or zero"}},
		{m: m, minor: v134, options: kubeletargs.Options{AlwaysGate: true}, says: []string{"give its taint"}},
		{m: m, minor: v134, options: kubeletargs.Options{Gate: gate}, says: []string{"nothing may be deferred"}},
		{m: m, minor: v134, options: kubeletargs.Options{Defer: true, Gate: m.Spec().Taints[0]}, says: []string{"also the gate"}},
		{m: m, minor: v134, options: kubeletargs.Options{Defer: true, Gate: corev1.Taint{Key: "g"}}, says: []string{"gate.effect"}},
		{base: args("--node-labels=a=!"), m: check.Merged(t, "annotations: {a: b c}"), minor: v134, says: []string{"base --node-labels", "annotations[a]: Forbidden"}},
		{base: invocation{DropIns: map[string][]byte{"1.conf": nil}}, m: m, minor: version.MustParse("1.25"), says: []string{"has no drop-ins"}},
		{base: invocation{Config: []byte("maxPods: 1")}, m: m, minor: v134, says: []string{"apiVersion"}},
		{base: config("registerWithTaints: &t []\nother: *t"), m: m, minor: v134, says: []string{"config:3", "anchor"}},
		{base: args("--register-node=false"), m: m, minor: v134, says: []string{"not to register"}},
		{base: invocation{Templated: true, Args: []string{"--node-labels=k8s.io/a={{ x }}"}}, m: m, minor: v134, options: kubeletargs.Options{Defer: true}, says: []string{"cannot be deferred"}},
		{m: check.MergedSpec(t, manyLabels(5000)), minor: v134, says: []string{"--node-labels", "128 KiB"}},
	} {
		got, err := kubeletargs.Render(tc.base, tc.m, tc.minor, tc.options)
		check.Error(t, err, tc.says...)
		check.Equal(t, got, nil)
	}
}

func TestRenderIsStable(t *testing.T) {
	spec, seen := manyLabels(30), map[string]bool{}
	for range 100 {
		got, err := kubeletargs.Render(config(""), check.MergedSpec(t, spec), v134, kubeletargs.Options{})
		check.NoError(t, err)
		seen[fmt.Sprintf("%s %s", got.Args, got.Config)] = true
	}
	check.Equal(t, len(seen), 1)
	check.Equal(t, strings.Contains(strings.ToLower(fmt.Sprint(seen)), "taint"), false)
}

func TestTaintsInAConfigAreBounded(t *testing.T) {
	var s nodemeta.Spec
	for i := range 10_001 {
		s.Taints = append(s.Taints, corev1.Taint{Key: fmt.Sprint("k", i), Value: "v", Effect: corev1.TaintEffectNoSchedule})
	}
	_, err := kubeletargs.Render(config(""), check.MergedSpec(t, s), v134, kubeletargs.Options{})
	check.Error(t, err, "config: 10001 taints are more than the limit of 10000")

	s.Taints = s.Taints[1:]
	r, err := kubeletargs.Render(config(""), check.MergedSpec(t, s), v134, kubeletargs.Options{})
	check.NoError(t, err)
	check.Equal(t, strings.Count(string(r.Config), "- key: "), 10_000)
}

func TestReportsAreBounded(t *testing.T) {
	restricted := nodemeta.Spec{Labels: map[string]string{}}
	for i := range 3000 {
		restricted.Labels[fmt.Sprint("k8s.io/", i)] = ""
	}
	bad := config("registerWithTaints:\n" + strings.Repeat("- key: a\n", 3000))
	_, renderErr := kubeletargs.Render(invocation{}, check.MergedSpec(t, restricted), v134, kubeletargs.Options{})
	_, baseErr := kubeletargs.Render(bad, check.Merged(t, "{}"), v134, kubeletargs.Options{})
	_, predictErr := kubeletargs.Predict(bad, v134)
	for _, err := range []error{renderErr, baseErr, predictErr} {
		check.Error(t, err, "stopped after 1000 faults")
		check.Equal(t, len(nodemeta.Errors(err)), 1001)
	}
}

// A drop-in is decoded strictly, so an item that stays must not keep a key twice.
func TestRenderMendsATaintThatHasAKeyTwice(t *testing.T) {
	const head = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nregisterWithTaints:\n"
	v := version.MustParse("1.34")
	for _, item := range []string{
		"- {<<: {effect: NoExecute}, key: a, effect: NoSchedule}\n",
		"- <<: {effect: NoExecute}\n  key: a\n  effect: NoSchedule\n",
		"- {<<: [{effect: NoSchedule}, {effect: NoExecute}], key: a}\n",
		"- {<<: {<<: {effect: NoExecute}, effect: NoSchedule}, key: a}\n",
		"- {key: a, effect: NoExecute, effect: NoSchedule}\n",
	} {
		base := kubeletargs.Invocation{DropIns: map[string][]byte{"a.conf": []byte(head + item)}}
		result, err := kubeletargs.Render(base, check.Merged(t, "labels: b"), v, kubeletargs.Options{})
		check.NoError(t, err)
		node, err := kubeletargs.Predict(result.Invocation, v)
		check.NoError(t, err)
		check.Equal(t, node.Spec.Taints, check.Taints(t, "a:NoSchedule"))
	}
}

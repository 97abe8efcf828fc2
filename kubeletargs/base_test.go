package kubeletargs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

func templated(in invocation) invocation {
	in.Templated = true
	return in
}

func TestOddFlagsAreRefused(t *testing.T) {
	for says, in := range map[string]invocation{
		`"--hostname-override": a kubelet will not start with a flag that lacks its value`: args("--v=2", "--hostname-override"),
		`"-v": a kubelet will not start with a flag that lacks its value`:                  args("-v"),
		`"--node-lables=a=b": a kubelet has no such flag`:                                  args("--node-lables=a=b"),
		"did you mean --node-labels?":                                                      args("--node-label", "a=b"),
		"did you mean --register-with-taints?":                                             args("--register-with-taint=a:NoSchedule"),
		`"false": a kubelet will not start with a word that belongs to no flag`:            args("--fail-swap-on", "false"),
		"write true or false":                                                              args("--register-node=banana"),
		"limit of 262144 labels and taints":                                                args("--node-labels=" + strings.Repeat("a,", 1<<18)),
	} {
		_, err := kubeletargs.Predict(in, v134)
		check.Error(t, err, says)
		_, err = kubeletargs.Render(in, check.Merged(t, "labels: a"), v134, kubeletargs.Options{})
		check.Error(t, err, says)
	}
	_, err := kubeletargs.Predict(args("--from-a-later-minor", "x", "--node-taints=a"), v134)
	check.NoError(t, err)
}

func TestAFlagWithoutAValueSwallowsOurs(t *testing.T) {
	in := args("--provider-id", "--node-labels=a=b")
	got, err := kubeletargs.Predict(in, v134)
	check.NoError(t, err)
	check.Equal(t, got.Spec.Labels, nil)
	check.Contains(t, fmt.Sprint(got.Lost), "label a=b in --node-labels is lost: the flag --provider-id before it has no value")

	_, err = kubeletargs.Render(in, check.Merged(t, "labels: c"), v134, kubeletargs.Options{})
	check.Error(t, err, `base args[0] "--provider-id"`, "give it a value")
}

func TestRenderOverOddBases(t *testing.T) {
	const (
		old, none = "--register-with-taints=old:NoSchedule", "--register-with-taints="
		empty     = header + "registerWithTaints: []\n"
		cloud     = "--register-with-taints=node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule"
		worker    = "node-role.kubernetes.io/worker"
		json      = "---\n{\n  \"apiVersion\": \"kubelet.config.k8s.io/v1beta1\",\n  \"kind\": \"KubeletConfiguration\""
	)
	type (
		options = kubeletargs.Options
		codes   = []nodemeta.WarningCode
		dropIns = map[string][]byte
	)
	shadow := codes{kubeletargs.ShadowedInBase}
	for _, tc := range []struct {
		name, source string
		options      options
		base, want   invocation
		warnings     codes
	}{
		{"cleared by a flag", "taints: a:NoSchedule", options{}, args(old, none), args("--register-with-taints=a=:NoSchedule"), nil},
		{"a config cleared by a flag", "", options{}, invocation{Args: []string{none}, Config: tainted("old")}, config(""), nil},
		{"cleared by a drop-in", "", options{}, invocation{Config: tainted("old"), DropIns: dropIns{"1.conf": []byte(empty)}},
			invocation{Config: []byte(header), DropIns: dropIns{"1.conf": []byte(header)}}, nil},
		{"listed after the clearing", "", options{}, args(old, none, "--register-with-taints=a:NoSchedule"), args("--register-with-taints=a=:NoSchedule"), nil},
		{"an unseen config stays cleared", "", options{}, args("--config=/k", old, none), args("--config=/k", none), codes{kubeletargs.UnseenConfig}},
		{"an empty field clears no ignored one", "", options{}, config("registerWithTaints: []\nRegisterWithTaints: [{key: a, effect: NoSchedule}]\n"), invocation{Config: tainted("a")}, shadow},
		{"a marker, then JSON", "taints: a:NoSchedule", options{}, invocation{Config: []byte(json + "\n}\n")},
			invocation{Config: []byte(json + ",\n  \"registerWithTaints\": [\n    {\n      \"key\": \"a\",\n      \"effect\": \"NoSchedule\"\n    }\n  ]\n}\n")}, nil},
		{"a merge key wins", "", options{}, config("registerWithTaints: [{key: a, effect: NoExecute, <<: {effect: NoSchedule}}]\n"),
			config("registerWithTaints: [{key: a, effect: NoSchedule}]\n"), nil},

		{"keep what is registered", "labels: c", options{KeepRegistered: true},
			invocation{Args: []string{"--node-labels=a=1", "--register-with-taints=a:NoSchedule"}, Config: append(tainted("old"), "nodeLabels: [b=2]\n"...)},
			invocation{Args: []string{"--node-labels=a=1,c="}, Config: tainted("a")}, append(shadow, shadow...)},
		{"a distribution's label", "labels: " + worker, options{AllowLabels: []string{"a", worker}}, invocation{}, args("--node-labels=" + worker + "="), nil},
		{"the cloud taint twice", "", options{}, args("--cloud-provider=external", cloud), args("--cloud-provider=external"), codes{kubeletargs.OverwrittenKey}},
		{"the cloud taint on Windows", "", options{Windows: true}, args("--cloud-provider=external", cloud), args("--cloud-provider=external", cloud), nil},
		{"for the sync alone", "syncOnly: true\nlabels: a=2\nremove: {labels: b}", options{Defer: true, Gate: gate},
			args("--node-labels=a=1,b=1"), args("--node-labels=a=1,b=1", "--register-with-taints=example.com/gate=:NoSchedule"), nil},

		{"variables in labels", "labels: a=c", options{Templated: true}, args("--node-labels=zone=${ZONE},a=b,h=%H,i=$(cut -d, -f1 x),$MORE"),
			templated(args("--node-labels=$MORE,a=c,h=%H,i=$(cut -d, -f1 x),zone=${ZONE}")), nil},
		{"a placeholder in a taint flag stays in one", "taints: a:NoSchedule", options{},
			templated(invocation{Args: []string{"--register-with-taints=pool={{ .p }}:NoSchedule"}, Config: []byte(header)}),
			templated(invocation{Args: []string{"--register-with-taints=a=:NoSchedule,pool={{ .p }}:NoSchedule"}, Config: []byte(header)}), nil},
		{"a placeholder for whole taints", "taints: a:NoSchedule", options{}, templated(args("--register-with-taints=${T:-b=c:NoSchedule}")),
			templated(args("--register-with-taints=${T:-b=c:NoSchedule},a=:NoSchedule")), codes{kubeletargs.OpaqueTaints}},
		{"a source overrides a placeholder", "taints: a=1:NoSchedule", options{}, templated(args("--register-with-taints=a=$A:NoSchedule")),
			templated(args("--register-with-taints=a=1:NoSchedule")), nil},
		{"a placeholder in a config stays in it", "taints: a:NoSchedule", options{}, templated(config("registerWithTaints:\n- {key: b, value: {{ x }}, effect: NoSchedule}\n")),
			templated(config("registerWithTaints:\n- {key: a, effect: NoSchedule}\n- {key: b, value: {{ x }}, effect: NoSchedule}\n")), nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			m := check.Merged(t, tc.source)
			got, err := kubeletargs.Render(tc.base, m, v134, tc.options)
			check.NoError(t, err)
			check.Equal(t, string(got.Config), string(tc.want.Config))
			tc.want.AllowLabels, tc.want.Windows = tc.options.AllowLabels, tc.options.Windows
			check.Equal(t, got.Invocation, tc.want)
			check.Warnings(t, got.Warnings, tc.warnings...)

			node, err := kubeletargs.Predict(got.Invocation, v134)
			check.NoError(t, err)
			check.Equal(t, node.Spec.Labels, got.Labels)
			again, err := kubeletargs.Render(got.Invocation, m, v134, tc.options)
			check.NoError(t, err)
			check.Equal(t, again.Invocation, got.Invocation)
		})
	}
}

func TestRenderKeepsWhatNullFailsToClear(t *testing.T) {
	base := invocation{Config: tainted("a"), DropIns: map[string][]byte{"1.conf": []byte(header + "registerWithTaints: null\n")}}
	for minor, want := range map[string]string{"1.30": "a:NoSchedule", "1.34": ""} {
		got, err := kubeletargs.Render(base, check.Merged(t), version.MustParse(minor), kubeletargs.Options{})
		check.NoError(t, err)
		check.Equal(t, got.Taints, check.Taints(t, want))
	}
}

func TestRenderNamesTheLineOfTheBase(t *testing.T) {
	_, err := kubeletargs.Render(config("nodeLabels:\n  a: b\n  k8s.io/c: d\n"), check.Merged(t), v134, kubeletargs.Options{})
	check.Error(t, err, "base config:5: labels[k8s.io/c]: Forbidden")

	got, err := kubeletargs.Render(config("nodeLabels:\n  beta.kubernetes.io/os: d\n"), check.Merged(t), v134, kubeletargs.Options{})
	check.NoError(t, err)
	check.Warnings(t, got.Warnings, kubeletargs.ShadowedInBase, kubeletargs.DeprecatedKey)
	for _, w := range got.Warnings {
		check.Equal(t, w.Source+" "+w.Message[:14], "base base config:4:")
	}

	_, err = kubeletargs.Render(invocation{}, check.Merged(t, "syncOnly: true"), v134, kubeletargs.Options{})
	check.Error(t, err, "for the sync alone", "once that has joined")
	_, err = kubeletargs.Render(templated(config("{{ more }}\n")), check.Merged(t, "taints: a:NoSchedule"), v134, kubeletargs.Options{})
	check.Error(t, err, "base config:3: this placeholder may stand for a list of taints")
}

func TestImportTellsBootTaints(t *testing.T) {
	got, err := kubeletargs.Import("a.yaml", args("--register-with-taints=karpenter.sh/unregistered:NoExecute,a:NoSchedule"))
	check.NoError(t, err)
	check.Equal(t, got, check.Sources(t, "taints: a:NoSchedule\nstartupTaints: karpenter.sh/unregistered:NoExecute")[0])
}

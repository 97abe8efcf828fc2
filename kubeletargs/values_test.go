package kubeletargs_test

import (
	"fmt"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodemetatest"
	"github.com/nodemark/nodemark/version"
)

func TestRenderMap(t *testing.T) {
	want := nodemeta.Spec{Labels: pairs{"a": "1"}, Taints: check.Taints(t, "t:NoSchedule")}
	for _, tc := range []struct {
		flags, want pairs
		says        string
	}{
		{flags: nil, want: pairs{"node-labels": "a=1", "register-with-taints": "t=:NoSchedule"}},
		{flags: pairs{"--v": "2", "--x": "a b"}, want: pairs{"--v": "2", "--x": "a b", "--node-labels": "a=1", "--register-with-taints": "t=:NoSchedule"}},
		{flags: pairs{"node_labels": "b=2", "node-labels": "c=3"}, want: pairs{"node-labels": "a=1,b=2,c=3", "register-with-taints": "t=:NoSchedule"}},
		{flags: pairs{"node-labels": "b=!"}, says: "base node-labels: labels[b]"},
		{flags: pairs{"max-pods": "58 --register-with-taints=x:NoSchedule"}, says: "--max-pods: --register-with-taints is a part of this flag's value"},
		{flags: pairs{"register-node": "false"}, says: "not to register"},
	} {
		before := maps.Clone(tc.flags)
		got, _, err := kubeletargs.RenderMap(tc.flags, want, version.Minor{}, kubeletargs.Options{})
		check.Equal(t, got, tc.want)
		check.Equal(t, tc.flags, before)
		if tc.says != "" {
			check.Error(t, err, tc.says)
		}
	}
}

func TestSeveralFlagsInOneArgumentAreNotLostSilently(t *testing.T) {
	for _, word := range []string{"--max-pods=58 --register-with-taints=x:NoSchedule", "--max-pods=58\t--register-with-taints x:NoSchedule"} {
		_, err := kubeletargs.Render(args(word), nodemeta.Spec{}, v134, kubeletargs.Options{})
		check.Error(t, err, "--register-with-taints is a part of this flag's value", "a word of its own")
		predicted, err := kubeletargs.Predict(args(word), v134)
		check.NoError(t, err)
		check.Contains(t, fmt.Sprint(predicted.Lost), "taint x=:NoSchedule")
	}
	_, err := kubeletargs.Render(args("--register-with-taints x:NoSchedule"), nodemeta.Spec{}, v134, kubeletargs.Options{})
	check.Error(t, err, "white space in its name")
}

func TestRenderTakesWhateverIsWanted(t *testing.T) {
	spec := nodemeta.Spec{Labels: pairs{"a": "1"}}
	source := nodemeta.Source{Name: "pool", Spec: spec}
	for _, want := range []nodemeta.Wanted{spec, &spec, source, &source, check.MergedSpec(t, spec)} {
		got, err := kubeletargs.Render(invocation{}, want, v134, kubeletargs.Options{})
		check.NoError(t, err)
		check.Equal(t, got.Args, []string{"--node-labels=a=1"})
	}
	for _, want := range []nodemeta.Wanted{nil, (*nodemeta.Spec)(nil), (*nodemeta.Source)(nil), (*nodemeta.Merged)(nil)} {
		_, err := kubeletargs.Render(invocation{}, want, v134, kubeletargs.Options{})
		check.Error(t, err, "nil or zero")
	}

	cloud := corev1.Taint{Key: nodemeta.TaintCloudProviderUninitialized, Value: "true", Effect: corev1.TaintEffectNoSchedule}
	got, err := kubeletargs.Render(invocation{}, nodemeta.Spec{Taints: []corev1.Taint{cloud}}, v134, kubeletargs.Options{})
	check.NoError(t, err)
	check.Equal(t, got.Taints, []corev1.Taint{cloud})
	_, err = kubeletargs.Render(invocation{}, nodemeta.Spec{Taints: []corev1.Taint{cloud, {Key: "t"}}}, v134, kubeletargs.Options{})
	check.Error(t, err, "taints[1].effect")
}

func TestNoMinorStandsForTheSupportedOnes(t *testing.T) {
	want := check.Merged(t, "labels: topology.kubernetes.io/zone=a\ntaints: t:NoSchedule")
	got, err := kubeletargs.Render(invocation{Config: tainted("old")}, want, version.Minor{}, kubeletargs.Options{})
	check.NoError(t, err)
	predicted, err := kubeletargs.Predict(got.Invocation, version.Minor{})
	check.NoError(t, err)
	check.Equal(t, len(predicted.Spec.Taints), 2)
	for _, v := range version.Supported() {
		nodemetatest.AssertRegisters(t, got.Invocation, v, predicted.Spec)
	}
}

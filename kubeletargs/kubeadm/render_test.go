package kubeadm_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/version"
)

type registration = kubeadm.NodeRegistration

var v134 = version.MustParse("1.34")

func args(pairs ...string) (list []kubeadm.Arg) {
	for i := 0; i < len(pairs); i += 2 {
		list = append(list, kubeadm.Arg{Name: pairs[i], Value: pairs[i+1]})
	}
	return list
}

func TestRenderTaints(t *testing.T) {
	const (
		unset, none = "unset", ""
		master      = "node-role.kubernetes.io/master:NoSchedule"
		control     = "node-role.kubernetes.io/control-plane:NoSchedule"
	)
	taints := func(list string) []corev1.Taint {
		if list == unset {
			return nil
		}
		return append([]corev1.Taint{}, check.Taints(t, list)...)
	}
	for _, tc := range []struct {
		minor              string
		controlPlane       bool
		base, source, want string
	}{
		{"1.34", false, unset, "", unset},
		{"1.34", true, unset, "", unset},
		{"1.24", true, unset, "", unset},
		{"1.34", true, none, "", none},
		{"1.34", false, none, "", none},
		{"1.34", false, unset, "taints: z:NoSchedule", "z:NoSchedule"},
		{"1.23", true, unset, "taints: z:NoSchedule", master + ",z:NoSchedule"},
		{"1.24", true, unset, "taints: z:NoSchedule", control + "," + master + ",z:NoSchedule"},
		{"1.25", true, unset, "taints: z:NoSchedule", control + ",z:NoSchedule"},
		{"1.34", true, none, "taints: z:NoSchedule", "z:NoSchedule"},
		{"1.34", false, "a:NoSchedule", "startupTaints: z:NoSchedule", "a:NoSchedule,z:NoSchedule"},
		{"1.34", true, unset, "remove: {taints: " + control + "}", none},
		{"1.34", true, "a:NoSchedule", "remove: {taints: a}", none},
	} {
		got, err := kubeadm.Render(registration{Taints: taints(tc.base)}, check.Merged(t, tc.source), version.MustParse(tc.minor), kubeadm.Options{ControlPlane: tc.controlPlane})
		check.NoError(t, err)
		check.Equal(t, got.NodeRegistration, registration{Taints: taints(tc.want)})
		if (got.Taints == nil) != (tc.want == unset) {
			t.Errorf("%+v: got %#v", tc, got.Taints)
		}
	}
}

func TestRenderArgs(t *testing.T) {
	base := registration{
		KubeletExtraArgs: args("v", "2", "node-labels", "metal3.io/uuid={{ ds.meta_data.uuid }},a=1", "register-with-taints", "b:NoSchedule", "v", "2", "node_labels", "c"),
		Taints:           check.Taints(t, "a:NoSchedule"),
	}
	o := kubeadm.Options{Options: kubeletargs.Options{Defer: true, Gate: check.Taints(t, "gate:NoSchedule")[0]}}
	got, err := kubeadm.Render(base, check.Merged(t, "labels: a=2,node-role.kubernetes.io/x"), v134, o)
	check.NoError(t, err)
	check.Equal(t, got.ArgMap(), map[string]string{"v": "2", "node-labels": "a=2,c=,metal3.io/uuid={{ ds.meta_data.uuid }}"})
	check.Equal(t, len(got.KubeletExtraArgs), 2)
	check.Equal(t, got.Taints, check.Taints(t, "a:NoSchedule,b:NoSchedule,gate:NoSchedule"))
	check.Equal(t, got.Deferred.Labels, map[string]string{"node-role.kubernetes.io/x": ""})

	got, err = kubeadm.Render(registration{KubeletExtraArgs: args("node-labels", "a={{"+strings.Repeat(" ", 1024)+"}}")}, check.Merged(t), v134, kubeadm.Options{})
	check.NoError(t, err)
	check.Warnings(t, got.Warnings, kubeadm.LongArgument)
}

func TestRenderRefuses(t *testing.T) {
	for says, base := range map[string]registration{
		"one entry for each name":           {KubeletExtraArgs: args("v", "1", "v", "2")},
		"no dashes":                         {KubeletExtraArgs: args("--node-labels", "a=b")},
		"looks like a taint":                {KubeletExtraArgs: args("node-labels", "a=b:NoSchedule")},
		"nodeRegistration.taints[0].effect": {Taints: []corev1.Taint{{Key: "a"}}},
	} {
		_, err := kubeadm.Render(base, check.Merged(t), v134, kubeadm.Options{})
		check.Error(t, err, says)
		_, err = kubeadm.Import("template", base)
		check.Error(t, err, "template", says)
	}
}

func TestImport(t *testing.T) {
	got, err := kubeadm.Import("a.yaml", registration{
		KubeletExtraArgs: args("node-labels", "a=1,id={{ id }}", "register-with-taints", "b:NoSchedule"),
		Taints:           check.Taints(t, "a:NoSchedule"),
	})
	check.NoError(t, err)
	check.Equal(t, got, check.Sources(t, "labels: a=1\ntaints: a:NoSchedule,b:NoSchedule")[0])
}

package kubeletconfig_test

import (
	"math"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubelet/config/v1beta1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/kubeletconfig"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodemetatest"
	"github.com/nodemark/nodemark/version"
)

func TestRenderKeepsAllElse(t *testing.T) {
	base := &v1beta1.KubeletConfiguration{MaxPods: 7, ClusterDNS: []string{"192.0.2.1"}, RegisterWithTaints: check.Taints(t, "old:NoSchedule")}
	before, want := base.DeepCopy(), check.Merged(t, "labels: a=1\ntaints: t:NoSchedule")
	v := version.MustParse("1.34")
	config, args, r, err := kubeletconfig.Render(base, []string{"--v=2"}, want, v, kubeletargs.Options{})
	check.NoError(t, err)
	check.Equal(t, args, []string{"--v=2", "--node-labels=a=1"})
	nodemetatest.AssertRegisters(t, r.Invocation, v, check.Merged(t, "labels: a=1\ntaints: old:NoSchedule,t:NoSchedule").Spec())

	rest := before.DeepCopy()
	rest.APIVersion, rest.Kind = "kubelet.config.k8s.io/v1beta1", "KubeletConfiguration"
	rest.RegisterWithTaints = check.Taints(t, "old:NoSchedule,t:NoSchedule")
	check.Equal(t, config, rest)
	config.ClusterDNS[0] = "192.0.2.2"
	check.Equal(t, base, before)
}

func TestRenderTakesNoConfig(t *testing.T) {
	config, flags, _, err := kubeletconfig.RenderMap(nil, nil, check.Merged(t, "taints: t:NoSchedule"), version.Minor{}, kubeletargs.Options{})
	check.NoError(t, err)
	check.Equal(t, config.RegisterWithTaints, check.Taints(t, "t:NoSchedule"))
	check.Equal(t, flags, map[string]string{})
}

func TestRenderRefuses(t *testing.T) {
	off, notANumber := false, math.NaN()
	for says, base := range map[string]*v1beta1.KubeletConfiguration{
		"base config: taints[t].effect": {RegisterWithTaints: []corev1.Taint{{Key: "t"}}},
		"not to register":               {RegisterNode: &off},
		"cannot be written as JSON":     {MemoryThrottlingFactor: &notANumber},
	} {
		_, _, _, err := kubeletconfig.Render(base, nil, nodemeta.Spec{}, version.Minor{}, kubeletargs.Options{})
		check.Error(t, err, says)
		_, _, _, err = kubeletconfig.RenderMap(base, nil, nodemeta.Spec{}, version.Minor{}, kubeletargs.Options{})
		check.Error(t, err, says)
	}
}

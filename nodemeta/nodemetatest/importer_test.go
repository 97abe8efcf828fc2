package nodemetatest_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodemetatest"
	"github.com/nodemark/nodemark/version"
)

// This file reads as an importer's would: a renderer of its own, and its test.

func FuzzKubeletTemplate(f *testing.F) {
	nodemetatest.Seed(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		spec := nodemetatest.RegistrableSpec(data)
		for _, v := range version.Known() {
			nodemetatest.AssertRegisters(t, render(spec, v), v, spec)
		}
		nodemetatest.AssertStable(t, func() []byte { return fmt.Append(nil, render(spec, version.MustParse("1.34"))) })
	})
}

// render is written by hand, and uses nothing of nodemark's but its types.
func render(spec nodemeta.Spec, v version.Minor) kubeletargs.Invocation {
	var labels, taints []string
	for _, key := range slices.Sorted(maps.Keys(spec.Labels)) {
		labels = append(labels, key+"="+spec.Labels[key])
	}
	config := "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nregisterWithTaints:\n"
	for _, t := range slices.Concat(spec.Taints, spec.StartupTaints) {
		taints = append(taints, fmt.Sprintf("%s=%s:%s", t.Key, t.Value, t.Effect))
		config += fmt.Sprintf("- {key: %q, value: %q, effect: %s}\n", t.Key, t.Value, t.Effect)
	}

	in := kubeletargs.Invocation{Args: []string{"--node-labels=" + strings.Join(labels, ",")}}
	switch {
	case v.Compare(version.MustParse("1.30")) >= 0:
		in.DropIns = map[string][]byte{"50-taints.conf": []byte(config)}
	case v.Compare(version.MustParse("1.23")) >= 0:
		in.Config = []byte(config)
	default:
		in.Args = append(in.Args, "--register-with-taints="+strings.Join(taints, ","))
	}
	return in
}

package kubeletconfig_test

import (
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubelet/config/v1beta1"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/kubeletconfig"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

func ExampleRender() {
	want := nodemeta.Spec{
		Labels: map[string]string{"pool": "gpu"},
		Taints: []corev1.Taint{{Key: "gpu", Value: "true", Effect: corev1.TaintEffectNoSchedule}},
	}
	for _, minor := range []string{"1.22", "1.23"} {
		base := &v1beta1.KubeletConfiguration{MaxPods: 58}
		config, args, _, err := kubeletconfig.Render(base, nil, want, version.MustParse(minor), kubeletargs.Options{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(minor, args, len(config.RegisterWithTaints))
	}
	// Output:
	// 1.22 [--node-labels=pool=gpu --register-with-taints=gpu=true:NoSchedule] 0
	// 1.23 [--node-labels=pool=gpu] 1
}

// A worker has its flags in a map, a typed config, and taints as strings, as in k0s.
func ExampleRenderMap() {
	flags := map[string]string{"--root-dir": "/var/lib/k0s/kubelet"}
	config := &v1beta1.KubeletConfiguration{MaxPods: 58}
	labels, taintItems := map[string]string{"pool": "gpu"}, []string{"gpu=true:NoSchedule"}

	taints, err := nodemeta.ParseTaints(taintItems...)
	if err != nil {
		log.Fatal(err)
	}
	want := nodemeta.Spec{Labels: labels, Taints: taints}
	config, flags, _, err = kubeletconfig.RenderMap(config, flags, want, version.Minor{}, kubeletargs.Options{})
	if err != nil {
		log.Fatal(err)
	}

	fmt.Println(flags)
	fmt.Println(config.MaxPods, config.RegisterWithTaints[0].ToString())
	// Output:
	// map[--node-labels:pool=gpu --root-dir:/var/lib/k0s/kubelet]
	// 58 gpu=true:NoSchedule
}

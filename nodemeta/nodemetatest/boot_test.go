package nodemetatest_test

import (
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodemetatest"
	"github.com/nodemark/nodemark/version"
)

func TestAssertBoots(t *testing.T) {
	const command = "#!/bin/sh\nkubelet --token=SECRET "
	for file, says := range map[string]string{
		command + "--node-labels=a=b,own=1":                                    "",
		command + "--node-labels=a=b --config=/k":                              "",
		command + "--node-labels=a=c":                                          `label a is written with the value "c", not "b"`,
		command + "--node-labels=a=$B":                                         "label a is nowhere in what the file gives the Node\nuser-data:2: note:",
		"#!/bin/sh\nL=a=b; if false; then L=c=d; fi; kubelet --node-labels=$L": "",
		"#!/bin/sh\nL=; if false; then L=a=b; fi; kubelet --node-labels=$L":    "label a is nowhere",
		"#!/bin/sh\nL=; x && L=a=b; kubelet --node-labels=$L":                  "label a is not certain",
		"#!/bin/sh\nL=; x && L=,c=d; kubelet --node-labels=a=b$L":              "label c is not certain",
		"#!/bin/sh\nL=; x && L=,own=1; kubelet --node-labels=a=b$L":            "",
		command + "--node-labels=a=b,c":                                        "label c is registered but not wanted",
		command + "--node-labels=a=b,k8s.io/x":                                 "will not start",
		"#!/bin/sh\necho --node-labels=a=b":                                    "describes no Node:\nuser-data:2: note:",
		command + "\n" + strings.Repeat("#", 4<<20):                            "limit of 4 MiB",
	} {
		r := &recorder{}
		nodemetatest.AssertBoots(r, []byte(file), version.MustParse("1.34"), nodemeta.Spec{Labels: map[string]string{"a": "b"}}, nodemeta.Key{Kind: nodemeta.Label, Name: "own"})
		check.Contains(t, r.failures, says)
		check.Equal(t, r.failures == "", says == "")
		check.Equal(t, strings.Contains(r.failures, "SECRET"), false)
	}
}

func TestAssertBootsSeesNoTaintUnderIfFalse(t *testing.T) {
	r, want := &recorder{}, nodemeta.Spec{Taints: check.Taints(t, "t:NoSchedule")}
	file := "#!/bin/sh\nif false; then T=--register-with-taints=t:NoSchedule; fi\nkubelet --node-labels= $T"
	nodemetatest.AssertBoots(r, []byte(file), version.MustParse("1.34"), want)
	check.Contains(t, r.failures, "taint t:NoSchedule is")
}

func TestAssertBootsAllowsWhatTheLauncherAdds(t *testing.T) {
	const kubeadm = "apiVersion: kubeadm.k8s.io/v1beta3\nkind: InitConfiguration\nnodeRegistration:\n  kubeletExtraArgs: {node-labels: a=b}\n"
	for file, says := range map[string]string{
		"#!/bin/sh\nkubelet --node-labels=a=b --cloud-provider=external":                                                                                              "",
		"#!/bin/sh\nkubelet --node-labels=a=b --register-schedulable=false":                                                                                           "unschedulable:NoSchedule is registered but not wanted",
		"#!/bin/sh\nk0s controller --enable-worker --no-taints --labels=a=b":                                                                                          "",
		"version: v1alpha1\nmachine:\n  type: controlplane\n  nodeLabels: {a: b}\ncluster: {allowSchedulingOnControlPlanes: true}":                                    "",
		"kind: EC2NodeClass\napiVersion: karpenter.k8s.aws/v1\nspec:\n  amiFamily: Bottlerocket\n  userData: |\n    [settings.kubernetes.node-labels]\n    a = 'b'\n": "",
		kubeadm + "  taints: []\n": "",
		kubeadm:                    "control-plane:NoSchedule is registered but not wanted",
	} {
		r := &recorder{}
		nodemetatest.AssertBoots(r, []byte(file), version.MustParse("1.33"), nodemeta.Spec{Labels: map[string]string{"a": "b"}})
		check.Contains(t, r.failures, says)
		if says == "" {
			check.Equal(t, r.failures, "")
		}
	}
}

const nodeConfigTemplate = `apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  kubelet:
    flags:
      - --node-labels={{ range $key, $value := .Labels }}{{ $key }}={{ $value }},{{ end }}
    config:
      registerWithTaints: [{{ range .Taints }}{key: "{{ .Key }}", value: "{{ .Value }}", effect: {{ .Effect }}}, {{ end }}]
`

// FuzzNodeConfig is the guide's test on a launcher that adds the cloud provider's taint.
func FuzzNodeConfig(f *testing.F) {
	nodemetatest.Seed(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		spec := nodemetatest.RegistrableSpec(data)
		nodemetatest.AssertBoots(t, execute(nodeConfigTemplate, spec), version.MustParse("1.34"), spec)
	})
}

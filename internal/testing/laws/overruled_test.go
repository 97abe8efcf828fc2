package laws

import (
	"fmt"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodemetatest"
	"github.com/nodemark/nodemark/version"
)

// brokenFiles each have the label keep=1 beside an invalid label bad and an invalid taint old.
var brokenFiles = map[string]string{
	"bottlerocket":             "[settings.kubernetes.node-labels]\nkeep = '1'\nbad = 'a b'\n[settings.kubernetes.node-taints]\nold = ['me:Schedule']\n",
	"bottlerocket, no strings": "[settings.kubernetes]\nnode-labels = {bad = 1, keep = '1'}\nnode-taints.old = [true]\n",
	"k3s":                      "node-label: [keep=1, bad=a!]\nnode-taint: [old=me:Schedule]\n",
	"kubeadm": "apiVersion: kubeadm.k8s.io/v1beta3\nkind: JoinConfiguration\nnodeRegistration:\n" +
		"  kubeletExtraArgs: {node-labels: 'keep=1,bad=a!'}\n  taints: [{key: old, effect: Schedule}]\n",
	"kubeadm, by flag": "apiVersion: kubeadm.k8s.io/v1beta3\nkind: JoinConfiguration\nnodeRegistration:\n" +
		"  kubeletExtraArgs: {node-labels: 'keep=1,bad=a!', register-with-taints: 'old=a!:NoSchedule'}\n",
	"nodeadm": "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  kubelet:\n" +
		"    flags: ['--node-labels=keep=1,bad=a!']\n    config: {registerWithTaints: [{key: old, effect: Schedule}]}\n",
	"script": "#!/bin/bash\n/etc/eks/bootstrap.sh c --kubelet-extra-args '--node-labels=keep=1,bad=a! --register-with-taints=old=me:Schedule'\n",
}

func TestAnEntryThatIsOverruledIsNotValidated(t *testing.T) {
	v := version.MustParse("1.34")
	for name, file := range brokenFiles {
		for _, tc := range []struct {
			source  string
			options kubeletargs.Options
			// want is nil if the source leaves a fault in place.
			want map[string]string
		}{
			{source: "remove: {labels: bad, taints: old}", want: entries{"keep": "1"}},
			{source: "remove: {labels: bad, taints: old}", options: kubeletargs.Options{KeepRegistered: true}, want: entries{"keep": "1"}},
			{source: "labels: bad=2", options: kubeletargs.Options{ReplaceTaints: true}, want: entries{"keep": "1", "bad": "2"}},
			{source: "remove: {labels: bad}"},
			{source: "remove: {taints: old}"},
			{source: "syncOnly: true\nremove: {labels: bad, taints: old}", options: kubeletargs.Options{Defer: true}},
		} {
			t.Run(name+"/"+tc.source, func(t *testing.T) {
				edited, _, err := boot.Edit([]byte(file), check.Merged(t, tc.source), v, boot.EditOptions{Options: tc.options})
				if tc.want == nil {
					check.Error(t, err, "file:")
					return
				}
				check.NoError(t, err)
				nodemetatest.AssertBoots(t, edited, v, nodemeta.Spec{Labels: tc.want})
			})
		}
	}
}

func TestEachReplacedTaintGivesAWarning(t *testing.T) {
	base := kubeletargs.Invocation{Args: []string{"--node-labels=a=1", "--register-with-taints=w:NoSchedule,x:NoSchedule,y:NoSchedule,z:NoExecute"}}
	want := check.Merged(t, "taints: x=2:NoSchedule\nremove: {taints: y}")
	got, err := kubeletargs.Render(base, want, version.Minor{}, kubeletargs.Options{ReplaceTaints: true})
	check.NoError(t, err)
	check.Equal(t, got.Args, []string{"--node-labels=a=1", "--register-with-taints=x=2:NoSchedule"})
	check.Warnings(t, got.Warnings, kubeletargs.ReplacedTaint, kubeletargs.ReplacedTaint)
	check.Contains(t, fmt.Sprint(got.Warnings), "taint w=:NoSchedule is dropped", "taint z=:NoExecute is dropped")
}

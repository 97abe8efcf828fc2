package eks_test

import (
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/eks"
	"github.com/nodemark/nodemark/version"
)

const (
	pool  = "labels: tier=gpu\ntaints: gpu=true:NoSchedule"
	cloud = "node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule"
)

var v134 = version.MustParse("1.34")

func TestExtraArgs(t *testing.T) {
	// An empty windows means the same as linux, and one that starts with ! is an error.
	for _, c := range []struct {
		existing, source, linux, windows string
		templated                        bool
	}{
		{source: "{}"},
		{source: pool, linux: "--node-labels=tier=gpu --register-with-taints=gpu=true:NoSchedule"},
		{
			existing: `--node-labels="a=b" --kube-reserved="cpu=1, memory=1Gi"  --register-with-taints old:NoExecute --eviction-hard=nodefs.available<5%`, source: pool,
			linux: `--kube-reserved="cpu=1, memory=1Gi"  --eviction-hard=nodefs.available<5% --node-labels=a=b,tier=gpu --register-with-taints=gpu=true:NoSchedule,old=:NoExecute`,
		},
		{existing: "--register-with-taints=a:NoSchedule --register-with-taints=", source: "{}", linux: "--register-with-taints="},
		{existing: "--v=2", source: "startupTaints: " + cloud, linux: "--v=2"},
		{existing: "--v=2 --register-with-taints=" + cloud, source: "{}", linux: "--v=2", windows: "--v=2 --register-with-taints=" + cloud},
		{existing: `--node-labels=z=$(curl -s "a b"),{{ .more }} ${REST}`, templated: true, source: "labels: a=b", linux: `--node-labels={{ .more }},a=b,z=$(curl -s "a b") ${REST}`},
		{existing: "--node-labels=a=b\n--v=2", source: "{}", linux: "!a line break", windows: "--v=2 --node-labels=a=b"},
		{existing: `--root-dir=C:\k`, source: "{}", linux: "!a backslash", windows: `--root-dir=C:\k`},
		{existing: "--kube-reserved='cpu=1, memory=1Gi'", source: "{}", linux: "!between single quotes", windows: "!belongs to no flag"},
		{existing: `--node-labels="a=b`, source: "{}", linux: "!not closed"},
		{existing: "--root-dir=it's --node-labels=a=b --v=2", source: "labels: c=d", linux: "!not closed", windows: "--root-dir=it's --v=2 --node-labels=a=b,c=d"},
		{existing: `--node-"labels"=a=b`, source: "{}", linux: "--node-labels=a=b"},
		{existing: `--node-\x6cabels=a=b`, source: "remove: {labels: a}", linux: "!cannot be told from the others", windows: `--node-\x6cabels=a=b`},
		{existing: "--v=2 --enable-load-reader", source: "{}", linux: "--v=2 --enable-load-reader=true"},
		{existing: "--enable-load-reader --node-labels=a=b", source: "{}", linux: "--enable-load-reader --node-labels=a=b"},
		{existing: "--enable-load-reader", source: "taints: t:NoSchedule", linux: "--enable-load-reader=true --register-with-taints=t=:NoSchedule"},
		{existing: "${A} --node-labels=z=1 --v=2", templated: true, source: "labels: a=b", linux: "${A} --v=2 --node-labels=a=b,z=1"},
		{existing: "--node-labels=y=1 ${A} --node-labels=z=1", templated: true, source: "{}", linux: "!both sides of this placeholder"},
		{existing: "--max-pods ${N}", templated: true, source: "taints: t:NoSchedule", linux: "--max-pods ${N} --register-with-taints=t=:NoSchedule"},
		{existing: "${A}", templated: true, source: "taints: t:NoSchedule", linux: "!may stand for a list of taints"},
		{existing: "--v=2${A:+ $A}", templated: true, source: "taints: t:NoSchedule", linux: "!may stand for a list of taints"},
		{existing: "${A} --register-with-taints=", templated: true, source: "taints: t:NoSchedule", linux: "${A} --register-with-taints=t=:NoSchedule"},
		{existing: "%{ if x } --node-labels=z=1 %{ endif }", templated: true, source: "labels: a=b", linux: "!in a condition or a loop"},
		{existing: strings.Repeat("-v ", 1<<18+1), source: pool, linux: "!limit of 262144 words"},
		{existing: "--v=2 --", source: pool, linux: `!drop the "--"`},
		{existing: "--hostname-override", source: pool, linux: "!--hostname-override"},
		{existing: "--node-labels=k8s.io/a=b", source: "{}", linux: "!--kubelet-extra-args: labels[k8s.io/a]", windows: "!-KubeletExtraArgs: labels[k8s.io/a]"},
		{existing: "--root-dir=" + strings.Repeat("x", 128<<10-40), source: pool, linux: "!128 KiB"},
	} {
		if c.windows == "" {
			c.windows = c.linux
		}
		for i, want := range []string{c.linux, c.windows} {
			edit := eks.ExtraArgs
			if i == 1 {
				edit = eks.WindowsExtraArgs
			}
			got, _, err := edit(c.existing, check.Merged(t, c.source), v134, kubeletargs.Options{Templated: c.templated})
			if says, fails := strings.CutPrefix(want, "!"); fails {
				check.Error(t, err, says)
				continue
			}
			check.NoError(t, err)
			check.Equal(t, got, want)
		}
	}
}

func FuzzExtraArgs(f *testing.F) {
	f.Add(`--node-labels="a=b" --v 2 --register-with-taints a:NoSchedule`, false, false)
	f.Add(`--node-labels=a={{ .b }} $X`, true, true)
	f.Add(`--root-dir=it's`, true, false)
	m := check.Merged(f, pool)
	f.Fuzz(func(t *testing.T, existing string, windows, templated bool) {
		edit, o := eks.ExtraArgs, kubeletargs.Options{Templated: templated}
		if windows {
			edit = eks.WindowsExtraArgs
		}
		once, r, err := edit(existing, m, v134, o)
		if err != nil {
			return
		}
		node, err := kubeletargs.Predict(r.Invocation, v134)
		check.NoError(t, err)
		check.Equal(t, node.Spec.Labels, r.Labels)
		twice, _, err := edit(once, m, v134, o)
		check.NoError(t, err)
		check.Equal(t, twice, once)
	})
}

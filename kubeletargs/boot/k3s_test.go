package boot

import (
	"testing"
	"testing/fstest"

	"github.com/nodemark/nodemark/internal/testing/check"
)

const (
	k3sConfig  = "/etc/rancher/k3s/config.yaml"
	getK3s     = "curl -sfL https://get.k3s.io | "
	k3sToken   = "token: " + secret
	bothTaints = "node-taint: a:NoSchedule\nkubelet-arg: register-with-taints-=b:NoSchedule\n"
)

func k3sScript(each ...string) string { return lines(append([]string{"#!/bin/sh"}, each...)...) }

var k3sRows = []row{
	{name: "a config", file: lines(k3sToken, "node-label:", "- a=b", "node-taint: t:NoSchedule"), want: "k3s@1 joins a=b t=:NoSchedule"},
	{name: "a drop-in alone", file: lines("node-label+:", "- a=b"), want: "k3s@1 joins a=b"},
	{name: "JSON", file: `{"node-label": ["a=b"]}`, want: "k3s@1 joins a=b"},
	{name: "another tool's key", file: lines(k3sToken, "node-labels: [a=b]"), want: "[note Unread@2]"},
	{name: "a misspelt key", file: lines("node-taint: []", "node-labels: [a=b]"), want: "k3s@1 joins [error Lost@2]", says: []string{"only node-label"}},
	{name: "a restricted label", file: lines("node-label:", "- node-role.kubernetes.io/worker=true"), want: "k3s@1 fails [error Invalid@2]"},
	{name: "a mapping as an item", file: lines("node-label:", "- a: "+secret), want: "k3s@1 fails [error Invalid@2]"},
	{name: "a comma list of labels", file: "node-label: a=1,b=2", want: "k3s@1 joins a=1,b=2 [warning MalformedItem@1]"},
	{name: "a comma list of taints", file: "node-taint: a:NoSchedule,b:NoSchedule", want: "k3s@1 fails [error MalformedItem@1]"},
	{name: "the same before 1.32", file: "node-taint: a:NoSchedule,b:NoSchedule", minor: "1.31", want: "k3s@1 joins a=:NoSchedule,b=:NoSchedule [warning MalformedItem@1]"},
	{name: "an empty key", file: "node-taint:\n", want: "k3s@1 joins [warning MalformedItem@1]"},
	{name: "the kubelet's flags", file: lines("node-label: a=1", "node-taint: t:NoSchedule", "kubelet-arg:", "- node-labels=a=2,b=2", "- register-with-taints=u:NoExecute"),
		want: "k3s@1 joins a=1,b=2 u=:NoExecute [error Lost@2, warning LateLabels@4]"},
	{name: "a flag that goes first", file: bothTaints, minor: "1.31", want: "k3s@1 joins a=:NoSchedule [error Lost@2]"},
	{name: "the same from 1.32", file: bothTaints, want: "k3s@1 joins b=:NoSchedule [error Lost@1]"},
	{name: "a flag with a blank", file: "kubelet-arg: ['node-labels a=b']", want: "k3s@1 fails [error Invalid@1]; [note Unread@1]"},
	{name: "placeholders", file: lines("token: {{ t }}", "node-label:", "- a=b", "- z=${ZONE}", "${more}"), want: "k3s@1 unknown a=b [note Unresolved@4, note Unresolved@5]"},
	{name: "a placeholder for each list", file: lines("node-label:", "${labels}", "node-taint:", "${taints}"), want: "k3s@1 unknown [note Unresolved@2, note Unresolved@4]"},
	{name: "control flow", file: lines(k3sToken, "%{ if x }", "node-taint:", "- t:NoSchedule", "%{ endif }"), want: "k3s@1 unknown t=:NoSchedule [note Unresolved@3]"},

	{name: "drop-ins", file: k3sScript(
		hereDocument(k3sConfig+".d/60-b.yml", "node-label+: c=3", "node-taint: []"),
		hereDocument(k3sConfig, "node-label: [a=1]", "node-taint: t:NoSchedule"),
		hereDocument(k3sConfig+".d/50-a.yaml", "node-label: [b=2]"),
		hereDocument(k3sConfig+".d/70.conf", "node-label+: [d=4]")),
		want: "k3s@7 joins b=2,c=3 [error Lost@7, error Lost@14]", says: []string{"node-label+ would add", "end in .yaml"}},
	{name: "RKE2 and its version", minor: "guess", file: k3sScript(
		hereDocument("/etc/rancher/rke2/config.yaml", "node-taint: a:NoSchedule,b:NoSchedule"), "curl -sfL https://get.rke2.io | INSTALL_RKE2_VERSION=v1.32.1+rke2r1 sh -"),
		want: "rke2@3 fails [error MalformedItem@3]"},
	{name: "a config that is not YAML", file: k3sScript(hereDocument(k3sConfig, "node-label: [")), want: "k3s@3 unknown [note Unresolved@3]; [note Unread@3]"},
	{name: "the kubelet's own config", file: k3sScript(
		hereDocument(k3sConfig, "node-taint: a:NoSchedule", "kubelet-arg: config=/k.yaml"),
		hereDocument("/k.yaml", "apiVersion: kubelet.config.k8s.io/v1beta1", "kind: KubeletConfiguration", "registerWithTaints: [{key: b, effect: NoSchedule}]")),
		want: "k3s@3 joins b=:NoSchedule [error Lost@3]"},

	{name: "the install line", file: k3sScript(hereDocument(k3sConfig, "node-label: a=1"),
		getK3s+"K3S_TOKEN="+secret+` INSTALL_K3S_EXEC="agent --node-label 'b=2'" sh -s - --node-taint=t:NoSchedule --kubelet-arg node-labels+=c=3`),
		want: "k3s@5 joins a=1,b=2,c=3 t=:NoSchedule"},
	{name: "a saved installer", file: k3sScript("export INSTALL_K3S_EXEC='--node-label a=b'", "curl -o install.sh https://get.k3s.io", "./install.sh"), want: "k3s@4 joins a=b"},
	{name: "one with any name", file: k3sScript("INSTALL_K3S_EXEC='--node-label a=b' sh /tmp/k3s"), want: "k3s@2 joins a=b"},
	{name: "the variable before curl", file: k3sScript("INSTALL_K3S_EXEC='--node-label a=b' " + getK3s + "sh -"), want: "k3s@2 joins [error Lost@2]"},
	{name: "more arguments", file: k3sScript(getK3s + "sh -s - --token $T --node-label a=b $MORE"), want: "k3s@2 unknown a=b [note Unresolved@2]"},
	{name: "a misspelt flag", file: k3sScript("k3s agent --node-labels a=b"), want: "k3s@2 fails [error Invalid@2]"},
	{name: "a named config", file: k3sScript(hereDocument("/c.yaml", "node-label: a=1"), "rke2 server -c /c.yaml"), want: "rke2@5 joins a=1"},
	{name: "a config that the input lacks", file: k3sScript("k3s agent --config /c.yaml"), want: "k3s@2 unknown [note Unresolved@2]"},
	{name: "a container", file: k3sScript("docker run -d rancher/k3s:v1.30.1-k3s1 agent --node-label a=b"), want: "k3s@2 joins a=b"},
	{name: "k3sup", file: k3sScript("k3sup join --k3s-extra-args '--node-taint t:NoExecute'"), want: "k3s@2 joins t=:NoExecute"},
	{name: "a unit", file: lines("[Service]", "ExecStart=/usr/local/bin/k3s \\", "  server '--node-label' 'a=b'"), want: "k3s@2 joins a=b"},
	{name: "other commands", file: k3sScript("k3s kubectl get nodes", "sh other.sh --node-label a=b"), want: "[note Unread@3]"},
}

func TestK3s(t *testing.T) {
	checkRows(t, k3sRows)
	report, err := PredictFS(fstest.MapFS{
		"etc/rancher/rke2/config.yaml":                   {Data: []byte("node-label: [a=1]")},
		"etc/rancher/rke2/config.yaml.d/50-rancher.yaml": {Data: []byte(`{"node-label+": ["b=2"]}`)},
	}, Options{})
	check.NoError(t, err)
	row{want: "rke2@1 joins a=1,b=2"}.check(t, report)

	report, err = PredictFS(fstest.MapFS{
		"etc/rancher/k3s/config.yaml":          {Data: []byte("node-label: [a=1]")},
		"etc/systemd/system/k3s-agent.service": {Data: []byte(lines("[Service]", "ExecStart=/usr/local/bin/k3s agent --node-taint t:NoSchedule"))},
	}, Options{})
	check.NoError(t, err)
	row{want: "k3s@2 joins a=1 t=:NoSchedule"}.check(t, report)
}

func FuzzK3s(f *testing.F) { fuzzLauncher(f, k3sRows) }

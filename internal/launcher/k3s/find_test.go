package k3s_test

import (
	"testing"
	"testing/fstest"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

const (
	k3sConfig  = "/etc/rancher/k3s/config.yaml"
	getK3s     = "curl -sfL https://get.k3s.io | "
	k3sToken   = "token: " + Secret
	taintB     = "registerWithTaints: [{key: b, effect: NoSchedule}]"
	bothTaints = "node-taint: a:NoSchedule\nkubelet-arg: register-with-taints-=b:NoSchedule\n"
)

func k3sScript(each ...string) string { return Lines(append([]string{"#!/bin/sh"}, each...)...) }

var k3sRows = []Row{
	{Name: "a config", File: Lines(k3sToken, "node-label:", "- a=b", "node-taint: t:NoSchedule"), Want: "k3s@1 joins a=b t=:NoSchedule"},
	{Name: "a drop-in alone", File: Lines("node-label+:", "- a=b"), Want: "k3s@1 joins a=b"},
	{Name: "JSON", File: `{"node-label": ["a=b"]}`, Want: "k3s@1 joins a=b"},
	{Name: "another tool's key", File: Lines(k3sToken, "node-labels: [a=b]"), Want: "[note Unread@2]"},
	{Name: "a misspelt key", File: Lines("node-taint: []", "node-labels: [a=b]"), Want: "k3s@1 joins [error Lost@2]", Says: []string{"only node-label"}},
	{Name: "a restricted label", File: Lines("node-label:", "- node-role.kubernetes.io/worker=true"), Want: "k3s@1 fails [error Invalid@2]"},
	{Name: "a mapping as an item", File: Lines("node-label:", "- a: "+Secret), Want: "k3s@1 fails [error Invalid@2]"},
	{Name: "a comma list of labels", File: "node-label: a=1,b=2", Want: "k3s@1 joins a=1,b=2 [warning MalformedItem@1]"},
	{Name: "a comma list of taints", File: "node-taint: a:NoSchedule,b:NoSchedule", Want: "k3s@1 fails [error MalformedItem@1]"},
	{Name: "the same before 1.32", File: "node-taint: a:NoSchedule,b:NoSchedule", Minor: "1.31",
		Want: "k3s@1 joins a=:NoSchedule,b=:NoSchedule [warning MalformedItem@1]"},
	{Name: "an empty key", File: "node-taint:\n", Want: "k3s@1 fails [error MalformedItem@1]"},
	{Name: "an empty key before 1.32", File: "node-taint:\n", Minor: "1.31", Want: "k3s@1 joins [warning MalformedItem@1]"},
	{Name: "an empty item beside another", File: "node-taint: ['', t:NoSchedule]", Minor: "1.31", Want: "k3s@1 fails [error MalformedItem@1]"},
	{Name: "an empty kubelet-arg", File: "kubelet-arg:\nnode-label: a=b", Want: "k3s@1 fails [error Invalid@1]", Says: []string{"--=true"}},
	{Name: "the kubelet's flags",
		File: Lines("node-label: a=1", "node-taint: t:NoSchedule", "kubelet-arg:", "- node-labels=a=2,b=2", "- register-with-taints=u:NoExecute"),
		Want: "k3s@1 joins a=1,b=2 u=:NoExecute [error Lost@2, warning LateLabels@4]"},
	{Name: "a flag that goes first", File: bothTaints, Minor: "1.31", Want: "k3s@1 joins a=:NoSchedule [error Lost@2]"},
	{Name: "the same from 1.32", File: bothTaints, Want: "k3s@1 joins b=:NoSchedule [error Lost@1]"},
	{Name: "a flag with a blank", File: "kubelet-arg: ['node-labels a=b']", Want: "k3s@1 fails [error Invalid@1]; [note Unread@1]"},
	{Name: "placeholders", File: Lines("token: {{ t }}", "node-label:", "- a=b", "- z=${ZONE}", "${more}"),
		Want: "k3s@1 unknown a=b [note Unresolved@4, note Unresolved@5]"},
	{Name: "a placeholder for each list", File: Lines("node-label:", "${labels}", "node-taint:", "${taints}"),
		Want: "k3s@1 unknown [note Unresolved@2, note Unresolved@4]"},
	{Name: "control flow", File: Lines(k3sToken, "%{ if x }", "node-taint:", "- t:NoSchedule", "%{ endif }"),
		Want: "k3s@1 unknown maybe t=:NoSchedule [note Unresolved@1]"},

	{Name: "drop-ins", File: k3sScript(
		HereDocument(k3sConfig+".d/60-b.yml", "node-label+: c=3", "node-taint: []"),
		HereDocument(k3sConfig, "node-label: [a=1]", "node-taint: t:NoSchedule"),
		HereDocument(k3sConfig+".d/50-a.yaml", "node-label: [b=2]"),
		HereDocument(k3sConfig+".d/70.conf", "node-label+: [d=4]")),
		Want: "k3s@7 joins b=2,c=3 [error Lost@7, error Lost@14]", Says: []string{"node-label+ would add", "end in .yaml"}},
	{Name: "RKE2 and its version", Minor: "guess", File: k3sScript(
		HereDocument("/etc/rancher/rke2/config.yaml", "node-taint: a:NoSchedule,b:NoSchedule"),
		"curl -sfL https://get.rke2.io | INSTALL_RKE2_VERSION=v1.32.1+rke2r1 sh -"),
		Want: "rke2@3 fails [error MalformedItem@3]"},
	{Name: "a config that is not YAML", File: k3sScript(HereDocument(k3sConfig, "node-label: [")), Want: "k3s@3 unknown [note Unresolved@3]; [note Unread@3]"},
	{Name: "the kubelet's own config", File: k3sScript(
		HereDocument(k3sConfig, "node-taint: a:NoSchedule", "kubelet-arg: config=/k.yaml"),
		HereDocument("/k.yaml", "apiVersion: kubelet.config.k8s.io/v1beta1", "kind: KubeletConfiguration",
			"registerWithTaints: [{key: b, effect: NoSchedule}]")),
		Want: "k3s@3 joins b=:NoSchedule [error Lost@3]"},

	{Name: "the install line", File: k3sScript(HereDocument(k3sConfig, "node-label: a=1"),
		getK3s+"K3S_TOKEN="+Secret+` INSTALL_K3S_EXEC="agent --node-label 'b=2'" sh -s - --node-taint=t:NoSchedule --kubelet-arg node-labels+=c=3`),
		Want: "k3s@5 joins a=1,b=2,c=3 t=:NoSchedule"},
	{Name: "a saved installer", File: k3sScript("export INSTALL_K3S_EXEC='--node-label a=b'", "curl -o install.sh https://get.k3s.io", "./install.sh"),
		Want: "k3s@4 joins a=b"},
	{Name: "one with any name", File: k3sScript("INSTALL_K3S_EXEC='--node-label a=b' sh /tmp/k3s"), Want: "k3s@2 joins a=b"},
	{Name: "the variable before curl", File: k3sScript("INSTALL_K3S_EXEC='--node-label a=b' " + getK3s + "sh -"), Want: "k3s@2 joins [error Lost@2]"},
	{Name: "more arguments", File: k3sScript(getK3s + "sh -s - --token $T --node-label a=b $MORE"), Want: "k3s@2 unknown a=b [note Unresolved@2]"},
	{Name: "a misspelt flag", File: k3sScript("k3s agent --node-labels a=b"), Want: "k3s@2 fails [error Invalid@2]"},
	{Name: "a named config", File: k3sScript(HereDocument("/c.yaml", "node-label: a=1"), "rke2 server -c /c.yaml"), Want: "rke2@5 joins a=1"},
	{Name: "a config that the input lacks", File: k3sScript("k3s agent --config /c.yaml"), Want: "k3s@2 unknown [note Unresolved@2]"},
	{Name: "a container", File: k3sScript("docker run -d rancher/k3s:v1.30.1-k3s1 agent --node-label a=b"), Want: "k3s@2 joins a=b"},
	{Name: "k3sup", File: k3sScript("k3sup join --k3s-extra-args '--node-taint t:NoExecute'"), Want: "k3s@2 joins t=:NoExecute"},
	{Name: "a unit", File: Lines("[Service]", "ExecStart=/usr/local/bin/k3s \\", "  server '--node-label' 'a=b'"), Want: "k3s@2 joins a=b"},

	{Name: "a stray word", File: k3sScript("k3s server --node-label a=1 b=2 --node-label c=3"), Want: "k3s@2 joins a=1 [error Lost@2]"},
	{Name: "the same for the old parser", File: k3sScript("k3s server --node-label a=1 b=2 --node-label c=3"), Minor: "1.29", Want: "k3s@2 joins a=1,c=3"},
	{Name: "the same for either", File: k3sScript("k3s server --node-label a=1 b=2 --node-label c=3"), Minor: "guess",
		Want: "k3s@2 unknown maybe a=1,c=3 [note Unresolved@2]"},
	{Name: "an empty variable for a value", File: k3sScript("T=", "k3s agent --token $T --node-taint t:NoSchedule"), Want: "k3s@3 joins [error Lost@3]",
		Says: []string{"--token has no value"}},
	{Name: "no value at the end", File: k3sScript("k3s agent --node-label a=b --token"), Want: "k3s@2 fails [error Invalid@2]"},
	{Name: "a switch with a bad value", File: k3sScript("k3s agent --docker=" + Secret + " --node-label a=b"), Want: "k3s@2 fails [error Invalid@2]"},
	{Name: "three dashes", File: k3sScript("k3s agent ---node-label a=b"), Want: "k3s@2 fails [error Invalid@2]"},
	{Name: "a server's flag on an agent", File: k3sScript(getK3s + "K3S_URL=https://192.0.2.1 sh -s - --disable traefik --node-label a=b"),
		Want: "k3s@2 fails [error Invalid@2]"},
	{Name: "a server's key on an agent", File: k3sScript(HereDocument(k3sConfig, "tls-san: x", "node-label: a=b"), "k3s agent"),
		Want: "k3s@6 unknown maybe a=b [note Unresolved@3]"},
	{Name: "RKE2 passes over that", File: k3sScript(HereDocument("/etc/rancher/rke2/config.yaml", "tls-san: x", "node-label: a=b"), "rke2 agent"), Want: "rke2@6 joins a=b"},
	{Name: "a flag of a later release", File: k3sScript("k3s agent --new x --newer --node-label a=b"), Want: "k3s@2 joins a=b"},
	{Name: "one that may be a switch", File: k3sScript("k3s agent --new true --node-label a=b"), Want: "k3s@2 unknown maybe a=b [note Unresolved@2]"},
	{Name: "help", File: k3sScript("k3s server --help"), Want: ""},
	{Name: "no agent, and no entries", File: k3sScript(getK3s + "sh -s - server --disable-agent"), Want: ""},
	{Name: "an agent after all", File: k3sScript(HereDocument(k3sConfig, "disable-agent: true"), "k3s server --disable-agent=false --node-label a=b"), Want: "k3s@5 joins a=b"},
	{Name: "options of the shell", File: k3sScript(getK3s + "bash --login -xo pipefail -s server --node-label a=b"), Want: "k3s@2 joins a=b"},
	{Name: "no -s", File: k3sScript(getK3s + "sh - server --node-label a=b"), Want: "[note Unread@2]"},
	{Name: "sudo that keeps the variable", File: k3sScript(getK3s + "INSTALL_K3S_EXEC='--node-label a=b' sudo -E sh -"), Want: "k3s@2 joins a=b"},
	{Name: "a drop-in in another data directory", File: k3sScript(HereDocument("/d/agent/etc/kubelet.conf.d/05.conf", ConfigHeader, taintB), "k3s agent -d /d"),
		Want: "k3s@7 joins b=:NoSchedule"},
	{Name: "a drop-in before k3s's own", File: k3sScript(HereDocument("/d/agent/etc/kubelet.conf.d/00-a.conf", ConfigHeader, taintB), "k3s agent -d /d"),
		Want: "k3s@7 unknown maybe b=:NoSchedule [note Unresolved@3]"},
	{Name: "a drop-in before 1.32", File: k3sScript(HereDocument("/d/agent/etc/kubelet.conf.d/50.conf", ConfigHeader, taintB), "k3s agent -d /d"), Minor: "1.31",
		Want: "k3s@7 joins; [note Unread@5]"},
	{Name: "other commands", File: k3sScript("k3s kubectl get nodes", "sh other.sh --node-label a=b"), Want: "[note Unread@3]"},
}

func TestK3s(t *testing.T) {
	CheckRows(t, k3sRows)
	report, err := boot.PredictFS(fstest.MapFS{
		"etc/rancher/rke2/config.yaml":                   {Data: []byte("node-label: [a=1]")},
		"etc/rancher/rke2/config.yaml.d/50-rancher.yaml": {Data: []byte(`{"node-label+": ["b=2"]}`)},
	}, boot.Options{})
	check.NoError(t, err)
	Row{Want: "rke2@1 joins a=1,b=2"}.Check(t, report)

	report, err = boot.PredictFS(fstest.MapFS{
		"etc/rancher/k3s/config.yaml":          {Data: []byte("node-label: [a=1]")},
		"etc/systemd/system/k3s-agent.service": {Data: []byte(Lines("[Service]", "ExecStart=/usr/local/bin/k3s agent --node-taint t:NoSchedule"))},
	}, boot.Options{})
	check.NoError(t, err)
	Row{Want: "k3s@2 joins a=1 t=:NoSchedule"}.Check(t, report)
}

func FuzzK3s(f *testing.F) { FuzzLauncher(f, k3sRows) }

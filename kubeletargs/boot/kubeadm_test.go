package boot

import (
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
)

const (
	kubeadmInit = "apiVersion: kubeadm.k8s.io/v1beta3\nkind: InitConfiguration"
	kubeadmJoin = "apiVersion: kubeadm.k8s.io/v1beta3\nkind: JoinConfiguration"
	kubeadmList = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: JoinConfiguration\nnodeRegistration:\n  kubeletExtraArgs:"
	clusterWide = "---\napiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nregisterWithTaints: [{key: c, effect: NoSchedule}]"
	kindConfig  = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4"

	roleLabel   = "node-role.kubernetes.io/control-plane="
	roleLabels  = roleLabel + ",node.kubernetes.io/exclude-from-external-load-balancers="
	roleTaint   = roleLabel + ":NoSchedule"
	kubeadmArgs = "nodeRegistration:\n  kubeletExtraArgs:"
)

func TestKubeadmFile(t *testing.T) {
	taints := "  taints: [{key: t, effect: NoSchedule}]"
	repeated := func(first, second string) string {
		return lines(kubeadmList, "  - {name: register-with-taints, value: '"+first+"'}", "  - {name: register-with-taints, value: '"+second+"'}")
	}
	checkRows(t, []row{
		{name: "a worker", file: lines(kubeadmJoin, kubeadmArgs, "    node-labels: a=b", taints), want: "kubeadm@1 joins a=b t=:NoSchedule"},
		{name: "its argument hides its list", file: lines(kubeadmJoin, kubeadmArgs, "    register-with-taints: a:NoSchedule", taints), want: "kubeadm@1 joins a=:NoSchedule [error Lost@6]", says: []string{"hides nodeRegistration.taints"}},
		{name: "a control plane has both", file: lines(kubeadmInit, kubeadmArgs, `    register-with-taints: a="":NoSchedule`, taints), want: "kubeadm@1 joins " + roleLabels + " a=:NoSchedule,t=:NoSchedule"},
		{name: "but not with two values", file: lines(kubeadmInit, kubeadmArgs, "    register-with-taints: t=1:NoSchedule", taints), want: "kubeadm@1 fails [error Invalid@6]"},
		{name: "an old control plane", file: lines(kubeadmInit, "---", "kind: ClusterConfiguration", "kubernetesVersion: stable-1.22"), minor: "guess",
			want: "kubeadm@1 joins " + roleLabel + ",node-role.kubernetes.io/master=,node.kubernetes.io/exclude-from-external-load-balancers= node-role.kubernetes.io/master=:NoSchedule"},
		{name: "one that is never marked", file: lines(kubeadmInit, "nodeRegistration:", taints, "skipPhases: [mark-control-plane]"), want: "kubeadm@1 joins [error Lost@4]"},
		{name: "the cluster's config", file: lines(kubeadmInit, clusterWide, "---", kubeadmJoin, "nodeRegistration:", taints),
			want: "kubeadm@1 joins " + roleLabels + " c=:NoSchedule," + roleTaint + "; kubeadm@8 joins t=:NoSchedule [error Lost@6]"},
		{name: "a join ignores it", file: lines(kubeadmJoin, clusterWide), want: "kubeadm@1 joins [error Lost@6]", says: []string{"only kubeadm init"}},
		{name: "but a patch may not", file: lines("kind: JoinConfiguration", "---", "kind: KubeletConfiguration", "registerWithTaints: [{key: c, effect: NoSchedule}]"), want: "kubeadm@1 unknown [note Unresolved@4]"},
		{name: "sorted by value", file: repeated("z:NoSchedule", "a:NoSchedule"), minor: "1.31", want: "kubeadm@1 joins z=:NoSchedule [error Lost@6]"},
		{name: "in their order", file: repeated("z:NoSchedule", "a:NoSchedule"), minor: "1.36", want: "kubeadm@1 joins a=:NoSchedule [error Lost@5]"},
		{name: "by the release", file: repeated("z:NoSchedule", "a:NoSchedule"), want: "kubeadm@1 joins z=:NoSchedule [warning Unresolved@1, error Lost@6]"},
		{name: "one order loses nothing", file: repeated("z:NoSchedule", "a:NoSchedule,z:NoSchedule"), want: "kubeadm@1 joins z=:NoSchedule [warning Unresolved@1, warning Lost@6]"},
		{name: "a blank ends the flag", file: lines(kubeadmJoin, kubeadmArgs, "    node-labels: a=b, c=d"), want: "kubeadm@1 fails [error Invalid@5]"},
		{name: "or starts another", file: lines(kubeadmJoin, kubeadmArgs, "    v: 2 --node-labels=a=b"), want: "kubeadm@1 joins a=b"},
		{name: "a line break becomes a letter", file: lines(kubeadmJoin, kubeadmArgs, "    node-labels: |", "      a=b"), want: "kubeadm@1 joins a=bn"},
		{name: "a quote that is never closed", file: lines(kubeadmJoin, kubeadmArgs, "    node-labels: a=b'", "    v: "+secret), want: "kubeadm@1 fails [error Invalid@5]"},
		{name: "a map in v1beta4", file: lines(kubeadmList, "    node-labels: a=b"), want: "kubeadm@1 fails [error Invalid@5]"},
		{name: "braces that are not JSON", file: lines("---", "{apiVersion: kubeadm.k8s.io/v1beta4, kind: JoinConfiguration}", "---", "{apiVersion: kubeadm.k8s.io/v1beta4, kind: JoinConfiguration}"), want: "kubeadm@2 joins; kubeadm@4 fails [error Invalid@4]"},
		{name: "a number", file: lines(kubeadmJoin, kubeadmArgs, "    v: 2"), want: "kubeadm@1 fails [error Invalid@5]"},
		{name: "an API that is gone", file: lines(kubeadmJoin), minor: "1.37", want: "kubeadm@1 fails [error Invalid@1]"},
		{name: "an alpha one", file: lines("apiVersion: kubeadm.k8s.io/v1alpha3", "kind: JoinConfiguration"), want: "kubeadm@1 fails [error Invalid@1]", says: []string{"does not read"}},
		{name: "is of an old minor", file: lines("apiVersion: kubeadm.k8s.io/v1alpha3", "kind: JoinConfiguration", kubeadmArgs, "    v: x"), minor: "guess", want: "kubeadm@1 unknown [note Unresolved@1, warning Invalid@1]"},
		{name: "a minor that lacks the API is not guessed", file: lines(kubeadmJoin), minor: "guess", want: "kubeadm@1 joins"},
		{name: "a misplaced field", file: lines(kubeadmJoin, "nodeRegistration:", "  node-labels: a=b"), want: "kubeadm@1 joins; [note Unread@4]"},
		{name: "placeholders", file: lines(kubeadmInit, kubeadmArgs, "    node-labels: a=b,id={{ ds.id }}", "  taints: [{key: $KEY, effect: NoSchedule}]"),
			want: "kubeadm@1 unknown a=b," + roleLabels + " [note Unresolved@5, note Unresolved@6]"},
		{name: "a line of them", file: lines(kubeadmJoin, kubeadmArgs, "    node-labels: a=b", "    ${MORE}"), want: "kubeadm@1 unknown a=b [note Unresolved@6]"},
		{name: "unseen patches", file: lines(kubeadmJoin, "patches: {directory: /p}"), want: "kubeadm@1 unknown [note Unresolved@3]"},
	})
}

func TestKubeadmCommand(t *testing.T) {
	config := hereDocument("/k.yaml", kubeadmJoin, kubeadmArgs, "    node-labels: a=b")
	extra := func(args string) string { return "echo 'KUBELET_EXTRA_ARGS=" + args + "' >/etc/default/kubelet" }
	checkRows(t, []row{
		{name: "a config", file: lines(config, "kubeadm -v 5 join --config /k.yaml || kubeadm join --config /k.yaml"), want: "kubeadm@8 joins a=b"},
		{name: "and the unit's arguments", file: lines(config, extra("--node-labels=c=d"), "kubeadm join --config=/k.yaml"), want: "kubeadm@9 joins a=b,c=d"},
		{name: "a copy of it", file: lines(config, "cp /k.yaml /run/k.yaml", "kubeadm join --config /run/k.yaml"), want: "kubeadm@9 joins a=b"},
		{name: "no config", file: lines(extra("--node-labels=c=d"), "kubeadm join host:6443 --token "+secret), want: "kubeadm@2 joins c=d"},
		{name: "a control plane", file: lines("kubeadm join host:6443 --control-plane"), want: "kubeadm@1 joins " + roleLabels + " " + roleTaint},
		{name: "that skips a phase", file: lines("kubeadm init --kubernetes-version v1.30.1 --skip-phases=addon/kube-proxy,mark-control-plane"), minor: "guess", want: "kubeadm@1 joins"},
		{name: "only the cluster's config", file: lines("kubeadm init --config /dev/stdin <<END", "kind: ClusterConfiguration", clusterWide, "END"), want: "kubeadm@1 joins " + roleLabels + " c=:NoSchedule," + roleTaint},
		{name: "other commands", file: lines("kubeadm reset", "kubeadm init phase certs all", "kubeadm init --dry-run")},
		{name: "a config that is missing", file: lines("kubeadm join --config /k.yaml"), want: "kubeadm@1 unknown [note Unresolved@1]"},
		{name: "one for another command", file: lines(hereDocument("/k.yaml", kubeadmInit), "kubeadm join --config /k.yaml"), want: "kubeadm@5 unknown [note Unresolved@5]"},
		{name: "one that nothing names", file: lines(config, "kubeadm join --config $CONFIG"), want: "kubeadm@2 unknown a=b [note Unresolved@2]"},
		{name: "one that is changed", file: lines(config, "sed -i s/a/b/ /k.yaml", "kubeadm join --config /k.yaml"), want: "kubeadm@9 unknown a=b [note Unresolved@8]"},
		{name: "its other document", file: lines(hereDocument("/k.yaml", kubeadmInit, "---", kubeadmJoin, kubeadmArgs, "    node-labels: a=b"), "kubeadm init --config /k.yaml --skip-phases mark-control-plane"),
			want: "kubeadm@11 joins; [note Unread@9]", says: []string{"another document"}},
		{name: "patches", file: lines(config, hereDocument("/p/kubeletconfiguration0+merge.yaml", "registerWithTaints: [{key: p, effect: NoSchedule}]"), "kubeadm join --config /k.yaml --patches /p"),
			want: "kubeadm@11 joins a=b p=:NoSchedule"},
		{name: "a drop-in of the kubelet", file: lines(extra("--config-dir=/d"), hereDocument("/d/a.conf", clusterWide), "kubeadm join host:6443"), want: "kubeadm@8 joins c=:NoSchedule"},
	})
}

func TestKind(t *testing.T) {
	patch := func(header, labels string) string {
		return "  - '{" + header + ", nodeRegistration: {kubeletExtraArgs: {node-labels: " + labels + "}}}'"
	}
	worker := lines(kindConfig, "nodes:", "- role: control-plane", "- role: worker", "  labels: {tier: web}", "  kubeadmConfigPatches:")
	const first = "kind@4 joins " + roleLabels + " " + roleTaint + "; "
	old := patch("kind: JoinConfiguration, apiVersion: kubeadm.k8s.io/v1beta2", "a=b")
	checkRows(t, []row{
		{name: "one node", file: lines(kindConfig, "kubeadmConfigPatches:", patch("kind: InitConfiguration", "a=b"), patch("kind: JoinConfiguration", "a=b")), want: "kind@1 joins a=b," + roleLabel},
		{name: "labels", file: worker, want: first + "kind@5 joins tier=web"},
		{name: "a patch replaces them", file: worker + patch("kind: JoinConfiguration", "a=b"), want: first + "kind@5 joins a=b [error Lost@6]"},
		{name: "or deletes them", file: worker + patch("kind: JoinConfiguration", "null"), want: first + "kind@5 joins"},
		{name: "the wrong kind", file: worker + patch("kind: InitConfiguration", "a=b"), want: first + "kind@5 joins tier=web [error Lost@8]"},
		{name: "another version", file: worker + old, want: first + "kind@5 joins tier=web [error Lost@8]", says: []string{"kind writes kubeadm.k8s.io/v1beta3"}},
		{name: "which some minors have", file: worker + old, minor: "guess", want: first + "kind@5 unknown tier=web [warning Lost@8]", says: []string{"1.23 to 1.37"}},
		{name: "as the image's has", file: worker + old + "\n  image: kindest/node:v1.22.17@sha256:0", minor: "guess", want: first + "kind@5 joins a=b [error Lost@6]"},
		{name: "a list before v1beta4", file: worker + "  - '{kind: JoinConfiguration, nodeRegistration: {kubeletExtraArgs: [{name: v, value: x}]}}'", want: first + "kind@5 fails [error Invalid@8]"},
		{name: "a JSON patch", file: lines(kindConfig, "kubeadmConfigPatchesJSON6902:", "- patch: '[{op: remove, path: /nodeRegistration}]'"), want: "kind@1 unknown " + roleLabel + " [note Unresolved@4]"},
		{name: "in a script", file: lines("cat <<END | kind create cluster --config=-", kindConfig, "nodes: [{labels: {a: b}}]", "END"), want: "kind@4 joins a=b," + roleLabel},
	})
}

func TestKindSharesWithinALimit(t *testing.T) {
	patch := "- '{kind: JoinConfiguration, skipPhases: [" + strings.Repeat("a,", 2000) + "]}'"
	_, err := Predict("f", []byte(lines(kindConfig, "kubeadmConfigPatches:", patch, "nodes:")+strings.Repeat("- role: worker\n", 600)), Options{})
	check.Error(t, err, "f:4", "parts that the Nodes share")
}

func TestClusterAPI(t *testing.T) {
	template := func(api string, spec ...string) string {
		return lines("apiVersion: bootstrap.cluster.x-k8s.io/"+api, "kind: KubeadmConfigTemplate", "metadata: {name: t}", "spec:", " template:", "  spec:") + lines(spec...)
	}
	join := func(registration string) string {
		return "   joinConfiguration: {nodeRegistration: " + registration + "}"
	}
	checkRows(t, []row{
		{name: "v1beta1", file: template("v1beta1", join(`{kubeletExtraArgs: {node-labels: "zone=${ZONE:=a}"}}`)), want: "cluster-api@7 joins zone=a"},
		{name: "v1beta2", file: template("v1beta2", join("{kubeletExtraArgs: [{name: node-labels, value: a=b}], taints: [{key: t, effect: NoSchedule}]}")), want: "cluster-api@7 joins a=b t=:NoSchedule"},
		{name: "a control plane", file: lines("kind: List", "items:", "- kind: KubeadmControlPlane", "  spec:", "    version: v1.34.0", "    kubeadmConfigSpec:", "      initConfiguration: {nodeRegistration: {taints: []}}"), minor: "guess",
			want: "cluster-api@3 joins " + roleLabels + " " + roleTaint + "; cluster-api@7 joins " + roleLabels},
		{name: "the minor of its machines", minor: "guess", want: "cluster-api@7 joins [error Lost@8]", says: []string{"only join"},
			file: template("v1beta1", join("{}"), "   initConfiguration: {nodeRegistration: {kubeletExtraArgs: {node-labels: a=b}}}") + "---\nspec: {version: v1.30.0, bootstrap: {configRef: {kind: KubeadmConfigTemplate, name: t}}}"},
		{name: "its files", file: template("v1beta1", join("{taints: [{key: t, effect: NoSchedule}]}"), "   files: [{path: /etc/default/kubelet, content: KUBELET_EXTRA_ARGS=--register-with-taints=f:NoSchedule}]"),
			want: "cluster-api@7 joins f=:NoSchedule [error Lost@7]"},
		{name: "Windows", file: template("v1beta1", join("{criSocket: 'npipe:////./pipe/c', kubeletExtraArgs: {cloud-provider: external, register-with-taints: 'node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule'}}")),
			want: "cluster-api@7 unknown node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule [warning OverwrittenKey@7]"},
		{name: "a ClusterClass", file: template("v1beta2", join("{}")) + "---\nkind: ClusterClass\nspec: {patches: [{definitions: [{jsonPatches: [{path: /spec/template/spec/joinConfiguration}]}]}]}",
			want: "cluster-api@7 unknown [note Unresolved@10]"},
	})
}

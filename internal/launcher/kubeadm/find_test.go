package kubeadm_test

import (
	"strings"
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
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
		return Lines(kubeadmList, "  - {name: register-with-taints, value: '"+first+"'}", "  - {name: register-with-taints, value: '"+second+"'}")
	}
	CheckRows(t, []Row{
		{Name: "a worker", File: Lines(kubeadmJoin, kubeadmArgs, "    node-labels: a=b", taints), Want: "kubeadm@1 joins a=b t=:NoSchedule"},
		{Name: "its argument hides its list", File: Lines(kubeadmJoin, kubeadmArgs, "    register-with-taints: a:NoSchedule", taints),
			Want: "kubeadm@1 joins a=:NoSchedule [error Lost@6]", Says: []string{"hides nodeRegistration.taints"}},
		{Name: "a control plane has both", File: Lines(kubeadmInit, kubeadmArgs, `    register-with-taints: a="":NoSchedule`, taints),
			Want: "kubeadm@1 joins " + roleLabels + " a=:NoSchedule,t=:NoSchedule"},
		{Name: "but not with two values", File: Lines(kubeadmInit, kubeadmArgs, "    register-with-taints: t=1:NoSchedule", taints),
			Want: "kubeadm@1 fails [error Invalid@6]"},
		{Name: "an old control plane", File: Lines(kubeadmInit, "---", "kind: ClusterConfiguration", "kubernetesVersion: stable-1.22"), Minor: "guess",
			Want: "kubeadm@1 joins " + roleLabel +
				",node-role.kubernetes.io/master=,node.kubernetes.io/exclude-from-external-load-balancers= node-role.kubernetes.io/master=:NoSchedule"},
		{Name: "one that is never marked", File: Lines(kubeadmInit, "nodeRegistration:", taints, "skipPhases: [mark-control-plane]"),
			Want: "kubeadm@1 joins [error Lost@4]"},
		{Name: "the cluster's config", File: Lines(kubeadmInit, clusterWide, "---", kubeadmJoin, "nodeRegistration:", taints),
			Want: "kubeadm@1 joins " + roleLabels + " c=:NoSchedule," + roleTaint + "; kubeadm@8 joins t=:NoSchedule [error Lost@6]"},
		{Name: "a join ignores it", File: Lines(kubeadmJoin, clusterWide), Want: "kubeadm@1 joins [error Lost@6]", Says: []string{"only kubeadm init"}},
		{Name: "but a patch may not", File: Lines("kind: JoinConfiguration", "---", "kind: KubeletConfiguration",
			"registerWithTaints: [{key: c, effect: NoSchedule}]"), Want: "kubeadm@1 unknown [note Unresolved@4]"},
		{Name: "sorted by value", File: repeated("z:NoSchedule", "a:NoSchedule"), Minor: "1.31", Want: "kubeadm@1 joins z=:NoSchedule [error Lost@6]"},
		{Name: "in their order", File: repeated("z:NoSchedule", "a:NoSchedule"), Minor: "1.36", Want: "kubeadm@1 joins a=:NoSchedule [error Lost@5]"},
		{Name: "by the release", File: repeated("z:NoSchedule", "a:NoSchedule"), Want: "kubeadm@1 joins z=:NoSchedule [warning Unresolved@1, error Lost@6]"},
		{Name: "one order loses nothing", File: repeated("z:NoSchedule", "a:NoSchedule,z:NoSchedule"),
			Want: "kubeadm@1 joins z=:NoSchedule [warning Unresolved@1, warning Lost@6]"},
		{Name: "a blank ends the flag", File: Lines(kubeadmJoin, kubeadmArgs, "    node-labels: a=b, c=d"), Want: "kubeadm@1 fails [error Invalid@5]"},
		{Name: "or starts another", File: Lines(kubeadmJoin, kubeadmArgs, "    v: 2 --node-labels=a=b"), Want: "kubeadm@1 joins a=b"},
		{Name: "a line break becomes a letter", File: Lines(kubeadmJoin, kubeadmArgs, "    node-labels: |", "      a=b"), Want: "kubeadm@1 joins a=bn"},
		{Name: "a quote that is never closed", File: Lines(kubeadmJoin, kubeadmArgs, "    node-labels: a=b'", "    v: "+Secret),
			Want: "kubeadm@1 fails [error Invalid@5]"},
		{Name: "a map in v1beta4", File: Lines(kubeadmList, "    node-labels: a=b"), Want: "kubeadm@1 fails [error Invalid@5]"},
		{Name: "braces that are not JSON", File: Lines("---", "{apiVersion: kubeadm.k8s.io/v1beta4, kind: JoinConfiguration}", "---",
			"{apiVersion: kubeadm.k8s.io/v1beta4, kind: JoinConfiguration}"), Want: "kubeadm@2 joins; kubeadm@4 fails [error Invalid@4]"},
		{Name: "a number", File: Lines(kubeadmJoin, kubeadmArgs, "    v: 2"), Want: "kubeadm@1 fails [error Invalid@5]"},
		{Name: "an API that is gone", File: Lines(kubeadmJoin), Minor: "1.37", Want: "kubeadm@1 fails [error Invalid@1]"},
		{Name: "an alpha one", File: Lines("apiVersion: kubeadm.k8s.io/v1alpha3", "kind: JoinConfiguration"), Want: "kubeadm@1 fails [error Invalid@1]",
			Says: []string{"does not read"}},
		{Name: "is of an old minor", File: Lines("apiVersion: kubeadm.k8s.io/v1alpha3", "kind: JoinConfiguration", kubeadmArgs, "    v: x"), Minor: "guess",
			Want: "kubeadm@1 unknown [note Unresolved@1, warning Invalid@1]"},
		{Name: "a minor that lacks the API is not guessed", File: Lines(kubeadmJoin), Minor: "guess", Want: "kubeadm@1 joins"},
		{Name: "a misplaced field", File: Lines(kubeadmJoin, "nodeRegistration:", "  node-labels: a=b"), Want: "kubeadm@1 joins; [note Unread@4]"},
		{Name: "placeholders", File: Lines(kubeadmInit, kubeadmArgs, "    node-labels: a=b,id={{ ds.id }}", "  taints: [{key: $KEY, effect: NoSchedule}]"),
			Want: "kubeadm@1 unknown a=b," + roleLabels + " [note Unresolved@5, note Unresolved@6]"},
		{Name: "a line of them", File: Lines(kubeadmJoin, kubeadmArgs, "    node-labels: a=b", "    ${MORE}"),
			Want: "kubeadm@1 unknown a=b [note Unresolved@6]"},
		{Name: "unseen patches", File: Lines(kubeadmJoin, "patches: {directory: /p}"), Want: "kubeadm@1 unknown [note Unresolved@3]"},
	})
}

func TestKubeadmCommand(t *testing.T) {
	config := HereDocument("/k.yaml", kubeadmJoin, kubeadmArgs, "    node-labels: a=b")
	extra := func(args string) string { return "echo 'KUBELET_EXTRA_ARGS=" + args + "' >/etc/default/kubelet" }
	CheckRows(t, []Row{
		{Name: "a config", File: Lines(config, "kubeadm -v 5 join --config /k.yaml || kubeadm join --config /k.yaml"), Want: "kubeadm@8 joins a=b"},
		{Name: "and the unit's arguments", File: Lines(config, extra("--node-labels=c=d"), "kubeadm join --config=/k.yaml"), Want: "kubeadm@9 joins a=b,c=d"},
		{Name: "a copy of it", File: Lines(config, "cp /k.yaml /run/k.yaml", "kubeadm join --config /run/k.yaml"), Want: "kubeadm@9 joins a=b"},
		{Name: "no config", File: Lines(extra("--node-labels=c=d"), "kubeadm join host:6443 --token "+Secret), Want: "kubeadm@2 joins c=d"},
		{Name: "a control plane", File: Lines("kubeadm join host:6443 --control-plane"), Want: "kubeadm@1 joins " + roleLabels + " " + roleTaint},
		{Name: "that skips a phase", File: Lines("kubeadm init --kubernetes-version v1.30.1 --skip-phases=addon/kube-proxy,mark-control-plane"),
			Minor: "guess", Want: "kubeadm@1 joins"},
		{Name: "only the cluster's config", File: Lines("kubeadm init --config /dev/stdin <<END", "kind: ClusterConfiguration", clusterWide, "END"),
			Want: "kubeadm@1 joins " + roleLabels + " c=:NoSchedule," + roleTaint},
		{Name: "other commands", File: Lines("kubeadm reset", "kubeadm init phase certs all", "kubeadm init --dry-run")},
		{Name: "a config that is missing", File: Lines("kubeadm join --config /k.yaml"), Want: "kubeadm@1 unknown [note Unresolved@1]"},
		{Name: "one for another command", File: Lines(HereDocument("/k.yaml", kubeadmInit), "kubeadm join --config /k.yaml"),
			Want: "kubeadm@5 unknown [note Unresolved@5]"},
		{Name: "one that nothing names", File: Lines(config, "kubeadm join --config $CONFIG"), Want: "kubeadm@2 unknown maybe a=b [note Unresolved@2]"},
		{Name: "one that is changed", File: Lines(config, "sed -i s/a/b/ /k.yaml", "kubeadm join --config /k.yaml"),
			Want: "kubeadm@9 unknown maybe a=b [note Unresolved@6, note Unresolved@8, note Unresolved@9]"},
		{Name: "its other document", File: Lines(HereDocument("/k.yaml", kubeadmInit, "---", kubeadmJoin, kubeadmArgs, "    node-labels: a=b"),
			"kubeadm init --config /k.yaml --skip-phases mark-control-plane"),
			Want: "kubeadm@11 joins; [note Unread@9]", Says: []string{"another document"}},
		{Name: "patches", File: Lines(config, HereDocument("/p/kubeletconfiguration0+merge.yaml", "registerWithTaints: [{key: p, effect: NoSchedule}]"),
			"kubeadm join --config /k.yaml --patches /p"),
			Want: "kubeadm@11 joins a=b p=:NoSchedule"},
		{Name: "a drop-in of the kubelet", File: Lines(extra("--config-dir=/d"), HereDocument("/d/a.conf", clusterWide), "kubeadm join host:6443"),
			Want: "kubeadm@8 joins c=:NoSchedule"},
	})
}

func TestKind(t *testing.T) {
	patch := func(header, labels string) string {
		return "  - '{" + header + ", nodeRegistration: {kubeletExtraArgs: {node-labels: " + labels + "}}}'"
	}
	worker := Lines(kindConfig, "nodes:", "- role: control-plane", "- role: worker", "  labels: {tier: web}", "  kubeadmConfigPatches:")
	const first = "kind@4 joins " + roleLabels + " " + roleTaint + "; "
	old := patch("kind: JoinConfiguration, apiVersion: kubeadm.k8s.io/v1beta2", "a=b")
	CheckRows(t, []Row{
		{Name: "one node", File: Lines(kindConfig, "kubeadmConfigPatches:", patch("kind: InitConfiguration", "a=b"), patch("kind: JoinConfiguration", "a=b")),
			Want: "kind@1 joins a=b," + roleLabel},
		{Name: "labels", File: worker, Want: first + "kind@5 joins tier=web"},
		{Name: "a patch replaces them", File: worker + patch("kind: JoinConfiguration", "a=b"), Want: first + "kind@5 joins a=b [error Lost@6]"},
		{Name: "or deletes them", File: worker + patch("kind: JoinConfiguration", "null"), Want: first + "kind@5 joins"},
		{Name: "the wrong kind", File: worker + patch("kind: InitConfiguration", "a=b"), Want: first + "kind@5 joins tier=web [error Lost@8]"},
		{Name: "another version", File: worker + old, Want: first + "kind@5 joins tier=web [error Lost@8]",
			Says: []string{"kind writes kubeadm.k8s.io/v1beta3"}},
		{Name: "which some minors have", File: worker + old, Minor: "guess", Want: first + "kind@5 unknown tier=web [warning Lost@8]",
			Says: []string{"1.23 to 1.37"}},
		{Name: "as the image's has", File: worker + old + "\n  image: kindest/node:v1.22.17@sha256:0", Minor: "guess",
			Want: first + "kind@5 joins a=b [error Lost@6]"},
		{Name: "a list before v1beta4", File: worker + "  - '{kind: JoinConfiguration, nodeRegistration: {kubeletExtraArgs: [{name: v, value: x}]}}'",
			Want: first + "kind@5 fails [error Invalid@8]"},
		{Name: "a JSON patch", File: Lines(kindConfig, "kubeadmConfigPatchesJSON6902:", "- patch: '[{op: remove, path: /nodeRegistration}]'"),
			Want: "kind@1 unknown " + roleLabel + " [note Unresolved@4]"},
		{Name: "in a script", File: Lines("cat <<END | kind create cluster --config=-", kindConfig, "nodes: [{labels: {a: b}}]", "END"),
			Want: "kind@4 joins a=b," + roleLabel},
	})
}

func TestKindSharesWithinALimit(t *testing.T) {
	patch := "- '{kind: JoinConfiguration, skipPhases: [" + strings.Repeat("a,", 2000) + "]}'"
	_, err := boot.Predict("f", []byte(Lines(kindConfig, "kubeadmConfigPatches:", patch, "nodes:")+strings.Repeat("- role: worker\n", 600)), boot.Options{})
	check.Error(t, err, "f:4", "parts that the Nodes share")
}

func TestClusterAPI(t *testing.T) {
	template := func(api string, spec ...string) string {
		return Lines("apiVersion: bootstrap.cluster.x-k8s.io/"+api, "kind: KubeadmConfigTemplate", "metadata: {name: t}", "spec:", " template:", "  spec:") +
			Lines(spec...)
	}
	join := func(registration string) string {
		return "   joinConfiguration: {nodeRegistration: " + registration + "}"
	}
	CheckRows(t, []Row{
		{Name: "v1beta1", File: template("v1beta1", join(`{kubeletExtraArgs: {node-labels: "zone=${ZONE:=a}"}}`)), Want: "cluster-api@7 joins zone=a"},
		{Name: "v1beta2", File: template("v1beta2", join("{kubeletExtraArgs: [{name: node-labels, value: a=b}], taints: [{key: t, effect: NoSchedule}]}")),
			Want: "cluster-api@7 joins a=b t=:NoSchedule"},
		{Name: "a control plane", File: Lines("kind: List", "items:", "- kind: KubeadmControlPlane", "  spec:", "    version: v1.34.0",
			"    kubeadmConfigSpec:", "      initConfiguration: {nodeRegistration: {taints: []}}"), Minor: "guess",
			Want: "cluster-api@3 joins " + roleLabels + " " + roleTaint + "; cluster-api@7 joins " + roleLabels},
		{Name: "the minor of its machines", Minor: "guess", Want: "cluster-api@7 joins [error Lost@8]", Says: []string{"only join"},
			File: template("v1beta1", join("{}"), "   initConfiguration: {nodeRegistration: {kubeletExtraArgs: {node-labels: a=b}}}") +
				"---\nspec: {version: v1.30.0, bootstrap: {configRef: {kind: KubeadmConfigTemplate, name: t}}}"},
		{Name: "its files", File: template("v1beta1", join("{taints: [{key: t, effect: NoSchedule}]}"),
			"   files: [{path: /etc/default/kubelet, content: KUBELET_EXTRA_ARGS=--register-with-taints=f:NoSchedule}]"),
			Want: "cluster-api@7 joins f=:NoSchedule [error Lost@7]"},
		{Name: "Windows",
			File: template("v1beta1",
				join("{criSocket: 'npipe:////./pipe/c', kubeletExtraArgs: {cloud-provider: external, "+
					"register-with-taints: '"+CloudTaint+"'}}")),
			Want: "cluster-api@7 unknown node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule [warning OverwrittenKey@7]"},
		{Name: "a ClusterClass", File: template("v1beta2", join("{}")) +
			"---\nkind: ClusterClass\nspec: {patches: [{definitions: [{jsonPatches: [{path: /spec/template/spec/joinConfiguration}]}]}]}",
			Want: "cluster-api@7 unknown [note Unresolved@10]"},
	})
}

func TestACommandChangesTheConfigOfClusterAPI(t *testing.T) {
	template := func(path string) string {
		return Lines("apiVersion: bootstrap.cluster.x-k8s.io/v1beta1", "kind: KubeadmConfig", "spec:",
			"  joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {register-with-taints: POOL_TAINTS}}}",
			`  preKubeadmCommands: ['sed -i "s/POOL_TAINTS/$(cat /etc/taints)/" `+path+"']")
	}
	const changed = "cluster-api@4 unknown [warning Invalid@4, note Unresolved@5]"
	CheckRows(t, []Row{
		{Name: "under cloud-init", File: template("/run/kubeadm/kubeadm-join-config.yaml"), Want: changed},
		{Name: "under Ignition", File: template("/etc/kubeadm.yml"), Want: changed},
		{Name: "another file", File: template("/etc/other.yaml"), Want: "cluster-api@4 fails [error Invalid@4]"},
	})
}

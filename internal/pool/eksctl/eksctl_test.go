package eksctl_test

import (
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

// cluster returns a ClusterConfig with one group in a list, on line 5, whose fields start on line 6.
func cluster(list string, fields ...string) string {
	file := Lines("apiVersion: eksctl.io/v1alpha5", "kind: ClusterConfig", "metadata: {name: c, version: '1.30'}", list+":", "- name: g")
	for _, line := range fields {
		file += "  " + line + "\n"
	}
	return file
}

const (
	own       = "nodeGroups"
	managed   = "managedNodeGroups"
	helper    = "  source /var/lib/cloud/scripts/eksctl/bootstrap.helper.sh"
	bootstrap = "  /etc/eks/bootstrap.sh c --kubelet-extra-args "
	tag       = "  k8s.io/cluster-autoscaler/node-template/"
)

var rows = []Row{
	{Name: "entries", File: cluster(own, "labels: {a: b}", "taints: [{key: t, effect: NoSchedule}]"), Want: "eksctl@5 joins a=b t=:NoSchedule"},
	{
		Name: "the stated version", File: cluster(own, "labels: {k8s.io/a: b}"),
		Want: "eksctl@5 fails [error Invalid@6]", Minor: "guess", Says: []string{"1.30"},
	},
	{
		Name: "the helper", File: cluster(own, "labels: {a: b}", "taints: [{key: t, effect: NoSchedule}]", "overrideBootstrapCommand: |", helper, bootstrap+`"$KUBELET_EXTRA_ARGS"`),
		Want: "eksctl@5 joins a=b t=:NoSchedule",
	},
	{
		Name: "only its labels", File: cluster(own, "labels: {a: b}", "taints: [{key: t, effect: NoSchedule}]", "overrideBootstrapCommand: |", helper, bootstrap+`"--node-labels=${NODE_LABELS},c=d"`),
		Want: "eksctl@5 joins a=b,c=d [error Lost@7]",
	},
	{
		Name: "the helper with no labels", File: cluster(own, "overrideBootstrapCommand: |", helper, bootstrap+`"--node-labels=${NODE_LABELS}"`),
		Want: "eksctl@5 joins",
	},
	{
		Name: "a command that may pass them", File: cluster(own, "labels: {a: b}", "taints: [{key: t, effect: NoSchedule}]", "overrideBootstrapCommand: |", bootstrap+`"$(cat /flags)"`),
		Want: "eksctl@5 unknown maybe a=b t=:NoSchedule [warning Lost@6, warning Lost@7, note Unresolved@9]",
	},
	{
		Name: "a command that starts nothing", File: cluster(own, "labels: {a: b}", "taints: [{key: t, effect: NoSchedule}]", "overrideBootstrapCommand: |", "  /opt/join"),
		Want: "eksctl@5 unknown maybe a=b t=:NoSchedule [note Unresolved@8]",
	},
	{
		Name: "a fault beside a command", File: cluster(own, "labels: {a: b c}", "overrideBootstrapCommand: |", bootstrap+"--node-labels=c=d"),
		Want: "eksctl@5 fails [error Invalid@6]",
	},
	{
		Name: "a command of a managed group", File: cluster(managed, "labels: {a: b}", "taints: [{key: t, effect: NoSchedule}]", "overrideBootstrapCommand: |", bootstrap+"--node-labels=a=b"),
		Want: "eksctl@5 unknown a=b maybe t=:NoSchedule [note Unresolved@7]",
	},
	{
		Name: "a NodeConfig of a managed group", File: cluster(managed, "labels: {a: b}", "taints: [{key: t, effect: NoSchedule}]", "overrideBootstrapCommand: |", "  apiVersion: node.eks.aws/v1alpha1", "  kind: NodeConfig", "  spec: {kubelet: {config: {maxPods: 9}}}"),
		Want: "eksctl@5 joins a=b t=:NoSchedule",
	},
	{
		Name: "one with entries", File: cluster(managed, "taints: [{key: t, effect: NoSchedule}]", "overrideBootstrapCommand: |", "  apiVersion: node.eks.aws/v1alpha1", "  kind: NodeConfig", "  spec: {kubelet: {flags: [--node-labels=c=d]}}"),
		Want: "eksctl@5 unknown c=d maybe t=:NoSchedule [note Unresolved@6]",
	},
	{
		Name: "a launch template", File: cluster(managed, "labels: {a: b}", "launchTemplate: {id: lt-1}"),
		Want: "eksctl@5 unknown maybe a=b [note Unresolved@7]",
	},
	{
		Name: "commands before", File: cluster(own, "labels: {a: b}", "preBootstrapCommands: ['echo --node-labels=c=d >>/flags']"),
		Want: "eksctl@5 unknown a=b [note Unread@7]",
	},
	{
		Name: "tags that agree", File: cluster(own, "labels: {a: b}", "taints: [{key: t, effect: NoSchedule}]", "minSize: 0", "tags:", tag+"label/a: b", tag+"label/zone: z", tag+"taint/t: :NoSchedule"),
		Want: "eksctl@5 joins a=b t=:NoSchedule",
	},
	{
		Name: "other values", File: cluster(own, "labels: {a: b}", "taints: [{key: t, effect: NoSchedule}]", "tags:", tag+"label/a: c", tag+"taint/t: NoSchedule"),
		Want: "eksctl@5 joins a=b t=:NoSchedule [warning AutoscalerHint@9, warning AutoscalerHint@10]",
	},
	{
		Name: "a misspelt label", File: cluster(own, "labels: {workload: b}", "tags:", tag+"label/worklod: b"),
		Want: "eksctl@5 joins workload=b [warning AutoscalerHint@8]", Says: []string{"name workload"},
	},
	{Name: "a tag with no taint", File: cluster(own, "tags:", tag+"taint/t: v:NoSchedule"), Want: "eksctl@5 joins [warning AutoscalerHint@7]"},
	{
		Name: "a taint with no tag", File: cluster(own, "labels: {a: b}", "taints: [{key: t, effect: NoSchedule}]", "minSize: 0", "tags:", tag+"label/a: b"),
		Want: "eksctl@5 joins a=b t=:NoSchedule [warning AutoscalerHint@10]", Says: []string{"\":NoSchedule\""},
	},
	{
		Name: "which EKS tells of", File: cluster(managed, "labels: {a: b}", "taints: [{key: t, effect: NoSchedule}]", "minSize: 0", "tags:", tag+"label/a: b"),
		Want: "eksctl@5 joins a=b t=:NoSchedule",
	},
	{
		Name: "eksctl's own tags", File: cluster(own, "taints: [{key: t, effect: NoSchedule}]", "minSize: 0", "propagateASGTags: true"),
		Want: "eksctl@5 joins t=:NoSchedule [warning AutoscalerHint@8]",
	},
	{Name: "an alias", File: cluster(own, "labels: &all {a: b}") + "- {name: h, labels: *all}\n", Want: "eksctl@5 joins a=b; eksctl@7 joins a=b"},
}

func TestNodeGroups(t *testing.T) { CheckPoolRows(t, rows) }

func FuzzNodeGroups(f *testing.F) { FuzzLauncher(f, rows) }

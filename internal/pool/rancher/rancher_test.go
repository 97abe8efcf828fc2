package rancher_test

import (
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

// cluster returns one with a pool on line 7, and more of its rkeConfig from line 8.
func cluster(program, pool string, config ...string) string {
	file := Lines("apiVersion: provisioning.cattle.io/v1", "kind: Cluster", "spec:", "  kubernetesVersion: v1.30.1+"+program+"1", "  rkeConfig:", "    machinePools:", "    - {"+pool+"}")
	for _, line := range config {
		file += "    " + line + "\n"
	}
	return file
}

var rows = []Row{
	{
		Name: "entries", File: cluster("rke2r", "workerRole: true, labels: {a: b}, taints: [{key: t, effect: NoSchedule}]"),
		Want: "rancher@7 joins a=b t=:NoSchedule",
	},
	{
		Name: "the roles of RKE2", File: cluster("rke2r", "etcdRole: true, controlPlaneRole: true"),
		Want: "rancher@7 joins node-role.kubernetes.io/etcd=:NoExecute,node-role.kubernetes.io/control-plane=:NoSchedule",
	},
	{
		Name: "those of k3s", File: cluster("k3s", "etcdRole: true, controlPlaneRole: true"),
		Want: "rancher@7 joins node-role.kubernetes.io/control-plane=:NoSchedule",
	},
	{Name: "an open role", File: cluster("k3s", "workerRole: '${w}', etcdRole: true"), Want: "rancher@7 unknown [note Unresolved@7]"},
	{
		Name: "a list of the cluster", File: cluster("k3s", "workerRole: true", "machineGlobalConfig: {node-label: [a=b]}"),
		Want: "rancher@7 joins [error Lost@8]",
	},
	{
		Name: "the kubelet's flag", File: cluster("k3s", "workerRole: true, taints: [{key: t, effect: NoSchedule}]", "machineGlobalConfig: {kubelet-arg: ['register-with-taints=u:NoSchedule']}"),
		Want: "rancher@7 joins u=:NoSchedule [error Lost@7]", Minor: "guess",
	},
	{
		Name: "which a later config replaces", File: cluster("k3s", "workerRole: true", "machineGlobalConfig: {kubelet-arg: ['register-with-taints=u:NoSchedule']}", "machineSelectorConfig: [{config: {kubelet-arg: max-pods=9}}]"),
		Want: "rancher@7 joins",
	},
	{
		Name: "a selector", File: cluster("k3s", "workerRole: true", "machineSelectorConfig: [{machineLabelSelector: {matchLabels: {a: b}}, config: {kubelet-arg: [node-labels=c=d]}}]"),
		Want: "rancher@7 unknown [note Unresolved@8]",
	},
}

func TestMachinePools(t *testing.T) { CheckPoolRows(t, rows) }

func FuzzMachinePools(f *testing.F) { FuzzLauncher(f, rows) }

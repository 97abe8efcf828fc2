package kops_test

import (
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

// group returns an InstanceGroup whose fields start on line 6.
func group(role string, fields ...string) string {
	file := Lines("apiVersion: kops.k8s.io/v1alpha2", "kind: InstanceGroup", "metadata: {name: g, labels: {kops.k8s.io/cluster: c}}", "spec:", "  role: "+role)
	for _, line := range fields {
		file += "  " + line + "\n"
	}
	return file
}

const cluster = "---\napiVersion: kops.k8s.io/v1alpha2\nkind: Cluster\nmetadata: {name: c}\n"

var rows = []Row{
	{
		Name: "entries", File: group("Node", "nodeLabels: {node-role.kubernetes.io/a: b}", "taints: ['t=v:NoSchedule']"),
		Want: "kops@1 joins node-role.kubernetes.io/a=b,node-role.kubernetes.io/node= t=v:NoSchedule",
	},
	{
		Name: "a bad label", File: group("Node", "nodeLabels: {a: b c, d: e}", "taints: ['t:NoSchedule']"),
		Want: "kops@1 joins t=:NoSchedule [error Lost@6]", Says: []string{"refuses its write"},
	},
	{
		Name: "the cluster's", File: group("Node", "nodeLabels: {a: b}") + cluster + "spec: {kubelet: {nodeLabels: {a: c, d: e}, taints: ['t:NoSchedule']}}\n",
		Want: "kops@1 joins a=b,d=e,node-role.kubernetes.io/node= t=:NoSchedule",
	},
	{
		Name: "the control plane's taint, listed", File: group("Master", "taints: ['node-role.kubernetes.io/control-plane:NoSchedule']"),
		Want: "kops@1 joins node-role.kubernetes.io/control-plane=,node.kubernetes.io/exclude-from-external-load-balancers= node-role.kubernetes.io/control-plane=:NoSchedule",
	},
	{Name: "a placeholder", File: group("Node", "taints: ['{{ .taint }}']"), Want: "kops@1 unknown node-role.kubernetes.io/node= [note Unresolved@6]"},
	{
		Name: "tags", File: group("Node", "taints: ['t:NoSchedule']", "cloudLabels:", "  k8s.io/cluster-autoscaler/node-template/taint/t: x", "  k8s.io/cluster-autoscaler/node-template/taint/u: :NoSchedule"),
		Want: "kops@1 joins node-role.kubernetes.io/node= t=:NoSchedule [warning AutoscalerHint@9]",
	},
	{
		Name: "user data", File: group("Node", `additionalUserData: [{content: "#!/bin/sh\necho --node-labels=a=b"}]`),
		Want: "kops@1 unknown node-role.kubernetes.io/node= [note Unread@6]",
	},
}

func TestInstanceGroups(t *testing.T) { CheckPoolRows(t, rows) }

func FuzzInstanceGroups(f *testing.F) { FuzzLauncher(f, rows) }

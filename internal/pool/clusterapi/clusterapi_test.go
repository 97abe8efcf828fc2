package clusterapi_test

import (
	"strings"
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

// object returns one whose spec's fields start on line 5.
func object(group, kind string, spec ...string) string {
	file := Lines("apiVersion: "+group+"cluster.x-k8s.io/v1beta1", "kind: "+kind, "metadata: {name: n}", "spec:")
	for _, line := range spec {
		file += "  " + line + "\n"
	}
	return file
}

// machines returns a MachineDeployment of 11 lines, with its labels on line 6 and a field of its Machines on line 10.
func machines(configKind, labels, field string) string {
	return object("", "MachineDeployment", "template:", "  metadata: {labels: {"+labels+"}}", "  spec:", "    version: v1.31.0",
		"    bootstrap: {configRef: {kind: "+configKind+", name: n}}", "    "+field) + "---\n"
}

var rows = []Row{
	{
		Name: "machines and their config", File: machines("KubeadmConfigTemplate", "node-role.kubernetes.io/w: '', of: machine", "taints: [{key: t, effect: NoSchedule, propagation: Always}]") + object("bootstrap.", "KubeadmConfigTemplate", "template: {spec: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {node-labels: a=b}}}}}"),
		Want: "cluster-api@1 joins a=b,node-role.kubernetes.io/w= t=:NoSchedule",
	},
	{
		Name: "machines that add nothing", File: machines("KubeadmConfigTemplate", "of: machine", "") + object("bootstrap.", "KubeadmConfigTemplate", "template: {spec: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {node-labels: a=b}}}}}"),
		Want: "cluster-api@16 joins a=b",
	},
	{
		Name: "a config in a List", File: machines("KubeadmConfigTemplate", "", "taints: [{key: t, effect: NoSchedule, propagation: Always}]") + "items:\n  - " + strings.TrimSpace(Indented(object("bootstrap.", "KubeadmConfigTemplate", "template: {spec: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {node-labels: a=b}}}}}"))) + "\nkind: List\n",
		Want: "cluster-api@1 joins a=b t=:NoSchedule",
	},
	{
		Name: "a config in flow style", File: machines("KubeadmConfigTemplate", "", "taints: [{key: t, effect: NoSchedule, propagation: Always}]") + "{apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, metadata: {name: n}, spec: {template: {spec: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {node-labels: a=b}}}}}}}\n",
		Want: "cluster-api@1 joins a=b t=:NoSchedule",
	},
	{
		Name: "no config", File: machines("KubeadmConfigTemplate", "", "taints: [{key: t, effect: NoSchedule, propagation: Always}]"),
		Want: "cluster-api@1 unknown t=:NoSchedule [note Unresolved@9]",
	},
	{
		Name: "no propagation", File: machines("X", "", "taints: [{key: t, effect: NoSchedule}]"),
		Want: "cluster-api@1 fails [error Invalid@10]",
	},
	{
		Name: "a reserved key", File: machines("X", "", "taints: [{key: node.kubernetes.io/a, effect: NoSchedule, propagation: Always}]"),
		Want: "cluster-api@1 fails [error Invalid@10]",
	},
	{
		Name: "misplaced taints", File: object("", "MachineDeployment", "taints: [{key: t, effect: NoSchedule, propagation: Always}]"),
		Want: "cluster-api@1 unknown [note Unresolved@1, error Lost@5]",
	},
	{
		Name: "machines of RKE2", File: machines("RKE2ConfigTemplate", "", "taints: [{key: t, effect: NoSchedule, propagation: Always}]") + object("bootstrap.", "RKE2ConfigTemplate", "template: {spec: {agentConfig: {nodeLabels: [a=b]}}}"),
		Want: "cluster-api@1 joins a=b t=:NoSchedule",
	},
	{
		Name: "their version", File: machines("RKE2ConfigTemplate", "", "") + object("bootstrap.", "RKE2ConfigTemplate", "template: {spec: {agentConfig: {nodeLabels: [k8s.io/a=b]}}}"),
		Want: "cluster-api@12 fails [error Invalid@16]", Minor: "guess", Says: []string{"1.31"},
	},
	{
		Name: "a control plane", File: object("controlplane.", "KubeadmControlPlane", "machineTemplate: {spec: {taints: [{key: t, effect: NoSchedule, propagation: Always}]}}", "kubeadmConfigSpec:", "  initConfiguration: {nodeRegistration: {taints: []}}", "  joinConfiguration: {nodeRegistration: {taints: []}}"),
		Want: "cluster-api@1 joins node-role.kubernetes.io/control-plane=,node.kubernetes.io/exclude-from-external-load-balancers= t=:NoSchedule",
	},
	{
		Name: "a topology", File: object("", "Cluster", "topology: {workers: {machineDeployments: [{name: w, taints: [{key: t, effect: NoSchedule, propagation: Always}]}]}}"),
		Want: "cluster-api@5 unknown t=:NoSchedule [note Unresolved@5]",
	},
	{
		Name: "a drop-in of RKE2", File: object("controlplane.", "RKE2ControlPlane", "agentConfig: {nodeLabels: [a=b], nodeAnnotations: {c: d e}}", `files: [{path: /etc/rancher/rke2/config.yaml.d/1.yaml, content: "node-label+: [c=d]"}]`),
		Want: "cluster-api@1 joins a=b,c=d",
	},
	{
		Name: "labels as a map", File: object("bootstrap.", "RKE2Config", "agentConfig: {nodeLabels: {a: b}}"),
		Want: "cluster-api@1 fails [error Invalid@5]",
	},
	{
		Name: "k3s", File: object("bootstrap.", "KThreesConfig", "agentConfig: {nodeTaints: ['t:NoSchedule'], kubeletArgs: [max-pods=9]}", "serverConfig: {cloudProviderName: external}"),
		Want: "cluster-api@1 joins t=:NoSchedule,node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule",
	},
	{
		Name: "a bad effect of k3s", File: object("controlplane.", "KThreesControlPlane", "kthreesConfigSpec:", "  agentConfig:", "    nodeTaints:", "    - t:NoSchedule", "    - u:NoSchedul"),
		Want: "cluster-api@1 fails [error Invalid@9]",
	},
	{
		Name: "AWS", File: object("infrastructure.", "AWSManagedMachinePool", "labels: {a: b}", "taints: [{key: t, value: v, effect: no-execute}]"),
		Want: "cluster-api@1 joins a=b t=v:NoExecute",
	},
	{
		Name: "Kubernetes' spelling on AWS", File: object("infrastructure.", "AWSManagedMachinePool", "taints: [{key: t, effect: NoSchedule}]"),
		Want: "cluster-api@1 fails [error Invalid@5]", Says: []string{"no-schedule"},
	},
	{
		Name: "a launch template", File: object("infrastructure.", "AWSManagedMachinePool", "labels: {a: b}", "awsLaunchTemplate: {}"),
		Want: "cluster-api@1 unknown maybe a=b [note Unresolved@6]",
	},
	{
		Name: "Azure", File: object("infrastructure.", "AzureManagedMachinePool", "nodeLabels: {kubernetes.azure.com/a: b}"),
		Want: "cluster-api@1 fails [error Invalid@5]",
	},
	{
		Name: "GCP", File: object("infrastructure.", "GCPManagedMachinePoolTemplate", "template: {spec: {kubernetesLabels: {a: b}, additionalLabels: {c: d}, taints: [{key: t, effect: NoSchedule}]}}"),
		Want: "cluster-api@1 joins a=b [error Lost@5]",
	},
}

func TestObjects(t *testing.T) { CheckPoolRows(t, rows) }

func FuzzObjects(f *testing.F) { FuzzLauncher(f, rows) }

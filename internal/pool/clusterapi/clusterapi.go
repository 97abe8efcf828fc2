// Package clusterapi describes the objects of Cluster API that give a Node entries, other than
// kubeadm's configs, which its launcher reads.
package clusterapi

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/pool"
)

const (
	name  = "cluster-api"
	group = "cluster.x-k8s.io"
)

// Kind is Cluster API's pools.
var Kind = pool.Kind{
	Name: name,
	Terms: []mention.Term{
		{Word: "labels", Weight: mention.Possible, With: "ManagedMachinePool"},
		{Word: "Labels", Weight: mention.Possible, With: "ManagedMachinePool"},
		{Word: "agentConfig", Weight: mention.Possible, With: group + "/v1"},
		{Word: roleDomain, Weight: mention.Possible, With: group + "/v1"},
		{Word: corev1.LabelNamespaceNodeRestriction, Weight: mention.Possible, With: group + "/v1"},
		{Word: nodeDomain, Weight: mention.Possible},
		{Word: "capacity.cluster-autoscaler", Weight: mention.Possible},
	},
	Groups:   []string{group, "bootstrap." + group, "controlplane." + group, "infrastructure." + group},
	Referred: []string{group + "/v1"},
	Read:     read,
}

func read(o pool.Object) {
	// A template has the spec of the object that it makes.
	kind, isTemplate := strings.CutSuffix(o.Kind(), "Template")
	spec := o.Get("spec")
	if isTemplate {
		spec = spec.Get("template", "spec")
	}
	switch kind {
	case "Machine":
		readMachines(o, o.Value, spec)
	case "MachineSet", "MachineDeployment", "MachinePool":
		readMachines(o, spec.Get("template"), spec.Get("template", "spec"))
	case "KubeadmControlPlane":
		readControlPlane(o, spec.Get("machineTemplate"))
	case "Cluster":
		readTopology(o, spec.Get("topology"))
	case "ClusterClass":
		readTopology(o, spec)
	case "RKE2Config", "RKE2ControlPlane":
		readAgent(o, "rke2", spec, spec)
	case "KThreesConfig":
		readAgent(o, "k3s", spec, spec)
	case "KThreesControlPlane":
		readAgent(o, "k3s", spec, spec.Get("kthreesConfigSpec"))
	default:
		if cloud, ok := clouds[kind]; ok {
			cloud.read(o, spec)
		}
	}
}

package hierarchy

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// entry is what a ClusterClass, or a Cluster's topology, says about one group.
type entry struct {
	level
	// group is the name in the topology, and class the name in the ClusterClass.
	// Both are empty for the control plane.
	group, class string
}

func newEntry(of level, path, key string, meta clusterv1.ObjectMeta, group, class string) entry {
	l := level{kind: "topology entry", name: of.name + "/" + path, object: of.object, annotations: meta.Annotations, key: key, rendered: true}
	return entry{level: l, group: group, class: class}
}

func classEntries(class *clusterv1.ClusterClass) []entry {
	of := objectLevel("ClusterClass", class, "")
	entries := []entry{newEntry(of, "controlPlane", controlPlaneKey, class.Spec.ControlPlane.Metadata, "", "")}
	for _, d := range class.Spec.Workers.MachineDeployments {
		entries = append(entries, newEntry(of, "machineDeployments/"+d.Class, machineDeploymentKey, d.Metadata, "", d.Class))
	}
	for _, p := range class.Spec.Workers.MachinePools {
		entries = append(entries, newEntry(of, "machinePools/"+p.Class, machinePoolKey, p.Metadata, "", p.Class))
	}
	return entries
}

func topologyEntries(cluster *clusterv1.Cluster) []entry {
	of, topology := objectLevel("Cluster", cluster, ""), &cluster.Spec.Topology
	entries := []entry{newEntry(of, "controlPlane", controlPlaneKey, topology.ControlPlane.Metadata, "", "")}
	for _, d := range topology.Workers.MachineDeployments {
		entries = append(entries, newEntry(of, "machineDeployments/"+d.Name, machineDeploymentKey, d.Metadata, d.Name, d.Class))
	}
	for _, p := range topology.Workers.MachinePools {
		entries = append(entries, newEntry(of, "machinePools/"+p.Name, machinePoolKey, p.Metadata, p.Name, p.Class))
	}
	return entries
}

// nameLabels has the label in which a group names its entry in the topology.
var nameLabels = map[string]string{
	machineDeploymentKey: clusterv1.ClusterTopologyMachineDeploymentNameLabel,
	machinePoolKey:       clusterv1.ClusterTopologyMachinePoolNameLabel,
}

// entriesOf returns those entries of a group that hold a source: first the one in
// the ClusterClass, and then the one in the topology.
func (c Chain) entriesOf(group level) ([]level, error) {
	if c.ClusterClass == nil || c.Cluster == nil || !ownedByTopology(group.object) {
		return nil, nil
	}
	hasSource := func(e entry) bool {
		_, ok := e.annotations[c.Owner.annotation(group.key)]
		return e.key == group.key && ok
	}
	inClass, inTopology := classEntries(c.ClusterClass), topologyEntries(c.Cluster)
	name := group.object.GetLabels()[nameLabels[group.key]]
	i := slices.IndexFunc(inTopology, func(e entry) bool { return e.key == group.key && e.group == name })
	if i < 0 {
		if !slices.ContainsFunc(inClass, hasSource) {
			return nil, nil
		}
		// Without its class we would take the class's entries off its Nodes.
		return nil, group.forbid(field.NewPath("metadata", "labels").Key(nameLabels[group.key]),
			"the Cluster's topology has no such entry, so the class is unknown; wait for the deletion, or restore the entry")
	}
	var levels []level
	for _, e := range append(inClass, inTopology[i]) {
		if e.class == inTopology[i].class && hasSource(e) {
			levels = append(levels, e.level)
		}
	}
	return levels, nil
}

func ownedByTopology(obj client.Object) bool {
	_, ok := obj.GetLabels()[clusterv1.ClusterTopologyOwnedLabel]
	return ok
}

package main

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
	"github.com/nodemark/nodemark/internal/document"
)

// typed returns the places of an object where a source may stand, as a v1beta2 type,
// or nil for a kind that has none. It cannot decode the whole object, in which a
// placeholder may stand for a number or a list.
func (o *object) typed() client.Object {
	spec := document.Get(o.root, "spec")
	template := clusterv1.MachineTemplateSpec{ObjectMeta: entryMeta(spec, "template")}
	switch o.kind {
	case "Cluster":
		c := &clusterv1.Cluster{ObjectMeta: o.meta()}
		c.Spec.Topology.ControlPlane.Metadata = entryMeta(spec, "topology", "controlPlane")
		workers := &c.Spec.Topology.Workers
		for _, n := range items(spec, "topology", "workers", "machineDeployments") {
			workers.MachineDeployments = append(workers.MachineDeployments, clusterv1.MachineDeploymentTopology{Name: field(n, "name"), Metadata: entryMeta(n)})
		}
		for _, n := range items(spec, "topology", "workers", "machinePools") {
			workers.MachinePools = append(workers.MachinePools, clusterv1.MachinePoolTopology{Name: field(n, "name"), Metadata: entryMeta(n)})
		}
		return c
	case "ClusterClass":
		c := &clusterv1.ClusterClass{ObjectMeta: o.meta()}
		c.Spec.ControlPlane.Metadata = entryMeta(spec, "controlPlane")
		workers := &c.Spec.Workers
		for _, n := range items(spec, "workers", "machineDeployments") {
			workers.MachineDeployments = append(workers.MachineDeployments, clusterv1.MachineDeploymentClass{Class: field(n, "class"), Metadata: entryMeta(o.classBody(n))})
		}
		for _, n := range items(spec, "workers", "machinePools") {
			workers.MachinePools = append(workers.MachinePools, clusterv1.MachinePoolClass{Class: field(n, "class"), Metadata: entryMeta(o.classBody(n))})
		}
		return c
	case "KubeadmControlPlane":
		c := &controlplanev1.KubeadmControlPlane{ObjectMeta: o.meta()}
		c.Spec.MachineTemplate.ObjectMeta = entryMeta(spec, "machineTemplate")
		return c
	case "MachinePool":
		return &clusterv1.MachinePool{ObjectMeta: o.meta(), Spec: clusterv1.MachinePoolSpec{Template: template}}
	case "MachineDeployment":
		return &clusterv1.MachineDeployment{ObjectMeta: o.meta(), Spec: clusterv1.MachineDeploymentSpec{Template: template}}
	case "MachineSet":
		return &clusterv1.MachineSet{ObjectMeta: o.meta(), Spec: clusterv1.MachineSetSpec{Template: template}}
	case "Machine":
		return &clusterv1.Machine{ObjectMeta: o.meta()}
	}
	return nil
}

func entryMeta(n *yaml.Node, path ...string) clusterv1.ObjectMeta {
	return clusterv1.ObjectMeta{Annotations: annotationsOf(n, path...)}
}

// classBody returns the part of a class of workers that has its metadata and its templates.
func (o *object) classBody(class *yaml.Node) *yaml.Node {
	if o.isV1beta1() {
		return document.Get(class, "template")
	}
	return class
}

// group is a control plane, a MachinePool or a MachineDeployment, or the entry for one in a ClusterClass.
type group struct {
	holder *object
	chain  hierarchy.Chain
	// template refers to its bootstrap configuration, by kind and name.
	template *yaml.Node
	// version is its Kubernetes version, if it states one.
	version string
	// gates is the path in the holder to its readinessGates, if it can have any.
	gates []string
}

// groupsOf returns the groups that an object describes.
func (m *manifest) groupsOf(o *object) ([]group, error) {
	spec := document.Get(o.root, "spec")
	g := group{holder: o, template: document.Get(spec, "template", "spec", "bootstrap", "configRef"), version: field(spec, "template", "spec", "version")}
	var cluster *object
	var err error
	switch typed := o.typed().(type) {
	case *clusterv1.ClusterClass:
		return classGroups(o, typed), nil
	case *clusterv1.MachineDeployment:
		g.chain.MachineDeployment, g.gates = typed, []string{"spec", "template", "spec", "readinessGates"}
		cluster, err = m.find(o, "Cluster", field(spec, "clusterName"))
	case *clusterv1.MachinePool:
		g.chain.MachinePool = typed
		cluster, err = m.find(o, "Cluster", field(spec, "clusterName"))
	case *controlplanev1.KubeadmControlPlane:
		g.chain.ControlPlane, g.template, g.version = typed, document.Mapping("kind", o.kind, "name", o.name), field(spec, "version")
		if g.gates = []string{"spec", "machineTemplate", "spec", "readinessGates"}; o.isV1beta1() {
			g.gates = []string{"spec", "machineTemplate", "readinessGates"}
		}
		cluster, err = m.clusterOf(o)
	default:
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	g.chain.Cluster = &clusterv1.Cluster{ObjectMeta: cluster.meta()}
	return []group{g}, nil
}

func (m *manifest) clusterOf(controlPlane *object) (*object, error) {
	for _, namespace := range []string{controlPlane.namespace, ""} {
		if cluster, ok := m.byControlPlane[reference{controlPlane.kind, namespace, controlPlane.name}]; ok {
			return cluster, nil
		}
	}
	return nil, controlPlane.errorf("no Cluster in the manifest has it as its controlPlaneRef; add the file with the Cluster")
}

// classGroups renders only what the class says, since its templates serve every Cluster of it.
func classGroups(o *object, class *clusterv1.ClusterClass) []group {
	ref := "templateRef"
	if o.isV1beta1() {
		ref = "ref"
	}
	shared := group{holder: o, chain: hierarchy.Chain{ClusterClass: class, Cluster: &clusterv1.Cluster{}}}
	plane := shared
	plane.chain.ControlPlane = &controlplanev1.KubeadmControlPlane{ObjectMeta: standIn(class, "controlPlane", class.Spec.ControlPlane.Metadata)}
	plane.template, plane.gates = document.Get(o.root, "spec", "controlPlane", ref), []string{"spec", "controlPlane", "readinessGates"}
	groups := []group{plane}
	for i, n := range items(o.root, "spec", "workers", "machineDeployments") {
		g, entry := shared, class.Spec.Workers.MachineDeployments[i]
		g.chain.MachineDeployment = &clusterv1.MachineDeployment{ObjectMeta: standIn(class, entry.Class, entry.Metadata)}
		g.template, g.gates = document.Get(o.classBody(n), "bootstrap", ref), []string{"spec", "workers", "machineDeployments", strconv.Itoa(i), "readinessGates"}
		groups = append(groups, g)
	}
	for i, n := range items(o.root, "spec", "workers", "machinePools") {
		g, entry := shared, class.Spec.Workers.MachinePools[i]
		g.chain.MachinePool = &clusterv1.MachinePool{ObjectMeta: standIn(class, entry.Class, entry.Metadata)}
		g.template = document.Get(o.classBody(n), "bootstrap", ref)
		groups = append(groups, g)
	}
	return groups
}

// standIn returns the metadata that a group made from an entry of a class would have.
func standIn(class *clusterv1.ClusterClass, entry string, meta clusterv1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: class.Name + "/" + entry, Annotations: meta.Annotations}
}

// replacingPatches returns the names of a ClusterClass's patches that set a whole
// field which holds our labels or taints.
func (o *object) replacingPatches() []string {
	var names []string
	for _, patch := range items(o.root, "spec", "patches") {
		for _, definition := range items(patch, "definitions") {
			for _, operation := range items(definition, "jsonPatches") {
				path := field(operation, "path")
				last := path[strings.LastIndex(path, "/")+1:]
				if strings.Contains(path, "Configuration") && slices.Contains(holdingFields, last) {
					names = append(names, field(patch, "name"))
				}
			}
		}
	}
	return slices.Compact(names)
}

var holdingFields = []string{"initConfiguration", "joinConfiguration", "nodeRegistration", "kubeletExtraArgs", "node-labels", "register-with-taints", "taints"}

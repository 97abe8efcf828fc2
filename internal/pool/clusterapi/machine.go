package clusterapi

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/pool"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta/autoscaler"
)

// Cluster API applies a Machine's taints to its Node, and those of its labels that have one of three prefixes.

const (
	roleDomain = "node-role.kubernetes.io"
	nodeDomain = "node." + group
)

func isSynced(label string) bool {
	prefix := "." + keys.Prefix(label)
	return prefix == "."+roleDomain || strings.HasSuffix(prefix, "."+corev1.LabelNamespaceNodeRestriction) || strings.HasSuffix(prefix, "."+nodeDomain)
}

// setsEntries reports whether machines with this metadata and spec give their Nodes anything.
func setsEntries(metadata, spec pool.Value) bool {
	hasSynced := slices.ContainsFunc(metadata.Get("labels").Fields(), func(label pool.Value) bool { return isSynced(label.Name()) })
	return hasSynced || spec.Get("taints").IsSet()
}

func applyEntries(p *pool.Pool, metadata, spec pool.Value) []pool.Entry {
	for _, label := range metadata.Get("labels").Fields() {
		if isSynced(label.Name()) {
			p.Apply(p.Label(label.KeyValue(), label)...)
		}
	}
	taints := p.Taints(spec.Get("taints"), pool.TaintForm{Others: []string{"propagation"}})
	p.Apply(taints...)
	p.RefuseRepeats(taints)
	for _, e := range taints {
		key := e.Name.String()
		isKubernetes := keys.Prefix(key) == corev1.LabelNamespaceSuffixNode && key != corev1.TaintNodeOutOfService
		if isKubernetes || keys.Prefix(key) == keys.Prefix(keys.CloudTaint) || slices.Contains(reserved, key) {
			p.Refuse(e, "that key is reserved", "use a prefix of your own")
		}
	}
	for _, taint := range spec.Get("taints").Items() {
		propagation := taint.Get("propagation")
		isValid := propagation.String() == "Always" || propagation.String() == "OnInitialization"
		if taint.Get("key").IsSet() && !isValid && !propagation.IsOpen() && len(taint.Holes()) == 0 {
			p.Add(finding.Fault(propagation.Or(taint).Place(), "cluster-api refuses a taint without a valid propagation", "write Always or OnInitialization"))
		}
	}
	return taints
}

var reserved = []string{nodeDomain + "/uninitialized", nodeDomain + "/outdated-revision", roleDomain + "/master"}

// readMachines reads a Machine, or the template of several.
func readMachines(o pool.Object, template, spec pool.Value) {
	annotations := o.Get("metadata", "annotations")
	hasHints := annotations.Get(autoscaler.ClusterAPILabels).IsSet() || annotations.Get(autoscaler.ClusterAPITaints).IsSet()
	isMisplaced := o.Get("spec", "taints").IsSet() || template.Get("taints").IsSet() || template.Get("metadata", "taints").IsSet()
	if !setsEntries(template.Get("metadata"), spec) && !hasHints && !isMisplaced {
		return
	}
	p := o.Declare(o.Value)
	p.Version = spec.Get("version").Text()
	for _, e := range applyEntries(p, template.Get("metadata"), spec) {
		if e.Name.String() == keys.ControlPlaneLabel && o.Kind() != "Machine" {
			p.Refuse(e, "these machines are workers", "leave it out")
		}
	}
	p.Use(template.Get("metadata", "labels"))
	p.LoseStrays("put taints in the Machine's spec", o.Get("spec"), template, template.Get("metadata"), spec)
	p.ReadCapacity(annotations)

	ref := spec.Get("bootstrap", "configRef")
	if !strings.Contains(ref.Get("kind").String(), "Config") {
		ref = spec.Get("infrastructureRef")
	}
	kind := ref.Get("kind").String()
	config, problem := o.Find(kind, ref.Get("name").String())
	if _, isManaged := clouds[kind]; problem == "" && (isManaged || strings.Contains(kind, "Config")) {
		problem = "is not seen to start a kubelet"
		p.Setup.UserData = []text.Text{config.Document()}
	} else if problem == "" {
		problem = "is not in the input"
	}
	cause := fmt.Sprintf("the bootstrap config of these machines %s, and may change the Node", problem)
	note := machine.Unresolved(ref.Or(o.Value).Place(), cause, "check the two together")
	p.Unstarted = &note
}

// readControlPlane reads the machines of a KubeadmControlPlane, which is their bootstrap config too.
func readControlPlane(o pool.Object, template pool.Value) {
	metadata, spec := template.Get("metadata"), template.Get("spec").Or(template)
	if !setsEntries(metadata, spec) || o.Machine().IsInPool(name, o.Place()) {
		return
	}
	p := o.Declare(o.Value)
	applyEntries(p, metadata, spec)
	p.Setup.UserData = []text.Text{o.Document()}
}

// readTopology reads the machines of a Cluster's topology, or of a ClusterClass.
func readTopology(o pool.Object, topology pool.Value) {
	workers := topology.Get("workers")
	groups := slices.Concat([]pool.Value{topology.Get("controlPlane")}, workers.Get("machineDeployments").Items(), workers.Get("machinePools").Items())
	for _, each := range groups {
		metadata := each.Get("metadata").Or(each.Get("template", "metadata"))
		if !setsEntries(metadata, each) {
			continue
		}
		p := o.Declare(each)
		p.Version = topology.Get("version").Text()
		applyEntries(p, metadata, each)
		p.Add(machine.Unresolved(each.Place(), "the templates and patches of the ClusterClass may change the Node", "check the objects that it makes"))
	}
}

// Package gardener describes the workers of Gardener's Shoot, and the machines of its
// machine-controller-manager, which applies the entries of both to their Nodes.
package gardener

import (
	"slices"

	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/pool"
)

const (
	shootGroup   = "core.gardener.cloud"
	machineGroup = "machine.sapcloud.io"
)

// Kind is Gardener's pools.
var Kind = pool.Kind{
	Name: "gardener",
	Terms: []mention.Term{
		{Word: "workers", Weight: mention.Possible, With: shootGroup + "/v1"},
		{Word: "nodeTemplate", Weight: mention.Possible, With: machineGroup + "/v1"},
	},
	Groups:   []string{shootGroup, machineGroup},
	Decoding: pool.Lenient,
	Read:     read,
}

func read(o pool.Object) {
	switch o.Kind() {
	case "Shoot":
		for _, worker := range o.Get("spec", "provider", "workers").Items() {
			if worker.IsMapping() {
				readWorker(o, worker)
			}
		}
	case "Machine":
		readMachine(o, o.Get("spec"))
	case "MachineSet", "MachineDeployment":
		readMachine(o, o.Get("spec", "template", "spec"))
	}
}

func readWorker(o pool.Object, worker pool.Value) {
	p := o.Declare(worker)
	p.Version = worker.Get("kubernetes", "version").Or(o.Get("spec", "kubernetes", "version")).Text()
	taints := p.Taints(worker.Get("taints"), pool.CoreTaint)
	p.RefuseRepeats(taints)
	for _, e := range taints {
		if e.Name.String() == "node.gardener.cloud/critical-components-not-ready" {
			p.Refuse(e, "it keeps that key for itself", "leave it out")
		}
	}
	p.Apply(slices.Concat(p.Labels(worker.Get("labels")), p.Annotations(worker.Get("annotations")), taints)...)
	p.LoseStrays("put labels and taints in the worker itself", worker, worker.Get("machine"), worker.Get("kubernetes"), worker.Get("kubernetes", "kubelet"))
}

func readMachine(o pool.Object, spec pool.Value) {
	p := o.Declare(o.Value)
	template := spec.Get("nodeTemplate")
	metadata := template.Get("metadata")
	p.AppliesUnchecked = true
	p.Apply(p.Labels(metadata.Get("labels"))...)
	p.Apply(p.Annotations(metadata.Get("annotations"))...)
	p.Apply(p.Taints(template.Get("spec", "taints"), pool.CoreTaint)...)
	p.LoseStrays("put labels in nodeTemplate.metadata, and taints in nodeTemplate.spec", spec, template, metadata, template.Get("spec"))
}

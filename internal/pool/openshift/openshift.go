// Package openshift describes the MachineSet and the Machine of OpenShift, whose controller applies
// their entries to each Node in one write.
package openshift

import (
	"slices"

	"github.com/nodemark/nodemark/internal/boot/mention"
	"github.com/nodemark/nodemark/internal/pool"
)

const group = "machine.openshift.io"

// Kind is OpenShift's pools.
var Kind = pool.Kind{
	Name:   "openshift",
	Terms:  []mention.Term{{Word: "providerSpec", Weight: mention.Possible, With: group + "/v1"}},
	Groups: []string{group},
	Read:   read,
}

func read(o pool.Object) {
	spec := o.Get("spec")
	machines := spec
	if o.Kind() == "MachineSet" {
		machines = spec.Get("template", "spec")
	} else if o.Kind() != "Machine" {
		return
	}
	p := o.Declare(o.Value)
	metadata := machines.Get("metadata")
	p.AppliesUnchecked = true
	p.Apply(slices.Concat(p.Labels(metadata.Get("labels")), p.Taints(machines.Get("taints"), pool.CoreTaint))...)
	p.LoseStrays("put labels in metadata.labels of the Machine's spec, and taints in that spec", spec, spec.Get("template"), machines, metadata)
	p.ReadCapacity(o.Get("metadata", "annotations"))
}

package clusterapi

import (
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/pool"
)

// A cloud says where its managed pool has the entries, which the cloud has the kubelet register.
type cloud struct {
	labels, taints string
	form           pool.TaintForm
	// reserved starts the labels that it refuses.
	reserved string
}

var clouds = map[string]cloud{
	"AWSManagedMachinePool":   {labels: "labels", taints: "taints", form: pool.TaintForm{Effects: []string{"no-schedule", "prefer-no-schedule", "no-execute"}}},
	"AzureManagedMachinePool": {labels: "nodeLabels", taints: "taints", reserved: "kubernetes.azure.com"},
	"GCPManagedMachinePool":   {labels: "kubernetesLabels", taints: "kubernetesTaints"},
}

func (c cloud) read(o pool.Object, spec pool.Value) {
	p := o.Declare(o.Value)
	p.Version = versionOfMachines(o).Text()
	labels := p.Labels(spec.Get(c.labels))
	for _, e := range labels {
		if c.reserved != "" && strings.HasPrefix(e.Name.String(), c.reserved) {
			p.Refuse(e, "the prefix is the cloud's", "use a prefix of your own")
		}
	}
	entries := slices.Concat(labels, p.Taints(spec.Get(c.taints), c.form))
	p.LoseStrays("write "+c.labels+" and "+c.taints, spec)
	p.ReadTags(spec.Get("additionalTags").Fields(), pool.ExtraTags)
	if template := spec.Get("awsLaunchTemplate"); template.IsSet() {
		const cause = "a launch template has its own user data, and with an image of its own the Node registers without these entries, " +
			"and has them only once EKS applies them"
		p.Suppose(machine.Unresolved(template.Place(), cause, "give them to the kubelet in the bootstrap config too"), entries...)
		return
	}
	p.Register(entries...)
}

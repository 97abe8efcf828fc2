// Package eks describes the node groups of EKS in Terraform. With an image of its own choosing, EKS
// has the kubelet register all entries. With any other it applies them later.
package eks

import (
	"slices"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/pool"
)

const (
	nodeGroup = "aws_eks_node_group"
	module    = "terraform-aws-modules/eks/aws"
)

// Kind is the node groups of EKS.
var Kind = pool.Kind{Name: "eks", Blocks: []string{nodeGroup, module}, Decoding: pool.Lenient, Read: read}

func read(o pool.Object) {
	spec := o.Get("spec")
	switch o.Kind() {
	case nodeGroup:
		readResource(o, spec)
	case module + "//modules/eks-managed-node-group":
		readGroup(o, group{own: spec, isManaged: true})
	case module + "//modules/self-managed-node-group":
		readGroup(o, group{own: spec})
	case module:
		readGroups(o, spec.Get("eks_managed_node_groups"), group{defaults: spec.Get("eks_managed_node_group_defaults"), isManaged: true})
		readGroups(o, spec.Get("self_managed_node_groups"), group{defaults: spec.Get("self_managed_node_group_defaults")})
	}
}

func readResource(o pool.Object, spec pool.Value) {
	p := o.Declare(spec)
	p.Version, p.Omits = spec.Get("version").Text(), []string{keys.CloudTaint}
	entries := slices.Concat(p.Labels(spec.Get("labels")), p.Taints(spec.Get("taint"), pool.CloudTaint))
	template, image := spec.Get("launch_template"), spec.Get("ami_type")
	if len(template.Items()) == 0 {
		p.Register(entries...)
		return
	}
	note := machine.Unresolved(template.Place(), "the user data of this launch template may change the Node", "check that user data")
	if image.IsSet() && !image.IsOpen() && image.String() != "CUSTOM" {
		p.Register(entries...)
		p.Add(note)
	} else {
		note.Cause += ", and with an image of its own the Node has these entries only once EKS applies them"
		p.Suppose(note, entries...)
	}
}

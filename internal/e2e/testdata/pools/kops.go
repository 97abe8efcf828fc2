package main

import (
	"slices"

	"k8s.io/kops/pkg/apis/kops"
	"k8s.io/kops/pkg/apis/kops/validation"
	"k8s.io/kops/pkg/kopscodecs"
	"k8s.io/kops/pkg/nodelabels"
)

// ask reads an InstanceGroup, of a cluster that sets no labels or taints.
func ask(file []byte) (answer recorded, err error) {
	object, _, err := kopscodecs.Decode(file, nil)
	if err != nil {
		return answer, err
	}
	group := object.(*kops.InstanceGroup)
	if errs := validation.ValidateInstanceGroup(group, nil, false); len(errs) > 0 {
		return answer, errs.ToAggregate()
	}
	answer.Taints = group.Spec.Taints
	if group.Spec.Kubelet != nil {
		answer.Taints = slices.Concat(answer.Taints, group.Spec.Kubelet.Taints)
	}
	answer.Labels, err = nodelabels.BuildNodeLabels(&kops.Cluster{}, group)
	return answer, err
}

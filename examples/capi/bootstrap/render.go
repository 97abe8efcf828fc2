// Package bootstrap renders the sources of a Cluster and a MachineDeployment into
// a KubeadmConfigTemplate and the autoscaler's annotations, so that a Node is as
// right as a kubelet can make it from its first moment. The controller does the rest.
package bootstrap

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// Result holds the objects to apply.
type Result struct {
	// Template is a copy of the base, with the labels, the taints and the gate.
	Template *bootstrapv1.KubeadmConfigTemplate
	// MachineDeployment is a copy with the autoscaler's annotations replaced.
	MachineDeployment *clusterv1.MachineDeployment
	Warnings          []nodemeta.Warning
}

// Render adds what the Cluster and the MachineDeployment want to a base template,
// whose own labels and taints are the lowest source. It modifies no argument.
func Render(base *bootstrapv1.KubeadmConfigTemplate, cluster *clusterv1.Cluster, deployment *clusterv1.MachineDeployment) (*Result, error) {
	if _, ok := base.Spec.Template.ObjectMeta.Annotations[hierarchy.RegisteredAnnotation]; ok {
		return nil, fmt.Errorf("KubeadmConfigTemplate/%s is already rendered, and would keep entries that the sources have dropped; pass the original", base.Name)
	}
	minor, err := version.Parse(deployment.Spec.Template.Spec.Version)
	if err != nil {
		return nil, fmt.Errorf("MachineDeployment/%s: spec.template.spec.version: %w", deployment.Name, err)
	}
	want, err := hierarchy.Levels{Cluster: cluster, MachineDeployment: deployment}.Merge()
	if err != nil {
		return nil, err
	}

	result := &Result{Template: base.DeepCopy(), MachineDeployment: deployment.DeepCopy()}
	template := &result.Template.Spec.Template
	options := &template.Spec.JoinConfiguration.NodeRegistration
	original := registration(options)
	// The Machine's own levels are not known yet, so every Node waits for its first sync.
	gated := kubeletargs.Options{Defer: true, Gate: hierarchy.Gate(), AlwaysGate: true}
	rendered, err := kubeadm.Render(original, want, minor, kubeadm.Options{Options: gated})
	if err != nil {
		return nil, err
	}
	for _, w := range rendered.Warnings {
		if w.Code == kubeadm.LongArgument {
			return nil, errors.New(w.Message)
		}
	}
	setRegistration(options, rendered.NodeRegistration)
	result.Warnings = rendered.Warnings

	if err := noteRegistered(&template.ObjectMeta, want, rendered.Deferred); err != nil {
		return nil, err
	}
	if err := setHints(result.MachineDeployment, original, want); err != nil {
		return nil, err
	}
	return result, nil
}

// noteRegistered tells the controller which entries are its to adopt. Cluster API
// copies the annotation to each KubeadmConfig, where it outlives later renderings.
// The base's entries and the startup taints are not the controller's to remove.
func noteRegistered(meta *clusterv1.ObjectMeta, want *nodemeta.Merged, deferred nodemeta.Spec) error {
	spec := want.Spec()
	maps.DeleteFunc(spec.Labels, func(key, _ string) bool {
		_, ok := deferred.Labels[key]
		return ok
	})
	text, err := json.Marshal(nodemeta.Spec{Labels: spec.Labels, Taints: spec.Taints})
	if err != nil {
		return err
	}
	if meta.Annotations == nil {
		meta.Annotations = map[string]string{}
	}
	meta.Annotations[hierarchy.RegisteredAnnotation] = string(text)
	return nil
}

package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/nodemeta"
)

// NodeProfile is a named set of labels, annotations and taints for Nodes.
//
// +kubebuilder:object:root=true
type NodeProfile struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard metadata of the object itself.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec is what the profile wants.
	// +required
	Spec NodeProfileSpec `json:"spec"`
}

// NodeProfileSpec is what a NodeProfile wants.
//
// +kubebuilder:validation:XValidation:rule="!has(self.taints) || self.taints.all(t, t.effect in ['NoSchedule', 'PreferNoSchedule', 'NoExecute'])",message="each effect must be NoSchedule, PreferNoSchedule or NoExecute",fieldPath=".taints"
// +kubebuilder:validation:XValidation:rule="!has(self.startupTaints) || self.startupTaints.all(t, t.effect in ['NoSchedule', 'PreferNoSchedule', 'NoExecute'])",message="each effect must be NoSchedule, PreferNoSchedule or NoExecute",fieldPath=".startupTaints"
type NodeProfileSpec struct {
	nodemeta.Spec `json:",inline"`

	// locked forbids later sources to undo what this profile sets.
	// +optional
	Locked bool `json:"locked,omitempty"`
}

// NodeProfileList is a list of NodeProfiles.
//
// +kubebuilder:object:root=true
type NodeProfileList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []NodeProfile `json:"items"`
}

// Validate returns the faults of the profile for an admission webhook. It goes
// beyond the schema, which does not know the syntax of keys and values.
func (p *NodeProfile) Validate() field.ErrorList {
	return nodemeta.Validate(p.Spec.Spec, field.NewPath("spec"))
}

// Source returns the profile as a source for nodemeta.Merge.
func (p *NodeProfile) Source() nodemeta.Source {
	return nodemeta.Source{Name: "NodeProfile/" + p.Name, Spec: p.Spec.Spec, Locked: p.Spec.Locked}
}

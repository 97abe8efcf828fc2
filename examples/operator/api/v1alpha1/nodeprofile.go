package v1alpha1

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/nodemeta"
)

const (
	// ApproveUntil is the annotation of a NodeProfile that allows its mass evictions and
	// mass removals until a time, which is written as in RFC 3339. It can stay in Git afterwards.
	ApproveUntil = "nodemark.example.com/approve-until"
	// Finalizer keeps a deleted NodeProfile until its entries have left the Nodes.
	Finalizer = "nodemark.example.com/entries"
)

// NodeProfile is a named set of labels, annotations and taints for the Nodes that
// it selects.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Priority",type=integer,JSONPath=`.spec.priority`
// +kubebuilder:printcolumn:name="Matched",type=integer,JSONPath=`.status.matched`
// +kubebuilder:printcolumn:name="In-Step",type=integer,JSONPath=`.status.inStep`
// +kubebuilder:printcolumn:name="In-Conflict",type=integer,JSONPath=`.status.inConflict`
// +kubebuilder:printcolumn:name="Valid",type=string,JSONPath=`.status.conditions[?(@.type=="Valid")].status`
// +kubebuilder:printcolumn:name="Trusted",type=string,JSONPath=`.status.conditions[?(@.type=="Trusted")].status`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type NodeProfile struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard metadata of the object itself.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// spec is what the profile wants.
	// +required
	Spec NodeProfileSpec `json:"spec"`

	// status is what the operator has made of the profile.
	// +optional
	Status NodeProfileStatus `json:"status,omitzero"`
}

// NodeProfileSpec is what a NodeProfile wants.
//
// +kubebuilder:validation:XValidation:rule="!has(self.taints) || self.taints.all(t, t.effect in ['NoSchedule', 'PreferNoSchedule', 'NoExecute'])",message="each effect must be NoSchedule, PreferNoSchedule or NoExecute",fieldPath=".taints"
// +kubebuilder:validation:XValidation:rule="!has(self.startupTaints) || self.startupTaints.all(t, t.effect in ['NoSchedule', 'PreferNoSchedule', 'NoExecute'])",message="each effect must be NoSchedule, PreferNoSchedule or NoExecute",fieldPath=".startupTaints"
type NodeProfileSpec struct {
	nodemeta.Spec `json:",inline"`

	// locked forbids higher profiles to undo what this one sets or removes.
	// +optional
	Locked bool `json:"locked,omitempty"`

	// selector chooses the Nodes. An absent selector selects none.
	// +optional
	Selector *NodeSelector `json:"selector,omitempty"`

	// priority orders the profiles that select one Node. The higher wins, and of
	// two with the same priority, the one whose name sorts later, and both
	// report a conflict.
	// +optional
	Priority int32 `json:"priority,omitempty"`

	// remove drops entries that lower profiles set. With force, it also removes
	// them from the Node if nobody claims them.
	// +optional
	Remove Removals `json:"remove,omitzero"`

	// force overwrites or removes values that nobody claims, such as those that
	// the kubelet registered. It never takes a key from another owner.
	// +optional
	Force bool `json:"force,omitempty"`

	// adopt makes the entries that a Node has already the profile's own, so that
	// they go when it does. For taints and restricted labels it needs a trusted selector.
	// +optional
	Adopt bool `json:"adopt,omitempty"`

	// allowUntrustedRoles lets the profile grant node-role.kubernetes.io labels
	// though its selector is not trusted. Any kubelet can then gain those roles by
	// labelling its own Node.
	// +optional
	AllowUntrustedRoles bool `json:"allowUntrustedRoles,omitempty"`

	// dryRun shows in the status what this spec would change, and does not apply
	// it. The spec that applied before, if there is one, stays in force.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`
}

// NodeSelector chooses the Nodes that meet all of its requirements. The API
// server refuses one that has none. If one was stored, it selects every Node.
//
// +structType=atomic
type NodeSelector struct {
	metav1.LabelSelector `json:",inline"`

	// allNodes selects every Node. It goes with no requirement.
	// +optional
	AllNodes bool `json:"allNodes,omitempty"`

	// nodeNames requires the Node's metadata.name to be one of these.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MinItems=1
	NodeNames []string `json:"nodeNames,omitzero"`
}

// Removals lists keys, as the remove section of a source file does.
type Removals struct {
	// labels are the keys of labels.
	// +optional
	// +listType=set
	Labels []string `json:"labels,omitempty"`

	// annotations are the keys of annotations.
	// +optional
	// +listType=set
	Annotations []string `json:"annotations,omitempty"`

	// taints are written key:Effect. A key alone stands for all three effects.
	// +optional
	// +listType=set
	Taints []string `json:"taints,omitempty"`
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
// beyond the schema, which sees each key and value alone.
func (p *NodeProfile) Validate() field.ErrorList {
	spec := field.NewPath("spec")
	errs := nodemeta.Validate(p.Spec.Spec, spec)
	// Only a merge checks the removals. It repeats the faults above.
	_, err := nodemeta.Merge(p.Source())
	for _, fault := range nodemeta.Errors(err) {
		if strings.HasPrefix(fault.Err.Field, "remove") {
			fault.Err.Field = spec.Child(fault.Err.Field).String()
			errs = append(errs, fault.Err)
		}
	}
	if s, path := p.Spec.Selector, spec.Child("selector"); s != nil {
		errs = append(errs, metavalidation.ValidateLabelSelector(&s.LabelSelector, metavalidation.LabelSelectorValidationOptions{}, path)...)
		if s.AllNodes && len(s.MatchLabels)+len(s.MatchExpressions)+len(s.NodeNames) > 0 {
			errs = append(errs, field.Forbidden(path.Child("allNodes"), "the selector has requirements too; keep one of the two"))
		}
		for i, name := range s.NodeNames {
			for _, detail := range apivalidation.NameIsDNSSubdomain(name, false) {
				errs = append(errs, field.Invalid(path.Child("nodeNames").Index(i), name, detail))
			}
		}
	}
	return errs
}

// Source returns the profile as a source for nodemeta.Merge.
func (p *NodeProfile) Source() nodemeta.Source {
	source := nodemeta.Source{Name: "NodeProfile/" + p.Name, Spec: p.Spec.Spec, Locked: p.Spec.Locked}
	for _, name := range p.Spec.Remove.Labels {
		source.Remove = append(source.Remove, nodemeta.Key{Kind: nodemeta.Label, Name: name})
	}
	for _, name := range p.Spec.Remove.Annotations {
		source.Remove = append(source.Remove, nodemeta.Key{Kind: nodemeta.Annotation, Name: name})
	}
	for _, text := range p.Spec.Remove.Taints {
		name, effect, _ := strings.Cut(text, ":")
		source.Remove = append(source.Remove, nodemeta.Key{Kind: nodemeta.Taint, Name: name, Effect: corev1.TaintEffect(effect)})
	}
	return source
}

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The types of a NodeProfile's conditions.
const (
	// ConditionValid is False if the spec has a fault, and so does not apply.
	ConditionValid = "Valid"
	// ConditionTrusted is False if a kubelet can decide whether its Node is selected.
	ConditionTrusted = "Trusted"
	// ConditionReady is True if the whole spec is true on every Node that it selects,
	// and no other Node has its entries any more.
	ConditionReady = "Ready"
)

// NodeProfileStatus is what the operator has made of a NodeProfile. The counts
// are those of appliedSpec.
type NodeProfileStatus struct {
	// conditions are Valid, Trusted and Ready.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// observedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// matched is the number of Nodes that the profile selects.
	// +optional
	Matched int32 `json:"matched"`

	// inStep is the number of matched Nodes on which each entry of the profile is
	// true, overridden or skipped, and from which no old entry is still to be removed.
	// +optional
	InStep int32 `json:"inStep"`

	// inConflict is the number of matched Nodes that have a conflict on one of the
	// profile's keys, or that cannot be written.
	// +optional
	InConflict int32 `json:"inConflict"`

	// leaving is the number of Nodes that the profile does not select, and from which its
	// entries are still to be removed.
	// +optional
	Leaving int32 `json:"leaving,omitempty"`

	// awaitingApproval is the number of Nodes on which a mass eviction or a mass removal
	// of the profile is held.
	// +optional
	AwaitingApproval int32 `json:"awaitingApproval,omitempty"`

	// conflicts are the first five conflicts, in the order of the Nodes' names.
	// +optional
	// +listType=atomic
	Conflicts []Conflict `json:"conflicts,omitempty"`

	// skipped names the first twenty entries that apply to no Node, and says why.
	// +optional
	// +listType=atomic
	Skipped []string `json:"skipped,omitempty"`

	// dryRun is what the spec would do. It is there while spec.dryRun is set.
	// +optional
	DryRun *DryRun `json:"dryRun,omitempty"`

	// appliedSpec is the spec in force: the last that was valid and no dry run.
	// +optional
	AppliedSpec *NodeProfileSpec `json:"appliedSpec,omitempty"`

	// governs has the entries that the operator may remove on the profile's behalf: those of
	// appliedSpec, and those of earlier specs that are still on a Node.
	// +optional
	// +listType=atomic
	Governs []string `json:"governs,omitempty"`
}

// Conflict is an entry of a profile that is not true on a Node.
type Conflict struct {
	// node is the name of the Node.
	// +required
	Node string `json:"node"`

	// message has the key, the cause and the way out.
	// +required
	Message string `json:"message"`
}

// DryRun is what would happen if spec.dryRun were unset.
type DryRun struct {
	// matched is the number of Nodes that the spec would select.
	// +optional
	Matched int32 `json:"matched"`

	// changed is the number of Nodes whose entries would change.
	// +optional
	Changed int32 `json:"changed"`

	// changes are the first twenty changes and new conflicts. Those that may evict
	// pods come first, then the conflicts, and then the most frequent.
	// +optional
	// +listType=atomic
	Changes []Change `json:"changes,omitempty"`

	// mayEvict is the number of Nodes on which a NoExecute taint would be added or
	// altered, which evicts the pods that do not tolerate it.
	// +optional
	MayEvict int32 `json:"mayEvict"`

	// mayEvictNodes names the first hundred of those Nodes.
	// +optional
	// +listType=atomic
	MayEvictNodes []string `json:"mayEvictNodes,omitempty"`
}

// Change is one line of a dry run.
type Change struct {
	// change is an addition (+), an alteration (~), a removal (-) or a conflict (!).
	// +required
	Change string `json:"change"`

	// nodes is the number of Nodes on which it would happen.
	// +required
	Nodes int32 `json:"nodes"`
}

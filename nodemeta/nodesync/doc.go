// Package nodesync keeps labels, annotations and taints true on a live Node.
//
// A kubelet applies labels and taints once, cannot set role labels or
// annotations, and never removes anything. [Apply] does the rest, and [NewPlan]
// is its pure half, for dry runs and for callers with a client of their own.
//
// Each caller, called an owner, lists the keys that it set in a record on the Node,
// and changes or removes only those. It also respects the claims of peers, which
// are other controllers with records of their own. Taints and the labels that a
// kubelet may not set are protected: a claim on one is a restricted label,
// which a kubelet can neither write nor delete.
//
// docs/ownership.md has the rules.
package nodesync

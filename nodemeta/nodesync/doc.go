// Package nodesync keeps labels, annotations and taints true on a live Node.
//
// A kubelet applies labels and taints once, cannot set role labels or
// annotations, and never removes anything. [Apply] does the rest, and [NewPlan]
// is its pure half, for dry runs and for callers with a client of their own.
//
// The sync is one way and additive. Each owner records on the Node which keys it
// set, and changes or removes only those. Taints and the labels that a kubelet
// may not set are protected: claims on them count only while a seal, which a
// kubelet cannot write, vouches for them. docs/sync.md has the rules.
package nodesync

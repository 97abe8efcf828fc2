package nodecontroller

import (
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

// Want is what one Node should have. The zero Want leaves the Node alone.
type Want struct {
	// Merged is everything that the owner wants on the Node. If it is nil, the
	// Node is not written. An empty Merged removes what the owner set before.
	Merged *nodemeta.Merged
	// Adopt and Take are added, for this Node, to the lists of the same names in [Options.Sync].
	Adopt, Take []nodemeta.Key
	// Hold has keys to leave as they are, each with a clause that says why and how to end
	// that. They are reported as conflicts, so the gate stays on.
	Hold map[nodemeta.Key]string

	// Approved, if set, reports whether someone has allowed a key to change on any number
	// of Nodes. Without that, the Controller holds a mass eviction or a mass removal.
	Approved func(nodemeta.Key) bool
	// New says that the Node has only just joined, so that its first sync needs no approval.
	// That is assumed of a Node that has the gate, and of one that registers while the
	// Controller runs, unless the first Want leaves it alone.
	New bool

	// Subject is the object on which Events about this Node are recorded, such as
	// its Machine. The default is the Node itself.
	Subject client.Object
	// Dropped may name, for keys that Merged lacks, the source that had them. The Event
	// about their removal then names it.
	Dropped map[nodemeta.Key]string

	_ struct{} // Name the fields, so that more can be added.
}

// Options returns the options with which a [Controller] that has the given ones plans for
// this Want. A dry run passes them to [nodesync.NewPlan].
func (w Want) Options(o nodesync.Options) nodesync.Options {
	o.Adopt = slices.Concat(o.Adopt, w.Adopt)
	o.Take = slices.Concat(o.Take, w.Take)
	return withHolds(o, w.Hold)
}

// withHolds adds keys on hold, each with its detail. It changes nothing that o refers to.
func withHolds(o nodesync.Options, holds map[nodemeta.Key]string) nodesync.Options {
	if len(holds) == 0 {
		return o
	}
	details := maps.Clone(holds)
	maps.Copy(details, o.HoldDetails)
	o.Hold, o.HoldDetails = slices.AppendSeq(slices.Clip(o.Hold), maps.Keys(holds)), details
	return o
}

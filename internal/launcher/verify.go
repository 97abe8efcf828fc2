package launcher

import (
	"fmt"
	"slices"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// verify returns a fault for each way in which the Nodes of the written file are not
// the planned ones. What is neither a label, a taint nor an argument of the kubelet is
// compared by the writer of each syntax.
func verify(nodes []plannedNode, written []readNode, before, after File, r Request) []finding.Finding {
	if len(written) != len(nodes) {
		cause := fmt.Sprintf("the file describes %d Nodes, and would describe %d after an edit", len(nodes), len(written))
		return []finding.Finding{finding.Refuse(nodes[0].Place, cause, "give each Node a file of its own")}
	}
	var faults finding.List
	oldBlocks := blocksOf(before.Text)
	var newBlocks blocks
	if len(oldBlocks.lines) > 0 { // An edit writes no statement of its own.
		newBlocks = blocksOf(after.Text)
	}
	var readOnly []blocks
	for _, other := range slices.Concat(r.Before, r.After) {
		decoded, _ := text.Decode(other)
		readOnly = append(readOnly, blocksOf(decoded))
	}
	mayBeConditional := len(oldBlocks.lines) > 0 || len(readOnly) > 0
	for i, n := range nodes {
		reading := written[i].reading
		if !slices.Equal(n.reading.Others(), reading.Others()) {
			faults.Add(n.inseparable())
			continue
		}
		outcome := reading.Outcome(written[i].Rules.Target)
		if len(outcome.Faults) > 0 {
			faults.Add(outcome.Faults...)
			continue
		}
		later := written[i].Invocation.Later
		if !mayBeConditional && len(later) == 0 && n.isListed(outcome.Labels, outcome.Taints) {
			continue
		}
		got := slices.Concat(outcome.Labels, outcome.Taints, later)
		faults.Add(n.compare(got, outcome.Lost)...)
		faults.Add(n.compareBlocks(got, oldBlocks, newBlocks)...)
		faults.Add(n.checkReadOnly(got, readOnly)...)
		faults.Add(n.checkReplacedFlags(got, readOnly)...)
	}
	return faults.All()
}

// inseparable is the fault of an edit that missed one of our flags, or took another with it.
func (n plannedNode) inseparable() finding.Finding {
	return finding.Refuse(n.Place, "the label and taint flags cannot be told from the others",
		"give each flag a word or an item of its own, with no backslashes and no quotes across items")
}

// entryID is equal for two entries that give a Node the same.
type entryID struct {
	key   nodemeta.Key
	value string
}

func idOf(e kubelet.Entry) entryID { return entryID{e.Key, e.Value} }

// isListed reports whether a kubelet gets just the planned entries, in the plan's order.
func (n plannedNode) isListed(labels, taints []kubelet.Entry) bool {
	same := func(a, b kubelet.Entry) bool { return idOf(a) == idOf(b) }
	return slices.EqualFunc(labels, n.plan.LabelEntries(), same) && slices.EqualFunc(taints, n.plan.Taints, same)
}

// compare returns a fault for each entry that only the plan or only the Node has. The
// losses are those of the Node, and say why it lacks one.
func (n plannedNode) compare(got []kubelet.Entry, losses []kubelet.Loss) []finding.Finding {
	var faults finding.List
	planned := slices.Concat(n.plan.LabelEntries(), n.plan.Taints)
	arrives := make(map[entryID]bool, len(planned))
	for _, e := range planned {
		arrives[idOf(e)] = false
	}
	unwanted := map[nodemeta.Key]bool{}
	for _, e := range got {
		if _, isPlanned := arrives[idOf(e)]; isPlanned {
			arrives[idOf(e)] = true
			continue
		}
		if slices.Contains(n.Transient, e.Key) {
			continue
		}
		unwanted[e.Key] = true
		if e.Place.File == n.Place.File {
			faults.Add(n.inseparable())
		} else {
			cause := fmt.Sprintf("%s is removed or overridden by a source, but this place is not edited and has the last word", e)
			faults.Add(finding.Refuse(e.Place, cause, "change it here"))
		}
	}
	reasons := make(map[entryID]string, len(losses))
	for _, l := range losses {
		reasons[idOf(l.Entry)] = ", since " + l.Reason
	}
	for _, e := range planned {
		if arrives[idOf(e)] || unwanted[e.Key] {
			continue
		}
		place := e.Place
		if place == (text.Place{}) {
			place = n.Place
		}
		faults.Add(finding.Refuse(place, fmt.Sprintf("%s cannot reach the Node%s", e, reasons[idOf(e)]), "add it by hand to the list that has the last word"))
	}
	return faults.All()
}

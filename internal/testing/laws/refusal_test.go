package laws

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

// A refusal is an error that is right for some valid input.
type refusal struct {
	// says has words of the error, and page and row say where the manual lists it.
	says, page, row string
}

var (
	mayHoldTaints      = refusal{"may stand for a list of taints", "editing.md", "A placeholder that may stand for whole flags"}
	bothSides          = refusal{"both sides", "editing.md", "Labels on both sides of such a placeholder"}
	movesCondition     = refusal{"depends on this statement", "editing.md", "into or out of a condition or loop"}
	wholeLine          = refusal{"this placeholder may stand for more keys or items", "editing.md", "stands for a whole list, map or line"}
	lineInRegistration = refusal{"may add to the nodeRegistration", "kubeadm.md", "is alone on a line in or next to a `nodeRegistration`"}
	lineMayHoldTaints  = refusal{"may stand for a list of taints", "editing.md", "stands for a whole list, map or line"}
	lineInValue        = refusal{"may stand for a part of what has to change", "editing.md", "stands for a whole list, map or line"}
	onlyAdds           = refusal{"a drop-in can only add", "editing.md", "An entry that must change or go"}
	readOnlyWins       = refusal{"is not edited", "editing.md", "An entry that must change or go"}
	readOnlyHides      = refusal{"cannot reach the Node", "editing.md", "a list that hides ours, in a file that is only read"}
	agentsCloudTaint   = refusal{"neither lost nor there twice", "editing.md", "whether the kubelet adds the cloud provider's taint"}
	neverRegistered    = refusal{"refuses a Node with a taint twice", "editing.md", "with `KeepRegistered`, one whose Node never registers"}
	longValue          = refusal{"1024", "kubeadm.md", "1,024 characters in a value"}
	longList           = refusal{"Cluster API refuses more than 100", "kubeadm.md", "100 taints"}
)

func TestEveryRefusalIsInTheManual(t *testing.T) {
	for _, r := range []refusal{
		mayHoldTaints, bothSides, movesCondition, wholeLine, onlyAdds, readOnlyWins, readOnlyHides, agentsCloudTaint, longValue, longList,
		neverRegistered, lineInRegistration, lineMayHoldTaints, lineInValue,
	} {
		page, err := os.ReadFile("../../../docs/reference/" + r.page)
		check.NoError(t, err)
		check.Contains(t, string(page), r.row)
	}
}

// mayRefuse says that what has just been drawn can be the cause of some refusals.
func (d *dice) mayRefuse(refusals ...refusal) { d.refusals = append(d.refusals, refusals...) }

// isDocumented reports whether each error is a refusal whose cause has been drawn.
func (d *dice) isDocumented(err error) bool {
	errs := nodemeta.Errors(err)
	for _, e := range errs {
		if !slices.ContainsFunc(d.refusals, func(r refusal) bool { return strings.Contains(e.Cause, r.says) }) {
			return false
		}
	}
	return len(errs) > 0
}

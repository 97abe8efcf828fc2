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
	mayHoldTaints      = refusal{"may stand for a list of taints", "rendering.md", "could hide the new taints"}
	bothSides          = refusal{"both sides", "rendering.md", "has labels on both sides"}
	movesCondition     = refusal{"depends on this statement", "rendering.md", "into or out of a template's condition or loop"}
	wholeLine          = refusal{"this placeholder may stand for more keys or items", "rendering.md", "stands for a list, a map or a line"}
	lineInRegistration = refusal{"may add to the nodeRegistration", "launchers/kubeadm.md", "alone on a line in or next to a `nodeRegistration`"}
	lineMayHoldTaints  = refusal{"may stand for a list of taints", "rendering.md", "stands for a list, a map or a line"}
	lineInValue        = refusal{"may stand for a part of what has to change", "rendering.md", "stands for a list, a map or a line"}
	onlyAdds           = refusal{"a drop-in can only add", "rendering.md", "in a file that is only read"}
	readOnlyWins       = refusal{"is not edited", "rendering.md", "in a file that is only read"}
	readOnlyHides      = refusal{"cannot reach the Node", "rendering.md", "a list that hides ours"}
	agentsCloudTaint   = refusal{"neither lost nor there twice", "rendering.md", "whether the kubelet adds the cloud provider's taint"}
	neverRegistered    = refusal{"refuses a Node with a taint twice", "rendering.md", "with `KeepRegistered`, is one whose Node does not register"}
	longValue          = refusal{"1024", "launchers/kubeadm.md", "1,024 characters"}
	longList           = refusal{"Cluster API refuses more than 100", "launchers/kubeadm.md", "100 taints"}
)

func TestEveryRefusalIsInTheManual(t *testing.T) {
	for _, r := range []refusal{
		mayHoldTaints, bothSides, movesCondition, wholeLine, onlyAdds, readOnlyWins, readOnlyHides, agentsCloudTaint, longValue, longList,
		neverRegistered, lineInRegistration, lineMayHoldTaints, lineInValue,
	} {
		page, err := os.ReadFile("../../../docs/" + r.page)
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

package nodesync

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
)

var settledNodes = flag.String("settled.nodes", "testdata/settled-v1.jsonl", "the file that TestSettledNodesNeedNoWrite reads")

// Each line is a Node as the first release left it after a sync in the model test,
// with that sync's sources and options. An upgrade must not write to any of them.
func TestSettledNodesNeedNoWrite(t *testing.T) {
	data, err := os.ReadFile(*settledNodes)
	check.NoError(t, err)
	count := 0
	for line := range strings.Lines(string(data)) {
		var stored struct {
			Node    *corev1.Node
			Sources []string
			Options Options
			// Free, if set, is the room that a large annotation, not stored, left on the Node.
			Free *int
		}
		check.NoError(t, json.Unmarshal([]byte(line), &stored))
		if stored.Free != nil {
			fill(stored.Node, *stored.Free)
		}
		p, err := NewPlan(stored.Node, check.Merged(t, stored.Sources...), stored.Options)
		check.NoError(t, err)
		if count++; p.Patch() != nil {
			t.Errorf("line %d needs a write:\n%s\n%s", count, p, p.Patch())
		}
	}
	check.Equal(t, count >= 40, true)
}

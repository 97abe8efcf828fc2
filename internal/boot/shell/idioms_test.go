package shell_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/nodemark/nodemark/internal/keys"
	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

// An idiom is a short script, with what bash passed to the kubelet on one machine. Node is nil if it started none.
type idiom struct {
	Name, Script string
	Node         *struct {
		Labels map[string]string
		Taints []string
	}
}

// refusedIdioms are those whose arguments a kubelet refuses.
var refusedIdioms = []string{"bad-label", "cont-trailing-space"}

func TestIdioms(t *testing.T) {
	data, err := os.ReadFile("testdata/idioms.json")
	check.NoError(t, err)
	var idioms []idiom
	check.NoError(t, json.Unmarshal(data, &idioms))
	exact := 0
	for _, each := range idioms {
		report, err := boot.Predict("user-data", []byte(each.Script), Row{}.Options())
		check.NoError(t, err)
		isExact, isRight := each.judge(report)
		if !isRight {
			t.Errorf("%s gives %s, and bash %+v", each.Name, Summary(report), each.Node)
		}
		if isExact {
			exact++
		}
	}
	t.Logf("%d of %d are exact", exact, len(idioms))
	check.Equal(t, exact >= 94, true)
}

func (i idiom) judge(report *boot.Report) (isExact, isRight bool) {
	switch {
	case len(report.Nodes) == 0:
		return i.Node == nil, i.Node == nil || len(report.Findings) > 0
	case len(report.Nodes) > 1:
		return false, false
	}
	n := report.Nodes[0]
	var taints []string
	for _, taint := range n.Spec.Taints {
		if taint.Key != keys.CloudTaint {
			taints = append(taints, taint.Key+"="+taint.Value+":"+string(taint.Effect))
		}
	}
	switch {
	case n.Verdict == boot.Fails || slices.Contains(refusedIdioms, i.Name):
		isExact = n.Verdict == boot.Fails && slices.Contains(refusedIdioms, i.Name)
		return isExact, isExact
	case i.Node == nil:
		return false, n.Verdict == boot.Unknown && len(n.Spec.Labels)+len(taints) == 0
	case n.Verdict == boot.Joins:
		isExact = maps.Equal(n.Spec.Labels, i.Node.Labels) && slices.Equal(taints, i.Node.Taints)
		return isExact, isExact
	}
	for key, value := range n.Spec.Labels {
		if got, ok := i.Node.Labels[key]; !ok || got != value {
			return false, false
		}
	}
	return false, !slices.ContainsFunc(taints, func(taint string) bool { return !slices.Contains(i.Node.Taints, taint) })
}

package nodemeta_test

import (
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

func TestRemovals(t *testing.T) {
	m := check.Merged(t, "labels: a,b", "remove: {labels: [a, b], taints: t}", "labels: b\nremove: {labels: a}\ntaints: t:NoExecute")
	var got []string
	for e := range m.Removals() {
		got = append(got, e.Origin()+" "+e.Key.String())
	}
	check.Equal(t, got, []string{"c.yaml:2 label a", "b.yaml:1 taint t:NoSchedule", "b.yaml:1 taint t:PreferNoSchedule"})
	for range m.Removals() {
		break // The iterator must stop when it is told to.
	}
	for e := range (*nodemeta.Merged)(nil).Removals() {
		t.Errorf("a nil Merged removes %s", e.Key)
	}
}

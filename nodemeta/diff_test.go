package nodemeta_test

import (
	"fmt"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

func TestDiff(t *testing.T) {
	for _, tc := range []struct {
		from, to, want string
		impact         nodemeta.Impact
	}{
		{"labels: b", "labels: a=1,b", "+ label a=1", nodemeta.InPlace},
		{"labels: a=1", "\nlabels: a=2", `~ label a=2, was "1"`, nodemeta.InPlace},
		{"annotations: {a: x y}\ntaints: t:NoSchedule", "taints: t:NoSchedule", `- annotation a="x y"`, nodemeta.InPlace},
		{"", "taints: a:NoExecute", "+ taint a=:NoExecute (may evict pods)", nodemeta.MayEvict},
		{"taints: a=1:NoExecute", "taints: a=2:NoExecute", `~ taint a=2:NoExecute, was "1" (may evict pods)`, nodemeta.MayEvict},
		{"taints: a:NoExecute", "", "- taint a=:NoExecute", nodemeta.InPlace},
		{"", "startupTaints: a:NoExecute", "+ startup taint a=:NoExecute (future nodes only)", nodemeta.FutureNodes},
		{"startupTaints: a:NoExecute", "", "- startup taint a=:NoExecute (future nodes only)", nodemeta.FutureNodes},
		{"taints: a:NoExecute", "startupTaints: a:NoExecute", "~ startup taint a=:NoExecute, was taint a=:NoExecute (future nodes only)", nodemeta.FutureNodes},
		{"startupTaints: a:NoExecute", "taints: a:NoExecute", "~ taint a=:NoExecute, was startup taint a=:NoExecute (may evict pods)", nodemeta.MayEvict},
	} {
		changes, err := nodemeta.Diff(check.Merged(t, tc.from), check.Merged(t, tc.to))
		check.NoError(t, err)
		check.Equal(t, fmt.Sprint(changes), "["+tc.want+"]")
		check.Equal(t, changes[0].Impact(), tc.impact)
	}
	check.Equal(t, fmt.Sprint(nodemeta.InPlace, nodemeta.Impact(0)), "in place Impact(0)")
}

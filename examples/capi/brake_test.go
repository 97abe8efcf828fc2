package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (f *fixture) expectInSync(m *member, parts ...string) {
	f.Helper()
	eventually(f, func() string {
		machine := &clusterv1.Machine{}
		must(f, management.Get(f.Context(), client.ObjectKeyFromObject(m.machine), machine))
		got := fmt.Sprint(meta.FindStatusCondition(machine.Status.Conditions, defaultOwner.InSyncCondition()))
		for _, part := range parts {
			if !strings.Contains(got, part) {
				return fmt.Sprintf("the condition lacks %q: %s", part, got)
			}
		}
		return ""
	})
}

func TestMassChangesWaitForApproval(t *testing.T) {
	t.Parallel()
	const role = "node-role.kubernetes.io/gpu="
	f := newFixture(t, "{}", "{labels: [v=1, "+role+"], taints: ['gpu:NoSchedule']}")
	var members []*member
	for i := range 6 {
		members = append(members, f.join(f.newMember(fmt.Sprint("m", i))))
		f.expect(members[i], "v=1 "+role+" gpu:NoSchedule")
	}

	// One Machine may lose its role at once.
	f.annotate(members[0].machine, defaultOwner.MachineAnnotation(), "remove: {labels: [node-role.kubernetes.io/gpu]}")
	f.expect(members[0], "v=1 gpu:NoSchedule")
	f.expectEvent(members[0].machine, "Synced", "- label "+role+", for Machine/m0")

	f.annotate(f.deployment, defaultOwner.MachineDeploymentAnnotation(), "{labels: [v=2], taints: ['drain:NoExecute']}")
	for _, m := range members[1:] {
		f.expectInSync(m, "AwaitingApproval", "taint drain:NoExecute: it would evict", "taint gpu:NoSchedule: it would be removed", defaultOwner.ApprovalAnnotation())
		f.expect(m, "v=2 "+role+" gpu:NoSchedule")
	}
	late := f.newMember("late")
	late.node.Spec.Taints = nil
	f.expect(f.join(late), "v=2 drain:NoExecute")

	f.annotate(f.cluster, defaultOwner.ApprovalAnnotation(), "yes")
	f.expectEvent(f.cluster, "DoubtfulSource", `is "yes", which is no time`)
	f.annotate(f.cluster, defaultOwner.ApprovalAnnotation(), time.Now().Add(-time.Hour).Format(time.RFC3339))
	f.expectStill(members[1], "v=2 "+role+" gpu:NoSchedule")

	f.annotate(f.cluster, defaultOwner.ApprovalAnnotation(), time.Now().Add(time.Hour).Format(time.RFC3339))
	for _, m := range members {
		f.expect(m, "v=2 drain:NoExecute")
		f.expectInSync(m, "Reason:InSync")
	}
}

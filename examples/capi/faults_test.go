package main

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestInvalidSourceChangesNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "labels: [env=prod]", "{}")
	a, b := f.join(f.newMember("a")), f.join(f.newMember("b"))
	f.expect(a, "env=prod")
	f.expect(b, "env=prod")

	f.annotate(f.cluster, defaultOwner.ClusterAnnotation(), "labels:\n  fine: x\n  bad: a/b\n  worse: a b")
	f.expectEvent(f.cluster, "InvalidSource", "Cluster/prod:3: labels[bad]")
	late := f.join(f.newMember("late"))
	f.expectStill(late, "gate")
	f.expectStill(a, "env=prod")
	f.expectEvent(f.cluster, "InvalidSource", "Cluster/prod:4: labels[worse]")

	f.annotate(f.cluster, defaultOwner.ClusterAnnotation(), "labels: [fine=x]")
	for _, m := range []*member{a, b, late} {
		f.expect(m, "fine=x")
	}
}

func TestGateAsWantedTaintIsInvalid(t *testing.T) {
	t.Parallel()
	gate := defaultOwner.Gate()
	f := newFixture(t, "labels: [env=prod]", "taints: ['"+gate.ToString()+"']")
	m := f.join(f.newMember("a"))
	f.expectEvent(f.deployment, "InvalidSource", gate.Key)
	f.expectStill(m, "gate")
}

func TestRemovalOfNothingIsReported(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "labels: [env=prod]", "remove: {labels: [evn]}")
	f.expect(f.join(f.newMember("a")), "env=prod")
	f.expectEvent(f.deployment, "DoubtfulSource", "MachineDeployment/pool", "evn")
}

func TestMissingLevelChangesNothing(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name, note string
		lose       func(*fixture, *member)
	}{
		{"deployment deleted", "MachineDeployment/pool", func(f *fixture, _ *member) { must(f, management.Delete(f.Context(), f.deployment)) }},
		{"set deleted", "MachineSet/pool-1", func(f *fixture, _ *member) { must(f, management.Delete(f.Context(), f.set)) }},
		{"host deleted", "Host/a", func(f *fixture, m *member) { must(f, management.Delete(f.Context(), m.host)) }},
		{"set orphaned", "MachineDeployment/pool", func(f *fixture, _ *member) { f.patch(f.set, `{"metadata":{"ownerReferences":null}}`) }},
		{"machine orphaned", "MachineSet/pool-1", func(f *fixture, m *member) { f.patch(m.machine, `{"metadata":{"ownerReferences":null}}`) }},
		{"deployment replaced", "another object of that name", func(f *fixture, _ *member) {
			must(f, management.Delete(f.Context(), f.deployment))
			f.create(&clusterv1.MachineDeployment{ObjectMeta: f.meta("pool"), Spec: f.deployment.Spec})
		}},
		{"host forbidden", "get hosts.forbidden.example.com, list hosts.forbidden.example.com, watch hosts.forbidden.example.com", func(f *fixture, m *member) {
			f.patch(m.machine, `{"spec":{"infrastructureRef":{"apiGroup":"`+forbiddenKind.Group+`"}}}`)
		}},
		{"host of an unknown kind", "Unknown/a", func(f *fixture, m *member) { f.patch(m.machine, `{"spec":{"infrastructureRef":{"kind":"Unknown"}}}`) }},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "labels: [env=prod]", "taints: ['gpu:NoSchedule']")
			m := f.newMember("a")
			m.host.SetLabels(map[string]string{hardware + "/rack": "r1"})
			f.join(m)
			f.expect(m, "env=prod gpu:NoSchedule hw.example.com/rack=r1")

			tc.lose(f, m)
			f.expectEvent(m.machine, "UnreadableSource", tc.note)
			// Not even the levels that can be read are synced.
			f.editNode(m, func(n *corev1.Node) { n.Labels["env"] = "manual" })
			f.expectStill(m, "env=manual gpu:NoSchedule hw.example.com/rack=r1")
		})
	}
}

// The kind of a control plane is not known at the start, so its rights cannot be checked then.
func TestMissingRightToAControlPlaneIsNamed(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "labels: [env=prod]", "{}")
	role := &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: f.namespace},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{planeKind.Group}, Resources: []string{"planes"}, Verbs: []string{"get", "list"}}},
	}
	plane := &unstructured.Unstructured{}
	plane.SetGroupVersionKind(planeKind)
	plane.SetNamespace(f.namespace)
	plane.SetName("prod")
	plane.SetAnnotations(map[string]string{defaultOwner.ControlPlaneAnnotation(): "labels: [of=plane]"})
	f.create(plane, role, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: "nodemark-system", Name: "nodemark"}},
	})
	f.patch(f.cluster, `{"spec":{"controlPlaneRef":{"apiGroup":"`+planeKind.Group+`","kind":"Plane","name":"prod"}}}`)
	const missing = "management cluster: watch planes.hosted.example.com; add them to its role"
	f.expectEvent(f.cluster, "UnreadableSource", "Plane/prod", missing)

	m := f.newMember("a")
	m.machine.Labels = map[string]string{clusterv1.MachineControlPlaneLabel: ""}
	m.machine.OwnerReferences = nil
	f.join(m)
	f.expectEvent(m.machine, "UnreadableSource", "Plane/prod", missing)
	f.expectStill(m, "gate")

	// The right takes effect without a restart.
	role.Rules[0].Verbs = append(role.Rules[0].Verbs, "watch")
	must(t, management.Update(t.Context(), role))
	f.expect(m, "env=prod of=plane")
}

func TestTwoMachinesForOneNode(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{}", "{}")
	old := f.newMember("old")
	old.machine.Annotations[defaultOwner.MachineAnnotation()] = "labels: [of=old]"
	old.machine.Finalizers = []string{clusterv1.MachineFinalizer}
	f.expect(f.join(old), "of=old")

	next := f.newMember("next")
	next.machine.Annotations[defaultOwner.MachineAnnotation()] = "labels: [of=next]"
	f.create(next.host, next.machine)
	created := next.machine.DeepCopy()
	next.machine.Status.NodeRef.Name = old.node.Name
	must(t, management.Status().Patch(t.Context(), next.machine, client.MergeFrom(created)))
	f.expectEvent(next.machine, "SyncFailed", "Machine/old", "Machine/next")
	f.expectStill(old, "of=old")

	must(t, management.Delete(t.Context(), old.machine))
	f.expect(old, "of=next")
}

package main

import (
	"bytes"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func TestRotationAndDeletionStopTheOldCache(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "labels: [v=1]", "{}")
	m := f.join(f.newMember("a"))
	f.expect(m, "v=1")
	f.expectCount("watches", &f.proxy.watches, 1)

	rotated := newProxy(t, f.namespace)
	f.setKubeconfig(rotated.kubeconfig)
	f.expectCount("watches with the old kubeconfig", &f.proxy.watches, 0)
	f.annotate(f.cluster, defaultOwner.ClusterAnnotation(), "labels: [v=2]")
	f.expect(m, "v=2")
	f.expectCount("writes with the new kubeconfig", &rotated.writes, 1)
	f.expectCount("watches with the new kubeconfig", &rotated.watches, 1)

	must(t, management.Delete(t.Context(), f.cluster))
	f.expectCount("watches of a deleted Cluster", &rotated.watches, 0)
	f.expect(m, "v=2")
}

func TestBadKubeconfigEndsTheConnection(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{}", "{}")
	f.expectCount("watches", &f.proxy.watches, 1)
	f.setKubeconfig(bytes.Replace(f.proxy.kubeconfig, []byte("token: "), []byte("tokenFile: "+t.TempDir()+"/"), 1))
	f.expectEvent(f.cluster, "InvalidKubeconfig", "Secret/prod-kubeconfig", "tokenFile")
	f.expectCount("watches", &f.proxy.watches, 0)

	f.setKubeconfig(f.proxy.kubeconfig)
	f.expectCount("watches", &f.proxy.watches, 1)
	must(t, management.Delete(t.Context(), f.secret))
	f.expectCount("watches without a Secret", &f.proxy.watches, 0)
}

func TestSecretSuffix(t *testing.T) {
	var f *fixture
	shared.restart(t, func() { f = newFixture(t, "labels: [env=prod]", "{}") }, "--secret-suffix=-nodes")
	defer shared.restart(t, func() {})

	own := newProxy(t, f.namespace)
	f.create(&corev1.Secret{ObjectMeta: f.meta("prod-nodes"), Data: map[string][]byte{"value": own.kubeconfig}})
	f.expect(f.join(f.newMember("a")), "env=prod")
	f.expectCount("writes with the chosen Secret", &own.writes, 1)
}

// The management cluster here has no CRD for ClusterClasses, MachinePools or control planes.
func TestNamespaceForceAndMissingCRDs(t *testing.T) {
	inside, outside := newFixture(t, "labels: [env=prod]", "{}"), newFixture(t, "labels: [env=prod]", "{}")
	inside.patch(inside.cluster, `{"spec":{"controlPlaneRef":{"apiGroup":"controlplane.cluster.x-k8s.io","kind":"KubeadmControlPlane","name":"prod"},"topology":{"classRef":{"name":"absent"},"version":"v1.34.3"}}}`)
	m := inside.newMember("a")
	m.machine.Labels, m.machine.OwnerReferences = map[string]string{clusterv1.MachineControlPlaneLabel: ""}, nil
	m.node.Labels["env"] = "manual"
	var other *member
	shared.restart(t, func() {
		other = outside.join(outside.newMember("a"))
		inside.join(m)
	}, "--force", "--namespace="+inside.namespace)
	defer shared.restart(t, func() {})

	inside.expect(m, "env=prod")
	inside.expectStill(m, "env=prod")
	outside.expectCount("watches", &outside.proxy.watches, 0)
	outside.expect(other, "gate")
}

func TestRefusedWriteIsReportedAndRetried(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "labels: [v=1]", "{}")
	m := f.join(f.newMember("a"))
	f.expect(m, "v=1")
	f.expectStill(m, "v=1")

	// The open watch lives on, so only a retry can bring the change.
	f.proxy.down.Store(true)
	f.annotate(f.cluster, defaultOwner.ClusterAnnotation(), "labels: [v=2]")
	f.expectEvent(m.machine, "SyncFailed", "patching Node/"+m.node.Name)
	f.proxy.down.Store(false)
	f.expect(m, "v=2")
}

func TestTroubledClustersHoldUpNoOther(t *testing.T) {
	t.Parallel()
	down := newFixture(t, "labels: [env=down]", "{}")
	away := newProxy(t, down.namespace)
	away.down.Store(true)
	down.expectCount("watches", &down.proxy.watches, 1)
	down.setKubeconfig(away.kubeconfig)
	down.expectEvent(down.cluster, "Unreachable", "listing Nodes")
	waiting := down.join(down.newMember("a"))

	const workers = 4
	hung := newFixture(t, "labels: [env=hung]", "{}")
	release := hold(t, &hung.proxy.holdPatches)
	var stuck []*member
	for i := range 2 * workers {
		stuck = append(stuck, hung.join(hung.newMember("m"+strconv.Itoa(i))))
	}
	hung.expectCount("writes begun", &hung.proxy.patches, workers)

	well := newFixture(t, "labels: [env=well]", "{}")
	well.expect(well.join(well.newMember("a")), "env=well")
	// Had the healthy cluster waited for these to time out, there would be more.
	hung.expectCount("writes begun", &hung.proxy.patches, workers)

	release()
	away.down.Store(false)
	for _, m := range stuck {
		hung.expect(m, "env=hung")
	}
	down.expect(waiting, "env=down")
}

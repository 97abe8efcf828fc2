package e2e

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applyv1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

const (
	ownRecord = owner + "/owned-node-metadata"
	pciLabel  = "node-restriction.kubernetes.io/pci"
)

// applyLabels is a forced server-side apply, as the manager "flux", of these
// labels and no others.
func (n *liveNode) applyLabels(labels map[string]string) {
	n.t.Helper()
	_, err := n.Apply(n.t.Context(), applyv1.Node(n.name).WithLabels(labels), metav1.ApplyOptions{FieldManager: "flux", Force: true})
	check.NoError(n.t, err)
}

func (n *liveNode) annotate(key, value string) {
	n.t.Helper()
	n.edit(func(node *corev1.Node) { metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, value) })
}

// syncFails checks that a sync leaves conflicts, and what its error says.
func (n *liveNode) syncFails(want string, o nodesync.Options, says ...string) {
	n.t.Helper()
	_, err := n.apply(want, o)
	check.Error(n.t, err, says...)
	check.Equal(n.t, errors.Is(err, nodesync.ErrIncomplete), true)
}

// NodeRestriction lets a kubelet claim a restricted label as any peer, but the
// label goes all the same.
func testForgedContest(t *testing.T, _ *lab.Cluster, admin, self *liveNode) {
	const capiRecord, want = "cluster.x-k8s.io/labels-from-machine", "labels: " + pciLabel
	var o nodesync.Options
	self.create("{}")
	for peer, forge := range map[string]func(){
		"Cluster API":          func() { self.annotate(capiRecord, pciLabel) },
		`field manager "flux"`: func() { self.applyLabels(map[string]string{pciLabel: ""}) },
	} {
		admin.sync(want, o, 1, want)
		forge()
		plan, err := admin.apply("{}", o)
		check.NoError(t, err)
		check.Warnings(t, plan.Warnings(), nodesync.PeerKey)
		check.Contains(t, plan.String(), "- label "+pciLabel, peer)

		_, err = admin.apply(want, o)
		check.NoError(t, err)
		forge()
		self.annotate(ownRecord, `{"v":1,"labels":["`+pciLabel+`"],"contested":{"labels":["`+pciLabel+`"]}}`)
		_, err = admin.apply("{}", o)
		check.NoError(t, err)
		admin.edit(func(node *corev1.Node) { delete(node.Annotations, capiRecord) })
		admin.has("{}")
	}
}

func testNewerRecord(t *testing.T, _ *lab.Cluster, admin, self *liveNode) {
	const want = "labels: " + role + "\ntaints: quarantine:NoExecute"
	self.create("{}")
	self.annotate(ownRecord, `{"v":3}`)
	check.Warnings(t, admin.sync(want, nodesync.Options{}, 1, want).Warnings(), nodesync.DamagedRecord)
	self.annotate(ownRecord, `{"v":3}`)
	admin.sync("{}", nodesync.Options{}, 1, "{}")
}

func testApplier(_ *testing.T, _ *lab.Cluster, admin, _ *liveNode) {
	o := nodesync.Options{Force: true, Prefixes: []string{"p.io"}}
	admin.create("labels: p.io/updated")
	admin.applyLabels(map[string]string{"p.io/a": "x", "p.io/b": "x"})
	admin.syncFails("labels: p.io/a=1", o, `held by field manager "flux"`, "apply the Node without it")
	admin.has("labels: p.io/a=x,p.io/b=x")
	admin.applyLabels(nil)
	admin.sync("labels: p.io/a=1", o, 1, "labels: p.io/a=1")

	// Our write takes the label out of the applier's entry. The contest still ends.
	const ours = "labels: " + role + "=ours"
	admin.sync(ours, o, 1, ours)
	admin.applyLabels(map[string]string{role: "theirs"})
	admin.sync(ours, o, 1, ours)
	admin.sync(ours, o, 0, ours)
	admin.applyLabels(map[string]string{role: "theirs"})
	admin.syncFails(ours, o, "flux")
	admin.has("labels: " + role + "=theirs")
}

func testLeftovers(t *testing.T, _ *lab.Cluster, admin, self *liveNode) {
	const controlPlane, want = "labels: node-role.kubernetes.io/control-plane", "labels: tier=b\nremove: {labels: old}"
	self.create("labels: old,tier=a\ntaints: g:NoExecute")
	admin.edit(func(node *corev1.Node) { node.Labels["node-role.kubernetes.io/control-plane"] = "" })
	tier := []nodemeta.Key{{Kind: nodemeta.Label, Name: "tier"}}
	o := nodesync.Options{Prefixes: []string{"node-role.kubernetes.io"}, Gate: check.Taints(t, "g:NoSchedule")[0], Take: tier, Hold: tier}
	admin.syncFails(want, o, "label tier: it is on hold")
	admin.has(controlPlane + ",old,tier=a\ntaints: g:NoExecute")

	o.Hold = nil
	plan := admin.sync(want, o, 1, controlPlane+",old,tier=b\ntaints: g:NoExecute")
	check.Warnings(t, plan.Warnings(), nodesync.UnclaimedKey, nodesync.GateMismatch)
	o.Take = append(o.Take, nodemeta.Key{Kind: nodemeta.Label, Name: "old"})
	admin.sync(want, o, 1, controlPlane+",tier=b\ntaints: g:NoExecute")
}

func testHandover(t *testing.T, _ *lab.Cluster, admin, self *liveNode) {
	const want = "labels: a," + role + "\ntaints: t:NoSchedule"
	self.create("{}")
	admin.sync(want, nodesync.Options{Owner: "old.example.com"}, 1, want)

	plan, err := nodesync.Handover(admin.read(), "old.example.com", owner)
	check.NoError(t, err)
	_, err = self.Patch(t.Context(), self.name, types.MergePatchType, plan.Patch(), metav1.PatchOptions{})
	check.Equal(t, apierrors.IsForbidden(err), true)
	_, err = admin.Patch(t.Context(), admin.name, types.MergePatchType, plan.Patch(), metav1.PatchOptions{})
	check.NoError(t, err)

	admin.sync(want, nodesync.Options{}, 0, want)
	admin.sync("{}", nodesync.Options{}, 1, "{}")
}

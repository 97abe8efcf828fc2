package nodesync

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

const pci = "node-restriction.kubernetes.io/pci"

// Whenever a key stays, or another controller may undo a change, the plan says so.
func TestNothingIsSilent(t *testing.T) {
	const controlPlane = "node-role.kubernetes.io/control-plane"
	gated := Options{Gate: gateTaint}
	removeAll := Options{Take: []nodemeta.Key{
		labelKey("old"), labelKey("a"), labelKey(corev1.LabelOSStable), {Kind: nodemeta.Annotation, Name: "n"},
		taintKey("t"), {Kind: nodemeta.Taint, Name: "t", Effect: "NoExecute"},
	}}
	for _, tc := range []struct {
		name string
		// The Node starts so. Then they sync, we sync what we had, and we sync what we want.
		node, theirs, had, want string
		options                 Options
		result, left            string
		code                    nodemeta.WarningCode
		says                    string
	}{
		{name: "removed under a peer", node: "annotations: {" + capiTaints + ": 't:NoSchedule'}", had: "taints: t:NoSchedule", want: "{}",
			code: PeerKey, says: "taint t:NoSchedule is removed, though Cluster API"},
		{name: "stays for a peer", node: "annotations: {" + capiLabels + ": a}", had: "labels: a", want: "{}",
			result: "a=", code: HeldKey, says: "to release it from Cluster API, remove it from the Machine"},
		{name: "stays for an owner", theirs: "labels: a", had: "labels: a", want: "{}", result: "a=", code: HeldKey, says: them},
		{name: "becomes a startup taint", had: "taints: s:NoSchedule", want: "startupTaints: s:NoSchedule", result: "s:NoSchedule", code: ManagedKey, says: "startup taint"},
		{name: "adopted startup taint", node: "taints: s:NoSchedule", want: "startupTaints: s:NoSchedule", options: Options{Adopt: []nodemeta.Key{taintKey("s")}}, result: "s:NoSchedule"},
		{name: "Talos has the key", node: "taints: k:NoExecute\nannotations: {talos.dev/owned-taints: '[\"k\"]'}", want: "taints: k:NoSchedule",
			result: "k:NoExecute k:NoSchedule", code: PeerKey, says: "Talos"},

		{name: "control plane", node: "labels: " + controlPlane + ",node-role.kubernetes.io/master,node-role.kubernetes.io/old," + corev1.LabelNodeExcludeBalancers, want: "{}",
			options: Options{Prefixes: []string{"node-role.kubernetes.io", "node.kubernetes.io"}},
			result:  controlPlane + "= node-role.kubernetes.io/master= " + corev1.LabelNodeExcludeBalancers + "="},
		{name: "worker", node: "labels: " + corev1.LabelNodeExcludeBalancers, want: "{}", options: Options{Prefixes: []string{"node.kubernetes.io"}}},
		{name: "claimed control plane", had: "labels: " + controlPlane, want: "{}", result: controlPlane + "=", code: ManagedKey, says: controlPlane},
		{name: "restricted prefix under a peer", node: "labels: " + pci + "\nannotations: {" + capiLabels + ": " + pci + "}", want: "{}",
			options: Options{Prefixes: []string{"node-restriction.kubernetes.io"}}, result: pci + "=", code: HeldKey, says: "Cluster API"},

		{name: "remove unclaimed", node: "labels: old", want: "\nremove: {labels: [old]}", result: "old=", code: UnclaimedKey, says: "a.yaml:2: removes label old"},
		{name: "remove absent", want: "remove: {labels: [old]}"},
		{name: "remove ours", had: "labels: old", want: "remove: {labels: [old]}"},
		{name: "remove on request", node: "labels: old,other\nannotations: {n: x}\ntaints: t:NoSchedule,t:NoExecute", want: "remove: {labels: old, annotations: n, taints: t}", options: removeAll, result: "other="},
		{name: "remove listed", node: "labels: a,b,c", want: "remove: {labels: [a, b]}", options: Options{Take: []nodemeta.Key{labelKey("c"), labelKey("a")}},
			result: "b= c=", code: UnclaimedKey, says: "label b"},
		{name: "Force removes nothing", node: "labels: a", want: "remove: {labels: a}", options: Options{Force: true},
			result: "a=", code: UnclaimedKey, says: "remove unclaimed keys"},
		{name: "remove theirs", theirs: "labels: a", want: "remove: {labels: a}", options: removeAll, result: "a=", code: HeldKey, says: them},
		{name: "remove managed", node: "labels: kubernetes.io/os=linux", want: "remove: {labels: kubernetes.io/os}", options: removeAll, result: "kubernetes.io/os=linux", code: ManagedKey},
		{name: "remove as node", node: "taints: t:NoSchedule", want: "remove: {taints: t}", options: Options{Take: removeAll.Take, AsNode: true}, result: "t:NoSchedule", left: "t NeedsPrivilege"},

		{name: "gate of another effect", node: "taints: gate:NoExecute", had: "{}", want: "{}", options: gated, result: "gate:NoExecute", code: GateMismatch, says: "taint gate:NoExecute stays"},
		{name: "gate's key is wanted", node: "taints: gate:NoSchedule", want: "taints: gate:NoExecute", options: gated, result: "gate:NoExecute"},
		{name: "gate's key was ours", had: "taints: gate:NoExecute", want: "{}", options: gated},
		{name: "gate on hold", node: "taints: gate:NoSchedule", want: "{}", options: Options{Gate: gateTaint, Hold: []nodemeta.Key{taintKey("gate")}}, result: "gate:NoSchedule", left: "gate OnHold"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			node := syncedNode(t, tc.node, tc.theirs, tc.had)
			p := syncAs(t, node, tc.want, tc.options)
			check.Equal(t, content(node), tc.result)
			check.Equal(t, conflicts(p), tc.left)
			if check.Contains(t, p.String(), tc.says); tc.code == "" {
				check.Warnings(t, p.Warnings())
			} else {
				check.Warnings(t, p.Warnings(), tc.code)
			}
		})
	}
}

func TestAppliedKeysAreAPeers(t *testing.T) {
	node := newNode(t, "labels: p.io/a=x,p.io/b=x,p.io/updated\nannotations: {n: x, cluster.x-k8s.io/machine: m}")
	applyAs(node, "kubectl-label", labelKey("p.io/updated"))
	node.ManagedFields[0].Operation = metav1.ManagedFieldsOperationUpdate
	applyAs(node, "flux", labelKey("p.io/a"), labelKey("p.io/b"), nodemeta.Key{Kind: nodemeta.Annotation, Name: "n"})
	p, err := NewPlan(node, check.Merged(t, "labels: p.io/a=1\nannotations: {n: y, cluster.x-k8s.io/machine: y}"), Options{Owner: us, Force: true, Prefixes: []string{"p.io"}})
	check.NoError(t, err)
	check.Equal(t, content(p.Node()), "@cluster.x-k8s.io/machine=m @n=x p.io/a=x p.io/b=x")
	check.Equal(t, conflicts(p), `p.io/a Held field manager "flux"; cluster.x-k8s.io/machine Held Cluster API; n Held field manager "flux"`)
	check.Contains(t, p.String(), "have that manager apply the Node without it")

	check.NoError(t, node.ManagedFields[1].FieldsV1.UnmarshalJSON([]byte(`{"f:metadata":[]}`)))
	check.Warnings(t, syncAs(t, node, "{}", Options{}).Warnings(), DamagedRecord)
}

// Our write erases the applier's claim, so only our record remembers the contest.
func TestContestWithApplierEnds(t *testing.T) {
	node, want := newNode(t, ""), "labels: "+role+"=ours"
	syncAs(t, node, want, Options{})
	for _, result := range []string{"ours", "theirs"} {
		node.Labels[role] = "theirs"
		applyAs(node, "flux", labelKey(role))
		syncAs(t, node, want, Options{})
		syncAs(t, node, want, Options{})
		check.Equal(t, node.Labels[role], result)
	}
}

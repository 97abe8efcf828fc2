package nodesync

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

const gardenerRecord = "node.machine.sapcloud.io/last-applied-anno-labels-taints"

// gardenersNode has two entries of each kind from Gardener, and a label and a taint from others.
func gardenersNode(t *testing.T) *corev1.Node {
	t.Helper()
	node := newNode(t, "labels: a=1,b=1,foreign\nannotations: {m: '1', n: '1'}\ntaints: t=1:NoSchedule,u=1:NoSchedule,foreign:NoSchedule")
	annotate(node, gardenerRecord, `{"metadata": {"labels": {"a": "1", "b": "1"}, "annotations": {"m": "1", "n": "1"}},
		"spec": {"taints": [{"key": "t", "value": "1", "effect": "NoSchedule"}, {"key": "u", "value": "1", "effect": "NoSchedule"}]}}`)
	return node
}

func TestTakeOverIsOnePatch(t *testing.T) {
	s := &server{t: t, node: gardenersNode(t)}
	want := check.Merged(t, "labels: a=1,b=1\nannotations: {m: '1', n: '1'}\ntaints: t=1:NoSchedule,u=1:NoSchedule")
	for range 2 {
		_, err := Apply(t.Context(), s, "n", want, Options{Owner: us, TakeOverFrom: gardener})
		check.NoError(t, err)
	}
	check.Equal(t, s.patches, 1)
	check.Equal(t, Claims(s.node), map[string][]nodemeta.Key{us: want.Keys()})

	// The keys are ours from then on, with or without the option.
	check.Equal(t, conflicts(syncAs(t, s.node, "labels: a=2\ntaints: t=2:NoSchedule", Options{})), "")
	check.Equal(t, content(s.node), "a=2 foreign= t=2:NoSchedule foreign:NoSchedule")
}

func TestTakeOver(t *testing.T) {
	const want = "labels: a=2\nannotations: {m: '2'}\ntaints: t=1:NoSchedule"
	for _, tc := range []struct {
		name, earlier      string
		adopt              []nodemeta.Key
		content, conflicts string
	}{
		{name: "an unwanted taint stays and is reported",
			content: "@m=2 a=2 foreign= t=1:NoSchedule u=1:NoSchedule foreign:NoSchedule", conflicts: "u LostClaim"},
		{name: "Adopt vouches for it", adopt: []nodemeta.Key{taintKey("u")},
			content: "@m=2 a=2 foreign= t=1:NoSchedule foreign:NoSchedule"},
		{name: "after the first sync a record proves nothing of a taint", earlier: "{}", adopt: []nodemeta.Key{taintKey("u")},
			content: "@m=2 a=2 foreign= t=1:NoSchedule u=1:NoSchedule foreign:NoSchedule", conflicts: "u LostClaim"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			node := gardenersNode(t)
			if tc.earlier != "" {
				syncAs(t, node, tc.earlier, Options{})
			}
			p := syncAs(t, node, want, Options{TakeOverFrom: gardener, Adopt: tc.adopt})
			check.Equal(t, content(node), tc.content)
			check.Equal(t, conflicts(p), tc.conflicts)
			check.Equal(t, node.Annotations[gardenerRecord], "")
		})
	}
}

func TestTakeOverCannotBeUsedToLiftATaint(t *testing.T) {
	o := Options{TakeOverFrom: clusterAPI}
	for _, earlier := range []string{"", "labels: a=1"} {
		node := syncedNode(t, "taints: quarantine:NoSchedule", "", earlier)
		annotate(node, capiTaints, "quarantine:NoSchedule")
		for range 2 {
			syncAs(t, node, "labels: a=1", o)
			check.Equal(t, content(node), "a=1 quarantine:NoSchedule")
		}
	}
}

func TestTakeOverLeavesOthersAlone(t *testing.T) {
	node := gardenersNode(t)
	annotate(node, capiLabels, "b")
	syncAs(t, node, "{}", Options{TakeOverFrom: gardener})
	check.Equal(t, node.Labels["b"], "1")
	check.Equal(t, node.Annotations[capiLabels], "b")

	node = gardenersNode(t)
	annotate(node, gardenerRecord, "{")
	check.Warnings(t, syncAs(t, node, "labels: c=1", Options{TakeOverFrom: gardener}).Warnings(), DamagedRecord)
	check.Equal(t, node.Annotations[gardenerRecord], "{")
}

func TestTakeOverRefuses(t *testing.T) {
	for says, o := range map[string]Options{
		`write "Cluster API", "Gardener"`: {Owner: us, TakeOverFrom: "gardener"},
		"call Handover":                   {Owner: us, TakeOverFrom: them},
		"a kubelet's credentials":         {Owner: us, TakeOverFrom: gardener, AsNode: true},
	} {
		_, err := NewPlan(gardenersNode(t), nodemeta.Spec{}, o)
		check.Error(t, err, says)
	}
}

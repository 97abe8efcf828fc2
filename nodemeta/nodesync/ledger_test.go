package nodesync

import (
	"fmt"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

// forgeries is what a kubelet can do to the annotations and managedFields of its Node.
var forgeries = map[string]func(*corev1.Node){
	"deleted": func(n *corev1.Node) { delete(n.Annotations, ourRecord) },
	"damaged": func(n *corev1.Node) { annotate(n, ourRecord, `{"v":1,"taints":["q:NoSch`) },
	"empty":   func(n *corev1.Node) { annotate(n, ourRecord, `{"v":2}`) },
	"newer":   func(n *corev1.Node) { annotate(n, ourRecord, `{"v":3}`) },
	"forged": func(n *corev1.Node) {
		annotate(n, ourRecord, `{"v":2,"labels":["`+role+`"],"taints":["q:NoSchedule"]}`)
	},
	"planted": func(n *corev1.Node) { annotate(n, ourRecord, `{"v":1}`) },
	"contested": func(n *corev1.Node) {
		annotate(n, capiLabels, pci)
		annotate(n, ourRecord, `{"v":1,"labels":["`+pci+`"],"contested":{"labels":["`+pci+`"]}}`)
	},
	"another owner": func(n *corev1.Node) {
		annotate(n, recordKey(them).Name, `{"v":2,"labels":["`+role+`","`+pci+`"],"taints":["q:NoSchedule"]}`)
	},
	"a peer":     func(n *corev1.Node) { annotate(n, capiTaints, "q:NoSchedule"); annotate(n, capiLabels, role+","+pci) },
	"an applier": func(n *corev1.Node) { applyAs(n, "forged", labelKey(pci), labelKey(role)) },
	"full":       func(n *corev1.Node) { delete(n.Annotations, ourRecord); fill(n, 0) },
}

func TestAKubeletCannotKeepWhatWeSet(t *testing.T) {
	for name, forge := range forgeries {
		t.Run(name, func(t *testing.T) {
			node := newNode(t, "")
			for _, step := range [][2]string{{"labels: " + pci + "=a", pci + "=a"}, {"labels: " + pci + "=b", pci + "=b"}, {"labels: " + pci + "=c", pci + "=c"}, {"{}", ""}} {
				forge(node)
				syncAs(t, node, step[0], Options{})
				check.Equal(t, content(node), step[1])
			}
		})
	}
}

func TestAKubeletCannotShedWhatWeDidNotSet(t *testing.T) {
	const byHand = "labels: " + role + "\ntaints: q=admin:NoSchedule"
	for name, forge := range forgeries {
		t.Run(name, func(t *testing.T) {
			node, o := newNode(t, ""), Options{Adopt: []nodemeta.Key{labelKey(role), taintKey("q")}}
			syncAs(t, node, "{}", o)
			node.Labels[role], node.Spec.Taints = "", check.Taints(t, "q=admin:NoSchedule")
			// The kubelet chooses its pool, and so what is wanted.
			for _, want := range []string{"{}", byHand, "taints: q=other:NoSchedule", byHand, "{}"} {
				forge(node)
				syncAs(t, node, want, o)
				check.Equal(t, content(node), content(newNode(t, byHand)))
			}
		})
	}
}

func TestAKubeletCannotCancelTheFirstSync(t *testing.T) {
	for name, forge := range forgeries {
		t.Run(name, func(t *testing.T) {
			node := newNode(t, "labels: "+pci+"\ntaints: q:NoSchedule")
			forge(node)
			check.Equal(t, HasSynced(node, us), false)
			syncAs(t, node, "startupTaints: s:NoSchedule", Options{Adopt: []nodemeta.Key{labelKey(pci), taintKey("q")}, Initialize: true})
			check.Equal(t, content(node), "s:NoSchedule")
		})
	}
}

func TestALostRecordIsReported(t *testing.T) {
	node := syncedNode(t, "", "", "labels: a\ntaints: t:NoSchedule")
	delete(node.Annotations, ourRecord)
	check.Warnings(t, syncAs(t, node, "taints: t:NoSchedule", Options{}).Warnings(), DamagedRecord)

	// Only an administrator can delete a claim, which leaves the key to them.
	delete(node.Labels, claimKey(us, taintKey("t")).Name)
	check.Warnings(t, syncAs(t, node, "{}", Options{}).Warnings(), BrokenSeal)
	check.Equal(t, content(node), "a= t:NoSchedule")
}

func TestDeletingAnotherOwnersRecordFreesNothing(t *testing.T) {
	const shared = "taints: t:NoSchedule"
	node := syncedNode(t, "taints: gate:NoSchedule", shared, shared)
	delete(node.Annotations, recordKey(them).Name)
	check.Warnings(t, syncAs(t, node, "{}", Options{Gate: gateTaint}).Warnings(), HeldKey)
	check.Equal(t, content(node), "t:NoSchedule")
	syncAs(t, node, "{}", Options{Owner: them})
	check.Equal(t, content(node), "")
}

func TestManyForgedRecordsGiveOneShortConflict(t *testing.T) {
	node := newNode(t, "labels: a=x")
	for i := range 200 {
		annotate(node, recordKey(fmt.Sprintf("forged-%03d.example.com", i)).Name, `{"v":2,"labels":["a"]}`)
	}
	check.Equal(t, syncAs(t, node, "labels: a=1", Options{}).Conflicts()[0].String(),
		"label a: it is held by forged-000.example.com and forged-001.example.com and forged-002.example.com and 197 more; "+
			"agree on one value, or drop the key on one side")
}

// The Cluster Autoscaler balances only groups whose labels are equal.
func TestTheSameEntriesGiveTheSameLabels(t *testing.T) {
	const want = "labels: a," + role + "\ntaints: t=1:NoSchedule"
	fresh := syncedNode(t, "", "", want)

	changed := syncedNode(t, "", "", "labels: "+pci+"\ntaints: t=0:NoSchedule")
	syncAs(t, changed, want, Options{})
	registered := newNode(t, "labels: a\ntaints: t=1:NoSchedule,old:NoSchedule")
	registered.Name = "other"
	syncAs(t, registered, want, Options{Adopt: []nodemeta.Key{labelKey("a"), taintKey("t"), taintKey("old")}})
	for _, node := range []*corev1.Node{changed, registered} {
		check.Equal(t, maps.Equal(node.Labels, fresh.Labels), true)
	}
}

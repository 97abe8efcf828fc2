package nodesync

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

// handOver gives their claims to us, and checks that a second call does nothing.
func handOver(t *testing.T, node *corev1.Node) *Plan {
	t.Helper()
	p, err := Handover(node.DeepCopy(), them, us)
	check.NoError(t, err)
	*node = *patched(t, node, p.Patch())
	again, err := Handover(node, them, us)
	check.NoError(t, err)
	check.Equal(t, again.String(), "no changes")
	return p
}

func TestHandover(t *testing.T) {
	node := newNode(t, "labels: foreign")
	syncAs(t, node, "labels: a=1,"+role+"\ntaints: t:NoSchedule", Options{Owner: them})
	syncAs(t, node, "taints: u:NoSchedule", Options{})
	check.Equal(t, handOver(t, node).String(), "~ the record of ownership")
	check.Equal(t, fmt.Sprint(Claims(node)), "map["+us+":[label a label "+role+" taint t:NoSchedule taint u:NoSchedule]]")
	check.Warnings(t, syncAs(t, node, "labels: a=2", Options{}).Warnings())
	check.Equal(t, content(node), "a=2 foreign=")

	p, err := Handover(node, us, us)
	check.NoError(t, err)
	check.Equal(t, p.String(), "no changes")
}

func TestHandoverSealsNoForgedClaim(t *testing.T) {
	for _, owner := range []string{them, us} {
		node := newNode(t, "taints: quarantine:NoSchedule")
		syncAs(t, node, "{}", Options{Owner: them})
		annotate(node, recordKey(owner).Name, `{"v":1,"taints":["quarantine:NoSchedule"]}`)
		handOver(t, node)
		syncAs(t, node, "{}", Options{})
		check.Equal(t, content(node), "quarantine:NoSchedule")
	}
}

func TestHandoverKeepsTheFirstSyncOver(t *testing.T) {
	node, adopt := newNode(t, ""), []nodemeta.Key{taintKey("t")}
	syncAs(t, node, "{}", Options{Owner: them, Adopt: adopt})
	handOver(t, node)
	node.Spec.Taints = check.Taints(t, "t=admin:NoSchedule")
	delete(node.Annotations, ourRecord)
	syncAs(t, node, "{}", Options{Adopt: adopt})
	check.Equal(t, content(node), "t=admin:NoSchedule")
}

func TestHandoverRefuses(t *testing.T) {
	node := newNode(t, "")
	syncAs(t, node, "labels: a", Options{Owner: them})
	_, err := Handover(node, them, "")
	check.Error(t, err, "Owner")
	_, err = Handover(nil, them, us)
	check.Error(t, err, "nil")
	node.Labels[ourSeal] = "digest.v3"
	_, err = Handover(node, them, us)
	check.Error(t, err, us, "newer release")
	fill(node, 0)
	_, err = Handover(node, them, strings.Repeat("a", 60))
	check.Error(t, err, "does not fit")
}

package nodesync

import (
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
)

// A real API server applies such patches in the tests of package e2e.
func TestProtectedPatch(t *testing.T) {
	node := syncedNode(t, "taints: gate:NoSchedule", "", "labels: a,"+pci)
	node.UID = "u"
	p, err := NewPlan(node, check.Merged(t, "labels: b\ntaints: t:NoExecute"), Options{Owner: us, Gate: gateTaint})
	check.NoError(t, err)
	const (
		labels = `"path":"/metadata/labels/`
		gate   = `{"key":"gate","effect":"NoSchedule"}`
	)
	patch := string(p.ProtectedPatch())
	check.Contains(t, patch,
		`[{"op":"test","path":"/metadata/uid","value":"u"},{"op":"test",`+labels+us+`.node-restriction.kubernetes.io~1seal","value":"`+node.Labels[ourSeal],
		`{"op":"remove",`+labels+`node-restriction.kubernetes.io~1pci"}`,
		`{"op":"add","path":"`+labelPath(claimKey(us, p.Changes()[4].Key).Name)+`","value":"set.`,
		`{"op":"test","path":"/spec/taints","value":[`+gate+`]},{"op":"add","path":"/spec/taints","value":[`+gate+`,{"key":"t","effect":"NoExecute"}]}]`)

	p, err = NewPlan(node, check.Merged(t, "labels: b,"+pci), Options{Owner: us, Gate: gateTaint})
	check.NoError(t, err)
	check.Equal(t, p.ProtectedPatch() == nil, true)

	p, err = NewPlan(newNode(t, ""), check.Merged(t), Options{Owner: us})
	check.NoError(t, err)
	check.Contains(t, string(p.ProtectedPatch()), `{"op":"test","path":"/metadata/labels","value":null},{"op":"add","path":"/metadata/labels","value":{}}`)
}

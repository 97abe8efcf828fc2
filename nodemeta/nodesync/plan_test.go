package nodesync

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

var gateTaint = corev1.Taint{Key: "gate", Effect: "NoSchedule"}

func TestTable(t *testing.T) {
	force, gated := Options{Force: true}, Options{Gate: gateTaint}
	adopt := Options{Adopt: []nodemeta.Key{labelKey("tier"), taintKey("t")}}
	for _, tc := range []struct {
		name string
		// The Node starts so. Then they sync, we sync what we had, and we sync what we want.
		node, theirs, had, want string
		options                 Options
		result, claims, left    string
	}{
		{name: "absent", want: "labels: a=1\nannotations: {n: x}\ntaints: t:NoSchedule", result: "@n=x a=1 t:NoSchedule", claims: "label a annotation n taint t:NoSchedule"},
		{name: "same value", node: "labels: a=1", want: "labels: a=1", result: "a=1"},
		{name: "what was there stays", node: "labels: a=1\ntaints: t:NoSchedule", had: "labels: a=1\ntaints: t:NoSchedule", want: "{}", result: "a=1 t:NoSchedule"},
		{name: "and keeps its value", node: "labels: a=1\ntaints: t=1:NoSchedule", had: "labels: a=1\ntaints: t=1:NoSchedule", want: "labels: a=2\ntaints: t=2:NoSchedule",
			result: "a=1 t=1:NoSchedule", left: "a Unclaimed; t Unclaimed"},
		{name: "force adopts nothing", node: "labels: a=1", want: "labels: a=1", options: force, result: "a=1"},
		{name: "a peer's is not shared", node: "taints: t:NoSchedule\nannotations: {" + capiTaints + ": 't:NoSchedule'}", want: "taints: t:NoSchedule", result: "t:NoSchedule"},
		{name: "taken later", node: "labels: a=1\ntaints: t:NoSchedule", had: "labels: a=1\ntaints: t:NoSchedule", want: "labels: a=1\ntaints: t:NoSchedule",
			options: Options{Take: []nodemeta.Key{labelKey("a"), taintKey("t")}}, result: "a=1 t:NoSchedule", claims: "label a taint t:NoSchedule"},
		{name: "shared", theirs: "labels: a=1", want: "labels: a=1", result: "a=1", claims: "label a"},
		{name: "ours changes", had: "labels: a=1\ntaints: t=1:NoSchedule", want: "labels: a=2\ntaints: t=2:NoSchedule", result: "a=2 t=2:NoSchedule", claims: "label a taint t:NoSchedule"},
		{name: "unclaimed", node: "labels: a=x", want: "labels: a=1,b=1", result: "a=x b=1", claims: "label b", left: "a Unclaimed"},
		{name: "forced", node: "labels: a=x", want: "labels: a=1", options: force, result: "a=1", claims: "label a"},
		{name: "held", theirs: "labels: a=1", had: "labels: a=1", want: "labels: a=2", options: force, result: "a=1", left: "a Held " + them},
		{name: "held by a peer", node: "labels: a=x\nannotations: {" + capiLabels + ": a}", want: "labels: a=1", options: force, result: "a=x", left: "a Held Cluster API"},
		{name: "removed", node: "labels: c", had: "labels: a,b", want: "labels: a", result: "a= c=", claims: "label a"},
		{name: "all removed", node: "labels: c\ntaints: f:NoSchedule", had: "labels: a," + role + "\nannotations: {n: x}\ntaints: t:NoSchedule", want: "{}", result: "c= f:NoSchedule"},
		{name: "still theirs", theirs: "taints: t:NoSchedule", had: "taints: t:NoSchedule", want: "{}", result: "t:NoSchedule"},
		{name: "one effect removed", had: "taints: t:NoSchedule,t:NoExecute", want: "taints: t:NoExecute", result: "t:NoExecute", claims: "taint t:NoExecute"},
		{name: "a removal is not ownership", node: "labels: a", want: "remove: {labels: a}", result: "a="},
		{name: "managed key stays", had: "labels: topology.kubernetes.io/zone=a\nannotations: {node.alpha.kubernetes.io/ttl: 0}", want: "{}", result: "@node.alpha.kubernetes.io/ttl=0 topology.kubernetes.io/zone=a"},

		{name: "startup is not put back", want: "startupTaints: s:NoSchedule"},
		{name: "becomes startup", had: "taints: s:NoSchedule", want: "startupTaints: s=2:NoSchedule", result: "s:NoSchedule"},
		{name: "initialize", want: "startupTaints: s:NoSchedule", options: Options{Initialize: true}, result: "s:NoSchedule"},
		{name: "initialize once", had: "{}", want: "startupTaints: s:NoSchedule", options: Options{Initialize: true}},

		{name: "adopted", node: "labels: tier=a\ntaints: t:NoSchedule", want: "labels: tier=b", options: adopt, result: "tier=b", claims: "label tier"},
		{name: "adopted once", node: "labels: tier=a", had: "{}", want: "labels: tier=b", options: adopt, result: "tier=a", left: "tier Unclaimed"},
		{name: "not adopted from another", theirs: "taints: t:NoSchedule", want: "{}", options: adopt, result: "t:NoSchedule"},
		{name: "prefixes", node: "labels: p.io/a=x,p.io/b,sub.p.io/c,kubernetes.io/os=linux", theirs: "labels: p.io/d", want: "labels: p.io/a=1",
			options: Options{Prefixes: []string{"p.io/", "kubernetes.io"}}, result: "kubernetes.io/os=linux p.io/a=1 p.io/d= sub.p.io/c=", claims: "label p.io/a"},

		{name: "overwritten", node: "labels: a=x,b=x,c", had: "{}", want: "labels: a=1,b=1", options: Options{Take: []nodemeta.Key{labelKey("a"), labelKey("c")}},
			result: "a=1 b=x c=", claims: "label a", left: "b Unclaimed"},
		{name: "not overwritten if held", theirs: "labels: a=x", want: "labels: a=1", options: Options{Take: []nodemeta.Key{labelKey("a")}}, result: "a=x", left: "a Held " + them},
		{name: "on hold", had: "labels: a=1,b=1\ntaints: t:NoSchedule", want: "labels: a=2,b=2,c=2", options: Options{Hold: []nodemeta.Key{taintKey("t"), labelKey("a"), labelKey("c")}},
			result: "a=1 b=2 t:NoSchedule", claims: "label a label b taint t:NoSchedule", left: "a OnHold; c OnHold; t OnHold"},

		{name: "gate lifted", node: "taints: gate:NoSchedule", want: "labels: " + role, options: gated, result: role + "=", claims: "label " + role},
		{name: "gate kept", node: "labels: a=x\ntaints: gate:NoSchedule", want: "labels: a=1", options: gated, result: "a=x gate:NoSchedule", left: "a Unclaimed"},
		{name: "gate is theirs", theirs: "taints: gate:NoSchedule", want: "{}", options: gated, result: "gate:NoSchedule", left: "gate Held " + them},

		{name: "as node", node: "taints: same:NoSchedule", want: "labels: a," + role + "\ntaints: same:NoSchedule,t:NoSchedule", options: Options{AsNode: true},
			result: "a= same:NoSchedule", claims: "label a", left: role + " NeedsPrivilege; t NeedsPrivilege"},
		{name: "as node keeps claims", had: "taints: t:NoSchedule", want: "labels: a", options: Options{AsNode: true},
			result: "a= t:NoSchedule", claims: "label a taint t:NoSchedule", left: "t NeedsPrivilege"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			node := syncedNode(t, tc.node, tc.theirs, tc.had)
			p := syncAs(t, node, tc.want, tc.options)
			check.Equal(t, content(node), tc.result)
			check.Equal(t, fmt.Sprint(Claims(node)[us]), "["+tc.claims+"]")
			check.Equal(t, conflicts(p), tc.left)
		})
	}
}

func TestForeignTaintsAreUntouched(t *testing.T) {
	added := metav1.Unix(1e9, 0)
	node := newNode(t, "taints: z:NoExecute,t=1:NoSchedule,a:NoSchedule")
	node.Spec.Taints[0].TimeAdded = &added
	p := syncAs(t, node, "taints: t=1:NoSchedule", Options{})
	check.Equal(t, strings.Contains(string(p.Patch()), `"spec"`), false)
	check.Equal(t, p.String(), "~ the record of ownership")

	syncAs(t, node, "taints: t=2:NoSchedule,b:NoSchedule", Options{Force: true})
	check.Equal(t, content(node), "z:NoExecute t=2:NoSchedule a:NoSchedule b:NoSchedule")
	check.Equal(t, node.Spec.Taints[0].TimeAdded, &added)
}

func TestContestWithPeerEnds(t *testing.T) {
	node, want := newNode(t, ""), "taints: t=ours:NoSchedule"
	syncAs(t, node, want, Options{})
	annotate(node, capiTaints, "t:NoSchedule")

	node.Spec.Taints[0].Value = "peer"
	check.Warnings(t, syncAs(t, node, want, Options{}).Warnings(), ContestedKey)
	check.Equal(t, content(node), "t=ours:NoSchedule")

	node.Spec.Taints[0].Value = "peer"
	check.Equal(t, conflicts(syncAs(t, node, want, Options{})), "t Contested Cluster API")
	check.Equal(t, content(node), "t=peer:NoSchedule")
}

func TestWhatWasThereIsKeptTrue(t *testing.T) {
	const want = "labels: a=1,b=1\ntaints: t=1:NoSchedule,u=1:NoSchedule"
	node := syncedNode(t, want, "", want)
	node.Labels["a"], node.Spec.Taints = "edited", check.Taints(t, "t=edited:NoSchedule")
	delete(node.Labels, "b")
	check.Equal(t, conflicts(syncAs(t, node, want, Options{})), "")
	check.Equal(t, content(node), "a=1 b=1 t=1:NoSchedule u=1:NoSchedule")

	// What we had to add again is ours.
	syncAs(t, node, "{}", Options{})
	check.Equal(t, content(node), "a=1 t=1:NoSchedule")
}

func TestTwoOwnersThatKeepAKeyDoNotFight(t *testing.T) {
	node := syncedNode(t, "labels: a=1", "", "labels: a=1")
	node.Labels["a"] = "2"
	syncAs(t, node, "labels: a=2", Options{Owner: them})
	check.Equal(t, conflicts(syncAs(t, node, "labels: a=1", Options{})), "a Held "+them)
}

func TestAdoptionIsReportedOnce(t *testing.T) {
	const want = "labels: a\ntaints: t:NoSchedule"
	node, o := newNode(t, want), Options{Take: []nodemeta.Key{taintKey("t")}}
	check.Equal(t, fmt.Sprint(syncAs(t, node, want, o).Adopted()), "[taint t=:NoSchedule]")
	check.Equal(t, syncAs(t, node, want+",u:NoSchedule", o).Adopted(), nil)
}

func TestFullAnnotations(t *testing.T) {
	const want = "labels: a," + role + "\nannotations: {n: x}\ntaints: t:NoSchedule"
	node := newNode(t, "")
	fill(node, 0)
	p := syncAs(t, node, want, Options{})
	check.Equal(t, content(node), role+"= t:NoSchedule")
	check.Equal(t, conflicts(p), "a NoRoom; n NoRoom")

	// Whatever the room, the write fits and the protected keys arrive.
	for free := range 170 {
		node = newNode(t, "")
		fill(node, free)
		p = syncAs(t, node, want, Options{})
		check.Contains(t, content(node), role, "t:NoSchedule")
		check.Equal(t, len(p.Conflicts())+len(Claims(node)[us]), 4)
	}
	check.Equal(t, conflicts(p), "")

	fill(node, 0)
	p = syncAs(t, node, "annotations: {n: "+strings.Repeat("x", 200)+"}", Options{})
	check.Equal(t, content(node)+"; "+conflicts(p), "@n=x; n NoRoom")
}

func TestNewPlanRefuses(t *testing.T) {
	node, want := newNode(t, ""), check.Merged(t, "taints: gate:NoSchedule")
	for says, o := range map[string]Options{
		`Owner ""`:           {},
		"at most 222":        {Owner: strings.Repeat("a", 223)},
		"also the gate":      {Owner: us, Gate: gateTaint},
		"cannot change tain": {Owner: us, AsNode: true, Initialize: true},
		"drop Gate":          {Owner: us, AsNode: true, Gate: corev1.Taint{Key: "g", Effect: "NoSchedule"}},
		"Take[0]":            {Owner: us, Take: []nodemeta.Key{{}}},
		"Adopt[0]":           {Owner: us, Adopt: []nodemeta.Key{{Kind: nodemeta.Taint, Name: "a"}}},
		"Prefixes[0]":        {Owner: us, Prefixes: []string{""}},
	} {
		_, err := NewPlan(node, want, o)
		check.Error(t, err, says)
	}
	o := Options{Owner: us}
	_, err := NewPlan(nil, want, o)
	check.Error(t, err, "nil")
	_, err = NewPlan(&corev1.Node{}, want, o)
	check.Error(t, err, "resourceVersion")
	_, err = NewPlan(node, &nodemeta.Merged{}, o)
	check.Error(t, err, "nil or zero")
	_, err = NewPlan(node, check.Merged(t, "annotations: {"+capiLabels+": a}"), o)
	check.Error(t, err, "a.yaml:1", "another controller")
	_, err = NewPlan(node, check.Merged(t, "labels: "+claimKey(them, taintKey("t")).Name), o)
	check.Error(t, err, "a.yaml:1", "record of ownership")
}

func TestRelease(t *testing.T) {
	node := newNode(t, "")
	syncAs(t, node, "labels: a\ntaints: t:NoSchedule", Options{})
	p, err := Release(node, us)
	check.NoError(t, err)
	check.Equal(t, patched(t, node, p.Patch()), newNode(t, "labels: a\ntaints: t:NoSchedule"))
	p, err = Release(p.Node(), us)
	check.NoError(t, err)
	check.Equal(t, p.Patch() == nil, true)
	check.Equal(t, []bool{HasSynced(node, us), HasSynced(p.Node(), us), HasSynced(nil, us)}, []bool{true, false, false})
	_, err = Release(node, "")
	check.Error(t, err, "Owner")
}

func TestPlanPrints(t *testing.T) {
	node := newNode(t, "")
	syncAs(t, node, "labels: held=1", Options{Owner: them})
	syncAs(t, node, "labels: a=1,old,kubernetes.io/os=linux", Options{})
	p := syncAs(t, node, "labels: a=2,held=2\ntaints: t:NoExecute", Options{})
	check.Equal(t, p.String(), `~ label a=2, was "1"
- label old=
+ taint t=:NoExecute (may evict pods)
! label held: it is held by them.example.com; agree on one value, or drop the key on one side
? label kubernetes.io/os is no longer wanted, but stays, because Kubernetes or another controller depends on it; delete it by hand if you are sure`)
	check.Equal(t, p.Changes()[2].Impact(), nodemeta.MayEvict)
	p.Changes()[0].To.Value = "a copy"
	check.Equal(t, p.Node().Labels["a"], "2")

	check.Contains(t, syncAs(t, newNode(t, ""), "startupTaints: s:NoExecute", Options{Initialize: true}).String(), "may evict")
	for reason, says := range map[Reason]string{
		Unclaimed: "force the sync", Unverified: "release its claims", NeedsPrivilege: "controller", NoRoom: "full", Unrecorded: "it is set",
		OnHold: "on hold", NewerRecord: "upgrade", Contested: "twice",
	} {
		check.Contains(t, Conflict{Key: labelKey("a"), Reason: reason}.String(), "label a: ", says)
	}
	var none *Plan
	check.Equal(t, fmt.Sprint(none, none.Changes(), none.Patch() == nil, none.Node() == nil), "no changes [] true true")
}

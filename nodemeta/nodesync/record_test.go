package nodesync

import (
	"errors"
	"fmt"
	"maps"
	"testing"
	"unicode/utf8"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

// The golden Node is format version 2. Every release must write it so, and read it.
func TestFormatVersion2(t *testing.T) {
	const want = "labels: a,found," + role + "\nannotations: {b: x}\ntaints: found:NoSchedule,k=1:NoSchedule,k:NoExecute"
	node := syncedNode(t, "labels: found\ntaints: found:NoSchedule", "", want)
	annotate(node, capiTaints, "k:NoSchedule")
	node.Spec.Taints[2].Value = "peer"
	syncAs(t, node, want, Options{})
	stored := readNode(t, "testdata/node-v2.json")
	check.Equal(t, stored, node)
	syncAs(t, stored, "{}", Options{})
	check.Equal(t, content(stored), "found= found:NoSchedule")
}

func TestANewerReleaseIsLeftAlone(t *testing.T) {
	node := syncedNode(t, "", "", "taints: t:NoSchedule")
	node.Labels[ourSeal] = "digest.v3"
	p := syncAs(t, node, "labels: a", Options{})
	check.Equal(t, conflicts(p), ourRecord+" NewerRecord")
	check.Equal(t, p.Patch() == nil, true)
	_, err := Release(node, us)
	check.Error(t, err, "newer release")

	// Its claims still count for other owners.
	syncAs(t, node, "remove: {taints: t}", Options{Owner: them, Take: []nodemeta.Key{taintKey("t")}})
	check.Equal(t, content(node), "t:NoSchedule")

	// With a kubelet's credentials there is no seal.
	node = newNode(t, "")
	annotate(node, ourRecord, `{"labels":{"a":1},"v":3}`)
	check.Equal(t, conflicts(syncAs(t, node, "labels: a", Options{AsNode: true})), ourRecord+" NewerRecord")
}

func TestDamagedRecordIsReplaced(t *testing.T) {
	for _, text := range []string{"a,b", "null", `{"labels":["a"]}`, `{"v":1,"labels":"a"}`, `{"v":1,"labels":["a","b\""]}`, `{"v":1,"labels":["a"],"taints":["t"]}`,
		`{"v":2,"kept":["taint a=b"]}`} {
		node := newNode(t, "labels: a")
		annotate(node, ourRecord, text)
		check.Equal(t, Claims(node), nil)
		check.Warnings(t, syncAs(t, node, "labels: b", Options{}).Warnings(), DamagedRecord)
		check.Equal(t, content(node)+" "+node.Annotations[ourRecord], `a= b= {"v":2,"labels":["b"]}`)
	}
}

var peerSamples = []struct{ annotation, text, want string }{
	{capiLabels, "b,a", "Cluster API:[label a label b]"},
	{capiLabels, "", "Cluster API:[]"},
	{"cluster.x-k8s.io/annotations-from-machine", "a, not a key", "Cluster API:[annotation a]"},
	{capiTaints, "a:NoSchedule", "Cluster API:[taint a:NoSchedule]"},
	{"node.machine.sapcloud.io/last-applied-anno-labels-taints",
		`{"metadata":{"creationTimestamp":null,"labels":{"a":"1"},"annotations":{"b":""}},"spec":{"podCIDR":"","taints":[{"key":"c","effect":"NoExecute"}]}}`,
		"Gardener:[label a annotation b taint c:NoExecute]"},
	{"node.gke.io/last-applied-node-labels", "cloud.google.com/gke-spot=true,a=", "GKE:[label a label cloud.google.com/gke-spot]"},
	{"node.gke.io/last-applied-node-taints", "nvidia.com/gpu=present:NoSchedule", "GKE:[taint nvidia.com/gpu:NoSchedule]"},
	{"node.gke.io/last-applied-node-taints", "", "GKE:[]"},
	{"cluster.x-k8s.io/machine", "m-1", "Cluster API:[annotation cluster.x-k8s.io/machine]"},
	{"x.nfd.node.kubernetes.io/feature-labels", "a", "Node Feature Discovery (x):[label feature.node.kubernetes.io/a]"},
	{"x.y.nfd.node.kubernetes.io/feature-annotations", "x.io/a", "Node Feature Discovery (x.y):[annotation x.io/a]"},
	{"xnfd.node.kubernetes.io/feature-labels", "a", ""},
	{"x.talos.dev/owned-labels", `["a"]`, ""},
	{"talos.dev/owned-labels", `["a"]`, "Talos:[label a]"},
	{"talos.dev/owned-annotations", `["a"]`, "Talos:[annotation a]"},
	{"talos.dev/owned-taints", `["a"]`, "Talos:[taint a:NoExecute taint a:NoSchedule taint a:PreferNoSchedule]"},
	{"nfd.node.kubernetes.io/feature-labels", "cpu.avx,x.io/a", "Node Feature Discovery:[label feature.node.kubernetes.io/cpu.avx label x.io/a]"},
	{"nfd.node.kubernetes.io/feature-annotations", "a", "Node Feature Discovery:[annotation feature.node.kubernetes.io/a]"},
	{"nfd.node.kubernetes.io/taints", "a=1:NoExecute", "Node Feature Discovery:[taint a:NoExecute]"},
}

func TestPeerClaims(t *testing.T) {
	for _, tc := range peerSamples {
		node := newNode(t, "")
		annotate(node, tc.annotation, tc.text)
		check.Equal(t, fmt.Sprint(Claims(node)), "map["+tc.want+"]")
	}
	check.Equal(t, Claims(nil), nil)
}

func TestMalformedPeerRecordBlocksNothing(t *testing.T) {
	node := newNode(t, `{labels: a=x, annotations: {talos.dev/owned-labels: '["a"'}}`)
	p := syncAs(t, node, "labels: a=1", Options{Force: true})
	check.Equal(t, content(node), "a=1")
	check.Warnings(t, p.Warnings(), DamagedRecord)
}

// FuzzRecords puts any text in every record. Nothing protected may go for it.
func FuzzRecords(f *testing.F) {
	for _, tc := range peerSamples {
		f.Add(tc.text)
	}
	f.Add(`{"v":1,"labels":["a","` + role + `"],"annotations":["` + capiLabels + `"],"taints":["q:NoSchedule"],"contested":{"taints":["q:NoSchedule"]}}`)
	f.Add(`{"v":2,"labels":["b"],"kept":["label a=x","label ` + role + `=x"]}`)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := parseRecord(text)
		if errors.Is(err, errNewerRecord) || len(text) > 10_000 || !utf8.ValidString(text) {
			return
		}
		again, err := parseRecord(r.String())
		check.NoError(t, err)
		check.Equal(t, again.set, r.set)
		check.Equal(t, maps.Equal(again.ordinaryClaims(), r.ordinaryClaims()), true)

		node := newNode(t, "labels: a,"+role+"\ntaints: q:NoSchedule")
		for _, key := range []string{ourRecord, them + "/owned-node-metadata"} {
			annotate(node, key, text)
		}
		for _, peer := range peerRecords {
			annotate(node, peer.annotation, text)
		}
		syncAs(t, node, "taints: new:NoSchedule", Options{})
		check.Contains(t, content(node), role, "q:NoSchedule new:NoSchedule")
		check.Equal(t, len(node.Annotations), 2+len(peerRecords))
	})
}

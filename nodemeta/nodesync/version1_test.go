package nodesync

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

// storedNode is a Node as a release left it after a sync in its model test, with that sync's
// sources and options.
type storedNode struct {
	Node    *corev1.Node
	Sources []string
	Options Options
	// Claims, if set, is what that release's own Claims said of each owner.
	Claims map[string][]string
	// Free, if set, is the room that a large annotation, not stored, left on the Node.
	Free *int
}

func TestVersion1MovesInOneWrite(t *testing.T) {
	for _, path := range []string{"testdata/settled-v1.jsonl", "testdata/settled-v1-04f5c33.jsonl"} {
		data, err := os.ReadFile(path)
		check.NoError(t, err)
		lines := slices.Collect(strings.Lines(string(data)))
		check.Equal(t, len(lines) >= 40, true)
		for i, line := range lines {
			t.Run(fmt.Sprint(path, ":", i+1), func(t *testing.T) {
				var stored storedNode
				check.NoError(t, json.Unmarshal([]byte(line), &stored))
				stored.checkMove(t)
			})
		}
	}
}

func (s storedNode) checkMove(t *testing.T) {
	if s.Free != nil {
		fill(s.Node, *s.Free)
	}
	for owner, had := range s.Claims {
		check.Equal(t, fmt.Sprint(Claims(s.Node)[owner]), fmt.Sprint(had))
	}
	had := Claims(s.Node)[s.Options.Owner]
	// This also checks that the next plan writes nothing.
	p := carryOut(t, s.Node, check.Merged(t, s.Sources...), s.Options)
	for _, c := range p.Changes() {
		// Protected claims no longer take room in a full record, so an entry that waited for that can arrive.
		if s.Free == nil || c.From != nil && c.Key != nodemeta.TaintKey(s.Options.Gate) {
			t.Errorf("the move changes an entry: %s", c)
		}
	}
	for _, k := range had {
		if !contains(Claims(s.Node)[s.Options.Owner], k) {
			t.Errorf("%s is no longer claimed", k)
		}
	}
	check.Equal(t, strings.HasSuffix(s.Node.Labels[sealKey(s.Options.Owner).Name], ".v2"), !s.Options.AsNode)
}

func readNode(t *testing.T, path string) *corev1.Node {
	t.Helper()
	data, err := os.ReadFile(path)
	check.NoError(t, err)
	node := &corev1.Node{}
	check.NoError(t, json.Unmarshal(data, node))
	return node
}

const version1Sources = "labels: a," + role + "\nannotations: {b: x}\ntaints: k=2:NoSchedule,k:NoExecute"

func TestVersion1KeepsItsContestAndItsClaims(t *testing.T) {
	node := readNode(t, "testdata/node-v1.json")
	check.Equal(t, syncAs(t, node, version1Sources, Options{}).String(), "~ the record of ownership")
	node.Spec.Taints[1].Value = "peer"
	check.Equal(t, conflicts(syncAs(t, node, version1Sources, Options{})), "k Contested Cluster API")
	syncAs(t, node, "{}", Options{})
	check.Equal(t, content(node), "foreign=")
}

// A kubelet may get at the record before the Node has moved.
func TestVersion1WithoutItsRecord(t *testing.T) {
	for _, text := range []string{`{"v":1}`, `{"v":2}`, `{"v":3}`, "{"} {
		t.Run("the sources tell what was set, under "+text, func(t *testing.T) {
			node := readNode(t, "testdata/node-v1.json")
			annotate(node, ourRecord, text)
			syncAs(t, node, version1Sources, Options{})
			syncAs(t, node, "{}", Options{})
			check.Equal(t, content(node), "@b=x a= foreign=")
		})
	}
	t.Run("otherwise the alarm lasts as long as the key", func(t *testing.T) {
		const want = "taints: k=2:NoSchedule,k:NoExecute"
		node := readNode(t, "testdata/node-v1.json")
		delete(node.Annotations, ourRecord)
		check.Warnings(t, syncAs(t, node, want, Options{}).Warnings(), DamagedRecord, BrokenSeal)
		for range 2 {
			delete(node.Annotations, ourRecord)
			p := syncAs(t, node, want, Options{})
			check.Equal(t, conflicts(p), role+" LostClaim")
			check.Contains(t, p.String(), claimKey(us, labelKey(role)).Name)
		}
		delete(node.Labels, role)
		check.Equal(t, conflicts(syncAs(t, node, want, Options{})), "")
		check.Equal(t, conflicts(syncAs(t, node, "{}", Options{})), "k LostClaim; k LostClaim")
		delete(node.Annotations, capiTaints)
		syncAs(t, node, "remove: {taints: k}", Options{Take: []nodemeta.Key{taintKey("k"), {Kind: nodemeta.Taint, Name: "k", Effect: "NoExecute"}}})
		check.Equal(t, len(node.Spec.Taints), 0)
	})
}

func TestAnotherOwnerInVersion1(t *testing.T) {
	const shared = "taints: k:NoExecute"
	o := Options{Owner: them}
	node := readNode(t, "testdata/node-v1.json")
	syncAs(t, node, shared, o)
	record := node.Annotations[ourRecord]

	// Deleting that owner's record must not free the taint that it shares.
	delete(node.Annotations, ourRecord)
	check.Equal(t, conflicts(syncAs(t, node, "{}", o)), "k Unverified "+us)
	annotate(node, ourRecord, record)
	check.Warnings(t, syncAs(t, node, "{}", o).Warnings(), HeldKey)
	check.Contains(t, content(node), "k:NoExecute")
}

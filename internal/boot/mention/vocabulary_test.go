package mention

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/text"
)

// sample has terms of every kind. Some overlap, share their word, or are as short as can be.
var sample = slices.Concat(
	Terms(Certain, "node-label", "--node_label", "node-taint", "register-with-taint", "registerWithTaints", "nodeLabels"),
	Terms(Possible, "%2Dlabel", "taints%3A", "%1F%8B"),
	Terms(Hint, "kubelet", "kind.x-k8s.io", "KubeNodeConfig", "k3s", "rke2"),
	[]Term{
		{Word: "taints", Weight: Certain, Key: true, With: "nodeRegistration"},
		{Word: "taints", Weight: Possible, Key: true, With: "KubeNodeConfig"},
		{Word: "--labels", Weight: Certain, With: "k3s"},
	},
)

// FuzzSearch holds the search, which skips most bytes, to one that looks at each.
func FuzzSearch(f *testing.F) {
	for pad := range stride {
		f.Add(strings.Repeat(" ", pad) + "--node-labels taints: k3s rke2 nodeRegistration kubelet --Node-Label")
	}
	f.Add("taints: NodeRegistration")
	vocabulary := NewVocabulary(slices.Concat(sample, sample))
	f.Fuzz(func(t *testing.T, s string) {
		got, want := map[hit]bool{}, map[hit]bool{}
		for h := range vocabulary.hits(s, query{least: Hint}) {
			h.meant = "" // It is only for messages.
			got[h] = true
		}
		for i := range len(s) {
			for _, term := range sample {
				if end, ok := term.match(s, i); ok && term.isWith(s) {
					want[hit{start: i, end: end, weight: term.Weight, key: term.Key}] = true
				}
			}
		}
		if !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestAVocabularyDropsNoTermInSilence(t *testing.T) {
	var many []Term
	for i := range maxLongTerms + 1 {
		many = append(many, Terms(Hint, fmt.Sprint("launcher", i))...)
	}
	for name, terms := range map[string][]Term{"too many": many, "too short": Terms(Certain, "taint")} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("the terms were accepted")
				}
			}()
			NewVocabulary(terms)
		})
	}
}

func TestAMentionIsOpenInAPartThatLacksTheWordItCountsWith(t *testing.T) {
	ledger := NewLedger(NewVocabulary(sample), &limit.Meter{})
	with, without := text.File("a", "k3s --labels"), text.File("b", "k4s --labels")
	ledger.Enter(with)
	ledger.Enter(without)
	if !ledger.HasOpen(with.From(4)) || ledger.HasOpen(without.From(4)) {
		t.Error("the word must be open in the first file, and only there")
	}
}

package nodesync

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/nodemeta"
)

func (o *Options) checkTakeOver() error {
	name, instance, _ := strings.Cut(o.TakeOverFrom, " (")
	isPeer := func(r peerRecord) bool {
		return r.peer == name && (instance == "" || name == nfd && strings.HasSuffix(instance, ")"))
	}
	switch {
	case o.TakeOverFrom == "":
		return nil
	case !slices.ContainsFunc(peerRecords, isPeer):
		return fmt.Errorf("options: TakeOverFrom %q is no peer that keeps a record; write %q, %q, %q, %q or %q, or call Handover for another Owner",
			o.TakeOverFrom, clusterAPI, gardener, gke, talos, nfd)
	case o.AsNode:
		return errors.New("options: a kubelet's credentials cannot claim a peer's taints; drop TakeOverFrom, or sync with other credentials and without AsNode")
	}
	return nil
}

// inheritance is what a peer that has stopped leaves on a Node.
type inheritance struct {
	// records are the annotations that are to go, and keys are what they list.
	records, keys []nodemeta.Key
}

// readInheritance passes over a record that cannot be read, so that it stays and is warned of.
func readInheritance(node *corev1.Node, peer string) inheritance {
	var in inheritance
	if peer == "" {
		return in
	}
	for name, value := range node.Annotations {
		r, isRecord := findPeerRecord(name)
		if !isRecord || r.peer != peer {
			continue
		}
		if found, err := r.read(r.kind, value); err == nil {
			in.records = append(in.records, nodemeta.Key{Kind: nodemeta.Annotation, Name: name})
			in.keys = append(in.keys, wholeKeys(found)...)
		}
	}
	return in
}

// without returns the Node as it is once the records are gone. It shares all else with node.
func (in inheritance) without(node *corev1.Node) *corev1.Node {
	if len(in.records) == 0 {
		return node
	}
	rest := *node
	rest.Annotations = maps.Clone(node.Annotations)
	for _, k := range in.records {
		delete(rest.Annotations, k.Name)
	}
	return &rest
}

// inherit plans to delete the peer's records, and claims the keys that they list.
func (p *planner) inherit(in inheritance, want *nodemeta.Merged) {
	if len(in.records) == 0 {
		return
	}
	for _, k := range sortKeys(in.records) {
		p.store(p.view, k, "")
	}
	inPlace := map[nodemeta.Key]bool{}
	for e := range want.All() {
		inPlace[e.Key] = p.view.holds(&e)
	}
	p.ours = maps.Clone(p.ours)
	for _, k := range in.keys {
		_, isClaimed := p.ours[k]
		switch {
		case !p.view.has(k) || p.ours[k].owns():
		case !Protected(k), p.isFirst && inPlace[k]:
			p.ours[k] = claimOn(k, basisSet, p.view.value(k))
		case !isClaimed && !managed(k):
			p.ours[k] = claimOn(k, basisUnsure, p.view.value(k))
		}
	}
}

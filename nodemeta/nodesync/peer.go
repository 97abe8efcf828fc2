package nodesync

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/flagtext"
	"github.com/nodemark/nodemark/nodemeta"
)

const (
	clusterAPI = "Cluster API"
	gardener   = "Gardener"
	talos      = "Talos"
	nfd        = "Node Feature Discovery"
)

// peerRecord is an annotation in which another controller lists what it set.
type peerRecord struct {
	peer, annotation string
	kind             nodemeta.Kind
	read             func(kind nodemeta.Kind, text string) ([]nodemeta.Key, error)
}

var peerRecords = []peerRecord{
	{clusterAPI, "cluster.x-k8s.io/labels-from-machine", nodemeta.Label, readCommaList},
	{clusterAPI, "cluster.x-k8s.io/annotations-from-machine", nodemeta.Annotation, readCommaList},
	{clusterAPI, "cluster.x-k8s.io/taints-from-machine", nodemeta.Taint, readCommaList},
	{gardener, "node.machine.sapcloud.io/last-applied-anno-labels-taints", 0, readGardener},
	{talos, "talos.dev/owned-labels", nodemeta.Label, readTalos},
	{talos, "talos.dev/owned-annotations", nodemeta.Annotation, readTalos},
	{talos, "talos.dev/owned-taints", nodemeta.Taint, readTalos},
	{nfd, "nfd.node.kubernetes.io/feature-labels", nodemeta.Label, readFeatureList},
	{nfd, "nfd.node.kubernetes.io/feature-annotations", nodemeta.Annotation, readFeatureList},
	{nfd, "nfd.node.kubernetes.io/taints", nodemeta.Taint, readCommaList},
}

func isPeerRecord(annotation string) bool {
	return slices.ContainsFunc(peerRecords, func(r peerRecord) bool { return r.annotation == annotation })
}

// checkNoPeerRecord refuses to write what we only ever read.
func checkNoPeerRecord(want *nodemeta.Merged) error {
	var errs []error
	for e := range want.All() {
		if e.Key.Kind == nodemeta.Annotation && isPeerRecord(e.Key.Name) {
			errs = append(errs, e.Forbid("another controller keeps its record of ownership under this key; leave it out"))
		}
	}
	return errors.Join(errs...)
}

// peerClaims returns the sorted claims of each peer, and a warning for each
// record that could not be read.
func peerClaims(node *corev1.Node) (map[string][]nodemeta.Key, []nodemeta.Warning) {
	claims := map[string][]nodemeta.Key{}
	var warnings []nodemeta.Warning
	for _, r := range peerRecords {
		text, ok := node.Annotations[r.annotation]
		if !ok {
			continue
		}
		found, err := r.read(r.kind, text)
		if err != nil {
			warnings = append(warnings, nodemeta.Warning{Code: DamagedRecord,
				Message: fmt.Sprintf("the annotation %s of %s cannot be read (%.200v), so it claims nothing", r.annotation, r.peer, err)})
			continue
		}
		all := claims[r.peer]
		for _, k := range found {
			switch {
			case !isKeyText(k.Name):
			case k.Kind == nodemeta.Taint && k.Effect == "":
				for _, k.Effect = range []corev1.TaintEffect{corev1.TaintEffectNoExecute, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule} {
					all = append(all, k)
				}
			default:
				all = append(all, k)
			}
		}
		claims[r.peer] = sortKeys(all)
	}
	return claims, warnings
}

func readCommaList(kind nodemeta.Kind, text string) ([]nodemeta.Key, error) {
	return appendKeys(nil, kind, slices.Collect(flagtext.Items(text))), nil
}

func readFeatureList(kind nodemeta.Kind, text string) ([]nodemeta.Key, error) {
	found, err := readCommaList(kind, text)
	for i, k := range found {
		if !strings.Contains(k.Name, "/") {
			found[i].Name = "feature.node.kubernetes.io/" + k.Name
		}
	}
	return found, err
}

func readTalos(kind nodemeta.Kind, text string) ([]nodemeta.Key, error) {
	var names []string
	err := json.Unmarshal([]byte(text), &names)
	return appendKeys(nil, kind, names), err
}

func readGardener(_ nodemeta.Kind, text string) ([]nodemeta.Key, error) {
	var applied struct {
		Metadata struct{ Labels, Annotations map[string]json.RawMessage }
		Spec     struct{ Taints []corev1.Taint }
	}
	err := json.Unmarshal([]byte(text), &applied)
	found := appendKeys(nil, nodemeta.Label, slices.Collect(maps.Keys(applied.Metadata.Labels)))
	found = appendKeys(found, nodemeta.Annotation, slices.Collect(maps.Keys(applied.Metadata.Annotations)))
	for _, t := range applied.Spec.Taints {
		found = append(found, nodemeta.TaintKey(t))
	}
	return found, err
}

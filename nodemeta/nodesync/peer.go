package nodesync

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// The names of the peers. An instance's or a manager's own name follows the last two.
const (
	clusterAPI   = "Cluster API"
	gardener     = "Gardener"
	gke          = "GKE"
	talos        = "Talos"
	nfd          = "Node Feature Discovery"
	fieldManager = "field manager"
)

// releaseSteps says how to make each peer give up a key.
var releaseSteps = map[string]string{
	clusterAPI:   "remove it from the Machine or its template, unless it is one of Cluster API's own annotations",
	gardener:     "remove it from the worker pool",
	gke:          "remove it from the node pool",
	talos:        "remove it from the machine configuration",
	nfd:          "remove it from the rule or feature source that sets it",
	fieldManager: "have that manager apply the Node without it",
}

// howToRelease returns a clause for each kind of peer among the holders.
func howToRelease(holders []string) string {
	var clauses []string
	for _, peer := range slices.Sorted(maps.Keys(releaseSteps)) {
		if i := slices.IndexFunc(holders, func(h string) bool { return strings.HasPrefix(h, peer) }); i >= 0 {
			clauses = append(clauses, fmt.Sprintf("to release it from %s, %s", holders[i], releaseSteps[peer]))
		}
	}
	return strings.Join(clauses, "; ")
}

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
	{gke, "node.gke.io/last-applied-node-labels", nodemeta.Label, readCommaList},
	{gke, "node.gke.io/last-applied-node-taints", nodemeta.Taint, readCommaList},
	{talos, "talos.dev/owned-labels", nodemeta.Label, readTalos},
	{talos, "talos.dev/owned-annotations", nodemeta.Annotation, readTalos},
	{talos, "talos.dev/owned-taints", nodemeta.Taint, readTalos},
	{nfd, "nfd.node.kubernetes.io/feature-labels", nodemeta.Label, readFeatureList},
	{nfd, "nfd.node.kubernetes.io/feature-annotations", nodemeta.Annotation, readFeatureList},
	{nfd, "nfd.node.kubernetes.io/taints", nodemeta.Taint, readCommaList},
}

// clusterAPIAnnotations are set by Cluster API, which lists them in no record.
var clusterAPIAnnotations = []string{
	"cluster.x-k8s.io/cluster-name", "cluster.x-k8s.io/cluster-namespace", "cluster.x-k8s.io/machine",
	"cluster.x-k8s.io/owner-kind", "cluster.x-k8s.io/owner-name",
}

// findPeerRecord says how to read the annotation, if it is a peer's record.
func findPeerRecord(annotation string) (peerRecord, bool) {
	for _, r := range peerRecords {
		switch instance, ok := strings.CutSuffix(annotation, r.annotation); {
		case ok && instance == "":
			return r, true
		case ok && r.peer == nfd && strings.HasSuffix(instance, "."):
			// Started with -instance=x, it puts "x." before its annotations' names.
			r.peer += " (" + strings.TrimSuffix(instance, ".") + ")"
			return r, true
		}
	}
	return peerRecord{}, false
}

func isPeerRecord(annotation string) bool {
	_, ok := findPeerRecord(annotation)
	return ok
}

// checkNoRecord refuses a source that sets a peer's record or an owner's claim.
func checkNoRecord(want *nodemeta.Merged) error {
	var errs []error
	for e := range want.All() {
		if e.Key.Kind == nodemeta.Annotation && isPeerRecord(e.Key.Name) || e.Key.Kind == nodemeta.Label && claimOwner(e.Key.Name) != "" {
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
	add := func(peer, where string, found []nodemeta.Key, err error) {
		if err != nil {
			cause := fmt.Sprintf("the %s of %s cannot be read (%.200v), so it claims nothing", where, peer, err)
			warnings = append(warnings, edge.Warning(finding.Warn(finding.DamagedRecord, text.Place{}, cause, "let its controller write it again")))
			return
		}
		claims[peer] = append(claims[peer], wholeKeys(found)...)
	}
	for _, name := range slices.Sorted(maps.Keys(node.Annotations)) {
		if r, ok := findPeerRecord(name); ok {
			found, err := r.read(r.kind, node.Annotations[name])
			add(r.peer, "annotation "+name, found, err)
		} else if slices.Contains(clusterAPIAnnotations, name) {
			claims[clusterAPI] = append(claims[clusterAPI], nodemeta.Key{Kind: nodemeta.Annotation, Name: name})
		}
	}
	for _, entry := range node.ManagedFields {
		// An Update entry only says who wrote last, and every write makes one.
		if entry.Operation != metav1.ManagedFieldsOperationApply || entry.FieldsV1 == nil {
			continue
		}
		if found, err := readApplied(entry.FieldsV1); len(found) > 0 || err != nil {
			add(fmt.Sprintf("%s %q", fieldManager, entry.Manager), "entry in managedFields", found, err)
		}
	}
	for peer, found := range claims {
		claims[peer] = sortKeys(found)
	}
	return claims, warnings
}

// wholeKeys drops what cannot be a key, and replaces a taint that has no effect,
// as Talos lists them, by one key for each effect.
func wholeKeys(found []nodemeta.Key) []nodemeta.Key {
	var all []nodemeta.Key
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
	return all
}

// readApplied returns the labels and annotations of a managedFields entry. Taints
// are one atomic list there, so an entry says nothing about any one of them.
func readApplied(fields *metav1.FieldsV1) ([]nodemeta.Key, error) {
	var applied struct {
		Metadata struct {
			Labels      map[string]json.RawMessage `json:"f:labels"`
			Annotations map[string]json.RawMessage `json:"f:annotations"`
		} `json:"f:metadata"`
	}
	data, err := fields.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(data, &applied)
	}
	var found []nodemeta.Key
	for kind, set := range map[nodemeta.Kind]map[string]json.RawMessage{nodemeta.Label: applied.Metadata.Labels, nodemeta.Annotation: applied.Metadata.Annotations} {
		for field := range set {
			if name, ok := strings.CutPrefix(field, "f:"); ok {
				found = append(found, nodemeta.Key{Kind: kind, Name: name})
			}
		}
	}
	return found, err
}

// readCommaList reads keys between commas. GKE also lists each label's value.
func readCommaList(kind nodemeta.Kind, text string) ([]nodemeta.Key, error) {
	items := strings.Split(text, ",")
	for i, item := range items {
		if kind == nodemeta.Label {
			item, _, _ = strings.Cut(item, "=")
		}
		items[i] = strings.TrimSpace(item)
	}
	return appendKeys(nil, kind, slices.DeleteFunc(items, func(item string) bool { return item == "" })), nil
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

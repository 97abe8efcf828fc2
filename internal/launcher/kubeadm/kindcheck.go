package kubeadm

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// The fields of a cluster and of a node in kind's present API, which it reads strictly.
var (
	kindClusterFields = strings.Fields(`kind apiVersion name nodes networking featureGates runtimeConfig kubeadmConfigPatches
		kubeadmConfigPatchesJSON6902 containerdConfigPatches containerdConfigPatchesJSON6902`)
	kindNodeFields = strings.Fields(`role image labels extraMounts extraPortMappings kubeadmConfigPatches kubeadmConfigPatchesJSON6902`)
)

// checkKindConfig reports what keeps kind from making any Node of a config.
func (f *File) checkKindConfig(root *yaml.Node) {
	if field(root, "apiVersion") != "kind.x-k8s.io/v1alpha4" {
		return
	}
	if key := document.RepeatedKey(root); key != nil {
		f.refuseKind(key, fmt.Sprintf("the key %.80q is there twice", key.Value), "keep one")
	}
	f.checkKindFields(root, "a cluster", kindClusterFields)
	entries := document.Items(document.Get(root, "nodes"))
	mayHaveControlPlane := len(entries) == 0 || len(f.doc.Holes) > 0
	for _, entry := range entries {
		f.checkKindFields(entry, "a node", kindNodeFields)
		role := field(entry, "role")
		mayHaveControlPlane = mayHaveControlPlane || role != "worker"
		if !slices.Contains([]string{"", "control-plane", "worker"}, role) && !placeholder.In(role) {
			f.refuseKind(document.Get(entry, "role"), fmt.Sprintf("there is no role %.80q", role), "write control-plane or worker")
		}
	}
	if !mayHaveControlPlane {
		f.refuseKind(entries[0], "no node is a control plane", "add one")
	}
}

func (f *File) checkKindFields(owner *yaml.Node, what string, known []string) {
	isNested := func(p document.Pair) bool { return !document.IsScalar(p.Value) }
	for _, p := range document.Pairs(owner) {
		switch name := p.Key.Value; {
		case placeholder.In(name):
		case !slices.Contains(known, name):
			f.refuseKind(p.Key, fmt.Sprintf("%s has no field %.80q", what, name), "put labels in a node's labels, and taints in its "+patchesField)
		case document.IsNull(p.Value) || placeholder.In(p.Value.Value):
		case name == labelsField && (!document.IsMapping(p.Value) || slices.ContainsFunc(document.Pairs(p.Value), isNested)):
			f.refuseKind(p.Key, "labels is not a map of plain values", "write each as key: value")
		case name == patchesField && !document.IsSequence(p.Value):
			f.refuseKind(p.Key, patchesField+" is not a list", `start each patch with "- |"`)
		}
	}
}

func (f *File) refuseKind(at *yaml.Node, cause, remedy string) {
	f.Findings.Add(finding.Fault(f.doc.Place(at), "kind refuses this config, since "+cause, remedy))
}

// checkUntainting returns a fault if kind cannot take the default taints off the only node of
// a cluster, because that lacks one. kind then deletes the cluster.
func (r *Registration) checkUntainting(taints []nodemeta.Key, v version.Minor) []finding.Finding {
	for _, e := range r.takenOffByKind(v) {
		if !slices.ContainsFunc(taints, func(k nodemeta.Key) bool { return k.Name == e.Key.Name || placeholder.In(k.Name) }) {
			cause := "kind removes the taint " + e.Key.Name + " from the only node of a cluster, and fails since this node lacks it"
			return []finding.Finding{finding.Fault(r.Place, cause, "list it among the node's taints, or leave those unset")}
		}
	}
	return nil
}

package controller

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
	"github.com/nodemark/nodemark/examples/capi/internal/rendering"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodecontroller"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

// kubeadmSpecs says where each kind has its kubeadm configuration.
var kubeadmSpecs = map[schema.GroupKind][]string{
	{Group: bootstrapv1.GroupVersion.Group, Kind: "KubeadmConfig"}:          {"spec"},
	{Group: bootstrapv1.GroupVersion.Group, Kind: "KubeadmConfigTemplate"}:  {"spec", "template", "spec"},
	{Group: controlplanev1.GroupVersion.Group, Kind: "KubeadmControlPlane"}: {"spec", "kubeadmConfigSpec"},
}

// configMetadata says where each kind that is a template has the metadata of the configs that are made from it.
var configMetadata = map[schema.GroupKind][]string{
	{Group: bootstrapv1.GroupVersion.Group, Kind: "KubeadmConfigTemplate"}:  {"spec", "template"},
	{Group: controlplanev1.GroupVersion.Group, Kind: "KubeadmControlPlane"}: {"spec", "machineTemplate"},
}

// template is what a bootstrap config, or the template of one, gives to a kubelet.
type template struct {
	// registered are the keys that it has on behalf of the sources.
	registered []nodemeta.Key
	// entries are all its labels and taints. They are known only for kubeadm.
	entries map[nodemeta.Key]nodemeta.Entry
}

// readTemplate asks the API server. A template is needed too rarely to earn a cache.
func (m *management) readTemplate(ctx context.Context, namespace string, ref clusterv1.ContractVersionedObjectReference) (template, error) {
	name, obj := ref.Kind+"/"+ref.Name, &unstructured.Unstructured{}
	mapping, err := m.mapper.RESTMapping(ref.GroupKind())
	if err == nil {
		obj.SetGroupVersionKind(mapping.GroupVersionKind)
		err = m.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, obj)
	}
	if err != nil {
		return template{}, fmt.Errorf("reading %s: %w", name, err)
	}
	var t template
	path := slices.Concat(configMetadata[ref.GroupKind()], []string{"metadata", "annotations", m.Owner.RegisteredAnnotation()})
	if text, ok, _ := unstructured.NestedString(obj.Object, path...); ok {
		source, err := nodemeta.Decode(name, []byte(text))
		if err != nil {
			return t, err
		}
		merged, err := nodemeta.Merge(source)
		if err != nil {
			return t, err
		}
		t.registered = merged.Keys()
	}
	if path, ok := kubeadmSpecs[ref.GroupKind()]; ok {
		t.entries = kubeadmEntries(obj, path)
	}
	return t, nil
}

// kubeadmEntries leaves out what it cannot read. A key that is missing here stays
// someone else's, which at worst is reported as a conflict.
func kubeadmEntries(obj *unstructured.Unstructured, path []string) map[nodemeta.Key]nodemeta.Entry {
	entries := map[nodemeta.Key]nodemeta.Entry{}
	for _, config := range []string{"initConfiguration", "joinConfiguration"} {
		var options bootstrapv1.NodeRegistrationOptions
		fields, found, _ := unstructured.NestedMap(obj.Object, slices.Concat(path, []string{config, "nodeRegistration"})...)
		if !found || runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &options) != nil {
			continue
		}
		// Apart, because on a control plane the argument does not hide the list.
		both := rendering.Registration(&options)
		for _, part := range []kubeadm.NodeRegistration{{Taints: both.Taints}, {KubeletExtraArgs: both.KubeletExtraArgs}} {
			source, _ := kubeadm.Import("the template", part)
			merged, _ := nodemeta.Merge(source)
			for e := range merged.All() {
				entries[e.Key] = e
			}
		}
	}
	return entries
}

// consultTemplate completes want with what the Node's kubelet was given.
//
// What it got on behalf of the sources is adopted in the first sync. The rest is the
// base template's: a source may overwrite or remove such an entry, and when no
// source sets it any longer, it returns to the template's value.
func (m *management) consultTemplate(ctx context.Context, chain hierarchy.Chain, node *corev1.Node, want *nodecontroller.Want) error {
	var ref clusterv1.ContractVersionedObjectReference
	if chain.MachinePool != nil {
		ref = chain.MachinePool.Spec.Template.Spec.Bootstrap.ConfigRef
	} else {
		ref = chain.Machine.Spec.Bootstrap.ConfigRef
	}
	if !ref.IsDefined() {
		return nil
	}
	first := !nodesync.HasSynced(node, m.Owner.String())
	ours, hasRecord := nodesync.Claims(node)[m.Owner.String()]
	foreign, dropped := disputed(node, ours, want.Merged)
	if !first && len(foreign) == 0 && len(dropped) == 0 {
		return nil
	}
	t, err := m.readTemplate(ctx, chain.Cluster.Namespace, ref)
	if err != nil {
		// Only the first sync can adopt, so it must not go ahead without the keys. A Node
		// with a record in format version 1 may have had that sync and lack the seal. A kubelet
		// can forge a record but cannot remove the gate, so the record counts once that is gone.
		hadFirstSync := !first || hasRecord && !m.isGated(node)
		if hadFirstSync && apierrors.IsNotFound(err) {
			return nil
		}
		return err
	}
	want.Adopt = t.registered
	for _, key := range foreign {
		if _, ok := t.entries[key]; ok {
			want.Take = append(want.Take, key)
		}
	}
	dropped = slices.DeleteFunc(dropped, func(key nodemeta.Key) bool { return !t.isBase(key) })
	if _, isKubeadm := kubeadmSpecs[chain.Cluster.Spec.ControlPlaneRef.GroupKind()]; isKubeadm && chain.ControlPlane != nil && len(dropped) > 0 {
		// Cluster API gives an old Machine's config the new registered annotation, so what the
		// sources have dropped looks like the base's there. The control plane no longer has it.
		current, err := m.readTemplate(ctx, chain.Cluster.Namespace, chain.Cluster.Spec.ControlPlaneRef)
		if err != nil {
			return err
		}
		dropped = slices.DeleteFunc(dropped, func(key nodemeta.Key) bool { return !current.isBase(key) })
	}
	want.Merged, err = want.Merged.Over(nodemeta.Source{Name: ref.Kind + "/" + ref.Name, Spec: t.spec(dropped)})
	return err
}

// isBase reports whether the template has a lasting entry for the key that is not from the sources.
func (t template) isBase(key nodemeta.Key) bool {
	e, found := t.entries[key]
	return found && !e.Startup && !slices.Contains(t.registered, key)
}

// spec returns the template's entries for some of its keys.
func (t template) spec(keys []nodemeta.Key) nodemeta.Spec {
	s := nodemeta.Spec{Labels: map[string]string{}}
	for _, key := range keys {
		if e := t.entries[key]; key.Kind == nodemeta.Label {
			s.Labels[key.Name] = e.Value
		} else {
			s.Taints = append(s.Taints, e.Taint())
		}
	}
	return s
}

// disputed returns the labels and taints on which a template could have a bearing.
// The foreign ones are not ours, and want changes or removes them. The dropped ones
// are ours, and want no longer has them.
func disputed(node *corev1.Node, ours []nodemeta.Key, want *nodemeta.Merged) (foreign, dropped []nodemeta.Key) {
	theirs := map[nodemeta.Key]string{}
	for name, value := range node.Labels {
		theirs[nodemeta.Key{Kind: nodemeta.Label, Name: name}] = value
	}
	for _, t := range node.Spec.Taints {
		theirs[nodemeta.TaintKey(t)] = t.Value
	}
	wanted := want.Keys()
	for _, key := range ours {
		delete(theirs, key)
		if _, ok := slices.BinarySearchFunc(wanted, key, nodemeta.Key.Compare); !ok && key.Kind != nodemeta.Annotation {
			dropped = append(dropped, key)
		}
	}
	for e := range want.All() {
		if value, ok := theirs[e.Key]; ok && value != e.Value && !e.Startup {
			foreign = append(foreign, e.Key)
		}
	}
	for e := range want.Removals() {
		if _, ok := theirs[e.Key]; ok {
			foreign = append(foreign, e.Key)
		}
	}
	return foreign, dropped
}

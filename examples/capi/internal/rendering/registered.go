// Package rendering holds what a rendering leaves behind for the controller: the
// entries that a kubelet was given, and the autoscaler's hints with their record.
// Package bootstrap and the render command write them, and the controller reads
// them and keeps the hints current.
package rendering

import (
	"encoding/json"
	"fmt"
	"maps"

	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/nodemeta"
)

// Gated returns the options of a rendering. A template does not see the levels of
// its Machines, so every Node waits behind the gate for its first sync.
func Gated(owner hierarchy.Domain) kubeadm.Options {
	return kubeadm.Options{Options: kubeletargs.Options{Defer: true, Gate: owner.Gate(), AlwaysGate: true}}
}

// Registered returns the value of the registered annotation, which tells the
// controller what is its to adopt. The base's entries and the startup taints are
// not the controller's to remove, so they are left out.
func Registered(want *nodemeta.Merged, deferred nodemeta.Spec) (string, error) {
	rendered, _ := want.WithoutSyncOnly()
	spec := rendered.Spec()
	maps.DeleteFunc(spec.Labels, func(key, _ string) bool {
		_, ok := deferred.Labels[key]
		return ok
	})
	text, err := json.Marshal(nodemeta.Spec{Labels: spec.Labels, Taints: spec.Taints})
	return string(text), err
}

// RefuseRendered returns an error if a template, which has these annotations, is
// the result of a rendering. Its entries could not be told from the base's.
func RefuseRendered(owner hierarchy.Domain, name string, annotations map[string]string) error {
	if _, ok := annotations[owner.RegisteredAnnotation()]; ok {
		return fmt.Errorf("%s is already rendered, and would keep entries that the sources have dropped; pass the original", name)
	}
	return nil
}

// Registration returns the part of Cluster API's type that bears on labels and taints.
func Registration(from *bootstrapv1.NodeRegistrationOptions) kubeadm.NodeRegistration {
	n := kubeadm.NodeRegistration{Taints: ptr.Deref(from.Taints, nil)}
	for _, arg := range from.KubeletExtraArgs {
		n.KubeletExtraArgs = append(n.KubeletExtraArgs, kubeadm.Arg{Name: arg.Name, Value: ptr.Deref(arg.Value, "")})
	}
	return n
}

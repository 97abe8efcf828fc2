package hierarchy

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// defaultOwner is the name of the empty [Domain].
const defaultOwner = "nodemark.example.com"

// The names of our annotations, which follow the owner and a slash in their keys.
const (
	clusterClassKey      = "cluster-class"
	clusterKey           = "cluster"
	workersKey           = "workers"
	controlPlaneKey      = "control-plane"
	machinePoolKey       = "machine-pool"
	machineDeploymentKey = "machine-deployment"
	machineSetKey        = "machine-set"
	machineKey           = "machine"
	registeredKey        = "registered"
)

// Domain is a provider's own DNS name. It is the owner of what the controller puts
// on Nodes, and it is part of every annotation, taint and condition that the
// controller reads or writes. Choose it before the first deployment, and never
// change it. The empty Domain stands for nodemark.example.com.
//
// Each annotation holds a source document, as read by nodemeta.Decode. Each level
// has a key of its own because Cluster API copies annotations downwards. Under a
// shared key the copy would outrank its original: it would repeat removals and,
// while stale, bring back old values.
type Domain string

// String returns the owner's name.
func (d Domain) String() string { return cmp.Or(string(d), defaultOwner) }

// Validate returns an error unless d is a DNS subdomain that is short enough to be
// the name of the gate.
func (d Domain) Validate() error {
	if name := d.String(); len(validation.IsDNS1123Subdomain(name)) > 0 || len(name) > validation.DNS1123LabelMaxLength {
		return fmt.Errorf("the owner %q is not a DNS name of at most %d characters; give a domain of yours, such as nodes.example.org", name, validation.DNS1123LabelMaxLength)
	}
	return nil
}

// ClusterClassAnnotation returns the key of a ClusterClass's source for every Node.
func (d Domain) ClusterClassAnnotation() string { return d.annotation(clusterClassKey) }

// ClusterAnnotation returns the key of a Cluster's source for every Node.
func (d Domain) ClusterAnnotation() string { return d.annotation(clusterKey) }

// WorkersAnnotation returns the key of the source on a Cluster or a ClusterClass
// that does not reach the control plane.
func (d Domain) WorkersAnnotation() string { return d.annotation(workersKey) }

// ControlPlaneAnnotation returns the key of a control plane's source.
func (d Domain) ControlPlaneAnnotation() string { return d.annotation(controlPlaneKey) }

// MachinePoolAnnotation returns the key of a MachinePool's source.
func (d Domain) MachinePoolAnnotation() string { return d.annotation(machinePoolKey) }

// MachineDeploymentAnnotation returns the key of a MachineDeployment's source.
func (d Domain) MachineDeploymentAnnotation() string { return d.annotation(machineDeploymentKey) }

// MachineSetAnnotation returns the key of a MachineSet's source.
func (d Domain) MachineSetAnnotation() string { return d.annotation(machineSetKey) }

// MachineAnnotation returns the key of a Machine's source.
func (d Domain) MachineAnnotation() string { return d.annotation(machineKey) }

// RegisteredAnnotation returns the key of the source on a Machine's bootstrap config
// that has the entries which the kubelet was given on behalf of the other sources.
func (d Domain) RegisteredAnnotation() string { return d.annotation(registeredKey) }

// ApprovalAnnotation returns the key of a Cluster's annotation that allows mass evictions and
// mass removals until a time, which is written as in RFC 3339. It is outside the owner's own
// prefix, under which every annotation must be a source.
func (d Domain) ApprovalAnnotation() string { return "approve." + d.String() + "/until" }

func (d Domain) annotation(name string) string { return d.String() + "/" + name }

// Gate returns the taint that keeps pods off a Node until its metadata is
// complete. Its prefix tells the Cluster Autoscaler that the Node is still
// starting, so that it does not add another for the waiting pods.
func (d Domain) Gate() corev1.Taint {
	return corev1.Taint{Key: "startup-taint.cluster-autoscaler.kubernetes.io/" + d.String(), Effect: corev1.TaintEffectNoSchedule}
}

// ReadyCondition returns the type of the Machine condition that says whether the
// Node's metadata has been completed. Once True it stays True, so it is safe as a
// readiness gate: a later mistake cannot make a healthy Machine unavailable.
func (d Domain) ReadyCondition() string { return d.String() + "/NodeMetadataReady" }

// InSyncCondition returns the type of the Machine condition that says whether the
// Node has what its sources want now.
func (d Domain) InSyncCondition() string { return d.String() + "/NodeMetadataInSync" }

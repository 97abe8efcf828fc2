package hierarchy

import corev1 "k8s.io/api/core/v1"

// Owner names this controller on Nodes and prefixes its annotations. Replace it
// with a domain of your own before the first deployment, and never afterwards.
const Owner = "nodemark.example.com"

// The annotations that hold a source document, as read by nodemeta.Decode.
//
// Each kind has a key of its own because Cluster API copies a MachineDeployment's
// annotations downwards. Under a shared key the copy would outrank its original:
// it would repeat removals and, while stale, bring back old values.
const (
	ClusterAnnotation           = Owner + "/cluster"
	MachineDeploymentAnnotation = Owner + "/machine-deployment"
	MachineSetAnnotation        = Owner + "/machine-set"
	MachineAnnotation           = Owner + "/machine"
)

// RegisteredAnnotation is on a Machine's bootstrap config. It holds a source document
// with the entries that the kubelet was given on behalf of the sources.
const RegisteredAnnotation = Owner + "/registered"

// Gate returns the taint that keeps pods off a Node until its metadata is
// complete. Its prefix tells the Cluster Autoscaler that the Node is still
// starting, so that it does not add another for the waiting pods.
func Gate() corev1.Taint {
	return corev1.Taint{Key: "startup-taint.cluster-autoscaler.kubernetes.io/" + Owner, Effect: corev1.TaintEffectNoSchedule}
}

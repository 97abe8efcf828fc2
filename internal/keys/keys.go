// Package keys classifies the label, annotation and taint keys that mean
// something to Kubernetes or to nodemark.
package keys

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	kubeletapis "k8s.io/kubelet/pkg/apis"
)

const (
	// RecordSuffix follows the owner in the key of its ownership annotation.
	RecordSuffix = "/owned-node-metadata"
	// SealSuffix follows the owner in the key of its seal label.
	SealSuffix = "." + corev1.LabelNamespaceNodeRestriction + "/seal"
	// ClaimInfix follows the owner in the key of a label that holds one of its claims.
	ClaimInfix = "." + corev1.LabelNamespaceNodeRestriction + "/claim-"
	// ControlPlaneLabel is the role that installers give to a control plane's Nodes.
	ControlPlaneLabel = "node-role.kubernetes.io/control-plane"
	// CloudTaint is the taint key that a kubelet adds by itself when it is
	// started with --cloud-provider=external.
	CloudTaint = "node.cloudprovider.kubernetes.io/uninitialized"
)

// Prefix returns what precedes the slash of a key, or "" if it has none.
func Prefix(key string) string {
	if i := strings.IndexByte(key, '/'); i >= 0 {
		return key[:i]
	}
	return ""
}

// HasPrefix reports whether the prefix of key is exactly one of prefixes, each
// of which may end in a slash.
func HasPrefix(key string, prefixes []string) bool {
	prefix := Prefix(key)
	return prefix != "" && slices.ContainsFunc(prefixes, func(p string) bool {
		return strings.TrimSuffix(p, "/") == prefix
	})
}

// RestrictedLabel reports whether a kubelet of today is forbidden to set the label.
func RestrictedLabel(key string) bool {
	prefix := Prefix(key)
	// Most keys are told apart by the first test alone.
	return strings.HasSuffix(prefix, "s.io") && (within(prefix, "kubernetes.io") || within(prefix, "k8s.io")) && !kubeletapis.IsKubeletLabel(key)
}

func within(name, domain string) bool {
	sub, ok := strings.CutSuffix(name, domain)
	return ok && (sub == "" || strings.HasSuffix(sub, "."))
}

// ManagedLabel reports whether the kubelet or a cloud provider sets the label
// by itself.
func ManagedLabel(key string) bool {
	switch key {
	case corev1.LabelHostname, corev1.LabelWindowsBuild,
		corev1.LabelOSStable, corev1.LabelArchStable, kubeletapis.LabelOS, kubeletapis.LabelArch,
		corev1.LabelInstanceTypeStable, corev1.LabelInstanceType,
		corev1.LabelTopologyZone, corev1.LabelTopologyRegion,
		corev1.LabelFailureDomainBetaZone, corev1.LabelFailureDomainBetaRegion:
		return true
	}
	return false
}

// ManagedAnnotation reports whether a part of Kubernetes sets the annotation
// by itself.
func ManagedAnnotation(key string) bool {
	switch Prefix(key) {
	case "node.alpha.kubernetes.io", "volumes.kubernetes.io", "csi.volume.kubernetes.io", "kubeadm.alpha.kubernetes.io":
		return true
	}
	return key == "alpha.kubernetes.io/provided-node-ip"
}

// ManagedTaint reports whether Kubernetes adds and removes taints with this key
// by itself. node.kubernetes.io/out-of-service is the administrator's.
func ManagedTaint(key string) bool {
	switch key {
	case corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeUnschedulable,
		corev1.TaintNodeMemoryPressure, corev1.TaintNodeDiskPressure, corev1.TaintNodePIDPressure,
		corev1.TaintNodeNetworkUnavailable,
		CloudTaint, "node.cloudprovider.kubernetes.io/shutdown":
		return true
	}
	return false
}

// BootTaint reports whether a well-known controller removes taints with this key
// from a Node, most often once the Node has booted. Whoever keeps such a taint on
// a Node fights that controller for ever, so it belongs among the startup taints.
// The taints of Kubernetes itself are in [ManagedTaint] and not here.
func BootTaint(key string) bool {
	switch key {
	case "karpenter.sh/unregistered",
		"cni.istio.io/not-ready",
		"node.cluster.x-k8s.io/uninitialized", "node.cluster.x-k8s.io/outdated-revision",
		"node.gardener.cloud/critical-components-not-ready":
		return true
	}
	switch Prefix(key) {
	case "startup-taint.cluster-autoscaler.kubernetes.io", "ignore-taint.cluster-autoscaler.kubernetes.io":
		return true
	}
	// Cilium and many CSI drivers use this name, each under its own prefix.
	return strings.HasSuffix(key, "/agent-not-ready")
}

// ControlPlaneRole reports whether the label is a role that an installer such as
// kubeadm or k3s gives to the Nodes of the control plane. The installer finds
// those Nodes by it, and so do the selectors of the cluster's own pods.
func ControlPlaneRole(key string) bool {
	switch key {
	case ControlPlaneLabel, "node-role.kubernetes.io/master", "node-role.kubernetes.io/etcd":
		return true
	}
	return false
}

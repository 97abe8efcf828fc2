package nodemeta

// The keys of well-known taints that k8s.io/api has no constant for. Each is used with
// the effect NoSchedule, unless its comment says otherwise.
const (
	// TaintControlPlane keeps ordinary pods off the Nodes of the control plane.
	TaintControlPlane = "node-role.kubernetes.io/control-plane"
	// TaintCloudProviderUninitialized is removed by the cloud controller manager. A kubelet
	// with --cloud-provider=external adds it by itself, with the value "true".
	TaintCloudProviderUninitialized = "node.cloudprovider.kubernetes.io/uninitialized"
	// TaintClusterAPIUninitialized is removed once Cluster API has copied the Machine's labels.
	TaintClusterAPIUninitialized = "node.cluster.x-k8s.io/uninitialized"
	// TaintKarpenterUnregistered is removed once Karpenter has matched the Node to its
	// NodeClaim. Its effect is NoExecute.
	TaintKarpenterUnregistered = "karpenter.sh/unregistered"
	// TaintGardenerNotReady is removed once Gardener's critical components run on the Node.
	TaintGardenerNotReady = "node.gardener.cloud/critical-components-not-ready"
	// TaintCiliumNotReady is removed once Cilium's agent runs on the Node. Its effect is
	// NoExecute or NoSchedule.
	TaintCiliumNotReady = "node.cilium.io/agent-not-ready"
)

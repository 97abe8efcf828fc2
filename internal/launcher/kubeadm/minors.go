package kubeadm

import "github.com/nodemark/nodemark/internal/launcher"

// ReadsV1beta4 has the minors whose kubeadm reads v1beta4, where extra arguments are a
// list and not a map.
var ReadsV1beta4 = launcher.Since("1.31")

// apis has the minors that read each version of kubeadm's API.
var apis = map[string]launcher.Minors{
	apiGroup + "v1beta1": launcher.Until("1.21"),
	apiGroup + "v1beta2": launcher.Until("1.26"),
	apiGroup + "v1beta3": launcher.Between("1.22", "1.36"),
	apiGroup + "v1beta4": ReadsV1beta4,
}

// The minors on which kubeadm gives a control plane each of its taints and labels.
var (
	taintsMaster       = launcher.Until("1.24")
	taintsControlPlane = launcher.Since("1.24")
	labelsMaster       = launcher.Until("1.23")
	labelsLoadBalancer = launcher.Since("1.21")
)

// The order of extra arguments changed in patch releases, so these two ranges overlap.
var (
	// sortsArgs has the minors whose first kubeadm sorts them by name and then by value.
	sortsArgs = launcher.Until("1.35")
	// keepsArgOrder has the minors whose latest kubeadm passes them as they are written.
	keepsArgOrder = launcher.Since("1.32")
)

// The minors for which kind writes each version of kubeadm's API. For older ones it writes v1beta2.
var (
	kindWritesV1beta3 = launcher.Between("1.23", "1.35")
	kindWritesV1beta4 = launcher.Since("1.36")
)

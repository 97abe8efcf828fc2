package kubeadm

import (
	"strings"

	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/version"
)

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

// Allows reports whether the kubeadm of a minor reads the Node's API version.
func (n *Node) Allows(v version.Minor) bool {
	if n.Format != Kubeadm || n.parts == nil {
		return true
	}
	p := n.parts[0]
	if minors, known := apis[p.apiVersion]; known {
		return minors.Has(v)
	}
	return !p.isAlpha() && (!p.hasLaterAPI() || !v.IsKnown())
}

// hasLaterAPI reports whether the part has an API of kubeadm's that no known minor reads, though
// a later one may. In 1.37, v1 is experimental, and init and join refuse it.
func (p *part) hasLaterAPI() bool {
	_, known := apis[p.apiVersion]
	return strings.HasPrefix(p.apiVersion, apiGroup) && !known && !p.isAlpha() && !placeholder.In(p.apiVersion)
}

// isAlpha reports whether the part has an API that is older than any known minor.
func (p *part) isAlpha() bool { return strings.HasPrefix(p.apiVersion, apiGroup+"v1alpha") }

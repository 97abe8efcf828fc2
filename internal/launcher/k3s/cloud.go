package k3s

import (
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/text"
)

// A kubelet with an external cloud provider adds that provider's taint, and the API server
// refuses a Node that lists it as well. k3s and RKE2 pass the flag unless the *server* has
// turned off their cloud controller, which the file of an agent does not show.

// serverKeys are usual keys that only a server has, and sharedKeys those that an agent has too.
var (
	serverKeys = strings.Fields(`agent-token cluster-init cluster-cidr tls-san write-kubeconfig-mode disable cni flannel-backend
		kube-apiserver-arg disable-cloud-controller`)
	sharedKeys = strings.Fields(`server token token-file node-name node-ip node-external-ip flannel-iface data-dir profile selinux`)
)

// externalProviders are the values of RKE2's cloud-provider-name that it passes on as "external".
var externalProviders = []string{"external", "harvester", "rancher-vsphere", "ovirt"}

// cloud is what the files say about the cloud provider.
type cloud struct {
	// disabled says that they turn off the built-in cloud controller.
	disabled bool
	// named is the place of a cloud-provider-name that gives the kubelet the flag.
	named text.Text
}

func (c *cloud) note(f *document.File, key string, pair document.Pair) {
	switch key {
	case "disable-cloud-controller":
		c.disabled, _ = document.Bool(pair.Value.Value)
	case "cloud-provider-name":
		c.named = text.Text{}
		if slices.Contains(externalProviders, document.Text(pair.Value)) {
			c.named = text.At(f.Place(pair.Key), kubelet.ExternalCloud)
		}
	}
}

func (c *Config) hasKey(keys ...string) bool {
	return slices.ContainsFunc(c.files, func(f *document.File) bool { return hasKey(f, keys...) })
}

// assumeCloudProvider gives the Node the flag that k3s passes by default.
func (r *reading) assumeCloudProvider() {
	in := &r.node.Invocation
	_, stated := kubelet.ScanFlags(in.Args, in.Templated).Last(kubelet.CloudProviderFlag)
	if stated || r.config.cloud.disabled {
		return
	}
	in.Args, r.node.Implied = slices.Insert(slices.Clone(in.Args), 0, text.Plain(kubelet.ExternalCloud)), 1
	r.node.Rules.CloudInDoubt = !r.config.hasKey(serverKeys...)
}

// checkCloudTaint says what the plan has done with the cloud provider's taint, if the
// files do not show whether the kubelet adds it.
func (r *reading) checkCloudTaint(plan *kubelet.Plan) []finding.Finding {
	if !r.node.Rules.CloudInDoubt {
		return nil
	}
	const (
		doubt  = "only the server's config shows whether the kubelet adds the cloud provider's taint by itself"
		remedy = "list cloud-provider=external under kubelet-arg, so that it always does"
	)
	if i := slices.IndexFunc(plan.Taints, kubelet.Entry.IsCloudTaint); i >= 0 {
		cause := doubt + "; if it does, the API server refuses a Node that lists it too"
		return []finding.Finding{finding.Warn(finding.OverwrittenKey, plan.Taints[i].Place, cause, "take it out, and "+remedy)}
	}
	if plan.LeftToKubelet != nil && r.config.hasKey("server") {
		return []finding.Finding{finding.Refuse(plan.LeftToKubelet.Place, doubt+", and it may be neither lost nor there twice", remedy)}
	}
	return nil
}

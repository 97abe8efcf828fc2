package bootstrap

import (
	"k8s.io/utils/ptr"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
)

func registration(from *bootstrapv1.NodeRegistrationOptions) kubeadm.NodeRegistration {
	n := kubeadm.NodeRegistration{Taints: ptr.Deref(from.Taints, nil)}
	for _, arg := range from.KubeletExtraArgs {
		n.KubeletExtraArgs = append(n.KubeletExtraArgs, kubeadm.Arg{Name: arg.Name, Value: ptr.Deref(arg.Value, "")})
	}
	return n
}

func setRegistration(to *bootstrapv1.NodeRegistrationOptions, n kubeadm.NodeRegistration) {
	to.KubeletExtraArgs, to.Taints = nil, nil
	for _, arg := range n.KubeletExtraArgs {
		to.KubeletExtraArgs = append(to.KubeletExtraArgs, bootstrapv1.Arg{Name: arg.Name, Value: &arg.Value})
	}
	if n.Taints != nil {
		to.Taints = &n.Taints
	}
}

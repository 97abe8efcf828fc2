//nolint:staticcheck // v1beta1 is deprecated, and most public templates still use it.
package bootstrap

import (
	"slices"

	"k8s.io/utils/ptr"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1"
	controlplanev1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/nodemeta"
)

// V1Beta1Result is [Result] for Cluster API's v1beta1.
type V1Beta1Result struct {
	Template          *bootstrapv1beta1.KubeadmConfigTemplate
	MachineDeployment *clusterv1beta1.MachineDeployment
	Warnings          []nodemeta.Warning

	_ struct{}
}

// RenderV1Beta1 is [Options.Render] for Cluster API's v1beta1.
func (o Options) RenderV1Beta1(base *bootstrapv1beta1.KubeadmConfigTemplate, cluster *clusterv1beta1.Cluster, deployment *clusterv1beta1.MachineDeployment) (*V1Beta1Result, error) {
	// The sources are in the metadata, which is the same in both versions.
	group := &clusterv1.MachineDeployment{ObjectMeta: deployment.ObjectMeta}
	group.Spec.Template.Annotations = deployment.Spec.Template.Annotations
	chain := hierarchy.Chain{Cluster: newCluster(cluster), MachineDeployment: group}
	j, err := o.begin(chain, "MachineDeployment/"+deployment.Name+": spec.template.spec.version", ptr.Deref(deployment.Spec.Template.Spec.Version, ""))
	if err != nil {
		return nil, err
	}
	r := &V1Beta1Result{Template: base.DeepCopy(), MachineDeployment: deployment.DeepCopy()}
	template := &r.Template.Spec.Template
	options := &ensure(&template.Spec.JoinConfiguration).NodeRegistration
	rendered, err := j.worker(oldRegistration(options), r.MachineDeployment)
	if err != nil {
		return nil, err
	}
	options.KubeletExtraArgs, options.Taints = rendered.ArgMap(), rendered.Taints
	if err := j.register("KubeadmConfigTemplate/"+base.Name, &template.ObjectMeta.Annotations); err != nil {
		return nil, err
	}
	o.addOldGate(&r.MachineDeployment.Spec.Template.Spec.ReadinessGates)
	r.Warnings = j.warnings
	return r, nil
}

// RenderControlPlaneV1Beta1 is [Options.RenderControlPlane] for Cluster API's v1beta1.
func (o Options) RenderControlPlaneV1Beta1(base *controlplanev1beta1.KubeadmControlPlane, cluster *clusterv1beta1.Cluster) (*controlplanev1beta1.KubeadmControlPlane, []nodemeta.Warning, error) {
	name := "KubeadmControlPlane/" + base.Name
	group := &controlplanev1.KubeadmControlPlane{ObjectMeta: base.ObjectMeta}
	group.Spec.MachineTemplate.ObjectMeta.Annotations = base.Spec.MachineTemplate.ObjectMeta.Annotations
	j, err := o.begin(hierarchy.Chain{Cluster: newCluster(cluster), ControlPlane: group}, name+": spec.version", base.Spec.Version)
	if err != nil {
		return nil, nil, err
	}
	r := base.DeepCopy()
	spec := &r.Spec.KubeadmConfigSpec
	init, join := &ensure(&spec.InitConfiguration).NodeRegistration, &ensure(&spec.JoinConfiguration).NodeRegistration
	first, later, err := j.controlPlane(oldRegistration(init), oldRegistration(join), r)
	if err != nil {
		return nil, nil, err
	}
	init.KubeletExtraArgs, init.Taints = first.ArgMap(), first.Taints
	join.KubeletExtraArgs, join.Taints = later.ArgMap(), later.Taints
	if err := j.register(name, &r.Spec.MachineTemplate.ObjectMeta.Annotations); err != nil {
		return nil, nil, err
	}
	o.addOldGate(&r.Spec.MachineTemplate.ReadinessGates)
	return r, j.warnings, nil
}

func newCluster(old *clusterv1beta1.Cluster) *clusterv1.Cluster {
	if old == nil {
		return nil
	}
	return &clusterv1.Cluster{ObjectMeta: old.ObjectMeta}
}

func oldRegistration(from *bootstrapv1beta1.NodeRegistrationOptions) kubeadm.NodeRegistration {
	return kubeadm.NodeRegistration{KubeletExtraArgs: kubeadm.ArgsFromMap(from.KubeletExtraArgs), Taints: from.Taints}
}

func (o Options) addOldGate(gates *[]clusterv1beta1.MachineReadinessGate) {
	condition := o.Owner.ReadyCondition()
	if o.ReadinessGate && !slices.ContainsFunc(*gates, func(g clusterv1beta1.MachineReadinessGate) bool { return g.ConditionType == condition }) {
		*gates = append(*gates, clusterv1beta1.MachineReadinessGate{ConditionType: condition})
	}
}

// ensure returns *p, after making it point to a zero value if it was nil.
func ensure[T any](p **T) *T {
	if *p == nil {
		*p = new(T)
	}
	return *p
}

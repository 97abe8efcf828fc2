// Package bootstrap renders the sources of a Cluster and of one group of its
// machines into that group's kubeadm configuration and the autoscaler's annotations,
// so that a Node is as right as a kubelet can make it from its first moment. The
// controller does the rest.
//
// The base's own labels and taints are the lowest source. Every function returns
// copies, and modifies no argument. Pass the original base each time, not a result.
package bootstrap

import (
	"slices"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
	"github.com/nodemark/nodemark/examples/capi/internal/rendering"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/nodemeta"
)

// Options adjusts a rendering. The zero value works.
type Options struct {
	// Owner must be the controller's.
	Owner hierarchy.Domain
	// ReadinessGate adds the owner's ready condition to the readinessGates of a
	// MachineDeployment or a control plane. No Machine then becomes ready
	// without the controller.
	ReadinessGate bool
	// DeferOverflow leaves to the controller the labels that do not fit in Cluster
	// API's 1,024 characters. Without it, they are an error.
	DeferOverflow bool

	_ struct{}
}

// Result holds the objects to apply for a MachineDeployment.
type Result struct {
	// Template is a copy of the base, with the labels, the taints and the gate.
	Template *bootstrapv1.KubeadmConfigTemplate
	// MachineDeployment is a copy with the autoscaler's annotations brought up to date.
	MachineDeployment *clusterv1.MachineDeployment
	Warnings          []nodemeta.Warning
}

// Render adds what the Cluster and the MachineDeployment want to a base template.
func (o Options) Render(base *bootstrapv1.KubeadmConfigTemplate, cluster *clusterv1.Cluster, deployment *clusterv1.MachineDeployment) (*Result, error) {
	chain := hierarchy.Chain{Cluster: cluster, MachineDeployment: deployment}
	j, err := o.begin(chain, "MachineDeployment/"+deployment.Name+": spec.template.spec.version", deployment.Spec.Template.Spec.Version)
	if err != nil {
		return nil, err
	}
	r := &Result{Template: base.DeepCopy(), MachineDeployment: deployment.DeepCopy()}
	template := &r.Template.Spec.Template
	if err := j.renderWorker(&template.Spec, r.MachineDeployment); err != nil {
		return nil, err
	}
	if err := j.register("KubeadmConfigTemplate/"+base.Name, &template.ObjectMeta.Annotations); err != nil {
		return nil, err
	}
	o.addGate(&r.MachineDeployment.Spec.Template.Spec.ReadinessGates)
	r.Warnings = j.warnings
	return r, nil
}

// PoolResult holds the objects to apply for a MachinePool.
type PoolResult struct {
	// Config is a copy of the base, with the labels, the taints and the gate.
	Config *bootstrapv1.KubeadmConfig
	// MachinePool is a copy with the autoscaler's annotations brought up to date.
	MachinePool *clusterv1.MachinePool
	Warnings    []nodemeta.Warning

	_ struct{}
}

// RenderMachinePool adds what the Cluster and the MachinePool want to the pool's
// KubeadmConfig.
func (o Options) RenderMachinePool(base *bootstrapv1.KubeadmConfig, cluster *clusterv1.Cluster, pool *clusterv1.MachinePool) (*PoolResult, error) {
	chain := hierarchy.Chain{Cluster: cluster, MachinePool: pool}
	j, err := o.begin(chain, "MachinePool/"+pool.Name+": spec.template.spec.version", pool.Spec.Template.Spec.Version)
	if err != nil {
		return nil, err
	}
	r := &PoolResult{Config: base.DeepCopy(), MachinePool: pool.DeepCopy()}
	if err := j.renderWorker(&r.Config.Spec, r.MachinePool); err != nil {
		return nil, err
	}
	if err := j.register("KubeadmConfig/"+base.Name, &r.Config.Annotations); err != nil {
		return nil, err
	}
	r.Warnings = j.warnings
	return r, nil
}

// RenderControlPlane returns the control plane with what it and the Cluster want.
// The first machine registers without the gate, since the components that let
// Cluster API find its Node must be able to run on it.
func (o Options) RenderControlPlane(base *controlplanev1.KubeadmControlPlane, cluster *clusterv1.Cluster) (*controlplanev1.KubeadmControlPlane, []nodemeta.Warning, error) {
	name := "KubeadmControlPlane/" + base.Name
	j, err := o.begin(hierarchy.Chain{Cluster: cluster, ControlPlane: base}, name+": spec.version", base.Spec.Version)
	if err != nil {
		return nil, nil, err
	}
	r := base.DeepCopy()
	init, join := &r.Spec.KubeadmConfigSpec.InitConfiguration.NodeRegistration, &r.Spec.KubeadmConfigSpec.JoinConfiguration.NodeRegistration
	first, later, err := j.controlPlane(rendering.Registration(init), rendering.Registration(join), r)
	if err != nil {
		return nil, nil, err
	}
	setRegistration(init, first)
	setRegistration(join, later)
	if err := j.register(name, &r.Spec.MachineTemplate.ObjectMeta.Annotations); err != nil {
		return nil, nil, err
	}
	o.addGate(&r.Spec.MachineTemplate.Spec.ReadinessGates)
	return r, j.warnings, nil
}

func (j *job) renderWorker(spec *bootstrapv1.KubeadmConfigSpec, group client.Object) error {
	options := &spec.JoinConfiguration.NodeRegistration
	rendered, err := j.worker(rendering.Registration(options), group)
	setRegistration(options, rendered)
	return err
}

func (o Options) addGate(gates *[]clusterv1.MachineReadinessGate) {
	condition := o.Owner.ReadyCondition()
	if o.ReadinessGate && !slices.ContainsFunc(*gates, func(g clusterv1.MachineReadinessGate) bool { return g.ConditionType == condition }) {
		*gates = append(*gates, clusterv1.MachineReadinessGate{ConditionType: condition})
	}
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

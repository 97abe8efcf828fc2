package controller

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
	"github.com/nodemark/nodemark/nodemeta/nodecontroller"
)

// management reads the management cluster, and reports to it.
type management struct {
	Config
	cached, live client.Reader
	mapper       meta.RESTMapper
	providers    *providers
	// classes and pools say whether the CRDs of those kinds are installed.
	classes, pools bool

	events     *nodecontroller.Events
	conditions *conditions
}

// clusterChain reads the levels that all the Nodes of a Cluster share. Here and in
// machineChain, the result after an error holds what was read so far, which may
// tell of a pause but must not be merged.
func (m *management) clusterChain(ctx context.Context, key client.ObjectKey) (hierarchy.Chain, error) {
	chain := hierarchy.Chain{Owner: m.Owner}
	cluster := &clusterv1.Cluster{}
	if err := m.cached.Get(ctx, key, cluster); err != nil {
		return chain, fmt.Errorf("reading Cluster/%s: %w", key.Name, err)
	}
	chain.Cluster = cluster
	if m.classes && cluster.Spec.Topology.IsDefined() {
		class := &clusterv1.ClusterClass{}
		// A class is large, and nothing here modifies it.
		if err := m.cached.Get(ctx, cluster.GetClassKey(), class, client.UnsafeDisableDeepCopy); err != nil {
			return chain, fmt.Errorf("reading ClusterClass/%s: %w", cluster.GetClassKey().Name, err)
		}
		chain.ClusterClass = class
	}
	return chain, nil
}

// machineChain reads all that has a say about the Machine's Node.
func (m *management) machineChain(ctx context.Context, machine *clusterv1.Machine) (hierarchy.Chain, error) {
	chain, err := m.clusterChain(ctx, clusterOf(machine))
	chain.Machine = machine
	if err != nil {
		return chain, err
	}
	if chain.MachineSet, err = ownerOf[clusterv1.MachineSet](ctx, m, machine, "MachineSet", clusterv1.MachineSetNameLabel); err != nil {
		return chain, err
	}
	_, onControlPlane := machine.Labels[clusterv1.MachineControlPlaneLabel]
	switch {
	case chain.MachineSet != nil:
		chain.MachineDeployment, err = ownerOf[clusterv1.MachineDeployment](ctx, m, chain.MachineSet, "MachineDeployment", clusterv1.MachineDeploymentNameLabel)
	case onControlPlane:
		chain.ControlPlane, err = m.controlPlane(ctx, chain.Cluster)
	case m.pools:
		chain.MachinePool, err = ownerOf[clusterv1.MachinePool](ctx, m, machine, "MachinePool", clusterv1.MachinePoolNameLabel)
	}
	if err == nil && len(m.InfrastructurePrefixes) > 0 {
		chain.InfrastructurePrefixes = m.InfrastructurePrefixes
		chain.Infrastructure, err = m.providers.read(ctx, machine.Namespace, machine.Spec.InfrastructureRef)
	}
	return chain, err
}

// controlPlane returns nil if the Cluster has none, or if its CRD is missing.
func (m *management) controlPlane(ctx context.Context, cluster *clusterv1.Cluster) (client.Object, error) {
	if !cluster.Spec.ControlPlaneRef.IsDefined() {
		return nil, nil
	}
	obj, err := m.providers.read(ctx, cluster.Namespace, cluster.Spec.ControlPlaneRef)
	if meta.IsNoMatchError(err) {
		return nil, nil
	}
	return obj, err
}

// ownerOf reads the object that controls child, or returns nil if that is not of
// the given kind. Cluster API puts label on the children of that kind.
func ownerOf[T any, P interface {
	*T
	client.Object
}](ctx context.Context, m *management, child client.Object, kind, label string) (P, error) {
	ref := metav1.GetControllerOfNoCopy(child)
	if ref == nil {
		// A restore from backup drops owner references until Cluster API adopts the
		// object again. Its levels have not gone.
		if name, ok := child.GetLabels()[label]; ok {
			return nil, fmt.Errorf("%s has no owner, but its label %s names %s/%s; wait for its adoption, or delete the label", child.GetName(), label, kind, name)
		}
		return nil, nil
	}
	if schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind() != clusterv1.GroupVersion.WithKind(kind).GroupKind() {
		return nil, nil
	}
	owner := P(new(T))
	if err := m.cached.Get(ctx, client.ObjectKey{Namespace: child.GetNamespace(), Name: ref.Name}, owner); err != nil {
		return nil, fmt.Errorf("reading %s/%s: %w", kind, ref.Name, err)
	}
	if owner.GetUID() != ref.UID {
		return nil, fmt.Errorf("%s/%s is not the owner of %s, but another object of that name", kind, ref.Name, child.GetName())
	}
	return owner, nil
}

func clusterOf(machine *clusterv1.Machine) client.ObjectKey {
	return client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.ClusterName}
}

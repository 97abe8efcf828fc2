package controller

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The cache's indexes. They have a prefix so as not to clash with others in the manager.
const (
	byCluster        = "nodemark.cluster"
	byNode           = "nodemark.node"
	byOwner          = "nodemark.owner"
	byInfrastructure = "nodemark.infrastructure"
)

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	machines := func(index string, key func(*clusterv1.Machine) string) error {
		return indexer.IndexField(ctx, &clusterv1.Machine{}, index, func(obj client.Object) []string {
			return []string{key(obj.(*clusterv1.Machine))}
		})
	}
	return errors.Join(
		machines(byCluster, func(m *clusterv1.Machine) string { return m.Spec.ClusterName }),
		machines(byNode, func(m *clusterv1.Machine) string { return nodeKey(m.Spec.ClusterName, m.Status.NodeRef.Name) }),
		machines(byInfrastructure, func(m *clusterv1.Machine) string {
			return infrastructureKey(m.Spec.InfrastructureRef.GroupKind(), m.Spec.InfrastructureRef.Name)
		}),
		indexer.IndexField(ctx, &clusterv1.Machine{}, byOwner, ownerName),
		indexer.IndexField(ctx, &clusterv1.MachineSet{}, byOwner, ownerName),
	)
}

func nodeKey(cluster, node string) string { return cluster + "/" + node }

func infrastructureKey(kind schema.GroupKind, name string) string { return kind.String() + "/" + name }

func ownerName(obj client.Object) []string {
	if ref := metav1.GetControllerOfNoCopy(obj); ref != nil {
		return []string{ref.Name}
	}
	return nil
}

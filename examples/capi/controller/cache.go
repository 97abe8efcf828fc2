package controller

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	toolscache "k8s.io/client-go/tools/cache"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Cache returns options for the manager's cache that keep only what these
// reconcilers read. Other reconcilers in the same manager may need more.
func (o Options) Cache() cache.Options {
	// The key is a valid constant, so this cannot fail.
	ofCluster, _ := labels.NewRequirement(clusterv1.ClusterNameLabel, selection.Exists, nil)
	return cache.Options{
		SyncPeriod:       new(o.syncPeriod()),
		DefaultTransform: cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{
			&clusterv1.Machine{}: {Transform: transform(trimMachine)},
			&corev1.Secret{}:     {Transform: transform(trimSecret), Label: labels.NewSelector().Add(*ofCluster)},
		},
	}
}

func transform[T client.Object](trim func(T)) toolscache.TransformFunc {
	return func(in any) (any, error) {
		if obj, ok := in.(T); ok {
			obj.SetManagedFields(nil)
			trim(obj)
		}
		return in, nil
	}
}

func trimMachine(m *clusterv1.Machine) {
	m.Status = clusterv1.MachineStatus{NodeRef: m.Status.NodeRef}
}

// trimSecret drops the annotations, in which kubectl apply keeps a copy of the data.
func trimSecret(s *metav1.PartialObjectMetadata) { s.Annotations = nil }

// trimNode keeps what a plan reads. That includes foreign taints, since a patch
// replaces the whole list, and foreign annotations, which share a size limit.
func trimNode(n *corev1.Node) {
	n.Spec, n.Status = corev1.NodeSpec{Taints: n.Spec.Taints}, corev1.NodeStatus{}
}

package controller

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/selection"
	toolscache "k8s.io/client-go/tools/cache"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Cache returns options for the manager's cache that keep only what these
// reconcilers read. They drop most of a Machine's status, so a manager whose other
// reconcilers read Machines should keep its own options.
func (c Config) Cache() cache.Options {
	// The key is a valid constant, so this cannot fail.
	ofCluster, _ := labels.NewRequirement(clusterv1.ClusterNameLabel, selection.Exists, nil)
	trimMachine := func(m *clusterv1.Machine) {
		m.Status = clusterv1.MachineStatus{NodeRef: m.Status.NodeRef, Conditions: ourConditions(c.Owner, m)}
	}
	return cache.Options{
		SyncPeriod:        new(c.syncPeriod()),
		DefaultNamespaces: c.namespaces(),
		DefaultTransform:  cache.TransformStripManagedFields(),
		NewInformer:       pagingInformer,
		ByObject: map[client.Object]cache.ByObject{
			&clusterv1.Machine{}: {Transform: transform(trimMachine)},
			&corev1.Secret{}:     {Transform: transform(trimSecret), Label: labels.NewSelector().Add(*ofCluster)},
		},
	}
}

// pagingInformer makes its first list in pages. An informer asks for resourceVersion
// "0", which an API server answers all at once, and that one response would need
// several times the memory of the whole cache.
func pagingInformer(lw toolscache.ListerWatcher, obj runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	source := toolscache.ToListerWatcherWithContext(lw)
	return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			if o.ResourceVersion == "0" {
				o.ResourceVersion = ""
			}
			return source.ListWithContext(ctx, o)
		},
		WatchFuncWithContext: source.WatchWithContext,
	}, obj, resync, indexers)
}

func (c Config) namespaces() map[string]cache.Config {
	if c.Namespace == "" {
		return nil
	}
	return map[string]cache.Config{c.Namespace: {}}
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

// trimSecret drops the annotations, in which kubectl apply keeps a copy of the data.
func trimSecret(s *metav1.PartialObjectMetadata) { s.Annotations = nil }

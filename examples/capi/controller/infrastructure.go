package controller

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// infrastructure reads and watches the metadata of providers' objects, whose
// kinds are known only from the Machines.
type infrastructure struct {
	// cache is not the manager's, where one kind that we may not list would keep
	// every controller waiting for the cache to sync.
	cache cache.Cache
	live  client.Reader
	// watch is called once for each kind.
	watch func(schema.GroupKind, cache.Informer) error

	mu        sync.Mutex
	informers map[schema.GroupVersionKind]cache.Informer
}

func newInfrastructure(mgr manager.Manager) (*infrastructure, error) {
	c, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient:       mgr.GetHTTPClient(),
		Scheme:           mgr.GetScheme(),
		Mapper:           mgr.GetRESTMapper(),
		DefaultTransform: cache.TransformStripManagedFields(),
	})
	if err != nil {
		return nil, err
	}
	return &infrastructure{cache: c, live: mgr.GetAPIReader(), informers: map[schema.GroupVersionKind]cache.Informer{}}, mgr.Add(c)
}

// read fills in obj, which has its kind, namespace and name.
func (i *infrastructure) read(ctx context.Context, obj *metav1.PartialObjectMetadata) error {
	informer, err := i.informer(ctx, obj)
	if err != nil {
		return err
	}
	if !informer.HasSynced() {
		// The cache would block, perhaps for ever. The API server answers, or says why not.
		return i.live.Get(ctx, client.ObjectKeyFromObject(obj), obj)
	}
	return i.cache.Get(ctx, client.ObjectKeyFromObject(obj), obj)
}

func (i *infrastructure) informer(ctx context.Context, obj *metav1.PartialObjectMetadata) (cache.Informer, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	kind := obj.GroupVersionKind()
	if informer, ok := i.informers[kind]; ok {
		return informer, nil
	}
	informer, err := i.cache.GetInformer(ctx, obj, cache.BlockUntilSynced(false))
	if err != nil {
		return nil, err
	}
	if err := i.watch(kind.GroupKind(), informer); err != nil {
		return nil, err
	}
	i.informers[kind] = informer
	return informer, nil
}

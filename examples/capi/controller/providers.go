package controller

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// providers reads and watches the metadata of infrastructure objects and control
// planes, whose kinds are known only from the references to them.
type providers struct {
	// cache is not the manager's, where one kind that we may not list would keep
	// every controller waiting for the cache to sync.
	cache   cache.Cache
	live    client.Reader
	mapper  meta.RESTMapper
	account account
	// watchers are called once for each kind.
	watchers []func(schema.GroupKind, cache.Informer) error

	mu        sync.Mutex
	informers map[schema.GroupVersionKind]cache.Informer
}

func newProviders(mgr manager.Manager, config Config, self account) (*providers, error) {
	c, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient:        mgr.GetHTTPClient(),
		Scheme:            mgr.GetScheme(),
		Mapper:            mgr.GetRESTMapper(),
		DefaultNamespaces: config.namespaces(),
		DefaultTransform:  cache.TransformStripManagedFields(),
		NewInformer:       pagingInformer,
	})
	if err != nil {
		return nil, err
	}
	return &providers{
		cache:     c,
		live:      mgr.GetAPIReader(),
		mapper:    mgr.GetRESTMapper(),
		account:   self,
		informers: map[schema.GroupVersionKind]cache.Informer{},
	}, mgr.Add(c)
}

// read returns the metadata of the object behind a reference. Any version will do for that.
func (p *providers) read(ctx context.Context, namespace string, ref clusterv1.ContractVersionedObjectReference) (client.Object, error) {
	obj := &metav1.PartialObjectMetadata{}
	if err := p.fill(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, ref.GroupKind(), obj); err != nil {
		return nil, fmt.Errorf("reading %s/%s: %w", ref.Kind, ref.Name, err)
	}
	return obj, nil
}

func (p *providers) fill(ctx context.Context, key client.ObjectKey, kind schema.GroupKind, obj *metav1.PartialObjectMetadata) error {
	mapping, err := p.mapper.RESTMapping(kind)
	if err != nil {
		return err
	}
	if !p.watches(mapping.GroupVersionKind) {
		rights := rightsTo(kind.Group, mapping.Resource.Resource, "get", "list", "watch")
		if err := p.account.require(ctx, rights); err != nil {
			return err
		}
	}
	obj.SetGroupVersionKind(mapping.GroupVersionKind)
	informer, err := p.informer(ctx, obj)
	if err != nil {
		return err
	}
	if !informer.HasSynced() {
		// The cache would block, perhaps for ever. The API server answers, or says why not.
		return p.live.Get(ctx, key, obj)
	}
	return p.cache.Get(ctx, key, obj)
}

func (p *providers) watches(kind schema.GroupVersionKind) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.informers[kind] != nil
}

func (p *providers) informer(ctx context.Context, obj *metav1.PartialObjectMetadata) (cache.Informer, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	kind := obj.GroupVersionKind()
	if informer, ok := p.informers[kind]; ok {
		return informer, nil
	}
	informer, err := p.cache.GetInformer(ctx, obj, cache.BlockUntilSynced(false))
	if err != nil {
		return nil, err
	}
	for _, watch := range p.watchers {
		if err := watch(kind.GroupKind(), informer); err != nil {
			return nil, err
		}
	}
	p.informers[kind] = informer
	return informer, nil
}

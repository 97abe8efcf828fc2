package nodecontroller

import (
	"bytes"
	"context"
	"maps"
	"net/http"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// resyncPeriod is how often every Node is synced without a cause, from the
	// cache. That renews the Events of lasting faults.
	resyncPeriod = 10 * time.Minute
	// pageSize is how many whole Nodes are in memory at once.
	pageSize = 250
)

// nodeCache holds the trimmed Nodes of one cluster. It is a client.Reader.
type nodeCache struct {
	cache cache.Cache
	// filled is closed once the cache has every Node.
	filled chan struct{}
}

// connect makes a client and a cache that know Nodes alone. That spares the
// cluster a discovery, and the caller the wait for it.
func connect(config *rest.Config, httpClient *http.Client) (client.Client, *nodeCache, error) {
	scheme, mapper := runtime.NewScheme(), meta.NewDefaultRESTMapper(nil)
	scheme.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Node{}, &corev1.NodeList{})
	metav1.AddToGroupVersion(scheme, corev1.SchemeGroupVersion)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Node"), meta.RESTScopeRoot)

	api, err := client.New(config, client.Options{HTTPClient: httpClient, Scheme: scheme, Mapper: mapper})
	if err != nil {
		return nil, nil, err
	}
	nodes, err := cache.New(config, cache.Options{
		HTTPClient:                  httpClient,
		Scheme:                      scheme,
		Mapper:                      mapper,
		SyncPeriod:                  ptr.To(resyncPeriod),
		ReaderFailOnMissingInformer: true,
		NewInformer: func(nodes toolscache.ListerWatcher, obj runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
			return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
				ListWithContextFunc:  func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) { return listTrimmed(ctx, api) },
				WatchFuncWithContext: toolscache.ToWatcherWithContext(nodes).WatchWithContext,
			}, obj, resync, indexers)
		},
		DefaultTransform: func(obj any) (any, error) {
			if node, ok := obj.(*corev1.Node); ok {
				trim(node)
			}
			return obj, nil
		},
	})
	return api, &nodeCache{cache: nodes, filled: make(chan struct{})}, err
}

// listTrimmed lists the Nodes as they are now, and trims each page as it comes.
// An informer's own list holds every whole Node in memory before it trims any.
func listTrimmed(ctx context.Context, api client.Reader) (*corev1.NodeList, error) {
	all := &corev1.NodeList{}
	for {
		page := &corev1.NodeList{}
		if err := api.List(ctx, page, client.Limit(pageSize), client.Continue(all.Continue)); err != nil {
			return nil, err
		}
		for i := range page.Items {
			trim(&page.Items[i])
		}
		all.ListMeta, all.Items = page.ListMeta, append(all.Items, page.Items...)
		if all.Continue == "" {
			return all, nil
		}
	}
}

// trim drops the bulk of a Node. A plan needs all the taints, since a patch
// replaces the whole list, and all the annotations, which share a size limit. Of
// the managedFields it reads only who has applied labels and annotations.
func trim(node *corev1.Node) {
	node.Status = corev1.NodeStatus{}
	node.Labels, node.Annotations = interned(node.Labels), interned(node.Annotations)
	var applied []metav1.ManagedFieldsEntry
	for _, entry := range node.ManagedFields {
		if entry.Operation == metav1.ManagedFieldsOperationApply && entry.FieldsV1 != nil {
			if fields, _ := entry.FieldsV1.MarshalJSON(); bytes.Contains(fields, []byte(`"f:metadata"`)) {
				entry.Time = nil
				applied = append(applied, entry)
			}
		}
	}
	node.ManagedFields = applied
}

// interned returns a map whose strings are shared with other Nodes, which mostly have the same.
func interned(m map[string]string) map[string]string {
	if len(m) == 0 {
		return m
	}
	shared := make(map[string]string, len(m))
	for key, value := range m {
		shared[unique.Make(key).Value()] = unique.Make(value).Value()
	}
	return shared
}

// run fills the cache, and keeps it current until ctx is done.
func (n *nodeCache) run(ctx context.Context) error {
	if _, err := n.cache.GetInformer(ctx, &corev1.Node{}, cache.BlockUntilSynced(false)); err != nil {
		return err
	}
	stopped := make(chan error)
	go func() { stopped <- n.cache.Start(ctx) }()
	if n.cache.WaitForCacheSync(ctx) {
		close(n.filled)
	}
	return <-stopped
}

// notify has changed called for every Node, and from then on for each that
// comes, goes, is edited or is due for a resync.
func (n *nodeCache) notify(ctx context.Context, changed func(name string)) error {
	informer, err := n.cache.GetInformer(ctx, &corev1.Node{})
	if err != nil {
		return err
	}
	pass := func(obj any) {
		if name, err := toolscache.DeletionHandlingObjectToName(obj); err == nil {
			changed(name.Name)
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    pass,
		DeleteFunc: pass,
		UpdateFunc: func(before, after any) {
			if needsSync(before.(*corev1.Node), after.(*corev1.Node)) {
				pass(after)
			}
		},
	})
	return err
}

// needsSync leaves out updates of the status, which are most of the traffic. An
// update to the same resourceVersion is a resync.
func needsSync(before, after *corev1.Node) bool {
	return before.ResourceVersion == after.ResourceVersion ||
		before.UID != after.UID ||
		!maps.Equal(before.Labels, after.Labels) ||
		!maps.Equal(before.Annotations, after.Annotations) ||
		!equality.Semantic.DeepEqual(before.Spec, after.Spec) ||
		!equality.Semantic.DeepEqual(before.ManagedFields, after.ManagedFields)
}

// await reports whether the cache was filled before ctx was done.
func (n *nodeCache) await(ctx context.Context) bool {
	select {
	case <-n.filled:
		return true
	case <-ctx.Done():
		return false
	}
}

func (n *nodeCache) ready() error {
	select {
	case <-n.filled:
		return nil
	default:
		return &cache.ErrCacheNotStarted{}
	}
}

// Get implements client.Reader.
func (n *nodeCache) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if err := n.ready(); err != nil {
		return err
	}
	return n.cache.Get(ctx, key, obj, opts...)
}

// List implements client.Reader.
func (n *nodeCache) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if err := n.ready(); err != nil {
		return err
	}
	return n.cache.List(ctx, list, opts...)
}

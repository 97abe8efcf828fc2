package nodecontroller

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// memory is what the Controller remembers of one Node. Only the worker that has
// the Node's name uses it, except that the metrics read standing.
type memory struct {
	uid types.UID
	// spent is the resourceVersion in the last patch that was applied or lost a
	// race. Another patch with it would be refused.
	spent string
	// catchUp is the next wait for the cache to get past spent.
	catchUp time.Duration
	// races counts the patches in a row that lost to another writer, and failures those that failed.
	races, failures int
	// joining says that the Node registered while the Controller ran, and that its first sync has not ended.
	joining bool
	backoff backoff
	// standing is guarded by the Controller's mutex.
	standing standing
}

func (m *memory) spend(node *corev1.Node) { m.spent, m.catchUp = node.ResourceVersion, firstCatchUp }

// recall returns the memory of a Node. A Node that registers again starts afresh.
func (c *Controller) recall(node *corev1.Node) *memory {
	c.mu.Lock()
	defer c.mu.Unlock()
	m := c.memory[node.Name]
	if m == nil || m.uid != node.UID {
		m = &memory{uid: node.UID, joining: true}
		c.memory[node.Name] = m
	}
	return m
}

// rememberAll notes the Nodes that were there before the Controller.
func (c *Controller) rememberAll(ctx context.Context) error {
	var nodes corev1.NodeList
	err := c.cache.List(ctx, &nodes, client.UnsafeDisableDeepCopy)
	for i := range nodes.Items {
		c.recall(&nodes.Items[i]).joining = false
	}
	return err
}

// nodeCount returns the number of Nodes.
func (c *Controller) nodeCount() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.memory)
}

func (c *Controller) forget(ctx context.Context, name string) {
	c.brake.withdraw(name)
	c.mu.Lock()
	_, known := c.memory[name]
	delete(c.memory, name)
	c.mu.Unlock()
	if known && c.options.Deleted != nil {
		c.options.Deleted(ctx, name)
	}
}

package eval

import "sync"

// A memo makes the value of each key once. Goroutines wait for one another only over the same key.
type memo[K comparable, V *File | *Module] struct {
	mutex  sync.Mutex
	values map[K]func() V
}

func (m *memo[K, V]) get(key K, create func() V) V {
	m.mutex.Lock()
	if m.values == nil {
		m.values = map[K]func() V{}
	}
	if m.values[key] == nil {
		m.values[key] = sync.OnceValue(create)
	}
	value := m.values[key]
	m.mutex.Unlock()
	return value()
}

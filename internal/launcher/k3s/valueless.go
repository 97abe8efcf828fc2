package k3s

import (
	"iter"
	"strings"

	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// Newer releases of k3s look through kubelet-arg for the kubelet's config. In doing so they
// take the item after one without "=" for its value, and never pass that item on. The
// item without a value becomes name=true, as in older releases.

const swallowedReason = `k3s takes this kubelet-arg for the value of the one before it, which has no "="; write =true after that one`

// args yields the items of kubelet-arg that k3s uses, in order.
func (c *Config) args() iter.Seq[cellID] {
	return func(yield func(cellID) bool) {
		for _, l := range c.standing[argKey] {
			for i := range l.items {
				if !yield(cellID{l, i}) {
					return
				}
			}
		}
	}
}

func (id cellID) item() string { return id.list.items[id.index].String() }

// swallowed returns, for each item that k3s takes for a value, the item before it. An item
// that waits for a value at the end of the list is there under the zero cellID.
func (c *Config) swallowed(v version.Minor) map[cellID]cellID {
	if !taintsInConfig.Has(v) {
		return nil
	}
	swallowed := map[cellID]cellID{}
	var waiting cellID
	for id := range c.args() {
		switch {
		case waiting.list != nil:
			swallowed[id], waiting = waiting, cellID{}
		case !strings.Contains(id.item(), "=") && !c.valued[id] && (!c.Templated || !placeholder.In(id.item())):
			waiting = id
		}
	}
	if waiting.list != nil {
		swallowed[cellID{}] = waiting
	}
	return swallowed
}

// namesConfig reports whether an item is a flag whose value k3s does take from the next one.
func (id cellID) namesConfig() bool {
	name := strings.TrimPrefix(id.item(), "--")
	return name == kubelet.ConfigFlag || name == kubelet.ConfigDirFlag
}

// freeSwallowed gives its value to each item of the edited file that swallows labels or taints.
func (c *Config) freeSwallowed(w *writer, launch *Launch) {
	for _, l := range c.standing[argKey] {
		cells, _ := l.cells()
		for _, each := range cells {
			by, isSwallowed := launch.swallowed[each.cellID]
			if !isSwallowed {
				continue
			}
			c.giveValue(w, by)
			// Once it is free, it must not take the place of node-label, which registers today.
			if c.valued[by] && !launch.late && each.kind == nodemeta.Label && each.mark() == "" {
				adding := text.At(each.value.Place(), strings.TrimSuffix(each.prefix, "=")+"+=")
				l.items[each.index] = text.Join([]text.Text{adding, each.value}, "")
				w.set(each.cellID, each.item())
			}
		}
	}
}

// giveValue writes out the value that an item has without one, if it is in the edited file.
func (c *Config) giveValue(w *writer, id cellID) {
	if id.list == nil || !w.owns(id.list) || id.item() == "" || id.namesConfig() {
		return
	}
	if c.valued == nil {
		c.valued = map[cellID]bool{}
	}
	c.valued[id] = true
	w.set(id, id.item()+"=true")
}

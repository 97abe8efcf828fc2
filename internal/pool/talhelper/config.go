package talhelper

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/pool"
	"github.com/nodemark/nodemark/internal/text"
)

// A config is the parts of a machine config that bear on the Node.
type config struct {
	p    *pool.Pool
	root *field
}

// A field is a mapping, a list or a single value.
type field struct {
	key text.Text
	// names has the keys of fields in order, and may have some that have been deleted.
	names  []string
	fields map[string]*field
	// items are those of a list, and value is any other value. Both are YAML.
	items []text.Text
	value text.Text
}

const schedulesKey = "allowSchedulingOnControlPlanes"

// bearsOnNode matches the paths that the launcher of Talos reads, and those on the way to them.
var bearsOnNode = regexp.MustCompile(`^(machine(/(type|node(Labels|Annotations|Taints)(/.*)?|kubelet(/(image|skipNodeRegistration|extraArgs(/.*)?|` +
	`extraConfig(/(?i:registerWithTaints|registerNode|nodeLabels))?))?))?|cluster(/(allowSchedulingOn\w*|externalCloudProvider(/enabled)?))?)$`)

func newConfig(p *pool.Pool) *config { return &config{p: p, root: &field{}} }

// at returns the field at a path, which it makes if need be.
func (c *config) at(path []string) *field {
	f := c.root
	for _, name := range path {
		if f.fields == nil {
			f.fields, f.items, f.value = map[string]*field{}, nil, text.Text{}
		}
		if f.fields[name] == nil {
			f.fields[name] = &field{key: c.p.Own(name)}
			f.names = append(f.names, name)
		}
		f = f.fields[name]
	}
	return f
}

// has reports whether there is anything at a path. Talos leaves an empty mapping out.
func (c *config) has(path ...string) bool {
	f := c.root
	for _, name := range path {
		f = f.fields[name]
		if f == nil {
			return false
		}
	}
	return len(f.fields) > 0 || f.value.Len() > 0
}

func (c *config) setOwn(value string, path ...string) {
	c.at(path).value = pool.Quote(c.p.Own(value))
}

func (c *config) delete(path ...string) { delete(c.at(path[:len(path)-1]).fields, path[len(path)-1]) }

// merge puts a value at a path as a strategic merge patch does: mappings are joined, lists add up,
// and any other value replaces the one before it, unless it is empty.
func (c *config) merge(v pool.Value, path ...string) {
	if !v.IsSet() && len(path) < 3 || !bearsOnNode.MatchString(strings.Join(path, "/")) {
		return
	}
	c.p.UseText(v.Key())
	if v.Get("$patch").String() == "delete" {
		c.delete(path...)
		return
	}
	f := c.at(path)
	if v.Name() == path[len(path)-1] {
		f.key = v.Key()
	}
	if v.IsMapping() {
		for _, each := range v.Fields() {
			c.merge(each, append(slices.Clip(path), each.Name())...)
		}
		return
	}
	c.p.Use(v)
	if v.Text().Len() == 0 && !v.IsList() && f.value.Len() > 0 {
		return
	}
	f.fields, f.names, f.value = nil, nil, v.YAML()
	for _, item := range v.Items() {
		f.items = append(f.items, item.YAML())
	}
	if !v.IsList() {
		f.items = nil
	}
}

// text returns the config as a document.
func (c *config) text() text.Text { return pool.Document(c.root.lines()...) }

func (f *field) liveNames() []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(f.names), func(name string) bool {
		isRepeat := seen[name]
		seen[name] = true
		return isRepeat || f.fields[name] == nil
	})
}

func (f *field) lines() []text.Text {
	var lines []text.Text
	for _, name := range f.liveNames() {
		lines = append(lines, pool.Field(pool.Quote(f.fields[name].key), f.fields[name].yaml()))
	}
	return lines
}

func (f *field) yaml() text.Text {
	switch {
	case len(f.items) > 0:
		return pool.List(f.items...)
	case f.value.Len() > 0:
		return f.value
	}
	return pool.Mapping(f.lines()...)
}

package talos

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
)

// A patchedConfig is what a JSON patch makes of a config that the input lacks.
type patchedConfig struct {
	*config
	root *yaml.Node
	// isOpen has the mappings that the config is taken to have already. They may have more keys
	// than the patch shows, except for those in removed.
	isOpen  map[*yaml.Node]bool
	removed map[location]bool
}

// A location is a key of a mapping. The key need not exist.
type location struct {
	parent *yaml.Node
	name   string
}

// bearsOnEntries matches the pointers under which labels or taints may stand.
var bearsOnEntries = regexp.MustCompile(`^/machine(/node(Labels|Annotations|Taints)(/.*)?|/kubelet(/extra(Args|Config)(/.*)?)?)?$`)

// applyPatch returns the config as far as the operations show it.
func (c *config) applyPatch(operations []*yaml.Node) *yaml.Node {
	p := &patchedConfig{config: c, root: document.Mapping(), removed: map[location]bool{}}
	p.isOpen = map[*yaml.Node]bool{p.root: true}
	for _, op := range operations {
		if c.limits.Refused() {
			break
		}
		path, from := document.Get(op, "path"), document.Get(op, "from")
		isFollowed := p.apply(document.Text(document.Get(op, "op")), path, from, document.Get(op, "value"))
		if !bearsOnEntries.MatchString(document.Text(path)) && !bearsOnEntries.MatchString(document.Text(from)) {
			continue
		}
		p.pointers = append(p.pointers, c.doc.Text(path), c.doc.Text(from))
		if !isFollowed {
			const cause = "what this operation does depends on the config that it patches"
			c.unfollowed = append(c.unfollowed, machine.Unresolved(c.doc.Place(op), cause, "check the patched config"))
		}
	}
	return p.root
}

// apply carries out one operation, and reports false if that cannot be told.
func (p *patchedConfig) apply(op string, path, from, value *yaml.Node) bool {
	if op == "move" || op == "copy" {
		source, ok := p.locate(from)
		if !ok || op == "move" && !p.mustExist(source, from) {
			return false
		}
		value = document.Get(source.parent, source.name)
		if value == nil || p.isOpen[value] {
			return false
		}
		if op == "move" {
			p.remove(source)
		}
	}
	at, ok := p.locate(path)
	// Unlike the standard, Talos lets "replace" add a key.
	if !ok || op == "remove" && !p.mustExist(at, path) {
		return false
	}
	old := document.Get(at.parent, at.name)
	switch op {
	case "remove":
		p.remove(at)
	case "test":
		if old != nil && document.IsScalar(old) && document.Text(old) != document.Text(value) && !placeholder.In(old.Value+document.Text(value)) {
			p.refuse(path, "this test fails", "take it out, or mend the operations before it")
		}
	case "add", "replace", "move", "copy":
		if op == "add" && p.dropsEntries(document.Text(path), old, value) {
			const cause = "the labels or taints that an earlier operation has put under %.80s are lost, because this one replaces all that is there"
			p.findings = append(p.findings, finding.Finding{
				Code: finding.Lost, Severity: finding.Error, Place: p.doc.Place(path),
				Cause:  fmt.Sprintf(cause, path.Value),
				Remedy: "add each key by a path of its own",
			})
		}
		p.remove(at)
		if value != nil {
			delete(p.removed, at)
			at.parent.Content = append(at.parent.Content, keyAt(path, at.name), p.copyMappings(value))
		}
	}
	return true
}

// locate follows a pointer to its last step. It reports false if that leads through anything but mappings.
func (p *patchedConfig) locate(pointer *yaml.Node) (location, bool) {
	steps := strings.Split(document.Text(pointer), "/")
	if len(steps) < 2 || len(steps) > limit.MaxDepth || steps[0] != "" {
		return location{}, false
	}
	at := location{parent: p.root}
	for i, step := range steps[1:] {
		if i > 0 && !p.enter(&at, pointer) {
			return location{}, false
		}
		at.name = fromPointer.Replace(step)
		p.limits.Charge(limit.Copied, 64+len(at.parent.Content), text.Text{})
	}
	return at, true
}

// enter moves a location into the mapping that it names. If the patch has not shown that mapping,
// the config is taken to have it.
func (p *patchedConfig) enter(at *location, pointer *yaml.Node) bool {
	if !p.mustExist(*at, pointer) || at.name == syntax.TaintsField {
		return false
	}
	child := document.Get(at.parent, at.name)
	if child == nil {
		child = document.Mapping()
		p.isOpen[child] = true
		at.parent.Content = append(at.parent.Content, keyAt(pointer, at.name), child)
	}
	at.parent = child
	return document.IsMapping(child)
}

// mustExist reports whether a key may be there, and else gives the fault.
func (p *patchedConfig) mustExist(at location, pointer *yaml.Node) bool {
	if document.Get(at.parent, at.name) != nil || p.isOpen[at.parent] && !p.removed[at] {
		return true
	}
	if !p.isTemplate {
		p.refuse(pointer, fmt.Sprintf("the operations before this one leave no %.80q", at.name), "mend its path")
	}
	return false
}

func (p *patchedConfig) remove(at location) {
	p.removed[at] = true
	for i := len(at.parent.Content) - 2; i >= 0; i -= 2 {
		if at.parent.Content[i].Value == at.name {
			p.accountForKeys(at.parent.Content[i+1])
			at.parent.Content = slices.Delete(at.parent.Content, i, i+2)
		}
	}
}

// accountForKeys notes the keys of a removed value, at any depth, so that none is reported as unread.
func (p *patchedConfig) accountForKeys(removed *yaml.Node) {
	for _, pair := range document.Pairs(removed) {
		if p.limits.Charge(limit.Step, 1, text.Text{}) {
			p.accounted = append(p.accounted, p.doc.Text(pair.Key))
			p.accountForKeys(pair.Value)
		}
	}
}

// copyMappings returns a copy of a value's mappings, which later operations may change.
func (p *patchedConfig) copyMappings(value *yaml.Node) *yaml.Node {
	if !document.IsMapping(value) || !p.limits.Charge(limit.Step, 4+len(value.Content), text.Text{}) {
		return value
	}
	copied := *value
	copied.Content = nil
	for _, pair := range document.Pairs(value) {
		copied.Content = append(copied.Content, pair.Key, p.copyMappings(pair.Value))
	}
	return &copied
}

// keyAt returns a key that stands where a pointer does.
func keyAt(pointer *yaml.Node, name string) *yaml.Node {
	key := document.String(name)
	key.Line, key.Column = pointer.Line, pointer.Column
	return key
}

// dropsEntries reports whether a value lacks a label, a taint or a list of them that an older one has.
func (p *patchedConfig) dropsEntries(pointer string, old, value *yaml.Node) bool {
	kept := map[string]*yaml.Node{}
	for _, pair := range document.Pairs(value) {
		kept[pair.Key.Value] = pair.Value
	}
	return slices.ContainsFunc(document.Pairs(old), func(pair document.Pair) bool {
		name := pair.Key.Value
		isList := name == syntax.LabelsFlag || name == syntax.TaintsFlag || name == syntax.TaintsField
		if entryMaps[pointer] != 0 || isList {
			return kept[name] == nil
		}
		return p.dropsEntries(pointer+"/"+name, pair.Value, kept[name])
	})
}

package kubeletargs

import (
	"fmt"
	"slices"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// configTaints returns the list that stands after the config and its drop-ins.
func (p *prediction) configTaints(fields []configField) taintList {
	// The kubelet merges the layers as JSON, so only the last field of each sort is left.
	var config, miscased, dropIn *configField
	for _, f := range fields {
		last := &config
		switch {
		case f.labels:
			continue
		case f.ignored != "":
			p.dropTaints(listOf(&f), f.ignored)
			continue
		case !p.minor.Supports(version.ConfigTaints):
			p.dropTaints(listOf(&f), fmt.Sprintf("a %s kubelet ignores %s in its config; use --%s", p.minor, taintsField, taintsFlag))
			continue
		case f.miscased():
			last = &miscased
		case f.layer.dropIn:
			last = &dropIn
		}
		p.replaceField(*last, &f)
		*last = &f
	}
	for _, f := range []*configField{config, miscased, dropIn} {
		p.checkTypes(f)
	}

	// It then decodes what is left into one list, each on top of the one before.
	decoded := []*configField{config, miscased, dropIn}
	switch {
	case p.minor.Supports(version.OverlaidDropIns):
	case dropIn != nil:
		p.replaceField(config, dropIn)
		decoded = decoded[1:]
	case len(listOf(config).entries) > 0:
		decoded = []*configField{miscased, config}
	}
	var list taintList
	var standing *layer
	for _, f := range decoded {
		if f != nil && !document.IsNull(f.Value) {
			list, standing = p.overlay(f, list), f.layer
		}
	}
	return p.resetAbove(standing, list)
}

func (p *prediction) replaceField(earlier, later *configField) {
	if earlier != nil {
		p.dropTaints(listOf(earlier), replacedBy(later))
	}
}

func replacedBy(f *configField) string {
	return fmt.Sprintf("the %s at %s replaces the whole list", f.Key.Value, f)
}

// overlay returns the list of f, in which each taint takes the fields that it
// omits from the taint at the same index of the list below.
func (p *prediction) overlay(f *configField, below taintList) taintList {
	p.dropTaints(below, replacedBy(f))
	list := listOf(f)
	for i, t := range f.taints()[:min(len(list.entries), len(below.entries))] {
		e, under := &list.entries[i], below.entries[i]
		p.dropped = append(p.dropped, Loss{*e, fmt.Sprintf(`on a %s kubelet it takes the fields that it omits from the %s at %s; write value: ""`, p.minor, under, under.Origin())})
		if !t.has("key") {
			e.Key.Name = under.Key.Name
		}
		if !t.has("value") {
			e.Value = under.Value
		}
		if !t.has("effect") {
			e.Key.Effect = under.Key.Effect
		}
	}
	return list
}

// resetAbove returns the list of a layer, unless a later drop-in resets it.
func (p *prediction) resetAbove(standing *layer, list taintList) taintList {
	if p.minor.Supports(version.MergedDropIns) {
		return list
	}
	for _, l := range p.layers[slices.Index(p.layers, standing)+1:] {
		if !l.skipped() {
			p.dropTaints(list, fmt.Sprintf("on a %s kubelet, %s resets every field that it omits", p.minor, l))
			return taintList{}
		}
	}
	return list
}

func listOf(f *configField) taintList {
	if f == nil {
		return taintList{}
	}
	list := taintList{source: f.layer.String()}
	for _, t := range f.taints() {
		list.entries = append(list.entries, f.entry(t))
		if t.has("timeAdded") {
			list.timeAdded = f.layer.at(t.node.Line)
		}
	}
	return list
}

func (f configField) entry(t configTaint) nodemeta.Entry {
	taint := t.taint()
	return nodemeta.Entry{Key: nodemeta.TaintKey(taint), Value: taint.Value, Source: f.layer.String(), Line: t.node.Line}
}

// checkTypes fails on a field that the kubelet cannot decode, and notes what its
// decoder passes over.
func (p *prediction) checkTypes(f *configField) {
	if f == nil {
		return
	}
	const objects = "a kubelet will not start unless %s is a list of objects; write each taint as {key: k, value: v, effect: NoSchedule}"
	if !document.IsNull(f.Value) && !document.IsSequence(f.Value) {
		p.fail(f.String(), objects, taintsField)
	}
	for _, t := range f.taints() {
		where := f.layer.at(t.node.Line)
		if !document.IsNull(t.node) && !document.IsMapping(t.node) {
			p.fail(where, objects, taintsField)
		}
		for _, name := range taintFields {
			if n := t.fields[name]; !document.IsString(n) {
				p.fail(where, "the taint's %s %.80q is not a string in YAML, and a kubelet will not start with it; put it in quotes", name, n.Value)
			}
		}
		for _, pair := range t.unknown {
			meant := f.entry(t)
			meant.Value = document.Text(pair.Value)
			p.dropped = append(p.dropped, Loss{meant, fmt.Sprintf("the kubelet ignores the field %q; a taint has key, value and effect", pair.Key.Value)})
		}
	}
}

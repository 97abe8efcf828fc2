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
	overlaid := p.minor.Supports(version.OverlaidDropIns)
	// The last field of the config and that of the drop-ins are all that is decoded.
	var config, dropIn *configField
	for _, f := range fields {
		switch readAnyway := f.miscased && f.layer.dropIn && overlaid; {
		case f.labels:
		case f.ignored != "" && !readAnyway:
			p.dropTaints(listOf(&f), f.ignored)
		case !p.minor.Supports(version.ConfigTaints):
			p.dropTaints(listOf(&f), fmt.Sprintf("a %s kubelet ignores %s in its config; use --%s", p.minor, taintsField, taintsFlag))
		case f.layer.dropIn:
			p.replaceField(dropIn, &f)
			dropIn = &f
		default:
			p.replaceField(config, &f)
			config = &f
		}
	}
	p.checkTypes(config)
	p.checkTypes(dropIn)

	standing := config
	if dropIn != nil && (!overlaid || !document.IsNull(dropIn.Value)) {
		p.replaceField(config, dropIn)
		standing = dropIn
	}
	list := listOf(standing)
	if overlaid && standing != config {
		p.overlay(&list, dropIn, listOf(config))
	}
	for _, l := range slices.Backward(p.layers) {
		if standing == nil || l == standing.layer || p.minor.Supports(version.MergedDropIns) {
			break
		}
		if !l.skipped() {
			p.dropTaints(list, fmt.Sprintf("on a %s kubelet, %s resets every field that it omits", p.minor, l))
			return taintList{}
		}
	}
	return list
}

func (p *prediction) replaceField(earlier, later *configField) {
	p.dropTaints(listOf(earlier), fmt.Sprintf("the %s at %s replaces the whole list", taintsField, later))
}

// overlay fills what each taint of a drop-in omits from the config's taint at
// the same index.
func (p *prediction) overlay(list *taintList, dropIn *configField, config taintList) {
	for i, t := range dropIn.taints() {
		if i >= len(config.entries) {
			break
		}
		e, under := &list.entries[i], config.entries[i]
		p.dropped = append(p.dropped, Loss{*e, fmt.Sprintf("on a %s kubelet, a drop-in's taint takes the fields it omits from the config's %s; write value: \"\"", p.minor, under)})
		omits := func(name string) bool { return document.IsNull(document.Get(t.node, name)) }
		if omits("key") {
			e.Key.Name = under.Key.Name
		}
		if omits("value") {
			e.Value = under.Value
		}
		if omits("effect") {
			e.Key.Effect = under.Key.Effect
		}
	}
}

func listOf(f *configField) taintList {
	if f == nil {
		return taintList{}
	}
	list := taintList{source: f.layer.String()}
	for _, t := range f.taints() {
		list.entries = append(list.entries, nodemeta.Entry{Key: nodemeta.TaintKey(t.Taint), Value: t.Value, Source: list.source, Line: t.node.Line})
		if t.timeAdded {
			list.timeAdded = f.layer.at(t.node.Line)
		}
	}
	return list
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
		for _, name := range t.mistyped {
			p.fail(where, "the taint's %s %.80q is not a string in YAML, and a kubelet will not start with it; put it in quotes", name, document.Get(t.node, name).Value)
		}
		for _, name := range t.unknown {
			p.dropped = append(p.dropped, Loss{
				nodemeta.Entry{Key: nodemeta.TaintKey(t.Taint), Value: document.Text(document.Get(t.node, name)), Source: f.layer.String(), Line: t.node.Line},
				fmt.Sprintf("the kubelet ignores the field %q; a taint has key, value and effect", name)})
		}
	}
}

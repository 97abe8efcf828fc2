package pool

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/boot/limit"
	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// This file has the shapes in which pools list entries. Each reader accounts for the field that it
// is given, gives the pool the faults of that field, and returns the entries that have none.

// Labels reads a map of labels.
func (p *Pool) Labels(v Value) []Entry { return p.valid(p.readMap(nodemeta.Label, v)) }

// Label reads one label from its two parts.
func (p *Pool) Label(name, value Value) []Entry {
	p.Use(name, value)
	if !p.isString(name) || !p.isString(value) {
		return nil
	}
	return p.valid([]Entry{{Kind: nodemeta.Label, Name: name.Text(), Value: value.Text()}})
}

// Annotations reads a map of annotations.
func (p *Pool) Annotations(v Value) []Entry { return p.valid(p.readMap(nodemeta.Annotation, v)) }

// TaintMap reads a map from the keys of taints to "value:Effect", or to an effect alone.
func (p *Pool) TaintMap(v Value) []Entry {
	entries := p.readMap(nodemeta.Taint, v)
	for i, e := range entries {
		if colon := strings.LastIndexByte(placeholder.Mask(e.Value.String()), ':'); colon >= 0 {
			entries[i].Value, entries[i].Effect = e.Value.Slice(0, colon), e.Value.From(colon+1)
		} else {
			entries[i].Value, entries[i].Effect = e.Value.Slice(0, 0), e.Value
		}
	}
	return p.valid(entries)
}

func (p *Pool) readMap(kind nodemeta.Kind, v Value) []Entry {
	if !p.hasShape(v, v.IsMapping(), "a map", "write each entry as key: value") {
		return nil
	}
	var entries []Entry
	index := map[string]int{}
	for _, field := range v.Fields() {
		e := Entry{Kind: kind, Name: field.Key(), Value: field.Text()}
		earlier, isRepeated := index[field.Name()]
		switch {
		case field.Name() == patchDirective || !p.isString(field):
		case !field.IsSet() && len(field.Holes()) > 0:
			// The hole's own note says that the value is not known.
		case !field.IsSet() && p.kind.Decoding == Pruning:
			cause := e.String() + " is lost, because the API server drops a key whose value is null"
			p.Add(finding.Warn(finding.Lost, e.Place(), cause, `write "" for an empty value`))
		case isRepeated && p.kind.Decoding == Strict:
			p.Refuse(e, "it is there twice", "keep one")
		case isRepeated:
			if first := entries[earlier]; first.Value.String() != e.Value.String() {
				p.Add(finding.Warn(finding.Lost, first.Place(), "this value of "+e.String()+" is lost, because the key is there again", "keep one"))
			}
			entries[earlier] = e
		default:
			index[field.Name()] = len(entries)
			entries = append(entries, e)
		}
	}
	return entries
}

// patchDirective is a key of a strategic merge patch, which a pool may be.
const patchDirective = "$patch"

// Strings reads a list of strings, and does not judge them.
func (p *Pool) Strings(v Value) []text.Text {
	if !p.hasShape(v, v.IsList(), "a list", `start each item with "- "`) {
		return nil
	}
	var items []text.Text
	for _, item := range v.Items() {
		if p.isString(item) {
			items = append(items, item.Text())
		}
	}
	return items
}

// TaintItems reads a list of strings, each as key=value:Effect.
func (p *Pool) TaintItems(v Value) []Entry {
	var entries []Entry
	for _, item := range p.Strings(v) {
		masked := placeholder.Mask(item.String())
		colon := strings.LastIndexByte(masked, ':')
		if colon < 0 && placeholder.In(item.String()) {
			p.Add(machine.Hole(item, "taints"))
			continue
		}
		e := Entry{Kind: nodemeta.Taint, Name: item}
		if colon >= 0 {
			e.Name, e.Effect, masked = item.Slice(0, colon), item.From(colon+1), masked[:colon]
		}
		if equals := strings.IndexByte(masked, '='); equals >= 0 {
			e.Name, e.Value = e.Name.Slice(0, equals), e.Name.From(equals+1)
		}
		entries = append(entries, e)
	}
	return p.valid(entries)
}

// A TaintForm says how a provisioner's taint differs from that of Kubernetes.
type TaintForm struct {
	// Effects are its spellings of NoSchedule, PreferNoSchedule and NoExecute.
	Effects []string
	// Others are its further keys.
	Others []string
	// AnyCase says that the letter case of a key does not count.
	AnyCase bool
}

// CoreTaint is the form of a taint in the API of Kubernetes.
var CoreTaint = TaintForm{Others: []string{"timeAdded"}}

// CloudTaint is the form of a taint in the APIs of EKS and GKE.
var CloudTaint = TaintForm{Effects: []string{"NO_SCHEDULE", "PREFER_NO_SCHEDULE", "NO_EXECUTE"}}

var effects = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}

// Taints reads a list of taints, each with a key, a value and an effect.
func (p *Pool) Taints(v Value, form TaintForm) []Entry {
	if !p.hasShape(v, v.IsList(), "a list", `start each taint with "- key:"`) {
		return nil
	}
	return p.readTaints(v.Items(), v.Name(), form)
}

// NamedTaints is [Pool.Taints] for a list, or for a map whose keys mean nothing.
func (p *Pool) NamedTaints(v Value, form TaintForm) []Entry {
	if !v.IsMapping() {
		return p.Taints(v, form)
	}
	p.Use(v)
	return p.readTaints(v.Fields(), v.Name(), form)
}

func (p *Pool) readTaints(items []Value, list string, form TaintForm) []Entry {
	var entries []Entry
	for _, item := range items {
		switch {
		case item.IsOpen():
			p.Add(machine.Hole(item.Text(), "taints"))
		case item.Get(patchDirective).IsSet():
		case !item.IsMapping():
			p.Add(finding.Fault(item.Place(), "this item of "+list+" is not a mapping", "write it with key, value and effect"))
		default:
			if e, ok := p.readTaint(item, form); ok {
				entries = append(entries, e)
			}
		}
	}
	return p.valid(entries)
}

func (p *Pool) readTaint(item Value, form TaintForm) (e Entry, ok bool) {
	start := item.Start().Slice(0, 0)
	e, ok = Entry{Kind: nodemeta.Taint, Name: start}, true
	parts := map[string]*text.Text{"key": &e.Name, "value": &e.Value, "effect": &e.Effect}
	for _, field := range item.Fields() {
		name := field.Name()
		if form.AnyCase {
			name = strings.ToLower(name)
		}
		if part := parts[name]; part != nil {
			*part = field.Text()
			ok = p.isString(field) && ok
		} else if !slices.Contains(form.Others, name) {
			p.addUnknownKey(field, "a taint has key, value and effect")
		}
	}
	if (e.Name.Len() == 0 || e.Effect.Len() == 0) && len(item.Holes()) > 0 {
		return e, false // The hole's own note says that the taint is not known.
	}
	if len(form.Effects) == 0 || placeholder.In(e.Effect.String()) {
		return e, ok
	}
	i := slices.Index(form.Effects, e.Effect.String())
	if i < 0 {
		cause := fmt.Sprintf("%.40q is not an effect of a taint here", e.Effect)
		p.Add(finding.Fault(item.Get("effect").Or(item).Place(), cause, "write "+strings.Join(form.Effects[:2], ", ")+" or "+form.Effects[2]))
		return e, false
	}
	e.Effect = text.At(e.Effect.Place(), string(effects[i]))
	return e, ok
}

// addUnknownKey reports a key of a taint that the provisioner does not have.
func (p *Pool) addUnknownKey(field Value, remedy string) {
	switch {
	case placeholder.In(field.Name()):
		p.Add(machine.Hole(field.Key(), "of the taint"))
	case p.kind.Decoding == Strict:
		p.Add(finding.Fault(field.Place(), fmt.Sprintf("%s refuses the key %.40q", p.kind.Name, field.Name()), remedy))
	default:
		p.Add(finding.Warn(finding.Lost, field.Place(), fmt.Sprintf("the key %.40q is dropped or refused", field.Name()), remedy))
	}
}

// hasShape accounts for a field, and reports whether it has entries to read.
func (p *Pool) hasShape(v Value, isOfShape bool, shape, remedy string) bool {
	p.Use(v)
	switch {
	case v.IsOpen():
		p.Add(machine.Hole(v.Text(), "of "+v.Name()))
		return false
	case v.IsSet() && !isOfShape:
		p.Add(finding.Fault(v.Place(), v.Name()+" is not "+shape, remedy))
	}
	return isOfShape && !p.m.Limits.Refused()
}

// isString reports whether a value is a string or null, and else gives the fault.
func (p *Pool) isString(v Value) bool {
	switch {
	case v.IsOpen() || !v.IsSet() || document.IsString(v.node):
		return true
	case document.IsScalar(v.node):
		p.Add(finding.Fault(v.Text().Place(), fmt.Sprintf("%.40s is not a string in YAML", v), "put it in quotes"))
	default:
		p.Add(finding.Fault(v.Place(), "this is a list or a mapping, and must be one string", "check its indentation"))
	}
	return false
}

const refusedWrite = "all that the provisioner applies is lost, because the API server refuses its write to the Node: "

// valid gives the pool the faults of the entries, and returns those that have none.
func (p *Pool) valid(entries []Entry) []Entry {
	return slices.DeleteFunc(entries, func(e Entry) bool {
		if !p.m.Limits.Charge(limit.Step, 4, e.Name) {
			return true
		}
		faults := e.faults()
		for _, f := range faults {
			if p.AppliesUnchecked {
				cause, remedy := f.Explain()
				f = finding.Finding{Code: finding.Lost, Severity: finding.Error, Place: f.Place, Cause: refusedWrite + cause, Remedy: remedy}
				p.isWriteRefused = true
			}
			p.Add(f)
		}
		return len(faults) > 0
	})
}

// RefuseRepeats gives a fault for each taint whose key and effect an earlier one has.
func (p *Pool) RefuseRepeats(taints []Entry) {
	seen := map[nodemeta.Key]bool{}
	for _, e := range taints {
		if seen[e.Key()] && !e.IsOpen() {
			p.Refuse(e, "it is there twice", "keep one")
		}
		seen[e.Key()] = true
	}
}

// entryKeys are what people call a list of labels or taints. [syntax.Closest] knows their variants.
var entryKeys = []string{"labels", "taints", "startupTaints", "kubernetesLabels", "kubernetesTaints", "k8sLabels", syntax.TaintsField}

// LoseStrays reports each key of the mappings that has not been read, and that was plainly meant as
// labels or taints. The remedy says where those go.
func (p *Pool) LoseStrays(remedy string, mappings ...Value) {
	for _, mapping := range mappings {
		fields, last := mapping.Fields(), map[string]int{}
		for i, field := range fields {
			last[field.Name()] = i
		}
		if !p.m.Limits.Charge(limit.Step, 8*len(fields), p.at.Start()) {
			return
		}
		for i, field := range fields {
			isEmpty := len(field.Fields())+len(field.Items())+len(field.String()) == 0
			meant := syntax.Closest(field.Name(), entryKeys)
			if isEmpty || meant == "" || p.isRead[field.key] {
				continue
			}
			p.Use(field)
			f := finding.Finding{Code: finding.Lost, Severity: finding.Error, Place: field.Place(), Remedy: remedy}
			switch {
			case last[field.Name()] != i && p.kind.Decoding != Strict:
				f.Cause, f.Remedy = fmt.Sprintf("all of this %q is lost, because the key is there again", field.Name()), "join the two"
			case p.kind.Decoding == Strict && (!strings.EqualFold(field.Name(), meant) || field.Name() == meant):
				f.Code, f.Cause = finding.Invalid, fmt.Sprintf("%s refuses the key %q here", p.kind.Name, field.Name())
			default:
				f.Cause = fmt.Sprintf("all of %q is lost, because %s has no such field here", field.Name(), p.kind.Name)
			}
			p.Add(f)
		}
	}
}

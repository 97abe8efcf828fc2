package nodemeta

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/syntax"
)

// listItems returns the items of a list that are not empty. Any other node
// counts as a list of one.
func listItems(n *yaml.Node) []*yaml.Node {
	all := []*yaml.Node{n}
	if document.IsSequence(n) {
		all = document.Items(n)
	}
	items := all[:0]
	for _, item := range all {
		if !document.IsNull(item) {
			items = append(items, item)
		}
	}
	return items
}

// readPairs reads a section of labels or annotations.
func (b *builder) readPairs(kind Kind, n *yaml.Node, p *field.Path) {
	if document.IsMapping(n) {
		for i, pair := range document.Pairs(n) {
			b.readPair(kind, pair, p)
			// In {a: b, c}, YAML puts the empty value right at the end of a key that has no colon.
			if k, v := pair.Key, pair.Value; i > 0 && document.IsNull(v) && v.Line == k.Line && v.Column == k.Column+len(k.Value) {
				b.doubt(BareKey, k.Line, k.Value)
			}
		}
		return
	}
	items := listItems(n)
	for i, item := range items {
		text, ok := b.scalar(item, p, "write each item as key=value, or drop the dashes and write key: value")
		// In [a=b, c], YAML itself has split the list at the comma.
		if i > 0 && item.Style == 0 && item.Line == items[i-1].Line && strings.Contains(items[i-1].Value, "=") && plainKey(text) {
			b.doubt(BareKey, item.Line, text)
		}
		switch {
		case !ok || strings.TrimSpace(text) == "":
		case kind == Label:
			b.addLabelList(text, item.Line, p)
		case !document.IsSequence(n):
			b.fail(item.Line, invalid(p, text, "annotations may hold commas, so they cannot share a line; write each as key: value"))
		default:
			key, value, _ := strings.Cut(text, "=")
			b.addPair(kind, strings.TrimSpace(key), value, item.Line, p)
		}
	}
}

func (b *builder) readPair(kind Kind, pair document.Pair, parent *field.Path) {
	key, ok := b.scalar(pair.Key, parent, "write a plain key, and quote any {{ }}")
	if !ok || b.faults.Full() {
		return
	}
	p := keyPath(parent, key)
	value, ok := b.scalar(pair.Value, p, "write one plain value, in quotes if it starts with { or [, and check the indentation")
	if ok && value != "" && document.IsNull(pair.Value) {
		b.fail(pair.Value.Line, invalid(p, value, fmt.Sprintf(`this could mean the text, no value or a removal; write %q or "", or list the key under remove`, value)))
	} else if ok {
		b.addPair(kind, key, value, pair.Key.Line, parent)
	}
}

// readTaints reads a section of taints or startup taints.
func (b *builder) readTaints(n *yaml.Node, startup bool, p *field.Path) {
	b.walkTaints(n, p,
		func(text string, line int, p *field.Path) { b.addTaintItem(text, startup, line, p) },
		func(t corev1.Taint, line int, p *field.Path) { b.addTaint(t, startup, line, p) })
}

// walkTaints finds the taints of a section in each of their three forms. A
// string goes to onText, and an object or a map's entry to onTaint.
func (b *builder) walkTaints(n *yaml.Node, p *field.Path, onText func(string, int, *field.Path), onTaint func(corev1.Taint, int, *field.Path)) {
	if document.IsMapping(n) {
		b.walkTaintMap(n, p, onTaint)
		return
	}
	index := 0
	for _, item := range listItems(n) {
		if b.faults.Full() {
			return
		}
		if document.IsMapping(item) {
			if t, ok := b.taintObject(item, p.Index(index)); ok {
				onTaint(t, item.Line, p.Index(index))
			}
			index++
			continue
		}
		list, _ := b.scalar(item, p.Index(index), "write each item as key=value:Effect")
		for each := range commaItems(list) {
			onText(each.String(), item.Line, p.Index(index))
			index++
		}
	}
}

// walkTaintMap reads key: "value:Effect", where a list gives a key several effects.
func (b *builder) walkTaintMap(n *yaml.Node, parent *field.Path, onTaint func(corev1.Taint, int, *field.Path)) {
	if key := document.Get(n, "key"); key != nil && document.Get(n, "effect") != nil && document.IsScalar(key) && !looksLikeTaint(":"+key.Value) {
		b.fail(n.Line, field.TypeInvalid(parent, describe(n), `this is one taint, where a list of them belongs; put "- " before its first field`))
		return
	}
	const fix = `write key: "value:Effect"`
	lines := map[string]int{}
	for _, pair := range document.Pairs(n) {
		key, ok := b.scalar(pair.Key, parent, fix)
		if !ok || b.faults.Full() {
			continue
		}
		p, line := keyPath(parent, key), pair.Key.Line
		if first, seen := lines[key]; seen {
			b.fail(line, duplicate(p, key, fmt.Sprintf("it is also on line %d; for several effects, write the taints as a list", first)))
			continue
		}
		lines[key] = line
		items := listItems(pair.Value)
		if len(items) == 0 {
			onTaint(corev1.Taint{Key: key}, line, p)
		}
		for _, item := range items {
			if text, ok := b.scalar(item, p, fix); ok {
				colon := strings.LastIndexByte(text, ':')
				value, effect := text[:max(colon, 0)], text[colon+1:]
				onTaint(corev1.Taint{Key: key, Value: strings.TrimSpace(value), Effect: corev1.TaintEffect(strings.TrimSpace(effect))}, line, p)
			}
		}
	}
}

// taintObject reads {key, value, effect}. As in Kubernetes, null is absent.
func (b *builder) taintObject(n *yaml.Node, p *field.Path) (corev1.Taint, bool) {
	if pairs := document.Pairs(n); len(pairs) == 1 && pairs[0].Key.Value != "effect" && looksLikeTaint(":"+pairs[0].Value.Value) {
		key, rest := pairs[0].Key.Value, pairs[0].Value.Value
		joint := ":"
		if strings.Contains(rest, ":") {
			joint = "="
		}
		return corev1.Taint{}, !b.fail(n.Line, invalid(p, key+": "+rest, fmt.Sprintf("the space after the colon makes this a map; write %q", clip(key+joint+rest))))
	}
	before := len(b.faults.All())
	parts := map[string]string{}
	for _, f := range b.fields(n, p, []string{"key", "value", "effect", "timeAdded"}) {
		if !document.IsNull(f.Value) {
			parts[f.Key.Value], _ = b.scalar(f.Value, p.Child(f.Key.Value), "write one plain value")
		}
	}
	readable := len(b.faults.All()) == before
	if _, set := parts["timeAdded"]; set {
		b.fail(document.Get(n, "timeAdded").Line, forbidTimeAdded(p))
	}
	return corev1.Taint{Key: parts["key"], Value: parts["value"], Effect: corev1.TaintEffect(parts["effect"])}, readable
}

func (b *builder) readRemove(n *yaml.Node, parent *field.Path) {
	if !document.IsMapping(n) && len(listItems(n)) > 0 {
		b.fail(n.Line, field.TypeInvalid(parent, describe(n), "it is not a map; list the keys under labels, annotations or taints inside remove"))
	}
	for _, f := range b.fields(n, parent, []string{"labels", "annotations", "taints"}) {
		switch p := parent.Child(f.Key.Value); f.Key.Value {
		case "labels":
			b.readRemovedKeys(Label, f.Value, p)
		case "annotations":
			b.readRemovedKeys(Annotation, f.Value, p)
		default:
			// As with kubectl taint, a value and a trailing "-" make no difference.
			remove := func(t corev1.Taint, line int, p *field.Path) { b.addRemoval(TaintKey(t), line, p) }
			b.walkTaints(f.Value, p, func(text string, line int, p *field.Path) {
				remove(syntax.CutTaint(strings.TrimSuffix(text, "-")), line, p)
			}, remove)
		}
	}
}

func (b *builder) readRemovedKeys(kind Kind, n *yaml.Node, p *field.Path) {
	if document.IsMapping(n) && len(n.Content) == 0 {
		return
	}
	for _, item := range listItems(n) {
		list, _ := b.scalar(item, p, "list the keys alone, each after a dash")
		for each := range commaItems(list) {
			text := each.String()
			if key, _, hasValue := strings.Cut(text, "="); hasValue {
				b.fail(item.Line, invalid(p, text, fmt.Sprintf("a removal does not depend on the value; write %q", clip(key))))
			} else if !b.faults.Full() {
				b.addRemoval(Key{Kind: kind, Name: strings.TrimSuffix(text, "-")}, item.Line, keyPath(p, text))
			}
		}
	}
}

package kubelet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// Meant returns the labels and taints that the author of the invocation meant, each
// key once, and the faults that keep us from telling.
//
// That is more than a kubelet would register: it includes the entries that a later
// list hides, and those in places that a kubelet ignores, but not those that were
// cleared on purpose. Where two places give one key, the one that a kubelet prefers
// wins. Lists are read as forgivingly as a source's.
func (r *Reading) Meant() ([]Entry, []finding.Finding) { return r.meant(nil) }

// meant is Meant, with each overruled entry as it is written, valid or not.
func (r *Reading) meant(overruled *Overruled) ([]Entry, []finding.Finding) {
	m := &meaning{Reading: r, overruled: overruled}
	m.faults.Add(r.faults.All()...)
	for _, l := range r.in.Layers {
		m.faults.Add(l.unparsed...)
	}
	for _, l := range r.lists {
		switch {
		case l.cleared || m.faults.Full():
		case l.field == nil:
			m.addItems(m.forgiving(l))
		case l.kind == nodemeta.Label:
			m.addLabelsField(l)
		default:
			m.addTaintsField(l)
		}
	}
	for _, e := range r.in.Later {
		m.add(e, e.ValidateTaint(field.NewPath(syntax.TaintsField)))
	}
	return lastOfEach(m.entries), m.faults.All()
}

// Source returns entries as a source. An unresolved entry has no value yet, so it
// stays out.
func Source(name string, entries []Entry) nodemeta.Source {
	return source(name, slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.Unresolved }))
}

// source gives an unresolved entry the empty value, so that its key can be merged.
func source(name string, entries []Entry) nodemeta.Source {
	s := nodemeta.Source{Name: name}
	for _, e := range entries {
		switch e = e.judged(); {
		case e.Opaque():
		case e.Key.Kind == nodemeta.Label && s.Spec.Labels == nil:
			s.Spec.Labels = map[string]string{e.Key.Name: e.Value}
		case e.Key.Kind == nodemeta.Label:
			s.Spec.Labels[e.Key.Name] = e.Value
		case e.Startup:
			s.Spec.StartupTaints = append(s.Spec.StartupTaints, e.Taint())
		default:
			s.Spec.Taints = append(s.Spec.Taints, e.Taint())
		}
	}
	return s
}

// lastOfEach keeps the last entry of each key. Those that are opaque come first, in
// their order, and the others are sorted by key.
func lastOfEach(entries []Entry) []Entry {
	var opaque []Entry
	keyed := make([]Entry, 0, len(entries))
	seen := make(map[nodemeta.Key]bool, len(entries))
	for _, e := range slices.Backward(entries) {
		e.Startup = e.Startup || e.Key.Kind == nodemeta.Taint && isRemovedAfterBoot(e.Taint())
		if e.Opaque() {
			opaque = append(opaque, e)
		} else if !seen[e.Key] {
			seen[e.Key], keyed = true, append(keyed, e)
		}
	}
	slices.Reverse(opaque)
	slices.SortFunc(keyed, func(a, b Entry) int { return a.Key.Compare(b.Key) })
	return slices.Insert(keyed, 0, opaque...)
}

// meaning is the state of one call of Meant.
type meaning struct {
	*Reading
	overruled *Overruled
	entries   []Entry
	faults    finding.List
	// lastLabels has the value that a kubelet gets for each label. It is made on the first fault.
	lastLabels map[string]string
}

// add notes an entry, or its faults.
func (m *meaning) add(e Entry, errs field.ErrorList) {
	if len(errs) == 0 || m.overruled.Has(e) {
		m.entries = append(m.entries, e)
		return
	}
	for _, err := range errs {
		m.faults.Add(e.fault(err))
	}
}

// forgiving returns the entries of a flag as people write them. Only quotes and
// line breaks make those differ from the kubelet's.
func (m *meaning) forgiving(l *list) []Entry {
	if !strings.ContainsAny(l.value.String(), "\"'\n") {
		return l.entries
	}
	return m.cutLoosely(l, l.value)
}

func (m *meaning) cutLoosely(l *list, value text.Text) []Entry {
	var entries []Entry
	for outer := range syntax.Items(value, m.in.Templated) {
		for item := range syntax.Items(outer, m.in.Templated) {
			e := NewEntry(l.kind, item, m.in.Templated)
			e.Place = cmp.Or(e.Place, l.place)
			if len(entries) == maxEntries {
				m.faults.Add(tooMany(l.place))
				return nil
			}
			entries = append(entries, e)
		}
	}
	return entries
}

// addItems adds the entries of one comma list. A label may be in it twice.
func (m *meaning) addItems(entries []Entry) {
	seen, n := map[nodemeta.Key]bool{}, 0
	for _, e := range entries {
		if strings.TrimSpace(e.item) == "" || m.faults.Full() {
			continue
		}
		errs := e.validate()
		if e.Key.Kind == nodemeta.Label {
			if len(errs) == 0 || !m.isReplacedLater(e) {
				m.add(e, errs)
			}
			continue
		}
		if len(errs) > 0 && !e.Unresolved {
			// The parser of sources can tell which form was meant.
			_, err := nodemeta.ParseTaints(e.item)
			errs = nil
			for _, each := range nodemeta.Errors(err) {
				errs = append(errs, each.Err)
			}
		}
		path := field.NewPath("taints").Index(n)
		errs = atPath(errs, path)
		if seen[e.Key] && !e.Opaque() {
			errs = append(errs, e.Duplicate(path, "it is given twice"))
		}
		m.add(e, errs)
		seen[e.Key], n = true, n+1
	}
}

// isReplacedLater reports whether a kubelet gets another value for the label, and so never judges this one.
func (m *meaning) isReplacedLater(e Entry) bool {
	if m.lastLabels == nil {
		m.lastLabels = map[string]string{}
		for _, l := range m.lists {
			for _, each := range l.entries {
				if l.kind == nodemeta.Label && l.ignored == "" {
					m.lastLabels[each.Key.Name] = each.Value
				}
			}
		}
	}
	last, has := m.lastLabels[e.Key.Name]
	return has && last != e.Value && !e.mayHoldMore() && len(Entry{Key: e.Key, Value: last}.validate()) == 0
}

func (m *meaning) addLabelsField(l *list) {
	values := document.Items(l.field.Value)
	for _, pair := range document.Pairs(l.field.Value) {
		values = append(values, pair.Value)
	}
	if i := slices.IndexFunc(values, isNested); i >= 0 {
		m.refuse(l, values[i], "a value is nested; write each label as key: value")
		return
	}
	m.addItems(l.entries)
}

func isNested(n *yaml.Node) bool { return !document.IsScalar(n) }

func (m *meaning) addTaintsField(l *list) {
	if len(l.entries) == 0 && !l.isEmpty() {
		m.addTaintText(l, l.field.Value)
	}
	values := map[nodemeta.Key]string{}
	for i, t := range l.field.taints {
		e := l.entries[i]
		switch earlier, repeated := values[e.Key]; {
		case m.faults.Full():
			return
		case !document.IsMapping(t.node):
			m.addTaintText(l, t.node)
		case m.overruled.Has(e):
			m.add(e, nil)
		case len(t.unknown) > 0:
			m.refuse(l, t.node, fmt.Sprintf("a taint has no field %.80q; use key, value and effect", t.unknown[0].Key.Value))
		case isNested(t.key) || isNested(t.value) || isNested(t.effect):
			m.refuse(l, t.node, "a field of the taint is nested; write one plain value")
		case !document.IsNull(t.timeAdded):
			m.refuse(l, t.node, "only Kubernetes sets timeAdded, and a kubelet will not start with it; leave it out")
		case repeated && earlier != e.Value && !e.Opaque():
			m.refuse(l, t.node, fmt.Sprintf("%.400s is given twice, with different values; keep one", e.Key))
		default:
			values[e.Key] = e.Value
			m.add(e, e.ValidateTaint(field.NewPath(syntax.TaintsField)))
		}
	}
}

// addTaintText adds taints that were written in a config as they would be in a flag.
func (m *meaning) addTaintText(l *list, n *yaml.Node) {
	if len(n.Content) > 0 {
		m.refuse(l, n, "this is not a list of taints; write each as - {key: k, value: v, effect: NoSchedule}")
		return
	}
	m.addItems(m.cutLoosely(l, l.field.File.Text(n)))
}

func (m *meaning) refuse(l *list, n *yaml.Node, detail string) {
	m.faults.Add(finding.FieldFault(l.field.File.Place(n), field.Invalid(field.NewPath(l.field.Key.Value), field.OmitValueType{}, detail)))
}

package nodemeta

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
)

// ParseLabels reads labels written as key=value. Each item may be a comma list.
// Empty items, spaces round the parts and quotes round a whole list are ignored,
// and a key alone has the empty value. A key given twice is an error.
func ParseLabels(items ...string) (map[string]string, error) {
	b, p := newBuilder(""), field.NewPath("labels")
	b.source.Spec.Labels = map[string]string{}
	for _, list := range items {
		b.addLabelList(list, 0, p)
	}
	if err := b.err(); err != nil {
		return nil, err
	}
	return b.source.Spec.Labels, nil
}

// ParseTaints reads taints written as key=value:Effect or key:Effect, in their
// order. Lists are read as in [ParseLabels]. A key and effect given twice is an
// error. The result is fit for StartupTaints; [Validate] says whether it is also
// fit for Taints.
func ParseTaints(items ...string) ([]corev1.Taint, error) {
	b, p, n := newBuilder(""), field.NewPath("taints"), 0
	for _, list := range items {
		for item := range commaItems(list) {
			b.addTaintItem(item.String(), true, 0, p.Index(n))
			n++
		}
	}
	if err := b.err(); err != nil {
		return nil, err
	}
	return b.source.Spec.StartupTaints, nil
}

// maxRemovals keeps a large file from costing a hundred times its size in memory.
const maxRemovals = 100_000

// builder collects a Source from text, and every fault on the way. Only valid
// entries get into the Source.
type builder struct {
	source Source
	faults finding.List
}

func newBuilder(name string) *builder {
	return &builder{source: Source{Name: name, lines: map[Key]int{}}}
}

func (b *builder) at(line int) text.Place { return text.Place{File: b.source.Name, Line: line} }

// fail notes faults, and reports whether there were any.
func (b *builder) fail(line int, errs ...*field.Error) bool {
	for _, err := range errs {
		b.faults.Add(finding.FieldFault(b.at(line), err))
	}
	return len(errs) > 0
}

// doubt notes a doubt. Like faults, doubts are capped to protect memory.
func (b *builder) doubt(code WarningCode, line int, subject string) {
	if len(b.source.doubts) < finding.MaxFaults {
		b.source.doubts = append(b.source.doubts, doubt{code, line, subject})
	}
}

// repeated notes a fault if the key has been seen, and else remembers its line.
func (b *builder) repeated(k Key, line int, p *field.Path) bool {
	first, seen := b.source.lines[k]
	if !seen {
		b.source.lines[k] = line
		return false
	}
	detail := "it is given twice; keep one"
	if first != line {
		detail = fmt.Sprintf("it is also on line %d; keep one", first)
	}
	return b.fail(line, duplicate(p, k.text(), detail))
}

func (b *builder) addPair(kind Kind, name, value string, line int, parent *field.Path) {
	if b.faults.Full() {
		return
	}
	k, p := Key{Kind: kind, Name: name}, keyPath(parent, name)
	bad := !plainPair(kind, name, value) && b.fail(line, validatePair(kind, name, value, p)...)
	if !b.repeated(k, line, p) && !bad {
		b.source.Spec.add(Entry{Key: k, Value: value})
	}
}

func commaItems(list string) iter.Seq[text.Text] { return syntax.Items(text.Plain(list), false) }

func (b *builder) addLabelList(list string, line int, p *field.Path) {
	for item := range commaItems(list) {
		key, value := syntax.CutLabel(item.String())
		b.addPair(Label, key, value, line, p)
		var gap string
		gap, list, _ = strings.Cut(list, item.String())
		if key == item.String() && strings.Contains(gap, ", ") {
			b.doubt(BareKey, line, key)
		}
	}
}

func (b *builder) addTaintItem(item string, startup bool, line int, p *field.Path) {
	if b.faults.Full() {
		return
	}
	t := syntax.CutTaint(item)
	if fault := taintFormFault(item, t); fault != "" {
		b.fail(line, invalid(p, item, fault))
		return
	}
	b.addTaint(t, startup, line, p)
}

// taintFormFault explains an item, cut into t, that lacks the form key=value:Effect,
// where naming the bad part would mislead. It returns "" for any other.
func taintFormFault(item string, t corev1.Taint) string {
	switch {
	case leftoverFault(item) != "":
		return leftoverFault(item)
	case t.Effect == "" && strings.HasSuffix(item, "-"):
		return removalHint
	case t.Effect == "" && syntax.Closest(t.Value, effects) != "":
		return fmt.Sprintf("the effect follows a colon; write %q", clip(t.Key)+":"+string(syntax.Closest(t.Value, effects)))
	case t.Effect == "":
		return fmt.Sprintf("a taint needs an effect, as in %q; use %s", clip(strings.TrimSuffix(item, ":"))+":NoSchedule", effectList)
	case strings.Count(item, ":") > 1 && strings.ContainsAny(item, " ;"):
		return "a taint has only one effect; if these are several taints, separate them with commas"
	case strings.Count(item, ":") == 2 && !strings.Contains(item, "="):
		return fmt.Sprintf(`the value follows an "="; write %q`, clip(strings.Replace(item, ":", "=", 1)))
	}
	return ""
}

func (b *builder) addTaint(t corev1.Taint, startup bool, line int, p *field.Path) {
	bad := b.fail(line, validateTaint(t, startup, p)...)
	if !b.repeated(TaintKey(t), line, p) && !bad {
		b.source.Spec.add(Entry{Key: TaintKey(t), Value: t.Value, Startup: startup})
	}
}

// addRemoval leaves repeats, and keys that are also set, to Source.validate.
func (b *builder) addRemoval(k Key, line int, p *field.Path) {
	if len(b.source.Remove) > maxRemovals || b.fail(line, validateRemoval(k, p)...) {
		return
	}
	b.source.Remove, b.source.lines[k] = append(b.source.Remove, k), line
	if len(b.source.Remove) > maxRemovals {
		b.faults.Add(finding.Exceeded(b.at(line), fmt.Sprintf("this is past the limit of %d removals for one file", maxRemovals), "split it into several"))
	}
}

// sortedFaults returns the faults in the order of their lines. The one that says
// that there were too many stays last.
func (b *builder) sortedFaults() []finding.Finding {
	all := b.faults.All()
	slices.SortStableFunc(all[:min(len(all), finding.MaxFaults)], func(x, y finding.Finding) int { return x.Place.Line - y.Place.Line })
	return all
}

func (b *builder) err() error { return errors.Join(newErrors(b.sortedFaults())...) }

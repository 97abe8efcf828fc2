package nodemeta

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/fault"
)

// maxRemovals keeps a large file from costing a hundred times its size in memory.
const maxRemovals = 100_000

// builder collects a Source from text, and every fault on the way. Only valid
// entries get into the Source.
type builder struct {
	source Source
	faults []*Error
}

func newBuilder(name string) *builder {
	return &builder{source: Source{Name: name, lines: map[Key]int{}}}
}

// full reports whether reading on is pointless.
func (b *builder) full() bool { return len(b.faults) > fault.Max }

// fail notes faults, and reports whether there were any.
func (b *builder) fail(line int, errs ...*field.Error) bool {
	for _, err := range errs {
		if !b.full() {
			b.faults = append(b.faults, &Error{Source: b.source.Name, Line: line, Err: err})
		}
	}
	return len(errs) > 0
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
	if b.full() {
		return
	}
	k, p := Key{Kind: kind, Name: name}, keyPath(parent, name)
	bad := !plainPair(kind, name, value) && b.fail(line, validatePair(kind, name, value, p)...)
	if !b.repeated(k, line, p) && !bad {
		b.source.Spec.add(Entry{Key: k, Value: value})
	}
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
		b.fail(line, field.Forbidden(p, fmt.Sprintf("this is past the limit of %d removals for one file; split it into several", maxRemovals)))
	}
}

// err returns the faults in the order of their lines.
func (b *builder) err() error {
	slices.SortStableFunc(b.faults, func(x, y *Error) int { return x.Line - y.Line })
	errs := make([]error, len(b.faults))
	for i, err := range b.faults {
		errs[i] = err
	}
	if b.full() {
		errs = append(errs[:fault.Max], sourceError(b.source.Name, 0, fault.ErrTooMany.Error()))
	}
	return errors.Join(errs...)
}

package nodemeta

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/finding"
)

// Merge combines sources. A later source wins, for each label key, annotation
// key, and taint key and effect. Taints and startup taints share their
// identities, so a later source can turn one into the other.
//
// It is an error for a source to be invalid (see [Validate]), to set and remove
// one key, or to undo what a locked source sets or removes. Repeating a locked
// value is fine. The errors come back at once, up to 1,000, in a stable order.
//
// Merge keeps no reference to its arguments. A source without a name is called
// "source N", counted from 1.
func Merge(lowestFirst ...Source) (*Merged, error) {
	return merge(lowestFirst, &Merged{})
}

// Over returns what [Merge] would, had it been given base below m's sources.
// So m's removals apply to base too.
func (m *Merged) Over(base Source) (*Merged, error) {
	if err := m.Err(); err != nil {
		return nil, err
	}
	return merge([]Source{base}, m)
}

// merge sorts the statements of all sources by key, and then settles one key at a time.
func merge(lower []Source, upper *Merged) (*Merged, error) {
	size := len(upper.statements)
	for i := range lower {
		size += lower[i].size()
	}
	m := &Merged{
		valid:      true,
		sources:    make([]sourceInfo, 0, len(lower)+len(upper.sources)),
		statements: make([]statement, 0, size),
		winners:    make([]int32, 0, size),
	}
	var faults finding.List
	for i, s := range lower {
		if s.Name == "" {
			s.Name = fmt.Sprintf("source %d", i+1)
		}
		s.validate(&faults)
		m.sources = append(m.sources, sourceInfo{s.Name, s.Locked, s.SyncOnly, s.doubts})
		m.statements = s.appendRemovals(s.appendSettings(m.statements, i), i)
	}
	m.sources = append(m.sources, upper.sources...)
	for _, st := range upper.statements {
		st.source += int32(len(lower))
		m.statements = append(m.statements, st)
	}
	sortStatements(m.statements)

	m.settle(&faults)
	if !faults.Failed() {
		m.checkAnnotationSize(&faults)
	}
	if faults.Failed() {
		return nil, errors.Join(newErrors(faults.All())...)
	}
	m.findWarnings()
	return m, nil
}

// settle lets the last statement on each key win, and reports each that breaks a lock.
func (m *Merged) settle(faults *finding.List) {
	var lock *statement
	for i := range m.statements {
		st := &m.statements[i]
		switch {
		case lock == nil && m.sources[st.source].locked:
			lock = st
		case lock != nil && lock.source != st.source && !faults.Full() &&
			(lock.remove != st.remove || lock.value != st.value || lock.startup != st.startup):
			faults.Add(m.brokenLock(lock, st))
		}
		if i+1 == len(m.statements) || m.statements[i+1].key != st.key {
			lock = nil
			if !st.remove {
				m.winners = append(m.winners, int32(i))
			}
		}
	}
}

func (m *Merged) brokenLock(lock, st *statement) finding.Finding {
	locked, offender := m.entry(lock), m.entry(st)
	did := "sets " + locked.String()
	if lock.remove {
		did = "removes " + locked.Key.String()
	}
	p := offender.path()
	if st.remove {
		p = removalPath(st.key)
	}
	detail := fmt.Sprintf("%s is locked and %s; leave the key out here, or change it there", locked.Origin(), did)
	f := finding.FieldFault(offender.place(), field.Forbidden(p, detail))
	f.Key = st.key.String()
	return f
}

// checkAnnotationSize blames the largest annotation when sources that each fit
// are too much together.
func (m *Merged) checkAnnotationSize(faults *finding.List) {
	size, largest := 0, &statement{}
	for _, i := range m.winners {
		if st := &m.statements[i]; st.key.Kind == Annotation {
			size += len(st.key.Name) + len(st.value)
			if len(st.value) >= len(largest.value) {
				largest = st
			}
		}
	}
	if err := validateAnnotationSize(size, nil); err != nil {
		faults.Add(finding.FieldFault(m.entry(largest).place(), err))
	}
}

// A statement is one source's setting or removal of one key.
type statement struct {
	key     Key
	value   string
	source  int32 // an index into Merged.sources, so also the precedence
	line    int32
	startup bool
	remove  bool
	// anyEffect marks the three statements of a removal without an effect.
	anyEffect bool
}

func (s *Source) size() int {
	return len(s.Spec.Labels) + len(s.Spec.Annotations) + len(s.Spec.Taints) + len(s.Spec.StartupTaints) + len(s.Remove)
}

func (s *Source) appendSettings(list []statement, source int) []statement {
	set := func(k Key, value string, startup bool) {
		list = append(list, statement{key: k, value: value, startup: startup, source: int32(source)})
		if s.lines != nil {
			list[len(list)-1].line = int32(s.lines[k])
		}
	}
	for name, value := range s.Spec.Labels {
		set(Key{Kind: Label, Name: name}, value, false)
	}
	for name, value := range s.Spec.Annotations {
		set(Key{Kind: Annotation, Name: name}, value, false)
	}
	for _, t := range s.Spec.Taints {
		set(TaintKey(t), t.Value, false)
	}
	for _, t := range s.Spec.StartupTaints {
		set(TaintKey(t), t.Value, true)
	}
	return list
}

func (s *Source) appendRemovals(list []statement, source int) []statement {
	for _, k := range s.Remove {
		for _, each := range k.expand() {
			list = append(list, statement{key: each, remove: true, anyEffect: each != k, source: int32(source), line: int32(s.lines[k])})
		}
	}
	return list
}

// sortStatements orders by key and, within a key, keeps the order given.
func sortStatements(list []statement) {
	// Moving indexes is far cheaper than moving statements.
	order := make([]int32, len(list))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int {
		if c := compareKeys(&list[a].key, &list[b].key); c != 0 {
			return c
		}
		return int(a - b)
	})
	// Follow each cycle of the permutation, marking the places that are done.
	for start := range list {
		first, to := list[start], start
		for from := int(order[to]); from != start; from = int(order[to]) {
			list[to], order[to], to = list[from], int32(to), from
		}
		list[to], order[to] = first, int32(to)
	}
}

package nodemeta

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/fault"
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

// merge sorts what every source says by key, and then settles one key at a time.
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
	var faults fault.List
	for i, s := range lower {
		if s.Name == "" {
			s.Name = fmt.Sprintf("source %d", i+1)
		}
		for _, err := range s.validate() {
			faults.Add(err)
		}
		m.sources = append(m.sources, sourceInfo{s.Name, s.Locked})
		m.statements = s.appendRemovals(s.appendSettings(m.statements, i), i)
	}
	m.sources = append(m.sources, upper.sources...)
	for _, st := range upper.statements {
		st.source += int32(len(lower))
		m.statements = append(m.statements, st)
	}
	sortStatements(m.statements)

	m.settle(&faults)
	if faults.Err() == nil {
		faults.Add(m.checkAnnotationSize())
	}
	if err := faults.Err(); err != nil {
		return nil, err
	}
	m.warnings = append(m.unmatchedRemovals(), m.secondEffects()...)
	return m, nil
}

// settle picks the last word on each key, and reports each that breaks a lock.
func (m *Merged) settle(faults *fault.List) {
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

func (m *Merged) brokenLock(lock, st *statement) error {
	locked, offender := m.entry(lock), m.entry(st)
	did := "sets " + locked.String()
	if lock.remove {
		did = "removes " + locked.Key.String()
	}
	p := offender.path()
	if st.remove {
		p = removalPath(st.key)
	}
	return offender.blame(field.Forbidden(p, fmt.Sprintf("%s is locked and %s; leave the key out here, or change it there", locked.Origin(), did)))
}

// checkAnnotationSize blames the largest annotation when sources that each fit
// are too much together.
func (m *Merged) checkAnnotationSize() error {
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
		return m.entry(largest).blame(err)
	}
	return nil
}

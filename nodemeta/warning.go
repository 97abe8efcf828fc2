package nodemeta

import "fmt"

// Warning is something that works, but may not be what was meant.
type Warning struct {
	// Code is stable, and meant for programs.
	Code WarningCode `json:"code"`
	// Source is the name of the source to look at, or empty if there is none.
	Source string `json:"source,omitempty"`
	// Message is a sentence for people. Its wording may change.
	Message string `json:"message"`
}

// String returns the message.
func (w Warning) String() string { return w.Message }

// WarningCode names a kind of [Warning]. Each package lists the codes it gives.
type WarningCode string

// The warnings of [Merge].
const (
	// UnmatchedRemoval is a removal of a key that no earlier source leaves set.
	UnmatchedRemoval WarningCode = "UnmatchedRemoval"
	// SecondEffect is a taint key that gains another effect from a later source,
	// which adds a taint where it may have meant to replace one.
	SecondEffect WarningCode = "SecondEffect"
)

func (m *Merged) unmatchedRemovals() []Warning {
	type removal struct {
		source int32
		key    Key
	}
	var warnings []Warning
	misses := map[removal]int{}
	for i := range m.statements {
		st := &m.statements[i]
		if !st.remove || m.settingBefore(i) {
			continue
		}
		r := removal{st.source, st.key}
		if st.anyEffect {
			r.key.Effect = ""
			if misses[r]++; misses[r] < len(effects) {
				continue
			}
		}
		warnings = append(warnings, Warning{UnmatchedRemoval, m.entry(st).Source,
			fmt.Sprintf("%s: removes %s, which no earlier source leaves set; check its spelling and the order of the sources", m.entry(st).Origin(), r.key)})
	}
	return warnings
}

// settingBefore reports whether the key of statement i is set when i is reached.
func (m *Merged) settingBefore(i int) bool {
	return i > 0 && m.statements[i-1].key == m.statements[i].key && !m.statements[i-1].remove
}

func (m *Merged) secondEffects() []Warning {
	var warnings []Warning
	for n, i := range m.winners {
		if m.statements[i].key.Kind != Taint {
			continue
		}
		for _, j := range m.winners[n+1:] {
			if m.statements[j].key.Name != m.statements[i].key.Name {
				break
			}
			earlier, later := &m.statements[m.firstSetting(int(i))], &m.statements[m.firstSetting(int(j))]
			if earlier.source > later.source {
				earlier, later = later, earlier
			}
			if earlier.source != later.source {
				warnings = append(warnings, Warning{SecondEffect, m.entry(later).Source,
					fmt.Sprintf("%s: %s does not replace %s of %s, so the Node gets both; to change the effect, remove the earlier one",
						m.entry(later).Origin(), later.key, earlier.key, m.entry(earlier).Origin())})
			}
		}
	}
	return warnings
}

// firstSetting returns the index of the statement that brought in the key that
// statement i sets.
func (m *Merged) firstSetting(i int) int {
	for m.settingBefore(i) {
		i--
	}
	return i
}

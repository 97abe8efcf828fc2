package nodemeta

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/keys"
	"github.com/nodemark/nodemark/internal/text"
)

// Warning is something that works, but may not be what was meant.
type Warning struct {
	// Code is stable, and meant for programs.
	Code WarningCode `json:"code"`
	// Source is the name of the source to look at, or empty if there is none.
	Source string `json:"source,omitempty"`
	// Line is the line in that source, or 0 if there is none.
	Line int `json:"line,omitempty"`
	// Key names the entry in doubt, as in "label tier". It may be empty.
	Key string `json:"key,omitempty"`
	// Cause says what is doubtful, and Remedy is the way out, if one is known. Each is
	// one line for whoever wrote the input, and its wording may change.
	Cause  string `json:"cause,omitempty"`
	Remedy string `json:"remedy,omitempty"`
	// Message is the place, the cause and the way out in one line.
	Message string `json:"message"`
}

// String returns the message.
func (w Warning) String() string { return w.Message }

// WarningCode names a kind of [Warning]. Each package lists the codes it gives.
type WarningCode string

// The warnings of [Merge].
const (
	// UnmatchedRemoval is a removal of a key that no earlier source leaves set.
	UnmatchedRemoval = WarningCode(finding.UnmatchedRemoval)
	// SecondEffect is a taint key that gains another effect from a later source,
	// which adds a taint where it may have meant to replace one.
	SecondEffect = WarningCode(finding.SecondEffect)
	// BareKey is a key without a value after ", " in a source file, which may be
	// the rest of the value before it, as in "zone=Springfield, XY".
	BareKey = WarningCode(finding.BareKey)
	// EmptyList is a section such as "taints: []" in a source file, above a source
	// that has such entries. It does not clear them.
	EmptyList = WarningCode(finding.EmptyList)
	// KeptBootTaint is a taint in Taints that another controller removes once the
	// node has booted. A sync would put it back each time.
	KeptBootTaint = WarningCode(finding.KeptBootTaint)
	// FleetingTaint is a startup taint that Kubernetes removes at once, because it
	// stands for a state that the Node is not in.
	FleetingTaint = WarningCode(finding.FleetingTaint)
)

// fleetingTaints are the keys whose NoSchedule taint the node controller keeps in
// step with a state that a new Node does not have.
var fleetingTaints = []string{
	corev1.TaintNodeUnschedulable, corev1.TaintNodeUnreachable,
	corev1.TaintNodeMemoryPressure, corev1.TaintNodeDiskPressure, corev1.TaintNodePIDPressure,
}

func (m *Merged) findWarnings() {
	m.warnOfUnmatchedRemovals()
	m.warnOfTaints()
	m.warnOfDoubts()
}

// warn adds a warning. The key is zero unless it is about one entry.
func (m *Merged) warn(code finding.Code, at text.Place, key Key, cause, remedy string) {
	f := finding.Warn(code, at, cause, remedy)
	w := Warning{Code: WarningCode(code), Source: at.File, Line: at.Line, Message: f.Error()}
	w.Cause, w.Remedy = f.Explain()
	if key != (Key{}) {
		w.Key = key.String()
	}
	m.warnings = append(m.warnings, w)
}

func (m *Merged) warnOfUnmatchedRemovals() {
	type removal struct {
		source int32
		key    Key
	}
	misses := map[removal]int{}
	for i := range m.statements {
		st := &m.statements[i]
		if !st.remove || m.settingBefore(i) {
			continue
		}
		r := removal{st.source, st.key}
		if st.anyEffect { // Such a removal is unmatched only if all three of its statements are.
			r.key.Effect = ""
			misses[r]++
			if misses[r] < len(effects) {
				continue
			}
		}
		m.warn(finding.UnmatchedRemoval, m.entry(st).place(), r.key,
			fmt.Sprintf("removes %s, which no earlier source leaves set", r.key), "check its spelling and the order of the sources")
	}
}

// settingBefore reports whether the key of statement i is set when i is reached.
func (m *Merged) settingBefore(i int) bool {
	return i > 0 && m.statements[i-1].key == m.statements[i].key && !m.statements[i-1].remove
}

func (m *Merged) warnOfTaints() {
	for n, i := range m.winners {
		switch st := &m.statements[i]; {
		case st.key.Kind != Taint:
			continue
		case !st.startup && keys.BootTaint(st.key.Name):
			m.warn(finding.KeptBootTaint, m.entry(st).place(), st.key,
				fmt.Sprintf("another controller removes %s once the node has booted, and a sync would keep putting it back", st.key), "move it to startupTaints")
		case st.key.Effect == corev1.TaintEffectNoSchedule && slices.Contains(fleetingTaints, st.key.Name):
			m.warn(finding.FleetingTaint, m.entry(st).place(), st.key,
				fmt.Sprintf("Kubernetes removes %s at once from a Node that is not in that state", st.key), "use a key of your own")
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
				cause := fmt.Sprintf("%s does not replace %s of %s, so the Node gets both", later.key, earlier.key, m.entry(earlier).Origin())
				m.warn(finding.SecondEffect, m.entry(later).place(), later.key, cause, "to change the effect, remove the earlier one")
			}
		}
	}
}

func (m *Merged) warnOfDoubts() {
	var lowest map[string]*statement // It is made only if needed, since most files raise no doubt.
	for i, s := range m.sources {
		for _, d := range s.doubts {
			at := text.Place{File: s.name, Line: d.line}
			if d.code == BareKey {
				m.warn(finding.BareKey, at, Key{}, fmt.Sprintf(`%q follows ", " and has no value, so it is a key of its own`, d.subject),
					"if that is meant, give it an explicit empty value, and if not, mend the value before it")
				continue
			}
			if lowest == nil {
				lowest = m.lowestWinners()
			}
			if st := lowest[d.subject]; st != nil && int(st.source) < i {
				cause := fmt.Sprintf("%s: [] clears nothing, so the Node still gets %s of %s", d.subject, st.key, m.entry(st).Origin())
				m.warn(finding.EmptyList, at, Key{}, cause, "list the keys under remove, or drop the line")
			}
		}
	}
}

// lowestWinners returns, for each section, a winning statement of the lowest source that has one.
func (m *Merged) lowestWinners() map[string]*statement {
	lowest := map[string]*statement{}
	for _, i := range m.winners {
		st := &m.statements[i]
		if name := section(st.key.Kind, st.startup); lowest[name] == nil || st.source < lowest[name].source {
			lowest[name] = st
		}
	}
	return lowest
}

// firstSetting returns the index of the statement that brought in the key that
// statement i sets.
func (m *Merged) firstSetting(i int) int {
	for m.settingBefore(i) {
		i--
	}
	return i
}

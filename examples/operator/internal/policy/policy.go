package policy

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/lru"

	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

// maxOutcomes bounds the combinations of profiles whose outcome is remembered. A
// kubelet can produce new ones without end, by changing its labels.
const maxOutcomes = 1024

// Policy is the profiles of one time. It is safe for concurrent use.
type Policy struct {
	chains
	options nodesync.Options
	members []*Member
	// profiles are the specs in force, in the order of the merge, the lowest first.
	profiles []*Profile
	memberOf map[*Profile]*Member
	// reads has the labels that their selectors read.
	reads    sets.Set[string]
	outcomes *lru.Cache
}

// New returns the policy of an operator that syncs with the given options.
func New(members []*Member, o nodesync.Options) *Policy {
	p := &Policy{options: o, members: slices.Clone(members), memberOf: map[*Profile]*Member{}, reads: sets.New[string](), outcomes: lru.New(maxOutcomes)}
	slices.SortFunc(p.members, func(a, b *Member) int { return cmp.Compare(a.Name, b.Name) })
	for _, m := range p.members {
		if m.Applied != nil && !m.Deleted {
			p.profiles = append(p.profiles, m.Applied)
			p.memberOf[m.Applied] = m
			p.reads.Insert(m.Applied.reads...)
		}
	}
	slices.SortStableFunc(p.profiles, func(a, b *Profile) int { return cmp.Compare(a.Spec.Priority, b.Spec.Priority) })
	p.chains = newChains(p.profiles)
	return p
}

// With returns the policy in which a member has another spec in force.
func (p *Policy) With(m *Member, profile *Profile) *Policy {
	others := slices.DeleteFunc(slices.Clone(p.members), func(other *Member) bool { return other.Name == m.Name })
	return New(append(others, &Member{Name: m.Name, Applied: profile, Governs: m.Governs}), p.options)
}

// Differs returns a test for the Nodes on which p may want something else than
// before does. Profiles count as unchanged if they are the same pointers. With a
// nil before, every Node passes.
func (p *Policy) Differs(before *Policy) func(*corev1.Node) bool {
	if before == nil {
		return func(*corev1.Node) bool { return true }
	}
	changed := sets.New(p.profiles...).SymmetricDifference(sets.New(before.profiles...))
	// One profile can change the trust of another, or draw it into a cycle.
	for _, profile := range p.profiles {
		if p.distrust[profile] != before.distrust[profile] || !slices.Equal(p.Skipped(profile), before.Skipped(profile)) {
			changed.Insert(profile)
		}
	}
	list := changed.UnsortedList()
	return func(node *corev1.Node) bool {
		return slices.ContainsFunc(list, func(profile *Profile) bool { return profile.Selects(node) })
	}
}

// Distrust says how a kubelet can decide whether a profile applies to its Node, or returns "".
func (p *Policy) Distrust(profile *Profile) string { return p.distrust[profile] }

// Skipped returns a sentence for each entry of the profile that applies to no Node, or that
// it may not adopt.
func (p *Policy) Skipped(profile *Profile) []string {
	var notes []string
	for _, s := range profile.statements {
		if why := p.whySkipped(s); why != "" {
			notes = append(notes, s.String()+": "+why)
		} else if profile.Spec.Adopt && !s.remove && !p.adopts(s) {
			const format = "the adoption of %s: %s, and so could shed it; use a trusted selector, or unset adopt"
			notes = append(notes, fmt.Sprintf(format, s.Key, p.distrust[profile]))
		}
	}
	return notes
}

// outcome merges the profiles that select the Node. The Nodes of a pool share the result.
func (p *Policy) outcome(node *corev1.Node) (*Outcome, error) {
	var selected []*Profile
	var combination []byte
	for i, profile := range p.profiles {
		if profile.Selects(node) {
			selected = append(selected, profile)
			combination = binary.AppendUvarint(combination, uint64(i))
		}
	}
	if known, ok := p.outcomes.Get(string(combination)); ok {
		return known.(*Outcome), nil
	}
	outcome, err := p.merge(selected)
	if err == nil {
		p.outcomes.Add(string(combination), outcome)
	}
	return outcome, err
}

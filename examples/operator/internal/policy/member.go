package policy

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodemark/nodemark/nodemeta"
)

// Member is one NodeProfile, whatever has become of its spec. It is not modified once a Policy is in force with it.
type Member struct {
	Name string
	// Applied is the last spec that was in force, or nil. It still is, unless Deleted is set.
	Applied *Profile
	// Awaited, if no spec has been in force, selects the Nodes that the one to come may be for.
	Awaited *Profile
	Deleted bool
	// Governs has the entries that the profile answers for, as [Governed] writes them: those of
	// its spec, and those of earlier specs that are still on a Node. Only they may be removed
	// from a Node that it does not select. What no profile answers for may be a missing one's.
	Governs sets.Set[string]
	// ApprovedUntil is the time until which its changes may hit any number of Nodes.
	ApprovedUntil time.Time
}

func (m *Member) source() string { return "NodeProfile/" + m.Name }

// Governed returns an entry as it is among [Member.Governs]. An annotation's value may be long, and is left out.
func Governed(e nodemeta.Entry) string {
	if e.Key.Kind == nodemeta.Annotation {
		return e.Key.String()
	}
	return e.Key.String() + "=" + e.Value
}

// hadKey reports whether the member's spec sets the key, or an earlier one did, with any value.
func (m *Member) hadKey(key nodemeta.Key) bool {
	text := key.String()
	for entry := range m.Governs {
		if name, _, _ := strings.Cut(entry, "="); name == text {
			return true
		}
	}
	return slices.ContainsFunc(m.Applied.statements, func(s statement) bool { return s.Key == key && !s.remove && !s.Startup })
}

// Departure is an entry of the operator's that is to leave a Node, or to get another value.
type Departure struct {
	nodemeta.Entry
	// From has the profiles that may have set it.
	From []*Member
	// Obstacle, if it is not empty, says why it cannot go.
	Obstacle string
}

// origins returns the members that may have put an entry on the Node. The Node does not show
// which did: a kubelet could forge an annotation, and a label would set pools apart that the
// Cluster Autoscaler should balance.
func (p *Policy) origins(node *corev1.Node, e nodemeta.Entry) []*Member {
	var selecting, others []*Member
	governed := Governed(e)
	for _, m := range p.members {
		switch {
		case m.Applied == nil:
		case m.Applied.Selects(node) && m.hadKey(e.Key):
			selecting = append(selecting, m)
		case m.Governs.Has(governed):
			others = append(others, m)
		}
	}
	if len(selecting) > 0 {
		return selecting
	}
	return others
}

// isApproved reports whether a change may hit any number of Nodes. To delete a profile is
// to approve the removal of what only it can have set.
func isApproved(members []*Member, now time.Time) bool {
	allDeleted := len(members) > 0 && !slices.ContainsFunc(members, func(m *Member) bool { return !m.Deleted })
	return allDeleted || slices.ContainsFunc(members, func(m *Member) bool { return now.Before(m.ApprovedUntil) })
}

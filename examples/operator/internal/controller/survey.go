package controller

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodemark/nodemark/examples/operator/api/v1alpha1"
	"github.com/nodemark/nodemark/examples/operator/internal/policy"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

// survey is how a policy stands on all Nodes. It comes from planning for the
// cached Nodes and not from counting syncs, so it is the same after a restart.
type survey struct {
	policy *policy.Policy
	nodes  []*corev1.Node
	// tallies are by the names of the profiles.
	tallies map[string]*tally
	// outcomes are the distinct merges.
	outcomes sets.Set[*policy.Outcome]
	// lingering has the entries that are still to leave a Node.
	lingering sets.Set[string]
	// released has the Nodes whose last sync held a key that need not be held any more.
	released []string
}

// tally is what a survey has found of one profile.
type tally struct {
	// counts has the numbers and the conflicts.
	counts v1alpha1.NodeProfileStatus
	// unapproved has a clause for each change that is held.
	unapproved sets.Set[string]
	// firstLeaving is the first Node that is counted as leaving.
	firstLeaving string
}

func newSurvey(p *policy.Policy, nodes []*corev1.Node, troubles map[string]trouble) *survey {
	s := &survey{policy: p, nodes: nodes, tallies: map[string]*tally{}, outcomes: sets.New[*policy.Outcome](), lingering: sets.New[string]()}
	for _, node := range nodes {
		s.add(node, troubles[node.Name])
	}
	return s
}

func (s *survey) tally(profile string) *tally {
	if s.tallies[profile] == nil {
		s.tallies[profile] = &tally{unapproved: sets.New[string]()}
	}
	return s.tallies[profile]
}

func (s *survey) add(node *corev1.Node, t trouble) {
	d := s.policy.Decide(node)
	plan, err := s.policy.Plan(node, d, t.paused)
	err = cmp.Or(err, t.err)
	s.outcomes.Insert(d.Outcome)
	s.addHolds(node, d, t)

	departing, obstacles := s.departures(d, t)
	for _, profile := range d.Profiles {
		messages := append(d.Conflicts(profile, node, plan), obstacles[profile.Name]...)
		if err != nil {
			messages = []string{err.Error()}
		}
		tally := s.tally(profile.Name)
		tally.counts.Matched++
		if len(messages) == 0 && !d.Pending(profile, plan) && !departing.Has(profile.Name) {
			tally.counts.InStep++
		}
		tally.addConflicts(node, messages)
		departing.Delete(profile.Name)
	}
	for name := range departing {
		messages := obstacles[name]
		if err != nil {
			messages = []string{err.Error()}
		}
		tally := s.tally(name)
		tally.counts.Leaving++
		tally.firstLeaving = cmp.Or(tally.firstLeaving, node.Name)
		tally.addConflicts(node, messages)
	}
}

// departures returns the profiles whose entries are still to leave a Node, and for each what is in the way.
func (s *survey) departures(d policy.Decision, t trouble) (profiles sets.Set[string], obstacles map[string][]string) {
	profiles, obstacles = sets.New[string](), map[string][]string{}
	for _, departure := range d.Departures {
		s.lingering.Insert(policy.Governed(departure.Entry))
		// A kubelet can put an ordinary key back for ever, and must not hold up a deletion by that.
		isFought := !nodesync.Protected(departure.Key) && slices.Contains(t.paused, departure.Key)
		hasLiveOrigin := slices.ContainsFunc(departure.From, func(m *policy.Member) bool { return !m.Deleted })
		for _, m := range departure.From {
			if m.Deleted && (isFought || hasLiveOrigin && !m.Applied.Selects(d.Node)) {
				continue
			}
			profiles.Insert(m.Name)
			if departure.Obstacle != "" {
				obstacles[m.Name] = append(obstacles[m.Name], departure.Obstacle)
			}
		}
	}
	return profiles, obstacles
}

// addHolds counts what waits for approval on a Node, and notes whether a hold has ended.
func (s *survey) addHolds(node *corev1.Node, d policy.Decision, t trouble) {
	isReleased := slices.ContainsFunc(t.held, func(key nodemeta.Key) bool { return d.Want.Hold[key] == "" })
	waiting := sets.New[string]()
	for _, key := range t.unapproved {
		if d.Want.Approved == nil || d.Want.Approved(key) {
			isReleased = true
			continue
		}
		change := "remove " + key.String()
		if slices.Contains(d.Want.Merged.Keys(), key) {
			change = "evict pods with " + key.String()
		}
		for _, m := range s.policy.Answerable(d, key) {
			waiting.Insert(m.Name)
			s.tally(m.Name).unapproved.Insert(change)
		}
	}
	for name := range waiting {
		s.tally(name).counts.AwaitingApproval++
	}
	if isReleased {
		s.released = append(s.released, node.Name)
	}
}

func (t *tally) addConflicts(node *corev1.Node, messages []string) {
	if len(messages) > 0 {
		t.counts.InConflict++
	}
	for _, message := range first(messages, maxConflicts-len(t.counts.Conflicts)) {
		t.counts.Conflicts = append(t.counts.Conflicts, v1alpha1.Conflict{Node: node.Name, Message: clip(message)})
	}
}

// warnings returns what the merges found doubtful in a profile.
func (s *survey) warnings(object *v1alpha1.NodeProfile) []string {
	source, found := object.Source().Name, sets.New[string]()
	for outcome := range s.outcomes {
		for _, w := range outcome.Warnings() {
			if w.Source == source {
				found.Insert(w.Message)
			}
		}
	}
	return sets.List(found)
}

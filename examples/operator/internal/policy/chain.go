package policy

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

const rolePrefix = "node-role.kubernetes.io/"

// chains says how the profiles depend on one another: one may set or remove a label that the
// selector of another reads. Trust passes along such a chain, and a cycle is refused.
type chains struct {
	// writers has the statements on each label that a selector reads, less those in a cycle.
	writers map[string][]statement
	// cycles has, for each label that a profile may not write, a reader that leads back to that profile.
	cycles map[labelOf]*Profile
	// distrust says of each profile why a kubelet can decide whether it applies. It is "" for a trusted one.
	distrust map[*Profile]string
}

type labelOf struct {
	by   *Profile
	name string
}

func newChains(profiles []*Profile) chains {
	c := chains{writers: map[string][]statement{}, cycles: map[labelOf]*Profile{}, distrust: map[*Profile]string{}}
	readers := map[string][]*Profile{}
	for _, profile := range profiles {
		for _, name := range profile.reads {
			readers[name] = append(readers[name], profile)
		}
	}
	var links []statement
	next := map[*Profile][]*Profile{}
	for _, profile := range profiles {
		for _, s := range profile.statements {
			// A label that the profile may not write anyway is no link, or it could draw a trusted profile into a cycle.
			if s.Key.Kind == nodemeta.Label && len(readers[s.Key.Name]) > 0 && escalation(s, profile.ownDistrust()) == "" {
				links = append(links, s)
				next[profile] = append(next[profile], readers[s.Key.Name]...)
			}
		}
	}
	reached := map[*Profile]sets.Set[*Profile]{}
	for _, profile := range profiles {
		reached[profile] = reach(profile, next, sets.New[*Profile]())
	}
	for _, s := range links {
		ofLabel := readers[s.Key.Name]
		if i := slices.IndexFunc(ofLabel, func(reader *Profile) bool { return reached[reader].Has(s.by) }); i >= 0 {
			c.cycles[labelOf{s.by, s.Key.Name}] = ofLabel[i]
		} else {
			c.writers[s.Key.Name] = append(c.writers[s.Key.Name], s)
		}
	}
	for _, profile := range profiles {
		c.judge(profile)
	}
	return c
}

// reach adds a profile and all that depend on it to a set.
func reach(from *Profile, next map[*Profile][]*Profile, found sets.Set[*Profile]) sets.Set[*Profile] {
	if !found.Has(from) {
		found.Insert(from)
		for _, reader := range next[from] {
			reach(reader, next, found)
		}
	}
	return found
}

// judge works out a profile's distrust, after that of the profiles which write what it reads.
func (c chains) judge(profile *Profile) string {
	why, known := c.distrust[profile]
	if known {
		return why
	}
	why = profile.ownDistrust()
	for _, name := range profile.reads {
		for _, s := range c.writers[name] {
			if upstream := c.judge(s.by); why == "" && upstream != "" && escalation(s, upstream) == "" {
				why = fmt.Sprintf("a kubelet can choose the label %s through %s", name, s.by.source)
			}
		}
	}
	c.distrust[profile] = why
	return why
}

// escalation says why a profile with that distrust may not make a statement, or returns "".
// A removal counts too, since a restricted label can mark a Node as suspect.
func escalation(s statement, distrust string) string {
	if distrust == "" || s.Key.Kind != nodemeta.Label || !nodesync.Protected(s.Key) {
		return ""
	}
	why := distrust + ", which the selector reads, and so choose this restricted label; select by nodeNames or by restricted labels alone"
	switch {
	case !strings.HasPrefix(s.Key.Name, rolePrefix):
		return why
	case !s.by.Spec.AllowUntrustedRoles:
		return why + ", or set allowUntrustedRoles"
	}
	return ""
}

// whySkipped says why a statement applies to no Node, or returns "".
func (c chains) whySkipped(s statement) string {
	if s.Startup {
		return "only a kubelet can register a Node with it; give it to the bootstrapper, or list it under taints"
	}
	if reader := c.cycles[labelOf{s.by, s.Key.Name}]; reader != nil && s.Key.Kind == nodemeta.Label {
		return fmt.Sprintf("the selector of %s reads this label, and so decides in turn whether this profile applies; break that cycle", reader.source)
	}
	return escalation(s, c.distrust[s.by])
}

// inCycle returns a profile whose selector reads a label as part of a cycle, or nil.
func (c chains) inCycle(key nodemeta.Key) (reader *Profile) {
	for written, each := range c.cycles {
		if key == label(written.name) && (reader == nil || each.Name < reader.Name) {
			reader = each
		}
	}
	return reader
}

package kubelet

import (
	"slices"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// Outcome is what a kubelet and the API server make of an invocation.
type Outcome struct {
	// Faults say why no Node joins. The other fields then say what it would have had.
	Faults []finding.Finding
	// Labels has each key once, and Taints is in the kubelet's order. Both include
	// unresolved entries.
	Labels, Taints []Entry
	// Own has the taints that the kubelet adds after those, because of other flags.
	Own []Entry
	// Lost has what is named but does not reach the Node, though no program says so.
	Lost []Loss
	// Unseen has the config files that may list other taints.
	Unseen []Unseen
	// Replaceable has the keys of the taints that such a file may replace.
	Replaceable []nodemeta.Key
	// Doubts has what else the Node depends on, and whatever makes it doubtful that
	// it joins.
	Doubts []finding.Finding
	// IsTooOld says that the kubelet is older than a field or a flag that the invocation has.
	IsTooOld bool

	target Target
}

// Loss is an entry that does not reach the Node.
type Loss struct {
	Entry
	Reason string
	// ReplacedAt is the place of the list that replaces the entry's, if both are in configs.
	ReplacedAt text.Place
	// Cleared says that an explicit empty list drops it.
	Cleared bool
	// Overridden says that the Node has its key with a value that was given later.
	Overridden bool
	// altered says that the kubelet misreads the entry itself.
	altered bool
}

// Outcome models a kubelet and the API server. It judges what bears on labels, taints
// and registration, and not whether other flags and config fields are valid.
func (r *Reading) Outcome(t Target) *Outcome {
	k := &kubelet{Reading: r, Target: t}
	k.faults.Add(r.faults.All()...)
	k.start(false)
	k.register()
	return &k.Outcome
}

// Spec returns the labels and taints that the Node is certain to have.
func (o *Outcome) Spec() nodemeta.Spec {
	s := nodemeta.Spec{Labels: make(map[string]string, len(o.Labels))}
	for _, e := range slices.Concat(o.Labels, o.Taints, o.Own) {
		if e.Unresolved {
			continue
		}
		if e.Key.Kind == nodemeta.Label {
			s.Labels[e.Key.Name] = e.Value
		} else {
			s.Taints = append(s.Taints, e.Taint())
		}
	}
	return s
}

// Added returns the key of the cloud provider's taint, if the kubelet adds that. The taint of a
// cordon does not count, since that is an entry that somebody has asked for.
func (o *Outcome) Added() []nodemeta.Key {
	if slices.ContainsFunc(o.Own, func(e Entry) bool { return e.Key == cloudTaint.Key }) {
		return []nodemeta.Key{cloudTaint.Key}
	}
	return nil
}

// Findings returns all that a user should hear of the outcome. A later value for a
// key, and an explicit empty list, are ordinary layering and give none.
func (o *Outcome) Findings() []finding.Finding {
	var all finding.List
	all.Add(o.Faults...)
	add := func(code finding.Code, severity finding.Severity, e Entry, message string) {
		all.Add(finding.Finding{Code: code, Severity: severity, Place: e.Place, Key: firstKey(e), Cause: e.String() + message})
	}
	open := map[nodemeta.Kind]bool{}
	for _, e := range slices.Concat(o.Labels, o.Taints) {
		open[e.Key.Kind] = open[e.Key.Kind] || e.Opaque()
		if e.Unresolved {
			add(finding.Unresolved, finding.Note, e, " holds a placeholder, so only the machine can tell what it becomes")
		}
		all.Add(o.target.keyWarnings(e, false)...)
	}
	for _, l := range o.Lost {
		switch {
		case l.Cleared, l.Overridden && !l.altered:
		case l.Overridden:
			add(finding.Lost, finding.Warning, l.Entry, " reaches the Node with another value: "+l.Reason)
		case open[l.Key.Kind] || l.Opaque():
			add(finding.Lost, finding.Warning, l.Entry, " is lost, unless a placeholder makes up for it: "+l.Reason)
		default:
			add(finding.Lost, finding.Error, l.Entry, " is lost: "+l.Reason)
		}
	}
	all.Add(o.Doubts...)
	for _, u := range o.Unseen {
		all.Add(finding.Finding{Code: finding.Unresolved, Severity: finding.Note, Place: u.Place, Cause: firstWord(u.String()) + " is not in the input, and may list taints"})
	}
	return all.All()
}

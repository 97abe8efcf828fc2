package nodemeta

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// Impact says what a [Change] does to nodes that are running. Greater is worse.
type Impact int

// The impacts.
const (
	// FutureNodes is a change that only nodes that register later will see.
	FutureNodes Impact = iota + 1
	// InPlace is a change that a sync makes to running nodes.
	InPlace
	// MayEvict is a change in place that adds or alters a NoExecute taint, and so
	// evicts the pods that do not tolerate it.
	MayEvict
)

// String returns "future nodes only", "in place" or "may evict pods".
func (i Impact) String() string {
	switch i {
	case FutureNodes:
		return "future nodes only"
	case InPlace:
		return "in place"
	case MayEvict:
		return "may evict pods"
	}
	return fmt.Sprintf("Impact(%d)", int(i))
}

// Change is the addition, alteration or removal of one entry.
type Change struct {
	Key Key
	// From is nil for an addition, and To for a removal.
	From, To *Entry
}

// Impact returns what the change does to nodes that are running.
func (c Change) Impact() Impact {
	switch last := cmp.Or(c.To, c.From); {
	case last != nil && last.Startup:
		return FutureNodes
	case c.To != nil && c.Key.Effect == corev1.TaintEffectNoExecute:
		return MayEvict
	}
	return InPlace
}

// String returns one line of a diff, such as "+ label tier=web". It names the
// impact unless that is [InPlace].
func (c Change) String() string {
	var line string
	switch {
	case c.From == nil:
		line = fmt.Sprintf("+ %v", c.To)
	case c.To == nil:
		line = fmt.Sprintf("- %v", c.From)
	case c.From.Startup != c.To.Startup:
		line = fmt.Sprintf("~ %v, was %v", c.To, c.From)
	default:
		line = fmt.Sprintf("~ %v, was %q", c.To, clip(c.From.Value))
	}
	if impact := c.Impact(); impact != InPlace {
		line += " (" + impact.String() + ")"
	}
	return line
}

// Diff returns the changes that turn from into to, sorted by key. Moving a taint
// between Taints and StartupTaints is a change. A new origin is not.
func Diff(from, to *Merged) ([]Change, error) {
	if err := cmp.Or(from.Err(), to.Err()); err != nil {
		return nil, err
	}
	var changes []Change
	before, after := from.Entries(), to.Entries()
	for len(before) > 0 || len(after) > 0 {
		switch {
		case len(after) == 0 || len(before) > 0 && before[0].Key.Compare(after[0].Key) < 0:
			changes = append(changes, Change{Key: before[0].Key, From: &before[0]})
			before = before[1:]
		case len(before) == 0 || before[0].Key != after[0].Key:
			changes = append(changes, Change{Key: after[0].Key, To: &after[0]})
			after = after[1:]
		default:
			if before[0].Value != after[0].Value || before[0].Startup != after[0].Startup {
				changes = append(changes, Change{Key: after[0].Key, From: &before[0], To: &after[0]})
			}
			before, after = before[1:], after[1:]
		}
	}
	return changes, nil
}

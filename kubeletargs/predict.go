package kubeletargs

import (
	"fmt"
	"maps"
	"slices"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// Registration is the Node that an invocation would create.
type Registration struct {
	// Spec has the Node's labels, less the kubelet's own defaults, and in Taints
	// all of its taints, in order. It lacks the not-ready taint that the API
	// server gives every new Node.
	Spec nodemeta.Spec
	// Lost is what the invocation names but the Node does not get, though no
	// program reports an error.
	Lost []Loss
	// Unresolved is what we cannot judge: entries with placeholders, a later document
	// of a file that has a syntax error, which a kubelet never reads, and a
	// --config or --config-dir flag whose files were not supplied.
	Unresolved []string
}

// Loss is a label or taint that an invocation loses silently.
type Loss struct {
	// Entry is what was written. Its Source is the flag or the file.
	Entry nodemeta.Entry
	// Reason says in plain words what happens to it.
	Reason string
}

// String returns the entry, its place and the reason.
func (l Loss) String() string {
	return fmt.Sprintf("%s in %s is lost: %s", l.Entry, l.Entry.Origin(), l.Reason)
}

// Predict models a kubelet of minor v and the API server. It returns the Node
// that would join, or an error that says why none would. With the zero Minor, the
// answer holds for all of [version.Supported].
//
// It judges what bears on labels, taints and registration. It does not know
// whether other flags and config fields are valid.
func Predict(in Invocation, v version.Minor) (*Registration, error) {
	reading := kubelet.Read(in.placed(""))
	return kubelet.ForMinor(v, func(v version.Minor) (*Registration, error) {
		return newRegistration(reading.Outcome(in.target(v)))
	}, sameNode)
}

func sameNode(a, b *Registration) bool {
	return maps.Equal(a.Spec.Labels, b.Spec.Labels) && slices.Equal(a.Spec.Taints, b.Spec.Taints)
}

func newRegistration(outcome *kubelet.Outcome) (*Registration, error) {
	if err := edge.Err(outcome.Faults...); err != nil {
		return nil, err
	}
	r := &Registration{Spec: outcome.Spec()}
	for _, l := range outcome.Lost {
		r.Lost = append(r.Lost, Loss{l.Public(), l.Reason})
	}
	for _, e := range slices.Concat(outcome.Labels, outcome.Taints) {
		if e.Unresolved {
			r.Unresolved = append(r.Unresolved, e.Item())
		}
	}
	for _, doubt := range outcome.Doubts {
		if doubt.Code == finding.Invalid {
			r.Unresolved = append(r.Unresolved, doubt.Error())
		}
	}
	for _, file := range outcome.Unseen {
		r.Unresolved = append(r.Unresolved, file.String())
	}
	return r, nil
}

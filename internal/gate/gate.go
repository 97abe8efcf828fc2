// Package gate checks the taint that keeps pods off a Node until its metadata
// is complete. Rendering adds it and syncing removes it, under the same rules.
package gate

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// IsSet reports whether a gate was given.
func IsSet(gate corev1.Taint) bool { return gate != corev1.Taint{} }

// Check returns an error if the gate is set, and is invalid or among the wanted entries.
func Check(gate corev1.Taint, want *nodemeta.Merged) error {
	if !IsSet(gate) {
		return nil
	}
	var faults []finding.Finding
	for _, err := range nodemeta.Validate(nodemeta.Spec{Taints: []corev1.Taint{gate}}, nil) {
		err.Field = strings.Replace(err.Field, "taints[0]", "gate", 1)
		fault := finding.FieldFault(text.Place{File: "options"}, err)
		fault.Code = finding.InvalidOptions
		faults = append(faults, fault)
	}
	for e := range want.All() {
		if e.Key == nodemeta.TaintKey(gate) {
			err := e.Forbid(fmt.Sprintf("%s is also the gate, which a sync removes; leave it out, or give the gate a key of its own", e.Key))
			faults = append(faults, edge.Findings(err)...)
		}
	}
	return edge.Err(faults...)
}

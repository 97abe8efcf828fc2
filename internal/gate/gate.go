// Package gate checks the taint that keeps pods off a Node until its metadata
// is complete. Rendering adds it and syncing removes it, under the same rules.
package gate

import (
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/nodemeta"
)

// IsSet reports whether a gate was given.
func IsSet(gate corev1.Taint) bool { return gate != corev1.Taint{} }

// Check returns an error if the gate is set, and is invalid or among the wanted entries.
func Check(gate corev1.Taint, want *nodemeta.Merged) error {
	if !IsSet(gate) {
		return nil
	}
	var errs []error
	for _, err := range nodemeta.Validate(nodemeta.Spec{Taints: []corev1.Taint{gate}}, nil) {
		err.Field = strings.Replace(err.Field, "taints[0]", "Gate", 1)
		errs = append(errs, &nodemeta.Error{Source: "options", Err: err})
	}
	for e := range want.All() {
		if e.Key == nodemeta.TaintKey(gate) {
			errs = append(errs, e.Forbid(fmt.Sprintf("%s is also the Gate, which a sync removes; give the gate a key of its own", e.Key)))
		}
	}
	return errors.Join(errs...)
}

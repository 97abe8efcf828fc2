package kubelet

import (
	"fmt"
	"slices"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/version"
)

// ForMinor returns what a job gives for v. The zero Minor stands for all that upstream
// supports: the job must succeed for each and give the same, and the result is that of the newest.
func ForMinor[T any](v version.Minor, job func(version.Minor) (T, error), same func(a, b T) bool) (T, error) {
	if v != (version.Minor{}) {
		return job(v)
	}
	var none T
	minors := version.Supported()
	newest, older := minors[len(minors)-1], minors[:len(minors)-1]
	result, err := job(newest)
	if err != nil {
		return none, err
	}
	for _, minor := range slices.Backward(older) {
		other, err := job(minor)
		if err != nil {
			return none, err
		}
		if !same(result, other) {
			cause := fmt.Sprintf("no Kubernetes version is given, and what is right for %s is not right for %s", newest, minor)
			return none, edge.Err(BadOptions(cause, "give the version"))
		}
	}
	return result, nil
}

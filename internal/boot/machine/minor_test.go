package machine_test

import (
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

func TestGuessedMinor(t *testing.T) {
	CheckRows(t, []Row{
		{Name: "every minor has the fault", Minor: "guess", File: "kubelet --node-labels=node-role.kubernetes.io/x=",
			Want: "kubelet@1 fails [error Invalid@1]"},
		{Name: "some minor lacks it", Minor: "guess", File: "kubelet --node-labels=kubernetes.io/instance-type=a",
			Want: "kubelet@1 unknown kubernetes.io/instance-type=a [warning Invalid@1]", Says: []string{"on Kubernetes 1.17 to 1.37"}},
		{Name: "a given minor", File: "kubelet --node-labels=kubernetes.io/instance-type=a", Want: "kubelet@1 fails [error Invalid@1]"},
	})
}

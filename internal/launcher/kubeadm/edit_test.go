package kubeadm_test

import (
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/edittest"
)

func TestEdits(t *testing.T) {
	Run(t, "kubeadm", []Case{
		{File: "bind-port.yaml", Source: Both},
		{File: "commented-list.yaml", Source: Both},
		{File: "placeholder-moves-into-list.yaml", Source: Taint},
		{File: "repeated-argument.yaml", Source: Label},
		{File: "kind-null-registration.yaml", Source: Label},
		{File: "kind-null-after-patch.yaml", Source: Taint},
	})
}

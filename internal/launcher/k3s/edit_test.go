package k3s_test

import (
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/edittest"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

func TestEdits(t *testing.T) {
	earlier := boot.EditOptions{Before: []boot.File{{Name: "config.yaml", Data: []byte("kubelet-arg: [fail-swap-on]\n")}}}
	Run(t, "k3s", []Case{
		{File: "k3s-valueless-arg.yaml", Source: Taint},
		{File: "k3s-valueless-arg.yaml", Source: Taint, Minor: "1.31", Variant: "1.31"},
		{File: "after-valueless.yaml", Source: Label, Options: earlier},
		{File: "rke2-cloud-name.yaml", Source: CloudTaint},
		{File: "agent-lists-cloud-taint.yaml", Source: Taint},
		{File: "server-lists-cloud-taint.yaml", Source: Taint},
		{File: "agent.yaml", Source: CloudTaint},
		{File: "markers.yaml", Source: Both},
		{File: "open-arg.yaml", Source: Label, Variant: "label"},
		{File: "open-arg.yaml", Source: Taint, Variant: "taint"},
	})
}

package k3s_test

import (
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/edittest"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

func TestEdits(t *testing.T) {
	after := func(config string) boot.EditOptions {
		return boot.EditOptions{Before: []boot.File{{Name: "config.yaml", Data: []byte(config)}}}
	}
	earlier := after("kubelet-arg: [fail-swap-on]\n")
	conditional := after("node-taint:\n{% if spot %}\n- spot:NoSchedule\n{% endif %}\n")
	conditionalLabel := after("node-label:\n{% if spot %}\n- spot=yes\n{% endif %}\n")
	conditionalFlag := after("kubelet-arg:\n- register-with-taints=a:NoSchedule\n{% if spot %}\n- register-with-taints=\n{% endif %}\n")
	quotes := after(`node-taint: ['zone=${lookup(m, "zone")}:NoSchedule']`)
	Run(t, "k3s", []Case{
		{File: "k3s-valueless-arg.yaml", Source: Taint},
		{File: "k3s-valueless-arg.yaml", Source: Taint, Minor: "1.31", Variant: "1.31"},
		{File: "after-valueless.yaml", Source: Label, Options: earlier},
		{File: "swallowed-labels.yaml", Source: Label},
		{File: "replaces-condition.yaml", Source: Taint, Options: conditional},
		{File: "replaces-labels.yaml", Source: Taint, Options: conditionalLabel},
		{File: "agent.yaml", Source: "taints: spot:NoSchedule", Options: conditional, Variant: "restates-condition"},
		{File: "agent.yaml", Source: Taint, Options: conditionalFlag, Variant: "clears-at-times"},
		{File: "own-condition.yaml.j2", Source: "taints: spot:NoSchedule"},
		{File: "takes-quotes.json", Source: Taint, Options: quotes},
		{File: "rke2-cloud-name.yaml", Source: CloudTaint},
		{File: "agent-lists-cloud-taint.yaml", Source: Taint},
		{File: "server-lists-cloud-taint.yaml", Source: Taint},
		{File: "agent.yaml", Source: CloudTaint},
		{File: "markers.yaml", Source: Both},
		{File: "open-arg.yaml", Source: Label, Variant: "label"},
		{File: "open-arg.yaml", Source: Taint, Variant: "taint"},
	})
}

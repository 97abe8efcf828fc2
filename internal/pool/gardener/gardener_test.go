package gardener_test

import (
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

// shoot returns one with a worker on line 7.
func shoot(worker string) string {
	return Lines("apiVersion: core.gardener.cloud/v1beta1", "kind: Shoot", "spec:", "  kubernetes: {version: 1.31.2}", "  provider:", "    workers:", "    - {name: w, "+worker+"}")
}

// machines returns a MachineDeployment with its nodeTemplate on line 6.
func machines(template string) string {
	return Lines("apiVersion: machine.sapcloud.io/v1alpha1", "kind: MachineDeployment", "spec:", "  template:", "    spec:", "      nodeTemplate: "+template)
}

var rows = []Row{
	{
		Name: "entries", File: shoot("labels: {node-role.kubernetes.io/a: b}, taints: [{key: t, effect: NoSchedule}]"),
		Want: "gardener@7 joins node-role.kubernetes.io/a=b t=:NoSchedule",
	},
	{Name: "a bad effect", File: shoot("taints: [{key: t, effect: Never}]"), Want: "gardener@7 fails [error Invalid@7]"},
	{
		Name: "a reserved taint", File: shoot("taints: [{key: node.gardener.cloud/critical-components-not-ready, effect: NoSchedule}]"),
		Want: "gardener@7 fails [error Invalid@7]",
	},
	{Name: "misplaced", File: shoot("machine: {labels: {a: b}}"), Want: "gardener@7 joins [error Lost@7]"},
	{
		Name: "machines", File: machines("{metadata: {labels: {a: b}}, spec: {taints: [{key: t, effect: NoSchedule}]}}"),
		Want: "gardener@1 joins a=b t=:NoSchedule",
	},
	{
		Name: "a bad effect of machines", File: machines("{metadata: {labels: {a: b}}, spec: {taints: [{key: t, effect: Never}]}}"),
		Want: "gardener@1 joins [error Lost@6]",
	},
	{Name: "misplaced in machines", File: machines("{labels: {a: b}}"), Want: "gardener@1 joins [error Lost@6]"},
}

func TestWorkers(t *testing.T) { CheckPoolRows(t, rows) }

func FuzzWorkers(f *testing.F) { FuzzLauncher(f, rows) }

package openshift_test

import (
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

// machineSet returns one with its annotations on line 3, whose Machines' fields start on line 9.
func machineSet(annotations string, fields ...string) string {
	file := Lines("apiVersion: machine.openshift.io/v1beta1", "kind: MachineSet", "metadata: {annotations: {"+annotations+"}}", "spec:", "  template:",
		"    metadata: {labels: {of: machine}}", "    spec:", "      providerSpec: {}")
	for _, line := range fields {
		file += "      " + line + "\n"
	}
	return file
}

var rows = []Row{
	{
		Name: "entries", File: machineSet("", "metadata: {labels: {node-role.kubernetes.io/infra: ''}}", "taints: [{key: t, effect: NoSchedule}]"),
		Want: "openshift@1 joins node-role.kubernetes.io/infra= t=:NoSchedule",
	},
	{
		Name: "a bad effect", File: machineSet("", "metadata: {labels: {a: b}}", "taints: [{key: t, effect: Never}]"),
		Want: "openshift@1 joins [error Lost@10]",
	},
	{
		Name: "misplaced", File: machineSet("", "metadata: {taints: [{key: t, effect: NoSchedule}]}", "labels: {a: b}"),
		Want: "openshift@1 joins [error Lost@9, error Lost@10]",
	},
	{
		Name: "a taint with two values", File: machineSet("", "taints: [{key: t, effect: NoSchedule}, {key: t, value: v, effect: NoSchedule}]"),
		Want: "openshift@1 unknown maybe t=:NoSchedule [warning Lost@9]",
	},
	{
		Name: "hints", File: machineSet("capacity.cluster-autoscaler.kubernetes.io/labels: a=c", "metadata: {labels: {a: b}}"),
		Want: "openshift@1 joins a=b [warning AutoscalerHint@3]",
	},
	{
		Name: "a Machine", File: Lines("apiVersion: machine.openshift.io/v1beta1", "kind: Machine", "spec: {providerSpec: {}, taints: [{key: t, effect: NoSchedule}]}"),
		Want: "openshift@1 joins t=:NoSchedule",
	},
}

func TestMachineSets(t *testing.T) { CheckPoolRows(t, rows) }

func FuzzMachineSets(f *testing.F) { FuzzLauncher(f, rows) }

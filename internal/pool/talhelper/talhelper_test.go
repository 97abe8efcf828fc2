package talhelper_test

import (
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

// talconfig returns one with a node on line 5, and more fields from line 6.
func talconfig(node string, fields ...string) string {
	return Lines(append([]string{"clusterName: c", "talosVersion: v1.11.0", "endpoint: https://192.0.2.1", "nodes:", "- {hostname: h, " + node + "}"}, fields...)...)
}

const controlPlane = "node-role.kubernetes.io/control-plane=,node.kubernetes.io/exclude-from-external-load-balancers="

var rows = []Row{
	{Name: "an empty value in a patch", File: talconfig("nodeLabels: {a: b}", `patches: ['machine: {nodeLabels: {a: "", c: ""}}']`), Want: "talhelper@5 joins a=b,c="},
	{
		Name: "an operation with no map", File: talconfig("", "patches: ['[{op: add, path: /machine/nodeLabels/a, value: b}]']"),
		Want: "talhelper@5 unknown maybe a=b [note Unresolved@6]",
	},
	{Name: "a worker", File: talconfig("nodeLabels: {a: b}"), Want: "talhelper@5 joins a=b"},
	{Name: "a worker's taint", File: talconfig("nodeTaints: {t: NoSchedule}"), Want: "talhelper@5 joins [error Lost@5]"},
	{
		Name: "a control plane", File: talconfig("controlPlane: true, nodeTaints: {t: 'v:NoSchedule'}"),
		Want: "talhelper@5 joins " + controlPlane + " t=v:NoSchedule,node-role.kubernetes.io/control-plane=:NoSchedule",
	},
	{
		Name: "that takes pods", File: talconfig("controlPlane: true", "allowSchedulingOnMasters: true"),
		Want: "talhelper@5 joins " + controlPlane,
	},
	{Name: "the role's map", File: talconfig("", "worker: {nodeLabels: {a: b}}", "controlPlane: {nodeLabels: {c: d}}"), Want: "talhelper@5 joins a=b"},
	{
		Name: "which the node's replaces", File: talconfig("nodeLabels: {c: d}", "worker: {nodeLabels: {a: b}}"),
		Want: "talhelper@5 joins c=d [warning Lost@5]",
	},
	{
		Name: "the order of patches", File: talconfig("patches: ['machine: {nodeLabels: {a: node, b: node}}']", "patches: ['machine: {nodeLabels: {a: all}}']", "worker: {patches: ['machine: {nodeLabels: {b: role, c: role}}']}"),
		Want: "talhelper@5 joins a=all,b=node,c=role",
	},
	{
		Name: "overridePatches", File: talconfig("overridePatches: true", "worker: {patches: ['machine: {nodeLabels: {a: b}}']}"),
		Want: "talhelper@5 joins",
	},
	{
		Name: "a deletion", File: talconfig("nodeLabels: {a: b, c: d}", "patches: ['machine: {nodeLabels: {a: {$patch: delete}}}']"),
		Want: "talhelper@5 joins c=d",
	},
	{
		Name: "a JSON patch", File: talconfig("nodeLabels: {a: b, c: d}", "patches: ['[{op: remove, path: /machine/nodeLabels/a}, {op: add, path: /machine/nodeLabels/e.io~1f, value: g}]']"),
		Want: "talhelper@5 joins c=d,e.io/f=g",
	},
	{
		Name: "one that is not followed", File: talconfig("nodeLabels: {a: b}", "patches: ['[{op: move, from: /a, path: /machine/nodeLabels}]']"),
		Want: "talhelper@5 unknown maybe a=b [note Unresolved@6]",
	},
	{
		Name: "a file that is not there", File: talconfig("nodeLabels: {a: b}", "patches: ['@./a.yaml']"),
		Want: "talhelper@5 unknown a=b [note Unresolved@6]",
	},
	{
		Name: "a template", File: talconfig(`nodeLabels: {a: '{{ .MachineConfig | quote "x" }}', c: d}`),
		Want: "talhelper@5 unknown c=d [note Unresolved@5]",
	},
	{
		Name: "a newer document", File: talconfig("", "patches: ['{apiVersion: v1alpha1, kind: KubeNodeConfig, labels: {a: b}}']"),
		Want: "talhelper@5 unknown [note Unresolved@6]",
	},
	{Name: "a misspelt key", File: talconfig("labels: {a: b}"), Want: "talhelper@5 joins [error Lost@5]"},
}

func TestNodes(t *testing.T) { CheckPoolRows(t, rows) }

func FuzzNodes(f *testing.F) { FuzzLauncher(f, rows) }

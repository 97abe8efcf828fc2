package talos_test

import (
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

// talosFile has its type on line 2, and more of the machine from line 4.
func talosFile(role string, more ...string) string {
	return Lines(append([]string{"machine:", "  type: " + role, "  token: " + Secret}, more...)...)
}

const (
	talosLabel = "  nodeLabels: {a: b}"
	talosTaint = "  nodeTaints: {t: 'v:NoSchedule'}"
	talosRole  = "node-role.kubernetes.io/control-plane="
)

var talosRows = []Row{
	{Name: "a worker", File: talosFile("worker", "  nodeLabels:", "    a: 1.10", "    gone: {$patch: delete}"), Want: "talos@4 joins a=1.10"},
	{Name: "a control plane's patch", File: talosFile("controlplane", "  nodeLabels: {k8s.io/a: b}", "  nodeTaints: {t: NoExecute}"),
		Want: "talos@4 joins k8s.io/a=b," + talosRole + " t=:NoExecute"},
	{Name: "a whole control plane", File: talosFile("controlplane", talosLabel, "version: v1alpha1", "cluster: {controlPlane: {}}"),
		Want: "talos@4 joins a=b," + talosRole + " " + talosRole + ":NoSchedule"},
	{Name: "one that takes pods", File: talosFile("init", talosLabel, "cluster: {allowSchedulingOnControlPlanes: true}"),
		Want: "talos@4 joins a=b," + talosRole},
	{Name: "a worker's restricted label",
		File: talosFile("worker", "  nodeLabels:", "    a: b", "    node-role.kubernetes.io/worker: ''", "  kubelet: {extraArgs: {node-labels: c=d}}"),
		Want: "talos@4 joins c=d [error Lost@6]", Says: []string{"the whole write"}},
	{Name: "no type", File: "machine:\n  nodeLabels: {k8s.io/a: b}\n", Want: "talos@2 unknown maybe k8s.io/a=b [warning Lost@2]",
		Says: []string{"if this is a worker"}},

	{Name: "a worker's taint on an old Talos", File: talosFile("worker", talosLabel, talosTaint,
		"  install: {image: 'ghcr.io/siderolabs/installer:v1.11.2'}"), Want: "talos@4 joins [error Lost@5]"},
	{Name: "on an old minor", File: talosFile("worker", talosTaint, "  kubelet: {image: 'ghcr.io/siderolabs/kubelet:v1.31.2'}"), Minor: "guess",
		Want: "talos@4 joins [error Lost@4]"},
	{Name: "on any Talos", File: talosFile("worker", talosLabel, talosTaint), Want: "talos@4 unknown maybe a=b t=v:NoSchedule [warning Lost@5]", Says: []string{"before 1.14"}},
	{Name: "on a new Talos", File: talosFile("worker", "---", "apiVersion: v1alpha1", "kind: KubeNodeConfig", "labels: {a: b}", "taints: {t: NoSchedule}"),
		Want: "talos@5 joins a=b t=:NoSchedule"},
	{Name: "on a new Talos, beside the flag",
		File: talosFile("worker", talosTaint, "---", "apiVersion: v1alpha1", "kind: KubeletConfig", "extraArgs: {register-with-taints: ['u:NoSchedule']}"),
		Want: "talos@4 joins u=:NoSchedule [error Lost@4]"},
	{Name: "a taint that the kubelet has registered", File: talosFile("worker", talosLabel, talosTaint, "  kubelet:", "    extraConfig:",
		"      registerWithTaints: [{key: t, value: v, effect: NoSchedule}]"),
		Want: "talos@4 joins a=b t=v:NoSchedule"},
	{Name: "the same key with another effect", File: talosFile("controlplane", talosTaint, "  kubelet: {extraArgs: {register-with-taints: 't:NoExecute'}}"),
		Want: "talos@4 joins " + talosRole + " t=:NoExecute [error Lost@4]"},
	{Name: "a type under control flow", File: Lines("machine:", "{% if w %}", "  type: worker", "{% endif %}", "  nodeLabels: {k8s.io/a: b}"),
		Want: "talos@5 unknown maybe k8s.io/a=b [warning Lost@5, warning Lost@5]"},

	{Name: "a JSON patch", File: Lines("- {op: add, path: /machine/nodeLabels/a.io~1b, value: c}",
		"- {op: add, path: /machine/kubelet/extraArgs, value: {node-labels: d=e}}"), Want: "talos@1 joins a.io/b=c,d=e"},
	{Name: "operations on what an earlier one added", File: Lines("- {op: add, path: /machine/nodeLabels, value: {a: '1', b: '2', c: '3'}}",
		"- {op: remove, path: /machine/nodeLabels/a}", "- {op: move, from: /machine/nodeLabels/b, path: /machine/nodeLabels/d}",
		"- {op: replace, path: /machine/nodeLabels/e, value: '5'}", "- {op: test, path: /machine/nodeLabels/c, value: '3'}"), Want: "talos@1 joins c=3,d=2,e=5"},
	{Name: "a removal from the unseen config", File: Lines("- {op: remove, path: /machine/nodeLabels/a}"), Want: "talos@1 joins"},
	{Name: "a removal that fails", File: Lines("- {op: remove, path: /machine/nodeLabels}", "- {op: remove, path: /machine/nodeLabels/a}"), Want: "talos@1 fails [error Invalid@2]"},
	{Name: "a test that fails", File: Lines("- {op: add, path: /machine/nodeLabels/a, value: b}", "- {op: test, path: /machine/nodeLabels/a, value: c}"),
		Want: "talos@1 fails [error Invalid@2]"},
	{Name: "a copy from the unseen config", File: Lines("- {op: add, path: /machine/nodeLabels/a, value: b}", "- {op: copy, from: /machine/nodeAnnotations, path: /machine/nodeLabels}"),
		Want: "talos@1 unknown maybe a=b [note Unresolved@2]"},
	{Name: "an item for an unseen list", File: Lines("- {op: add, path: /machine/kubelet/extraConfig/registerWithTaints/-, value: {key: t, effect: NoSchedule}}"),
		Want: "talos@1 unknown [note Unresolved@1]"},
	{Name: "a flag that a later operation drops", File: Lines("- {op: add, path: /machine/kubelet/extraArgs, value: {node-labels: a=b}}",
		"- {op: add, path: /machine/kubelet, value: {image: x}}"), Want: "talos@1 joins [error Lost@2]"},
	{Name: "a key in the wrong place", File: talosFile("worker", talosLabel, "  kubelet: {nodeTaints: {t: NoSchedule}}"), Want: "talos@4 fails [error Invalid@5]"},
	{Name: "a field that the kubelet lacks", File: talosFile("worker", "  kubelet: {extraConfig: {nodeLabels: {a: b}}}"), Want: "talos@4 fails [error Invalid@4, error Lost@4]"},
	{Name: "a nested value", File: talosFile("worker", "  nodeTaints: {t: {effect: NoSchedule}}"), Want: "talos@4 fails [error Invalid@4]"},
	{Name: "the kubelet in both forms", File: talosFile("worker", "  kubelet: {image: x}", "---", "apiVersion: v1alpha1", "kind: KubeletConfig", "extraArgs: {node-labels: a=b}"),
		Want: "talos@6 fails [error Invalid@4]"},
	{Name: "an invalid entry", File: talosFile("worker", "  nodeLabels: {a: b/c}", "  nodeAnnotations: {a/b/c: "+Secret+"}"),
		Want: "talos@4 fails [error Invalid@4, error Invalid@5]"},
	{Name: "a restricted label in the flag", File: talosFile("controlplane", "  kubelet: {extraArgs: {node-labels: k8s.io/a=b}}"),
		Want: "talos@4 fails [error Invalid@4]"},
	{Name: "no registration", File: talosFile("worker", talosLabel, "  kubelet: {skipNodeRegistration: true}"), Want: "talos@4 fails [error Invalid@5]"},
	{Name: "a cloud provider", File: talosFile("worker", talosLabel, "cluster: {externalCloudProvider: {enabled: true}}"),
		Want: "talos@4 joins a=b node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule"},
	{Name: "placeholders", File: talosFile("worker", "  nodeLabels: {a: b, z: ${zone}}", "  nodeTaints: ${taints}"),
		Want: "talos@4 unknown a=b [note Unresolved@4, note Unresolved@5]"},
	{Name: "a list of labels", File: talosFile("worker", "  nodeLabels: [a=b]"), Want: "[note Unread@4]"},
}

func TestTalos(t *testing.T) {
	CheckRows(t, talosRows)
	report, err := boot.Predict("f", []byte(talosFile("worker", "  nodeAnnotations: {a.io/b: any text}")), boot.Options{})
	check.NoError(t, err)
	check.Equal(t, report.Nodes[0].Spec.Annotations, map[string]string{"a.io/b": "any text"})
}

func FuzzTalos(f *testing.F) { FuzzLauncher(f, talosRows) }

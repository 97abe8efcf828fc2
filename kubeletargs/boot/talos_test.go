package boot

import (
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
)

// talosFile has its type on line 2, and more of the machine from line 4.
func talosFile(role string, more ...string) string {
	return lines(append([]string{"machine:", "  type: " + role, "  token: " + secret}, more...)...)
}

const (
	talosLabel = "  nodeLabels: {a: b}"
	talosTaint = "  nodeTaints: {t: 'v:NoSchedule'}"
	talosRole  = "node-role.kubernetes.io/control-plane="
)

var talosRows = []row{
	{name: "a worker", file: talosFile("worker", "  nodeLabels:", "    a: 1.10", "    gone: {$patch: delete}"), want: "talos@4 joins a=1.10"},
	{name: "a control plane's patch", file: talosFile("controlplane", "  nodeLabels: {k8s.io/a: b}", "  nodeTaints: {t: NoExecute}"), want: "talos@4 joins k8s.io/a=b," + talosRole + " t=:NoExecute"},
	{name: "a whole control plane", file: talosFile("controlplane", talosLabel, "version: v1alpha1", "cluster: {controlPlane: {}}"), want: "talos@4 joins a=b," + talosRole + " " + talosRole + ":NoSchedule"},
	{name: "one that takes pods", file: talosFile("init", talosLabel, "cluster: {allowSchedulingOnControlPlanes: true}"), want: "talos@4 joins a=b," + talosRole},
	{name: "a worker's restricted label", file: talosFile("worker", "  nodeLabels:", "    a: b", "    node-role.kubernetes.io/worker: ''", "  kubelet: {extraArgs: {node-labels: c=d}}"),
		want: "talos@4 joins c=d [error Lost@6]", says: []string{"the whole write"}},
	{name: "no type", file: "machine:\n  nodeLabels: {k8s.io/a: b}\n", want: "talos@2 unknown k8s.io/a=b [warning Lost@2]", says: []string{"if this is a worker"}},

	{name: "a worker's taint on an old Talos", file: talosFile("worker", talosLabel, talosTaint, "  install: {image: 'ghcr.io/siderolabs/installer:v1.11.2'}"), want: "talos@4 joins [error Lost@5]"},
	{name: "on an old minor", file: talosFile("worker", talosTaint, "  kubelet: {image: 'ghcr.io/siderolabs/kubelet:v1.31.2'}"), minor: "guess", want: "talos@4 joins [error Lost@4]"},
	{name: "on any Talos", file: talosFile("worker", talosLabel, talosTaint), want: "talos@4 unknown [warning Lost@5]", says: []string{"before 1.14"}},
	{name: "on a new Talos", file: talosFile("worker", "---", "apiVersion: v1alpha1", "kind: KubeNodeConfig", "labels: {a: b}", "taints: {t: NoSchedule}"), want: "talos@5 joins a=b t=:NoSchedule"},
	{name: "on a new Talos, beside the flag", file: talosFile("worker", talosTaint, "---", "apiVersion: v1alpha1", "kind: KubeletConfig", "extraArgs: {register-with-taints: ['u:NoSchedule']}"),
		want: "talos@4 joins u=:NoSchedule [error Lost@4]"},
	{name: "a taint that the kubelet has registered", file: talosFile("worker", talosLabel, talosTaint, "  kubelet:", "    extraConfig:", "      registerWithTaints: [{key: t, value: v, effect: NoSchedule}]"),
		want: "talos@4 joins a=b t=v:NoSchedule"},
	{name: "the same key with another effect", file: talosFile("controlplane", talosTaint, "  kubelet: {extraArgs: {register-with-taints: 't:NoExecute'}}"), want: "talos@4 joins " + talosRole + " t=:NoExecute [error Lost@4]"},
	{name: "a type under control flow", file: lines("machine:", "{% if w %}", "  type: worker", "{% endif %}", "  nodeLabels: {k8s.io/a: b}"), want: "talos@5 unknown k8s.io/a=b [note Unresolved@3, warning Lost@5]"},

	{name: "a JSON patch", file: lines("- {op: add, path: /machine/nodeLabels/a.io~1b, value: c}", "- {op: add, path: /machine/kubelet/extraArgs, value: {node-labels: d=e}}"), want: "talos@1 joins a.io/b=c,d=e"},
	{name: "an invalid entry", file: talosFile("worker", "  nodeLabels: {a: b/c}", "  nodeAnnotations: {a/b/c: "+secret+"}"), want: "talos@4 fails [error Invalid@4, error Invalid@5]"},
	{name: "a restricted label in the flag", file: talosFile("controlplane", "  kubelet: {extraArgs: {node-labels: k8s.io/a=b}}"), want: "talos@4 fails [error Invalid@4]"},
	{name: "no registration", file: talosFile("worker", talosLabel, "  kubelet: {skipNodeRegistration: true}"), want: "talos@4 fails [error Invalid@5]"},
	{name: "a cloud provider", file: talosFile("worker", talosLabel, "cluster: {externalCloudProvider: {enabled: true}}"), want: "talos@4 joins a=b node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule"},
	{name: "placeholders", file: talosFile("worker", "  nodeLabels: {a: b, z: ${zone}}", "  nodeTaints: ${taints}"), want: "talos@4 unknown a=b [note Unresolved@4, note Unresolved@5]"},
	{name: "a list of labels", file: talosFile("worker", "  nodeLabels: [a=b]"), want: "[note Unread@4]"},
}

func TestTalos(t *testing.T) {
	checkRows(t, talosRows)
	report, err := Predict("f", []byte(talosFile("worker", "  nodeAnnotations: {a.io/b: any text}")), Options{})
	check.NoError(t, err)
	check.Equal(t, report.Nodes[0].Spec.Annotations, map[string]string{"a.io/b": "any text"})
}

func FuzzTalos(f *testing.F) { fuzzLauncher(f, talosRows) }

package literal_test

import (
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

var rows = []Row{
	{Name: "items", File: Lines("node_taints:", "- a=b:NoSchedule", "- c:NoExecut"), Want: "[note Unread@1, warning Invalid@3]"},
	{
		Name: "objects", File: Lines("pools:", "- labels: {a: b c}", "  taints:", "  - key: t", "    effect: Never"),
		Want: "[note Unread@2, warning Invalid@2, note Unread@3, warning Invalid@5]",
	},
	{
		Name: "a map", File: Lines("taints:", "  a: v:NoSchedul", "  b: NoExecute", "  c: {key: -t, effect: NO_SCHEDULE}"),
		Want: "[note Unread@1, warning Invalid@2, warning Invalid@4]",
	},
	{
		Name: "labels of no known route", File: Lines("node_labels:", "  node-role.kubernetes.io/a: true", "  b/c/d: e"),
		Want: "[note Unread@1, warning Invalid@3]",
	},
	{
		Name: "a list of labels", File: Lines("extraNodeLabels: [a=b, 'c=d!', {key: e, value: f g}]"),
		Want: "[note Unread@1, warning Invalid@1, warning Invalid@1]",
	},
	{Name: "k3s's list", File: Lines("k3s_agent:", "  node-label: [k8s.io/a=b]"), Want: "[note Unread@2, warning Invalid@2]"},
	{
		Name: "a flag", File: Lines(`args: --node-taint "a:Never" --node-label k8s.io/a=b`),
		Want: "[note Unread@1, note Unread@1, warning Invalid@1, warning Invalid@1]",
	},
	{Name: "a label that is allowed", File: Lines("args: --node-label k8s.io/a=b"), Want: "[note Unread@1]", Allow: []string{"k8s.io/a"}},
	{Name: "a longer flag", File: Lines("args: --kubelet-node-labels=k8s.io/a=b,c=d!"), Want: "[note Unread@1, warning Invalid@1]"},
	{
		Name: "kubectl", File: Lines("- shell: kubectl taint nodes n a=b:NoSchedul --overwrite", "- shell: kubectl label node {{ n }} -l x!=y a=b!"),
		Want: "[note Unread@1, warning Invalid@1, note Unread@2, warning Invalid@2]",
	},
	{Name: "a patch", File: Lines(`run: oc patch m -p '{"taints":[{"key":"a","effect":"Never"}]}'`), Want: "[note Unread@1, warning Invalid@1]"},
	{Name: "JSON", File: Lines(`{"taints":[{"key":"a","effect":"Never"}]}`), Want: "[note Unread@1, warning Invalid@1]"},
	{Name: "its removal", File: Lines("- shell: kubectl taint nodes --all a:NoSchedule- || true"), Want: "[note Unread@1]"},
	{Name: "an effect alone", File: Lines("TAINTS=a=b:Noschedule"), Want: "[note Unread@1, warning Invalid@1]"},
	{
		Name: "placeholders", File: Lines("taints: ['{{ key }}=${v}:NoSchedule', 'a:{{ effect }}']", "node_labels: {a: '{{ b }}'}"),
		Want: "[note Unread@1, note Unread@2]",
	},
	{
		Name: "help", File: Lines("usage: --register-with-taints=key=value:effect, or --node-labels=<key>=<value>."),
		Want: "[note Unread@1, note Unread@1]",
	},
	{
		Name: "nothing to read", File: Lines("taints: []", "ignoreTaints: [a.io/b]", "restraints: [a:b]", "node_taints: '{{ all }}'",
			"tolerations: [{key: a, effect: Never}]", "# a:NoSchedul"),
		Want: "",
	},
	{Name: "a schema", File: Lines("properties:", "  nodeLabels: {type: object, description: as in --node-labels=a=b!}"), Want: ""},
	{Name: "a description", File: Lines("description: Sets --register-with-taints on each kubelet"), Want: ""},
	{Name: "a longer word", File: Lines("name: set-node-labels", "clear-node-taints: true"), Want: ""},
}

func TestEntries(t *testing.T) { CheckPoolRows(t, rows) }

func FuzzEntries(f *testing.F) { FuzzLauncher(f, rows) }

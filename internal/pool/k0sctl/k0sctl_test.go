package k0sctl_test

import (
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

// host returns a Cluster with one host on line 6, whose flags start on line 8.
func host(role string, flags ...string) string {
	file := Lines("apiVersion: k0sctl.k0sproject.io/v1beta1", "kind: Cluster", "spec:", "  k0s: {version: v1.31.1+k0s.0}", "  hosts:", "  - role: "+role, "    installFlags:")
	for _, flag := range flags {
		file += "    - " + flag + "\n"
	}
	return file
}

const controller = "node-role.kubernetes.io/control-plane=true,node.k0sproject.io/role=control-plane"

var rows = []Row{
	{Name: "a worker", File: host("worker", "--labels=a=b,c=d", "--taints t=v:NoSchedule"), Want: "k0sctl@6 joins a=b,c=d t=v:NoSchedule"},
	{
		Name: "quotes", File: host("worker", `--labels="a=b"`, "--kubelet-extra-args='--max-pods=9 --register-with-taints=t:NoSchedule'"),
		Want: "k0sctl@6 joins a=b t=:NoSchedule",
	},
	{Name: "the shell's marks are text", File: host("worker", "--labels=a=b';x"), Want: "k0sctl@6 fails [error Invalid@8, note Unresolved@8]"},
	{Name: "a placeholder", File: host("worker", "--labels=a=${A},c=d"), Want: "k0sctl@6 unknown c=d [note Unresolved@8]"},
	{Name: "a controller", File: host("controller", "--labels=a=b"), Want: "[error Lost@8]"},
	{Name: "that is told to work", File: host("controller", "--enable-worker", "--no-taints"), Want: "k0sctl@6 joins " + controller},
	{
		Name: "with the stated version", File: host("controller+worker"),
		Want: "k0sctl@6 joins " + controller + " node-role.kubernetes.io/master=:NoSchedule", Minor: "guess",
	},
	{Name: "an open role", File: host("${ROLE}"), Want: "k0sctl@6 unknown [note Unresolved@6]"},
	{Name: "labels in the host", File: host("worker") + "    labels: {a: b}\n", Want: "k0sctl@6 fails [error Invalid@8]"},
}

func TestHosts(t *testing.T) { CheckPoolRows(t, rows) }

func FuzzHosts(f *testing.F) { FuzzLauncher(f, rows) }

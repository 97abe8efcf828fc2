package eks_test

import (
	"strings"
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

func TestBootstrapScript(t *testing.T) {
	call := func(args string) string {
		return Lines("#!/bin/bash", "/etc/eks/bootstrap.sh prod --b64-cluster-ca "+Secret+" "+args)
	}
	const joins, bare = "eks-bootstrap@2 joins a=b " + CloudTaint, "eks-bootstrap@2 joins " + CloudTaint
	CheckRows(t, []Row{
		{Name: "plain", File: call(`--kubelet-extra-args '--node-labels="a=b" --eviction-hard=nodefs.available<5%'`), Want: joins},
		{Name: "before the external provider", File: call("--kubelet-extra-args --node-labels=a=b"), Minor: "1.25", Want: "eks-bootstrap@2 joins a=b"},
		{Name: "with =", File: call("--kubelet-extra-args='--node-labels=a=b'"), Want: bare + " [error Lost@2]", Says: []string{"a word of its own"}},
		{Name: "unquoted", File: call("--kubelet-extra-args --node-labels=a=b --register-with-taints t:NoSchedule"), Want: joins + " [error Lost@2]"},
		{Name: "twice", File: call("--kubelet-extra-args --node-labels=c=d \\\n--kubelet-extra-args --node-labels=a=b"), Want: joins + " [error Lost@2]"},
		{Name: "a line break", File: call("--kubelet-extra-args '--node-labels=a=b\n--v=2'"), Want: bare + " [error Lost@2]", Says: []string{"line break"}},
		{Name: "a continued line", File: call("--kubelet-extra-args '--v=2 \\\n--node-labels=k8s.io/a'"), Want: "eks-bootstrap@2 fails [error Invalid@3]"},
		{Name: "from the environment", File: Lines("export KUBELET_EXTRA_ARGS=--node-labels=a=b", "bash /etc/eks/bootstrap.sh $CLUSTER"), Want: joins},
		{Name: "more arguments", File: call("--kubelet-extra-args --node-labels=a=b ${more}"),
			Want: "eks-bootstrap@2 unknown a=b " + CloudTaint + " [note Unresolved@2]"},
		{
			Name: "a config",
			File: Lines("#!/bin/sh", HereDocument("/etc/kubernetes/kubelet/kubelet-config.json",
				`{"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", `+
					`"registerWithTaints": [{"key": "t", "effect": "NoExecute"}]}`), "/etc/eks/bootstrap.sh prod"),
			Want: "eks-bootstrap@5 joins t=:NoExecute," + CloudTaint,
		},
		{Name: "another script of that name", File: Lines("#!/bin/sh", "./bootstrap.sh --node-labels=a=b"), Want: "[note Unread@2]"},
	})
}

func TestWindowsScript(t *testing.T) {
	call := func(before, args string) string {
		return Lines("<powershell>", before, "& $EKSBootstrapScriptFile -Base64ClusterCA "+Secret+" "+args+" 3>&1", "</powershell>")
	}
	const joins, unknown = "eks-windows@3 joins a=b " + CloudTaint, "eks-windows@3 unknown a=b " + CloudTaint + " [note Unresolved@3]"
	const noFlags = "eks-windows@3 unknown " + CloudTaint + " [note Unresolved@3]"
	maybe, joinsLater := strings.Replace(unknown, "unknown", "unknown maybe", 1), strings.Replace(joins, "@3", "@4", 1)
	plain := call("", `-KubeletExtraArgs '--node-labels="a=b" --root-dir=C:\k'`)
	CheckRows(t, []Row{
		{Name: "single quotes", File: plain, Want: joins},
		{Name: "as Windows saves it", File: InUTF16(strings.ReplaceAll(plain, "\n", "\r\n")), Want: joins},
		{Name: "double quotes", File: call("", "-kubeletextraargs:\"--node-labels=`\"a=b,z=$Zone`\"\""), Want: unknown},
		{Name: "a variable", File: call(`[string]$Flags = '--node-labels=a=b' # ours`, "-KubeletExtraArgs $flags"), Want: joins},
		{Name: "a variable that grows", File: call(`$f += '--node-labels=a=b'`, "-KubeletExtraArgs $f"),
			Want: "eks-windows@3 unknown " + CloudTaint + " [note Unresolved@3]; [note Unread@2]"},
		{Name: "a variable that grows in a block", File: call(`$f = '--v=2'; if ($gpu) { $script:f += ' --v=3' }`, "-KubeletExtraArgs $f"), Want: noFlags},
		{Name: "a variable that is set too late", File: call("", "-KubeletExtraArgs $f\n$f = '--v=2'\necho"), Want: noFlags},
		{Name: "two variables on a line", File: call(`$e = 'x'; $f = '--node-labels=a=b'`, "-KubeletExtraArgs $f"), Want: joins},
		{Name: "an expression", File: call("", "-KubeletExtraArgs (Get-Flags)"), Want: noFlags},
		{Name: "a condition", File: call("if ($x) {", "-KubeletExtraArgs --node-labels=a=b"), Want: maybe},
		{Name: "comments", File: call("<#", "-KubeletExtraArgs --node-labels=a=b #>\n# x -KubeletExtraArgs --node-labels=a=b")},
		{Name: "two calls in one comment", File: call("<# x -KubeletExtraArgs --node-labels=a=b", "-KubeletExtraArgs --node-labels=k8s.io/a=b #>")},
		{Name: "a variable in a comment", File: call("<#\n$f = '--node-labels=a=b'\n#>", "-KubeletExtraArgs $f"),
			Want: "eks-windows@5 unknown " + CloudTaint + " [note Unresolved@5]"},
		{Name: "a comment that is never closed", File: call("<#", "-KubeletExtraArgs --node-labels=a=b"), Want: maybe},
		{Name: "a quote in a comment", File: call("# -KubeletExtraArgs 'x", "-KubeletExtraArgs '--node-labels=a=b'"), Want: joins},
		{Name: "a brace in a comment", File: call("<# { #>", "-KubeletExtraArgs --node-labels=a=b"), Want: joins},
		{Name: "a comment's marks in strings", File: call("echo '<#'", "-KubeletExtraArgs --node-labels=a=b; echo '#>'"), Want: joins},
		{Name: "a comment's mark in a comment", File: call("# <#", "-KubeletExtraArgs --node-labels=a=b # #>"), Want: joins},
		{Name: "a comment's mark in a string of several lines", File: call("echo 'x\n<#'", "-KubeletExtraArgs --node-labels=a=b; echo '#>'"), Want: joinsLater},
		{Name: "a quote in a here-string", File: call("echo @'\nit's <#\n'@", "-KubeletExtraArgs --node-labels=a=b # #>"), Want: strings.Replace(joins, "@3", "@5", 1)},
		{Name: "an escaped quote", File: call("echo `' \"`\"<#\"", "-KubeletExtraArgs --node-labels=a=b # #>"), Want: joins},
		{Name: "a mark inside a word", File: call("", "-Url https://x/#y -KubeletExtraArgs --node-labels=a=b"), Want: joins},
		{Name: "a brace in a string", File: call(`if ($x) { echo "}" # }`, "-KubeletExtraArgs --node-labels=a=b"), Want: maybe},
		{Name: "an open brace in a string", File: call(`echo '{' # {`, "-KubeletExtraArgs --node-labels=a=b"), Want: joins},
		{Name: "a call in a string", File: call(`$later = @"`, "-KubeletExtraArgs '--node-labels=a=b'\n\"@"), Want: maybe},
		{Name: "a variable in a string", File: call("echo @'\n$f = '--node-labels=a=b'\n'@", "-KubeletExtraArgs $f"),
			Want: "eks-windows@5 unknown " + CloudTaint + " [note Unresolved@5]; [note Unread@3]"},
		{Name: "the cloud's taint", File: call("", "-KubeletExtraArgs '--register-with-taints="+CloudTaint+"'"),
			Want: "eks-windows@3 unknown " + CloudTaint + " [warning OverwrittenKey@3]"},
		{Name: "in a manifest", File: "data: |\n" + Indented(plain), Want: "eks-windows@4 joins a=b " + CloudTaint},
	})
}

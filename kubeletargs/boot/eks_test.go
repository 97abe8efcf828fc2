package boot

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/nodemark/nodemark/internal/testing/check"
)

const (
	cloudTaint     = "node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule"
	nodeConfigType = "application/node.eks.aws"
	taintInConfig  = "config: {registerWithTaints: [{key: mine, effect: NoSchedule}]}"
)

// nodeConfigWith returns a NodeConfig whose first field of spec.kubelet is on line 6.
func nodeConfigWith(fields ...string) string {
	return "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  cluster: {name: " + secret + "}\n  kubelet:\n    " + strings.Join(fields, "\n    ")
}

func TestNodeadm(t *testing.T) {
	labelled := nodeConfigWith(`flags: ['--node-labels="a=b"']`)
	mime := message(mimePart(nodeConfigType, labelled))
	const joins = " joins a=b " + cloudTaint
	script := func(body ...string) string {
		return mimePart("text/x-shellscript", append([]string{"#!/bin/sh"}, body...)...)
	}
	checkRows(t, []row{
		{name: "alone", file: labelled, want: "nodeadm@1" + joins, minor: "guess"},
		{name: "UTF-16", file: inUTF16(labelled), want: "nodeadm@1" + joins},
		{name: "MIME", file: mime, want: "nodeadm@7" + joins},
		{name: "MIME with CRLF and a byte order mark", file: byteOrderMark + strings.ReplaceAll(mime, "\n", "\r\n"), want: "nodeadm@7" + joins},
		{name: "MIME in UTF-16", file: inUTF16(mime), want: "nodeadm@7 fails [error Encoding@1]"},
		{name: "MIME after a blank line", file: "\n" + mime, want: "nodeadm@2 fails [error Invalid@1]"},
		{name: "MIME that is not closed", file: strings.TrimSuffix(mime, "--B--\n"), want: "nodeadm@1 fails [error Invalid@5]"},
		{name: "a template that may close it", file: strings.TrimSuffix(mime, "--B--\n") + "${rest}\n", want: "nodeadm@1 unknown [note Unresolved@5]; [note Unread@12]"},
		{name: "encoded twice", file: inBase64(inGzip(message(mimePart(nodeConfigType, inBase64(inGzip(labelled)))))), want: "nodeadm@1" + joins},
		{name: "a raw gzip part", file: message(mimePart(nodeConfigType, inGzip(labelled))), want: "nodeadm@7" + joins},
		{name: "a field in another case", file: nodeConfigWith("config: {RegisterWithTaints: [{Key: t, effect: NoExecute}]}"), want: "nodeadm@1 joins t=:NoExecute," + cloudTaint},
		{name: "a later list", file: message(mimePart(nodeConfigType, nodeConfigWith(taintInConfig)), mimePart(nodeConfigType, nodeConfigWith("flags: [--register-with-taints=t:NoExecute]"))), want: "nodeadm@7 joins t=:NoExecute," + cloudTaint + " [error Lost@12]"},
		{name: "the cloud's taint twice", file: nodeConfigWith("flags: [--register-with-taints=" + cloudTaint + "]"), want: "nodeadm@1 fails [error Invalid@6]"},
		{name: "a restricted label", file: nodeConfigWith("flags:", "- --v=2", "- --node-labels=node-role.kubernetes.io/worker="), want: "nodeadm@1 fails [error Invalid@8]"},
		{name: "flags twice", file: labelled + "\n    flags: [--v=2]", want: "nodeadm@1 joins " + cloudTaint + " [error Lost@6]"},
		{name: "outside spec", file: strings.Replace(labelled, "  kubelet:", "kubelet:", 1), want: "nodeadm@1 joins " + cloudTaint + " [error Lost@6]"},
		{name: "a second document", file: labelled + "\n---\n" + labelled, want: "nodeadm@1" + joins + " [error Lost@13]"},
		{name: "a line break", file: nodeConfigWith("flags:", "- |", "  --node-labels=a=b", "  --node-labels=c=d"), want: "nodeadm@1" + joins + " [error Lost@9]"},
		{name: "another apiVersion", file: strings.Replace(labelled, "v1alpha1", "v1", 1), want: "nodeadm@1 fails [error Invalid@1]"},
		{name: "not YAML", file: labelled + "\n\t" + secret, want: "nodeadm@1 fails [error Invalid@1]"},
		{name: "another type", file: message(mimePart("text/yaml", labelled)), want: "[error Lost@12]", says: []string{"Content-Type: " + nodeConfigType}},
		{name: "nested", file: message("Content-Type: multipart/mixed; boundary=C\n\n--C\n" + mimePart(nodeConfigType, labelled) + "--C--\n"), want: "[error Lost@15]", says: []string{"nested"}},
		{name: "placeholders", file: nodeConfigWith("flags:", "- --node-labels=a=b,z=$(curl -s "+secret+")", "config: ${config}"), want: "nodeadm@1 unknown a=b " + cloudTaint + " [note Unresolved@7, note Unresolved@8]"},
		{name: "a hybrid node", file: labelled + "\n  hybrid: {}", want: "nodeadm@1 unknown a=b [note Unresolved@1]"},
		{
			name: "drop-ins",
			file: message(mimePart(nodeConfigType, labelled), script(hereDocument("/etc/eks/nodeadm.d/1.YML", nodeConfigWith("flags: [--node-labels=a=c]")), hereDocument("/etc/eks/nodeadm.d/2.conf", labelled))),
			want: "nodeadm@7 joins a=c " + cloudTaint + " [error Lost@31]",
		},
		{name: "a named source", file: lines("#!/bin/sh", hereDocument("/c", labelled), "nodeadm init -c file:///c --config-source=imds://user-data"), want: "nodeadm@3" + joins},
		{name: "a source that is missing", file: lines("#!/bin/sh", hereDocument("/d/c.json", labelled), "nodeadm init -c file:///d -c file:///c"), want: "nodeadm@3 unknown a=b " + cloudTaint + " [note Unresolved@10]"},
	})

	root := fstest.MapFS{"etc/eks/nodeadm.d/a.yaml": {Data: []byte(labelled)}}
	report, err := PredictFS(root, Options{})
	check.NoError(t, err)
	check.Equal(t, summary(report), "nodeadm@1 unknown a=b "+cloudTaint+" [note Unresolved@1]")
}

func TestBootstrapScript(t *testing.T) {
	call := func(args string) string {
		return lines("#!/bin/bash", "/etc/eks/bootstrap.sh prod --b64-cluster-ca "+secret+" "+args)
	}
	const joins, bare = "eks-bootstrap@2 joins a=b " + cloudTaint, "eks-bootstrap@2 joins " + cloudTaint
	checkRows(t, []row{
		{name: "plain", file: call(`--kubelet-extra-args '--node-labels="a=b" --eviction-hard=nodefs.available<5%'`), want: joins},
		{name: "before the external provider", file: call("--kubelet-extra-args --node-labels=a=b"), minor: "1.25", want: "eks-bootstrap@2 joins a=b"},
		{name: "with =", file: call("--kubelet-extra-args='--node-labels=a=b'"), want: bare + " [error Lost@2]", says: []string{"a word of its own"}},
		{name: "unquoted", file: call("--kubelet-extra-args --node-labels=a=b --register-with-taints t:NoSchedule"), want: joins + " [error Lost@2]"},
		{name: "twice", file: call("--kubelet-extra-args --node-labels=c=d \\\n--kubelet-extra-args --node-labels=a=b"), want: joins + " [error Lost@2]"},
		{name: "a line break", file: call("--kubelet-extra-args '--node-labels=a=b\n--v=2'"), want: bare + " [error Lost@2]", says: []string{"line break"}},
		{name: "a continued line", file: call("--kubelet-extra-args '--v=2 \\\n--node-labels=k8s.io/a'"), want: "eks-bootstrap@2 fails [error Invalid@3]"},
		{name: "from the environment", file: lines("export KUBELET_EXTRA_ARGS=--node-labels=a=b", "bash /etc/eks/bootstrap.sh $CLUSTER"), want: joins},
		{name: "more arguments", file: call("--kubelet-extra-args --node-labels=a=b ${more}"), want: "eks-bootstrap@2 unknown a=b " + cloudTaint + " [note Unresolved@2]"},
		{
			name: "a config",
			file: lines("#!/bin/sh", hereDocument(eksConfig, `{"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", "registerWithTaints": [{"key": "t", "effect": "NoExecute"}]}`), "/etc/eks/bootstrap.sh prod"),
			want: "eks-bootstrap@5 joins t=:NoExecute," + cloudTaint,
		},
		{name: "another script of that name", file: lines("#!/bin/sh", "./bootstrap.sh --node-labels=a=b"), want: "[note Unread@2]"},
	})
}

func TestWindowsScript(t *testing.T) {
	call := func(before, args string) string {
		return lines("<powershell>", before, "& $EKSBootstrapScriptFile -Base64ClusterCA "+secret+" "+args+" 3>&1", "</powershell>")
	}
	const joins, unknown = "eks-windows@3 joins a=b " + cloudTaint, "eks-windows@3 unknown a=b " + cloudTaint + " [note Unresolved@3]"
	plain := call("", `-KubeletExtraArgs '--node-labels="a=b" --root-dir=C:\k'`)
	checkRows(t, []row{
		{name: "single quotes", file: plain, want: joins},
		{name: "as Windows saves it", file: inUTF16(strings.ReplaceAll(plain, "\n", "\r\n")), want: joins},
		{name: "double quotes", file: call("", "-kubeletextraargs:\"--node-labels=`\"a=b,z=$Zone`\"\""), want: unknown},
		{name: "a variable", file: call(`[string]$Flags = '--node-labels=a=b' # ours`, "-KubeletExtraArgs $flags"), want: joins},
		{name: "a variable that grows", file: call(`$f += '--node-labels=a=b'`, "-KubeletExtraArgs $f"), want: "eks-windows@3 unknown " + cloudTaint + " [note Unresolved@3]; [note Unread@2]"},
		{name: "an expression", file: call("", "-KubeletExtraArgs (Get-Flags)"), want: "eks-windows@3 unknown " + cloudTaint + " [note Unresolved@3]"},
		{name: "a condition", file: call("if ($x) {", "-KubeletExtraArgs --node-labels=a=b"), want: unknown},
		{name: "comments", file: call("<#", "-KubeletExtraArgs --node-labels=a=b #>\n# x -KubeletExtraArgs --node-labels=a=b")},
		{name: "the cloud's taint", file: call("", "-KubeletExtraArgs '--register-with-taints="+cloudTaint+"'"), want: "eks-windows@3 unknown " + cloudTaint + " [warning OverwrittenKey@3]"},
		{name: "in a manifest", file: "data: |\n" + indented(plain), want: "eks-windows@4 joins a=b " + cloudTaint},
	})
}

func indented(s string) string { return "    " + strings.ReplaceAll(s, "\n", "\n    ") + "\n" }

func TestKarpenter(t *testing.T) {
	class := func(family, userData string) string {
		return lines("apiVersion: karpenter.k8s.aws/v1", "kind: EC2NodeClass", "spec:", "  "+family, "  userData: |") + indented(userData)
	}
	const (
		al2023 = "amiSelectorTerms: [{alias: al2023@latest}]"
		taints = "karpenter.sh/unregistered=:NoExecute," + cloudTaint
		pool   = "---\nkind: NodePool\nspec: {template: {spec: {taints: [{key: mine, effect: NoSchedule}]}}}\n"
	)
	checkRows(t, []row{
		{name: "labels", file: class(al2023, nodeConfigWith("flags: [--node-labels=a=b]")), want: "nodeadm@6 unknown a=b " + taints + " [note Unresolved@6]"},
		{name: "taints in the config", file: class(al2023, nodeConfigWith(taintInConfig)), want: "nodeadm@6 unknown " + taints + " [note Unresolved@6, error Lost@11]", says: []string{"Karpenter appends"}},
		{name: "which the NodePool has too", file: class(al2023, nodeConfigWith(taintInConfig)) + pool, want: "nodeadm@6 unknown " + taints + " [note Unresolved@6]"},
		{
			name: "a taints flag", file: class("amiFamily: AL2023", message(mimePart(nodeConfigType, nodeConfigWith("flags: [--register-with-taints=mine:NoSchedule]")))),
			want: "nodeadm@12 unknown mine=:NoSchedule," + cloudTaint + " [note Unresolved@6, error Lost@17, warning Lost@17]", says: []string{"karpenter.sh/unregistered"},
		},
		{
			name: "a last boundary that Karpenter closes", file: strings.Replace(class(al2023, strings.TrimSuffix(message(mimePart(nodeConfigType, nodeConfigWith("flags: []"))), "--\n")), "|", "|-", 1),
			want: "nodeadm@12 unknown " + taints + " [note Unresolved@6]",
		},
		{name: "custom", file: class("amiFamily: Custom", nodeConfigWith(taintInConfig)), want: "nodeadm@6 joins mine=:NoSchedule," + cloudTaint},
		{name: "an unknown family", file: class("amiFamily: ${f}", nodeConfigWith(taintInConfig)), want: "nodeadm@6 unknown mine=:NoSchedule," + cloudTaint + " [note Unresolved@6]"},
		{name: "once", file: class(al2023, lines("#!/bin/sh", startKubelet, "echo --node-labels")), want: "kubelet@7 unknown a=b [note Unresolved@6]; [note Unread@8]"},
		{name: "nothing for the Node", file: class(al2023, "#!/bin/sh\nyum update")},
	})
}

// FuzzUserData puts the same text into each place that only a reader of this file or of
// cloud-init's sees, where a mutation of a whole file would seldom reach.
func FuzzUserData(f *testing.F) {
	f.Add("text/cloud-config\nMerge-Type: list(recurse_dict)+dict(recurse_list)", runsKubelet+"\nwrite_files: [{path: /f, append: true, encoding: b64, content: YQ==}]\ncoreos: {units: [{name: a}]}")
	f.Add(nodeConfigType+"\nContent-Transfer-Encoding: quoted-printable", nodeConfigWith("flags: [--node-labels=3Da=\n]", taintInConfig))
	f.Add("text/x-shellscript; name=a", "#!/bin/sh\n/etc/eks/bootstrap.sh $c --kubelet-extra-args '--node-labels=\"a=$(b)\"'\nnodeadm init -c file:///c")
	f.Add("multipart/mixed; boundary=C", "--C\n\n#cloud-config-archive\n- '## template: jinja'\n--C--")
	f.Add("text/plain", "<powershell>\n$a = '--node-labels=a'\n& $EKSBootstrap -KubeletExtraArgs \"$a\"")
	f.Fuzz(func(t *testing.T, headers, body string) {
		mime := message(mimePart(headers, body), mimePart(headers, body))
		for _, file := range []string{body, mime, "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nspec:\n  amiFamily: AL2023\n  userData: |\n" + indented(mime)} {
			report, err := Predict("f", []byte(file), row{}.options())
			if err != nil {
				check.Error(t, err, "limit")
				continue
			}
			checkLaws(t, report)
		}
	})
}

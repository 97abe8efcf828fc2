package nodeadm_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/nodemark/nodemark/internal/boot/machine"
	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

func TestNodeadm(t *testing.T) {
	labelled := NodeConfigWith(`flags: ['--node-labels="a=b"']`)
	mime := Message(MIMEPart(NodeConfigType, labelled))
	const joins = " joins a=b " + CloudTaint
	script := func(body ...string) string {
		return MIMEPart("text/x-shellscript", append([]string{"#!/bin/sh"}, body...)...)
	}
	kubeletDropIn := func(name string) string {
		return HereDocument("/etc/kubernetes/kubelet/config.json.d/"+name, ConfigHeader, "registerWithTaints: [{key: t, effect: NoSchedule}]")
	}
	CheckRows(t, []Row{
		{Name: "alone", File: labelled, Want: "nodeadm@1" + joins, Minor: "guess"},
		{Name: "a drop-in of the kubelet that nothing reads", File: Message(MIMEPart(NodeConfigType, labelled), script(kubeletDropIn("50.conf"))),
			Want: "nodeadm@7" + joins + " [error Lost@20]"},
		{Name: "one that may come first", File: Message(MIMEPart(NodeConfigType, NodeConfigWith("config: {maxPods: 7}")), script(kubeletDropIn("10.conf"))),
			Want: "nodeadm@7 unknown maybe t=:NoSchedule," + CloudTaint + " [note Unresolved@18]"},
		{Name: "an init that starts nothing", File: Message(MIMEPart(NodeConfigType, NodeConfigWith()), script(HereDocument("/etc/eks/nodeadm.d/a.yaml", labelled),
			"nodeadm init --skip run")), Want: "nodeadm@7" + joins},
		{Name: "UTF-16", File: InUTF16(labelled), Want: "nodeadm@1" + joins},
		{Name: "MIME", File: mime, Want: "nodeadm@7" + joins},
		{Name: "MIME with CRLF and a byte order mark", File: machine.ByteOrderMark + strings.ReplaceAll(mime, "\n", "\r\n"), Want: "nodeadm@7" + joins},
		{Name: "MIME in UTF-16", File: InUTF16(mime), Want: "nodeadm@7 fails [error Encoding@1]"},
		{Name: "MIME after a blank line", File: "\n" + mime, Want: "nodeadm@2 fails [error Invalid@1]"},
		{Name: "MIME that is not closed", File: strings.TrimSuffix(mime, "--B--\n"), Want: "nodeadm@1 fails [error Invalid@5]"},
		{Name: "a template that may close it", File: strings.TrimSuffix(mime, "--B--\n") + "${rest}\n",
			Want: "nodeadm@1 unknown [note Unresolved@5]; [note Unread@12]"},
		{Name: "encoded twice", File: InBase64(InGzip(Message(MIMEPart(NodeConfigType, InBase64(InGzip(labelled)))))), Want: "nodeadm@1" + joins},
		{Name: "a raw gzip part", File: Message(MIMEPart(NodeConfigType, InGzip(labelled))), Want: "nodeadm@7" + joins},
		{Name: "a field in another case", File: NodeConfigWith("config: {RegisterWithTaints: [{Key: t, effect: NoExecute}]}"),
			Want: "nodeadm@1 joins t=:NoExecute," + CloudTaint},
		{Name: "a later list", File: Message(MIMEPart(NodeConfigType, NodeConfigWith(TaintInConfig)), MIMEPart(NodeConfigType,
			NodeConfigWith("flags: [--register-with-taints=t:NoExecute]"))), Want: "nodeadm@7 joins t=:NoExecute," + CloudTaint + " [error Lost@12]"},
		{Name: "the cloud's taint twice", File: NodeConfigWith("flags: [--register-with-taints=" + CloudTaint + "]"),
			Want: "nodeadm@1 fails [error Invalid@6]"},
		{Name: "a restricted label", File: NodeConfigWith("flags:", "- --v=2", "- --node-labels=node-role.kubernetes.io/worker="),
			Want: "nodeadm@1 fails [error Invalid@8]"},
		{Name: "flags twice", File: labelled + "\n    flags: [--v=2]", Want: "nodeadm@1 joins " + CloudTaint + " [error Lost@6]"},
		{Name: "outside spec", File: strings.Replace(labelled, "  kubelet:", "kubelet:", 1), Want: "nodeadm@1 joins " + CloudTaint + " [error Lost@6]"},
		{Name: "a second document", File: labelled + "\n---\n" + labelled, Want: "nodeadm@1" + joins + " [error Lost@13]"},
		{Name: "a line break", File: NodeConfigWith("flags:", "- |", "  --node-labels=a=b", "  --node-labels=c=d"),
			Want: "nodeadm@1" + joins + " [error Lost@9]"},
		{Name: "another apiVersion", File: strings.Replace(labelled, "v1alpha1", "v1", 1), Want: "nodeadm@1 fails [error Invalid@1]"},
		{Name: "not YAML", File: labelled + "\n\t" + Secret, Want: "nodeadm@1 fails [error Invalid@1]"},
		{Name: "another type", File: Message(MIMEPart("text/yaml", labelled)), Want: "[error Lost@12]", Says: []string{"Content-Type: " + NodeConfigType}},
		{Name: "nested", File: Message("Content-Type: multipart/mixed; boundary=C\n\n--C\n" + MIMEPart(NodeConfigType, labelled) + "--C--\n"),
			Want: "[error Lost@15]", Says: []string{"nested"}},
		{Name: "placeholders", File: NodeConfigWith("flags:", "- --node-labels=a=b,z=$(curl -s "+Secret+")", "config: ${config}"),
			Want: "nodeadm@1 unknown a=b " + CloudTaint + " [note Unresolved@7, note Unresolved@8]"},
		{Name: "a hybrid node", File: labelled + "\n  hybrid: {}", Want: "nodeadm@1 unknown a=b [note Unresolved@1]"},
		{
			Name: "drop-ins",
			File: Message(MIMEPart(NodeConfigType, labelled), script(HereDocument("/etc/eks/nodeadm.d/1.YML", NodeConfigWith("flags: [--node-labels=a=c]")),
				HereDocument("/etc/eks/nodeadm.d/2.conf", labelled))),
			Want: "nodeadm@7 joins a=c " + CloudTaint + " [error Lost@31]",
		},
		{Name: "a named source", File: Lines("#!/bin/sh", HereDocument("/c", labelled), "nodeadm init -c file:///c --config-source=imds://user-data"),
			Want: "nodeadm@3" + joins},
		{Name: "a source that is missing", File: Lines("#!/bin/sh", HereDocument("/d/c.json", labelled), "nodeadm init -c file:///d -c file:///c"),
			Want: "nodeadm@3 unknown a=b " + CloudTaint + " [note Unresolved@10]"},
	})

	root := fstest.MapFS{"etc/eks/nodeadm.d/a.yaml": {Data: []byte(labelled)}}
	report, err := boot.PredictFS(root, boot.Options{})
	check.NoError(t, err)
	check.Equal(t, Summary(report), "nodeadm@1 unknown a=b "+CloudTaint+" [note Unresolved@1]")
}

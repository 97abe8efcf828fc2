package karpenter_test

import (
	"strings"
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

func TestKarpenter(t *testing.T) {
	class := func(family, userData string) string {
		return Lines("apiVersion: karpenter.k8s.aws/v1", "kind: EC2NodeClass", "spec:", "  "+family, "  userData: |") + Indented(userData)
	}
	const (
		al2023 = "amiSelectorTerms: [{alias: al2023@latest}]"
		taints = "karpenter.sh/unregistered=:NoExecute," + CloudTaint
		pool   = "---\napiVersion: karpenter.sh/v1\nkind: NodePool\nspec: {template: {spec: {nodeClassRef: {name: ${n}}, taints: [{key: mine, effect: NoSchedule}]}}}\n"
	)
	CheckRows(t, []Row{
		{Name: "labels", File: class(al2023, NodeConfigWith("flags: [--node-labels=a=b]")), Want: "nodeadm@6 unknown a=b " + taints + " [note Unresolved@6]"},
		{Name: "taints in the config", File: class(al2023, NodeConfigWith(TaintInConfig)),
			Want: "nodeadm@6 unknown " + taints + " [note Unresolved@6, error Lost@11]", Says: []string{"Karpenter appends"}},
		{Name: "which the NodePool has too", File: class(al2023, NodeConfigWith(TaintInConfig)) + pool,
			Want: "nodeadm@6 unknown " + taints + " [note Unresolved@6]; karpenter@13 unknown mine=:NoSchedule [note Unresolved@15]"},
		{
			Name: "a taints flag",
			File: class("amiFamily: AL2023", Message(MIMEPart(NodeConfigType, NodeConfigWith("flags: [--register-with-taints=mine:NoSchedule]")))),
			Want: "nodeadm@12 unknown mine=:NoSchedule," + CloudTaint + " [note Unresolved@6, error Lost@17, warning Lost@17]",
			Says: []string{"karpenter.sh/unregistered"},
		},
		{
			Name: "a last boundary that Karpenter closes", File: strings.Replace(class(al2023,
				strings.TrimSuffix(Message(MIMEPart(NodeConfigType, NodeConfigWith("flags: []"))), "--\n")), "|", "|-", 1),
			Want: "nodeadm@12 unknown " + taints + " [note Unresolved@6]",
		},
		{Name: "custom", File: class("amiFamily: Custom", NodeConfigWith(TaintInConfig)), Want: "nodeadm@6 joins mine=:NoSchedule," + CloudTaint + " [warning AwaitedTaint@6]"},
		{Name: "an unknown family", File: class("amiFamily: ${f}", NodeConfigWith(TaintInConfig)),
			Want: "nodeadm@6 unknown mine=:NoSchedule," + CloudTaint + " [note Unresolved@6]"},
		{Name: "once", File: class(al2023, Lines("#!/bin/sh", StartKubelet, "echo --node-labels")),
			Want: "kubelet@7 unknown a=b [note Unresolved@6]; [note Unread@8]"},
		{Name: "nothing for the Node", File: class(al2023, "#!/bin/sh\nyum update")},
	})
}

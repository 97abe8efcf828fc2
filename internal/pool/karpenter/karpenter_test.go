package karpenter_test

import (
	"strings"
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

// nodePool returns one with its labels on line 6, its class on line 8, and more of its template's spec from line 9.
func nodePool(labels string, spec ...string) string {
	file := Lines("apiVersion: karpenter.sh/v1", "kind: NodePool", "spec:", "  template:", "    metadata:", "      labels: "+labels, "    spec:", "      nodeClassRef: {name: c}")
	for _, line := range spec {
		file += "      " + line + "\n"
	}
	return file
}

// class returns the NodePool's class as a further document, whose userData starts on its eighth line.
func class(family, userData string) string {
	return Lines("---", "apiVersion: karpenter.k8s.aws/v1", "kind: EC2NodeClass", "metadata: {name: c}", "spec:", "  amiFamily: "+family, "  userData: |") + Indented(userData)
}

var (
	bare      = class("AL2023", "")
	bootstrap = "#!/bin/bash\n/etc/eks/bootstrap.sh c --kubelet-extra-args '--node-labels=u=v"
)

var rows = []Row{
	{
		Name: "entries", File: nodePool("{a: b}", "taints: [{key: t, effect: NoSchedule}]", "startupTaints: [{key: s, value: v, effect: NoExecute}]") + bare,
		Want: "karpenter@1 joins a=b t=:NoSchedule,s=v:NoExecute",
	},
	{Name: "no class", File: nodePool("{a: b}"), Want: "karpenter@1 unknown a=b [note Unresolved@8]", Says: []string{"is not in the input"}},
	{Name: "two classes", File: nodePool("{a: b}") + bare + bare, Want: "karpenter@1 unknown a=b [note Unresolved@8]", Says: []string{"2 times"}},
	{Name: "Auto Mode", File: strings.Replace(nodePool("{a: b}"), "{name: c}", "{kind: NodeClass, name: c}", 1), Want: "karpenter@1 joins a=b"},
	{
		Name: "a label that no kubelet may set", File: nodePool("{node-restriction.kubernetes.io/a: b}") + bare,
		Want: "karpenter@1 joins node-restriction.kubernetes.io/a=b",
	},
	{
		Name: "a role", File: nodePool("{node-role.kubernetes.io/a: ''}") + bare,
		Want: "karpenter@1 unknown node-role.kubernetes.io/a= [warning Invalid@6]", Says: []string{"before 1.9"},
	},
	{
		Name: "a role in v1beta1", File: strings.Replace(nodePool("{node-role.kubernetes.io/a: ''}"), "/v1", "/v1beta1", 1) + bare,
		Want: "karpenter@1 fails [error Invalid@6]",
	},
	{Name: "Karpenter's own label", File: nodePool("{karpenter.sh/a: b}") + bare, Want: "karpenter@1 fails [error Invalid@6]"},
	{Name: "a number", File: nodePool("{a: 1}") + bare, Want: "karpenter@1 fails [error Invalid@6]", Says: []string{"quotes"}},
	{Name: "a null", File: nodePool("{a: , b: c}") + bare, Want: "karpenter@1 joins b=c [warning Lost@6]"},
	{
		Name: "an empty value", File: nodePool("{}", "taints: [{key: t, value: '', effect: NoSchedule}]") + bare,
		Want: "karpenter@1 fails [error Invalid@9]",
	},
	{
		Name: "an effect on its own line", File: nodePool("{}", "taints:", "- key: t", "  value: v", "  effect: NoExecut") + bare,
		Want: "karpenter@1 fails [error Invalid@12]",
	},
	{
		Name: "a taint in both lists", File: nodePool("{}", "taints: [{key: t, effect: NoSchedule}]", "startupTaints: [{key: t, effect: NoSchedule}]") + bare,
		Want: "karpenter@1 fails [error Invalid@10]",
	},
	{Name: "taints as strings", File: nodePool("{}", "taints: ['t:NoSchedule']") + bare, Want: "karpenter@1 fails [error Invalid@9]"},
	{Name: "a misspelt key", File: nodePool("{}", "taint: [{key: t, effect: NoSchedule}]") + bare, Want: "karpenter@1 joins [error Lost@9]"},
	{
		Name: "a list twice", File: nodePool("{}", "taints: [{key: t, effect: NoSchedule}]", "taints: [{key: u, effect: NoSchedule}]") + bare,
		Want: "karpenter@1 joins u=:NoSchedule [error Lost@9]",
	},
	{
		Name: "requirements", File: nodePool("{}", "requirements:", "- {key: one, operator: In, values: [a]}", "- {key: two, operator: In, values: [a, b]}", "- {key: kubernetes.io/arch, operator: In, values: [arm64]}") + bare,
		Want: "karpenter@1 unknown one=a maybe two=a [note Unresolved@11]",
	},
	{
		Name: "placeholders", File: nodePool("{a: '${v}', b: c}", "taints: {{ toJson .Values.taints }}") + bare,
		Want: "karpenter@1 unknown b=c [note Unresolved@6, note Unresolved@9]",
	},
	{Name: "a placeholder that is given", File: nodePool("{a: '${v}'}") + bare, Want: "karpenter@1 joins a=b", Vars: map[string]string{"v": "b"}},
	{
		Name: "a line that may hold the effect", File: nodePool("{}", "taints:", "- key: t", `  {{ include "effect" . }}`) + bare,
		Want: "karpenter@1 unknown [note Unresolved@11]",
	},
	{
		Name: "a condition", File: nodePool("{}", "{{- if .Values.gpu }}", "taints: [{key: t, effect: NoSchedule}]", "{{- end }}") + bare,
		Want: "karpenter@1 unknown maybe t=:NoSchedule [note Unresolved@10]",
	},
	{
		Name: "a NodeConfig", File: nodePool("{a: b}", "taints: [{key: t, effect: NoSchedule}]") + class("AL2023", NodeConfigWith("flags: [--node-labels=a=c, --node-labels=u=v]")),
		Want: "karpenter@1 joins a=b,u=v t=:NoSchedule",
	},
	{
		Name: "a taint that only userData has", File: nodePool("{}") + class("AL2023", NodeConfigWith(TaintInConfig)),
		Want: "karpenter@1 joins [error Lost@21]",
	},
	{
		Name: "a role in userData", File: nodePool("{}") + class("AL2023", NodeConfigWith("flags: [--node-labels=node-role.kubernetes.io/a=b]")),
		Want: "karpenter@1 fails [error Invalid@21]",
	},
	{
		Name: "userData that Karpenter cannot wrap", File: nodePool("{}") + class("AL2023", "#cloud-config\nruncmd: [kubelet]"),
		Want: "karpenter@1 fails [error Invalid@16]",
	},
	{Name: "a script that sets nothing", File: nodePool("{a: b}") + class("AL2023", "#!/bin/bash\necho ready"), Want: "karpenter@1 joins a=b"},
	{
		Name: "a script that is not followed", File: nodePool("{a: b}") + class("AL2", "#!/bin/bash\nsed -i s/x/--node-labels=u=v/ /etc/eks/bootstrap.sh"),
		Want: "karpenter@1 unknown a=b [note Unread@17]",
	},
	{
		Name: "Bottlerocket", File: nodePool("{a: b}") + class("Bottlerocket", "[settings.kubernetes.node-labels]\nu = 'v'"),
		Want: "karpenter@1 joins a=b,u=v",
	},
	{
		Name: "Custom", File: nodePool("{a: b}") + class("Custom", bootstrap+" --register-with-taints=karpenter.sh/unregistered:NoExecute'"),
		Want: "karpenter@1 joins a=b,u=v",
	},
	{
		Name: "Custom without the taint", File: nodePool("{a: b}") + class("Custom", bootstrap+"'"),
		Want: "karpenter@1 joins a=b,u=v [warning AwaitedTaint@17]",
	},
	{
		Name: "Custom with no kubelet", File: nodePool("{a: b}") + class("Custom", "#!/bin/bash\n/opt/join"),
		Want: "karpenter@1 unknown a=b [note Unresolved@10]",
	},
	{
		Name: "two pools of one class", File: nodePool("{a: b}") + "---\n" + nodePool("{c: d}") + class("AL2023", NodeConfigWith(TaintInConfig)),
		Want: "karpenter@1 joins a=b [error Lost@30]; karpenter@10 joins c=d [error Lost@30]",
	},
	{
		Name: "a Provisioner", File: Lines("apiVersion: karpenter.sh/v1alpha5", "kind: Provisioner", "spec:", "  labels: {a: b}", "  taints: [{key: t, effect: NoSchedule}]", "  providerRef: {name: c}"),
		Want: "karpenter@1 unknown a=b t=:NoSchedule [note Unresolved@6]",
	},
	{
		Name: "JSON", File: `{"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "spec": {"template": {"metadata": {"labels": {"a": "b c"}}}}}`,
		Want: "karpenter@1 fails [error Invalid@1, note Unresolved@1]",
	},
}

func TestNodePools(t *testing.T) { CheckPoolRows(t, rows) }

func FuzzNodePools(f *testing.F) { FuzzLauncher(f, rows) }

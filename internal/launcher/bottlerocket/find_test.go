package bottlerocket_test

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

const (
	tomlHead   = "[settings.kubernetes]\nbootstrap-token = '" + Secret + "'\n"
	tomlLabels = tomlHead + "[settings.kubernetes.node-labels]\n"
	tomlTaints = tomlHead + "[settings.kubernetes.node-taints]\n"
)

var bottlerocketRows = []Row{
	{Name: "tables", File: tomlLabels + "'a.io/b' = 'c'\n[settings.kubernetes.node-taints]\nt = ['v:NoSchedule', ':NoExecute']\n",
		Want: "bottlerocket@1 joins a.io/b=c t=v:NoSchedule,t=:NoExecute"},
	{Name: "dotted, inline, a BOM and CRLF", File: "\ufeff# c\r\nsettings.kubernetes.node-labels = {a = 'b'}\r\n", Want: "bottlerocket@2 joins a=b"},
	{Name: "nothing set", File: tomlHead, Want: "bottlerocket@1 joins"},
	{Name: "no Kubernetes", File: "[settings.ecs]\ncluster = 'kubernetes k3s'\n"},
	{Name: "written by a script", File: Lines("#!/bin/sh", HereDocument("/tmp/user-data.toml", tomlLabels+"a = 'b'")), Want: "bottlerocket@3 joins a=b"},
	{Name: "under Karpenter", File: Lines("apiVersion: karpenter.k8s.aws/v1", "kind: EC2NodeClass", "spec:", "  amiFamily: Bottlerocket", "  userData: |",
		"    [settings.kubernetes]", "    node-labels.a = 'b'", "    node-taints.lost = [':NoSchedule']", "    node-taints.pooled = [':NoSchedule']",
		"---", "apiVersion: karpenter.sh/v1", "kind: NodePool", "spec: {template: {spec: {taints: [{key: pooled, effect: NoSchedule}]}}}"),
		Want: "karpenter@11 joins a=b pooled=:NoSchedule [error Lost@8]"},
	{Name: "a restricted label", File: tomlLabels + "'node-role.kubernetes.io/a' = ''\n", Want: "bottlerocket@1 fails [error Invalid@4]"},
	{Name: "a taint with no colon", File: tomlTaints + "t = 'NoSchedule'\n", Want: "bottlerocket@1 fails [error Invalid@4]",
		Says: []string{"refuses the whole user data"}},
	{Name: "a key with no quotes", File: tomlLabels + "a.io/b = '" + Secret + "'\n", Want: "bottlerocket@4 fails [error Invalid@4]",
		Says: []string{"not TOML"}},
	{Name: "the cloud's taint", File: tomlTaints + "'node.cloudprovider.kubernetes.io/uninitialized' = 'true:NoSchedule'\n",
		Want: "bottlerocket@1 joins node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule [warning OverwrittenKey@4]"},
	{Name: "outside the settings", File: tomlHead + "[kubernetes.node-labels]\na = 'b'\n", Want: "bottlerocket@1 joins; [note Unread@3]"},
	{Name: "placeholders", File: tomlLabels + "a = 'b' # ${c}\nz = ${ZONE}\n'%s' = '%s'\n${more}\n",
		Want: "bottlerocket@1 unknown a=b [note Unresolved@5, note Unresolved@6, note Unresolved@7]"},
	{Name: "one for each table", File: tomlLabels + "${labels}\n[settings.kubernetes.node-taints]\n${taints}\n",
		Want: "bottlerocket@1 unknown [note Unresolved@4, note Unresolved@6]"},
	{Name: "a filled placeholder", File: tomlLabels + "z = \"${ZONE}\"\n", Vars: map[string]string{"ZONE": "a"}, Want: "bottlerocket@1 joins z=a"},
	{Name: "a placeholder for the table", File: tomlHead + "node-labels = ${labels}\n", Want: "bottlerocket@1 unknown [note Unresolved@3]"},
	{Name: "no TOML until it is filled in", File: tomlHead + "node-labels = { ${labels} }\n", Want: "[note Unread@3]"},
	{Name: "a loop", File: tomlLabels + "a = 'b'\n%{ for k, v in labels }\n\"${k}\" = \"${v}\"\n%{ endfor }\n",
		Want: "bottlerocket@1 unknown a=b [note Unresolved@6]"},
}

func TestBottlerocket(t *testing.T) {
	saved, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+tomlLabels)))
	CheckRows(t, append(bottlerocketRows, Row{Name: "UTF-16", File: string(saved), Want: "bottlerocket@1 fails [error Encoding@1]"}))
	_, err := boot.Predict("f", []byte(tomlLabels+"a = "+strings.Repeat("[", 60_000)), boot.Options{})
	check.Error(t, err, "limit of 50000")
}

func FuzzBottlerocket(f *testing.F) { FuzzLauncher(f, bottlerocketRows) }

package boot

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

const (
	tomlHead   = "[settings.kubernetes]\nbootstrap-token = '" + secret + "'\n"
	tomlLabels = tomlHead + "[settings.kubernetes.node-labels]\n"
	tomlTaints = tomlHead + "[settings.kubernetes.node-taints]\n"
)

var bottlerocketRows = []row{
	{name: "tables", file: tomlLabels + "'a.io/b' = 'c'\n[settings.kubernetes.node-taints]\nt = ['v:NoSchedule', ':NoExecute']\n", want: "bottlerocket@1 joins a.io/b=c t=v:NoSchedule,t=:NoExecute"},
	{name: "dotted, inline, a BOM and CRLF", file: "\ufeff# c\r\nsettings.kubernetes.node-labels = {a = 'b'}\r\n", want: "bottlerocket@2 joins a=b"},
	{name: "nothing set", file: tomlHead, want: "bottlerocket@1 joins"},
	{name: "no Kubernetes", file: "[settings.ecs]\ncluster = 'kubernetes k3s'\n"},
	{name: "written by a script", file: lines("#!/bin/sh", hereDocument("/tmp/user-data.toml", tomlLabels+"a = 'b'")), want: "bottlerocket@3 joins a=b"},
	{name: "under Karpenter", file: lines("apiVersion: karpenter.k8s.aws/v1", "kind: EC2NodeClass", "spec:", "  amiFamily: Bottlerocket", "  userData: |",
		"    [settings.kubernetes]", "    node-labels.a = 'b'", "    node-taints.lost = [':NoSchedule']", "    node-taints.pooled = [':NoSchedule']",
		"---", "kind: NodePool", "spec: {template: {spec: {taints: [{key: pooled, effect: NoSchedule}]}}}"),
		want: "bottlerocket@6 unknown a=b karpenter.sh/unregistered=:NoExecute [note Unresolved@6, error Lost@8]"},
	{name: "a restricted label", file: tomlLabels + "'node-role.kubernetes.io/a' = ''\n", want: "bottlerocket@1 fails [error Invalid@4]"},
	{name: "a taint with no colon", file: tomlTaints + "t = 'NoSchedule'\n", want: "bottlerocket@1 fails [error Invalid@4]", says: []string{"refuses the whole user data"}},
	{name: "a key with no quotes", file: tomlLabels + "a.io/b = '" + secret + "'\n", want: "bottlerocket@4 fails [error Invalid@4]", says: []string{"not TOML"}},
	{name: "the cloud's taint", file: tomlTaints + "'node.cloudprovider.kubernetes.io/uninitialized' = 'true:NoSchedule'\n", want: "bottlerocket@1 joins node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule [warning OverwrittenKey@4]"},
	{name: "outside the settings", file: tomlHead + "[kubernetes.node-labels]\na = 'b'\n", want: "bottlerocket@1 joins; [note Unread@3]"},
	{name: "placeholders", file: tomlLabels + "a = 'b' # ${c}\nz = ${ZONE}\n'%s' = '%s'\n${more}\n", want: "bottlerocket@1 unknown a=b [note Unresolved@5, note Unresolved@6, note Unresolved@7]"},
	{name: "one for each table", file: tomlLabels + "${labels}\n[settings.kubernetes.node-taints]\n${taints}\n", want: "bottlerocket@1 unknown [note Unresolved@4, note Unresolved@6]"},
	{name: "a filled placeholder", file: tomlLabels + "z = \"${ZONE}\"\n", vars: map[string]string{"ZONE": "a"}, want: "bottlerocket@1 joins z=a"},
	{name: "a placeholder for the table", file: tomlHead + "node-labels = ${labels}\n", want: "bottlerocket@1 unknown [note Unresolved@3]"},
	{name: "no TOML until it is filled in", file: tomlHead + "node-labels = { ${labels} }\n", want: "[note Unread@3]"},
	{name: "a loop", file: tomlLabels + "a = 'b'\n%{ for k, v in labels }\n\"${k}\" = \"${v}\"\n%{ endfor }\n", want: "bottlerocket@1 unknown a=b [note Unresolved@6, note Unresolved@6]"},
}

func TestBottlerocket(t *testing.T) {
	saved, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+tomlLabels)))
	checkRows(t, append(bottlerocketRows, row{name: "UTF-16", file: string(saved), want: "bottlerocket@1 fails [error Encoding@1]"}))
	_, err := Predict("f", []byte(tomlLabels+"a = "+strings.Repeat("[", 60_000)), Options{})
	check.Error(t, err, "limit of 50000")
}

// fuzzLauncher checks, from the files of some rows on, that any input gives a refusal or a
// report whose findings are in the file, whose verdicts agree with them, and whose Nodes
// are valid if they join.
func fuzzLauncher(f *testing.F, rows []row) {
	f.Helper()
	for _, r := range rows {
		f.Add(r.file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		report, err := Predict("f", []byte(file), Options{})
		if err != nil {
			return
		}
		for _, n := range report.Nodes {
			fatal := false
			for _, finding := range n.Findings {
				if fatal = fatal || finding.Severity == Error && finding.Code != Lost; finding.Line < 1 || finding.Line > 1+strings.Count(file, "\n") {
					t.Errorf("%v is not in the file", finding)
				}
			}
			if fatal != (n.Verdict == Fails) {
				t.Errorf("the verdict is %s, with %v", n.Verdict, n.Findings)
			}
			if errs := nodemeta.Validate(nodemeta.Spec{Labels: n.Spec.Labels, StartupTaints: n.Spec.Taints}, nil); n.Verdict == Joins && len(errs) > 0 {
				t.Errorf("the Node joins, though %v", errs)
			}
		}
	})
}

func FuzzBottlerocket(f *testing.F) { fuzzLauncher(f, bottlerocketRows) }

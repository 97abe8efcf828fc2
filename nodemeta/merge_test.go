package nodemeta_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

func entries(m *nodemeta.Merged) string {
	var texts []string
	for _, e := range m.Entries() {
		texts = append(texts, e.String())
	}
	return strings.Join(texts, "; ")
}

func TestMerge(t *testing.T) {
	type codes = []nodemeta.WarningCode
	for _, tc := range []struct {
		name     string
		sources  []string
		want     string
		warnings codes
	}{
		{"nothing", nil, "", nil},
		{"later wins", []string{"labels: a=1,b=1\nannotations: {a: x}", "labels: a=2"}, `label a=2; label b=1; annotation a="x"`, nil},
		{"later taint wins", []string{"taints: app=a:NoSchedule", "taints: app=b:NoSchedule"}, "taint app=b:NoSchedule", nil},
		{"two effects", []string{"taints: app=a:NoSchedule,app=a:NoExecute", "taints: app=b:NoExecute"}, "taint app=b:NoExecute; taint app=a:NoSchedule", nil},
		{"second effect", []string{"taints: a:NoSchedule,b:NoSchedule", "taints: a:NoExecute"}, "taint a=:NoExecute; taint a=:NoSchedule; taint b=:NoSchedule", codes{nodemeta.SecondEffect}},
		{"remove one effect", []string{"taints: a:NoSchedule,a:NoExecute", "remove: {taints: a:NoSchedule}"}, "taint a=:NoExecute", nil},
		{"remove all effects", []string{"taints: a:NoSchedule,a:NoExecute", "remove: {taints: a}"}, "", nil},
		{"change the effect", []string{"taints: a:NoSchedule", "taints: a:NoExecute\nremove: {taints: a:NoSchedule}"}, "taint a=:NoExecute", nil},
		{"become startup", []string{"taints: a:NoSchedule", "startupTaints: a:NoSchedule"}, "startup taint a=:NoSchedule", nil},
		{"remove startup", []string{"startupTaints: a:NoSchedule", "remove: {taints: a:NoSchedule}"}, "", nil},
		{"kinds are apart", []string{"labels: a\nannotations: {a: x}", "remove: {annotations: a}"}, "label a=", nil},
		{"set again", []string{"labels: a=1", "remove: {labels: a}", "labels: a=2"}, "label a=2", nil},
		{"unmatched", []string{"remove: {labels: a, taints: a}", "labels: a"}, "label a=", codes{nodemeta.UnmatchedRemoval, nodemeta.UnmatchedRemoval}},
		{"repeat a lock", []string{"labels: a=1\nlocked: true", "labels: a=1,b=2"}, "label a=1; label b=2", nil},
		{"lock overrides", []string{"labels: a=1", "labels: a=2\nlocked: true"}, "label a=2", nil},
		{"comma in a value", []string{"labels: zone=Springfield, XY"}, "label XY=; label zone=Springfield", codes{nodemeta.BareKey}},
		{"comma in a flow list", []string{"labels: [zone=Springfield, XY]"}, "label XY=; label zone=Springfield", codes{nodemeta.BareKey}},
		{"comma in a flow map", []string{"annotations: {zone: Springfield, XY}"}, `annotation XY=""; annotation zone="Springfield"`, codes{nodemeta.BareKey}},
		{"bare keys that are meant", []string{"labels: a=1,b, c=", "labels: {d: 1, e: }", "labels:\n- f=1\n- g", "labels: [h=1, 'i']"},
			"label a=1; label b=; label c=; label d=1; label e=; label f=1; label g=; label h=1; label i=", nil},
		{"empty list", []string{"taints: a:NoSchedule", "taints: []"}, "taint a=:NoSchedule", codes{nodemeta.EmptyList}},
		{"empty lists", []string{"startupTaints: a:NoSchedule\nlabels: a", "startupTaints: []\nlabels: []\ntaints: []"}, "label a=; startup taint a=:NoSchedule", codes{nodemeta.EmptyList, nodemeta.EmptyList}},
		{"empty list with nothing to clear", []string{"taints: a:NoSchedule", "taints: []\nremove: {taints: a}", "taints: b:NoSchedule"}, "taint b=:NoSchedule", nil},
		{"boot taint", []string{"taints: karpenter.sh/unregistered:NoExecute"}, "taint karpenter.sh/unregistered=:NoExecute", codes{nodemeta.KeptBootTaint}},
		{"boot taint at startup", []string{"startupTaints: karpenter.sh/unregistered:NoExecute"}, "startup taint karpenter.sh/unregistered=:NoExecute", nil},
		{"unschedulable", []string{"startupTaints: node.kubernetes.io/unschedulable:NoSchedule"}, "startup taint node.kubernetes.io/unschedulable=:NoSchedule", codes{nodemeta.FleetingTaint}},
		{"not ready", []string{"startupTaints: node.kubernetes.io/not-ready:NoSchedule"}, "startup taint node.kubernetes.io/not-ready=:NoSchedule", nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			m := check.Merged(t, tc.sources...)
			check.Equal(t, entries(m), tc.want)
			check.Warnings(t, m.Warnings(), tc.warnings...)
		})
	}
}

func TestMergeLocks(t *testing.T) {
	const locked = "locked: true\nlabels: a=1\ntaints: t:NoSchedule\nremove: {labels: banned, taints: evict}"
	for later, says := range (pairs{
		"labels: a=2":                 "c.yaml:1: labels[a]: Forbidden: a.yaml:2 is locked and sets label a=1",
		"remove: {labels: a}":         "c.yaml:1: remove.labels[a]: Forbidden: a.yaml:2",
		"remove: {taints: t}":         "remove.taints[t:NoSchedule]: Forbidden: a.yaml:3",
		"startupTaints: t:NoSchedule": "startupTaints[t:NoSchedule]: Forbidden: a.yaml:3",
		"labels: banned":              "a.yaml:4 is locked and removes label banned",
		"taints: evict:NoExecute":     "removes taint evict:NoExecute",
	}) {
		m, err := nodemeta.Merge(check.Sources(t, locked, "labels: a=1", later)...)
		check.Error(t, err, says)
		check.Error(t, m.Err(), "nil")
	}
}

func TestMergeReportsAllFaults(t *testing.T) {
	_, err := nodemeta.Merge(
		nodemeta.Source{Name: "one", Spec: label("a", "1"), Locked: true, Remove: []nodemeta.Key{
			{Name: "kindless"}, {Kind: nodemeta.Label, Name: "x", Effect: "NoSchedule"}, {Kind: nodemeta.Label, Name: "a"}}},
		nodemeta.Source{Spec: nodemeta.Spec{Labels: pairs{"a": "2", "b": "x/y"}}},
	)
	check.Error(t, err, "one: remove.Kind(0)s[kindless]", "only a taint has an effect", "also sets label a",
		`source 2: labels[b]: Invalid value: "x/y"`, "source 2: labels[a]: Forbidden: one is locked")
}

func TestMergeAnnotationSize(t *testing.T) {
	big, bigger := nodemeta.Source{Spec: annotation("a", strings.Repeat("v", 100_000))}, nodemeta.Source{Spec: annotation("b", strings.Repeat("v", 200_000))}
	_, err := nodemeta.Merge(bigger, big)
	check.Error(t, err, "source 1: annotations: Too long", "300002 bytes")
	big.Remove = []nodemeta.Key{{Kind: nodemeta.Annotation, Name: "b"}}
	_, err = nodemeta.Merge(bigger, big)
	check.NoError(t, err)
}

func TestOrigins(t *testing.T) {
	k := nodemeta.Key{Kind: nodemeta.Label, Name: "a"}
	m := check.Merged(t, "labels: a=0", "remove: {labels: a}", "labels: a=1", "\nlabels: a=2", "labels:\n  b: x\n  a: 3")
	check.Equal(t, m.Entries()[0], nodemeta.Entry{Key: k, Value: "3", Source: "e.yaml", Line: 3, Overrode: []nodemeta.Entry{
		{Key: k, Value: "1", Source: "c.yaml", Line: 1}, {Key: k, Value: "2", Source: "d.yaml", Line: 2}}})
	check.Equal(t, m.Keys(), []nodemeta.Key{k, {Kind: nodemeta.Label, Name: "b"}})
}

func TestOver(t *testing.T) {
	m := check.Merged(t, "labels: a=new\nremove: {labels: old}")
	over, err := m.Over(nodemeta.Source{Name: "base", Spec: nodemeta.Spec{Labels: pairs{"a": "1", "old": "1", "kept": "1"}}})
	check.NoError(t, err)
	check.Equal(t, entries(over), "label a=new; label kept=1")
	check.Warnings(t, over.Warnings())
	check.Warnings(t, m.Warnings(), nodemeta.UnmatchedRemoval)
	check.Equal(t, m.Warnings()[0].Source, "a.yaml")
	check.Contains(t, m.Warnings()[0].String(), "a.yaml:2", "label old")
}

func TestEmptyListOverABase(t *testing.T) {
	over, err := check.Merged(t, "\ntaints: []").Over(nodemeta.Source{Name: "base", Spec: nodemeta.Spec{Taints: check.Taints(t, "old:NoSchedule")}})
	check.NoError(t, err)
	check.Warnings(t, over.Warnings(), nodemeta.EmptyList)
	check.Contains(t, over.Warnings()[0].Message, "a.yaml:2: taints: [] clears nothing", "old:NoSchedule of base", "remove")
}

func TestWithoutSyncOnly(t *testing.T) {
	const boot, mark = "labels: a=1,b=1\nstartupTaints: s:NoSchedule", "syncOnly: true\n"
	for _, tc := range []struct{ syncOnly, all string }{
		{"", "label a=1; label b=1; label c=1; startup taint s=:NoSchedule"},
		{"labels: a=2, d\nremove: {labels: b}\ntaints: s:NoSchedule\nlocked: true", "label a=2; label c=1; label d=; taint s=:NoSchedule"},
	} {
		m := check.Merged(t, boot, mark+tc.syncOnly, "labels: c=1")
		rest, found := m.WithoutSyncOnly()
		check.Equal(t, found, true)
		check.Equal(t, rest.Entries(), check.Merged(t, boot, "", "labels: c=1").Entries())
		check.Warnings(t, rest.Warnings())
		check.Equal(t, entries(m), tc.all)

		for _, m := range []*nodemeta.Merged{rest, nil} {
			same, found := m.WithoutSyncOnly()
			check.Equal(t, same == m && !found, true)
		}
	}
}

func TestSyncOnlyFaults(t *testing.T) {
	_, err := nodemeta.Decode("f.yaml", []byte("startupTaints:\n- a:NoSchedule\nsyncOnly: true"))
	check.Error(t, err, "f.yaml:2: startupTaints[a:NoSchedule]: Forbidden", "another source")
	_, err = nodemeta.Merge(nodemeta.Source{SyncOnly: true, Spec: nodemeta.Spec{StartupTaints: check.Taints(t, "a:NoSchedule")}})
	check.Error(t, err, "source 1: startupTaints[a:NoSchedule]: Forbidden")
	for _, sources := range [][]string{{"locked: true\nlabels: a=1", "syncOnly: true\nlabels: a=2"}, {"locked: true\nsyncOnly: true\nlabels: a=1", "labels: a=2"}} {
		_, err = nodemeta.Merge(check.Sources(t, sources...)...)
		check.Error(t, err, "is locked")
	}
}

func TestMergedIsImmutable(t *testing.T) {
	source := nodemeta.Source{Spec: nodemeta.Spec{Labels: pairs{"a": "1"}, Taints: check.Taints(t, "t=1:NoSchedule")}}
	m, err := nodemeta.Merge(source)
	check.NoError(t, err)
	source.Spec.Labels["a"], source.Spec.Taints[0].Value = "x", "x"
	m.Spec().Labels["a"], m.Spec().Taints[0].Value, m.Entries()[0].Value = "y", "y", "y"
	data, err := json.Marshal(m)
	check.NoError(t, err)
	check.Equal(t, string(data), `{"labels":{"a":"1"},"taints":[{"key":"t","value":"1","effect":"NoSchedule"}]}`)
}

func TestZeroMerged(t *testing.T) {
	for _, m := range []*nodemeta.Merged{nil, {}} {
		_, err := m.MarshalJSON()
		check.Error(t, err, "nil or zero")
		_, err = m.Over(nodemeta.Source{})
		check.Error(t, err, "nil or zero")
		_, err = nodemeta.Diff(check.Merged(t), m)
		check.Error(t, err, "nil or zero")
		check.Equal(t, len(m.Entries())+len(m.Keys())+len(m.Warnings()), 0)
	}
}

func TestMergeBoundsItsReport(t *testing.T) {
	locked, other := map[string]string{}, map[string]string{}
	for i := range 3000 {
		locked[fmt.Sprint("k", i)], other[fmt.Sprint("k", i)] = "a", "b"
	}
	_, err := nodemeta.Merge(nodemeta.Source{Locked: true, Spec: nodemeta.Spec{Labels: locked}}, nodemeta.Source{Spec: nodemeta.Spec{Labels: other}})
	check.Error(t, err, "is locked", "stopped after 1000 faults")
	check.Equal(t, len(nodemeta.Errors(err)), 1001)
}

package autoscaler_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/autoscaler"
)

type hints struct {
	AWS, Azure, ClusterAPI map[string]string
	GCE                    string
}

// hintsFor also returns the error of each provider that has one.
func hintsFor(m *nodemeta.Merged) (hints, map[string]error) {
	var h hints
	errs := map[string]error{}
	h.AWS, errs["AWS"] = autoscaler.AWSTags(m)
	h.Azure, errs["Azure"] = autoscaler.AzureTags(m)
	h.GCE, errs["GCE"] = autoscaler.GCEEnvVars(m)
	h.ClusterAPI, errs["ClusterAPI"] = autoscaler.ClusterAPIAnnotations(m)
	maps.DeleteFunc(errs, func(_ string, err error) bool { return err == nil })
	return h, errs
}

func TestHints(t *testing.T) {
	got, errs := hintsFor(check.Merged(t, `
labels: pool=ci, node-role.kubernetes.io/my_role
annotations: {a: b}
taints: pool=ci:NoSchedule, example.com/gpu:NoExecute
startupTaints: pool:NoExecute`))
	check.Equal(t, errs, nil)
	text, err := json.MarshalIndent(got, "", "  ")
	check.NoError(t, err)
	check.Golden(t, "testdata/hints.json", string(text)+"\n")

	got, errs = hintsFor(check.Merged(t))
	check.Equal(t, errs, nil)
	check.Equal(t, got, hints{GCE: "node_labels=;node_taints="})
}

func TestHintsHaveSyncOnlySourcesAndNoBootTaints(t *testing.T) {
	got, errs := hintsFor(check.Merged(t, "taints: karpenter.sh/unregistered:NoExecute", "syncOnly: true\nlabels: a=b"))
	check.Equal(t, errs, nil)
	check.Equal(t, got, hints{
		AWS:        map[string]string{"k8s.io/cluster-autoscaler/node-template/label/a": "b"},
		Azure:      map[string]string{"k8s.io_cluster-autoscaler_node-template_label_a": "b"},
		ClusterAPI: map[string]string{autoscaler.ClusterAPILabels: "a=b"},
		GCE:        "node_labels=a=b;node_taints=",
	})
}

func TestFaultsAreCapped(t *testing.T) {
	var taints strings.Builder
	for i := range 700 {
		fmt.Fprintf(&taints, "%[1]s/k%[2]d:NoSchedule,%[1]s/k%[2]d:NoExecute,", strings.Repeat("p", 90), i)
	}
	_, err := autoscaler.AWSTags(check.Merged(t, "taints: "+taints.String()))
	check.Equal(t, len(nodemeta.Errors(err)), 1001)
}

func TestWhatProvidersCannotHold(t *testing.T) {
	labels := func(n int) string {
		list := "labels: "
		for i := range n {
			list += fmt.Sprintf("k%d=%s,", i, strings.Repeat("v", 60))
		}
		return list
	}
	for _, tc := range []struct {
		m         *nodemeta.Merged
		providers []string
		says      string
	}{
		{nil, []string{"AWS", "Azure", "ClusterAPI", "GCE"}, "nil or zero"},
		{check.Merged(t, "taints: a:NoSchedule,a:NoExecute"), []string{"AWS", "Azure", "GCE"}, "a.yaml:1: taints[a:NoSchedule]"},
		{check.Merged(t, "labels: a,A"), []string{"Azure"}, "ignores the case"},
		{check.Merged(t, "labels: "+strings.Repeat("p", 80)+"/a"), nil, ""},
		{check.Merged(t, "labels: "+strings.Repeat("p", 81)+"/a"), []string{"AWS"}, "shorten the key by 1"},
		{check.Merged(t, labels(50)), nil, ""},
		{check.Merged(t, labels(51)), []string{"AWS", "Azure"}, "allows 50"},
		{check.Merged(t, labels(4000)), []string{"AWS", "Azure", "ClusterAPI"}, "labels and taints"},
	} {
		_, errs := hintsFor(tc.m)
		check.Equal(t, slices.Sorted(maps.Keys(errs)), tc.providers)
		for _, err := range errs {
			check.Error(t, err, tc.says)
		}
	}
}

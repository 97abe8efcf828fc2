package kubeadm

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/version"
)

func randomKindConfig(r *rand.Rand) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	patches := func(indent string) string {
		var out strings.Builder
		for i := range r.IntN(4) {
			if i == 0 {
				out.WriteString(indent + patchesField + ":\n")
			}
			patch := pick("", "", "", "apiVersion: kubeadm.k8s.io/v1beta3\n") + "kind: " + pick(initKind, joinKind, joinKind) + "\nnodeRegistration:\n  name: node\n" +
				pick("", "  taints: []\n", "  taints: null\n", "  taints: [{key: a, effect: NoSchedule}]\n", "  taints:\n  - {key: old, effect: NoSchedule}\n") +
				pick("", "  kubeletExtraArgs:\n"+
					pick("", "    node-labels: a=1\n", "    node-labels: b=2,old=3\n", "    node-labels: ''\n", "    node-labels: null\n")+
					pick("", "", "    register-with-taints: b:NoExecute\n", "    register-with-taints: ''\n", "    register-with-taints: null\n"))
			if r.IntN(8) == 0 {
				patch = "kind: KubeletConfiguration\nregisterWithTaints: [{key: c, effect: NoSchedule}]\n"
			}
			out.WriteString(indent + "- |\n")
			for line := range strings.Lines(patch) {
				out.WriteString(indent + "  " + line)
			}
		}
		return out.String()
	}
	config := "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n" + patches("") + "nodes:\n"
	for i := range 1 + r.IntN(4) {
		config += "- role: " + []string{"control-plane", pick("control-plane", "worker", "worker")}[min(i, 1)] + "\n" + pick("", "  labels: {own: x, old: z}\n") + patches("  ")
	}
	return config
}

// However its patches are layered and shared, each node of a kind config keeps what it
// had and gets what is wanted, and a second edit changes nothing.
func TestEditKindConfigs(t *testing.T) {
	for seed := range 200 {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		config, target := randomKindConfig(r), kubelet.Target{Minor: version.MustParse([]string{"1.34", "1.36"}[r.IntN(2)])}
		m := check.Merged(t, []string{"", "labels: pool=gpu", "taints: t:NoSchedule\nremove: {labels: old, taints: old}", "labels: a=9\nstartupTaints: s:NoSchedule"}[r.IntN(4)])
		read := func(config string) *File {
			doc, err := document.Read(text.File("kind.yaml", config), dialect)
			check.NoError(t, err)
			return readFile(doc)
		}
		edit := func(config string) string {
			edited, err := launcher.EditFile(Launcher{}, "kind.yaml", []byte(config), launcher.Request{Wanted: m, Minor: target.Minor})
			check.NoError(t, err)
			return string(edited.Data)
		}
		if _, err := launcher.EditFile(Launcher{}, "kind.yaml", []byte(config), launcher.Request{Wanted: m, Minor: target.Minor}); err != nil {
			check.Error(t, err, "from the only node of a cluster")
			check.Contains(t, fmt.Sprint(read(config).Nodes[0].Registration(target.Minor).Outcome(target, nil).Findings), "from the only node of a cluster")
			continue
		}
		edited := edit(config)
		check.Equal(t, edit(edited), edited)
		for i, n := range read(config).Nodes {
			before, after := n.Registration(target.Minor), read(edited).Nodes[i].Registration(target.Minor).Outcome(target, nil)
			meant, _ := before.Meant(target.Minor)
			all, err := m.Over(kubelet.Source("base", meant))
			check.NoError(t, err)
			maps.DeleteFunc(after.Spec.Labels, func(key, _ string) bool { return strings.Contains(key, "kubernetes.io/") })
			got, want := check.MergedSpec(t, after.Spec).Spec(), all.Spec()
			want.Taints, want.StartupTaints = slices.Concat(want.Taints, want.StartupTaints), nil
			if n.kind.alone {
				want.Taints = slices.DeleteFunc(want.Taints, func(taint corev1.Taint) bool { return taint.Key == controlPlaneRole })
			}
			check.Equal(t, got, check.MergedSpec(t, want).Spec())
			for _, taint := range slices.Concat(before.Outcome(target, nil).Registered.Taints, m.Spec().StartupTaints) {
				if slices.Contains(want.Taints, taint) && !slices.Contains(after.Registered.Taints, taint) {
					t.Errorf("node %d does not register with %v", i, taint)
				}
			}
		}
		if t.Failed() {
			t.Fatalf("seed %d, for %s:\n%s\nbecomes\n%s", seed, target.Minor, config, edited)
		}
	}
}

func TestTheOnlyNodeKeepsTheTaintThatKindTakesOff(t *testing.T) {
	const config = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n"
	for source, options := range map[string]kubelet.Options{
		"taints: t:NoSchedule": {ReplaceTaints: true},
		"taints: t:NoSchedule\nremove: {taints: " + controlPlaneRole + "}": {},
	} {
		request := launcher.Request{Options: options, Wanted: check.Merged(t, source), Minor: version.MustParse("1.34")}
		edited, err := launcher.EditFile(Launcher{}, "kind.yaml", []byte(config), request)
		check.NoError(t, err)
		check.Contains(t, string(edited.Data), "key: t", "key: "+controlPlaneRole)
	}
}

package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// randomKubeadmNode mixes ordinary values with those that kubeadm's order, its escapes
// or systemd's splitting change.
func randomKubeadmNode(r *rand.Rand, repeats bool) kubeadmNode {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	var n kubeadmNode
	add := func(name string, values ...string) {
		for range []int{0, 1, 1, 2}[r.IntN(4)] {
			if repeats || !slices.Contains(n.args, name) {
				n.args = append(n.args, name, pick(values...))
			}
		}
	}
	add("register-with-taints", "", "a:NoSchedule", "z=1:NoExecute,a:NoSchedule", `q="":NoSchedule`, "'m=1:NoSchedule'", "z=2:NoExecute", "list:NoSchedule")
	add("node-labels", "", "a=1", "a=2,b", `b=""`, "c=d\n", `e=f\g`, "a=3 --node-labels=h=i", "k=l, m=n", "'o=p, q=r'", "node-role.kubernetes.io/x")
	if r.IntN(4) == 0 {
		add(pick("node_labels", "cloud-provider"), "external")
	}
	n.taints = pick("", "", "[]", "[{key: list, effect: NoSchedule}]", "[{key: list, effect: NoSchedule}, {key: two, value: v, effect: NoExecute}]")
	return n
}

// TestBootAgreesWithKubeadm holds each report to the files that the real kubeadm writes,
// as Predict reads them. The first files of each kind go on to a real kubelet.
func TestBootAgreesWithKubeadm(t *testing.T) {
	const files = 4
	lab.Sandbox(t, func(t *testing.T) {
		cluster := &kubeadmCluster{Cluster: lab.StartCluster(t)}
		t.Run("refusals", func(t *testing.T) { compareRefusals(t, cluster) })
		t.Run("minors", func(t *testing.T) { compareMinors(t, cluster) })
		booted, generated := cluster.booted.Load(), false
		for i, release := range kubeadmReleases("1.30.3", "1.31.4", newestKubelet) {
			for j, config := range []string{"", "[{key: shared, effect: NoSchedule}]"} {
				t.Run(fmt.Sprintf("%s,config=%t", release, config != ""), func(t *testing.T) {
					generated = true
					for k := range files {
						r, repeats := rand.New(rand.NewPCG(uint64(2*i+j), uint64(k))), readsV1beta4(release)
						file := kubeadmFile{randomKubeadmNode(r, repeats), randomKubeadmNode(r, repeats), r.IntN(3) == 0, config}
						t.Run(fmt.Sprint(k), func(t *testing.T) {
							t.Parallel()
							compareWithKubeadm(t, cluster, release, file, k == 0)
						})
					}
				})
			}
		}
		if generated && cluster.booted.Load() == booted && !t.Failed() {
			t.Error("no file has gone on to a real kubelet")
		}
	})
}

func compareWithKubeadm(t *testing.T, cluster *kubeadmCluster, release string, file kubeadmFile, toTheEnd bool) {
	v, content := version.MustParse(release), file.text(release)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the file is:\n%s", content)
		}
	})
	report, err := boot.Predict("kubeadm.yaml", content, boot.Options{Kubernetes: v})
	check.NoError(t, err)
	if len(report.Nodes) != 2 || len(report.Findings) > 0 {
		t.Fatalf("want two Nodes and nothing else, got %+v", report)
	}
	first, second := cluster.configure(t, release, content, file.joinsControlPlane)
	for i, m := range []*kubeadmMachine{first, second} {
		node := report.Nodes[i]
		want, err := kubeletargs.Predict(kubeletargs.Invocation{Args: m.kubelet.Args, Config: m.kubelet.Config}, v)
		if verdict := map[bool]boot.Verdict{true: boot.Joins, false: boot.Fails}[err == nil]; node.Verdict != verdict {
			t.Fatalf("the verdict is %s with %v, but kubeadm writes %q: %v", node.Verdict, node.Findings, m.kubelet.Args, err)
		}
		if err != nil {
			continue
		}
		got := nodemeta.Spec{Labels: node.Spec.Labels, Taints: sortedTaints(node.Spec.Taints)}
		if toTheEnd {
			_, finished := cluster.boot(t, m)
			check.Equal(t, got, finished)
		}
		// A control plane has what its kubelet registers first, and then kubeadm's marks.
		if m.mark != nil {
			got.Labels, got.Taints = maps.Clone(got.Labels), sortedTaints(node.Spec.Taints[:min(len(want.Spec.Taints), len(got.Taints))])
			maps.DeleteFunc(got.Labels, func(key, _ string) bool { return strings.Contains(key, ".kubernetes.io/") })
		}
		check.Equal(t, got, nodemeta.Spec{Labels: want.Spec.Labels, Taints: sortedTaints(want.Spec.Taints)})
	}
}

// compareRefusals checks the files for which kubeadm itself fails.
func compareRefusals(t *testing.T, cluster *kubeadmCluster) {
	const release = "1.34.3"
	fails := func(content []byte) {
		t.Helper()
		report, err := boot.Predict("kubeadm.yaml", content, boot.Options{Kubernetes: version.MustParse(release)})
		check.NoError(t, err)
		check.Equal(t, report.Nodes[0].Verdict, boot.Fails)
	}
	good := string(kubeadmFile{init: kubeadmNode{[]string{"v", "2"}, "[{key: t, value: one, effect: NoSchedule}]"}}.text(release))
	for _, change := range [][3]string{
		{`value: "2"`, "value: 2", "cannot unmarshal number"},
		{"value: one", "value: yes", "cannot unmarshal bool"},
		{"{key: t, value: one, effect: NoSchedule}", "'t:NoSchedule'", "cannot unmarshal string"},
		{"- name: v\n    value:", "  v:", "cannot unmarshal object"},
		{"v1beta4", "v1beta3", "cannot unmarshal array"},
		{"apiVersion: kubeadm.k8s.io/v1beta4\nkind: InitConfiguration\n", "{apiVersion: kubeadm.k8s.io/v1beta4, kind: InitConfiguration}\n---\napiVersion: other/v1\nkind: Other\n", "json parse error"},
	} {
		content := []byte(strings.NewReplacer(change[0], change[1], "NAME", "refused").Replace(good))
		fails(content)
		_, err := cluster.NewMachine(t, release, content).KubeletStart("init")
		check.Error(t, err, change[2])
	}

	twice := kubeadmFile{init: kubeadmNode{[]string{"register-with-taints", "t=1:NoSchedule"}, "[{key: t, value: '2', effect: NoSchedule}]"}}.text(release)
	fails(twice)
	first, _ := cluster.configure(t, release, twice, false)
	mark := first.mark
	first.mark = nil
	cluster.boot(t, first)
	check.Error(t, first.Phase(mark...), "taints must be unique")
}

// compareMinors checks which APIs each kubeadm reads, and how it marks a control plane.
func compareMinors(t *testing.T, cluster *kubeadmCluster) {
	// kubeadm reads YAML in braces only after the separator that starts a file.
	const file = `---
{apiVersion: kubeadm.k8s.io/%[1]s, kind: InitConfiguration, localAPIEndpoint: %[3]s, nodeRegistration: {name: %[1]s-%[2]s, criSocket: "unix:///run/unused.sock"}}
---
apiVersion: kubeadm.k8s.io/%[1]s
kind: ClusterConfiguration
kubernetesVersion: v%[2]s
`
	for _, release := range lab.Kubelets() {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			for _, api := range []string{"v1beta1", "v1beta2", "v1beta3", "v1beta4", "v1"} {
				content := fmt.Appendf(nil, file, api, release, advertised)
				report, err := boot.Predict("kubeadm.yaml", content, boot.Options{})
				check.NoError(t, err)
				node, want := cluster.standIn(t, api+"-"+release), report.Nodes[0]
				err = cluster.NewMachine(t, release, content).Phase("init", "phase", "mark-control-plane")
				if (err == nil) != (want.Verdict == boot.Joins) {
					t.Errorf("the verdict for %s is %s, but kubeadm says: %v", api, want.Verdict, err)
				}
				check.Equal(t, specOf(node.read()), want.Spec)
			}
		})
	}
}

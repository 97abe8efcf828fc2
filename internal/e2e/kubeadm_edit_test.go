package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/version"
)

// kubeadmWant is a Node's own labels, the taints that it registers with, and those
// that kubeadm adds afterwards. DEFAULT stands for the default taint, and SHARED
// for that of the KubeletConfiguration on the minors that read it.
type kubeadmWant struct{ labels, registered, later string }

// kubeadmCase has what the first control plane and the node that joins it become.
type kubeadmCase struct {
	file          kubeadmFile
	before, after [2]kubeadmWant
}

func TestKubeadmBeforeAndAfterEdit(t *testing.T) {
	const (
		source = "labels: pool=gpu,node-role.kubernetes.io/gpu\ntaints: gpu:NoSchedule\nstartupTaints: boot:NoSchedule\nremove: {taints: old}"
		early  = "boot:NoSchedule,example.com/gate:NoSchedule"
	)
	cases := map[string]kubeadmCase{
		"a worker with the cluster's taint": {
			file: kubeadmFile{
				init:         kubeadmNode{args: []string{"node-labels", "rack=1", "register-with-taints", `cni="":NoExecute`}},
				configTaints: "[{key: shared, effect: NoSchedule}]",
			},
			before: [2]kubeadmWant{{"rack=1", "cni:NoExecute", "DEFAULT"}, {"", "SHARED", ""}},
			after: [2]kubeadmWant{
				{"rack=1,pool=gpu", early + ",cni:NoExecute,shared:NoSchedule", "DEFAULT,gpu:NoSchedule"},
				{"pool=gpu", early + ",gpu:NoSchedule,shared:NoSchedule", ""}},
		},
		"two control planes with lists": {
			file: kubeadmFile{
				init:              kubeadmNode{taints: "[]"},
				join:              kubeadmNode{args: []string{"register-with-taints", "old:NoExecute,cni:NoExecute"}, taints: "[{key: etcd, effect: NoSchedule}, {key: old, effect: NoSchedule}]"},
				joinsControlPlane: true,
			},
			before: [2]kubeadmWant{{}, {"", "old:NoExecute,cni:NoExecute", "etcd:NoSchedule,old:NoSchedule"}},
			after:  [2]kubeadmWant{{"pool=gpu", early, "gpu:NoSchedule"}, {"pool=gpu", early + ",cni:NoExecute", "etcd:NoSchedule,gpu:NoSchedule"}},
		},
		"a worker whose argument hides its list": {
			file:   kubeadmFile{join: kubeadmNode{args: []string{"register-with-taints", "cni:NoExecute"}, taints: "[{key: hidden, effect: NoSchedule}]"}},
			before: [2]kubeadmWant{{"", "", "DEFAULT"}, {"", "cni:NoExecute", ""}},
			after:  [2]kubeadmWant{{"pool=gpu", early, "DEFAULT,gpu:NoSchedule"}, {"pool=gpu", early + ",cni:NoExecute,gpu:NoSchedule,hidden:NoSchedule", ""}},
		},
	}
	lab.Sandbox(t, func(t *testing.T) {
		cluster := &kubeadmCluster{Cluster: lab.StartCluster(t)}
		o := kubeadm.Options{Options: kubeletargs.Options{Defer: true, Gate: check.Taints(t, "example.com/gate:NoSchedule")[0]}}
		run := func(t *testing.T, release string, tc kubeadmCase, file []byte, want [2]kubeadmWant) {
			t.Parallel()
			first, second := cluster.configure(t, release, file, tc.file.joinsControlPlane)
			want[0].check(t, cluster, first)
			want[1].check(t, cluster, second)
		}
		// These are on both sides of the config's taints and of v1beta4.
		for _, release := range kubeadmReleases("1.22.4", "1.30.3", "1.31.4", newestKubelet) {
			for _, withConfig := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s,config=%t", release, withConfig), func(t *testing.T) {
					for name, tc := range cases {
						if withConfig != (tc.file.configTaints != "") {
							continue
						}
						edited, _, err := kubeadm.Edit(tc.file.text(release), check.Merged(t, source), version.MustParse(release), o)
						check.NoError(t, err)
						t.Run(name+"/before", func(t *testing.T) { run(t, release, tc, tc.file.text(release), tc.before) })
						t.Run(name+"/after", func(t *testing.T) { run(t, release, tc, edited, tc.after) })
					}
				})
			}
		}
	})
}

func (w kubeadmWant) check(t *testing.T, cluster *kubeadmCluster, m *kubeadmMachine) {
	t.Helper()
	fill := strings.NewReplacer("DEFAULT", "node-role.kubernetes.io/control-plane:NoSchedule", "SHARED", "shared:NoSchedule")
	if m.release == "1.22.4" {
		fill = strings.NewReplacer("DEFAULT", "node-role.kubernetes.io/master:NoSchedule", "SHARED", "")
	}
	registered, finished := cluster.boot(t, m)
	check.Equal(t, registered.Labels, check.Merged(t, "labels: '"+w.labels+"'").Spec().Labels)
	check.Equal(t, registered.Taints, sortedTaints(check.Taints(t, fill.Replace(w.registered))))
	maps.DeleteFunc(finished.Labels, func(key, _ string) bool { return m.mark != nil && strings.Contains(key, ".kubernetes.io/") })
	check.Equal(t, finished.Labels, registered.Labels)
	check.Equal(t, finished.Taints, sortedTaints(check.Taints(t, fill.Replace(w.registered+","+w.later))))
}

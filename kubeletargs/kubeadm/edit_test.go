package kubeadm_test

import (
	"os"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/version"
)

const pool = "labels: pool=gpu,spot=true\ntaints: gpu=true:NoSchedule"

func TestMarshal(t *testing.T) {
	for _, tc := range []struct {
		minor string
		in    registration
		want  string
	}{
		{"1.34", registration{}, "nodeRegistration: {}\n"},
		{"1.34", registration{Taints: []corev1.Taint{}}, "nodeRegistration:\n  taints: []\n"},
		{"1.30", registration{KubeletExtraArgs: args("v", "2")}, "nodeRegistration:\n  kubeletExtraArgs:\n    v: \"2\"\n"},
		{"1.31", registration{KubeletExtraArgs: args("x", "on")}, "nodeRegistration:\n  kubeletExtraArgs:\n    - name: x\n      value: \"on\"\n"},
	} {
		got, err := kubeadm.Marshal(tc.in, version.MustParse(tc.minor))
		check.NoError(t, err)
		check.Equal(t, string(got), tc.want)
	}
	got, err := kubeadm.Marshal(registration{KubeletExtraArgs: args("x", "on")}, version.Minor{})
	check.NoError(t, err)
	check.Contains(t, string(got), "- name: x")
	_, err = kubeadm.Marshal(registration{KubeletExtraArgs: args("node-labels", "a", "node-labels", "b")}, v134)
	check.Error(t, err, "twice")
}

func samples(t testing.TB) map[string][]byte {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.yaml")
	check.NoError(t, err)
	check.Equal(t, len(paths), 3)
	files := map[string][]byte{}
	for _, path := range paths {
		files[path], err = os.ReadFile(path)
		check.NoError(t, err)
	}
	return files
}

func TestEdit(t *testing.T) {
	for path, before := range samples(t) {
		got, _, err := kubeadm.Edit(before, check.Merged(t, pool), v134, kubeadm.Options{})
		check.NoError(t, err)
		check.Golden(t, path+".golden", string(got))
	}
	got, _, err := kubeadm.Edit([]byte("nodeRegistration:\n  name: n\n  kubeletExtraArgs: {node-labels: a}\n"), check.Merged(t, "remove: {labels: a}"), v134, kubeadm.Options{})
	check.NoError(t, err)
	check.Equal(t, string(got), "nodeRegistration:\n  name: n\n")
	got, _, err = kubeadm.Edit([]byte("nodeRegistration:\n    kubeletExtraArgs: {register-with-taints: 'a:NoSchedule'}\n"), check.Merged(t), v134, kubeadm.Options{})
	check.NoError(t, err)
	check.Equal(t, string(got), "nodeRegistration:\n    taints:\n      - key: a\n        effect: NoSchedule\n")
}

func TestEditRefuses(t *testing.T) {
	for text, says := range map[string]string{
		"[":                          "not YAML",
		"kind: ClusterConfiguration": "there is no InitConfiguration",
		"nodeRegistration: x":        "not a map",
		"nodeRegistration:\n  kubeletExtraArgs: x":                      ":2: kubeletExtraArgs is one value",
		"nodeRegistration:\n  kubeletExtraArgs: [x]":                    ":2: an extra argument needs one name",
		"nodeRegistration:\n  kubeletExtraArgs:\n    node-ip: [a]":      "in quotes",
		"nodeRegistration:\n  kubeletExtraArgs: {node-labels: a=!}":     `character "!"`,
		"nodeRegistration:\n  taints: [{key: a, effect: NO_SCHEDULE}]":  ":2: nodeRegistration.taints[0].effect",
		"nodeRegistration:\n  taints: [{key: {k: v}}]":                  "nested",
		"nodeRegistration:\n  taints: &t [a:NoSchedule]\nelsewhere: *t": "anchor",
	} {
		_, _, err := kubeadm.Edit([]byte(text), check.Merged(t, pool), v134, kubeadm.Options{})
		check.Error(t, err, says)
	}
}

func FuzzEdit(f *testing.F) {
	for _, data := range samples(f) {
		f.Add(data)
	}
	for _, file := range []string{
		initHeader + kubeletConfig,
		kindHeader + "nodes:\n- labels: {a: b}\n- role: worker\n  kubeadmConfigPatches:\n  - |\n    kind: JoinConfiguration\n",
		template("v1beta2", "{kubeletExtraArgs: [{name: node-labels, value: 'a=${A}'}], taints: []}"),
	} {
		f.Add([]byte(file))
	}
	m := check.Merged(f, pool+"\nstartupTaints: boot:NoExecute")
	f.Fuzz(func(t *testing.T, data []byte) {
		once, first, err := kubeadm.Edit(data, m, v134, kubeadm.Options{})
		if err != nil {
			return
		}
		twice, second, err := kubeadm.Edit(once, m, v134, kubeadm.Options{})
		check.NoError(t, err)
		check.Equal(t, string(twice), string(once))
		check.Equal(t, second.ArgMap(), first.ArgMap())
		check.Equal(t, second.Taints, first.Taints)
	})
}

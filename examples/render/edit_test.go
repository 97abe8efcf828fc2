package main

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
)

const sources = " -kubernetes 1.34 cluster.yaml gpu-pool.yaml"

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	check.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestEdit(t *testing.T) {
	t.Chdir("testdata")
	for name, file := range map[string]string{
		"kubeadm": "kubeadm.yaml", "nodeadm": "nodeadm.yaml", "bottlerocket": "bottlerocket.sh", "k3s": "k3s.yaml",
		"k3s-drop-in": "config.yaml.d/50-token.yaml", "bootstrap": "bootstrap.txt", "windows": "windows.txt",
	} {
		t.Run(name, func(t *testing.T) {
			stdout, stderr, code := execute(t, "-explain -edit edit/"+file+sources)
			if code != 0 {
				t.Fatal(stderr)
			}
			check.Golden(t, "golden/edit-"+name+".txt", stdout+"\n"+stderr)
			again, _, _ := execute(t, "-edit "+writeFile(t, stdout)+sources)
			check.Equal(t, again, stdout)
		})
	}
}

func TestEditOptions(t *testing.T) {
	t.Chdir("testdata")
	const hiding = "node-taint: a:NoSchedule\nkubelet-arg: register-with-taints=b:NoSchedule\n"
	for _, tc := range []struct{ file, flags, stdout, stderr string }{
		{"", "-format bottlerocket -allow-label k8s.io/a -label k8s.io/a=b", `"k8s.io/a" = "b"`, ""},
		{hiding, "-keep-registered -explain", "node-taint: []", "file:1: taint a=:NoSchedule did not reach the Node"},
		{"node-label: [a=!, b=1]\n", "-label a=1 -explain", "a=1", "label b=1  base"},
		{"token: x\n", "-before edit/k3s.yaml -label team=ml,a=b", "node-label+:\n  - \"a=b\"\n", ""},
		{"nodeRegistration: {}\n", "-control-plane -defer -gate g:NoSchedule -always-gate", "g=:NoSchedule", ""},
		{base64.StdEncoding.EncodeToString([]byte("[settings]\n")), "-defer -label k8s.io/a=b", "W3NldHRpbmdzXQo=", "deferred: label k8s.io/a=b"},
	} {
		stdout, stderr, code := execute(t, "-edit "+writeFile(t, tc.file)+" "+tc.flags)
		check.Equal(t, code, 0)
		check.Contains(t, stdout, tc.stdout)
		check.Contains(t, stderr, tc.stderr)
	}
}

func TestEditRefusals(t *testing.T) {
	const script = "#!/bin/sh\n/etc/eks/bootstrap.sh prod "
	for content, says := range map[string]string{
		"a: b\n c: d\n":       "file:2: not YAML",
		"\x1f\x8b\x08":        "gzip",
		"[settings]\na = b\n": "file:2: not TOML",
		"kind: JoinConfiguration\nnodeRegistration: 1\n":                "file:2:",
		script + "--kubelet-extra-args=--v=2":                           "file:2: bootstrap.sh knows --kubelet-extra-args only as a word of its own",
		script + "--kubelet-extra-args '' \\\n --kubelet-extra-args ''": "file:3: the kubelet's arguments are given a second time",
		script + "--kubelet-extra-args '--node-labels=a=!'":             "file:2: labels[a]",
		script + `--kubelet-extra-args "$MORE"`:                         "file:2: this placeholder may stand for",
		"a: b\n":                                                        "(see -format)",
	} {
		path := writeFile(t, content)
		stdout, stderr, code := execute(t, "-taint t:NoSchedule -edit "+path)
		check.Equal(t, code, 1)
		check.Equal(t, stdout, "")
		check.Contains(t, strings.ReplaceAll(stderr, path, "file"), says)
	}
}

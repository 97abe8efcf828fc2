package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

func Example() {
	run([]string{"-kubernetes", "1.34", "testdata/worker.bu"}, nil, os.Stdout, os.Stderr)
	// Output:
	// Node at testdata/worker.bu:9 (systemd, Kubernetes 1.34): joins
	//   label example.com/pool=gpu
	//   taint example.com/spot=true:NoSchedule
	//
	// testdata/worker.bu:12: error: taint nvidia.com/gpu=present:NoSchedule is lost: the second --register-with-taints replaces the first [Lost]
	// 1 Node, 1 error, 0 warnings, 0 notes; 1 file read, 0 not read, 1 searched
}

func execute(stdin string, args ...string) (code int, stdout, stderr string) {
	var out, errs bytes.Buffer
	code = run(args, strings.NewReader(stdin), &out, &errs)
	return code, out.String(), errs.String()
}

// tree makes a working directory with the files.
func tree(t testing.TB, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		check.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		check.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	}
}

func script(flags string) string { return "#!/bin/sh\nkubelet " + flags + "\n" }

const (
	losesTaint = "--register-with-taints=a:NoSchedule --register-with-taints=b:NoSchedule"
	// talosPatch has a label that only a control plane may give itself.
	talosPatch = "machine:\n  nodeLabels:\n    node-role.kubernetes.io/edge: \"\"\n"
)

// reportOf returns the JSON of a run.
func reportOf(t *testing.T, args ...string) (report jsonReport) {
	t.Helper()
	_, stdout, stderr := execute("", append(args, "-format", "json")...)
	check.Equal(t, stderr, "")
	check.NoError(t, json.Unmarshal([]byte(stdout), &report))
	return report
}

// findingsOf returns each finding of a run, as in "a.sh:2 error Lost".
func findingsOf(t *testing.T, args ...string) (all []string) {
	t.Helper()
	report := reportOf(t, args...)
	for _, n := range report.Nodes {
		report.Findings = append(report.Findings, n.Findings...)
	}
	for _, f := range report.Findings {
		all = append(all, fmt.Sprintf("%s:%d %s %s", f.File, f.Line, f.Severity, f.Code))
	}
	slices.Sort(all)
	return all
}

func TestExitCodes(t *testing.T) {
	role := script("--node-labels=node-role.kubernetes.io/worker=")
	for _, tc := range []struct {
		args, stdin string
		code        int
		says        string
	}{
		{"-", script("--node-labels=a=b"), 0, "  label a=b\n"},
		{"-", "hello", 0, "0 Nodes, 0 errors, 0 warnings, 0 notes; 0 files read, 0 not read, 1 searched\n"},
		{"-", role, 1, "-:2: error: "},
		{"- -allow-label node-role.kubernetes.io/worker", role, 0, "joins"},
		{"-", script("--node-labels=a=$A"), 0, "-:2: note: "},
		{"-strict -", script("--node-labels=a=$A"), 1, "unknown"},
		{"-strict -var A=b=c -var A=b -", script("--node-labels=a=$A"), 0, "label a=b"},
		{"-kubernetes v1.30.2 -", script("--node-labels=a"), 0, "Kubernetes 1.30"},
		{"-", script("--node-labels=a"), 0, "Kubernetes 1.37 by a guess)"},
		{"-role control-plane -strict -", talosPatch, 0, "joins"},
		{"-role worker -", talosPatch, 1, "[Lost]"},
		{"-role master -", "", 2, "write control-plane or worker"},
		{"-", script("--node-labels=a=$A"), 0, " (-var fills in a placeholder) [Unresolved]\n"},
		{"-", script(losesTaint + " # nodemark:ignore Lost"), 0, "0 errors, 0 warnings, 0 notes, 1 ignored;"},
		{"-version", "", 0, "nodemark check "},
		{"-h", "", 0, "-allow-label key"},
		{"", "", 2, "nothing to check"},
		{"-format xml -", "", 2, "use text, json, sarif or github"},
		{"-var A -", "", 2, "NAME=VALUE"},
		{"-exclude [ -", "", 2, "syntax error in pattern"},
		{"-kubernetes x -", "", 2, "not a Kubernetes version"},
		{"-- -missing -too", "", 2, "open -too"},
		{"-root missing", "", 2, "-root missing"},
		{"testdata/worker.bu -", strings.Repeat("x", boot.MaxSize+1), 2, "-: larger than the limit of 4 MiB"},
	} {
		t.Run(tc.args, func(t *testing.T) {
			code, stdout, stderr := execute(tc.stdin, strings.Fields(tc.args)...)
			check.Equal(t, code, tc.code)
			if code == exitCannotRun {
				stdout, stderr = stderr, stdout
			}
			check.Contains(t, stdout, tc.says)
			check.Equal(t, stderr, "")
		})
	}
}

func TestSearch(t *testing.T) {
	sets := script("--node-labels=a=b")
	tree(t, map[string]string{
		"d/b.sh": sets, "d/a/encoded": base64.StdEncoding.EncodeToString([]byte(sets)), "d/other.sh": script("--v=2"),
		"d/large": strings.Repeat("x", boot.MaxSize+1), "d/.git/x": sets, "d/README.md": sets, "d/main.go": sets, "d/site.css": sets,
		"d/vendor/x.sh": sets, "d/c/test/x.sh": sets, "d/c/x.bak": sets, "outside.sh": sets,
		"d/.terraform/modules/x.sh": script(losesTaint), "d/chart.tgz": sets, "d/chart.tar.gz": sets,
	})
	check.NoError(t, os.Symlink("../outside.sh", "d/link.sh"))
	check.NoError(t, os.Symlink("d", "linked"))
	for dir, name := range map[string]string{"d": "d", "./d/": "d", "linked": "linked"} {
		report := reportOf(t, "-exclude", "vendor/", "-exclude", "*.bak", "-exclude", "**/c/test/**", dir, dir)
		check.Equal(t, report.Read, []string{name + "/a/encoded", name + "/b.sh"})
		check.Equal(t, report.NotRead, []string{name + "/large"})
		check.Contains(t, report.Findings[0].Message, "this was not read", "limit of 4 MiB")
	}
	code, _, stderr := execute("", "d", "d/large")
	check.Equal(t, code, exitCannotRun)
	check.Contains(t, stderr, "d/large: larger than the limit")
}

func TestRoot(t *testing.T) {
	tree(t, map[string]string{
		"m/etc/systemd/system/kubelet.service": "[Service]\nEnvironmentFile=/etc/default/kubelet\nExecStart=/bin/kubelet $ARGS\n",
		"m/etc/default/real":                   "ARGS=--node-labels=beta.kubernetes.io/os=linux\n",
	})
	check.NoError(t, os.Symlink("/etc/default/real", "m/etc/default/kubelet"))
	code, stdout, _ := execute("", "-root", "m")
	check.Equal(t, code, exitClean)
	check.Contains(t, stdout, "m/etc/default/real:1: warning: ", "Node at m/etc/systemd/system/kubelet.service:3", "label beta.kubernetes.io/os=linux")

	check.NoError(t, os.WriteFile(configName, []byte("ignore: [DeprecatedKey]\npaths: {m/: {kubernetes: 1.30}}"), 0o600))
	_, stdout, _ = execute("", "-root", "m")
	check.Contains(t, stdout, "Kubernetes 1.30)", "0 warnings, 0 notes, 1 ignored")
}

package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"go/build"
	"io"
	"io/fs"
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
	// testdata/worker.bu:12: error: taint nvidia.com/gpu=present:NoSchedule is lost: the second --register-with-taints replaces the first
	//
	// Node at testdata/worker.bu:9 (systemd, Kubernetes 1.34): joins
	//   label example.com/pool=gpu
	//   taint example.com/spot=true:NoSchedule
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

func TestExitCodes(t *testing.T) {
	role := script("--node-labels=node-role.kubernetes.io/worker=")
	for _, tc := range []struct {
		args, stdin string
		code        int
		says        string
	}{
		{"-", script("--node-labels=a=b"), 0, "  label a=b\n"},
		{"-", "hello", 0, "No Node"},
		{"-", role, 1, "-:2: error: "},
		{"- -allow-label node-role.kubernetes.io/worker", role, 0, "joins"},
		{"-", script("--node-labels=a=$A"), 0, "-:2: note: "},
		{"-strict -", script("--node-labels=a=$A"), 1, "unknown"},
		{"-strict -var A=b=c -var A=b -", script("--node-labels=a=$A"), 0, "label a=b"},
		{"-kubernetes v1.30.2 -", script("--node-labels=a"), 0, "Kubernetes 1.30"},
		{"-h", "", 0, "-allow-label key"},
		{"", "", 2, "nothing to check"},
		{"-format xml -", "", 2, "use text, json or github"},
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

func TestFormats(t *testing.T) {
	for _, format := range []string{"json", "github"} {
		code, stdout, _ := execute("echo node-labels", "-kubernetes", "1.34", "-format", format, "testdata/worker.bu", "-")
		check.Equal(t, code, exitFindings)
		check.Golden(t, "testdata/"+format+".golden", stdout)
	}
	_, stdout, _ := execute("", "-format", "json", "-")
	check.Equal(t, stdout, "{\n  \"nodes\": [],\n  \"findings\": [],\n  \"read\": []\n}\n")

	tree(t, map[string]string{"a,b\n::error::": script("--node-labels=a=$A")})
	_, stdout, _ = execute("", "-format", "github", ".")
	check.Contains(t, stdout, "::notice file=a%2Cb%0A%3A%3Aerror%3A%3A,line=2,title=Unresolved::")
	_, stdout, _ = execute("", ".")
	check.Equal(t, strings.Contains(stdout, "\n::error"), false)
}

func TestSearch(t *testing.T) {
	sets := script("--node-labels=a=b")
	tree(t, map[string]string{
		"d/b.sh": sets, "d/a/encoded": base64.StdEncoding.EncodeToString([]byte(sets)), "d/other.sh": script("--v=2"),
		"d/large": strings.Repeat("x", boot.MaxSize+1), "d/.git/x": sets, "d/README.md": sets, "d/main.go": sets, "d/site.css": sets,
		"d/vendor/x.sh": sets, "d/c/test/x.sh": sets, "d/c/x.bak": sets, "outside.sh": sets,
	})
	check.NoError(t, os.Symlink("../outside.sh", "d/link.sh"))
	check.NoError(t, os.Symlink("d", "linked"))
	for _, dir := range []string{"d", "./d/", "linked"} {
		code, stdout, _ := execute("", "-kubernetes", "1.34", "-exclude", "vendor/", "-exclude", "*.bak", "-exclude", "**/c/test/**", dir, dir)
		check.Equal(t, code, exitClean)
		var places []string
		for line := range strings.Lines(strings.ReplaceAll(stdout, "linked/", "d/")) {
			if words := strings.Fields(strings.TrimPrefix(line, "Node at ")); len(words) > 2 {
				places = append(places, words[0])
			}
		}
		check.Equal(t, places, []string{"d/large:1:", "d/a/encoded:1", "d/b.sh:2"})
		check.Contains(t, stdout, "note: this was not read", "limit of 4 MiB")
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
}

// BenchmarkTree checks 10,000 files of 4 KiB, of which 100 matter. Its baseline walks the
// tree and reads each file.
func BenchmarkTree(b *testing.B) {
	worker, err := os.ReadFile("testdata/worker.bu")
	check.NoError(b, err)
	manifest := strings.Repeat("apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web # the shop\n  labels: {app: web}\nspec:\n  replicas: 3\n  image: example.com/web:1\n---\n", 29)
	files := map[string]string{}
	for i := range 10_000 {
		if files[fmt.Sprintf("%d/%d.yaml", i/100, i)] = manifest; i%100 == 0 {
			files[fmt.Sprintf("%d/%d.yaml", i/100, i)] = string(worker)
		}
	}
	tree(b, files)
	b.Run("baseline", func(b *testing.B) {
		for b.Loop() {
			check.NoError(b, filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					_, err = os.ReadFile(name)
				}
				return err
			}))
		}
	})
	b.Run("nodemark", func(b *testing.B) {
		for b.Loop() {
			check.Equal(b, run([]string{"."}, nil, io.Discard, io.Discard), exitFindings)
		}
	})
}

// A reader copies this command into a module that cannot import an internal package.
func TestImportsArePublic(t *testing.T) {
	command, err := build.ImportDir(".", 0)
	check.NoError(t, err)
	check.Equal(t, slices.DeleteFunc(command.Imports, func(path string) bool { return !strings.Contains(path, "/internal/") }), nil)
}

// Package released holds today's code to the programs in the README and the guides of
// commit 04f5c33. Each directory under testdata has one page's program, to which only a
// missing package clause, imports or main function were added. Never edit one.
//
// The programs under testdata/library are run here, and each has beside it the output that
// its page showed. The others need a cluster and another module, so .ci/run only builds them.
package released

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// editedFiles has the programs that print a launcher's file, with the path of that file
// on a machine. Its layout may change from one release to the next, and its Node may not.
var editedFiles = map[string]string{
	"bottlerocket": "user-data",
	"eks":          "user-data",
	"k3s":          "etc/rancher/k3s/config.yaml.d/pool.yaml",
	"kubeadm":      "kubeadm.yaml",
}

// A result is what must stay the same in a program's output.
type result struct {
	// Lines are flags, hints and changes to a Node. A warning has lost its wording.
	Lines []string
	// Verdict and Node are those of the edited file.
	Verdict boot.Verdict
	Node    nodemeta.Spec
}

func resultOf(t *testing.T, program, output string) result {
	t.Helper()
	var r result
	var file strings.Builder
	path, printsFile := editedFiles[program]
	for line := range strings.Lines(output) {
		switch {
		case strings.HasPrefix(line, "warning: "):
			r.Lines = append(r.Lines, "warning")
		case printsFile && !strings.HasPrefix(line, "/etc/eks/bootstrap.sh"):
			file.WriteString(line)
		default:
			r.Lines = append(r.Lines, line)
		}
	}
	if !printsFile {
		return r
	}
	report, err := boot.Predict(path, []byte(file.String()), boot.Options{Kubernetes: version.MustParse("1.34"), Vars: map[string]string{"ZONE": "a"}})
	check.NoError(t, err)
	if len(report.Nodes) != 1 || len(report.Nodes[0].Spec.Labels) == 0 || len(report.Nodes[0].Spec.Taints) == 0 {
		t.Fatalf("want one Node with labels and taints, got %+v from:\n%s", report, &file)
	}
	r.Verdict, r.Node = report.Nodes[0].Verdict, report.Nodes[0].Spec
	return r
}

func TestProgramsGiveTheSameNode(t *testing.T) {
	dependOnLibrary(t)
	binaries := t.TempDir()
	if log, err := exec.Command("go", "build", "-o", binaries, "./testdata/library/...").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	programs, err := os.ReadDir("testdata/library")
	check.NoError(t, err)
	for _, program := range programs {
		name := program.Name()
		t.Run(name, func(t *testing.T) {
			want, err := os.ReadFile(filepath.Join("testdata/library", name, "output"))
			check.NoError(t, err)
			var stdout, stderr strings.Builder
			command := exec.Command(filepath.Join(binaries, name))
			command.Stdout, command.Stderr = &stdout, &stderr
			if err := command.Run(); err != nil {
				t.Fatalf("%v\n%s", err, &stderr)
			}
			check.Equal(t, resultOf(t, name, stdout.String()), resultOf(t, name, string(want)))
		})
	}
}

// dependOnLibrary lists the library's directories. The go command sees only what the test
// itself reads, and would else reuse a cached result after a change to the library.
func dependOnLibrary(t *testing.T) {
	t.Helper()
	for _, dir := range []string{"internal", "kubeletargs", "nodemeta", "version"} {
		check.NoError(t, filepath.WalkDir(filepath.Join("../../..", dir), func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
}

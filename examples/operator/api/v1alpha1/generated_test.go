package v1alpha1

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	dir := t.TempDir()
	const crd = "config/crd/nodemark.example.com_nodeprofiles.yaml"
	for _, args := range [][]string{
		{"tool", "controller-gen", "object", "crd", "paths=.", "output:dir=" + dir},
		{"run", "../../internal/crd", filepath.Join(dir, filepath.Base(crd))},
	} {
		if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", args, err, out)
		}
	}
	for _, path := range []string{"zz_generated.deepcopy.go", "../../" + crd} {
		committed, err := os.ReadFile(path)
		check.NoError(t, err)
		fresh, err := os.ReadFile(filepath.Join(dir, filepath.Base(path)))
		check.NoError(t, err)
		if string(committed) != string(fresh) {
			t.Errorf("%s is stale; run go generate ./...", path)
		}
	}
}

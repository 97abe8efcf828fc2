package boot_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

// TestFiles holds the report on each file of testdata/predict to the file beside it that ends in .out.
func TestFiles(t *testing.T) {
	paths, err := filepath.Glob("testdata/predict/*")
	check.NoError(t, err)
	check.Equal(t, len(paths) > 0, true)
	for _, path := range paths {
		if strings.HasSuffix(path, ".out") {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			data, err := os.ReadFile(path)
			check.NoError(t, err)
			report, err := boot.Predict(filepath.Base(path), data, Row{}.Options())
			check.NoError(t, err)
			CheckLaws(t, report)
			check.Golden(t, path+".out", Summary(report)+"\n"+Messages(report))
		})
	}
}

func TestOnlyAScriptIsReadAsOne(t *testing.T) {
	for name, isScript := range map[string]bool{
		"start.sh": true, "pool/join.bash": true, "start.sh.tpl": true, "user-data": true, "userdata.tftpl": true, "-": true,
		"notes.txt": false, "README": false, "user_data.tf": false, "shell": false, "a.sh/notes": false,
	} {
		want := "[note Unread@1]"
		if isScript {
			want = "kubelet@1 joins a=1"
		}
		report, err := boot.Predict(name, []byte("kubelet --node-labels=a=1"), Row{}.Options())
		check.NoError(t, err)
		check.Equal(t, name+": "+Summary(report), name+": "+want)
	}
}

func TestAMinorWithNoRulesIsSaid(t *testing.T) {
	const config = "apiVersion: kubeadm.k8s.io/%s\nkind: InitConfiguration\nnodeRegistration: {taints: []}\n---\nkind: ClusterConfiguration\n%s"
	const labels = "node-role.kubernetes.io/control-plane=,node.kubernetes.io/exclude-from-external-load-balancers="
	CheckRows(t, []Row{
		{Name: "given", File: StartKubelet, Minor: "1.99", Want: "kubelet@1 joins a=b [warning NewerMinor@1]", Says: []string{"1.99 is newer than"}},
		{Name: "stated", File: fmt.Sprintf(config, "v1beta4", "kubernetesVersion: v1.99.0"), Minor: "guess", Want: "kubeadm@1 joins " + labels + " [warning NewerMinor@1]"},
		{Name: "a later API", File: fmt.Sprintf(config, "v1", ""), Minor: "1.99", Want: "kubeadm@1 unknown maybe " + labels + " [note Unresolved@1, warning NewerMinor@1]"},
		{Name: "a later API, and no version", File: fmt.Sprintf(config, "v1", ""), Minor: "guess", Want: "kubeadm@1 unknown maybe " + labels + " [note Unresolved@1, warning Invalid@1]"},
	})
}

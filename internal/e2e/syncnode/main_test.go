package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

func TestMain(m *testing.M) { lab.Main(m) }

// The source, the role and the output are taken from the guide itself.
func TestGuide(t *testing.T) {
	lab.Sandbox(t, func(t *testing.T) {
		page, err := os.ReadFile("../../../docs/sync.md")
		check.NoError(t, err)
		blocks := regexp.MustCompile("(?s)```(?:yaml|text)\n(.*?)```").FindAllStringSubmatch(string(page), -1)
		source, output, role := blocks[0][1], blocks[1][1], blocks[2][1]

		cluster := lab.StartCluster(t)
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "gpu-1", Labels: map[string]string{"team": "web", "legacy": ""}}}
		_, err = cluster.Admin().CoreV1().Nodes().Create(t.Context(), node, metav1.CreateOptions{})
		check.NoError(t, err)
		cluster.Kubectl(t, role, "apply", "-f", "-")
		cluster.Kubectl(t, "", "create", "clusterrolebinding", "sync", "--clusterrole=node-metadata-sync", "--user=sync")
		// The API server learns of a binding a moment after it has stored it.
		check.NoError(t, wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			_, err := cluster.AsUser("sync").CoreV1().Nodes().Get(ctx, "gpu-1", metav1.GetOptions{})
			return err == nil, nil
		}))

		path := filepath.Join(t.TempDir(), "pool.yaml")
		check.NoError(t, os.WriteFile(path, []byte(source), 0o600))
		var out strings.Builder
		err = run(t.Context(), &out, cluster.Kubeconfig(t, "sync"), "gpu-1", path)
		check.Equal(t, errors.Is(err, nodesync.ErrIncomplete), true)
		check.Equal(t, out.String(), output)

		check.NoError(t, os.WriteFile(path, []byte("{}"), 0o600))
		check.NoError(t, run(t.Context(), &out, cluster.Kubeconfig(t, "sync"), "gpu-1", filepath.Dir(path)))
		synced, err := cluster.Admin().CoreV1().Nodes().Get(t.Context(), "gpu-1", metav1.GetOptions{})
		check.NoError(t, err)
		delete(synced.Labels, "nodes.example.com.node-restriction.kubernetes.io/seal")
		check.Equal(t, synced.Labels, node.Labels)
	})
}

package main

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta/nodecontroller/internal/fakecluster"
)

func TestWorkersGetTheSources(t *testing.T) {
	ctrl.SetLogger(logr.Discard())
	cluster := fakecluster.Start("worker")
	defer cluster.Stop()
	role := map[string]string{"node-role.kubernetes.io/control-plane": ""}
	cluster.Edit("control-plane", func(n *corev1.Node) { n.Labels = role })
	dir := t.TempDir()
	check.NoError(t, os.WriteFile(filepath.Join(dir, "workers.yaml"), []byte("labels: {tier: web}"), 0o600))

	ctx, stop := context.WithCancel(t.Context())
	go func() {
		defer stop()
		_ = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
			return len(cluster.Node("worker").Labels) > 0, nil
		})
	}()
	var options ctrl.Options
	options.Metrics.BindAddress = "0"
	check.NoError(t, run(ctx, cluster.Config(), options, dir, false))
	check.Equal(t, cluster.Node("worker").Labels["tier"], "web")
	check.Equal(t, cluster.Node("control-plane").Labels, role)
}

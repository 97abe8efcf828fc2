// Guide keeps the source files of a directory true on every worker.
package main

import (
	"context"
	"flag"
	"log"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodecontroller"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

func main() {
	var options ctrl.Options
	flag.StringVar(&options.Metrics.BindAddress, "metrics", "0", "address of /metrics, or 0 for none")
	dir := flag.String("sources", "sources", "directory of the source files")
	approve := flag.Bool("approve", false, "allow evictions and removals on any number of Nodes")
	flag.Parse()
	ctrl.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	if err := run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie(), options, *dir, *approve); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, cluster *rest.Config, options ctrl.Options, dir string, approve bool) error {
	sources, err := nodemeta.Load(os.DirFS(dir), ".")
	if err != nil {
		return err
	}
	merged, err := nodemeta.Merge(sources...)
	if err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(cluster, options)
	if err != nil {
		return err
	}
	nodes, err := nodecontroller.New(cluster, nodecontroller.Options{
		Sync:         nodesync.Options{Owner: "nodes.example.com"},
		HowToApprove: "run the controller once with -approve",
		Want: func(_ context.Context, node *corev1.Node) (nodecontroller.Want, error) {
			if _, ok := node.Labels["node-role.kubernetes.io/control-plane"]; ok {
				return nodecontroller.Want{}, nil // Leave this Node alone.
			}
			return nodecontroller.Want{Merged: merged, Approved: func(nodemeta.Key) bool { return approve }}, nil
		},
	})
	if err != nil {
		return err
	}
	if err := mgr.Add(nodes); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// Capi is a Cluster API controller that carries labels, annotations and taints
// from Clusters, MachineDeployments, MachineSets and Machines to their Nodes, and
// keeps them true there. docs/cluster-api.md is its manual.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	"github.com/nodemark/nodemark/examples/capi/controller"
	"github.com/nodemark/nodemark/examples/capi/hierarchy"
)

func main() {
	var options controller.Options
	manager := ctrl.Options{LeaderElectionID: hierarchy.Owner, LeaderElectionReleaseOnCancel: true}
	flag.Func("infrastructure-label-prefixes", "comma list of the `prefixes` of infrastructure objects' labels that go to Nodes", func(list string) error {
		options.InfrastructurePrefixes = append(options.InfrastructurePrefixes, strings.Split(list, ",")...)
		return nil
	})
	flag.StringVar(&options.SecretSuffix, "secret-suffix", "-kubeconfig", "what follows a Cluster's name in the name of its kubeconfig Secret")
	flag.DurationVar(&options.SyncPeriod, "sync-period", 10*time.Minute, "how often to check everything again")
	flag.BoolVar(&manager.LeaderElection, "leader-elect", true, "work only while holding the Lease")
	flag.StringVar(&manager.LeaderElectionNamespace, "leader-elect-namespace", "", "namespace of the Lease (default: the pod's)")
	flag.StringVar(&manager.Metrics.BindAddress, "metrics-bind-address", "0", "`address` of /metrics, or 0 for none")
	flag.StringVar(&manager.HealthProbeBindAddress, "health-probe-bind-address", "0", "`address` of /healthz, or 0 for none")
	flag.Parse()

	logger := logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	if err := run(ctrl.SetupSignalHandler(), manager, options); err != nil {
		fmt.Fprintln(os.Stderr, "capi:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, manager ctrl.Options, options controller.Options) error {
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	manager.Cache = options.Cache()
	manager.Scheme = runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(manager.Scheme), clusterv1.AddToScheme(manager.Scheme)); err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(config, manager)
	if err != nil {
		return err
	}
	if err := errors.Join(controller.Setup(ctx, mgr, options), mgr.AddHealthzCheck("ping", healthz.Ping)); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// Capi is a Cluster API controller that carries labels, annotations and taints
// from Clusters, Machines and the objects between them to their Nodes, and
// keeps them true there. docs/cluster-api.md describes it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/nodemark/nodemark/examples/capi/controller"
	"github.com/nodemark/nodemark/internal/quietlog"
)

func main() {
	var config controller.Config
	var webhookAddress, certificates string
	manager := ctrl.Options{LeaderElectionReleaseOnCancel: true}
	flag.StringVar((*string)(&config.Owner), "owner", config.Owner.String(),
		"your `domain`, which names the annotations, the gate and the conditions")
	flag.StringVar(&config.Namespace, "namespace", "", "the only namespace whose Clusters are synced (default: all)")
	flag.BoolVar(&config.Force, "force", false, "overwrite and remove keys that a source names and that nobody claims")
	flag.Func("infrastructure-label-prefixes", "comma list of the `prefixes` of infrastructure objects' labels that go to Nodes", func(list string) error {
		config.InfrastructurePrefixes = append(config.InfrastructurePrefixes, strings.Split(list, ",")...)
		return nil
	})
	flag.StringVar(&config.SecretSuffix, "secret-suffix", "-kubeconfig", "what follows a Cluster's name in the name of its kubeconfig Secret")
	flag.DurationVar(&config.SyncPeriod, "sync-period", 10*time.Minute, "how often to check everything again")
	flag.StringVar(&webhookAddress, "webhook-bind-address", "0", "`address` of the validating webhook, or 0 for none")
	flag.StringVar(&certificates, "webhook-cert-dir", "", "`directory` with the webhook's tls.crt and tls.key")
	flag.BoolVar(&manager.LeaderElection, "leader-elect", true, "work only while holding the Lease")
	flag.StringVar(&manager.LeaderElectionNamespace, "leader-elect-namespace", "", "namespace of the Lease (default: the pod's)")
	flag.StringVar(&manager.Metrics.BindAddress, "metrics-bind-address", "0", "`address` of /metrics, or 0 for none")
	flag.StringVar(&manager.HealthProbeBindAddress, "health-probe-bind-address", "0", "`address` of /healthz and /readyz, or 0 for none")
	var level slog.Level
	flag.TextVar(&level, "log-level", level, "the least `level` that is logged: debug, info or error")
	printVersion := flag.Bool("version", false, "print the version and exit")
	flag.Parse()
	if build, ok := debug.ReadBuildInfo(); ok && *printVersion {
		fmt.Println("capi", build.Main.Version, build.GoVersion)
		return
	}

	logger := logr.FromSlogHandler(quietlog.NewHandler(os.Stderr, level))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	var err error
	if config.Webhook = webhookAddress != "0"; config.Webhook {
		manager.WebhookServer, err = webhookServer(webhookAddress, certificates)
	}
	if err == nil {
		err = run(ctrl.SetupSignalHandler(), manager, config)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "capi:", err)
		os.Exit(1)
	}
}

func webhookServer(address, certificates string) (webhook.Server, error) {
	host, portText, err := net.SplitHostPort(address)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil || port == 0 {
		return nil, fmt.Errorf("--webhook-bind-address: %q has no port; give an address such as :9443, or 0 for no webhook", address)
	}
	if certificates == "" {
		return nil, errors.New("--webhook-cert-dir is missing; give the directory with the webhook's tls.crt and tls.key")
	}
	return webhook.NewServer(webhook.Options{Host: host, Port: int(port), CertDir: certificates}), nil
}

func run(ctx context.Context, manager ctrl.Options, config controller.Config) error {
	cluster, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	// Controllers for different namespaces must not wait for one Lease.
	manager.LeaderElectionID = strings.TrimPrefix(config.Namespace+"."+config.Owner.String(), ".")
	manager.Cache = config.Cache()
	manager.Scheme = runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(manager.Scheme), clusterv1.AddToScheme(manager.Scheme)); err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(cluster, manager)
	if err != nil {
		return err
	}
	ready := healthz.Ping
	if config.Webhook {
		ready = mgr.GetWebhookServer().StartedChecker()
	}
	if err := errors.Join(config.Setup(ctx, mgr), mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("serving", ready)); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

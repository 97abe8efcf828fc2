// Operator keeps the labels, annotations and taints of a cluster's Nodes as the
// NodeProfiles of one namespace want them. It needs no Cluster API.
// "operator prune" removes its records from the Nodes.
// docs/operator.md is its manual.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"time"

	"github.com/go-logr/logr"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/nodemark/nodemark/examples/operator/api/v1alpha1"
	"github.com/nodemark/nodemark/examples/operator/internal/controller"
	"github.com/nodemark/nodemark/internal/quietlog"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
)

// ownerSuffix follows the namespace in the default owner. So an operator that is
// started on the wrong namespace does not remove the entries of the right one.
const ownerSuffix = ".profiles.nodemark.example.com"

const (
	leaseName = "nodemark-operator"
	// These outlast a restart of the API server. A replica that stops hands the Lease over at once.
	leaseDuration, renewDeadline, retryPeriod = time.Minute, 40 * time.Second, 5 * time.Second
)

type settings struct {
	kubeconfig, namespace string
	sync                  nodesync.Options
	manager               manager.Options
	// prune says to do that and exit, and removeEntries to remove what the operator has set too.
	prune, removeEntries bool
}

func main() {
	var s settings
	args := os.Args[1:]
	flags := flag.NewFlagSet("operator [prune]", flag.ExitOnError)
	flags.StringVar(&s.kubeconfig, "kubeconfig", "", "`file` of the cluster's credentials (default: $KUBECONFIG, ~/.kube/config, or the pod's)")
	flags.StringVar(&s.namespace, "namespace", "", "`name` of the namespace of the NodeProfiles and the Lease (default: the current context's, or the pod's)")
	flags.StringVar(&s.sync.Owner, "owner", "", "DNS `subdomain` under which entries are recorded on Nodes (default: NAMESPACE"+ownerSuffix+")")
	s.prune = len(args) > 0 && args[0] == "prune"
	if s.prune {
		args = args[1:]
		flags.BoolVar(&s.removeEntries, "remove-entries", false, "also remove every label, annotation and taint that the operator has set")
	} else {
		s.addOperatorFlags(flags)
	}
	var level slog.Level
	flags.TextVar(&level, "log-level", level, "the least `level` that is logged: debug, info or error")
	printVersion := flags.Bool("version", false, "print the version and exit")
	_ = flags.Parse(args) // It exits on an error.
	if flags.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "operator: unexpected argument %q; it takes only flags, which -help lists, and prune before them\n", flags.Arg(0))
		os.Exit(2)
	}
	if build, ok := debug.ReadBuildInfo(); ok && *printVersion {
		fmt.Println("operator", build.Main.Version, build.GoVersion)
		return
	}

	logger := logr.FromSlogHandler(quietlog.NewHandler(os.Stderr, level))
	log.SetLogger(logger)
	klog.SetLogger(logger)
	if err := run(signals.SetupSignalHandler(), s); err != nil {
		fmt.Fprintln(os.Stderr, "operator:", err)
		os.Exit(1)
	}
}

func (s *settings) addOperatorFlags(flags *flag.FlagSet) {
	flags.Func("gate", "`taint` to remove from a Node once its metadata is complete, as key:Effect", func(text string) (err error) {
		s.sync.Gate, err = parseGate(text)
		return err
	})
	flags.BoolVar(&s.manager.LeaderElection, "leader-elect", true, "work only while holding the Lease")
	flags.StringVar(&s.manager.Metrics.BindAddress, "metrics-bind-address", "0", "`address` of /metrics, or 0 for none")
	flags.StringVar(&s.manager.HealthProbeBindAddress, "health-probe-bind-address", "0", "`address` of /healthz and /readyz, or 0 for none")
}

func parseGate(text string) (corev1.Taint, error) {
	taints, err := nodemeta.ParseTaints(text)
	if err != nil {
		return corev1.Taint{}, err
	}
	if len(taints) != 1 {
		return corev1.Taint{}, errors.New("give exactly one taint, such as example.com/pending:NoSchedule")
	}
	return taints[0], nil
}

func run(ctx context.Context, s settings) error {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = s.kubeconfig
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{})
	config, err := kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return errors.New("there is no kubeconfig, and this is no pod; pass -kubeconfig, or set KUBECONFIG")
	} else if err != nil {
		return fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.QPS = -1 // The API server's own flow control sets the pace.
	if s.namespace == "" {
		s.namespace, _, err = kubeconfig.Namespace()
		if err != nil {
			return fmt.Errorf("finding the namespace: %w; pass -namespace", err)
		}
	}
	if len(validation.IsDNS1123Label(s.namespace)) > 0 {
		return fmt.Errorf("%q is not the name of a namespace; pass one, such as nodemark-operator", s.namespace)
	}
	s.sync.Owner = cmp.Or(s.sync.Owner, s.namespace+ownerSuffix)

	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), coordinationv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	if !s.prune {
		return operate(ctx, config, scheme, s)
	}
	api, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	return prune(ctx, os.Stdout, api, s)
}

func operate(ctx context.Context, config *rest.Config, scheme *runtime.Scheme, s settings) error {
	o := s.manager
	o.Scheme = scheme
	o.LeaderElectionID, o.LeaderElectionNamespace, o.LeaderElectionReleaseOnCancel = leaseName, s.namespace, true
	o.LeaseDuration, o.RenewDeadline, o.RetryPeriod = new(leaseDuration), new(renewDeadline), new(retryPeriod)
	o.Cache = cache.Options{DefaultNamespaces: map[string]cache.Config{s.namespace: {}}, DefaultTransform: cache.TransformStripManagedFields()}
	mgr, err := manager.New(config, o)
	if err != nil {
		return err
	}
	if err := errors.Join(controller.Setup(mgr, s.sync), mgr.AddHealthzCheck("ping", healthz.Ping)); err != nil {
		return err
	}
	// The manager would retry for minutes, and then blame a cache.
	err = mgr.GetAPIReader().List(ctx, &v1alpha1.NodeProfileList{}, client.InNamespace(s.namespace), client.Limit(1))
	if meta.IsNoMatchError(err) {
		return errors.New("the cluster has no NodeProfile kind; run kubectl apply -f config/crd")
	} else if err != nil {
		return fmt.Errorf("listing the NodeProfiles of namespace %s: %w", s.namespace, err)
	}
	log.Log.Info("Starting", "namespace", s.namespace, "owner", s.sync.Owner)
	return mgr.Start(ctx)
}

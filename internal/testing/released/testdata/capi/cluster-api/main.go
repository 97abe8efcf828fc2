package main

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/nodemark/nodemark/examples/capi/controller"
)

func run(ctx context.Context) error {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), clusterv1.AddToScheme(scheme)); err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	nodes := controller.Config{
		Owner:      "nodes.example.org",
		AllLevels:  true,
		Conditions: true,
		Hints:      true,
	}
	if err := nodes.Setup(ctx, mgr); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func main() { _ = run(ctrl.SetupSignalHandler()) }

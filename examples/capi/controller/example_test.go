package controller_test

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/examples/capi/controller"
)

// The result goes into the manager's options, as in the command's main.go.
func ExampleConfig_Cache() {
	options := controller.Config{}.Cache()
	fmt.Println("resync every", *options.SyncPeriod)
	for kind, limits := range options.ByObject {
		if _, ok := kind.(*corev1.Secret); ok {
			fmt.Println("Secrets with the label", limits.Label)
		}
	}
	// Output:
	// resync every 10m0s
	// Secrets with the label cluster.x-k8s.io/cluster-name
}

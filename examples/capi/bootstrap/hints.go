package bootstrap

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/autoscaler"
)

// setHints describes a ready Node to the autoscaler, the base's entries included.
func setHints(deployment *clusterv1.MachineDeployment, base kubeadm.NodeRegistration, want *nodemeta.Merged) error {
	source, err := kubeadm.Import("the base template", base)
	if err != nil {
		return err
	}
	// Cluster API's own gate is gone by the time that a Node is ready.
	source.Spec.Taints = slices.DeleteFunc(source.Spec.Taints, func(t corev1.Taint) bool {
		return t.MatchTaint(&clusterv1.NodeUninitializedTaint)
	})
	whole, err := want.Over(source)
	if err != nil {
		return err
	}
	hints, err := autoscaler.ClusterAPIAnnotations(whole)
	if err != nil {
		return err
	}
	delete(deployment.Annotations, autoscaler.ClusterAPILabels)
	delete(deployment.Annotations, autoscaler.ClusterAPITaints)
	for key, value := range hints {
		metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, key, value)
	}
	return nil
}

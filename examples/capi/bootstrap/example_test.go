package bootstrap_test

import (
	"fmt"
	"log"

	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/nodemark/nodemark/examples/capi/bootstrap"
	"github.com/nodemark/nodemark/examples/capi/hierarchy"
	"github.com/nodemark/nodemark/nodemeta/autoscaler"
)

func ExampleOptions_Render() {
	const owner hierarchy.Domain = "nodes.example.org"
	cluster := &clusterv1.Cluster{}
	cluster.Annotations = map[string]string{owner.ClusterAnnotation(): "labels: {env: prod}"}
	deployment := &clusterv1.MachineDeployment{}
	deployment.Spec.Template.Spec.Version = "v1.34.3"
	deployment.Annotations = map[string]string{owner.MachineDeploymentAnnotation(): `
labels: {node-role.kubernetes.io/gpu: ""}
taints: ["gpu=a100:NoSchedule"]
`}

	result, err := bootstrap.Options{Owner: owner}.Render(&bootstrapv1.KubeadmConfigTemplate{}, cluster, deployment)
	if err != nil {
		log.Fatal(err)
	}
	text, err := yaml.Marshal(result.Template.Spec.Template)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(text))
	fmt.Println(result.MachineDeployment.Annotations[autoscaler.ClusterAPILabels])
	fmt.Println(result.MachineDeployment.Annotations[autoscaler.ClusterAPITaints])
	// Output:
	// metadata:
	//   annotations:
	//     nodes.example.org/registered: '{"labels":{"env":"prod"},"taints":[{"key":"gpu","value":"a100","effect":"NoSchedule"}]}'
	// spec:
	//   joinConfiguration:
	//     nodeRegistration:
	//       kubeletExtraArgs:
	//       - name: node-labels
	//         value: env=prod
	//       taints:
	//       - effect: NoSchedule
	//         key: gpu
	//         value: a100
	//       - effect: NoSchedule
	//         key: startup-taint.cluster-autoscaler.kubernetes.io/nodes.example.org
	// env=prod,node-role.kubernetes.io/gpu=
	// gpu=a100:NoSchedule
}

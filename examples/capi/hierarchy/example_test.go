package hierarchy_test

import (
	"fmt"
	"log"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
)

func ExampleChain_Merge() {
	const owner hierarchy.Domain = "nodes.example.org"
	cluster, machine := &clusterv1.Cluster{}, &clusterv1.Machine{}
	cluster.Name, machine.Name = "prod", "db-1"
	cluster.Annotations = map[string]string{owner.ClusterAnnotation(): "labels: {env: prod, tier: web}"}
	machine.Annotations = map[string]string{owner.MachineAnnotation(): "labels: {tier: db}"}

	want, err := hierarchy.Chain{Owner: owner, Cluster: cluster, Machine: machine}.Merge()
	if err != nil {
		log.Fatal(err)
	}
	for _, entry := range want.Entries() {
		fmt.Println(entry, "from", entry.Source)
	}
	// Output:
	// label env=prod from Cluster/prod
	// label tier=db from Machine/db-1
}

func ExampleDomain() {
	const owner hierarchy.Domain = "nodes.example.org"
	fmt.Println(owner.MachinePoolAnnotation())
	fmt.Println(owner.Gate().Key)
	fmt.Println(owner.ReadyCondition())
	// Output:
	// nodes.example.org/machine-pool
	// startup-taint.cluster-autoscaler.kubernetes.io/nodes.example.org
	// nodes.example.org/NodeMetadataReady
}

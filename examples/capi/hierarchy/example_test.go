package hierarchy_test

import (
	"fmt"
	"log"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
)

func ExampleLevels_Merge() {
	cluster, machine := &clusterv1.Cluster{}, &clusterv1.Machine{}
	cluster.Name, machine.Name = "prod", "db-1"
	cluster.Annotations = map[string]string{hierarchy.ClusterAnnotation: "labels: {env: prod, tier: web}"}
	machine.Annotations = map[string]string{hierarchy.MachineAnnotation: "labels: {tier: db}"}

	want, err := hierarchy.Levels{Cluster: cluster, Machine: machine}.Merge()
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

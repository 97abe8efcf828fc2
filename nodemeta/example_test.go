package nodemeta_test

import (
	"errors"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/nodemeta"
)

func Example() {
	cluster, err := nodemeta.Decode("cluster.yaml", []byte("labels: {pool: general, spot: true}"))
	if err != nil {
		log.Fatal(err)
	}
	pool, err := nodemeta.Decode("pool.yaml", []byte(`
labels: [pool=gpu]
taints: [nvidia.com/gpu:NoSchedule]
remove: {labels: [spot]}
`))
	if err != nil {
		log.Fatal(err)
	}
	merged, err := nodemeta.Merge(cluster, pool)
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range merged.Entries() {
		fmt.Println(e, "from", e.Origin(), "over", e.Overrode)
	}
	// Output:
	// label pool=gpu from pool.yaml:2 over [label pool=general]
	// taint nvidia.com/gpu=:NoSchedule from pool.yaml:3 over []
}

func ExampleDecode_errors() {
	_, err := nodemeta.Decode("pool.yaml", []byte(`labels:
  role: infra:NoSchedule
taints:
  - dedicated=ci:NO_SCHEDULE
`))
	fmt.Println(err)
	// Output:
	// pool.yaml:2: labels[role]: Invalid value: "role=infra:NoSchedule": this looks like a taint; move it to the taints
	// pool.yaml:4: taints[0].effect: Unsupported value: "NO_SCHEDULE": did you mean "NoSchedule"?
}

func ExampleDiff() {
	merge := func(list string) *nodemeta.Merged {
		taints, err := nodemeta.ParseTaints(list)
		if err != nil {
			log.Fatal(err)
		}
		merged, err := nodemeta.Merge(nodemeta.Source{Name: "pool", Spec: nodemeta.Spec{Taints: taints}})
		if err != nil {
			log.Fatal(err)
		}
		return merged
	}
	changes, err := nodemeta.Diff(merge("gpu:NoSchedule"), merge("gpu:NoExecute"))
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range changes {
		fmt.Println(c, c.Impact() == nodemeta.MayEvict)
	}
	// Output:
	// + taint gpu=:NoExecute (may evict pods) true
	// - taint gpu=:NoSchedule false
}

func ExampleSanitizeLabelValue() {
	fmt.Println(nodemeta.SanitizeLabelValue("Example Server™ X1"))
	// Output: Example-Server-X1
}

func ExampleMerged_WithoutSyncOnly() {
	merged, err := nodemeta.Merge(
		nodemeta.Source{Name: "pool", Spec: nodemeta.Spec{Labels: map[string]string{"pool": "web"}}},
		nodemeta.Source{Name: "billing", Spec: nodemeta.Spec{Labels: map[string]string{"team": "shop"}}, SyncOnly: true},
	)
	if err != nil {
		fmt.Println(err)
		return
	}
	atBoot, _ := merged.WithoutSyncOnly()
	fmt.Println("at boot:", atBoot.Spec().Labels)
	fmt.Println("after the sync:", merged.Spec().Labels)
	// Output:
	// at boot: map[pool:web]
	// after the sync: map[pool:web team:shop]
}

// A node group's labels and taints become two variables of a boot script, as in eksctl.
func ExampleFormatLabels() {
	type groupTaint struct{ Key, Value, Effect string }
	groupLabels := map[string]string{"team": "ml", "example.com/pool": "gpu"}
	groupTaints := []groupTaint{{"gpu", "true", "NoSchedule"}, {"drain", "", "NoExecute"}}

	var taints []corev1.Taint
	for _, t := range groupTaints {
		taints = append(taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)})
	}
	labelList, labelErr := nodemeta.FormatLabels(groupLabels)
	taintList, taintErr := nodemeta.FormatTaints(taints)
	if err := errors.Join(labelErr, taintErr); err != nil {
		log.Fatal(err)
	}

	fmt.Printf("NODE_LABELS=%s\nNODE_TAINTS=%s\n", labelList, taintList)
	// Output:
	// NODE_LABELS=example.com/pool=gpu,team=ml
	// NODE_TAINTS=drain=:NoExecute,gpu=true:NoSchedule
}

package nodemetatest_test

import (
	"fmt"

	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodemetatest"
)

func ExampleRegistrableSpec() {
	spec := nodemetatest.RegistrableSpec([]byte{0, 3, 2, 12, 4, 0, 3, 0})
	fmt.Println(spec.Labels, spec.Taints[0].ToString())
	// Output: map[example.com/pool:true] gpu:NoSchedule
}

func ExampleInvalidSpec() {
	spec, reason := nodemetatest.InvalidSpec([]byte{9})
	// Call your own validation here.
	refused := len(nodemeta.Validate(spec, nil)) > 0
	fmt.Println(reason+":", refused)
	// Output: a label's value holds a comma, which would start a second label: true
}

func ExampleLimits_Fit() {
	spec := nodemeta.Spec{Labels: map[string]string{"pool": "gpu", "example.com/long-key": "a"}}
	fmt.Println(nodemetatest.Limits{MaxKey: 16}.Fit(spec).Labels)
	// Output: map[pool:gpu]
}

package kubeletargs_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

func manyLabels(n int) nodemeta.Spec {
	s := nodemeta.Spec{Labels: pairs{}}
	for i := range n {
		s.Labels[fmt.Sprintf("team3.example.com/label-%d", i)] = "value"
	}
	return s
}

func TestValidate(t *testing.T) {
	spec := func(text string) nodemeta.Spec { return check.Merged(t, text).Spec() }
	for _, tc := range []struct {
		spec   nodemeta.Spec
		minors []version.Minor
		want   []string
	}{
		{spec("labels: node.kubernetes.io/pool=blue\ntaints: a:NoSchedule"), nil, nil},
		{spec("labels: topology.kubernetes.io/zone=a"), []version.Minor{v134}, nil},
		{spec("labels: topology.kubernetes.io/zone=a"), nil, []string{"Forbidden spec.labels[topology.kubernetes.io/zone]"}},
		{spec("labels: kubernetes.io/instance-type=a"), version.Known()[:1], nil},
		{spec("labels: kops.k8s.io/group=a\nannotations: {a: b}"), nil, []string{"Forbidden spec.labels[kops.k8s.io/group]", "Forbidden spec.annotations[a]"}},
		{nodemeta.Spec{Labels: pairs{"a": "!"}}, nil, []string{"Invalid value spec.labels[a]"}},
		{manyLabels(5000), nil, []string{"Too long spec.labels"}},
		{nodemeta.Spec{}, []version.Minor{{}}, []string{"Internal error spec"}},
	} {
		var got []string
		for _, err := range kubeletargs.Validate(tc.spec, field.NewPath("spec"), tc.minors...) {
			got = append(got, err.Type.String()+" "+err.Field)
		}
		check.Equal(t, got, tc.want)
	}
}

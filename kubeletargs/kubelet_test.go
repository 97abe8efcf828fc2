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
		{spec("labels: topology.kubernetes.io/zone=a"), nil, nil},
		{spec("labels: topology.kubernetes.io/zone=a"), version.Known(), []string{"Forbidden spec.labels[topology.kubernetes.io/zone]"}},
		{spec("labels: kubernetes.io/instance-type=a"), version.Known()[:1], nil},
		{spec("labels: kops.k8s.io/group=a\nannotations: {a: b}"), nil, []string{"Forbidden spec.labels[kops.k8s.io/group]", "Forbidden spec.annotations[a]"}},
		{nodemeta.Spec{Labels: pairs{"a": "!"}}, nil, []string{"Invalid value spec.labels[a]"}},
		{manyLabels(5000), nil, []string{"Too long spec.labels"}},
		{spec("labels: topology.kubernetes.io/zone=a,k8s.io/a=b"), []version.Minor{{}}, []string{"Forbidden spec.labels[k8s.io/a]"}},
	} {
		var got []string
		for _, err := range kubeletargs.Validate(tc.spec, field.NewPath("spec"), tc.minors...) {
			got = append(got, err.Type.String()+" "+err.Field)
		}
		check.Equal(t, got, tc.want)
	}
}

func TestKubeletAgreesWithRender(t *testing.T) {
	const role, zone, old = "node-role.kubernetes.io/worker", "topology.kubernetes.io/zone", "kubernetes.io/instance-type"
	spec := check.Merged(t, "labels: a=1,"+role+"=,"+zone+"=z,"+old+"=x\nannotations: {b: c}\ntaints: t:NoSchedule\nstartupTaints: s:NoExecute").Spec()
	for _, tc := range []struct {
		minor   version.Minor
		allowed []string
		rest    pairs
	}{
		{version.Minor{}, nil, pairs{role: "", old: "x"}},
		{version.Minor{}, []string{role}, pairs{old: "x"}},
		{version.Known()[0], nil, pairs{role: "", zone: "z"}},
	} {
		kubelet := kubeletargs.Kubelet{Minors: []version.Minor{tc.minor}, AllowLabels: tc.allowed}
		registrable, rest := kubelet.Split(spec)
		check.Equal(t, rest, nodemeta.Spec{Labels: tc.rest, Annotations: spec.Annotations})
		check.Equal(t, kubelet.Validate(registrable, nil), nil)
		check.Equal(t, len(kubelet.Validate(spec, nil)), len(tc.rest)+1)
		for key := range spec.Labels {
			_, isLeft := tc.rest[key]
			check.Equal(t, kubelet.MayLabel(key), !isLeft)
		}

		got, err := kubeletargs.Render(invocation{}, spec, tc.minor, kubeletargs.Options{Defer: true, AllowLabels: tc.allowed})
		check.NoError(t, err)
		check.Equal(t, got.Deferred, rest)
		check.Equal(t, got.Labels, registrable.Labels)
		check.Equal(t, len(got.Taints), len(registrable.Taints)+len(registrable.StartupTaints))
	}
}

package nodemetatest_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodemetatest"
	"github.com/nodemark/nodemark/version"
)

// recorder is a test that keeps its failures to itself.
type recorder struct {
	testing.TB
	failures string
}

func (*recorder) Helper() {}

func (r *recorder) Errorf(format string, args ...any) {
	r.failures += fmt.Sprintf(format, args...) + "\n"
}

// Each bug spoils the output of the correct renderer in importer_test.go.
var bugs = []struct {
	name, minor, cause string
	spoil              func(in *kubeletargs.Invocation, spec nodemeta.Spec)
}{
	{"one flag per taint", "1.22", "the second --register-with-taints replaces the first", func(in *kubeletargs.Invocation, _ nodemeta.Spec) {
		in.Args = append(in.Args[:1], strings.Fields(strings.ReplaceAll(in.Args[1], ",", " --register-with-taints="))...)
	}},
	{"map order", "1.34", "ranging over a map", func(in *kubeletargs.Invocation, spec nodemeta.Spec) {
		in.Args[0] = "--node-labels="
		for key, value := range spec.Labels {
			in.Args[0] += key + "=" + value + ","
		}
	}},
	{"a role label in the flag", "1.34", "will not start with this label", func(in *kubeletargs.Invocation, _ nodemeta.Spec) {
		in.Args[0] += ",node-role.kubernetes.io/worker="
	}},
	{"registerWithTaints before 1.23", "1.22", "a 1.22 kubelet ignores registerWithTaints", func(in *kubeletargs.Invocation, spec nodemeta.Spec) {
		*in = render(spec, version.MustParse("1.23"))
	}},
	{"a flag that hides the config's taints", "1.25", "--register-with-taints hides the registerWithTaints", func(in *kubeletargs.Invocation, spec nodemeta.Spec) {
		in.Args = render(nodemeta.Spec{Labels: spec.Labels, Taints: spec.StartupTaints}, version.MustParse("1.22")).Args
	}},
	{"an unquoted true", "1.25", `value "true" is not a string in YAML`, func(in *kubeletargs.Invocation, _ nodemeta.Spec) {
		in.Config = bytes.ReplaceAll(in.Config, []byte(`value: "true"`), []byte("value: true"))
	}},
	{"taints stored by key alone", "1.34", "its key is there with another effect", func(in *kubeletargs.Invocation, spec nodemeta.Spec) {
		spec.Taints = slices.CompactFunc(slices.Clone(spec.Taints), func(a, b corev1.Taint) bool { return a.Key == b.Key })
		*in = render(spec, version.MustParse("1.34"))
	}},
	{"a trailing comma", "1.22", "trailing comma", func(in *kubeletargs.Invocation, spec nodemeta.Spec) {
		if len(spec.Taints) > 0 {
			in.Args[1] += ","
		}
	}},
	{"literal quotes", "1.24", "literal quotes reach the kubelet", func(in *kubeletargs.Invocation, _ nodemeta.Spec) {
		in.Args[0] = strings.Replace(in.Args[0], "=", `="`, 1) + `"`
	}},
	{"a drop-in not named .conf", "1.34", "does not end in .conf", func(in *kubeletargs.Invocation, _ nodemeta.Spec) {
		in.DropIns = map[string][]byte{"50-taints.yaml": in.DropIns["50-taints.conf"]}
	}},
}

func TestSeedsAloneCatchBugs(t *testing.T) {
	for _, bug := range bugs {
		t.Run(bug.name, func(t *testing.T) {
			r, v := &recorder{}, version.MustParse(bug.minor)
			for _, seed := range nodemetatest.Seeds() {
				spec := nodemetatest.RegistrableSpec(seed)
				buggy := func() kubeletargs.Invocation {
					in := render(spec, v)
					bug.spoil(&in, spec)
					return in
				}
				nodemetatest.AssertRegisters(r, buggy(), v, spec)
				nodemetatest.AssertStable(r, func() []byte { return fmt.Append(nil, buggy()) })
				if strings.Contains(r.failures, bug.cause) {
					break
				}
			}
			check.Contains(t, r.failures, bug.cause, "\n-")
		})
	}
}

func TestAssertRegisters(t *testing.T) {
	extra := nodemeta.Key{Kind: nodemeta.Label, Name: "extra"}
	for _, tc := range []struct{ flag, want, says string }{
		{"--node-labels=a=1,extra=x", "labels: a=1", ""},
		{"--node-labels=extra=x", "labels: extra=y", `label extra is written with the value "x", not "y"`},
		{"--node-labels=b", "", "label b is registered but not wanted"},
		{"--v=2", "labels: a", "label a is nowhere"},
		{"--v=2", "annotations: {a: b}", "cannot set annotations"},
		{"--config=/k", "taints: a:NoSchedule", "unless it comes from"},
	} {
		r := &recorder{}
		nodemetatest.AssertRegisters(r, kubeletargs.Invocation{Args: []string{tc.flag}}, version.MustParse("1.34"), check.Merged(t, tc.want).Spec(), extra)
		check.Contains(t, r.failures, tc.says)
		check.Equal(t, r.failures == "", tc.says == "")
	}
}

package kubeletargs_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	kubeletconfig "k8s.io/kubelet/config/v1beta1"

	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodemetatest"
	"github.com/nodemark/nodemark/version"
)

// checkLaws checks a successful rendering against the promises of Render.
func checkLaws(t *testing.T, base invocation, m *nodemeta.Merged, v version.Minor, o kubeletargs.Options, got *kubeletargs.Result) {
	t.Helper()
	imported, err := kubeletargs.Import("base", base)
	check.NoError(t, err)
	// On some minors, a list that was cleared with null still reaches the Node.
	if before, err := kubeletargs.Predict(base, v); err == nil {
		for _, taint := range before.Spec.Taints {
			listed := slices.ContainsFunc(slices.Concat(imported.Spec.Taints, imported.Spec.StartupTaints), func(t corev1.Taint) bool { return t.MatchTaint(&taint) })
			if !listed {
				imported.Spec.StartupTaints = append(imported.Spec.StartupTaints, taint)
			}
		}
	}
	all, err := m.Over(imported)
	check.NoError(t, err)
	want := all.Spec()
	check.Equal(t, got.Deferred.Annotations, want.Annotations)
	want.Annotations = nil
	maps.DeleteFunc(want.Labels, func(key, value string) bool {
		deferred, ok := got.Deferred.Labels[key]
		return ok && deferred == value
	})
	if len(got.Deferred.Labels)+len(got.Deferred.Annotations) > 0 {
		want.StartupTaints = append(want.StartupTaints, o.Gate)
	}
	check.Equal(t, got.Labels, want.Labels)

	// The kubelet may add these two by itself, with values of its own.
	own := check.Taints(t, "node.cloudprovider.kubernetes.io/uninitialized:NoSchedule,node.kubernetes.io/unschedulable:NoSchedule")
	want.StartupTaints = slices.DeleteFunc(want.StartupTaints, func(t corev1.Taint) bool { return t.MatchTaint(&own[0]) })
	nodemetatest.AssertRegisters(t, got.Invocation, v, want, nodemeta.TaintKey(own[0]), nodemeta.TaintKey(own[1]))
	predicted, err := kubeletargs.Predict(got.Invocation, v)
	check.NoError(t, err)
	check.Equal(t, predicted.Lost, nil)

	again, err := kubeletargs.Render(got.Invocation, m, v, o)
	check.NoError(t, err)
	check.Equal(t, again.Invocation, got.Invocation)
}

func decodeStrictly(t *testing.T, data []byte) *kubeletconfig.KubeletConfiguration {
	t.Helper()
	scheme, out := runtime.NewScheme(), &kubeletconfig.KubeletConfiguration{}
	check.NoError(t, kubeletconfig.AddToScheme(scheme))
	_, _, err := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer().Decode(data, nil, out)
	check.NoError(t, err)
	return out
}

// FuzzRenderSpecs renders valid specs over valid bases, which must always work.
func FuzzRenderSpecs(f *testing.F) {
	nodemetatest.Seed(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		half := len(data) / 8 * 4
		old, wanted := nodemetatest.RegistrableSpec(data[:half]), nodemetatest.Spec(data[half:])
		m := check.MergedSpec(t, wanted)
		words := []string{"--v=2", "--node-labels=" + syntax.JoinLabels(old.Labels), "--register-with-taints=" + syntax.JoinTaints(old.Taints...)}
		for _, tc := range []struct {
			minor string
			base  invocation
		}{
			{"1.16", invocation{}},
			{"1.22", invocation{Args: words, Config: tainted("old")}},
			{"1.23", invocation{Args: words, Config: []byte(header + "# kept\nmaxPods: 7\n")}},
			{"1.30", invocation{Config: tainted("old"), DropIns: map[string][]byte{"9.conf": {}}}},
			{"1.37", invocation{Config: []byte(`{"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}`)}},
		} {
			v, o, before := version.MustParse(tc.minor), kubeletargs.Options{Defer: true, Gate: gate}, fmt.Sprint(tc.base)
			got, err := kubeletargs.Render(tc.base, m, v, o)
			check.NoError(t, err)
			check.Equal(t, fmt.Sprint(tc.base), before)
			checkLaws(t, tc.base, m, v, o, got)

			if layer := got.Config; v.Supports(version.ConfigTaints) {
				if got.DropIns != nil {
					layer = got.DropIns["9.conf"]
				}
				check.Equal(t, decodeStrictly(t, layer).RegisterWithTaints, got.Taints)
			}
		}
	})
}

// FuzzRenderBases renders over any base. Render may refuse it, but not break a law.
func FuzzRenderBases(f *testing.F) {
	for i, o := range observations(f) {
		in := o.invocation()
		var dropIn []byte
		for _, name := range slices.Sorted(maps.Keys(in.DropIns)) {
			dropIn = in.DropIns[name]
		}
		f.Add(strings.Join(in.Args, "\n"), in.Config, dropIn, uint8(i))
	}
	f.Add("--node-labels=id={{ a, b }},{{ c }},a={{ d }}", []byte(nil), []byte(nil), uint8(200))
	f.Fuzz(func(t *testing.T, words string, config, dropIn []byte, choice uint8) {
		base := invocation{Args: strings.FieldsFunc(words, func(r rune) bool { return r == '\n' }), Env: alpha, Templated: choice >= 128}
		if len(config) > 0 {
			base.Config = config
		}
		if len(dropIn) > 0 {
			base.DropIns = map[string][]byte{"1.conf": dropIn}
		}
		known := version.Known()
		v, o := known[int(choice)%len(known)], kubeletargs.Options{Defer: true, Gate: gate}
		m := check.Merged(t, "labels: a=ours\ntaints: x=true:NoSchedule\nremove: {labels: b, taints: b}")
		got, err := kubeletargs.Render(base, m, v, o)
		if err != nil {
			return
		}
		if _, err := kubeletargs.Import("base", base); err != nil {
			// Only an entry that the source overrules may be at fault. The result must be sound as a base.
			check.Equal(t, regexp.MustCompile(`\b[abx]\b`).MatchString(words+string(config)+string(dropIn)), true)
			base = got.Invocation
		}
		checkLaws(t, base, m, v, o, got)
	})
}

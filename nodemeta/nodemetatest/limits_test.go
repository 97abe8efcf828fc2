package nodemetatest_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/bottlerocket"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodemetatest"
	"github.com/nodemark/nodemark/version"
)

const bottlerocketTemplate = `[settings.kubernetes.node-labels]
{{- range $key, $value := .Labels }}
"{{ $key }}" = "{{ $value }}"
{{- end }}
[settings.kubernetes.node-taints]
`

func bottlerocketUserData(spec nodemeta.Spec) []byte {
	effects := map[string][]string{}
	for _, t := range slices.Concat(spec.Taints, spec.StartupTaints) {
		effects[t.Key] = append(effects[t.Key], fmt.Sprintf(`"%s:%s"`, t.Value, t.Effect))
	}
	file := execute(bottlerocketTemplate, spec)
	for _, key := range slices.Sorted(maps.Keys(effects)) {
		file = fmt.Appendf(file, "%q = [%s]\n", key, strings.Join(effects[key], ", "))
	}
	return file
}

func FuzzBottlerocket(f *testing.F) {
	limits := nodemetatest.Limits{MaxKey: bottlerocket.MaxKeyLength}
	nodemetatest.Seed(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		spec := limits.Fit(nodemetatest.RegistrableSpec(data))
		nodemetatest.AssertBoots(t, bottlerocketUserData(spec), version.MustParse("1.34"), spec)
	})
}

// FuzzFitsClusterAPI shows that Cluster API has room for whatever fits its limit.
func FuzzFitsClusterAPI(f *testing.F) {
	nodemetatest.Seed(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		spec := nodemetatest.Limits{MaxList: 1024}.Fit(nodemetatest.RegistrableSpec(data))
		base := kubeadm.NodeRegistration{KubeletExtraArgs: []kubeadm.Arg{{Name: "register-with-taints"}}}
		_, err := kubeadm.Render(base, spec, version.Minor{}, kubeadm.Options{ClusterAPI: true})
		check.NoError(t, err)
	})
}

func TestFit(t *testing.T) {
	spec := func(text string) nodemeta.Spec { return check.Sources(t, text)[0].Spec }
	const all = "labels: a=1,bb=2,c=3\ntaints: tt:NoExecute,u:NoExecute\nstartupTaints: v:NoExecute\nannotations: {long: x}"
	for limits, want := range map[nodemetatest.Limits]string{
		{}:            all,
		{MaxKey: 1}:   "labels: a=1,c=3\ntaints: u:NoExecute\nstartupTaints: v:NoExecute\nannotations: {long: x}",
		{MaxList: 7}:  "labels: a=1,c=3\nannotations: {long: x}",
		{MaxList: 26}: "labels: a=1,bb=2,c=3\ntaints: tt:NoExecute,u:NoExecute\nannotations: {long: x}",
	} {
		whole := spec(all)
		check.Equal(t, limits.Fit(whole), spec(want))
		check.Equal(t, whole, spec(all))
	}
}

func TestMaxKeyLengthIsBottlerockets(t *testing.T) {
	for extra, says := range []string{"", "too long"} {
		key := strings.Repeat("p.", 120)[:bottlerocket.MaxKeyLength+extra-len("p/")-20] + "p/" + strings.Repeat("n", 20)
		spec, r := nodemeta.Spec{Labels: map[string]string{key: ""}}, &recorder{}
		nodemetatest.AssertBoots(r, bottlerocketUserData(spec), version.MustParse("1.34"), spec)
		check.Contains(t, r.failures, says)
		check.Equal(t, r.failures == "", says == "")
	}
}

package e2e

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubelet/config/v1beta1"
	"sigs.k8s.io/yaml"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/kubeletconfig"
	"github.com/nodemark/nodemark/kubeletargs/nodeadm"
	"github.com/nodemark/nodemark/kubeletargs/quote"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodemetatest"
	"github.com/nodemark/nodemark/version"
)

const (
	newestKubelet = "1.34.3"
	configHeader  = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"

	// pool has values that YAML would retype, an empty one, and two effects of one key.
	pool = `
labels: {example.com/pool: gpu, node.kubernetes.io/node: "", cuda: 12.10, spot: true}
taints: [a:NoSchedule, gpu=true:NoSchedule, gpu=010:NoExecute]
startupTaints: [warming=yes:PreferNoSchedule]`
	// Every base has these, and its taint is one that a flag would hide.
	inBase = "labels: old=1\ntaints: old=v:NoSchedule"
)

var alphaDropIns = map[string]string{"KUBELET_CONFIG_DROPIN_DIR_ALPHA": "1"}

// bases returns an invocation for each channel that taints may take. Before 1.23
// the one with a config shows that they are moved to the flag.
func bases(v version.Minor) map[string]kubeletargs.Invocation {
	labels := []string{"--node-labels=old=1"}
	config := []byte(configHeader + "registerWithTaints:\n- {key: old, value: v, effect: NoSchedule}\n")
	all := map[string]kubeletargs.Invocation{
		"flag":   {Args: append(labels, "--register-with-taints=old=v:NoSchedule")},
		"config": {Args: labels, Config: config},
	}
	if dropIns := map[string][]byte{"50-nodemark.conf": {}}; v.Supports(version.DropIns) {
		all["drop-in"] = kubeletargs.Invocation{Args: labels, Config: config, DropIns: dropIns}
	} else if v.Supports(version.AlphaDropIns) {
		all["drop-in"] = kubeletargs.Invocation{Args: labels, Config: config, DropIns: dropIns, Env: alphaDropIns}
	}
	return all
}

func randomBytes(random *rand.Rand, n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return data
}

func forLab(in kubeletargs.Invocation) lab.Invocation {
	return lab.Invocation{Args: in.Args, Config: in.Config, DropIns: in.DropIns, Env: in.Env}
}

func sortedTaints(taints ...[]corev1.Taint) []corev1.Taint {
	return slices.SortedFunc(slices.Values(slices.Concat(taints...)), func(a, b corev1.Taint) int {
		return nodemeta.TaintKey(a).Compare(nodemeta.TaintKey(b))
	})
}

func assertRegisters(t *testing.T, kubelet string, in kubeletargs.Invocation, want nodemeta.Spec) {
	t.Helper()
	got := lab.Register(t, kubelet, forLab(in))
	if !got.Registers {
		t.Fatalf("no Node from %q:\n%s", in.Args, got.Log)
	}
	check.Equal(t, got.Labels, want.Labels)
	check.Equal(t, sortedTaints(got.Taints), sortedTaints(want.Taints, want.StartupTaints))
}

// renderCase is a rendered invocation and the Node that it should give.
type renderCase struct {
	name string
	in   kubeletargs.Invocation
	want nodemeta.Spec
}

// renderCases renders the pool, and one seeded random spec, through each channel.
func renderCases(t *testing.T, kubelet string, seed uint64) []renderCase {
	t.Helper()
	v, random := version.MustParse(kubelet), rand.New(rand.NewPCG(seed, 0))
	var cases []renderCase
	for _, channel := range slices.Sorted(maps.Keys(bases(v))) {
		for i, spec := range []nodemeta.Spec{check.Merged(t, pool).Spec(), nodemetatest.RegistrableSpec(randomBytes(random, 64))} {
			r, err := kubeletargs.Render(bases(v)[channel], check.MergedSpec(t, spec), v, kubeletargs.Options{})
			check.NoError(t, err)
			byFlag := slices.ContainsFunc(r.Args, func(word string) bool { return strings.HasPrefix(word, "--register-with-taints") })
			check.Equal(t, byFlag, channel == "flag" || !v.Supports(version.ConfigTaints))

			want := check.Merged(t, inBase).Spec()
			maps.Copy(want.Labels, spec.Labels)
			want.Taints = slices.Concat(want.Taints, spec.Taints, spec.StartupTaints)
			cases = append(cases, renderCase{fmt.Sprintf("%s-%s", channel, []string{"pool", "random"}[i]), r.Invocation, want})
		}
	}
	return cases
}

func TestKubeletsRegisterWhatIsRendered(t *testing.T) {
	for i, kubelet := range lab.Kubelets() {
		for _, c := range renderCases(t, kubelet, uint64(i)) {
			t.Run(kubelet+"/"+c.name, func(t *testing.T) {
				t.Parallel()
				assertRegisters(t, kubelet, c.in, c.want)
			})
		}
	}
}

func TestKubeletsRegisterWhatIsInATypedConfig(t *testing.T) {
	type marshal func(*v1beta1.KubeletConfiguration) ([]byte, error)
	for format, marshal := range map[string]marshal{
		"JSON": func(c *v1beta1.KubeletConfiguration) ([]byte, error) { return json.Marshal(c) },
		"YAML": func(c *v1beta1.KubeletConfiguration) ([]byte, error) { return yaml.Marshal(c) },
	} {
		for _, kubelet := range []string{"1.22.4", "1.23.6", newestKubelet} {
			t.Run(kubelet+"/"+format, func(t *testing.T) {
				t.Parallel()
				v, base := version.MustParse(kubelet), &v1beta1.KubeletConfiguration{MaxPods: 7, RegisterWithTaints: check.Taints(t, "old=v:NoSchedule")}
				config, args, _, err := kubeletconfig.Render(base, []string{"--node-labels=old=1"}, check.Merged(t, pool), v, kubeletargs.Options{})
				check.NoError(t, err)
				check.Equal(t, len(config.RegisterWithTaints) > 0, v.Supports(version.ConfigTaints))
				file, err := marshal(config)
				check.NoError(t, err)
				in, want := kubeletargs.Invocation{Args: args, Config: file}, check.Merged(t, inBase, pool).Spec()
				nodemetatest.AssertRegisters(t, in, v, want)
				assertRegisters(t, kubelet, in, want)
			})
		}
	}
}

func TestKubeletsReadWhatIsRenderedOverOddFiles(t *testing.T) {
	const (
		inJSON  = `{"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",` + "\n" + `"registerWithTaints": [{"key": "old", "value": "v", "effect": "NoSchedule"}]}` + "\n"
		inKYAML = "---\n{\n  apiVersion: \"kubelet.config.k8s.io/v1beta1\",\n  kind: \"KubeletConfiguration\",\n  registerWithTaints: [{key: \"old\", value: \"v\", effect: \"NoSchedule\"}],\n}\n"
		taints  = "registerWithTaints: [{key: old, value: v, effect: NoSchedule}]"
	)
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, file := range map[string][]byte{
		"JSON after a marker":  []byte("---\n" + inJSON),
		"JSON after a comment": []byte("# Generated.\n" + inJSON),
		"JSON with a BOM":      []byte("\ufeff" + inJSON),
		"JSON in UTF-16":       utf16Bytes(crlf(inJSON), binary.LittleEndian),
		"KYAML":                []byte(inKYAML),
		"YAML in UTF-16":       utf16Bytes(configHeader+taints+"\n", binary.BigEndian),
		"YAML with CRLF":       []byte(crlf(configHeader + taints + "\n")),
	} {
		labels := []string{"--node-labels=old=1"}
		for kubelet, base := range map[string]kubeletargs.Invocation{
			"1.25.3":      {Args: labels, Config: file},
			"1.31.4":      {Args: labels, Config: []byte(configHeader), DropIns: map[string][]byte{"a.conf": file}},
			newestKubelet: {Args: labels, Config: file, DropIns: map[string][]byte{"a.conf": file}},
		} {
			t.Run(name+"/"+kubelet, func(t *testing.T) {
				t.Parallel()
				r, err := kubeletargs.Render(base, check.Merged(t, pool), version.MustParse(kubelet), kubeletargs.Options{})
				check.NoError(t, err)
				if len(r.Args) != 1 {
					t.Errorf("the taints left the files for a flag: %q", r.Args)
				}
				assertRegisters(t, kubelet, r.Invocation, check.Merged(t, inBase, pool).Spec())
			})
		}
	}
}

func TestRenderedNodesJoinARealCluster(t *testing.T) {
	lab.Sandbox(t, func(t *testing.T) {
		cluster := lab.StartCluster(t)
		for _, c := range renderCases(t, newestKubelet, 100) {
			stop := cluster.StartKubelet(t, newestKubelet, c.name, forLab(c.in))
			node, err := cluster.Admin().CoreV1().Nodes().Get(t.Context(), c.name, metav1.GetOptions{})
			check.NoError(t, err)
			stop()
			got := specOf(node)
			check.Equal(t, got.Labels, c.want.Labels)
			check.Equal(t, got.Taints, sortedTaints(c.want.Taints))
		}
	})
}

func TestNodeConfigReachesAKubelet(t *testing.T) {
	userData, err := os.ReadFile("../../kubeletargs/nodeadm/testdata/userdata.mime")
	check.NoError(t, err)
	// Reserving resources needs cgroups, which the sandbox's kubelet lacks.
	userData = []byte(strings.Replace(string(userData), `--system-reserved="cpu=1, memory=1Gi"`, `--node-ip="127.0.0.1"`, 1))
	const had = "labels: team=ml,tier=web,zone=a\ntaints: second:NoSchedule"

	for _, kubelet := range []string{"1.22.4", newestKubelet} {
		t.Run(kubelet, func(t *testing.T) {
			t.Parallel()
			edited, _, err := nodeadm.Edit(userData, check.Merged(t, pool), version.MustParse(kubelet), kubeletargs.Options{})
			check.NoError(t, err)
			in, err := nodeadm.Read(edited)
			check.NoError(t, err)
			assertRegisters(t, kubelet, in, check.Merged(t, had, "taints: first:NoSchedule", pool).Spec())
		})
	}
	t.Run("unedited", func(t *testing.T) {
		t.Parallel()
		in, err := nodeadm.Read(userData)
		check.NoError(t, err)
		assertRegisters(t, newestKubelet, in, check.Merged(t, had).Spec())
	})
}

// The line is the output of kubeletargs' Typhoon example, which its test pins.
func TestTyphoonUnitReachesAKubelet(t *testing.T) {
	example, err := os.ReadFile("../../kubeletargs/example_typhoon_test.go")
	check.NoError(t, err)
	_, line, _ := strings.Cut(string(example), "// ExecStart=/usr/bin/kubelet ")
	line, _, _ = strings.Cut(line, "\n")
	words, err := quote.SplitExecStart(line)
	check.NoError(t, err)
	want := check.Merged(t, "labels: node.kubernetes.io/node,tier=gpu\ntaints: role=gpu:NoSchedule,spot=true:PreferNoSchedule")
	assertRegisters(t, newestKubelet, kubeletargs.Invocation{Args: words}, want.Spec())
}

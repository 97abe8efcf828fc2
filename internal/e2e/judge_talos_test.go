package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubelet/config/v1beta1"
	"sigs.k8s.io/yaml"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/version"
)

// In talosGrammar, "¤" stands for the machine's type.
var talosGrammar = grammar{
	"file":        {"‹merge patch›", "‹merge patch›", "‹JSON patch›"},
	"merge patch": {"machine:\n  type: ¤\n  install: {image: installer:v1.12.6}\n  nodeLabels:\n    k§: v\n‹label›‹label›‹annotations›‹taints›‹kubelet›‹more›"},
	"label": {
		"", "", "    k§: v\n", "    k§: 1.10\n", "    k§: true\n", "    k§: ''\n", "    example.com/k§: 'a'\n", "    same: v§\n", "    k§:\n", "‹odd label›",
	},
	"odd label":   {"    k8s.io/k§: v\n", "    k§: a b\n", "    k§: [v]\n", "    k§: {a: b}\n", "    k§=v: ''\n", "    7: 0x1F\n", "    k§: ~\n"},
	"annotations": {"", "", "", "  nodeAnnotations: {a§: any text}\n", "  nodeAnnotations:\n"},
	"taints":      {"", "", "  nodeTaints:\n‹taint›", "  nodeTaints:\n‹taint›‹taint›"},
	"taint":       {"    t§: v:NoSchedule\n", "    t§: NoExecute\n", "    t§: ':NoSchedule'\n", "    same: v§:NoSchedule\n", "    t§: v:NoExecute\n", "‹odd taint›"},
	"odd taint":   {"    t§: v\n", "    t§: ''\n", "    t§: v:Never\n", "    t§=v: NoSchedule\n", "    t§: a:b:NoSchedule\n", "    t§: {value: v, effect: NoSchedule}\n"},
	"kubelet":     {"", "", "  kubelet:\n‹arguments›", "  kubelet:\n‹config›", "  kubelet:\n‹arguments›‹config›"},
	"arguments": {
		"    extraArgs: {node-labels: 'k§=v,same=flag'}\n", "    extraArgs:\n      register-with-taints: t§:NoSchedule\n", "    extraArgs: {max-pods: 7}\n",
		"    extraArgs: {node-labels: k§=v}\n", "‹odd arguments›",
	},
	"odd arguments": {"    extraArgs: [node-labels=a=b]\n", "    nodeLabels: {a: b}\n", "    registerWithTaints: []\n", "    extraArgs: {node-labels: a=1, node-labels: b=2}\n"},
	"config":        {"    extraConfig:\n      registerWithTaints: [‹object›]\n", "    extraConfig: {registerWithTaints: [‹object›], maxPods: 7}\n", "‹odd config›"},
	"odd config":    {"    extraConfig: {maxPods: 7}\n", "    extraConfig: {RegisterWithTaints: [‹object›]}\n", "    extraConfig: {nodeLabels: {a: b}}\n"},
	"object":        {"{key: t§, effect: NoSchedule}", "{key: same, value: v, effect: NoSchedule}", "{key: t§, effect: NoExecute}", "‹odd object›"},
	"odd object":    {"{key: t§, Value: v, effect: NoSchedule}", "{key: t§, operator: Equal, effect: NoSchedule}", "{key: t§, value: true, effect: NoSchedule}", "'t§:NoSchedule'"},
	"more":          {"", "", "", "", "", "", "", "", "", "", "", "", "  labels: {a: b}\n", "  nodeLabels: {a: b}\n", "  nodetaints: {t: NoSchedule}\n"},

	"JSON patch": {"- {op: replace, path: /machine/type, value: ¤}\n- {op: add, path: /machine/install/image, value: installer:v1.12.6}\n" +
		"- {op: add, path: /machine/nodeLabels, value: {same: v§, k§: v}}\n‹operation›‹operation›‹operation›"},
	"operation": {
		"", "- {op: add, path: /machine/nodeLabels, value: {k§: v}}\n", "- {op: add, path: /machine/nodeLabels/example.com~1k§, value: v}\n",
		"- {op: replace, path: /machine/nodeLabels/same, value: v§}\n", "- {op: remove, path: /machine/nodeLabels/same}\n", "- {op: remove, path: /machine/nodeLabels}\n",
		"- {op: add, path: /machine/nodeTaints, value: {t§: 'v:NoSchedule'}}\n", "- {op: add, path: /machine/kubelet/extraArgs, value: {node-labels: k§=v}}\n",
		"- {op: add, path: /machine/kubelet/extraArgs, value: {v: '2'}}\n", "- {op: add, path: /machine/kubelet, value: {extraConfig: {registerWithTaints: [‹object›]}}}\n",
		"- {op: move, from: /machine/nodeLabels/same, path: /machine/nodeLabels/k§}\n", "- {op: copy, from: /machine/nodeLabels, path: /machine/nodeAnnotations}\n",
		"- {op: test, path: /machine/type, value: worker}\n",
	},
}

// talosJudge runs talosctl in a directory that has a generated config for each type of machine.
type talosJudge struct {
	talosctl, dir string
}

func (j talosJudge) run(t *testing.T, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), j.talosctl, args...)
	cmd.Dir, cmd.Env = j.dir, []string{"HOME=" + j.dir}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func newTalosJudge(t *testing.T) talosJudge {
	t.Helper()
	j := talosJudge{lab.Program(t, "talosctl", "", "talosctl"), t.TempDir()}
	for _, role := range []string{"worker", "controlplane"} {
		_, err := j.run(t, "gen", "config", "c", "https://192.0.2.1:6443", "--with-docs=false", "--with-examples=false", "-t", role, "-o", role)
		check.NoError(t, err)
		config, err := os.ReadFile(filepath.Join(j.dir, role))
		check.NoError(t, err)
		// A JSON patch applies only to a config of one document. A patch is judged by itself, so the labels go too.
		first, _, _ := strings.Cut(string(config), "\n---\n")
		writeWithParents(t, filepath.Join(j.dir, role), regexp.MustCompile(`\n +nodeLabels:\n.*`).ReplaceAllString(first, ""))
	}
	return j
}

// talosConfig has the fields that bear on a Node, as talosctl writes them.
type talosConfig struct {
	Machine struct {
		Type    string `json:"type"`
		Install struct {
			Image string `json:"image"`
		} `json:"install"`
		NodeLabels      map[string]json.RawMessage `json:"nodeLabels"`
		NodeAnnotations map[string]json.RawMessage `json:"nodeAnnotations"`
		NodeTaints      map[string]json.RawMessage `json:"nodeTaints"`
		Kubelet         struct {
			ExtraArgs   map[string]json.RawMessage `json:"extraArgs"`
			ExtraConfig map[string]any             `json:"extraConfig"`
		} `json:"kubelet"`
	} `json:"machine"`
}

func (j talosJudge) rule(t *testing.T, role string, v version.Minor, patches ...string) ruling {
	t.Helper()
	patching := []string{"machineconfig", "patch", role, "-o", "patched"}
	for i, patch := range patches {
		name := fmt.Sprint("patch", i)
		writeWithParents(t, filepath.Join(j.dir, name), patch)
		patching = append(patching, "-p", "@"+name)
	}
	for _, command := range [][]string{patching, {"validate", "-m", "metal", "-c", "patched"}} {
		if out, err := j.run(t, command...); err != nil {
			return ruling{refusal: out}
		}
	}
	patched, err := os.ReadFile(filepath.Join(j.dir, "patched"))
	check.NoError(t, err)
	var config talosConfig
	check.NoError(t, yaml.Unmarshal(patched, &config))
	// This is how Talos reads the kubelet's config when it boots.
	err = runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(config.Machine.Kubelet.ExtraConfig, &v1beta1.KubeletConfiguration{}, true)
	if err != nil {
		return ruling{refusal: err.Error()}
	}
	plain, err := yaml.Marshal(config)
	check.NoError(t, err)
	return rulingOn(t, string(plain), v)
}

func TestTalosctlAgrees(t *testing.T) {
	t.Parallel()
	tr, judge, v := newTrial(t, false), newTalosJudge(t), version.MustParse("1.35")
	eachJudgedFile(func(random *rand.Rand) {
		role := generator{random}.pick("worker", "controlplane")
		patch := strings.ReplaceAll(talosGrammar.generate(random, "‹file›", nil), "¤", role)
		tr.comparePrediction(t, "patch.yaml", patch, v, []ruling{judge.rule(t, role, v, patch)})
	})
}

// layeredGrammar makes only patches that Talos can read, so that what is judged is how they add up.
var layeredGrammar = grammar{
	"patch":  {"machine:\n  type: ¤\n‹labels›‹kubelet›", "machine:\n  type: ¤\n‹labels›‹taints›‹kubelet›", "- ‹operation›\n"},
	"labels": {"", "  nodeLabels: {k§: v}\n", "  nodeLabels: {same: v§}\n", "  nodeLabels: {same: {$patch: delete}}\n", "  nodeLabels: {k§: 1.10, same: ''}\n"},
	"taints": {"  nodeTaints: {t§: NoSchedule}\n", "  nodeTaints: {same: 'v§:NoExecute'}\n"},
	"kubelet": {
		"", "", "  kubelet: {extraArgs: {node-labels: k§=v}}\n", "  kubelet: {extraArgs: {register-with-taints: 't§:NoSchedule'}}\n",
		"  kubelet: {extraConfig: {registerWithTaints: [{key: t§, effect: NoSchedule}]}}\n", "  kubelet: {extraConfig: {maxPods: 9}}\n",
	},
	"operation": {
		"{op: add, path: /machine/nodeLabels, value: {k§: v}}", "{op: add, path: /machine/nodeLabels/example.com~1k§, value: v}",
		"{op: add, path: /machine/kubelet/extraArgs, value: {v: '2'}}", "{op: add, path: /machine/kubelet/extraConfig, value: {registerWithTaints: [{key: t§, effect: NoExecute}]}}",
	},
}

// TestTalconfigAgreesWithTalosctl holds the way in which the patches of a talconfig add up to that of talosctl,
// whose code talhelper calls.
func TestTalconfigAgreesWithTalosctl(t *testing.T) {
	t.Parallel()
	tr, judge, v := newTrial(t, false), newTalosJudge(t), version.MustParse("1.35")
	eachJudgedFile(func(random *rand.Rand) {
		role := generator{random}.pick("worker", "controlplane")
		generated := layeredGrammar.generate(random, "‹patch›|‹patch›|‹patch›", nil)
		patches := strings.Split("machine: {install: {image: 'installer:v1.12.6'}, nodeLabels: {same: first}}|"+strings.ReplaceAll(generated, "¤", role), "|")
		list, err := json.Marshal(patches)
		check.NoError(t, err)
		file := fmt.Sprintf("clusterName: c\ntalosVersion: v1.12.6\nendpoint: e\nallowSchedulingOnControlPlanes: true\nnodes: [{hostname: h, nodeLabels: {}, controlPlane: %t}]\npatches: %s\n", role != "worker", list)
		// A patch that deletes what is not there is refused at once, and that is no rule about a Node.
		if r := judge.rule(t, role, v, patches...); !strings.Contains(r.refusal, "lookup failed") {
			tr.comparePrediction(t, "talconfig.yaml", file, v, []ruling{r})
		}
	})
}

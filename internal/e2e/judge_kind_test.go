package e2e

import (
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/version"
)

// In a patch of kindGrammar, "¦" stands for a line break and the patch's indentation.
var kindGrammar = grammar{
	"file": {"kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n‹top›‹nodes›"},
	"top":  {"", "", "", "name: c\n", "kubeadmConfigPatches:\n  - |¦‹patch›\n", "kubeadmConfigPatches:\n  - |¦‹patch›\n  - |¦‹patch›\n", "‹odd top›"},
	"odd top": {
		"name: c\n", "networking: {disableDefaultCNI: true}\n", "labels: {a: b}\n", "nodeLabels: {a: b}\n", "kubeadmConfigPatches: []\n",
		"kubeadmConfigPatches: |\n  kind: InitConfiguration\n", "kubeadmConfigPatches:\n- kind: InitConfiguration\n", "name: a\nname: b\n",
	},
	"nodes": {
		"", "nodes:\n‹control plane›", "nodes:\n‹control plane›", "nodes:\n‹control plane›‹node›", "nodes:\n‹control plane›‹node›", "nodes:\n‹node›‹control plane›‹node›",
		"nodes:\n‹node›‹node›",
	},
	"control plane": {"- role: control-plane\n‹labels›‹patches›‹more›", "- extraMounts: []\n‹labels›‹patches›"},
	"node":          {"- role: worker\n‹labels›‹patches›‹more›", "- role: worker\n‹labels›‹patches›‹more›", "‹control plane›"},
	"labels":        {"", "", "  labels: {k§: v}\n", "  labels:\n    same: v§\n    old: 1\n", "  labels: {k§: true, l§: 1.10, m§: }\n", "‹odd labels›"},
	"odd labels":    {"", "  labels: {}\n", "  labels:\n", "  labels: [a=b]\n", "  labels: a=b\n", "  labels: {a: 1, a: 2}\n", "  labels: {a: [b]}\n", "  labels: {k8s.io/a: b}\n"},
	"more":          {"", "", "", "", "", "", "", "", "", "", "  extraPortMappings: []\n", "‹odd more›"},
	"odd more":      {"  taints: [{key: t, effect: NoSchedule}]\n", "  Labels: {a: b}\n", "  name: n\n", "- role: Worker\n", "  kubeletExtraArgs: {node-labels: a=b}\n"},
	"patches":       {"", "", "  kubeadmConfigPatches:\n  - |¦‹patch›\n", "  kubeadmConfigPatches:\n  - |¦‹patch›\n  - |¦‹patch›¦---¦‹patch›\n"},
	"patch":         {"kind: ‹kind›¦‹api›nodeRegistration:‹registration›", "kind: ‹kind›¦nodeRegistration:‹registration›", "kind: ClusterConfiguration¦clusterName: c"},
	"kind":          {"InitConfiguration", "JoinConfiguration"},
	"api":           {"", "", "apiVersion: kubeadm.k8s.io/v1beta3¦", "apiVersion: kubeadm.k8s.io/v1beta4¦"},
	"registration":  {"‹arguments›", "‹arguments›", "‹arguments›", "‹taints›", "‹arguments›‹taints›", "‹arguments›‹taints›", "‹odd registration›"},
	"arguments": {
		"¦  kubeletExtraArgs:¦    node-labels: ‹list›", "¦  kubeletExtraArgs: {node-labels: '‹list›', v: '2'}", "¦  kubeletExtraArgs:¦    register-with-taints: t§:NoExecute",
		"¦  kubeletExtraArgs:¦    node-labels: ‹list›", "¦  kubeletExtraArgs:¦  - {name: node-labels, value: '‹list›'}",
	},
	"list": {"k§=v", "k§=v,same=p§", "old=2,k§="},
	"taints": {
		"¦  taints: [{key: t§, effect: NoSchedule}]", "¦  taints:¦  - {key: old, value: v, effect: NoSchedule}", "¦  taints: []",
		"¦  taints:¦  - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}¦  - {key: t§, effect: NoExecute}",
	},
	"odd registration": {
		"", " {}", "¦  taints: null", "¦  kubeletExtraArgs:", "¦  kubeletExtraArgs: {node-labels: null}", "¦  kubeletExtraArgs: {}", "¦  kubeletExtraArgs: []",
		"¦  kubeletExtraArgs: {node-labels: ''}", "¦  kubeletExtraArgs: {max-pods: 7}", "¦  kubeletExtraArgs: {node_labels: k§=v}", "¦  taints: [t§:NoSchedule]",
	},
}

// kindJudge is a running kind-judge.
type kindJudge struct {
	requests *json.Encoder
	answers  *json.Decoder
}

func startKindJudge(t *testing.T) kindJudge {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), lab.KindJudge())
	in, err := cmd.StdinPipe()
	check.NoError(t, err)
	out, err := cmd.StdoutPipe()
	check.NoError(t, err)
	check.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // The end of the test has killed it.
	return kindJudge{json.NewEncoder(in), json.NewDecoder(out)}
}

// rule returns a ruling for each node of a config.
func (j kindJudge) rule(t *testing.T, config string, v version.Minor) (rulings []ruling) {
	t.Helper()
	check.NoError(t, j.requests.Encode(map[string]string{"Config": config, "Kubernetes": "v" + v.String() + ".0"}))
	var answer struct {
		Refusal string
		Nodes   []struct {
			ControlPlane bool
			Kubeadm      string
		}
	}
	check.NoError(t, j.answers.Decode(&answer))
	if answer.Refusal != "" {
		const mostNodes = 6
		return slices.Repeat([]ruling{{refusal: answer.Refusal}}, mostNodes)
	}
	initialised := false
	for _, n := range answer.Nodes {
		kind := "JoinConfiguration"
		if n.ControlPlane && !initialised {
			kind, initialised = "InitConfiguration", true
		}
		documents := strings.Split(n.Kubeadm, "---\n")
		i := slices.IndexFunc(documents, func(d string) bool { return strings.Contains(d, "\nkind: "+kind+"\n") })
		rulings = append(rulings, rulingOn(t, documents[i], v))
	}
	if len(rulings) == 1 {
		rulings[0].unmark()
	}
	return rulings
}

// unmark does what kind does with kubectl to the only node of a cluster, from 1.25.
func (r *ruling) unmark() {
	const taint = "taint node-role.kubernetes.io/control-plane:NoSchedule"
	if _, has := r.entries[taint]; !has && r.refusal == "" {
		r.refusal = "kind fails to remove the control plane's taint"
	}
	delete(r.entries, taint)
	delete(r.entries, "label node.kubernetes.io/exclude-from-external-load-balancers")
}

func TestKindAgrees(t *testing.T) {
	tr, judge := newTrial(t, true), startKindJudge(t)
	eachJudgedFile(func(random *rand.Rand) {
		v := version.MustParse(generator{random}.pick("1.30", "1.34", "1.35", "1.36", "1.37"))
		file := strings.ReplaceAll(kindGrammar.generate(random, "‹file›", nil), "¦", "\n    ")
		before := judge.rule(t, file, v)
		tr.comparePrediction(t, "kind.yaml", file, v, before)
		if edited, _, err := kubeadm.Edit([]byte(file), check.Merged(t, judgedSource), v, kubeadm.Options{}); err == nil {
			tr.compareEdit(t, file, string(edited), before, judge.rule(t, string(edited), v))
		}
	})
}

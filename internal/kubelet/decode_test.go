package kubelet_test

import (
	"fmt"
	"testing"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/version"
)

// layered returns an invocation with a config and drop-ins, and gives each its header.
func layered(config string, dropIns ...string) kubeletargs.Invocation {
	const header = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"
	in := kubeletargs.Invocation{Config: []byte(header + config), DropIns: map[string][]byte{}, Env: map[string]string{"KUBELET_CONFIG_DROPIN_DIR_ALPHA": ""}}
	for i, fields := range dropIns {
		in.DropIns[fmt.Sprint(i+1, ".conf")] = []byte(header + fields)
	}
	return in
}

const (
	taintA = "registerWithTaints: [{key: a, value: v, effect: NoSchedule}]\n"
	taintB = "registerWithTaints: [{key: b, effect: NoSchedule}]\n"
)

// No 1.28 kubelet is among those that are recorded, so these follow its source.
func TestDropInsOf128(t *testing.T) {
	v := version.MustParse("1.28")
	for _, tc := range []struct{ config, dropIn, want string }{
		{taintA, "", "a=v:NoSchedule"},
		{taintA, "registerWithTaints: []", "a=v:NoSchedule"},
		{taintA, "registerWithTaints: null", "a=v:NoSchedule"},
		{taintA, taintB, "b=:NoSchedule"},
		{taintA, "R" + taintB[1:], "a=v:NoSchedule"},
		{"", taintA + taintB, "b=:NoSchedule"},
		{"", "registerNode: false", ""},
		{"registerNode: false", "", ""},
	} {
		node, err := kubeletargs.Predict(layered(tc.config, tc.dropIn), v)
		check.NoError(t, err)
		check.Equal(t, syntax.JoinTaints(node.Spec.Taints...), tc.want)
	}
	_, err := kubeletargs.Predict(layered("registerNode: false", "registerNode: false"), v)
	check.Error(t, err, "config:3: the kubelet is told not to register")
}

func TestEmbeddedDropInIgnoresCase(t *testing.T) {
	file, err := document.Read(text.File("f", "R"+taintA[1:]), document.Kubernetes)
	check.NoError(t, err)
	layer := kubelet.EmbeddedDropIn(kubelet.Part{File: file, Node: file.Roots[0]})
	outcome := kubelet.Read(kubelet.Invocation{Layers: []*kubelet.Layer{layer}}).Outcome(kubelet.Target{Minor: version.MustParse("1.29")})
	check.Equal(t, len(outcome.Findings()), 0)
	check.Equal(t, syntax.JoinTaints(outcome.Spec().Taints...), "a=v:NoSchedule")
}

func TestDecodingLosses(t *testing.T) {
	swallowed := layered("")
	swallowed.Args = []string{"--logtostderr", "--register-with-taints=a:NoSchedule", "--node-labels=a=b"}
	for _, tc := range []struct {
		minor string
		in    kubeletargs.Invocation
		want  string
	}{
		{"1.31", layered(taintA, taintB), "taint b=:NoSchedule in drop-in 1.conf:3 is lost: a 1.31 kubelet reads it as taint b=v:NoSchedule"},
		{"1.34", layered(taintA, "R"+taintB[1:]), "in drop-in 1.conf:3 is lost: the registerWithTaints at config:3 replaces the whole list; spell"},
		{"1.34", layered(taintA, "registerWithTaints: null"), "in config:3 is lost: the registerWithTaints at drop-in 1.conf:3 replaces"},
		{"1.31", layered("", "REGISTERWITHTAINTS: [{key: a, effect: NoSchedule}]"), "a field of another spelling clears the list"},
		{"1.25", swallowed, "--logtostderr takes the next word as its value; write =true"},
	} {
		node, err := kubeletargs.Predict(tc.in, version.MustParse(tc.minor))
		check.NoError(t, err)
		check.Contains(t, fmt.Sprint(node.Lost), tc.want)
	}
}

func TestRenderOverFilesThatStopAKubelet(t *testing.T) {
	m, v := check.Merged(t, "taints: new:NoSchedule"), version.MustParse("1.34")
	for says, base := range map[string]kubeletargs.Invocation{
		`1.conf:4: a kubelet will not start with a drop-in that has "maxPods" twice`: layered("", "maxPods: 1\nmaxPods: 2"),
		"1.conf:3: a drop-in cannot override":                                        layered("", "<<: {"+taintA+"}"),
		"config:3: a kubelet will not start with a key that is null":                 layered("~: a"),
		"kind is given twice":              {Config: []byte("---\n" + `{"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": 1, "kind": "KubeletConfiguration"}`)},
		"as JSON, which this is not":       {Config: []byte("{kind: KubeletConfiguration}")},
		"takes the next word as its value": {Args: []string{"--config=unseen", "--enable-load-reader", "--register-with-taints=a:NoSchedule"}},
	} {
		_, err := kubeletargs.Render(base, m, v, kubeletargs.Options{})
		check.Error(t, err, says)
	}

	// A list that is there twice is rewritten anyway.
	r, err := kubeletargs.Render(layered("", taintA+taintB), m, v, kubeletargs.Options{})
	check.NoError(t, err)
	node, err := kubeletargs.Predict(r.Invocation, v)
	check.NoError(t, err)
	check.Equal(t, syntax.JoinTaints(node.Spec.Taints...), "a=v:NoSchedule,b=:NoSchedule,new=:NoSchedule")
}

func TestRenderLeavesNoBareGlobalBooleanLast(t *testing.T) {
	base := layered("")
	base.Args = []string{"--log-cadvisor-usage", "--node-labels=a=b", "--enable-load-reader", "--register-with-taints=a:NoSchedule"}
	r, err := kubeletargs.Render(base, check.Merged(t), version.MustParse("1.25"), kubeletargs.Options{})
	check.NoError(t, err)
	check.Equal(t, r.Args, []string{"--log-cadvisor-usage", "--node-labels=a=b", "--enable-load-reader=true"})
}

func TestBrokenLaterDocument(t *testing.T) {
	in, v := layered(taintA+"---\nregisterWithTaints: [\n"), version.MustParse("1.34")
	node, err := kubeletargs.Predict(in, v)
	check.NoError(t, err)
	check.Contains(t, fmt.Sprint(node.Unresolved), "config:5: a kubelet never reads this far")
	_, err = kubeletargs.Import("base", in)
	check.Error(t, err, "config:5: not YAML")
	_, err = kubeletargs.Render(in, check.Merged(t), v, kubeletargs.Options{KeepRegistered: true})
	check.Error(t, err, "config:5: not YAML")
}

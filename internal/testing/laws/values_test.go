package laws

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubelet/config/v1beta1"
	"sigs.k8s.io/yaml"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/kubeletargs/bottlerocket"
	"github.com/nodemark/nodemark/kubeletargs/k3s"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/kubeletargs/kubeletconfig"
	"github.com/nodemark/nodemark/kubeletargs/nodeadm"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// written is what a call on values, or an edit, comes to as a file that a machine boots from.
type written struct {
	file     []byte
	deferred nodemeta.Spec
	warnings []nodemeta.Warning
	err      error
}

func writtenBy(file []byte, r *kubeletargs.Result, err error) written {
	if err != nil {
		return written{err: err}
	}
	return written{file: file, deferred: r.Deferred, warnings: r.Warnings}
}

// Each of valueCalls draws Go values, and puts the sources into them and into a file of the same content.
var valueCalls = []struct {
	name string
	call func(*testing.T, *scene) (byValues, byFile written)
}{
	{"map", callOnMap}, {"typed config", callOnTypedConfig}, {"kubeadm", callOnKubeadm},
	{"nodeadm", callOnNodeadm}, {"bottlerocket", callOnBottlerocket}, {"k3s", callOnK3s},
}

func (s *scene) flagMap() map[string]string {
	flags := map[string]string{}
	for _, flag := range s.flags(3) {
		name, value, _ := strings.Cut(flag, "=")
		flags[name] = value
	}
	return flags
}

func (s *scene) taints(t *testing.T) []corev1.Taint {
	return check.Taints(t, strings.Join(s.taintItems(), ","))
}

func withDashes(flags []string) (words []string) {
	for _, flag := range flags {
		words = append(words, "--"+flag)
	}
	return words
}

func wordsOf(flags map[string]string) (words []string) {
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		words = append(words, "--"+name+"="+flags[name])
	}
	return words
}

func asYAML[T any](t *testing.T, value T) []byte {
	t.Helper()
	file, err := yaml.Marshal(value)
	check.NoError(t, err)
	return file
}

func kubeletScript(words []string, config []byte) []byte {
	return fmt.Appendf(nil, "#!/bin/sh\ncat >/k <<'EOF'\n%sEOF\nkubelet --config=/k %s\n", config, strings.Join(words, " "))
}

func emptyConfig() *v1beta1.KubeletConfiguration {
	config := &v1beta1.KubeletConfiguration{MaxPods: 7}
	config.APIVersion, config.Kind = v1beta1.SchemeGroupVersion.String(), "KubeletConfiguration"
	return config
}

func callOnMap(t *testing.T, s *scene) (byValues, byFile written) {
	flags, config := s.flagMap(), asYAML(t, emptyConfig())
	rendered, r, err := kubeletargs.RenderMap(flags, s.merged, s.version, s.options)
	byValues = writtenBy(kubeletScript(wordsOf(rendered), config), r, err)
	r, err = kubeletargs.Render(kubeletargs.Invocation{Args: wordsOf(flags)}, s.merged, s.version, s.options)
	if err != nil {
		return byValues, written{err: err}
	}
	return byValues, writtenBy(kubeletScript(r.Args, config), r, nil)
}

func callOnTypedConfig(t *testing.T, s *scene) (byValues, byFile written) {
	config, words := emptyConfig(), withDashes(s.flags(2))
	config.RegisterWithTaints = s.taints(t)
	rendered, args, r, err := kubeletconfig.Render(config, words, s.merged, s.version, s.options)
	byValues = writtenBy(kubeletScript(args, asYAML(t, rendered)), r, err)
	r, err = kubeletargs.Render(kubeletargs.Invocation{Args: words, Config: asYAML(t, config)}, s.merged, s.version, s.options)
	if err != nil {
		return byValues, written{err: err}
	}
	return byValues, writtenBy(kubeletScript(r.Args, r.Config), r, nil)
}

func callOnKubeadm(t *testing.T, s *scene) (byValues, byFile written) {
	asFile := func(args map[string]string, taints []corev1.Taint) []byte {
		registration := asYAML(t, struct {
			Args   map[string]string `json:"kubeletExtraArgs"`
			Taints []corev1.Taint    `json:"taints"`
		}{args, taints})
		return []byte("apiVersion: kubeadm.k8s.io/v1beta3\nkind: JoinConfiguration\n" + under(string(registration), "nodeRegistration"))
	}
	args, taints, o := s.flagMap(), s.taints(t), kubeadm.Options{Options: s.options}
	r, err := kubeadm.Render(kubeadm.NodeRegistration{KubeletExtraArgs: kubeadm.ArgsFromMap(args), Taints: taints}, s.merged, s.version, o)
	byValues.err = err
	if err == nil {
		byValues = written{file: asFile(r.ArgMap(), r.Taints), deferred: r.Deferred, warnings: r.Warnings}
	}
	file, r, err := kubeadm.Edit(asFile(args, taints), s.merged, s.version, o)
	if err != nil {
		return byValues, written{err: err}
	}
	return byValues, written{file: file, deferred: r.Deferred, warnings: r.Warnings}
}

func callOnNodeadm(t *testing.T, s *scene) (byValues, byFile written) {
	type fields = map[string]runtime.RawExtension
	asFile := func(config fields, flags []string) []byte {
		kubelet := asYAML(t, struct {
			Config fields   `json:"config,omitempty"`
			Flags  []string `json:"flags,omitempty"`
		}{config, flags})
		return []byte("apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n" + under(string(kubelet), "spec", "kubelet"))
	}
	config, flags := fields{"maxPods": {Raw: []byte("7")}}, withDashes(s.flags(2))
	if taints := s.taints(t); len(taints) > 0 {
		list, err := json.Marshal(taints)
		check.NoError(t, err)
		config["registerWithTaints"] = runtime.RawExtension{Raw: list}
	}
	newConfig, newFlags, r, err := nodeadm.Render(config, flags, s.merged, s.version, s.options)
	if err == nil {
		check.Equal(t, string(newConfig["maxPods"].Raw), "7")
	}
	return writtenBy(asFile(newConfig, newFlags), r, err), writtenBy(nodeadm.Edit(asFile(config, flags), s.merged, s.version, s.options))
}

func callOnBottlerocket(t *testing.T, s *scene) (byValues, byFile written) {
	type tables struct {
		Labels map[string]string   `toml:"node-labels,inline"`
		Taints map[string][]string `toml:"node-taints,inline"`
	}
	asFile := func(values tables) []byte {
		file, err := toml.Marshal(values)
		check.NoError(t, err)
		return append([]byte("[settings.kubernetes]\nmax-pods = 7\n"), file...)
	}
	base := tables{labelsOf(s.labelItems()...), map[string][]string{}}
	for _, item := range s.taintItems() {
		key, rest, _ := strings.Cut(item, "=")
		base.Taints[key] = append(base.Taints[key], rest)
	}
	labels, taints, r, err := bottlerocket.Render(base.Labels, base.Taints, s.merged, s.version, s.options)
	return writtenBy(asFile(tables{labels, taints}), r, err), writtenBy(bottlerocket.Edit(asFile(base), s.merged, s.version, s.options))
}

func callOnK3s(t *testing.T, s *scene) (byValues, byFile written) {
	asFile := func(l k3s.Lists) []byte {
		lists := map[string][]string{"node-label": l.NodeLabel, "node-taint": l.NodeTaint, "kubelet-arg": l.KubeletArg}
		maps.DeleteFunc(lists, func(_ string, items []string) bool { return len(items) == 0 })
		// This list shows whose file it is.
		lists["node-label"] = append([]string{}, l.NodeLabel...)
		return asYAML(t, lists)
	}
	base := k3s.Lists{NodeLabel: s.labelItems(), NodeTaint: s.taintItems(), KubeletArg: s.flags(2)}
	lists, r, err := k3s.Render(base, s.merged, s.version, s.options)
	return writtenBy(asFile(lists), r, err), writtenBy(k3s.Edit(asFile(base), s.merged, s.version, s.options))
}

// outcome is what a caller can tell of a call.
type outcome struct {
	Verdicts        []boot.Verdict
	Nodes           []entries
	Deferred        nodemeta.Spec
	Faults, Warning []string
}

func (w written) outcome(t *testing.T, s *scene) (o outcome) {
	t.Helper()
	for _, fault := range nodemeta.Errors(w.err) {
		o.Faults = append(o.Faults, string(fault.Code))
	}
	if w.err != nil {
		o.Faults = slices.Compact(slices.Sorted(slices.Values(o.Faults)))
		return o
	}
	for _, warning := range w.warnings {
		o.Warning = append(o.Warning, fmt.Sprint(warning.Code, warning.Key))
	}
	slices.Sort(o.Warning)
	report, err := boot.Predict("config.yaml", w.file, boot.Options{Kubernetes: s.version, AllowLabels: s.options.AllowLabels})
	check.NoError(t, err)
	for _, n := range report.Nodes {
		all := union(n.Spec.Labels)
		for _, taint := range n.Spec.Taints {
			all[taint.Key+":"+string(taint.Effect)] = taint.Value
		}
		o.Verdicts, o.Nodes = append(o.Verdicts, n.Verdict), append(o.Nodes, all)
	}
	o.Deferred = w.deferred
	return o
}

// agrees checks one drawn call, and reports whether it gave a Node with entries.
func agrees(t *testing.T, launcher int, data []byte) bool {
	s := drawScene(t, &dice{data: data})
	s.placeholders = false
	byValues, byFile := valueCalls[launcher].call(t, s)
	got := byValues.outcome(t, s)
	check.Equal(t, got, byFile.outcome(t, s))
	if t.Failed() {
		t.Logf("on %s, with %+v, values give\n%s\n%v\nand the file\n%s\n%v", s.minor, s.options, byValues.file, byValues.err, byFile.file, byFile.err)
	}
	return len(got.Nodes) == 1 && len(got.Nodes[0]) > 0
}

func TestValuesGiveTheNodeOfTheirFile(t *testing.T) {
	for i, launcher := range valueCalls {
		t.Run(launcher.name, func(t *testing.T) {
			mostRounds(t, 150, func(n int) bool { return agrees(t, i, seed(i, n)) })
		})
	}
}

func FuzzValuesGiveTheNodeOfTheirFile(f *testing.F) {
	for i := range valueCalls {
		f.Add(uint8(i), seed(i, -1))
	}
	f.Fuzz(func(t *testing.T, launcher uint8, data []byte) { agrees(t, int(launcher)%len(valueCalls), data) })
}

func TestFaultsOfValuesSayWhichValue(t *testing.T) {
	var (
		none nodemeta.Spec
		v    version.Minor
		o    kubeletargs.Options
	)
	_, _, err := k3s.Render(k3s.Lists{NodeTaint: []string{"a:NoSchedule", "b:Never"}}, none, v, o)
	check.Error(t, err, "base: taints[b].effect")
	_, _, err = k3s.Render(k3s.Lists{KubeletArg: []string{"v=2", "x=\xff"}}, none, v, o)
	check.Error(t, err, "base: kubelet-arg[1] is not UTF-8")
	_, _, _, err = bottlerocket.Render(nil, map[string][]string{"a": {":NoSchedule"}, "b": {":Never"}}, none, v, o)
	check.Error(t, err, "base: taints[b].effect")
	_, _, _, err = nodeadm.Render(nil, []string{"--x=\xff"}, none, v, o)
	check.Error(t, err, "base: flags[0] is not UTF-8")
	for raw, says := range map[string]string{`[{"key": "b"}]`: "base: taints[b].effect", "[": `"registerWithTaints" in the config is not JSON`} {
		_, _, _, err = nodeadm.Render(map[string]runtime.RawExtension{"registerWithTaints": {Raw: []byte(raw)}}, nil, none, v, o)
		check.Error(t, err, says)
	}
}

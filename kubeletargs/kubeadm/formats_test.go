package kubeadm_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

const (
	initHeader    = "apiVersion: kubeadm.k8s.io/v1beta3\nkind: InitConfiguration\n"
	joinHeader    = "apiVersion: kubeadm.k8s.io/v1beta3\nkind: JoinConfiguration\n"
	join4Header   = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: JoinConfiguration\n"
	kindHeader    = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n"
	kubeletConfig = "---\napiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nregisterWithTaints: [{key: c, effect: NoSchedule}]\n"
)

func template(api, registration string) string {
	return fmt.Sprintf("apiVersion: bootstrap.cluster.x-k8s.io/%s\nkind: KubeadmConfigTemplate\nspec:\n  template:\n    spec:\n      joinConfiguration:\n        nodeRegistration: %s\n", api, registration)
}

// edit also checks that a second edit changes nothing.
func edit(t *testing.T, file, source string, v version.Minor, o kubeadm.Options) (string, *kubeadm.Result) {
	t.Helper()
	once, result, err := kubeadm.Edit([]byte(file), check.Merged(t, source), v, o)
	check.NoError(t, err)
	twice, _, err := kubeadm.Edit(once, check.Merged(t, source), v, o)
	check.NoError(t, err)
	check.Equal(t, string(twice), string(once))
	return string(once), result
}

func TestEditFormats(t *testing.T) {
	const source = "labels: pool=gpu\ntaints: gpu:NoSchedule\nstartupTaints: boot:NoExecute\nremove: {labels: old, taints: old}"
	paths, err := filepath.Glob("testdata/formats/*.yaml")
	check.NoError(t, err)
	check.Equal(t, len(paths), 5)
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			before, err := os.ReadFile(path)
			check.NoError(t, err)
			got, _ := edit(t, string(before), source, v134, kubeadm.Options{})
			check.Golden(t, path+".golden", got)
			crlf := strings.NewReplacer("\n", "\r\n")
			windows, _ := edit(t, crlf.Replace(string(before)), source, v134, kubeadm.Options{})
			check.Equal(t, windows, crlf.Replace(got))
		})
	}
}

// summary returns a result as its extra arguments and then its list of taints.
func summary(r *kubeadm.Result) string {
	var words []string
	for _, arg := range r.KubeletExtraArgs {
		words = append(words, "--"+arg.Name+"="+arg.Value)
	}
	if r.Taints != nil {
		var items []string
		for _, taint := range r.Taints {
			items = append(items, taint.ToString())
		}
		words = append(words, "["+strings.Join(items, ",")+"]")
	}
	return strings.Join(words, " ")
}

func TestEditRoutes(t *testing.T) {
	const (
		role       = "node-role.kubernetes.io/control-plane:NoSchedule"
		withConfig = "---\n" + initHeader + kubeletConfig
		shadowed   = kubeletargs.ShadowedInBase
	)
	argument := func(value string) string {
		return "nodeRegistration:\n  kubeletExtraArgs:\n    register-with-taints: " + value + "\n"
	}
	gated := kubeletargs.Options{Defer: true, Gate: check.Taints(t, "gate:NoSchedule")[0], AlwaysGate: true}
	for name, tc := range map[string]struct {
		file, source, want string
		minor              string
		options            kubeadm.Options
		warning            nodemeta.WarningCode
	}{
		"a control plane's argument stays":  {file: initHeader + argument("cni:NoExecute"), source: "labels: a=b", want: "--register-with-taints=cni:NoExecute --node-labels=a=b"},
		"an untidy one is mended":           {file: initHeader + argument("a:NoExecute, b:NoExecute,"), want: "--register-with-taints=a=:NoExecute,b=:NoExecute"},
		"a source changes it in place":      {file: initHeader + argument("cni:NoExecute"), source: "taints: cni=2:NoExecute", want: "--register-with-taints=cni=2:NoExecute"},
		"a source empties it":               {file: initHeader + argument("cni:NoExecute"), source: "remove: {taints: cni}"},
		"startup taints and the gate":       {file: initHeader, source: "taints: t:NoSchedule\nstartupTaints: s:NoSchedule", options: kubeadm.Options{Options: gated}, want: "--register-with-taints=gate=:NoSchedule,s=:NoSchedule [" + role + ",t:NoSchedule]"},
		"a startup taint leaves the list":   {file: initHeader + "nodeRegistration: {taints: [{key: s, effect: NoSchedule}]}", source: "startupTaints: s:NoSchedule", want: "--register-with-taints=s=:NoSchedule []"},
		"a taint in both stays in both":     {file: initHeader + argument("a:NoSchedule") + "  taints: [{key: a, effect: NoSchedule}]", source: "taints: a=2:NoSchedule", want: "--register-with-taints=a=2:NoSchedule [a=2:NoSchedule]"},
		"an ungated init":                   {file: initHeader, options: kubeadm.Options{Options: gated, UngatedInit: true}},
		"a join is gated all the same":      {file: joinHeader, options: kubeadm.Options{Options: gated, UngatedInit: true}, want: "[gate:NoSchedule]"},
		"with no mark-control-plane":        {file: initHeader + "skipPhases: [mark-control-plane]", source: "taints: t:NoSchedule", want: "--register-with-taints=t=:NoSchedule"},
		"a worker's argument moves":         {file: joinHeader + argument("a:NoSchedule"), source: "taints: t:NoSchedule", want: "[a:NoSchedule,t:NoSchedule]"},
		"systemd strips quotes":             {file: joinHeader + argument(`a="":NoSchedule`), want: "[a:NoSchedule]"},
		"a hidden list comes back":          {file: joinHeader + argument("a:NoSchedule") + "  taints: [{key: b, effect: NoSchedule}]", want: "[a:NoSchedule,b:NoSchedule]", warning: shadowed},
		"unless only the Node is kept":      {file: joinHeader + argument("a:NoSchedule") + "  taints: [{key: b, effect: NoSchedule}]", options: kubeadm.Options{Options: kubeletargs.Options{KeepRegistered: true}}, want: "[a:NoSchedule]", warning: shadowed},
		"a cleared list stays cleared":      {file: joinHeader + argument(`""`) + "  taints: [{key: b, effect: NoSchedule}]", want: "--register-with-taints= []"},
		"a placeholder keeps the argument":  {file: joinHeader + argument("pool={{ .p }}:NoSchedule"), source: "taints: t:NoSchedule", want: "--register-with-taints=pool={{ .p }}:NoSchedule,t=:NoSchedule"},
		"one for whole taints":              {file: joinHeader + argument("${TAINTS}"), source: "taints: t:NoSchedule", want: "--register-with-taints=${TAINTS},t=:NoSchedule", warning: kubeletargs.OpaqueTaints},
		"placeholders in the list":          {file: joinHeader + "nodeRegistration:\n  taints:\n  - {key: $KEY, effect: NoSchedule}\n", want: "[$KEY:NoSchedule]"},
		"placeholders among labels":         {file: joinHeader + "nodeRegistration:\n  kubeletExtraArgs:\n    node-labels: zone=${ZONE},a=b\n", source: "labels: c=d", want: "--node-labels=a=b,c=d,zone=${ZONE}"},
		"taints as a source has them":       {file: joinHeader + "nodeRegistration: {taints: {a: 'v:NoSchedule', b: [NoExecute]}}", want: "[a=v:NoSchedule,b:NoExecute]"},
		"a worker gets the config's too":    {file: joinHeader + withConfig, source: "taints: t:NoSchedule", want: "[c:NoSchedule,t:NoSchedule]"},
		"or goes on inheriting them":        {file: joinHeader + withConfig, source: "labels: a=b", want: "--node-labels=a=b"},
		"or loses them on request":          {file: joinHeader + withConfig, source: "remove: {taints: c}", want: "--register-with-taints="},
		"or keeps them cleared":             {file: joinHeader + argument(`""`) + withConfig, source: "taints: t:NoSchedule", want: "--register-with-taints= --register_with_taints=t=:NoSchedule"},
		"a minor that ignores them":         {file: joinHeader + withConfig, minor: "1.22", want: "[c:NoSchedule]", warning: shadowed},
		"a control plane inherits them":     {file: initHeader + kubeletConfig, source: "taints: t:NoSchedule", want: "[" + role + ",t:NoSchedule]"},
		"and keeps them beside an argument": {file: initHeader + kubeletConfig, source: "startupTaints: s:NoSchedule", want: "--register-with-taints=c=:NoSchedule,s=:NoSchedule"},
		"a join ignores the config":         {file: joinHeader + kubeletConfig, source: "taints: t:NoSchedule", want: "[t:NoSchedule]", warning: kubeadm.IgnoredPart},
		"a directory of patches":            {file: joinHeader + "patches: {directory: /etc/patches}", warning: kubeadm.UnseenPatch},
		"repeated arguments of v1beta4": {
			file: join4Header + "nodeRegistration:\n  kubeletExtraArgs:\n  - {name: node-labels, value: a=2}\n  - {name: node-labels, value: a=1}\n  - {name: feature-gates, value: A=true}\n  - {name: feature-gates, value: B=true}\n",
			want: "--node-labels=a=2 --feature-gates=A=true --feature-gates=B=true", warning: shadowed},
		"a field that is given twice": {file: joinHeader + argument("a:NoSchedule") + "  kubeletExtraArgs: {v: '2'}\n", want: "--v=2 [a:NoSchedule]", warning: shadowed},
		"kind's single node":          {file: kindHeader, source: "remove: {taints: " + role + "}"},
		"a patch that kind skips": {
			file:    kindHeader + "kubeadmConfigPatches:\n- |\n  apiVersion: kubeadm.k8s.io/v1beta2\n  kind: InitConfiguration\n  nodeRegistration: {kubeletExtraArgs: {node-labels: a=b}}\n",
			source:  "labels: c=d",
			want:    "--node-labels=c=d",
			warning: kubeadm.IgnoredPart},
		"a list that a patch has cleared": {
			file:   kindHeader + "kubeadmConfigPatches:\n- '{kind: InitConfiguration, nodeRegistration: {taints: [{key: a, effect: NoSchedule}]}}'\n- '{kind: InitConfiguration, nodeRegistration: {taints: []}}'\nnodes: [{}, {role: worker}]\n",
			source: "taints: t:NoSchedule", want: "[t:NoSchedule]"},
		"a template's initConfiguration":  {file: template("v1beta1", "{}") + "      initConfiguration: {nodeRegistration: {kubeletExtraArgs: {node-labels: a=b}}}", warning: kubeadm.IgnoredPart},
		"a KubeadmConfig that inits":      {file: "kind: KubeadmConfig\nspec: {initConfiguration: {}, joinConfiguration: {}}", source: "taints: t:NoSchedule", want: "[" + role + ",t:NoSchedule]"},
		"Cluster API keeps an argument":   {file: template("v1beta2", "{kubeletExtraArgs: [{name: node-labels, value: a=b}]}"), source: "remove: {labels: a}", want: "--node-labels="},
		"taints in a file of the machine": {file: template("v1beta1", "{}") + "      files: [{content: KUBELET_EXTRA_ARGS=--register-with-taints=a:NoSchedule}]", warning: kubeadm.UnseenPatch},
		"a patch that deletes the labels": {
			file: kindHeader + "nodes:\n- labels: {a: b}\n  kubeadmConfigPatches:\n  - |\n    kind: InitConfiguration\n    nodeRegistration:\n      kubeletExtraArgs:\n",
			want: "--node-labels=a=b", warning: shadowed},
		"a map that kind passes over": {
			file:  kindHeader + "kubeadmConfigPatches:\n- |\n  apiVersion: kubeadm.k8s.io/v1beta4\n  kind: InitConfiguration\n  nodeRegistration: {kubeletExtraArgs: {node-labels: a=b}}\n",
			minor: "1.36", want: "--node-labels=a=b", warning: shadowed},
		"a sync-only source":                {file: joinHeader, source: "syncOnly: true\nlabels: a=b", options: kubeadm.Options{Options: kubeletargs.Options{Defer: true, Gate: gated.Gate}}, want: "[gate:NoSchedule]"},
		"Cluster API's two spellings":       {file: template("v1beta2", "{kubeletExtraArgs: [{name: node_labels, value: a=b}, {name: node-labels, value: c=d}]}"), want: "--node-labels=a=b,c=d"},
		"the list wins over what is hidden": {file: initHeader + argument("a:NoSchedule") + "  taints: [{key: c, value: v, effect: NoSchedule}]\n" + kubeletConfig, want: "--register-with-taints=a=:NoSchedule,c=v:NoSchedule [c=v:NoSchedule]", warning: shadowed},
		"a ClusterClass": {
			file:    template("v1beta2", "{}") + "---\nkind: ClusterClass\nspec: {patches: [{definitions: [{jsonPatches: [{path: /spec/template/spec/joinConfiguration/nodeRegistration/taints}, {path: /spec/template/spec/files}]}]}]}",
			warning: kubeadm.UnseenPatch},
	} {
		t.Run(name, func(t *testing.T) {
			v := v134
			if tc.minor != "" {
				v = version.MustParse(tc.minor)
			}
			_, got := edit(t, tc.file, tc.source, v, tc.options)
			check.Equal(t, summary(got), tc.want)
			if tc.warning == "" {
				check.Warnings(t, got.Warnings)
				return
			}
			check.Warnings(t, got.Warnings[:1], tc.warning)
			check.Contains(t, got.Warnings[0].Message, "kubeadm configuration:")
		})
	}
}

func TestEditKeepsTheFormOfAPatch(t *testing.T) {
	for _, tc := range [][2]string{
		{"kind: JoinConfiguration\nnodeRegistration:\n  kubeletExtraArgs:\n    v: '2'\n", "    node-labels: a=b\n"},
		{"kind: JoinConfiguration\nnodeRegistration:\n", "  kubeletExtraArgs:\n    node-labels: a=b\n"},
		{"kind: JoinConfiguration\nnodeRegistration:\n  kubeletExtraArgs:\n    - {name: v, value: '2'}\n", "    - name: node-labels\n      value: a=b\n"},
		{"apiVersion: kubeadm.k8s.io/$API\nkind: JoinConfiguration\nnodeRegistration:\n  kubeletExtraArgs:\n    v: '2'\n", "    node-labels: a=b\n"},
	} {
		got, _ := edit(t, tc[0], "labels: a=b", v134, kubeadm.Options{})
		check.Equal(t, got, tc[0]+tc[1])
	}
}

func TestEditKeepsTimeAdded(t *testing.T) {
	file := initHeader + "nodeRegistration:\n  taints:\n    - {key: a, effect: NoExecute, timeAdded: '2020-01-01T00:00:00Z'}\n"
	got, _ := edit(t, file, "taints: b:NoSchedule", v134, kubeadm.Options{})
	check.Equal(t, got, file+"    - key: b\n      effect: NoSchedule\n")
}

// kubeadm refuses a document that starts with a brace and is not JSON.
func TestEditOfJSONDocuments(t *testing.T) {
	const (
		cluster = `{"kind": "ClusterConfiguration"}` + "\n---\n"
		file    = cluster + `{"apiVersion": "kubeadm.k8s.io/v1beta3", "kind": "JoinConfiguration"}` + "\n"
	)
	got, _ := edit(t, file, "", v134, kubeadm.Options{})
	check.Equal(t, got, file)
	got, _ = edit(t, file, "labels: a=b", v134, kubeadm.Options{})
	check.Equal(t, got, strings.TrimSuffix(file, "}\n")+`, "nodeRegistration": {"kubeletExtraArgs": {"node-labels": "a=b"}}}`+"\n")
}

func TestClusterAPILimits(t *testing.T) {
	var labels, taints []string
	for i := range 101 {
		labels, taints = append(labels, fmt.Sprintf("example.com/label-%02d=%018d", i, i)), append(taints, fmt.Sprintf("t%d:NoSchedule", i))
	}
	source := "labels: " + strings.Join(labels[:28], ",")
	file := template("v1beta2", "{kubeletExtraArgs: [{name: node-labels, value: zzz=base}]}")

	_, _, err := kubeadm.Edit([]byte(file), check.Merged(t, source), v134, kubeadm.Options{})
	check.Error(t, err, ":7: the node-labels argument has 1128 characters", "once that has joined")

	deferring := kubeadm.Options{Options: kubeletargs.Options{Defer: true, Gate: check.Taints(t, "gate:NoSchedule")[0]}}
	_, got := edit(t, file, source, v134, deferring)
	check.Equal(t, summary(got), "--node-labels="+strings.Join(labels[:25], ",")+",zzz=base [gate:NoSchedule]")
	check.Equal(t, got.Deferred, check.Merged(t, "labels: "+strings.Join(labels[25:28], ",")).Spec())

	_, got = edit(t, template("v1beta1", "{}"), source, v134, deferring)
	check.Warnings(t, got.Warnings, kubeadm.LongArgument)

	deferring.ClusterAPI = true
	_, err = kubeadm.Render(registration{KubeletExtraArgs: args("node-labels", strings.Join(labels[:28], ","))}, check.Merged(t), v134, deferring)
	check.Error(t, err, "1119 characters")
	_, _, err = kubeadm.Edit([]byte(template("v1beta1", "{}")), check.Merged(t, "taints: "+strings.Join(taints, ",")), v134, kubeadm.Options{})
	check.Error(t, err, "101 items")
}

func TestEditFaultsHaveTheirLines(t *testing.T) {
	patch := kindHeader + "kubeadmConfigPatches:\n- |\n  kind: InitConfiguration\n"
	for _, tc := range []struct {
		file string
		line int
		says string
	}{
		{joinHeader + "nodeRegistration:\n  kubeletExtraArgs:\n    node-labels: >-\n      a=b,\n      c=!\n", 7, `"!"`},
		{joinHeader + "nodeRegistration:\n  kubeletExtraArgs:\n    node-labels: node-role.kubernetes.io/a\n", 5, "once that has joined"},
		{joinHeader + "nodeRegistration:\n  kubeletExtraArgs:\n    node-lables: a=b\n", 5, "node-labels"},
		{joinHeader + "nodeRegistration:\n  kubeletExtraArgs:\n    --v: '2'\n", 5, "no dashes"},
		{joinHeader + "nodeRegistration:\n  kubeletExtraArgs:\n    v: 2 --node-labels=a=b\n", 5, "a second flag"},
		{joinHeader + "nodeRegistration:\n  taints:\n  - {key: a, effect: NoSchedule}\n  - {key: b, efect: NoSchedule}\n", 6, `no field "efect"`},
		{joinHeader + "nodeRegistration:\n  taints:\n  - {key: a, effect: NoSchedule}\n  - {key: a, effect: NoSchedule}\n", 6, "nodeRegistration.taints[1]"},
		{joinHeader + "nodeRegistration:\n  taints: ${TAINTS}\n", 4, "fill it in"},
		{joinHeader + "nodeRegistration:\n  name: n\n  ${MORE}\n", 5, "line of placeholders"},
		{initHeader + "---\nkind: KubeletConfiguration\nregisterWithTaints:\n- {key: c, effect: Never}\n", 6, "Never"},
		{patch + "  nodeRegistration:\n    kubeletExtraArgs:\n      node-labels: a=!\n", 8, `"!"`},
		{patch + "  a: b: c\n", 6, "not YAML"},
		{kindHeader + "kubeadmConfigPatches:\n- kind: InitConfiguration\n", 4, "not a string"},
		{kindHeader + "kubeadmConfigPatchesJSON6902:\n- patch: '[{op: remove, path: /nodeRegistration/taints}]'\n", 4, "JSON patch"},
		{template("v1beta2", "{kubeletExtraArgs: [{name: v, value: '1'}, {name: v, value: '2'}]}"), 7, "one entry for each name"},
	} {
		out, _, err := kubeadm.Edit([]byte(tc.file), check.Merged(t, pool), v134, kubeadm.Options{})
		check.Error(t, err, tc.says)
		if errs := nodemeta.Errors(err); out != nil || len(errs) != 1 || errs[0].Line != tc.line {
			t.Errorf("got %v, want one fault on line %d of:\n%s", err, tc.line, tc.file)
		}
	}
}

func TestEditLimits(t *testing.T) {
	bad := joinHeader + "nodeRegistration:\n  kubeletExtraArgs:\n    node-labels: " + strings.Repeat("!,", 600) + "\n"
	var file strings.Builder
	for i := range 3 {
		file.WriteString("---\n" + strings.ReplaceAll(bad, "!,", fmt.Sprintf("\n      !%d,", i)))
	}
	_, _, err := kubeadm.Edit([]byte(strings.ReplaceAll(file.String(), "!", "a!")), check.Merged(t), v134, kubeadm.Options{})
	check.Equal(t, len(nodemeta.Errors(err)), 1001)

	many := strings.Repeat("---\nkind: InitConfiguration\n", 600)
	_, _, err = kubeadm.Edit([]byte(many+kubeletConfig+"clusterDNS: ["+strings.Repeat("a,", 2000)+"]"), check.Merged(t), v134, kubeadm.Options{})
	check.Error(t, err, "parts that the Nodes share")

	long := "labels:\n"
	for i := range 100 {
		long += fmt.Sprintf("  %s.example.com/a%d: b\n", strings.Repeat("x.", 100)+"x", i)
	}
	_, _, err = kubeadm.Edit([]byte(many), check.Merged(t, long), v134, kubeadm.Options{})
	check.Error(t, err, "4 MiB")
}

func BenchmarkEdit(b *testing.B) {
	const document = "---\n" + join4Header + "nodeRegistration:\n  kubeletExtraArgs:\n  - name: node-labels\n    value: a=b\n  taints:\n  - {key: a, effect: NoSchedule}\n"
	m := check.Merged(b, pool)
	for _, count := range []int{3, 30, 300, 3000} {
		file := []byte(strings.Repeat(document, count))
		b.Run(fmt.Sprint(count, "-documents"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _, err := kubeadm.Edit(file, m, v134, kubeadm.Options{})
				check.NoError(b, err)
			}
		})
	}
}

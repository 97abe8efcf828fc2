package boot_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

func ExamplePredictTree() {
	repository := fstest.MapFS{
		"pools/gpu.yaml": {Data: []byte(`apiVersion: karpenter.sh/v1
kind: NodePool
spec:
  template:
    spec:
      nodeClassRef: {kind: EC2NodeClass, name: default}
      taints: [{key: gpu, effect: NoSchedule}]
`)},
		"classes/default.yaml": {Data: []byte(`apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: default}
spec:
  amiFamily: Bottlerocket
  userData: |
    [settings.kubernetes.node-labels]
    team = "ml"
`)},
	}
	report, err := boot.PredictTree(boot.Tree{FS: repository}, boot.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, n := range report.Nodes {
		fmt.Println(n.File, n.Verdict, n.Spec.Labels, n.Spec.Taints[0].ToString())
	}
	// Output: pools/gpu.yaml joins map[team:ml] gpu:NoSchedule
}

func TestPredictTree(t *testing.T) {
	const (
		pool  = "apiVersion: karpenter.sh/v1\nkind: NodePool\nspec: {template: {metadata: {labels: {p: q}}, spec: {nodeClassRef: {name: c}}}}\n"
		patch = "machine: {nodeLabels: {a: b}}\n"
	)
	class := func(label string) string {
		return Lines("apiVersion: karpenter.k8s.aws/v1", "kind: EC2NodeClass", "metadata: {name: c}", "spec:", "  amiFamily: Bottlerocket",
			"  userData: settings.kubernetes.node-labels."+label+" = 'v'")
	}
	talconfig := func(file string) string {
		return Lines("clusterName: c", "talosVersion: v1.11.0", "endpoint: e", "nodes: [{hostname: h}]", "patches: ['@"+file+"']")
	}
	const alone = "=v karpenter.sh/unregistered=:NoExecute [note Unresolved@6]"
	for _, tc := range []struct {
		name       string
		files      map[string]string
		paths      []string
		want, skip string
	}{
		{name: "a class in another directory", files: map[string]string{"/a/pool": pool, "/b/class": class("b")}, want: "karpenter@1 joins b=v,p=q"},
		{name: "in UTF-16", files: map[string]string{"/pool": InUTF16(pool), "/class": InUTF16(class("b"))}, want: "karpenter@1 joins b=v,p=q"},
		{name: "with no mention", files: map[string]string{"/pool": pool, "/class": strings.Split(class("b"), "  userData")[0]}, want: "karpenter@1 joins p=q"},
		{
			name: "the nearer of two", files: map[string]string{"/a/pool": pool, "/a/class": class("a"), "/b/class": class("b")},
			want: "karpenter@1 joins a=v,p=q; bottlerocket@6 unknown b" + alone,
		},
		{
			name: "two that are as near", files: map[string]string{"/pool": pool, "/a/class": class("a"), "/b/class": class("b")},
			want: "bottlerocket@6 unknown a" + alone + "; bottlerocket@6 unknown b" + alone + "; karpenter@1 unknown p=q [note Unresolved@3]",
		},
		{name: "one that is skipped", files: map[string]string{"/pool": pool, "/b/class": class("b")}, skip: "b", want: "karpenter@1 unknown p=q [note Unresolved@3]"},
		{name: "named files", files: map[string]string{"/pool": pool, "/class": class("b")}, paths: []string{"pool", "./class", "pool"}, want: "karpenter@1 joins b=v,p=q"},
		{
			name: "the rest of the class's file is reported once", files: map[string]string{"/pool": pool, "/class": class("b") + "---\nargs: --node-labels\n"},
			want: "karpenter@1 joins b=v,p=q; [note Unread@8]",
		},
		{name: "a patch", files: map[string]string{"/a/talconfig": talconfig("../b/patch"), "/b/patch": patch}, want: "talhelper@4 joins a=b"},
		{name: "beside the paths", files: map[string]string{"/a/talconfig": talconfig("../b/patch"), "/b/patch": patch}, paths: []string{"a"}, want: "talhelper@4 joins a=b"},
		{name: "through a link", files: map[string]string{"/talconfig": talconfig("link"), "/link": "-> patch", "/patch": patch}, paths: []string{"talconfig"}, want: "talhelper@4 joins a=b"},
		{
			name: "outside the tree", files: map[string]string{"/talconfig": talconfig("../patch"), "/patch": patch}, paths: []string{"talconfig"},
			want: "talhelper@4 unknown [note Unresolved@5]",
		},
		{name: "a file past the limit", files: map[string]string{"/large": strings.Repeat("a", boot.MaxSize+1)}, want: "[note Unread@1]"},
		{name: "source and history", files: map[string]string{"/a.go": pool, "/.git/pool": pool}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			for _, name := range []string{"", "../top", "/"} {
				if name == "/" && tc.name == "outside the tree" {
					continue
				}
				tree := boot.Tree{FS: RootOf(tc.files), Name: name, Paths: tc.paths, Skip: func(path string, _ bool) bool { return path == tc.skip }}
				report, err := boot.PredictTree(tree, Row{}.Options())
				check.NoError(t, err)
				CheckLaws(t, report)
				Row{Want: tc.want}.Check(t, report)
			}
		})
	}
}

func TestPredictTreeNamesWhatItCannotRead(t *testing.T) {
	files := RootOf(map[string]string{"/large": strings.Repeat("a", boot.MaxSize+1)})
	_, err := boot.PredictTree(boot.Tree{FS: files, Name: "top", Paths: []string{"absent", "large"}}, boot.Options{})
	check.Error(t, err, "top/absent", "check the path", "top/large", "4 MiB")
}

package docs

// These tests hold sentences of the manual that no test beside the code holds.

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/kubeletargs/boot/terraform"
	"github.com/nodemark/nodemark/kubeletargs/bottlerocket"
	"github.com/nodemark/nodemark/kubeletargs/k3s"
	"github.com/nodemark/nodemark/kubeletargs/kubeadm"
	"github.com/nodemark/nodemark/kubeletargs/nodeadm"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
	"github.com/nodemark/nodemark/version"
)

var minor = version.MustParse("1.34")

func TestTheLibraryNeedsNeitherClientGoNorCgo(t *testing.T) {
	const format = "{{if not .Standard}}{{.ImportPath}}{{if .CgoFiles}} uses cgo{{end}}{{end}}"
	packages := output(t, rootDir, "go", "list", "-deps", "-f", format, "./...")
	check.Contains(t, packages, "k8s.io/api/core/v1\n")
	for line := range strings.Lines(packages) {
		if strings.Contains(line, "k8s.io/client-go") || strings.Contains(line, " uses cgo") {
			t.Error(line)
		}
	}
}

// checkRendering checks that render changes a copy of its input, and changes that copy no further.
func checkRendering[Values any](t *testing.T, base Values, render func(Values) (Values, error)) {
	t.Helper()
	before := fmt.Sprint(base)
	once, err := render(base)
	check.NoError(t, err)
	check.Equal(t, fmt.Sprint(base), before)
	if fmt.Sprint(once) == before {
		t.Errorf("%v has not changed", once)
	}
	twice, err := render(once)
	check.NoError(t, err)
	check.Equal(t, fmt.Sprint(twice), fmt.Sprint(once))
}

func TestARenderingLeavesItsInputAndIsFinal(t *testing.T) {
	want, o := check.Merged(t, "labels: a=2\ntaints: t=2:NoSchedule"), kubeletargs.Options{}

	registration := kubeadm.NodeRegistration{KubeletExtraArgs: []kubeadm.Arg{{Name: "node-labels", Value: "a=1"}}, Taints: check.Taints(t, "t=1:NoSchedule")}
	checkRendering(t, registration, func(base kubeadm.NodeRegistration) (kubeadm.NodeRegistration, error) {
		result, err := kubeadm.Render(base, want, minor, kubeadm.Options{})
		check.NoError(t, err)
		return result.NodeRegistration, nil
	})

	checkRendering(t, k3s.Lists{NodeLabel: []string{"a=1"}, NodeTaint: []string{"t=1:NoSchedule"}}, func(base k3s.Lists) (k3s.Lists, error) {
		lists, _, err := k3s.Render(base, want, minor, o)
		return lists, err
	})

	type tables struct {
		labels map[string]string
		taints map[string][]string
	}
	checkRendering(t, tables{map[string]string{"a": "1"}, map[string][]string{"t": {"1:NoSchedule"}}}, func(base tables) (tables, error) {
		labels, taints, _, err := bottlerocket.Render(base.labels, base.taints, want, minor, o)
		return tables{labels, taints}, err
	})

	type kubelet struct {
		config map[string]runtime.RawExtension
		flags  []string
	}
	config := map[string]runtime.RawExtension{"registerWithTaints": {Raw: []byte(`[{"key":"t","value":"1","effect":"NoSchedule"}]`)}}
	checkRendering(t, kubelet{config, []string{"--node-labels=a=1"}}, func(base kubelet) (kubelet, error) {
		config, flags, _, err := nodeadm.Render(base.config, base.flags, want, minor, o)
		return kubelet{config, flags}, err
	})
}

func TestASourceForTheSyncAloneChangesNoByte(t *testing.T) {
	const atBoot = "labels: a=1,b=1\ntaints: t=1:NoSchedule"
	for launcher, file := range map[string]string{
		"kubeadm": "kind: JoinConfiguration\n", "nodeadm": "", "bottlerocket": "", "k3s": "", "eks": "#!/bin/bash\n/etc/eks/bootstrap.sh prod\n",
	} {
		t.Run(launcher, func(t *testing.T) {
			edit := func(syncOnly string) string {
				o := boot.EditOptions{Launcher: launcher, Options: kubeletargs.Options{Defer: true, Gate: check.Taints(t, "gate:NoSchedule")[0]}}
				edited, _, err := boot.Edit([]byte(file), check.Merged(t, atBoot, "syncOnly: true\n"+syncOnly), minor, o)
				check.NoError(t, err)
				return string(edited)
			}
			check.Contains(t, edit(""), "gate")
			check.Equal(t, edit("labels: a=2,c=2\ntaints: u:NoExecute\nremove: {labels: b, taints: t}"), edit(""))
		})
	}
}

func TestAnEditJudgesNoOtherField(t *testing.T) {
	const file = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: JoinConfiguration\ndiscovery: 7\n"
	edited, _, err := kubeadm.Edit([]byte(file), check.Merged(t, "labels: a=1"), minor, kubeadm.Options{})
	check.NoError(t, err)
	check.Contains(t, string(edited), file, "a=1")
}

func TestAPlaceholderForFlagsWarnsIfTheTaintsChange(t *testing.T) {
	base := kubeletargs.Invocation{Args: []string{"${EXTRA_ARGS}"}, Templated: true}
	for want, codes := range map[string][]nodemeta.WarningCode{"labels: a=1": nil, "taints: t:NoSchedule": {kubeletargs.OpaqueFlags}} {
		result, err := kubeletargs.Render(base, check.Merged(t, want), minor, kubeletargs.Options{})
		check.NoError(t, err)
		check.Warnings(t, result.Warnings, codes...)
	}
}

func TestFaultsOfASource(t *testing.T) {
	for source, faults := range map[string]int{
		`labels: {a: "${X}", "{{ .x }}": b}`:            2,
		`taints: ["a=${X}:NoSchedule"]`:                 1,
		`annotations: {a: "${X}", b: "{{ .x }}"}`:       0,
		"labels: {a: b/c, d: e/f}\ntaints: [not closed": 1,
	} {
		t.Run(source, func(t *testing.T) {
			_, err := nodemeta.Decode("a.yaml", []byte(source))
			check.Equal(t, len(nodemeta.Errors(err)), faults)
		})
	}
}

func TestWarningsAboutAFileStopAtTheirLimit(t *testing.T) {
	source := "labels: a=b"
	for i := range 1200 {
		source += fmt.Sprintf(", a%d=b, bare%[1]d", i)
	}
	check.Equal(t, len(check.Merged(t, source).Warnings()), 1000)
}

func TestWhatTheCheckerSaysOfBootFiles(t *testing.T) {
	boottest.CheckRows(t, []boottest.Row{
		{
			Name: "the names of placeholders", File: "kubelet --node-labels=a={{ .X }},b=__X__,c=%X", Vars: map[string]string{"X": "1"},
			Want: "kubelet@1 joins a=1,b=1,c=1",
		},
		{Name: "apiclient", File: "apiclient set kubernetes.node-labels.a=b", Want: "[note Unread@1]"},
	})
}

func TestTheCheckerRunsNoScript(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := boot.Predict("boot.sh", []byte("#!/bin/sh\necho >written\ntouch touched\nkubelet --node-labels=a=$(touch substituted)"), boot.Options{})
	check.NoError(t, err)
	made, err := os.ReadDir(".")
	check.NoError(t, err)
	check.Equal(t, len(made), 0)
}

func TestAFileOfNoKnownKindEndsInANote(t *testing.T) {
	for _, line := range []string{"kubectl taint node n a:Never\n", "kubectl taint node n a:NoSchedule\n"} {
		report, err := boot.Predict("notes.txt", []byte(strings.Repeat(line, 2100)), boot.Options{})
		check.NoError(t, err)
		check.Contains(t, boottest.Messages(report), "more than 1000 findings, or 2000 flags and commands")
	}
}

func TestInARootOnlyTheUnitsOwnVariablesAreEmpty(t *testing.T) {
	for command, want := range map[string]string{
		"/bin/kubelet --node-labels=a=${A}": "systemd@2 joins a=",
		"/bin/start.sh":                     "systemd@2 unknown [note Unresolved@2]",
	} {
		report, err := boot.PredictFS(fstest.MapFS{
			"etc/systemd/system/kubelet.service": {Data: []byte("[Service]\nExecStart=" + command)},
			"bin/start.sh":                       {Data: []byte("#!/bin/sh\nkubelet --node-labels=a=${A}")},
		}, boot.Options{Kubernetes: minor})
		check.NoError(t, err)
		check.Equal(t, boottest.Summary(report), want)
	}
}

func TestWhatTheCheckerSaysOfTerraform(t *testing.T) {
	const pool = `resource "aws_eks_node_group" "a" { labels = { a = var.a } }` + "\n"
	for name, tc := range map[string]struct {
		files map[string]string
		want  string
	}{
		"what JSON declares is unknown": {
			map[string]string{"main.tf": pool, "a.tf.json": `{"variable": {"a": {"default": "b"}}}`},
			"eks@1 unknown [note Unresolved@1]",
		},
		"values go to the directory that declares them": {
			map[string]string{"main.tf": pool + `variable "a" { default = "b" }`, "env/main.tf": `variable "other" {}`, "env/prod.tfvars": `a = "label"`},
			"eks@1 joins a=b; eks@1 joins a=label",
		},
		"a short secret is hidden only where it stands alone": {
			map[string]string{"plan.json": `{"format_version": "1.2", "variables": {"a": {"value": "abc"}},
"configuration": {"root_module": {"variables": {"a": {"sensitive": true}}}}, "resource_changes": [
{"address": "aws_eks_node_group.a", "type": "aws_eks_node_group", "change": {"after": {"labels": {"alone": "abc", "part": "x-abc"}}}}]}`},
			"eks@3 unknown part=x-abc [note Unresolved@3]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			files := fstest.MapFS{}
			for file, content := range tc.files {
				files[file] = &fstest.MapFile{Data: []byte(content)}
			}
			report, err := boot.PredictTree(boot.Tree{FS: files, Language: terraform.Language()}, boot.Options{Kubernetes: minor})
			check.NoError(t, err)
			check.Equal(t, boottest.Summary(report), tc.want)
		})
	}
}

const (
	owner        = "nodes.example.com"
	ownersPrefix = owner + ".node-restriction.kubernetes.io/"
	protected    = "labels: node-role.kubernetes.io/b=,node-role.kubernetes.io/a=1\ntaints: a=2:NoSchedule,a=3:NoExecute"
)

func synced(t *testing.T, node *corev1.Node, want string) *corev1.Node {
	t.Helper()
	node.ResourceVersion = "1"
	plan, err := nodesync.NewPlan(node, check.Merged(t, want), nodesync.Options{Owner: owner})
	check.NoError(t, err)
	return plan.Node()
}

// The labels are worked out here as the page on ownership describes them, so that another program can read them.
func TestTheClaimsAndTheSealAreAsDescribed(t *testing.T) {
	digest := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return strings.ToLower(base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(sum[:]))
	}
	want := map[string]string{"node-role.kubernetes.io/a": "1", "node-role.kubernetes.io/b": ""}
	sealed := "nodemark seal 1\n" + owner + "\n"
	for _, key := range []struct{ line, value string }{
		{"label node-role.kubernetes.io/a:\n", "1"}, {"label node-role.kubernetes.io/b:\n", ""}, {"taint a:NoExecute\n", "3"}, {"taint a:NoSchedule\n", "2"},
	} {
		want[ownersPrefix+"claim-"+digest(key.line)[:20]] = "set." + digest(key.value)[:10]
		sealed += key.line
	}
	want[ownersPrefix+"seal"] = digest(sealed) + ".v2"
	check.Equal(t, synced(t, &corev1.Node{}, protected).Labels, want)
}

func TestDeletingTheSealGivesUpEveryProtectedKey(t *testing.T) {
	node := synced(t, &corev1.Node{}, protected)
	delete(node.Labels, ownersPrefix+"seal")
	after := synced(t, node, "{}")
	check.Equal(t, after.Spec.Taints, node.Spec.Taints)
	check.Equal(t, after.Labels["node-role.kubernetes.io/a"], "1")
	check.Equal(t, nodesync.Claims(after)[owner], nil)
}

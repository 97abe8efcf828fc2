package terraform_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/kubeletargs/boot/terraform"
)

func ExampleLanguage() {
	repository := fstest.MapFS{"main.tf": {Data: []byte(`
variable "team" { default = "ml" }

resource "google_container_node_pool" "gpu" {
  node_config {
    labels = { team = var.team }
  }
}`)}}
	report, err := boot.PredictTree(boot.Tree{FS: repository, Language: terraform.Language()}, boot.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, n := range report.Nodes {
		fmt.Println(n.File, n.Line, n.Verdict, n.Spec.Labels)
	}
	// Output: main.tf 4 joins map[team:ml]
}

type files map[string]string

func (f files) tree(save func(string) string, paths ...string) boot.Tree {
	tree := fstest.MapFS{}
	for name, content := range f {
		// A template's own encoding is that of the script which it gives.
		if strings.Contains(name, ".tf") && !strings.HasSuffix(name, "tpl") || strings.HasSuffix(name, ".json") {
			content = save(content)
		}
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return boot.Tree{FS: tree, Paths: paths, Language: terraform.Language()}
}

func asItIs(s string) string { return s }

// machine returns a resource whose second line starts a kubelet with the flags.
func machine(flags string) string {
	return "resource \"x\" \"y\" {\n  user_data = base64encode(\"#!/bin/sh\\nkubelet --token=" + Secret + " " + flags + "\")\n}\n"
}

var cases = []struct {
	name       string
	files      files
	want       string
	says, read []string
	vars       map[string]string
}{
	{
		name: "a default", files: files{"main.tf": `variable "a" { default = "b" }
` + machine(`--node-labels=a=${var.a}`)},
		want: "kubelet@3 joins a=b",
	},
	{
		name: "no value", files: files{"main.tf": `variable "a" {}
` + machine(`--node-labels=a=${var.a},c=d`)},
		want: "kubelet@3 unknown c=d [note Unresolved@3]", says: []string{"a=${var.a}"},
	},
	{
		name: "a flag", files: files{"main.tf": `variable "a" { type = list(string) }
` + machine(`--node-labels=${join(",", var.a)}`)},
		want: "kubelet@3 joins a=b", vars: map[string]string{"a": `["a=b"]`},
	},
	{
		name: "files of values", files: files{"main.tf": `variable "a" { default = "x" }
` + machine(`--node-labels=a=${var.a}`), "terraform.tfvars": `a = "y"`, "a.auto.tfvars": `a = "z"`},
		want: "kubelet@3 joins a=z",
	},
	{
		name: "a variant", files: files{"main.tf": `variable "a" { default = "x" }
` + machine(`--node-labels=a=${var.a}`), "env/prod.tfvars": `
a = "b!"`, "env/same.tfvars": `other = 1`},
		want: "kubelet@3 joins a=x; kubelet@3 fails [error Invalid@3]", says: []string{"with env/prod.tfvars"},
	},
	{
		name: "values with no root", files: files{"prod.tfvars": `pools = {
  a = { taints = ["t:NoSchedul"] }
}`},
		want: "[note Unread@2, warning Invalid@2]",
	},
	{
		name: "broken values", files: files{"main.tf": `variable "a" { default = "b!" }
` + machine(`--node-labels=a=${var.a}`), "terraform.tfvars": `a = = 1`},
		want: "kubelet@3 unknown [note Unresolved@3]; [note Unread@1]",
	},
	{
		name: "a broken file", files: files{"main.tf": machine(`--node-labels=a=b`), "other.tf": `

locals { s3cr3t`},
		want: "kubelet@2 joins a=b; [note Unread@3]", says: []string{"not valid HCL"},
	},
	{
		name: "an override", files: files{"main.tf": `locals { a = "x" }
` + machine(`--node-labels=a=${local.a}`), "a_override.tf": `locals { a = "y" }`},
		want: "kubelet@3 joins a=y",
	},
	{
		name: "an override that is only constants", files: files{
			"main.tf":     machine(`--node-labels=k8s.io/a=b`),
			"override.tf": "resource \"x\" \"y\" {\n  user_data = \"true\"\n}\n",
		},
		want: "[note Unread@2]",
	},
	{
		name: "an override of such a resource", files: files{
			"main.tf":     "resource \"x\" \"y\" {\n  count = 0\n}\n",
			"override.tf": machine(`--node-labels=a=b`),
		},
		want: "kubelet@2 unknown maybe a=b [note Unresolved@1]",
	},
	{
		name: "an override with a dot in its name", files: files{"main.tf": `locals { a = "x" }
` + machine(`--node-labels=a=${local.a}`), "a.test_override.tf": `locals { a = "y" }`},
		want: "kubelet@3 joins a=y",
	},
	{
		name: "base64 after an escape", files: files{"main.tf": `# taint
resource "x" "y" {
  body = "Content-Type: text/x-shellscript\nMIME-Version: 1.0\nContent-Transfer-Encoding: base64\n\nIyEvYmluL3NoCmt1YmVsZXQgLS1ub2RlLWxhYmVscz1hPWIK"
}`},
		want: "kubelet@3 joins a=b",
	},
	{
		name: "a flag that a loop spells", files: files{"main.tf": `# taint
resource "x" "y" {
  for_each = { labels = "a=b" }
  body     = "kubelet --node-${each.key}=${each.value}"
}`},
		want: "[note Unread@4]",
	},
	{
		name: "a heredoc that starts a resource", files: files{"main.tf": `locals {
  header = <<-EOT
resource "a" "b" {
  EOT
}
` + machine(`--node-labels=a=b`)},
		want: "kubelet@7 joins a=b",
	},
	{
		name: "an indented block after a resource", files: files{"main.tf": `resource "a" "b" {
  }
  locals {
  a = "b"
}
` + machine(`--node-labels=a=${local.a}`)},
		want: "kubelet@7 joins a=b",
	},
	{
		name: "OpenTofu's own file", files: files{"main.tf": machine(`--node-labels=a=x`), "main.tofu": machine(`--node-labels=a=y`)},
		want: "kubelet@2 joins a=y",
	},
	{
		name: "a sensitive variable", files: files{"main.tf": `variable "a" {
  default = "s3cr3t!"
  sensitive = true
}
` + machine(`--node-labels=a=${var.a}`)},
		want: "kubelet@6 unknown [note Unresolved@6]",
	},
	{
		name: "a provider's answer", files: files{"main.tf": machine(`--node-labels=${join(",", [for k, v in merge({ "k8s.io/a" = "b" }, data.x.y.labels) : "${k}=${v}"])}`)},
		want: "kubelet@2 fails [error Invalid@2, note Unresolved@2]",
	},
	{
		name: "a function that we lack", files: files{"main.tf": machine(`--node-labels=a=${md5("x")},c=d`)},
		want: "kubelet@2 unknown c=d [note Unresolved@2]",
	},
	{
		name: "an unknown condition", files: files{"main.tf": machine(`--node-labels=a=b${x.y.gpu ? ",gpu=true" : ""}`)},
		want: "kubelet@2 unknown a=b maybe gpu=true [note Unresolved@2]",
	},
	{
		name: "an unknown list", files: files{"main.tf": machine(`${join(" ", compact(concat(["--node-labels=a=b", ""], x.y.flags)))}`)},
		want: "kubelet@2 unknown a=b [note Unresolved@2]",
	},
	{
		name: "two equal literals", files: files{"main.tf": `locals {
  unused = "t:Never"
  bad = "t:Never"
}
` + machine(`--register-with-taints=${local.bad}`)},
		want: "kubelet@6 fails [error Invalid@3]",
	},
	{
		name: "a place through functions", files: files{"main.tf": `locals {
  l = [
    "A=B",
    "k8s.io/c=d",
  ]
}
` + machine(`--node-labels=${lower(format("%s,%s", local.l...))}`)},
		want: "kubelet@8 fails [error Invalid@4]",
	},
	{
		name: "instances that are the same", files: files{"main.tf": `resource "x" "y" {
  count = 3
  user_data = "kubelet --node-labels=a=b --hostname-override=${z.w[count.index].name}"
}`},
		want: "kubelet@3 joins a=b",
	},
	{
		name: "and that differ", files: files{"main.tf": `resource "x" "y" {
  for_each = toset(["b", "c"])
  user_data = "kubelet --node-labels=a=${each.key}"
}`},
		want: "kubelet@3 joins a=b; kubelet@3 joins a=c",
	},
	{
		name: "no instance", files: files{"main.tf": `resource "x" "y" {
  count = 0
  user_data = "kubelet --node-labels=k8s.io/a=b"
}`},
		want: "kubelet@3 unknown [note Unresolved@1, warning Invalid@3]",
	},
	{
		name: "a mention that reaches nothing", files: files{"main.tf": `locals { a = "--node-labels=a=b" }
variable "b" { description = "as for --node-labels" }
// --node-labels`},
		want: "[note Unread@1]",
	},
	{
		name: "a quoted script that reaches nothing", files: files{"main.tf": `locals { a = "#!/bin/sh\nkubelet --node-labels=a=b" }`},
		want: "[note Unread@1]",
	},
	{
		name: "entries that reach nothing", files: files{"main.tf": "locals {\n  pool = { taints = [\"t:NoSchedul\"], node_labels = var.labels }\n}"},
		want: "[note Unread@2, warning Invalid@2]",
	},
	{
		name: "files and commands",
		files: files{"main.tf": `resource "null_resource" "n" {
  provisioner "file" { destination = "/a" }
  provisioner "remote-exec" { inline = ["kubelet --node-labels=a=b"] }
}`},
		want: "kubelet@3 unknown a=b [note Unresolved@1]",
	},
	{
		name: "snippets", files: files{"main.tf": "data \"ct_config\" \"c\" {\n  content = \"#!/bin/sh\\nkubelet --node-labels=a=b\"\n  snippets = x.y.z\n}"},
		want: "kubelet@2 unknown a=b [note Unresolved@1]",
	},
	{
		name: "a template", files: files{"a/main.tf": `resource "x" "y" { user_data = templatefile("../t/a.tftpl", { a = "b" }) }`, "t/a.tftpl": `#!/bin/sh
kubelet --node-labels=a=${a}`},
		want: "kubelet@1 joins a=b", read: []string{"a/main.tf", "t/a.tftpl"},
	},
	{
		name: "one that is not filled in", files: files{"main.tf": `resource "x" "y" { user_data = file("other") }`, "a.tftpl": `#!/bin/sh
kubelet --node-labels=a=${a}`},
		want: "kubelet@2 unknown [note Unresolved@2]",
	},
	{
		name: "the older data source", files: files{"main.tf": `data "template_file" "t" {
  template = file("a.tpl")
  vars = { a = 1 }
}
resource "x" "y" { user_data = base64gzip(data.template_file.t.rendered) }`, "a.tpl": `#!/bin/sh
kubelet --node-labels=a=${a}`},
		want: "kubelet@5 joins a=1",
	},
	{
		name: "a state", files: files{"main.tf": `resource "x" "y" { user_data = "${file("terraform.tfstate")}${file("../a")}${file("/a")} taint" }`, "terraform.tfstate": `#!/bin/sh
kubelet --node-labels=a=b`},
		want: "",
	},
	{
		name: "a module", files: files{"main.tf": `module "m" {
  source = "./m"
  label = "k8s.io/a=b"
}`, "m/main.tf": `variable "label" { default = "a=b" }
` + machine(`--node-labels=${var.label}`)},
		want: "kubelet@1 fails [error Invalid@3]", says: []string{"main.tf:3: error", "through module.m.x.y at main.tf:1"}, read: []string{"m/main.tf", "main.tf"},
	},
	{
		name: "whose call is a comment", files: files{"main.tf": `# source = "./m"`, "m/main.tf": machine(`--node-labels=a=b`)},
		want: "kubelet@2 joins a=b",
	},
	{
		name: "a module's output", files: files{"main.tf": `module "m" { source = "./m" }
` + machine(`${module.m.flags}`), "m/main.tf": `output "flags" { value = "--node-labels=a=b" }`},
		want: "kubelet@3 joins a=b",
	},
	{
		name: "another module's inputs", files: files{"main.tf": `module "m" {
  source = "example/workers/aws"
  args = "--node-labels=k8s.io/a=b"
  node_taints = ["t:Never"]
}`},
		want: "[note Unread@3, warning Invalid@3, note Unread@4, warning Invalid@4]",
	},
	{
		name: "parts", files: files{"main.tf": `data "cloudinit_config" "c" {
  part { content = "#!/bin/sh\necho A=--node-labels=a=b >/env" }
  part { content = "#!/bin/sh\n. /env\nkubelet $A" }
}`},
		want: "kubelet@3 joins a=b",
	},
	{
		name: "commands", files: files{"main.tf": `resource "null_resource" "n" {
  provisioner "remote-exec" {
    inline = ["A=b", "kubelet --node-labels=a=$A"]
  }
}`},
		want: "kubelet@3 joins a=b",
	},
	{
		name: "a patch of Talos", files: files{"main.tf": `data "talos_machine_configuration" "c" {
  config_patches = [yamlencode({ machine = {
    nodeAnnotations = { a = "s3cr3t" }
    nodeLabels = { b = x.y.z, c = "d" }
  } })]
}`},
		want: "talos@3 unknown c=d [note Unresolved@4]",
	},
	{
		name: "a pool and its class", files: files{"main.tf": `resource "kubernetes_manifest" "p" {
  manifest = {
    apiVersion = "karpenter.sh/v1"
    kind = "NodePool"
    spec = { template = { metadata = { labels = { a = "b" } }, spec = { nodeClassRef = { name = "c" } } } }
  }
}
resource "kubectl_manifest" "c" {
  yaml_body = <<-EOT
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: c}
    spec: {amiFamily: Bottlerocket, userData: "settings.kubernetes.node-labels.c = 'd'"}
  EOT
}`},
		want: "karpenter@3 joins a=b,c=d",
	},
	{
		name: "values that change only a pool's class", files: files{"main.tf": `variable "c" { default = "d" }
resource "kubectl_manifest" "p" {
  yaml_body = "{apiVersion: karpenter.sh/v1, kind: NodePool, spec: {template: {spec: {nodeClassRef: {name: c}}}}}"
}
resource "kubectl_manifest" "c" {
  yaml_body = <<-EOT
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    metadata: {name: c}
    spec: {amiFamily: Bottlerocket, userData: "settings.kubernetes.node-labels.c = '${var.c}'"}
  EOT
}`, "other.tfvars": `c = "e"`},
		want: "karpenter@3 joins c=d; karpenter@3 joins c=e",
	},
	{
		name: "a script whose comment ends at an escape", files: files{"main.tf": `resource "x" "y" { user_data = "#!/bin/sh\n # boot\nkubelet --node-labels=a=b" }`},
		want: "kubelet@1 joins a=b",
	},
	{
		name: "a group of EKS", files: files{"main.tf": `resource "aws_eks_node_group" "g" {
  labels = { a = true }
  taint {
    key = "t"
    effect = "NO_EXECUTE"
  }
}`},
		want: "eks@1 joins a=true t=:NoExecute",
	},
	{
		name: "with Kubernetes' spelling", files: files{"main.tf": `resource "aws_eks_node_group" "g" {
  taint {
    key = "t"
    effect = "NoExecute"
  }
}`},
		want: "eks@1 fails [error Invalid@4]",
	},
	{
		name: "with a launch template", files: files{"main.tf": `resource "aws_eks_node_group" "g" {
  labels = { a = "b" }
  launch_template { id = x.y.id }
}`},
		want: "eks@1 unknown maybe a=b [note Unresolved@3]",
	},
	{
		name: "a block that may be there", files: files{"main.tf": `resource "aws_eks_node_group" "g" {
  dynamic "taint" {
    for_each = x.y.gpu ? [1] : []
    content {
      key = "t"
      effect = "NO_EXECUTE"
    }
  }
}`},
		want: "eks@1 unknown maybe t=:NoExecute [note Unresolved@5]",
	},
	{
		name: "EKS's module", files: files{"main.tf": `module "eks" {
  source = "terraform-aws-modules/eks/aws"
  eks_managed_node_group_defaults = { labels = { a = "b" } }
  eks_managed_node_groups = {
    one = { taints = { x = { key = "t", effect = "NO_SCHEDULE" } } }
    two = { labels = { c = "d" } }
    off = { create = false }
  }
}`},
		want: "eks@5 joins a=b t=:NoSchedule; eks@6 joins c=d",
	},
	{
		name: "its flags", files: files{"main.tf": `module "eks" {
  source = "terraform-aws-modules/eks/aws"
  self_managed_node_groups = {
    one = { bootstrap_extra_args = "--kubelet-extra-args '--node-labels=a=b'" }
    two = { labels = { a = "b" } }
  }
  eks_managed_node_groups = { three = { bootstrap_extra_args = "--kubelet-extra-args --node-labels=a=b" } }
}`},
		want: "eks@4 joins a=b; eks@5 joins [error Lost@5]; eks@7 joins [warning Lost@7]",
	},
	{
		name: "its Bottlerocket", files: files{"main.tf": `module "eks" {
  source = "terraform-aws-modules/eks/aws"
  self_managed_node_groups = { one = { bootstrap_extra_args = "max-pods = 9\n[settings.kubernetes.node-labels]\na = 'b'" } }
}`},
		want: "eks@3 joins a=b",
	},
	{
		name: "its groups unknown", files: files{"main.tf": `module "eks" {
  source = "terraform-aws-modules/eks/aws"
  eks_managed_node_groups = x.y.z
}`},
		want: "eks@3 unknown [note Unresolved@3]",
	},
	{
		name: "its own image", files: files{"main.tf": `module "eks" {
  source = "terraform-aws-modules/eks/aws"
  eks_managed_node_groups = { one = { ami_id = x.y.id, labels = { a = "b" } } }
}`},
		want: "eks@3 unknown maybe a=b [note Unresolved@3]",
	},
	{
		name: "GKE", files: files{"main.tf": `resource "google_container_cluster" "c" {
  node_pool {
    node_config { labels = { "node-role.kubernetes.io/a" = "" } }
  }
}
resource "google_container_node_pool" "p" {
  node_config { labels = { a = "b" } }
}`},
		want: "gke@3 fails [error Invalid@3]; gke@6 joins a=b",
	},
	{
		name: "GKE's module", files: files{"main.tf": `module "gke" {
  source = "terraform-google-modules/kubernetes-engine/google//modules/private-cluster"
  node_pools = [{ name = "one" }]
  node_pools_labels = { all = { a = "b" }, one = { a = "c" }, ono = { d = "e" } }
  node_pools_taints = { all = [{ key = "t", value = true, effect = "NO_SCHEDULE" }] }
}`},
		want: "gke@3 joins a=c t=true:NoSchedule [warning Lost@4]",
	},
	{
		name: "AKS", files: files{"main.tf": `resource "azurerm_kubernetes_cluster" "c" {
  default_node_pool { node_labels = { a = "b" } }
}
resource "azurerm_kubernetes_cluster_node_pool" "p" {
  node_taints = ["t=v:NoSchedul"]
}`},
		want: "aks@2 joins a=b; aks@4 fails [error Invalid@5]",
	},
	{
		name: "AKS's module", files: files{"main.tf": `module "aks" {
  source = "Azure/aks/azurerm"
  agents_labels = { a = "b" }
  node_pools = { one = { node_taints = ["t:NoSchedule"], labels = { c = "d" } } }
}`},
		want: "aks@1 joins a=b; aks@4 joins t=:NoSchedule [error Lost@4]",
	},
	{
		name: "a plan", files: files{"plan.json": `{"format_version": "1.2", "variables": {"token": {"value": "s3cr3t"}},
"configuration": {"root_module": {"variables": {"token": {"sensitive": true}}}},
"resource_changes": [{"address": "aws_eks_node_group.g[\"s3cr3t\"]", "type": "aws_eks_node_group", "change": {
  "after": {"labels": {"a": "b", "c": "x-s3cr3t"}, "launch_template": [], "taint": []},
  "after_unknown": {"labels": {"e": true}}}},
{"address": "x.gone", "type": "x", "change": {"before": {"user_data": "kubelet --node-labels=a=b"}, "after": null}}]}`},
		want: "eks@3 unknown a=b [note Unresolved@4, note Unresolved@5]",
	},
	{
		name: "a broken plan", files: files{"plan.json": `{"format_version": "1.2", "resource_changes": [{"aws_eks_node_group"`},
		want: "[note Unread@1]",
	},
}

func TestRoots(t *testing.T) {
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			row := Row{Want: tc.want, Says: tc.says, Vars: tc.vars}
			for _, save := range []func(string) string{asItIs, strings.NewReplacer("\n", "\r\n").Replace, func(s string) string { return "\ufeff" + s }} {
				report, err := boot.PredictTree(tc.files.tree(save), row.Options())
				check.NoError(t, err)
				row.Check(t, report)
				CheckLaws(t, report)
				if tc.read != nil {
					check.Equal(t, report.Read, tc.read)
				}
				if strings.Contains(fmt.Sprint(report), Secret) || t.Failed() {
					t.Fatalf("as %q: %v", save("a\n"), report)
				}
			}
		})
	}
}

// TestDirectories holds the report on each directory of testdata to the file beside it that ends in .out.
func TestDirectories(t *testing.T) {
	roots, err := filepath.Glob("testdata/*/main.tf")
	check.NoError(t, err)
	check.Equal(t, len(roots) > 0, true)
	for _, main := range roots {
		dir := filepath.Dir(main)
		report, err := boot.PredictTree(boot.Tree{FS: os.DirFS(dir), Language: terraform.Language()}, Row{}.Options())
		check.NoError(t, err)
		check.Golden(t, dir+".out", Summary(report)+"\n"+Messages(report))
	}
}

// A directory that is evaluated would give a note for its broken file.
func TestOnlyWhatMayMentionIsEvaluated(t *testing.T) {
	report, err := boot.PredictTree(files{"network/main.tf": "broken {", "nodes/main.tf": machine("--node-labels=a=b")}.tree(asItIs), Row{}.Options())
	check.NoError(t, err)
	check.Equal(t, Summary(report), "kubelet@2 joins a=b")
}

func TestASearchFindsAFlagThatALoopSpells(t *testing.T) {
	for _, flags := range []string{
		`%{ for k, v in { labels = "a=b" } } --node-${k}=${v} %{ endfor }`,
		`${join(" ", formatlist("--node-%s=a=b", ["labels"]))}`,
	} {
		report, err := boot.PredictTree(files{"main.tf": machine(flags)}.tree(asItIs), Row{}.Options())
		check.NoError(t, err)
		check.Equal(t, Summary(report), "kubelet@2 joins a=b")
	}
}

func TestManyMarksOfComments(t *testing.T) {
	for before, want := range map[string]string{
		strings.Repeat("/*\n", 10_000): "[note Unread@1]",
		"locals { arns = [" + strings.Repeat(`"arn:aws:s3:::b/*", `, 3000) + "] } # /*\n": "kubelet@3 joins a=b",
	} {
		report, err := boot.PredictTree(files{"main.tf": before + machine("--node-labels=a=b")}.tree(asItIs), Row{}.Options())
		check.NoError(t, err)
		check.Equal(t, Summary(report), want)
	}
}

func TestLimits(t *testing.T) {
	chain := func(first, next string) string {
		locals := "locals {\n  a0 = " + first + "\n"
		for i := range 70 {
			locals += fmt.Sprintf("  a%d = %s\n", i+1, strings.ReplaceAll(next, "@", fmt.Sprint("local.a", i)))
		}
		return locals + "}\noutput \"o\" { value = local.a70 }\n"
	}
	value := func(x string) string { return "output \"o\" { value = " + x + " }\n" }
	for name, tc := range map[string]struct{ root, says string }{
		"a module that calls itself": {`module "m" { source = "./" }`, "calls itself"},
		"a range":                    {value("range(1000000000)"), "1024"},
		"a count":                    {`resource "a" "b" { count = 1000000000 }`, "units"},
		"nesting":                    {value(strings.Repeat("(", 2000) + "1" + strings.Repeat(")", 2000)), "levels"},
		"signs":                      {value(strings.Repeat("!", 20_000) + "true"), "operators"},
		"a long heredoc":             {"locals {\na = <<E\n" + strings.Repeat("a\n", 100_000) + "E\n}", "15,000 lines"},
		"a value that nests":         {chain("1", "[@]"), "64 levels"},
		"a string that doubles":      {chain(`"`+strings.Repeat("a", 1000)+`"`, `"${@}${@}"`), "units"},
		"a number that squares":      {chain("10", "@ * @"), "digits"},
		"a wide format":              {value(`format("%999999999s", "a")`), "units"},
		"a deep indent":              {value(`indent(999999999, "` + strings.Repeat(`\n`, 99) + `")`), "units"},
		"a product":                  {value("setproduct(range(999), range(999), range(999))"), "units"},
		"too large":                  {strings.Repeat("#", boot.MaxSize), "4 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			tree := files{"main.tf": tc.root + "\n" + machine("--node-labels=a=b"), "other/main.tf": machine("--node-labels=c=d")}
			_, err := boot.PredictTree(tree.tree(asItIs, "main.tf"), boot.Options{})
			check.Error(t, err, "main.tf", "limit of", tc.says)

			// A search goes on.
			report, err := boot.PredictTree(tree.tree(asItIs), boot.Options{})
			check.NoError(t, err)
			check.Equal(t, len(report.Nodes), 1)
			check.Equal(t, len(report.Findings), 1)
			check.Contains(t, Messages(report), "limit of", tc.says)
		})
	}
}

// FuzzRoot checks that any root gives a refusal, or a report that obeys the laws.
func FuzzRoot(f *testing.F) {
	for _, tc := range cases {
		f.Add(tc.files["main.tf"]+tc.files["plan.json"], tc.files["terraform.tfvars"], tc.files["m/main.tf"])
	}
	f.Fuzz(func(t *testing.T, root, values, module string) {
		tree := files{"main.tf": root, "plan.json": root, "terraform.tfvars": values, "m/main.tf": module}
		if report, err := boot.PredictTree(tree.tree(asItIs), boot.Options{}); err == nil {
			CheckLaws(t, report)
		}
	})
}

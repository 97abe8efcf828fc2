package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/kubeletargs/boot/terraform"
)

// The variables whose names start with "u" have a value only for OpenTofu. The productions are by type, and
// some have a part of another type, so that conversions and failures are compared too.
var tofuGrammar = grammar{
	"any": {"‹string›", "‹string›", "‹list›", "‹map›", "‹number›", "‹bool›", "‹mixed›"},
	"s":   {`"a"`, `"b,c"`, `" Pool§ "`, `""`, `"7"`, `"é"`, "var.s", "var.loaded", "var.us", "local.s", "path.module", "‹string›", "‹string›"},
	"string": {
		"‹s›", `"x-${‹s›}-${‹n›}"`, `"%{ if ‹b› }y${‹s›}%{ else }n%{ endif }"`, `"%{ for i, x in ‹l› ~} ${i}=${x},%{ endfor }"`, `"$${a} %%{b}"`,
		"(‹b› ? ‹s› : ‹s›)", "(‹b› ? ‹n› : ‹s›)", `join(",", ‹l›)`, `format("%s=%v", ‹s›, ‹n›)`, `format("%-5s|%03d|%q", ‹s›, ‹n›, ‹s›)`, "upper(‹s›)", "lower(‹s›)",
		"trimspace(‹s›)", `replace(‹s›, "a", ‹s›)`, `replace(‹s›, "/[a-c]/", "_")`, "substr(‹s›, 0, ‹n›)", `indent(2, "a\n${‹s›}")`, `chomp("${‹s›}\n")`,
		"coalesce(‹s›, ‹s›)", "coalesce(null, ‹n›, ‹s›)", "lookup(‹m›, ‹s›, ‹s›)", "lookup(‹m›, ‹s›, ‹n›)", "element(‹l›, ‹n›)", "‹l›[‹n›]", "‹m›[‹s›]", "‹m›.a", "tostring(‹any›)",
		"try(‹m›.b, ‹l›[2], ‹s›)", "jsonencode(‹any›)", "yamlencode(‹any›)", "base64encode(‹s›)", "base64decode(base64encode(‹s›))", "md5(‹s›)", "one(‹l›)",
		`templatefile("${path.module}/t.tftpl", { s = ‹s›, l = ‹l› })`, `file("t.tftpl")`, `trimprefix(‹s›, "a")`, `basename("a/${‹s›}")`, "nonsensitive(sensitive(‹s›))",
		"module.one.text", `module.many["a"].text`, "module.counted[‹n›].text", "var.o.name", "var.o.tier", "module.one.where",
	},
	"n": {"0", "1", "2", "var.n", "var.un", "‹number›"},
	"number": {
		"‹n›", "(‹n› + ‹n›)", "(‹n› * ‹n› - 1)", "(‹n› % 2)", "(‹n› / 4)", "-‹n›", "length(‹l›)", "length(‹m›)", "length(‹s›)", "max(‹n›, ‹n›)", "tonumber(‹s›)", "(‹b› ? ‹n› : ‹n›)",
		"length(module.many)", "min([‹n›, ‹n›]...)",
	},
	"b": {"true", "false", "var.ub", "var.b", "‹bool›", "‹bool›"},
	"bool": {
		"(‹s› == ‹s›)", `(‹s› != "")`, "(‹n› < ‹n›)", "(‹b› && ‹b›)", "(‹b› || ‹b›)", "!‹b›", "contains(‹l›, ‹s›)", "can(‹any›)", "(‹any› == null)", "(‹l› == ‹l›)",
		"startswith(‹s›, ‹s›)", "alltrue([‹b›, ‹b›])", "anytrue([‹b›, null])", "(var.z != null && var.z.a == 1)", `fileexists("t.tftpl")`, "tobool(‹s›)",
	},
	"l": {"[]", `["a", "b"]`, "[‹s›, ‹s›]", "var.l", "var.ul", "var.set", "‹list›", "‹list›"},
	"list": {
		"[‹s›, ‹n›]", "concat(‹l›, ‹l›)", "compact(‹l›)", "distinct(‹l›)", "sort(‹l›)", "reverse(‹l›)", "flatten([‹l›, [‹l›], ‹s›])", `split(",", ‹s›)`, "keys(‹m›)", "values(‹m›)",
		"toset(‹l›)", "tolist(‹l›)", `[for x in ‹l› : "${x}!"]`, `[for k, v in ‹m› : "${k}=${v}" if ‹b›]`, `[for i, x in ‹l› : i if x != "a"]`, "(‹b› ? ‹l› : ‹l›)",
		`formatlist("%s:%s", ‹l›, ‹s›)`, "slice(‹l›, 0, ‹n›)", "range(‹n›)", "coalescelist(‹l›, ‹l›)", "‹m›[*].a", "[‹m›, ‹m›][*].a", "var.z[*]", "setunion(‹l›, ‹l›)",
		"module.counted[*].text", "module.one.items", "var.o.tags", "concat([‹l›, ‹l›]...)",
	},
	"m": {"{}", `{ a = "1", b = "2" }`, "{ a = ‹s›, (‹s›) = ‹s› }", "var.m", "var.um", "‹map›", "‹map›"},
	"map": {
		"{ a = ‹n›, \"k/§\" = ‹s› }", "merge(‹m›, ‹m›)", "merge(‹m›, null, { c = ‹s› })", "tomap(‹m›)", `{ for k, v in ‹m› : "${k}x" => v if ‹b› }`, "{ for x in ‹l› : x => ‹s› }",
		"zipmap(‹l›, ‹l›)", "(‹b› ? ‹m› : ‹m›)", "merge([‹m›, ‹m›]...)", "jsondecode(jsonencode(‹m›))", `yamldecode("a: 1\nb: yes")`, "module.one.typed",
	},
	"mixed": {"{ for x in ‹l› : x => ‹n›... }", "var.o", "module.one", "module.many", "setproduct(‹l›, ‹l›)", "[‹any›, null]", "(‹b› ? { a = ‹l› } : null)", "var.any"},
}

const (
	tofuVariables = `
variable "s" { default = "dflt" }
variable "loaded" { default = "no" }
variable "n" {
  type    = number
  default = "3"
}
variable "b" { default = true }
variable "z" { default = null }
variable "l" {
  type    = list(string)
  default = ["z", 1, "z"]
}
variable "set" {
  type    = set(string)
  default = ["q", "a", "q"]
}
variable "m" {
  type    = map(string)
  default = { a = true }
}
variable "any" {
  type    = map(any)
  default = { a = 1, b = "x" }
}
variable "o" { type = object({ name = string, tier = optional(string, "low"), tags = optional(list(string), []) }) }
variable "us" { type = string }
variable "un" { type = number }
variable "ub" { type = bool }
variable "ul" { type = list(string) }
variable "um" { type = map(string) }
locals { s = "l-${var.s}-${var.us}" }
module "many" {
  source   = "./child"
  for_each = toset(["a", "b"])
  s        = each.key
}
module "counted" {
  source = "./child"
  count  = var.n
  s      = count.index
  l      = null
}
`
	tofuChild = `
variable "s" { type = string }
variable "l" {
  type     = list(string)
  default  = ["d"]
  nullable = false
}
variable "m" {
  type    = object({ a = optional(string, "none") })
  default = {}
}
output "text" { value = "c-${var.s}" }
output "items" { value = var.l }
output "typed" { value = var.m }
output "where" { value = path.module }
`
)

// tofuJudge runs OpenTofu in a directory. With no provider and only local modules, it asks no network.
type tofuJudge struct{ tofu, dir string }

func newTofuJudge(t testing.TB, files map[string]string) tofuJudge {
	t.Helper()
	j := tofuJudge{lab.Program(t, "opentofu", "", "tofu"), t.TempDir()}
	for name, content := range files {
		check.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(j.dir, name)), 0o755))
		check.NoError(t, os.WriteFile(filepath.Join(j.dir, name), []byte(content), 0o600))
	}
	j.run(t, j.tofu, "init")
	return j
}

func (j tofuJudge) run(t testing.TB, program string, args ...string) []byte {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = j.dir, []string{"HOME=" + j.dir, "TF_CLI_ARGS=-no-color", "TF_INPUT=0", "CHECKPOINT_DISABLE=1"}, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%.3000s", program, args, err, &stderr)
	}
	return out
}

// TestOpenTofuAgrees gives generated modules to OpenTofu and to our evaluator. All that we call known must be what it gives.
func TestOpenTofuAgrees(t *testing.T) {
	t.Parallel()
	const perModule = 100
	ours := filepath.Join(t.TempDir(), "outputs")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", ours, "./kubeletargs/boot/terraform/internal/eval/testdata/outputs")
	build.Dir = "../.."
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var compared, whole, failed, wrong int
	for module := range uint64(max(1, *judgeFiles/10)) {
		random := rand.New(rand.NewPCG(*bootSeed, module))
		expressions := map[string]string{}
		root := tofuVariables + "module \"one\" {\n  source = \"./child\"\n  s = local.s\n  l = [var.us, 1]\n  m = { a = null, b = 1 }\n}\n"
		for len(expressions) < perModule {
			if x := tofuGrammar.generateSmall(random, "‹any›"); x != "" {
				name := fmt.Sprint("o", len(expressions))
				expressions[name], root = x, root+fmt.Sprintf("output %q { value = [try(%s, \"fails\")] }\n", name, x)
			}
		}
		j := newTofuJudge(t, map[string]string{
			"main.tf": root, "child/main.tf": tofuChild, "t.tftpl": "s=${s}\n%{ for x in l ~}\n- ${x}\n%{ endfor ~}\n",
			"terraform.tfvars": "loaded = \"first\"\no = { name = 1 }\n", "a.auto.tfvars.json": `{"loaded": "${last}"}`,
		})
		var got map[string]any
		check.NoError(t, json.Unmarshal(j.run(t, ours), &got))
		g := generator{random}
		j.run(t, j.tofu, "apply", "-auto-approve", "-var=us="+g.pick("a", "", "u,v", "1"), "-var=un="+g.pick("0", "1", "5"), "-var=ub="+g.pick("true", "false"),
			"-var=ul="+g.pick("[]", `["a"]`, `["u", "", "a"]`), "-var=um="+g.pick("{}", `{a = "u"}`, `{b = "u", u = "v"}`))
		var want map[string]struct{ Value any }
		check.NoError(t, json.Unmarshal(j.run(t, j.tofu, "output", "-json"), &want))
		for name, x := range expressions {
			compared++
			shown := fmt.Sprint(got[name])
			if !strings.Contains(shown, "?") && !placeholder.HasToken(shown) {
				whole++
			}
			if shown == "[fails]" {
				failed++
			}
			if !agrees(got[name], want[name].Value) {
				wrong++
				t.Errorf("%s\nis %#v, and not %s", x, want[name].Value, placeholder.Redact(fmt.Sprintf("%#v", got[name])))
			}
		}
	}
	t.Logf("%d of %d values are contradicted; %d are wholly known, of which %d are failures", wrong, compared, whole, failed)
	if whole-failed < compared/3 {
		t.Error("too few values are known")
	}
}

// generateSmall is generate for a grammar whose productions may not end. It gives up with "".
func (g grammar) generateSmall(random *rand.Rand, start string) string {
	for steps := 0; steps < 25; steps++ {
		at := reference.FindStringIndex(start)
		if at == nil {
			return start
		}
		choices := g[strings.Trim(start[at[0]:at[1]], "‹›")]
		start = start[:at[0]] + strings.ReplaceAll(choices[random.IntN(len(choices))], "§", fmt.Sprint(steps)) + start[at[1]:]
	}
	return ""
}

// agrees reports whether all that is known of our value is so in OpenTofu's. An open list or map must have what it
// shows. Of a string with holes, nothing is known.
func agrees(ours, theirs any) bool {
	isOpen := func(v any) bool {
		s, ok := v.(string)
		return ok && placeholder.HasToken(s)
	}
	switch ours := ours.(type) {
	case string:
		return ours == "?" || isOpen(ours) || ours == theirs
	case []any:
		items, ok := theirs.([]any)
		if !slices.Contains(ours, any(placeholder.Numbered("${…}", 0))) {
			return ok && slices.EqualFunc(ours, items, agrees)
		}
		return ok && !slices.ContainsFunc(ours, func(item any) bool {
			return item != "?" && !isOpen(item) && !slices.ContainsFunc(items, func(other any) bool { return agrees(item, other) })
		})
	case map[string]any:
		fields, ok := theirs.(map[string]any)
		hasOpenKey := slices.ContainsFunc(slices.Collect(maps.Keys(ours)), placeholder.HasToken)
		for name, field := range ours {
			other, has := fields[name]
			// A key that is not known may give any other a new value.
			ok = ok && (isOpen(name) || has && (hasOpenKey || agrees(field, other)))
		}
		return ok && (hasOpenKey || len(ours) == len(fields))
	}
	return ours == theirs
}

// TestRealPlan reads a plan of OpenTofu's own making, whose one resource needs no provider.
func TestRealPlan(t *testing.T) {
	t.Parallel()
	j := newTofuJudge(t, map[string]string{"main.tf": `
variable "zone" {}
variable "token" { sensitive = true }
resource "terraform_data" "node" {
  for_each = toset(["hidden-key"])
  input    = base64gzip("#!/bin/sh\nkubelet --node-labels=zone=${var.zone},id=${var.token} --register-with-taints=t:NoSchedule\n")
}`})
	j.run(t, j.tofu, "plan", "-out=plan", "-var=zone=a", "-var=token=hidden-token")
	files := fstest.MapFS{"plan.json": {Data: j.run(t, j.tofu, "show", "-json", "plan")}}
	report, err := boot.PredictTree(boot.Tree{FS: files, Language: terraform.Language()}, boot.Options{})
	check.NoError(t, err)
	check.Equal(t, len(report.Nodes), 1)
	check.Equal(t, entriesOf(report.Nodes[0].Spec), map[string]string{"label zone": "a", "taint t:NoSchedule": ""})
	check.Equal(t, strings.Contains(fmt.Sprint(report), "hidden"), false)
}

// BenchmarkOpenTofu is the baseline for the benchmark of package terraform.
func BenchmarkOpenTofu(b *testing.B) {
	j := newTofuJudge(b, boottest.TerraformPools(50, 50))
	for b.Loop() {
		j.run(b, j.tofu, "plan")
	}
}

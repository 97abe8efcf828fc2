package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
)

var bootTemplates = flag.Int("boot.templates", 300, "how many templates to generate for each engine")

// templateFiles are the files that both engines fill in. Each is valid YAML, as Helm demands.
var templateFiles = grammar{
	"file": {"‹top›‹bootstrap config›", "‹top›‹script in a map›", "‹top›‹unit in a map›", "‹top›‹k3s in a map›", "‹if›\n‹bootstrap config›‹end›\n"},
	"bootstrap config": {
		"apiVersion: bootstrap.cluster.x-k8s.io/v1beta1\nkind: KubeadmConfigTemplate\nmetadata:\n  name: ‹value›\nspec:\n  template:\n    spec:\n" +
			"      joinConfiguration:\n‹control plane›        nodeRegistration:\n‹line›          kubeletExtraArgs:\n            node-labels: ‹labels›\n" +
			"            provider-id: 'acme://‹anything›'\n‹line›‹taints›",
	},
	"control plane": {"", "", "‹if›\n        controlPlane: {}\n‹end›\n"},
	"labels":        {"a=1‹more›‹more›", `"a=1‹more›"`, ">-\n              a=1‹more›", "‹key›=‹value›‹more›", "a=1\n‹trimming if›,k§=v‹end›"},
	"taints": {
		"", "          taints:\n‹taint›‹taint›", "‹if›\n          taints:\n‹taint›‹end›\n", "          taints:‹list of taints›\n",
		"‹if›\n          taints: []\n‹else›\n          taints:\n‹taint›‹end›\n",
	},
	"taint": {
		"          - {key: t§, effect: NoSchedule}\n", "          - key: ‹key›\n            value: '‹value›'\n            effect: ‹effect›\n",
		"‹if›\n          - {key: t§, effect: NoExecute}\n‹end›\n", "‹for›\n          - {key: 't§‹item›', effect: NoSchedule}\n‹end for›\n",
	},
	"script in a map": {"kind: ConfigMap\ndata:\n  a.sh: |\n    #!/bin/sh\n    L=a=1\n‹if›\n    L=\"$L,k§=‹value›\"\n‹end›\n    echo '‹anything›'\n    kubelet ‹flag› --node-labels=\"$L‹more›\"\n"},
	"unit in a map":   {"kind: ConfigMap\ndata:\n  unit: |\n    [Service]\n    ExecStart=/usr/bin/kubelet ‹flag› \\\n‹flag line›‹flag line›      --v=2\n"},
	"k3s in a map":    {"kind: ConfigMap\ndata:\n  config.yaml: |\n    token: '‹anything›'\n    node-label:\n    - a=‹value›\n‹if›\n    - ‹key›=1\n‹end›\n"},
	"flag line":       {"      ‹flag› \\\n", "‹if›\n      ‹flag› \\\n‹end›\n", "‹if›\n      ‹flag› \\\n‹else if›\n      ‹flag› \\\n‹end›\n"},
	"flag": {
		"--node-labels=k§=‹value›‹more›", "--node-labels=‹key›=1", "--register-with-taints=t§=‹value›:‹effect›", "--provider-id='‹anything›'",
		"--register-with-taints=‹joined taints›",
	},
	"more": {"", ",k§=v", ",k§=‹value›", "‹inline if›,k§=v‹inline end›", "‹inline for›,k§‹item›=v‹inline end for›", "‹comment›", ",k§=a ‹trimming value›"},
	"line": {"", "", "‹trimming comment›\n", "‹assignment›\n"},
	"top":  {"", "", "‹definition›\n", "‹comment›\n", "‹assignment›\n"},
}

var helmGrammar = grammar{
	"value": {
		"v", "{{ .Values.zone }}", "x{{ .Values.zone | upper }}", `{{ "}}" | len }}`, "{{ `}}` | len }}", `{{ printf "%s-%d" "a" 1 }}`, `{{ default "a,b}}" .Values.zone }}`,
		`{{ if .Values.a }}p{{ else }}q{{ end }}`, `{{ (dict "k" (dict "j" "v")).k.j }}`, `{{ '}' }}`, "{{\n.Values.zone\n}}", `{{ "a\"}}" | sha1sum | trunc 8 }}`,
	},
	"trimming value":   {"{{- .Values.zone }}"},
	"key":              {"k§", "{{ .Values.domain }}/k§", `{{ printf "%s/k§" .Values.domain }}`},
	"effect":           {"NoSchedule", "{{ .Values.effect }}", `{{ ternary "NoSchedule" "NoExecute" .Values.b }}`},
	"anything":         {"{{ `{{ v1.instance_id }}` }}", `{{ "{{ ds.meta_data.id }}" }}`, `{{ "{{" }} x {{ "}}" }}`, "‹value›", `{{ "{% if x %}y{% endif %}" }}`},
	"if":               {"{{- if ‹test› }}", "{{- with ‹test› }}{{- end }}{{- if ‹test› }}"},
	"inline if":        {"{{ if ‹test› }}"},
	"trimming if":      {"{{- if ‹test› }}"},
	"test":             {".Values.a", ".Values.b", "not .Values.a", "and .Values.a .Values.c", `eq .Values.zone "}}"`, "$.Values.c"},
	"else":             {"{{- else }}"},
	"else if":          {"{{- else if ‹test› }}"},
	"end":              {"{{- end }}"},
	"inline end":       {"{{ end }}"},
	"for":              {"{{- range $item := .Values.items }}"},
	"end for":          {"{{- end }}"},
	"inline for":       {"{{ range $item := .Values.items }}"},
	"inline end for":   {"{{ end }}"},
	"item":             {"{{ $item }}"},
	"list of taints":   {" {{ toJson .Values.taints }}", " {{- toYaml .Values.taints | nindent 10 }}", "\n          {{- toYaml .Values.taints | nindent 10 }}", "\n{{ toYaml .Values.taints | indent 10 }}"},
	"joined taints":    {`{{ range $i, $t := .Values.items }}{{ if $i }},{{ end }}t{{ $t }}:NoSchedule{{ end }}`, `{{ join "," (list "t:NoSchedule" "u:NoExecute") }}`},
	"comment":          {"{{/* it's }} */}}", "{{- /* --node-labels=k8s.io/a=1 {{ if }} */}}"},
	"trimming comment": {"{{- /* a\nb }} */}}"},
	"assignment":       {`{{- $x§ := "}}" }}`, `{{- $_ := set (dict) "a" "b" }}`},
	"definition":       {"{{- define \"d¤§\" }}\nname: {{ . }}\n- ]\n{{- end }}"},
}

var jinjaGrammar = grammar{
	"value": {
		"v", "{{ zone }}", "x{{ zone | upper }}", `{{ "}}" | length }}`, `{{ '}}' | length }}`, `{{ "%s-%d" | format("a", 1) }}`, `{{ zone | default("a,b}}") }}`,
		`{% if a %}p{% else %}q{% endif %}`, `{{ {"k": {"j": "v"}}.k.j }}`, `{{ "p" if a else "q" }}`, "{{\nzone\n}}", `{{ 'a\'}}' | length }}`,
	},
	"trimming value":   {"{{- zone }}"},
	"key":              {"k§", "{{ domain }}/k§", `{{ domain ~ "/k§" }}`},
	"effect":           {"NoSchedule", "{{ effect }}", `{{ ["NoSchedule", "NoExecute"][b | int] }}`},
	"anything":         {`{{ "{{ v1.instance_id }}" }}`, "{% raw %}{{ ds.meta_data.id }}{% endraw %}", `{{ "{{" }} x {{ "}}" }}`, "‹value›", `{{ "{% if x %}y{% endif %}" }}`},
	"if":               {"{% if ‹test› %}"},
	"inline if":        {"{% if ‹test› %}"},
	"trimming if":      {"{%- if ‹test› %}"},
	"test":             {"a", "b", "not a", "a and c", `zone == "%}"`, "c is defined and c"},
	"else":             {"{% else %}"},
	"else if":          {"{% elif ‹test› %}"},
	"end":              {"{% endif %}"},
	"inline end":       {"{% endif %}"},
	"for":              {"{% for item in items %}"},
	"end for":          {"{% endfor %}"},
	"inline for":       {"{% for item in items %}"},
	"inline end for":   {"{% endfor %}"},
	"item":             {"{{ item }}"},
	"list of taints":   {" {{ taints | tojson }}", "\n          {{ taints | tojson }}"},
	"joined taints":    {`{% for t in items %}t{{ t }}:NoSchedule{% if not loop.last %},{% endif %}{% endfor %}`, `{{ ["t:NoSchedule", "u:NoExecute"] | join(",") }}`},
	"comment":          {"{#it's }}#}", "{#- --node-labels=k8s.io/a=1 {% if %} #}"},
	"trimming comment": {"{# a\nb }} #}"},
	"assignment":       {`{% set x§ = "%}" %}`, "{% set y§ %}\n- ]\n{% endset %}"},
	"definition":       {"{% macro d§(x) %}\nname: {{ x }}\n- ]\n{% endmacro %}"},
}

func generateTemplates(engine grammar) []string {
	templates := make([]string, *bootTemplates)
	for i := range templates {
		file := templateFiles.generate(rand.New(rand.NewPCG(*bootSeed, uint64(i))), "‹file›", engine)
		templates[i] = strings.ReplaceAll(file, "¤", fmt.Sprint(i, "-"))
	}
	return templates
}

// templateValues returns the values of one outcome as JSON.
func templateValues(on int) string {
	items := []string{"[]", `["x", "y", "z"]`}[on>>2&1]
	return fmt.Sprintf(`{"a": %t, "b": %t, "c": %t, "items": %s, "zone": "z1", "domain": "example.com", "effect": "NoExecute",
		"taints": [{"key": "listed", "effect": "NoSchedule"}]}`, on&1 != 0, on&2 != 0, on&4 != 0, items)
}

func TestBootAgreesWithHelm(t *testing.T) {
	t.Parallel()
	helm, templates, chart := lab.Program(t, "kubernetes-helm", "", "helm"), generateTemplates(helmGrammar), t.TempDir()
	writeWithParents(t, chart+"/Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\n")
	for i, template := range templates {
		writeWithParents(t, fmt.Sprintf("%s/templates/%d.yaml", chart, i), template)
	}
	renderings := make([][]string, len(templates))
	for on := range 1 << switches {
		writeWithParents(t, chart+"/values.yaml", templateValues(on))
		out := t.TempDir()
		cmd := exec.CommandContext(t.Context(), helm, "template", "r", chart, "--output-dir", out)
		cmd.Env = []string{"HOME=" + t.TempDir()}
		if said, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("helm: %v\n%s", err, said)
		}
		for i := range templates {
			// Helm writes no file for a template that comes to nothing.
			rendering, _ := os.ReadFile(fmt.Sprintf("%s/c/templates/%d.yaml", out, i))
			renderings[i] = append(renderings[i], string(rendering))
		}
	}
	compareRenderings(t, templates, renderings)
}

// renderWithJinja renders each template with each set of values, as Jinja does by default and as Ansible has it do.
const renderWithJinja = `
import jinja2, json, sys
templates, values = json.load(sys.stdin)
engines = [jinja2.Environment(trim_blocks=trim, keep_trailing_newline=True) for trim in (False, True)]
json.dump([[t.render(json.loads(v)) for t in [e.from_string(s) for e in engines] for v in values] for s in templates], sys.stdout)
`

func TestBootAgreesWithJinja(t *testing.T) {
	t.Parallel()
	templates, values := generateTemplates(jinjaGrammar), []string{}
	for on := range 1 << switches {
		values = append(values, templateValues(on))
	}
	input, err := json.Marshal([][]string{templates, values})
	check.NoError(t, err)
	var said strings.Builder
	cmd := exec.CommandContext(t.Context(), lab.Program(t, "jinja2", "", "python"), "-I", "-B", "-c", renderWithJinja)
	cmd.Stdin, cmd.Stderr = strings.NewReader(string(input)), &said
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("jinja: %v\n%s", err, &said)
	}
	var renderings [][]string
	check.NoError(t, json.Unmarshal(out, &renderings))
	compareRenderings(t, templates, renderings)
}

func errorsOf(report *boot.Report) []boot.Finding {
	all := slices.Clone(report.Findings)
	for _, n := range report.Nodes {
		all = append(all, n.Findings...)
	}
	return slices.DeleteFunc(all, func(f boot.Finding) bool { return f.Severity != boot.Error })
}

// compareRenderings holds the report on each template to those on its renderings that are fine.
func compareRenderings(t *testing.T, templates []string, renderings [][]string) {
	t.Helper()
	fine, certain := 0, 0
	for i, template := range templates {
		report, err := boot.Predict("template.yaml", []byte(template), bootOptions)
		check.NoError(t, err)
		for _, rendering := range renderings[i] {
			filled, err := boot.Predict("rendering.yaml", []byte(rendering), bootOptions)
			check.NoError(t, err)
			if len(filled.Nodes) != 1 || len(filled.Findings) > 0 || len(errorsOf(filled)) > 0 {
				continue
			}
			fine++
			fault := ""
			if errs := errorsOf(report); len(errs) > 0 {
				fault = fmt.Sprint("a false error: ", errs)
			} else if len(report.Nodes) != 1 {
				fault = fmt.Sprint(len(report.Nodes), " Nodes, and ", report.Findings)
			} else if got, want := report.Nodes[0], filled.Nodes[0].Spec; !isWithin(got.Spec, want) || got.Verdict == boot.Joins && !isWithin(want, got.Spec) {
				fault = fmt.Sprintf("the Node %s with %v, and not %v", got.Verdict, got.Spec, want)
			} else {
				certain += len(got.Spec.Labels)
			}
			if fault != "" {
				t.Errorf("%s, from:\n%s\nwhich renders as:\n%s", fault, template, rendering)
				break
			}
		}
	}
	t.Logf("%d templates have %d renderings that are fine, with %d certain labels", len(templates), fine, certain)
	if fine < 2*len(templates) || certain < fine/4 {
		t.Error("too little is fine or certain for the comparison to mean much")
	}
}

// isWithin reports whether whole has each label and taint of part.
func isWithin(part, whole nodemeta.Spec) bool {
	return isPart(nodemeta.Spec{Labels: part.Labels}, nodemeta.Spec{Labels: whole.Labels}) &&
		!slices.ContainsFunc(part.Taints, func(taint corev1.Taint) bool { return !slices.Contains(whole.Taints, taint) })
}

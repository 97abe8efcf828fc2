package template_test

import (
	"strings"
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
)

func TestTemplates(t *testing.T) {
	unit := func(args ...string) string {
		return Lines("[Service]", `ExecStart=/usr/bin/kubelet \`, strings.Join(args, "\n"), "--v=2")
	}
	const perTaint = "systemd@2 unknown a=1 [note Unresolved@5, warning TaintsInLoop@5]"
	CheckRows(t, []Row{
		{Name: "Terraform's loop",
			File: unit(`--node-labels=a=1 \`, `  %{~ for t in split(",", taints) ~}`, `--register-with-taints=${t} \`, `%{~ endfor ~}`), Want: perTaint},
		{Name: "Go's loop", File: unit(`--node-labels=a=1 \`, `{{- range $t := .Taints }}`, `--register-with-taints={{ $t }} \`, `{{- end }}`), Want: perTaint},
		{Name: "Jinja's loop", File: unit(`--node-labels=a=1 \`, `{% for t in taints %}`, `--register-with-taints={{ t }} \`, `{% endfor %}`), Want: perTaint},
		{Name: "a loop inside the flag", File: unit(`--register-with-taints=a:NoSchedule{% for t in taints %},{{ t }}{% endfor %} \`),
			Want: "systemd@2 unknown a=:NoSchedule [note Unresolved@3]"},
		{Name: "a loop over machines", File: Lines(`{{ range .Hosts }}`, `kubelet --register-with-taints=a:NoSchedule`),
			Want: "kubelet@2 unknown maybe a=:NoSchedule [note Unresolved@2]"},
		{Name: "branches hide no taint", File: unit(`{{ if .A }}`, `--register-with-taints=a:NoSchedule \`, `{{ else if .B }}`,
			`--register-with-taints=b:NoSchedule \`, `{{ else }}`, `{{ end }}`),
			Want: "systemd@2 unknown maybe a=:NoSchedule,b=:NoSchedule [note Unresolved@4, note Unresolved@6]"},
		{Name: "a loss under a condition is not certain", File: unit(`--register-with-taints=a:NoSchedule \`,
			`%{ if x }--register-with-taints=b:NoSchedule%{ endif } \`),
			Want: "systemd@2 unknown maybe b=:NoSchedule,a=:NoSchedule [note Unresolved@3, warning Lost@3, note Unresolved@4]"},
		{Name: "an error beside a condition is certain", File: unit(`--node-labels=k8s.io/a=1 \`, `{% if x %}--v=1{% endif %} \`),
			Want: "systemd@2 fails [error Invalid@3]"},
		{Name: "a condition elsewhere", File: "{% if x %}\n# a\n{% endif %}{% endif %}\n" + unit(`--node-labels=a=1 \`), Want: "systemd@5 joins a=1"},
		{Name: "the branch with something in it", File: unit(`--node-labels=a={% if x %}{% else %}1{% endif %} \`),
			Want: "systemd@2 unknown maybe a= [note Unresolved@3, note Unresolved@3]"},
		{Name: "comments and assignments", File: unit(`{# --node-labels=x=1 {{ y }}`, `#}`, `{{/* --node-labels=y=1 */}}`, `{% set x = 1 %}`,
			`{{- $x := .nodeLabels -}}`, `--node-labels=a=1 \`), Want: "systemd@2 joins a=1"},
		{Name: "a variable with a keyword's name", File: unit(`--node-labels=a={{ range }},b={{ block.id }} \`),
			Want: "systemd@2 unknown [note Unresolved@3, note Unresolved@3]", Says: []string{"a={{ range }}"}},
		{Name: "an expression is not quoted", File: unit(`--node-labels=a=1,b=${f("` + Secret + `", y)},c={{ g "` + Secret + `" }} \`),
			Want: "systemd@2 unknown a=1 [note Unresolved@3, note Unresolved@3]", Says: []string{"b=${…}", "c={{ … }}"}},
		{Name: "a flag in an expression", File: unit(`${x ? "--node-labels=a=1" : ""} \`), Want: "systemd@2 unknown [note Unresolved@3]; [note Unread@3]"},
		{Name: "Terraform's escape", File: unit(`--node-labels=a=$${A}`, `Environment=A=1 \`), Want: "systemd@2 joins a=1"},
		{Name: "defaults", File: unit(`--node-labels=a=${A:=1},b=${B:="2"},c=${C:=0} \`), Vars: map[string]string{"C": "3"},
			Want: "systemd@2 joins a=1,b=2,c=3"},
		{Name: "a value brings the mention", File: "${command}", Vars: map[string]string{"command": "kubelet --node-labels=a=1"}, Want: "kubelet@1 joins a=1"},
		{Name: "a placeholder in a command", File: `kubelet --node-labels=a=$(echo {{ a }})`, Vars: map[string]string{"a": "1"}, Want: "kubelet@1 joins a=1"},
		{Name: "only one branch has the label",
			File: Lines(`{% if x %}`, `other --node-labels=b=2; L=--v=2`, `{% else %}`, `L=--node-labels=a=1`, `{% endif %}`, `kubelet $L`),
			Want: "kubelet@6 unknown maybe a=1 [note Unresolved@4]; [note Unread@2]"},
	})
}

func TestTemplateIdioms(t *testing.T) {
	const taint = "registerWithTaints: [{key: a, effect: NoSchedule}]"
	const joined = "systemd@2 unknown a=1 [note Unresolved@2]"
	CheckRows(t, []Row{
		{Name: "Go's join", File: UnitWith("--node-labels=a=1 --register-with-taints={{ range $i, $t := .T }}{{ if $i }},{{ end }}{{ $t }}{{ end }}"),
			Want: joined},
		{Name: "Jinja's join",
			File: UnitWith("--node-labels=a=1 --register-with-taints={% for t in T %}{{ t }}{% if not loop.last %},{% endif %}{% endfor %}"), Want: joined},
		{Name: "Handlebars' join", File: UnitWith("--node-labels=a=1 --register-with-taints={{#each T}}{{this}}{{#unless @last}},{{/unless}}{{/each}}"),
			Want: joined},
		{Name: "a comma outside a loop", File: UnitWith("--node-labels=a=1{% if b %},{% endif %}b=2"),
			Want: "systemd@2 unknown maybe a=1,b=2 [note Unresolved@2, note Unresolved@2, warning Invalid@2]"},
		{Name: "Handlebars' branches", File: UnitWith("{{#if a}}--node-labels=a=1{{else}}--node-labels=b=2{{/if}}"),
			Want: "systemd@2 unknown maybe a=1,b=2 [note Unresolved@2, note Unresolved@2]"},
		{Name: "a value that brings its blank", File: Lines(ConfigHeader, "clusterDNS:${addresses}", "evictionHard:{{ limits }}", taint),
			Want: "kubelet-config@1 joins a=:NoSchedule"},
		{Name: "a taint is no field", File: Lines("node-taint:", "  a:${EFFECT}"), Vars: map[string]string{"other": ""},
			Want: "k3s@1 unknown [note Unresolved@2]"},
		{Name: "Helm's indent", File: Lines("kind: ConfigMap", "data:", "  a.sh: |", "    set -e", "{{ .Values.first | indent 4 }}",
			"    kubelet --node-labels=a=1"), Want: "kubelet@6 joins a=1"},
		{Name: "another section first", File: Lines("[extensions]", "a = 1") + UnitWith("--node-labels=a=1"), Want: "systemd@4 joins a=1"},
	})
}

func TestExpressionsEndAsInTheirEngine(t *testing.T) {
	const unknown = "systemd@2 unknown a=1 [note Unresolved@2]"
	CheckRows(t, []Row{
		{Name: "a string of Go", File: UnitWith("--node-labels=a=1,b={{ f `}}` \"}}\" }}"), Want: unknown},
		{Name: "a map of Jinja", File: UnitWith(`--node-labels=a=1,b={{ {'a': {'b': 1}}.a.b }}`), Want: unknown},
		{Name: "a string of Terraform", File: UnitWith(`--node-labels=a=1,b=${f("}, ")}`), Want: unknown},
		{Name: "marks for another engine", File: UnitWith(`--node-labels=a=1,b={{ "{{" }} v1.id {{ "}}" }}`), Want: unknown, Says: []string{"b={{ v1.id }}"}},
		{Name: "a string alone", File: UnitWith(`{{ "--node-labels=a=1" }}`), Want: "systemd@2 joins a=1"},
		{Name: "dashes", File: UnitWith("--node-labels=a=1\n  {%- if x -%}\n  ,b=2\n{%- endif %}"),
			Want: "systemd@2 unknown a=1 maybe b=2 [note Unresolved@4]"},
		{Name: "a comment with no blank", File: UnitWith("--node-labels=a=1{#why#}{{! it's so }}"), Want: "systemd@2 joins a=1"},
		{Name: "a definition", File: Lines(`{{ define "d" }}`, "- ]", "{{ end }}") + UnitWith("--node-labels=a=1"), Want: "systemd@5 joins a=1"},
	})
}

func TestConditionsOfTemplates(t *testing.T) {
	const either = "{% if x %}--node-labels=a=1{% endif %} {% if not x %}--node-labels=a=1{% endif %}"
	const role = "--node-labels=a=1{{ if .master }},k8s.io/b=1{{ end }}"
	// Only the first arm without the second changes the label.
	pair := Lines("#!/bin/bash", "A= B= L=a=1", "{% if a %}A=1{% endif %}", "{% if b %}B=2{% endif %}",
		`[ "$A$B" = 1 ] && L=b=2`, "kubelet --node-labels=$L")
	CheckRows(t, []Row{
		{Name: "two tests that matter together", File: pair, Want: "kubelet@6 unknown maybe a=1,b=2 [note Unresolved@2, note Unresolved@5]"},
		{Name: "many tests in a script", File: pair + strings.Repeat("{% for a in b %}#{% endfor %}", 30),
			Want: "kubelet@6 unknown maybe a=1,b=2 [note Unresolved@2, note Unresolved@5, note Unresolved@6]"},
		{Name: "one test twice", File: UnitWith(either), Want: "systemd@2 joins a=1"},
		{Name: "a test of a variable that is set", File: UnitWith(strings.Replace(either, " {%", " {% set x = y %}{%", 1)),
			Want: "systemd@2 unknown maybe a=1 [note Unresolved@2]"},
		{Name: "an open test", File: UnitWith(role), Want: "systemd@2 unknown a=1 [warning Invalid@2]", Says: []string{"on some paths"}},
		{Name: "a false value", File: UnitWith(role), Vars: map[string]string{"master": "false"}, Want: "systemd@2 joins a=1"},
		{Name: "a true value", File: UnitWith(role), Vars: map[string]string{"master": "true"}, Want: "systemd@2 fails [error Invalid@2]"},
		{Name: "an arm that fails", File: UnitWith(`{{ if .A }}--node-labels=a=1{{ else }}{{ fail "no" }}{{ end }}`), Want: "systemd@2 joins a=1"},
		{Name: "many tests elsewhere", File: strings.Repeat("{% for a in b %}#{% endfor %}", 30) + "\n" + UnitWith("--node-labels=a=1"),
			Want: "systemd@3 joins a=1"},
	})
}

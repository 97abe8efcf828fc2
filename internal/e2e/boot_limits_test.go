package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nodemark/nodemark/internal/testing/check"
)

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := w.Write([]byte(text))
	check.NoError(t, err)
	check.NoError(t, w.Close())
	return b.String()
}

// numbered returns n copies of a text, each with its number for every "#" that does not start a comment.
func numbered(each string, n int) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(each, " # ", "\x00"), "#", fmt.Sprint(i)), "\x00", " # "))
	}
	return b.String()
}

// TestBootLimitsUnderAMemoryCap gives examples/check the worst files we know of, with
// 512 MiB of memory. Each must end in a refusal that names a limit, or in a report.
func TestBootLimitsUnderAMemoryCap(t *testing.T) {
	dir, checker := t.TempDir(), buildChecker(t)

	const (
		script    = "#!/bin/sh\nkubelet --node-labels=a=b\n"
		unit      = "[Service]\nExecStart=kubelet --node-labels=a=b "
		work      = "units"
		groups    = "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: c}\nnodeGroups:\n"
		talconfig = "clusterName: c\ntalosVersion: v1.11.0\nendpoint: e\n"
		multipart = "Content-Type: multipart/mixed; boundary=b%d\n\n--b%[1]d\n"
	)
	inBase64 := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	// Members of gzip add up, so this is 2 GiB.
	bomb := strings.Repeat(gzipped(t, strings.Repeat("\x00", 8<<20)), 256)
	layers, parts, functions := script, "", "f0() { a; }\n"
	for i := range 100 {
		layers, parts = gzipped(t, layers), parts+fmt.Sprintf(multipart, i)
		functions += fmt.Sprintf("f%d() { f%d; f%[2]d; }\n", i+1, i)
	}
	output := func(value string) string { return `output "o" { value = ` + value + " }" }
	doubling := func(first, next string) string {
		locals := "locals {\na0 = " + first + "\n"
		for i := range 60 {
			locals += fmt.Sprintf("a%d = %s\n", i+1, strings.ReplaceAll(next, "@", fmt.Sprint("local.a", i)))
		}
		return locals + "}\n" + output("local.a60")
	}
	// An empty says stands for a file that gets its report.
	for _, tc := range []struct{ name, text, says string }{
		{"thousands of pools", repeat(groups, "- {name: g#}\n", ""), "limit of"},
		{"nearly the most pools allowed", groups + numbered("- {name: g#, labels: {a: b}, preBootstrapCommands: [a]}\n", 990), ""},
		{"a pool with thousands of labels", groups + "- labels:\n" + numbered("    a#: b\n", 10_000), ""},
		{"a pool with thousands of faults", groups + "- labels:\n" + numbered("    a#: b c\n", 60_000), "limit of"},
		{"a pool with thousands of lists", groups + "- name: g\n" + strings.Repeat("  labels: a\n", 60_000), "limit of"},
		{"a pool with thousands of tags", groups + "- labels: {" + numbered("a#: b,", 10_000) + "}\n  tags:\n" + numbered("    k8s.io/cluster-autoscaler/node-template/label/b#: b\n", 20_000), ""},
		{"pools that share thousands of labels", groups + "- labels: &a {" + numbered("a#: b,", 200) + "}\n" + strings.Repeat("- labels: *a\n", 900), "limit of"},
		{"nodes that share a long patch", talconfig + "patches: ['machine: {nodeLabels: {" + numbered("a#: b,", 20_000) + "}}']\nnodes:\n" + numbered("- hostname: h#\n", 900), work},
		{"nodes that share thousands of patches", talconfig + "patches: [" + strings.Repeat("a,", 40_000) + "]\nnodes:\n" + numbered("- hostname: h#\n", 900), "limit of"},
		{"nodes that share thousands of fields", talconfig + numbered("a#: b\n", 50_000) + "nodes:\n" + numbered("- hostname: h#\n", 900), work},
		{"pools that look for their machines", numbered("---\n{apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: RKE2Config, metadata: {name: n#}, spec: {agentConfig: {}}}\n", 9000), "limit of"},
		{"thousands of literal entries", repeat("taints:\n", "- a#:NoSchedul\n", ""), ""},
		{"thousands of literal flags", repeat("a: ", "--x-node-labels=a#=! kubectl label node ", ""), ""},
		{"Terraform that calls itself", `module "m" { source = "./" }`, "calls itself"},
		{"Terraform with a range of a billion", output("range(1000000000)"), "1024"},
		{"Terraform with loops in loops", output(strings.Repeat("[for a in range(1000) : ", 4) + "a" + strings.Repeat("]", 4)), work},
		{"Terraform with comments that never end", strings.Repeat("/*\n", 100_000), ""},
		{"Terraform with the longest heredoc", "locals {\na = <<E\n" + strings.Repeat(strings.Repeat("a", 60)+"\n", 17_000) + "E\n}\n", ""},
		{"Terraform with too long a heredoc", "locals {\na = <<E\n" + strings.Repeat("$(", 200_000) + "\nE\n}\n", "15,000 lines"},
		{"Terraform nested deep", output(strings.Repeat("[", 300_000)), "levels"},
		{"Terraform of only brackets", repeat("a = ", "[", ""), work},
		{"Terraform with a deep template", output(`"` + strings.Repeat("%{if a}", 100_000) + `"`), "operators"},
		{"Terraform with the longest chain", output("a" + strings.Repeat("[b]", 200_000)), "levels"},
		{"Terraform with the longest list", output("toset([" + strings.Repeat("1,", 300_000) + "])"), work},
		{"Terraform with a string that doubles", doubling(`"abc"`, `"${@}${@}"`), work},
		{"Terraform with holes that double", doubling(`"--node-labels=${a.b}"`, `"${@}${@}"`), work},
		{"Terraform with a list that doubles", doubling("1", "[@, @]"), work},
		{"Terraform with a list that is joined to itself", doubling(`["a"]`, "concat(@, @)"), work},
		{"Terraform with JSON in JSON", doubling(`"\""`, "jsonencode(@)"), work},
		{"Terraform with replacements", doubling(`"aa"`, `replace(@, "a", @)`), work},
		{"Terraform with a vast number", output(`"${1e99999999}"`), "digits"},
		{"Terraform with a vast number in YAML", output(`yamlencode(yamldecode("a: 1.0e+99999999"))`), "digits"},
		{"Terraform with thousands of machines", `resource "a" "b" {` + "\ncount = 50000\nuser_data = \"kubelet --node-labels=a=${count.index}\"\n}", "limit of"},
		{"too large", script + strings.Repeat("# comment\n", 1<<20), "4 MiB"},
		{"gzip bomb", bomb, "16 MiB"},
		{"gzip bomb in base64", inBase64(bomb), "16 MiB"},
		{"gzip bomb in cloud-config", "#cloud-config\nwrite_files:\n- {path: /a, encoding: gz+b64, content: " + inBase64(bomb) + "}", "16 MiB"},
		{"gzip bomb in a script", script + "echo " + inBase64(bomb) + " | base64 -d | gunzip", "16 MiB"},
		{"gzip in gzip", layers, "levels"},
		{"thousands of parts", repeat(fmt.Sprintf(multipart, 0), "\n"+script+"--b0\n", ""), "limit of"},
		{"thousands of empty parts", repeat(fmt.Sprintf(multipart, 0), "\n--b0\n", ""), "1000"},
		{"parts in parts", parts + "\n" + script, "levels"},
		{"deep YAML", "nodeLabels: " + strings.Repeat("[", 200_000), "64 levels"},
		{"deep JSON", `{"nodeLabels": ` + strings.Repeat("[", 200_000) + strings.Repeat("]", 200_000) + "}", "64 levels"},
		{"deep subshells", script + strings.Repeat("( ", 200_000), "64 levels"},
		{"deep substitutions", script + strings.Repeat(`"$(`, 150_000), "64 levels"},
		{"deep conditions", script + strings.Repeat("if ", 400_000), "64 levels"},
		{"deep template", repeat(script, "{% if a %}", ""), "limit of"},
		{"thousands of files", repeat(script, ":>/f#\n", ""), "limit of"},
		{"thousands of Nodes", repeat("", "kubelet --v=#\n", ""), "limit of"},
		{"a command in every other byte", repeat(script, "a;", ""), work},
		{"nearly the most commands allowed", script + strings.Repeat("a;", 150_000), ""},
		{"the longest pipeline", script + strings.Repeat("a|", 399_000) + "a", work},
		{"the longest word", script + "a " + strings.Repeat("$a", 399_000), work},
		{"the longest sum", script + "a $((" + strings.Repeat("1+", 399_000) + "1))", work},
		{"functions that double", script + functions + "f20", "limit of"},
		{"a variable that doubles", script + "a=x\n" + strings.Repeat("a=$a$a\n", 40), work},
		{"a variable of words that doubles", script + "a='x '\n" + strings.Repeat("a=$a$a\n", 19) + "b $a $a", "limit of"},
		{"a file that doubles", script + "echo x>/a\n" + strings.Repeat("cat /a >>/a\n", 40), work},
		{"a placeholder in every few bytes", repeat(script, "{{a}}", ""), "limit of"},
		{"a word in every other byte of a unit", repeat(unit, "a\t", ""), work},
		{"an escape in every other byte of a unit", repeat(unit, `\t`, ""), work},
		{"a line in every byte of a unit", repeat(unit, "\n", ""), work},
		{"a label in every other byte", repeat(unit+"--node-labels=", "a,", ""), "limit of"},
		{"a mention in every few bytes", repeat("", "nodeLabels ", ""), "20000 mentions"},
		{"an array that doubles", script + "A=(\"\")\n" + strings.Repeat(`A=("${A[@]}" "${A[@]}")`+"\n", 30), work},
		{"a text for thousands of files", script + "tee " + numbered("/f# ", 19_000) + "<<E\n" + strings.Repeat("x\n", 100_000) + "E", work},
		{"thousands of files and hundreds of kubelets", script + numbered("echo kubelet >/f#\n", 6000) + numbered("kubelet --config=/c# --config-dir=/d\n", 300), ""},
		{"hundreds of variables and commands in a unit", unit + "\n" + numbered("Environment=A#=1\nExecStartPre=a $A#\n", 600), ""},
		{"many agents over one long config", script + "cat >/etc/rancher/k3s/config.yaml <<E\nnode-label:\n" + numbered("- a#=1\n", 10_000) + "E\n" + numbered("k3s agent --v=#\n", 900), work},
		{"thousands of comments in a row", script + strings.Repeat("# it's a comment\n", 20_000) + "a", ""},
		{"a comment in every other byte", repeat(script, "#\n", ""), work},
		{"comments that continue one another", script + numbered("a # \\\n", 100_000), work},
		{"hundreds of conditional labels", script + "L=a=1\n" + numbered("p# && L+=,k#=v\n", 300) + "kubelet --node-labels=$L", ""},
		{"a conditional label in every line", repeat(script, "p&&L+=,k#\n", "")[:300_000] + "\nkubelet --node-labels=$L", work},
		{"conditions that multiply", script + numbered("a# && A#=1\n", 40) + numbered("b# && B#=1\n", 40) + numbered("[ \"$A#\" ] && [ \"$B#\" ] && exit\n", 40) + "kubelet --v=1", ""},
		{"thousands of arms", script + "case $X in\n" + numbered("#) kubelet --node-labels=a=#;;\n", 5000) + "esac", ""},
		{"unknown loops in one another", script + strings.Repeat("while a; do x=$x$y; [ $x ] || continue; y=1\n", 30) + strings.Repeat("done\n", 30), work},
		{"known loops in one another", script + strings.Repeat("for i in {1..1000}; do ", 8) + "a" + strings.Repeat("; done", 8), ""},
		{"braces that multiply", repeat(script, "a {1..999}\n", ""), work},
		{"a replacement that multiplies", script + "a=xx\n" + strings.Repeat("a=${a//x/$a}\n", 30), ""},
		{"a wide format", script + "a=x\n" + strings.Repeat("a=$(printf '%99s' $a $a)$a$a\n", 60), work},
		{"thousands of unseen files", script + numbered(". /f#; A#=$B$A\n", 30_000), ""},
		{"thousands of edits of unknown files", script + numbered(":>/f#\n", 5000) + strings.Repeat(":>$X\n", 5000), work},
		{"thousands of exports", script + numbered("export A#=1; sh -c 'a $B'\n", 30_000), work},
		{"thousands of conditions in a template", script + numbered("{% if a# %}kubelet --node-labels=a#=1{% endif %}\n", 900), ""},
		{"conditions round a large file", "{% if a %}{% if b %}{% if c %}\nnodeLabels: {}\n{% endif %}{% endif %}{% endif %}\n" + numbered("k#: [a, b]\n", 20_000), ""},
		{"hundreds of machines with conditions", numbered("---\nscript: |\n  L=a=1\n"+strings.Repeat("  p && L+=,k#$RANDOM=1; p && M=$M$L\n", 8)+"  kubelet --node-labels=$L,$M\n", 900), work},
		{"comments of PowerShell that never end", "<powershell>\n" + strings.Repeat("<#\n", 100_000) + "& $EKSBootstrapScriptFile -KubeletExtraArgs --v=2", ""},
		{"expressions that never end", repeat(script, "{{ \"${'", ""), work},
	} {
		t.Run(tc.name, func(t *testing.T) {
			path := filepath.Join(dir, "user-data")
			if strings.HasPrefix(tc.name, "Terraform") {
				path = filepath.Join(dir, "main.tf")
			}
			check.NoError(t, os.WriteFile(path, []byte(tc.text), 0o600))
			var stderr bytes.Buffer
			cmd := exec.Command("prlimit", fmt.Sprint("--data=", 512<<20), checker, path)
			cmd.Env, cmd.Stderr = append(os.Environ(), "GOGC="), &stderr
			_, err := cmd.Output()
			if tc.says == "" {
				check.NoError(t, err)
			} else {
				check.Error(t, err, "exit status 2")
				check.Contains(t, fmt.Sprintf("%.500s", &stderr), "limit of", tc.says)
			}
			state := cmd.ProcessState
			t.Logf("%v of CPU", (state.UserTime() + state.SystemTime()).Round(10*time.Millisecond))
		})
	}
}

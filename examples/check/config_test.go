package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
)

func TestMistakesInAConfig(t *testing.T) {
	for config, want := range map[string]string{
		"\npath: {}":                        `:2: there is no key "path" here; did you mean "paths"?`,
		"paths:\n  a:\n    allow-labels: a": `:3: there is no key "allow-labels" here; did you mean "allowLabels"?`,
		"paths:\n  a: {Kubernetes: 1.30}":   `did you mean "kubernetes"?`,
		"paths:\n  a: {var: {}}":            `did you mean "vars"?`,
		"ignore:\n- Unread\n- Unresovled":   `:3: there is no code "Unresovled"; did you mean "Unresolved"?`,
		"role: master":                      `:1: "master" is no role; write control-plane or worker`,
		"kubernetes: latest":                "not a Kubernetes version",
		"kubernetes: [1.30]":                "kubernetes must be one string",
		"vars:\n  A:":                       `:2: the variable "A" must be one string`,
		"vars: [A=1]":                       "vars must be a map",
		"allowLabels: [a=b]":                `"a=b" is no key of a label`,
		"allowLabels: {a: b}":               "each item of allowLabels must be one string",
		"paths: [a]":                        "paths must be a map",
		"paths: {a: b}":                     "what a pattern gets must be a map",
		"paths: {a: {exclude: [b]}}":        "exclude is true or false",
		"exclude: true":                     "exclude is a list of patterns",
		"exclude: ['[a']":                   `"[a" is no pattern`,
		"exclude: ['!a']":                   `cannot start with "!"`,
		"exclude:\n- !a b":                  "write it in quotes",
		"exclude: [../a]":                   "only what is below its config",
		"role: worker\nrole: worker":        `:2: the key "role" is on line 1 too`,
		"paths: {a: &a {}, b: {<<: *a}}":    "no merge keys",
		"paths:\n  *.sh:\n    role: worker": ":2: this is not valid YAML",
		"exclude:\n- *sh":                   ":2: this is not valid YAML",
		"a: b: c":                           ":1: this is not valid YAML",
		"words":                             "a config must be a map",
		"a: 1\nb: 2":                        configName + `:2: there is no key "b"`,
		strings.Repeat("#", 65<<10):         "larger than the limit of 64 KiB",
	} {
		t.Run(want, func(t *testing.T) {
			tree(t, map[string]string{"d/" + configName: config, "d/a.sh": script("")})
			for _, path := range []string{".", "d/a.sh"} {
				code, stdout, stderr := execute("", path)
				check.Equal(t, code, exitCannotRun)
				check.Equal(t, stdout, "")
				check.Contains(t, stderr, "d/"+configName, want)
			}
		})
	}
}

// nodesOf returns each Node of a run, as in "a.sh 1.30 joins map[a:b]".
func nodesOf(t *testing.T, args ...string) (all []string) {
	t.Helper()
	for _, n := range reportOf(t, args...).Nodes {
		all = append(all, fmt.Sprintf("%s %s %s %v", filepath.Base(n.File), n.Kubernetes, n.Verdict, n.Labels))
	}
	return all
}

func TestSettingsForEachPath(t *testing.T) {
	labelled := script("--node-labels=zone=${ZONE},tier=${TIER}")
	tree(t, map[string]string{
		".git/HEAD": "",
		configName: "\ufeff" + strings.ReplaceAll(`paths:
  ./old/: &old {kubernetes: 1.30, vars: {ZONE: b}}
  "**/older/*.{sh,bash}": *old
  role.sh: {allowLabels: node-role.kubernetes.io/a}
  talos/cp*: {role: control-plane}
  gen/: {exclude: true}
  gen/kept.sh: {exclude: false}
  empty:
kubernetes: 1.34
vars: {ZONE: a, TIER: 1.10}
exclude: [skip.sh]
`, "\n", "\r\n"),
		"a.sh": labelled, "old/b.sh": labelled, "old/older/c.sh": labelled, "old/older/.nodemark.yml": "vars: {TIER: c}",
		"gen/d.sh": labelled, "gen/kept.sh": labelled, "old/skip.sh": labelled,
		"old/role.sh": script("--node-labels=node-role.kubernetes.io/a="), "talos/cp.yaml": talosPatch,
	})
	const b = "b.sh 1.30 joins map[tier:1.10 zone:b]"
	check.Equal(t, nodesOf(t, "-strict", "."), []string{
		"a.sh 1.34 joins map[tier:1.10 zone:a]", "kept.sh 1.34 joins map[tier:1.10 zone:a]", b,
		"c.sh 1.30 joins map[tier:c zone:b]", "role.sh 1.30 joins map[node-role.kubernetes.io/a:]",
		"cp.yaml 1.34 joins map[node-role.kubernetes.io/control-plane: node-role.kubernetes.io/edge:]",
	})
	check.Equal(t, nodesOf(t, "old/b.sh", "old/skip.sh", "gen/d.sh", configName), []string{b})
	check.Equal(t, nodesOf(t, "gen/d.sh"), nil)
	check.Equal(t, nodesOf(t, "-kubernetes", "1.31", "-var", "ZONE=z", "old/b.sh"), []string{"b.sh 1.31 joins map[tier:1.10 zone:z]"})
	_, stdout, _ := execute(labelled, "-")
	check.Contains(t, stdout, "Kubernetes 1.34)", "label zone=a")

	absolute, err := filepath.Abs("old/b.sh")
	check.NoError(t, err)
	t.Chdir("old")
	check.Equal(t, nodesOf(t, "b.sh"), []string{b})
	t.Chdir("../gen")
	check.Equal(t, nodesOf(t, "../old/b.sh"), []string{b})
	t.Chdir(os.TempDir())
	check.Equal(t, nodesOf(t, absolute), []string{b})
}

func TestAConfigEndsAtItsCheckout(t *testing.T) {
	tree(t, map[string]string{configName: "ignore: Lost", "inner/.git": "", "inner/a.sh": script(losesTaint)})
	check.Equal(t, findingsOf(t, "."), nil)
	t.Chdir("inner")
	check.Equal(t, findingsOf(t, "."), []string{"a.sh:2 error Lost"})
}

func TestSettingsForTerraform(t *testing.T) {
	const root = `
variable "zone" {}
resource "a" "b" { user_data = templatefile("../boot.tftpl", { zone = var.zone }) }
resource "a" "c" { patch = file("../patch.yaml") }`
	tree(t, map[string]string{
		configName: `paths:
  one/: {kubernetes: 1.30, vars: {zone: a}}
  two/*.tf: {kubernetes: 1.31, vars: {zone: b}}
  new.tfvars: {kubernetes: 1.32}
  patch.yaml: {role: worker, ignore: Lost}`,
		"one/main.tf": root, "two/main.tf": root, "two/new.tfvars": `zone = "b"`,
		"boot.tftpl": script("--node-labels=zone=${zone}"), "patch.yaml": talosPatch,
	})
	check.Equal(t, nodesOf(t, "."), []string{
		"main.tf 1.30 joins map[zone:a]", "main.tf 1.30 joins map[]",
		"main.tf 1.31 joins map[zone:b]", "main.tf 1.32 joins map[zone:b]", "main.tf 1.31 joins map[]", "main.tf 1.32 joins map[]",
	})
	check.Equal(t, findingsOf(t, "."), nil)
}

func TestStrictCanBeReached(t *testing.T) {
	tree(t, map[string]string{
		configName: "paths: {vars/: {ignore: [Unread]}}", "vars/all.yaml": "node_taints: [a:NoSchedule]\n",
		"a.sh": script("--node-labels=a=$A # nodemark:ignore Unresolved"),
	})
	code, stdout, _ := execute("", "-strict", ".")
	check.Equal(t, code, exitClean)
	check.Contains(t, stdout, "0 notes, 2 ignored; 1 file read, 1 not read")

	check.NoError(t, os.WriteFile("vars/b.sh", []byte(script("--node-labels=a=$A")), 0o600))
	code, stdout, _ = execute("", "-strict", ".")
	check.Equal(t, code, exitFindings)
	check.Contains(t, stdout, "vars/b.sh:2: note: ")
}

func FuzzConfig(f *testing.F) {
	f.Add("paths: {a/**: &a {role: worker, vars: {a: b}}, '{b,c}': *a}\nexclude: [c]\n---\nignore: Lost")
	place := regexp.MustCompile(`^name:\d+: `)
	f.Fuzz(func(t *testing.T, config string) {
		rules, err := parseConfig("name", []byte(config))
		if err != nil {
			check.Equal(t, place.MatchString(err.Error()), true)
			return
		}
		for _, r := range rules {
			check.Equal(t, r.covers(".", true), r.pattern == nil)
		}
	})
}

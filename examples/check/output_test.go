package main

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
)

// onScreen returns the text of a run as a screen would get it.
func onScreen(t *testing.T, s screen, args ...string) string {
	t.Helper()
	line, err := parseCommandLine(args)
	check.NoError(t, err)
	result, err := newChecker(line, nil).check()
	check.NoError(t, err)
	var out strings.Builder
	check.NoError(t, writeText(&out, result, s))
	return out.String()
}

// TestOutputs checks a repository that has a finding of each severity, and one that is ignored.
func TestOutputs(t *testing.T) {
	t.Chdir("testdata/repository")
	for name, args := range map[string]string{
		"directory": ".", "verbose": "-v .", "strict": "-strict .", "named": "edge.sh", "both": "edge.sh .",
		"json": "-format json .", "github": "-format github .", "sarif": "-format sarif .",
	} {
		t.Run(name, func(t *testing.T) {
			_, stdout, stderr := execute("", strings.Fields(args)...)
			check.Equal(t, stderr, "")
			check.Golden(t, "../"+name+".golden", strings.ReplaceAll(stdout, ownVersion(), "VERSION"))
		})
	}
	check.Golden(t, "../terminal.golden", onScreen(t, screen{isTerminal: true, hasColour: true}, "-v", "."))
}

func TestJSONHasNoNull(t *testing.T) {
	for _, format := range []string{"json", "sarif"} {
		_, stdout, _ := execute("", "-format", format, "-")
		check.Equal(t, strings.Contains(stdout, "null"), false)
		check.Contains(t, stdout, "[]")
	}
}

func TestSARIFTextIsNoMarkup(t *testing.T) {
	check.Equal(t, sarifText(`taints[0]: "{0}"`), `taints[0]: "{{0}}"`)
	check.Equal(t, sarifText(`"\[a](https://example.com)"`), `"\\\[a\](https://example.com)"`)
	check.Equal(t, uriOf("/a b/c"), "file:///a%20b/c")
}

func TestExcerpts(t *testing.T) {
	const config = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nregisterWithTaints:\n"
	for name, tc := range map[string]struct{ file, want string }{
		"a flag among secrets": {script("--token=s3cr3t --node-labels=ok=1,tier=a/b --key s3cr3t"), "2 | …tier=a/b…"},
		"a map's entry":        {"machine:\n  nodeLabels:\n    \"tier\": \"a/b\" # s3cr3t\n", `3 | "tier": "a/b"…`},
		"an object":            {config + "- {key: a, effect: NoExecute}\n- effect: Never # s3cr3t\n  key: b\n- key: c\n  effect: NoSchedule\n", "5 | effect: Never\n6 | key: b"},
		"a field of an object": {
			"resource \"aws_eks_node_group\" \"a\" {\n  taint {\n    key = \"a\"\n    effect = \"Never\"\n  }\n}\n",
			"3 | key = \"a\"\n4 | effect = \"Never\"",
		},
		"a blob":    {boottest.InBase64(script(losesTaint + " --token=s3cr3t")), ""},
		"in UTF-16": {boottest.InUTF16("node-taint:\r\n- a:Never\r\n"), "2 | a:Never"},
	} {
		t.Run(name, func(t *testing.T) {
			file := "file"
			if strings.HasPrefix(tc.file, "resource") {
				file = "main.tf"
			}
			tree(t, map[string]string{file: tc.file})
			output := onScreen(t, screen{isTerminal: true}, ".")
			var shown []string
			for line := range strings.Lines(output) {
				if strings.HasPrefix(line, " ") {
					shown = append(shown, strings.TrimSpace(line))
				}
			}
			check.Contains(t, output, " 1 error")
			check.Equal(t, strings.Join(shown, "\n"), tc.want)
			check.Equal(t, strings.Contains(output, boottest.Secret), false)
		})
	}
}

func TestProgressIsTakenAway(t *testing.T) {
	seconds, done := make(chan time.Time), make(chan struct{})
	go func() {
		seconds <- time.Time{}
		close(done)
	}()
	var out strings.Builder
	showProgress(&out, func() int64 { return 7 }, seconds, done)
	const line = "Checking: 7 files searched, 1 s"
	check.Equal(t, out.String(), "\r"+line+"\r"+strings.Repeat(" ", len(line))+"\r")
}

func TestEachCodeHasATitleAndAnEntry(t *testing.T) {
	check.Equal(t, slices.Sorted(maps.Keys(titles)), slices.Sorted(slices.Values(append(boottest.Codes(), unusedIgnore))))
	for code := range titles {
		name, _, _ := strings.Cut(strings.TrimPrefix(linkTo(code), manual), "#")
		page, err := os.ReadFile("../../docs/" + name)
		check.NoError(t, err)
		check.Contains(t, string(page), "# "+string(code)+"\n")
	}
}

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

// TestBootLimitsUnderAMemoryCap gives examples/check the worst files we know of, with
// 512 MiB of memory. Each must end in a refusal that names a limit, or in a report.
func TestBootLimitsUnderAMemoryCap(t *testing.T) {
	dir := t.TempDir()
	checker := filepath.Join(dir, "check")
	build := exec.Command("go", "build", "-o", checker, "./examples/check")
	// See TestLimitsUnderAMemoryCap for why there is no cgo.
	build.Dir, build.Env = "../..", append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	const (
		script    = "#!/bin/sh\nkubelet --node-labels=a=b\n"
		unit      = "[Service]\nExecStart=kubelet --node-labels=a=b "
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
	// An empty says stands for a file that is just within the limits.
	for _, tc := range []struct{ name, text, says string }{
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
		{"deep subshells", script + strings.Repeat("( ", 300_000), "64 levels"},
		{"deep substitutions", script + strings.Repeat(`"$(`, 200_000), "64 levels"},
		{"deep conditions", script + strings.Repeat("if ", 600_000), "64 levels"},
		{"deep template", repeat(script, "{% if a %}", ""), "limit of"},
		{"thousands of files", repeat(script, ":>/f#\n", ""), "limit of"},
		{"thousands of Nodes", repeat("", "kubelet --v=#\n", ""), "limit of"},
		{"a command in every other byte", repeat(script, "a;", ""), "400000 words"},
		{"the most commands allowed", script + strings.Repeat("a;", 399_000), "400000 words"},
		{"the longest pipeline", script + strings.Repeat("a|", 399_000) + "a", "400000 words"},
		{"the longest word", script + "a " + strings.Repeat("$a", 399_000), "400000 words"},
		{"the longest sum", script + "a $((" + strings.Repeat("1+", 399_000) + "1))", ""},
		{"functions that double", script + functions + "f20", "limit of"},
		{"a variable that doubles", script + "a=x\n" + strings.Repeat("a=$a$a\n", 40), "16 MiB of expanded"},
		{"a variable of words that doubles", script + "a='x '\n" + strings.Repeat("a=$a$a\n", 19) + "b $a $a", "limit of"},
		{"a file that doubles", script + "echo x>/a\n" + strings.Repeat("cat /a >>/a\n", 40), "16 MiB"},
		{"a placeholder in every few bytes", repeat(script, "{{a}}", ""), "limit of"},
		{"a word in every other byte of a unit", repeat(unit, "a\t", ""), "400000 words"},
		{"an escape in every other byte of a unit", repeat(unit, `\t`, ""), "400000 words"},
		{"a line in every byte of a unit", repeat(unit, "\n", ""), "400000 words"},
		{"a label in every other byte", repeat(unit+"--node-labels=", "a,", ""), "limit of"},
		{"a mention in every few bytes", repeat("", "nodeLabels ", ""), "20000 mentions"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			path := filepath.Join(dir, "user-data")
			check.NoError(t, os.WriteFile(path, []byte(tc.text), 0o600))
			var stderr bytes.Buffer
			cmd := exec.Command("prlimit", fmt.Sprint("--data=", 512<<20), checker, path)
			cmd.Env, cmd.Stderr = append(os.Environ(), "GOGC=100"), &stderr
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

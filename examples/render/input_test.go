//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

func write(t *testing.T, name, content string) {
	t.Helper()
	check.NoError(t, os.WriteFile(name, []byte(content), 0o600))
}

func TestAPipeAmongTheSourcesIsNotOpened(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a.yaml", "labels: {a: b}")
	check.NoError(t, syscall.Mkfifo("pipe", 0o600))
	check.NoError(t, os.Symlink("pipe", "link"))
	stdout, _, _ := execute(t, ".")
	check.Equal(t, stdout, "--node-labels=a=b\n")

	check.NoError(t, os.Symlink("pipe", "b.yaml"))
	_, stderr, code := execute(t, ".")
	check.Equal(t, code, 1)
	check.Contains(t, stderr, "b.yaml: this is a pipe")
}

func TestNoFileIsCutOff(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "huge", strings.Repeat("\n", maxFile+1))
	for _, flags := range []string{"", "-labels-file", "-config", "-edit", "-format nodeadm -before", "-format nodeadm -after"} {
		stdout, stderr, _ := execute(t, flags+" huge")
		check.Equal(t, stdout, "")
		check.Contains(t, stderr, "huge", "larger than the limit")
	}
	write(t, "script", "#!/bin/bash\n/etc/eks/bootstrap.sh prod --kubelet-extra-args ''\n"+strings.Repeat("# padding\n", 450_000)+"echo end\n")
	stdout, stderr, _ := execute(t, "-label a=b -edit script")
	if refused := stdout == "" && strings.Contains(stderr, "limit"); !refused && !strings.HasSuffix(stdout, "echo end\n") {
		t.Errorf("the edit has %d bytes, and the error is %q", len(stdout), stderr)
	}
}

// TestGrowthIsLinear counts allocated bytes, which unlike time do not depend on the machine.
func TestGrowthIsLinear(t *testing.T) {
	for name, prepare := range map[string]func(t *testing.T, n int){
		"unmatched removals": func(t *testing.T, n int) {
			var keys strings.Builder
			for i := range n {
				fmt.Fprintf(&keys, "k%d,", i)
			}
			write(t, "a.yaml", "remove: {labels: ["+keys.String()+"]}")
		},
		"sources that override one key": func(t *testing.T, n int) {
			for i := range n {
				write(t, fmt.Sprint(i, ".yaml"), fmt.Sprintf("labels: {shared: v%d, k%[1]d: v}", i))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			allocated := func(n int) uint64 {
				t.Chdir(t.TempDir())
				prepare(t, n)
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				check.Equal(t, run([]string{"-explain", "."}, io.Discard, io.Discard), 0)
				runtime.ReadMemStats(&after)
				return after.TotalAlloc - before.TotalAlloc
			}
			if small, large := allocated(250), allocated(1000); large > 6*small {
				t.Errorf("four times the input allocates %d bytes instead of %d", large, small)
			}
		})
	}
}

func TestNoInputActsInALog(t *testing.T) {
	const hostile = "a\n::error::\x1b[2J\u009b##[error]"
	t.Chdir(t.TempDir())
	write(t, hostile, fmt.Sprintf("{remove: {labels: [b]}, annotations: {c: %q}}", hostile))
	write(t, "::error::", fmt.Sprintf("{labels: {%q: %[1]q}, %[1]q: c}", hostile))
	write(t, "over", "annotations: {c: d}")
	for _, args := range [][]string{
		{hostile}, {"::error::"}, {"-defer", "-explain", hostile}, {"-defer", "-explain", "-format", "shell", hostile, "over"},
		{"-defer", "-format", "json", hostile}, {hostile + ".gone"}, {"-config", hostile + ".gone"}, {"-labels-file", hostile},
		{"-edit", hostile}, {"-edit", "::error::"}, {"-label", hostile}, {"-" + hostile}, {"-format", hostile}, {"-kubernetes", hostile},
	} {
		var out strings.Builder
		run(args, &out, &out)
		check.Contains(t, out.String(), "error")
		if text := "\n" + out.String(); strings.Contains(text, "\n::") || strings.Contains(text, "##[") || strings.ContainsAny(text, "\x1b\u009b") {
			t.Errorf("%q prints %q", args, &out)
		}
	}

	var out strings.Builder
	run([]string{"-defer", "-format", "json", hostile}, &out, io.Discard)
	var got struct{ Warnings []nodemeta.Warning }
	check.NoError(t, json.Unmarshal([]byte(out.String()), &got))
	check.Equal(t, got.Warnings[0].Source, hostile)
}

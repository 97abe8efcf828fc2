package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nodemark/nodemark/internal/testing/check"
)

// repeat fills just under 4 MiB with numbered items.
func repeat(head, item, tail string) string {
	text := []byte(head)
	for i := 0; len(text) < 4<<20-100; i++ {
		text = append(text, strings.ReplaceAll(item, "#", fmt.Sprint(i))...)
	}
	return string(text) + tail
}

// TestLimitsUnderAMemoryCap gives examples/render the worst files we know of, with
// 512 MiB of memory. Each must end in a refusal that names a limit, not in a crash.
func TestLimitsUnderAMemoryCap(t *testing.T) {
	dir := t.TempDir()
	render := filepath.Join(dir, "render")
	build := exec.Command("go", "build", "-o", render, "./examples/render")
	build.Dir = "../.."
	// With cgo each thread reserves a stack of 8 MiB. It is hardly used, but counts
	// towards the cap, so the result would depend on the number of cores.
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	bomb := "a0: &a0 [x, x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	refuses := func(t *testing.T, text, says string, flags ...string) {
		t.Helper()
		path := filepath.Join(dir, "input.yaml")
		check.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		var stderr bytes.Buffer
		cmd := exec.Command("prlimit", slices.Concat([]string{fmt.Sprint("--data=", 512<<20), render}, flags, []string{path})...)
		cmd.Env = append(os.Environ(), "GOGC=100") // The limits are stated for Go's default.
		cmd.Stderr = &stderr
		start := time.Now()
		stdout, err := cmd.Output()
		check.Error(t, err, "exit status 1")
		check.Equal(t, string(stdout), "")
		check.Contains(t, stderr.String(), says)
		t.Logf("%v, %d MiB", time.Since(start).Round(10*time.Millisecond), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10)
	}
	for _, tc := range []struct{ name, text, says string }{
		{"too large", strings.Repeat("# comment\n", 1<<20), "4 MiB"},
		{"deep", "labels: " + strings.Repeat("[", 500_000), "64 levels"},
		{"alias bomb", bomb, "aliases expand"},
		{"a node in every byte", repeat("labels: {", "a,", "}"), "keys and values"},
		{"the most nodes allowed", "labels: {" + strings.Repeat("a,", 524_000) + "}", "1000 faults"},
		{"the most items allowed", "taints:\n" + strings.Repeat("- a\n", 1_048_000), "1000 faults"},
		{"label map", repeat("labels:\n", " k#: v\n", ""), "128 KiB"},
		{"label list", repeat("labels:\n", "- k#\n", ""), "128 KiB"},
		{"label lines", repeat("labels: |\n", " k#\n", ""), "128 KiB"},
		{"JSON", repeat(`{"labels": {`, `"label-#": "v",`, `"z": ""}}`), "128 KiB"},
		{"taints", repeat("taints:\n", "- k#:NoSchedule\n", ""), "128 KiB"},
		{"removals", repeat("remove:\n taints: |\n", "  k#\n", ""), "100000 removals"},
		{"the most removals allowed", repeat("labels: k8s.io/a\nremove:\n taints: |\n", "  "+strings.Repeat("k", 36)+"#\n", ""), "-defer"},
		{"restricted labels", repeat("labels:\n", " k8s.io/#: v\n", ""), "1000 faults"},
		{"annotations", repeat("annotations:\n", " k#: v\n", ""), "262144"},
	} {
		t.Run(tc.name, func(t *testing.T) { refuses(t, tc.text, tc.says) })
	}
	t.Run("taints for a config", func(t *testing.T) {
		refuses(t, repeat("taints:\n", "- k#:NoSchedule\n", ""), "limit of 10000", "-format", "nodeadm")
	})
	t.Run("config fields", func(t *testing.T) {
		refuses(t, repeat("", "k#: v\n", ""), "262144 keys and values", "-taint", "a:NoSchedule", "-config")
	})
	t.Run("the most config items allowed", func(t *testing.T) {
		refuses(t, "registerWithTaints:\n"+strings.Repeat("- a\n", 262_000), "1000 faults", "-label", "a=b", "-config")
	})
}

package limit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/boot/limit"
	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

const kubelet = "kubelet --node-labels=a=1\n"

func numbered(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

// calls returns a script in which n functions are running when the kubelet starts.
func calls(n int) string {
	script := "f1() { " + kubelet + "}\n"
	for i := 2; i <= n; i++ {
		script += fmt.Sprintf("f%d() { if true; then f%d; fi; }\n", i, i-1)
	}
	return script + fmt.Sprint("f", n)
}

func zipped(layers int) string {
	file := kubelet
	for range layers {
		file = InGzip(file)
	}
	return file
}

func TestInputAtTheLimitsIsRead(t *testing.T) {
	for name, file := range map[string]string{
		"calls":             calls(limit.MaxCalls),
		"gzip":              zipped(limit.MaxDepth),
		"blocks":            strings.Repeat("{ ", limit.MaxNesting) + kubelet + strings.Repeat("}\n", limit.MaxNesting),
		"a long elif":       "if false; then :\n" + strings.Repeat("elif false; then :\n", 500) + "else " + kubelet + "fi",
		"a long chain":      strings.Repeat("true && ", 5000) + kubelet,
		"comments":          strings.Repeat("# It's a comment.\n", 10_000) + kubelet,
		"appends to arrays": numbered("A+=(--v=%d)\n", 20_000) + kubelet,
		"appends to a file": numbered("echo %d >>/log\n", 20_000) + kubelet,
		"appends to a word": numbered("A+=,k%d=v\n", 1500) + kubelet,
		"commands":          strings.Repeat("a b\n", 100_000) + kubelet,
	} {
		t.Run(name, func(t *testing.T) {
			report, err := boot.Predict("f.sh", []byte(file), boot.Options{})
			check.NoError(t, err)
			check.Contains(t, Summary(report), " joins a=1")
		})
	}
}

func TestLimits(t *testing.T) {
	const work = "160 million units"
	nested := kubelet
	for range limit.MaxDepth + 1 {
		nested = "eval '" + strings.ReplaceAll(nested, "'", `'"'"'`) + "'"
		if len(nested) > 1000 {
			nested = "echo " + InBase64(InGzip(nested)) + "|base64 -d|zcat|sh"
		}
	}
	for _, tc := range []struct{ name, file, says string }{
		{"size", strings.Repeat("#", boot.MaxSize+1), "4 MiB for one file"},
		{"scripts in scripts", nested, "16 levels"},
		{"calls", calls(limit.MaxCalls + 1), "64 levels"},
		{"gzip", zipped(limit.MaxDepth + 1), "16 levels"},
		{"an array that doubles", kubelet + `A=("")` + strings.Repeat(`; A=("${A[@]}" "${A[@]}")`, 30), work},
		{"a text for many files", kubelet + "tee " + numbered("/f%d ", 19_000) + "<<<" + strings.Repeat("x", 200_000), work},
		{"subshells", kubelet + strings.Repeat("( ", 100_000), "64 levels"},
		{"arithmetic", kubelet + "((" + strings.Repeat("! ", 100_000), "64 levels"},
		{"blocks", kubelet + strings.Repeat("{ ", 70) + "a" + strings.Repeat(";}", 70), "64 levels"},
		{"template", strings.Repeat("{% if x %}", 70) + kubelet, "64 levels"},
		{"YAML", "nodeLabels: " + strings.Repeat("[", 70) + strings.Repeat("]", 70), "64 levels"},
		{"a variable that doubles", kubelet + "a=" + strings.Repeat("x", 1000) + "\n" + strings.Repeat("a=$a$a\n", 40), work},
		{"files", kubelet + ": " + numbered(">f%d ", 20_001), "20000 files"},
		{"Nodes", numbered("kubelet --v=%d\n", 1001), "1000 Nodes"},
		{"mentions", strings.Repeat("nodeLabels ", 20_001), "20000 mentions"},
		{"commands", kubelet + strings.Repeat(":;", 500_000), work},
	} {
		t.Run(tc.name, func(t *testing.T) {
			report, err := boot.Predict("f.sh", []byte(tc.file), boot.Options{})
			check.Error(t, err, "f.sh", "limit of "+tc.says)
			check.Equal(t, report, nil)
		})
	}
}

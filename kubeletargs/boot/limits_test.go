package boot

import (
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
)

func TestLimits(t *testing.T) {
	const kubelet = "kubelet --node-labels=a=1\n"
	nested := kubelet
	for range maxDepth {
		nested = "eval '" + strings.ReplaceAll(nested, "'", `'"'"'`) + "'"
		if len(nested) > 1000 {
			nested = "echo " + inBase64(inGzip(nested)) + "|base64 -d|zcat|sh"
		}
	}
	for _, tc := range []struct{ name, file, says string }{
		{"size", strings.Repeat("#", MaxSize+1), "4 MiB for one file"},
		{"scripts in scripts", nested, "16 levels"},
		{"a script that runs itself", hereDocument("/a.sh", "/a.sh; /a.sh") + "\n/a.sh\n" + kubelet, "16 levels"},
		{"subshells", kubelet + strings.Repeat("( ", 100_000), "64 levels"},
		{"arithmetic", kubelet + "((" + strings.Repeat("! ", 100_000), "64 levels"},
		{"blocks", kubelet + strings.Repeat("{ ", 70) + "a" + strings.Repeat(";}", 70), "64 levels"},
		{"template", strings.Repeat("{% if x %}", 70) + kubelet, "64 levels"},
		{"YAML", "nodeLabels: " + strings.Repeat("[", 70) + strings.Repeat("]", 70), "64 levels"},
		{"a variable that doubles", kubelet + "a=" + strings.Repeat("x", 1000) + "\n" + strings.Repeat("a=$a$a\n", 40), "16 MiB of expanded variables"},
		{"files", kubelet + strings.Repeat(":>a\n", 20_000), "20000 files"},
		{"Nodes", strings.Repeat(kubelet, 1001), "1000 Nodes"},
		{"mentions", strings.Repeat("nodeLabels ", 20_001), "20000 mentions"},
		{"commands", kubelet + strings.Repeat(":;", 500_000), "400000 words and commands"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			report, err := Predict("f", []byte(tc.file), Options{})
			check.Error(t, err, "f:", "limit of "+tc.says)
			check.Equal(t, report, nil)
		})
	}
}

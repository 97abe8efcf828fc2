package boottest

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
)

// An Answer is what a provisioner's own functions made of a file with one pool.
// internal/e2e/record-pools records them.
type Answer struct {
	File, Refusal string
	Labels        map[string]string
	Taints        []string
	UserData      string
}

// EachAnswer calls compare with each answer of testdata/answers.json that is no refusal, and with the
// Nodes of its file. For a refusal, it checks that the report has an error or a warning.
func EachAnswer(t *testing.T, compare func(t *testing.T, a Answer, nodes []boot.Node)) {
	t.Helper()
	data, err := os.ReadFile("testdata/answers.json")
	check.NoError(t, err)
	var answers []Answer
	check.NoError(t, json.Unmarshal(data, &answers))
	check.Equal(t, len(answers) > 0, true)
	for _, a := range answers {
		t.Run("", func(t *testing.T) {
			report, err := boot.Predict("pool.yaml", []byte(a.File), Row{}.Options())
			check.NoError(t, err)
			CheckLaws(t, report)
			if a.Refusal == "" {
				compare(t, a, report.Nodes)
			} else if !slices.ContainsFunc(findings(report), func(f boot.Finding) bool { return f.Severity != boot.Note }) {
				t.Errorf("no finding, though the provisioner says %q", a.Refusal)
			}
			if t.Failed() {
				t.Logf("%s\n%s\n%s", a.File, Summary(report), Messages(report))
			}
		})
	}
}

package karpenter_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
)

// An answer is what Karpenter's own functions made of some userData, for a NodePool with the label
// and the taint "pool". internal/e2e/record-karpenter records them.
type answer struct {
	Name, Family, UserData string
	Output, Refusal        string
}

// outcome is what a report says of a machine, less what comes from its NodePool.
type outcome struct {
	Fails   bool
	Entries []string
}

func outcomeOf(report *boot.Report) (o outcome) {
	for _, n := range report.Nodes {
		o.Fails = o.Fails || n.Verdict == boot.Fails
		for _, s := range []nodemeta.Spec{n.Spec, n.Maybe} {
			o.Entries = slices.AppendSeq(o.Entries, maps.Keys(s.Labels))
			for _, t := range s.Taints {
				o.Entries = append(o.Entries, t.Key)
			}
		}
	}
	// Every machine has the two taints with a slash, though a class whose userData has no Node shows neither.
	o.Entries = slices.DeleteFunc(o.Entries, func(key string) bool { return key == "pool" || strings.Contains(key, "/") })
	slices.Sort(o.Entries)
	return o
}

// TestClassesAgreeWithKarpenter holds the report on an EC2NodeClass to that on the user data which Karpenter made of it.
func TestClassesAgreeWithKarpenter(t *testing.T) {
	data, err := os.ReadFile("testdata/answers.json")
	check.NoError(t, err)
	var answers []answer
	check.NoError(t, json.Unmarshal(data, &answers))
	check.Equal(t, len(answers) > 0, true)
	for _, a := range answers {
		t.Run(a.Family+"/"+a.Name, func(t *testing.T) {
			userData, err := json.Marshal(a.UserData)
			check.NoError(t, err)
			class := Lines("apiVersion: karpenter.k8s.aws/v1", "kind: EC2NodeClass", "spec:", "  amiFamily: "+a.Family, "  userData: "+string(userData))
			report, err := boot.Predict("class.yaml", []byte(class), Row{}.Options())
			check.NoError(t, err)
			CheckLaws(t, report)

			want := outcome{Fails: true}
			if a.Refusal == "" {
				made, err := boot.Predict("user-data", []byte(a.Output), Row{}.Options())
				check.NoError(t, err)
				check.Equal(t, len(made.Nodes), 1)
				want = outcomeOf(made)
			}
			got := outcomeOf(report)
			check.Equal(t, got, want)
			// Each case gives the label a, or else the taint t. Nothing is lost silently.
			isLost := !got.Fails && len(got.Entries) == 0 && !strings.Contains(a.UserData, "pool=")
			if t.Failed() || isLost && !strings.Contains(Messages(report), "is lost") {
				t.Errorf("the report is %s\n%s", Summary(report), Messages(report))
			}
		})
	}
}

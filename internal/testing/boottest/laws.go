package boottest

import (
	"cmp"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
)

// CheckLaws checks what holds for the report of any input.
func CheckLaws(t *testing.T, report *boot.Report) {
	t.Helper()
	for _, n := range report.Nodes {
		fatal, doubt := false, false
		for _, f := range n.Findings {
			fatal = fatal || f.Severity == boot.Error && f.Code != boot.Lost
			doubt = doubt || f.Severity != boot.Error
			if f.Severity == boot.Note && n.Verdict == boot.Joins {
				t.Errorf("a Node joins for certain, despite %s", f)
			}
		}
		if n.Verdict != boot.Unknown && len(n.Maybe.Labels)+len(n.Maybe.Taints) > 0 {
			t.Errorf("a Node that %s has entries that only may be: %s", n.Verdict, Summary(report))
		}
		if fatal != (n.Verdict == boot.Fails) || n.Verdict == boot.Unknown && !doubt || n.Line < 1 {
			t.Errorf("the findings do not bear out the verdict: %s", Summary(report))
		}
	}
}

// FuzzLauncher checks, from the files of some rows on, that any input gives a refusal or a
// report whose findings are in the file, whose verdicts agree with them, and whose Nodes
// are valid if they join.
func FuzzLauncher(f *testing.F, rows []Row) {
	f.Helper()
	for _, r := range rows {
		f.Add(r.File)
	}
	f.Fuzz(func(t *testing.T, file string) {
		report, err := boot.Predict("f.sh", []byte(file), boot.Options{})
		if err != nil {
			return
		}
		// A carriage return ends a line only in a file that has no LF.
		lines := 1 + cmp.Or(strings.Count(file, "\n"), strings.Count(file, "\r"))
		for _, n := range report.Nodes {
			fatal := false
			for _, each := range n.Findings {
				fatal = fatal || each.Severity == boot.Error && each.Code != boot.Lost
				if each.Line < 1 || each.Line > lines {
					t.Errorf("%v is not in the file", each)
				}
			}
			if fatal != (n.Verdict == boot.Fails) {
				t.Errorf("the verdict is %s, with %v", n.Verdict, n.Findings)
			}
			errs := nodemeta.Validate(nodemeta.Spec{Labels: n.Spec.Labels, StartupTaints: n.Spec.Taints}, nil)
			if n.Verdict == boot.Joins && len(errs) > 0 {
				t.Errorf("the Node joins, though %v", errs)
			}
		}
	})
}

// Package boottest has what the tests of the layers and launchers under package boot share:
// rows of files with the Nodes that they come to, and the makers of such files.
package boottest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// Secret stands beside labels in the files of the tests. No finding may quote it.
const Secret = "s3cr3t"

// A Row is a file and what it comes to.
type Row struct {
	Name, File string
	// Want is as [Summary] writes it.
	Want string
	// Says are parts of the messages.
	Says []string
	// Minor is the version that is given. It is 1.34 if empty, and none if "guess".
	Minor string
	Vars  map[string]string
	Allow []string
}

// Options returns those that the row gives.
func (r Row) Options() boot.Options {
	o := boot.Options{Vars: r.Vars, AllowLabels: r.Allow}
	if r.Minor == "" {
		o.Kubernetes = version.MustParse("1.34")
	} else if r.Minor != "guess" {
		o.Kubernetes = version.MustParse(r.Minor)
	}
	return o
}

// CheckRows checks the file of each row, in a subtest of its name.
func CheckRows(t *testing.T, rows []Row) {
	t.Helper()
	for _, r := range rows {
		t.Run(r.Name, func(t *testing.T) {
			report, err := boot.Predict("f.sh", []byte(r.File), r.Options())
			check.NoError(t, err)
			r.Check(t, report)
		})
	}
}

// CheckPoolRows is [CheckRows] for files of YAML, which must also be worth a search's while, obey the
// laws, and come to the same however an editor has saved them.
func CheckPoolRows(t *testing.T, rows []Row) {
	t.Helper()
	for _, r := range rows {
		t.Run(r.Name, func(t *testing.T) {
			crlf := strings.ReplaceAll(r.File, "\n", "\r\n")
			for _, file := range []string{r.File, crlf, machine.ByteOrderMark + r.File, InUTF16(crlf), strings.TrimSuffix(r.File, "\n")} {
				report, err := boot.Predict("pool.yaml", []byte(file), r.Options())
				check.NoError(t, err)
				r.Check(t, report)
				CheckLaws(t, report)
				if r.Want != "" && !boot.MayMention([]byte(file)) {
					t.Error("a search would pass over the file")
				}
				if t.Failed() {
					t.Fatalf("in %q", file)
				}
			}
		})
	}
}

// Check compares a report with the row.
func (r Row) Check(t *testing.T, report *boot.Report) {
	t.Helper()
	if got := Summary(report); got != r.Want {
		t.Errorf("got  %s\nwant %s\n%s", got, r.Want, Messages(report))
	}
	checkParts(t, report)
	check.Contains(t, Messages(report), r.Says...)
	if said := Messages(report); strings.Contains(said, Secret) || strings.Contains(said, "$nodemark") {
		t.Errorf("a finding quotes too much:\n%s", said)
	}
}

// Codes returns all that a report may have. The checker must know each of them.
func Codes() []boot.Code {
	return []boot.Code{
		boot.Invalid, boot.Lost, boot.Encoding, boot.Unresolved, boot.Unread, boot.TaintsInLoop, boot.AutoscalerHint, boot.AwaitedTaint,
		boot.MalformedItem, boot.LateLabels, boot.Code(finding.DeprecatedKey), boot.Code(finding.OverwrittenKey), boot.Code(finding.NewerMinor),
	}
}

// checkParts checks that each finding has one of [Codes], and a message that is made of its cause and remedy.
func checkParts(t *testing.T, report *boot.Report) {
	t.Helper()
	for _, f := range findings(report) {
		if !slices.Contains(Codes(), f.Code) {
			t.Errorf("%v has the code %s", f, f.Code)
		}
		// A colon stands before the values that Kubernetes supports.
		wholes := []string{finding.Detail(f.Cause, f.Remedy), f.Cause + ": " + f.Remedy}
		if f.Cause == "" || !slices.Contains(wholes, f.Message) {
			t.Errorf("%v has the cause %q and the remedy %q", f, f.Cause, f.Remedy)
		}
	}
}

func findings(report *boot.Report) (all []boot.Finding) {
	for _, n := range report.Nodes {
		all = append(all, n.Findings...)
	}
	return append(all, report.Findings...)
}

// Summary returns a report as in
//
//	systemd@2 joins a=1,b=2 t=:NoSchedule [error Lost@3]; [note Unread@9]
//
// Each Node has its launcher, line, verdict, labels, taints and findings. What it has only on
// some paths follows the word "maybe". The findings of no Node come last.
func Summary(report *boot.Report) string {
	list := func(findings []boot.Finding) string {
		var parts []string
		for _, f := range findings {
			parts = append(parts, fmt.Sprintf("%s %s@%d", f.Severity, f.Code, f.Line))
		}
		return strings.TrimSuffix("["+strings.Join(parts, ", ")+"]", "[]")
	}
	var parts []string
	for _, n := range report.Nodes {
		line := fmt.Sprintf("%s@%d %s %s", n.Launcher, n.Line, n.Verdict, entries(n.Spec))
		if maybe := entries(n.Maybe); maybe != " " {
			line += " maybe " + maybe
		}
		line += " " + list(n.Findings)
		parts = append(parts, strings.Join(strings.Fields(line), " "))
	}
	if len(report.Findings) > 0 {
		parts = append(parts, list(report.Findings))
	}
	return strings.Join(parts, "; ")
}

func entries(s nodemeta.Spec) string {
	return syntax.JoinLabels(s.Labels) + " " + syntax.JoinTaints(s.Taints...)
}

// Messages returns every finding of a report, each on a line.
func Messages(report *boot.Report) string {
	var all strings.Builder
	for _, f := range findings(report) {
		fmt.Fprintln(&all, f)
	}
	return all.String()
}

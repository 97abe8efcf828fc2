package boot

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/version"
)

// secret stands beside labels in the files of the tests. No finding may quote it.
const secret = "s3cr3t"

// A row is a file and what it comes to.
type row struct {
	name, file string
	// want is as [summary] writes it.
	want string
	// says are parts of the messages.
	says []string
	// minor is the version that is given. It is 1.34 if empty, and none if "guess".
	minor string
	vars  map[string]string
	allow []string
}

func (r row) options() Options {
	o := Options{Vars: r.vars, AllowLabels: r.allow}
	if r.minor == "" {
		o.Kubernetes = version.MustParse("1.34")
	} else if r.minor != "guess" {
		o.Kubernetes = version.MustParse(r.minor)
	}
	return o
}

func checkRows(t *testing.T, rows []row) {
	t.Helper()
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			report, err := Predict("f", []byte(r.file), r.options())
			check.NoError(t, err)
			r.check(t, report)
		})
	}
}

func (r row) check(t *testing.T, report *Report) {
	t.Helper()
	if got := summary(report); got != r.want {
		t.Errorf("got  %s\nwant %s\n%s", got, r.want, messages(report))
	}
	check.Contains(t, messages(report), r.says...)
	if said := messages(report); strings.Contains(said, secret) || strings.Contains(said, tokenPrefix) {
		t.Errorf("a finding quotes too much:\n%s", said)
	}
}

// summary returns a report as in
//
//	systemd@2 joins a=1,b=2 t=:NoSchedule [error Lost@3]; [note Unread@9]
//
// Each Node has its launcher, line, verdict, labels, taints and findings. The findings of
// no Node come last.
func summary(report *Report) string {
	list := func(findings []Finding) string {
		var parts []string
		for _, f := range findings {
			parts = append(parts, fmt.Sprintf("%s %s@%d", f.Severity, f.Code, f.Line))
		}
		return strings.TrimSuffix("["+strings.Join(parts, ", ")+"]", "[]")
	}
	var parts []string
	for _, n := range report.Nodes {
		line := fmt.Sprintf("%s@%d %s %s %s %s", n.Launcher, n.Line, n.Verdict, syntax.JoinLabels(n.Spec.Labels), syntax.JoinTaints(n.Spec.Taints...), list(n.Findings))
		parts = append(parts, strings.Join(strings.Fields(line), " "))
	}
	if len(report.Findings) > 0 {
		parts = append(parts, list(report.Findings))
	}
	return strings.Join(parts, "; ")
}

func messages(report *Report) string {
	var all strings.Builder
	for _, n := range append(report.Nodes[:len(report.Nodes):len(report.Nodes)], Node{Findings: report.Findings}) {
		for _, f := range n.Findings {
			fmt.Fprintln(&all, f)
		}
	}
	return all.String()
}

// lines joins the lines of a file.
func lines(each ...string) string { return strings.Join(each, "\n") + "\n" }

// hereDocument returns the lines of a script that write a file. Its content starts on the second.
func hereDocument(path string, content ...string) string {
	return "cat >" + path + " <<'END'\n" + lines(content...) + "END"
}

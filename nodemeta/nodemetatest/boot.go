package nodemetatest

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/boot"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// AssertBoots is [AssertRegisters] for a whole file that a machine boots from, of any
// kind that [boot.Predict] reads. The file must describe at least one Node, and each
// must have exactly what is wanted once its launcher has finished. It may also have the
// extra keys, and those that the launcher or the kubelet adds, as [boot.Node] lists them in Added.
//
// A Node whose verdict is unknown passes if what is known of it is right, since real
// user data names files and variables that only the machine has. An entry that the Node
// has only on some paths fails, whether or not it is wanted, unless its key is among extra.
// An error finding always fails. The failure never quotes the file, which may hold secrets.
func AssertBoots(t testing.TB, file []byte, v version.Minor, want nodemeta.Spec, extra ...nodemeta.Key) {
	t.Helper()
	report, err := boot.Predict("user-data", file, boot.Options{Kubernetes: v})
	if err != nil {
		t.Errorf("the file cannot be read: %v", err)
		return
	}
	loose, failed := describe(report.Findings)
	switch {
	case len(report.Nodes) == 0:
		t.Errorf("the file describes no Node:\n%s", strings.Join(loose, "\n"))
	case failed:
		t.Errorf("the file has errors:\n%s", strings.Join(loose, "\n"))
	}
	wanted := byKey(want)
	for _, n := range report.Nodes {
		extra := slices.Concat(extra, n.Added)
		got := withoutExtra(byKey(n.Spec), wanted, extra)
		causes, failed := describe(n.Findings)
		if maybe := withoutExtra(byKey(n.Maybe), wanted, extra); len(maybe) > 0 {
			causes, failed = append(onlyOnSomePaths(maybe), causes...), true
		}
		if !failed {
			differences := explain(wanted, got, &kubeletargs.Registration{}, "what the file gives the Node")
			causes, failed = append(append(differences, causes...), loose...), len(differences) > 0
		}
		if failed {
			t.Errorf("the Node at line %d would not have what is wanted on %s:\n%s\n(-want +got):\n%s", n.Line, n.Kubernetes, strings.Join(causes, "\n"), cmp.Diff(wanted, got))
		}
	}
}

func onlyOnSomePaths(maybe map[string]string) (lines []string) {
	for key := range maybe {
		lines = append(lines, key+" is not certain to be on the Node")
	}
	slices.Sort(lines)
	return lines
}

// describe returns a line for each finding, and reports whether any is an error.
func describe(findings []boot.Finding) (lines []string, failed bool) {
	for _, f := range findings {
		lines, failed = append(lines, f.String()), failed || f.Severity == boot.Error
	}
	return lines, failed
}

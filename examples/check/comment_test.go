package main

import (
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/boottest"
	"github.com/nodemark/nodemark/internal/testing/check"
)

func TestIgnoreComments(t *testing.T) {
	const (
		kubelet = "kubelet " + losesTaint
		noted   = kubelet + " --node-labels=a=$A"
		ignore  = "# nodemark:ignore Lost"
	)
	for name, tc := range map[string]struct{ file, want, says string }{
		"on the line":            {file: kubelet + " " + ignore},
		"above it":               {file: "  " + ignore + "\n" + kubelet},
		"above other comments":   {file: ignore + "\n# why\n\n" + kubelet},
		"above a long command":   {file: ignore + "\nkubelet --v=2 \\\n  " + losesTaint},
		"with a reason":          {file: ignore + ", since the Node is tainted later\n" + kubelet},
		"two codes":              {file: ignore + ", Unresolved\n" + noted},
		"two codes and no comma": {file: ignore + " Unresolved -- both are meant\n" + noted},
		"CRLF":                   {file: ignore + "\r\n" + kubelet + "\r\n"},
		"UTF-16":                 {file: boottest.InUTF16("# nodemark:ignore Invalid\nnode-taint: [a:Never]\n")},
		"Jinja":                  {file: "{# nodemark:ignore Invalid #}\nnode-taint: [a:Never]\n"},
		"Helm":                   {file: "node-taint: [a:Never] {{/* nodemark:ignore Invalid */}}\n"},
		"meant to be unused":     {file: ignore + ", UnusedIgnore\nkubelet"},
		"another code":           {file: ignore + "\n" + noted, want: "2 note Unresolved"},
		"only one line":          {file: ignore + "\n" + kubelet + "\n" + kubelet + " --v=2", want: "3 error Lost"},
		"after other code":       {file: "true " + ignore + "\n" + kubelet, want: "1 warning UnusedIgnore|2 error Lost"},
		"below it":               {file: kubelet + "\n" + ignore, want: "1 error Lost|2 warning UnusedIgnore", says: "no finding here has the code Lost"},
		"nothing is left":        {file: ignore + "\ntrue", want: "1 warning UnusedIgnore"},
		"one of two is unused":   {file: ignore + ", Unread\n" + kubelet, want: "1 warning UnusedIgnore", says: "the code Unread"},
		"a misspelt code":        {file: kubelet + " # nodemark:ignore lost", want: "1 error Lost|1 warning UnusedIgnore", says: `did you mean "Lost"?`},
		"no code":                {file: kubelet + " # nodemark:ignore", want: "1 error Lost|1 warning UnusedIgnore", says: "names no code"},
		"in a string":            {file: `echo "` + ignore + `"; ` + kubelet, want: "1 error Lost"},
		"in a script in JSON":    {file: `{"a": "#!/bin/sh\n  ` + ignore + `\ntrue\n` + kubelet + `"}`, want: "1 error Lost"},
	} {
		t.Run(name, func(t *testing.T) {
			tree(t, map[string]string{"a.sh": tc.file})
			for _, path := range []string{".", "a.sh"} {
				check.Equal(t, strings.ReplaceAll(strings.Join(findingsOf(t, path), "|"), "a.sh:", ""), tc.want)
			}
			_, stdout, _ := execute("", ".")
			check.Contains(t, stdout, tc.says)
		})
	}
}

// A module that the run only refers to may have comments for its other callers.
func TestCommentsInAModule(t *testing.T) {
	tree(t, map[string]string{
		"root/main.tf": `module "a" { source = "../module" }`,
		"module/main.tf": `resource "aws_eks_node_group" "a" {
  // nodemark:ignore Invalid
  labels = { "node-role.kubernetes.io/a" = "" }
  # nodemark:ignore Lost
}`,
	})
	check.Equal(t, findingsOf(t, "root"), nil)
	check.Equal(t, len(reportOf(t, "root").Ignored), 1)
	check.Equal(t, findingsOf(t, "."), []string{"module/main.tf:4 warning UnusedIgnore"})
}

func FuzzComments(f *testing.F) {
	f.Add("# nodemark:ignore Lost, x\r\na \\\nb {# nodemark:ignore")
	f.Fuzz(func(t *testing.T, file string) {
		for _, each := range commentsIn("a", []byte(file)).unused() {
			if each.Line < 1 || each.Line > 1+strings.Count(file, "\n") || strings.ContainsAny(each.Message, "\n\x1b") {
				t.Errorf("%q", each)
			}
		}
	})
}

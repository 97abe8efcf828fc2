package main

import (
	"os"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
)

func TestGitignorePatterns(t *testing.T) {
	for _, tc := range []struct {
		lines, path string
		want        bool
	}{
		{"*.sh", "d/a.sh", true}, {"/a.sh", "d/a.sh", false}, {"d/*.sh", "e/d/a.sh", false}, {"**/d/a.sh", "d/a.sh", true},
		{"d/**", "d", false}, {"d/**", "d/e/a", true}, {"a/**/b", "a/b", true}, {"d/", "d", false},
		{"*.sh\n!a.sh", "a.sh", false}, {"!a.sh\n*.sh", "a.sh", true}, {"#a", "#a", false}, {`\#a`, "#a", true}, {`\!a`, "!a", true},
		{"\ufeffa  \r\n", "a", true}, {`a\  `, "a ", true}, {"{a,b}", "a", false}, {"{a,b}", "{a,b}", true}, {"[", "[", false}, {"[!a]", "b", true},
	} {
		if got, _ := parseGitignore(tc.lines).decide(tc.path, false); got != tc.want {
			t.Errorf("%q gives %v for %q", tc.lines, got, tc.path)
		}
	}
}

func TestASearchHonoursGitignore(t *testing.T) {
	sets := script("--node-labels=a=b")
	tree(t, map[string]string{
		".git/HEAD": "", ".gitignore": "*.tmp\nout/\n", "d/.gitignore": "!kept.tmp\n/own.sh\n", "sub/.git": "",
		"a.tmp": sets, "own.sh": sets, "d/a.tmp": sets, "d/kept.tmp": sets, "d/own.sh": sets, "out/d/a.tmp": sets, "sub/a.tmp": sets,
	})
	check.Equal(t, reportOf(t, ".").Read, []string{"d/kept.tmp", "own.sh", "sub/a.tmp"})
	check.Equal(t, len(reportOf(t, "-no-gitignore", ".").Read), 7)
	// What the user names is wanted.
	check.Equal(t, reportOf(t, "a.tmp", "out/d", "d").Read, []string{"a.tmp", "d/kept.tmp", "out/d/a.tmp"})
	check.NoError(t, os.Remove("d/.gitignore"))
	t.Chdir("d")
	check.Equal(t, reportOf(t, ".").Read, []string{"own.sh"})
}

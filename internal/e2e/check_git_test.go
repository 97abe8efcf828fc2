package e2e

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
)

// TestSearchAgreesWithGit generates files named .gitignore, and compares the files that the checker
// reads with those that git has or would add.
func TestSearchAgreesWithGit(t *testing.T) {
	t.Parallel()
	checker, random := buildChecker(t), rand.New(rand.NewPCG(*bootSeed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	patterns := func() (lines string) {
		for range 1 + random.IntN(4) {
			names := make([]string, 1+random.IntN(3)*random.IntN(2))
			for i := range names {
				names[i] = pick("a", "b", "a.sh", "*.sh", "*", "**", "?", "[ab]*", "[!a]", "a*", "**.sh", "{a,b}", `\#c`, `a\ b`, "a b")
			}
			lines += pick("", "", "", "!", "!", "#") + pick("", "", "/") + strings.Join(names, "/") + pick("", "", "/") + pick("\n", "\n", " \n", "\r\n")
		}
		return lines
	}
	scripts := map[string]string{}
	for _, dir := range []string{"", "a/", "a/b/", "a/b/a/", "b/", "b/a b/"} {
		for _, name := range []string{"a.sh", "b.sh", "c", "#c", "{a,b}"} {
			scripts[dir+name] = "#!/bin/sh\nkubelet --node-labels=a=b\n"
		}
	}
	r := newRepository(t, scripts)
	r.git("add", "a/b/a/b.sh", "b/c")
	for range *judgeFiles {
		ignores := map[string]string{".gitignore": patterns(), "a/.gitignore": pick("", patterns())}
		r.write(ignores)
		listed := strings.Split(r.git("ls-files", "-z", "-co", "--exclude-per-directory=.gitignore"), "\x00")
		want := slices.DeleteFunc(slices.Sorted(maps.Keys(scripts)), func(name string) bool { return !slices.Contains(listed, name) })

		var report struct{ Read []string }
		out, _ := r.output(r.command(checker, "-format", "json", "."))
		check.NoError(t, json.Unmarshal([]byte(out), &report))
		if !slices.Equal(report.Read, want) {
			t.Errorf("with %q\nthe checker reads %q\nand git has       %q", ignores, report.Read, want)
		}
	}
}

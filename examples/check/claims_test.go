package main

// These tests hold sentences of docs/check.md that no other test holds.

import (
	"regexp"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
)

func TestListsOfSettingsAddUp(t *testing.T) {
	const role = "node-role.kubernetes.io/"
	tree(t, map[string]string{
		configName:        "{ignore: [Lost], allowLabels: [" + role + "a], paths: {d/: {allowLabels: [" + role + "b]}}}",
		"d/" + configName: "ignore: [Unresolved]",
		"d/a.sh":          script(losesTaint + " --node-labels=" + role + "a=," + role + "b=," + role + "c=,d=$D"),
	})
	check.Equal(t, findingsOf(t, "-allow-label", role+"c", "."), nil)
	check.Equal(t, findingsOf(t, "."), []string{"d/a.sh:2 error Invalid"})
}

func TestASearchPassesOverStatesAndMedia(t *testing.T) {
	sets := script("--node-labels=a=b")
	tree(t, map[string]string{"a.tfstate": sets, "a.tfstate.backup": sets, "a.png": sets, "a.zip": sets, "a.txt": sets})
	check.Equal(t, reportOf(t, ".").Read, []string{"a.txt"})
	check.Equal(t, reportOf(t, "a.zip").Read, []string{"a.zip"})
}

func TestSARIFHasTheFindingsOfTheText(t *testing.T) {
	codes := func(pattern, args string) (found []string) {
		_, stdout, _ := execute("", strings.Fields(args)...)
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(stdout, -1) {
			found = append(found, match[1])
		}
		return found
	}
	t.Chdir("testdata/repository")
	for _, args := range []string{".", "-v .", "-strict ."} {
		inText := codes(`\[(\w+)\]\n`, args)
		check.Equal(t, len(inText) > 0, true)
		check.Equal(t, codes(`"ruleId": "(\w+)"`, "-format sarif "+args), inText)
	}
}

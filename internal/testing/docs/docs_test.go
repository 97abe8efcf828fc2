// Package docs holds the README and the manual to the code.
package docs

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

var root = os.DirFS("../../..")

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := fs.ReadFile(root, name)
	check.NoError(t, err)
	return string(data)
}

func pages(t *testing.T) []string {
	t.Helper()
	names := []string{"README.md"}
	check.NoError(t, fs.WalkDir(root, "docs", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".md") {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func blocks(page, language string) (found []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// runsAlone reports whether a snippet is a whole program that needs no cluster. Any other
// is a part of a Go file, which the tests of its own module run.
func runsAlone(snippet string) bool {
	return strings.HasPrefix(snippet, "package main\n") && !strings.Contains(snippet, "client-go") && !strings.Contains(snippet, "controller-runtime")
}

// allCode returns every Go file, with its white space squeezed.
func allCode(t *testing.T) string {
	t.Helper()
	var code strings.Builder
	check.NoError(t, fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".go") {
			code.WriteString(squeeze(read(t, name)))
		}
		return err
	}))
	return code.String()
}

func TestEveryCodeIsExplained(t *testing.T) {
	page := read(t, "docs/reference/findings.md")
	codes := regexp.MustCompile(`\b(?:Warning|finding\.)?Code = "(\w+)"`).FindAllStringSubmatch(allCode(t), -1)
	check.Equal(t, len(codes) > 20, true)
	for _, code := range codes {
		// A limit ends a call with an error, so its code never shows.
		if code[1] != "Limit" {
			check.Contains(t, page, "| `"+code[1]+"` |")
		}
	}
}

func TestSnippetsComeFromCompiledCode(t *testing.T) {
	code := allCode(t)
	for _, page := range pages(t) {
		for _, snippet := range blocks(read(t, page), "go") {
			if !runsAlone(snippet) && !strings.Contains(code, squeeze(snippet)) {
				t.Errorf("%s: no Go file has this:\n%s", page, snippet)
			}
		}
	}
}

// goRun returns what a program prints in the root of the repository. A command's exit
// code is not judged, since the checker's samples have errors.
func goRun(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.Command("go", append([]string{"run"}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = "../../..", &stdout, &stderr
	if err := cmd.Run(); err != nil && stdout.Len() == 0 {
		t.Errorf("%v\n%s", err, &stderr)
	}
	return stdout.String()
}

// TestProgramsPrintTheirOutput holds each whole program to the text block after it, and
// each command in a console block to the lines after it.
func TestProgramsPrintTheirOutput(t *testing.T) {
	for _, name := range pages(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			page := read(t, name)
			for _, source := range blocks(page, "go") {
				if _, rest, _ := strings.Cut(page, source); runsAlone(source) {
					program := filepath.Join(t.TempDir(), "main.go")
					check.NoError(t, os.WriteFile(program, []byte(source), 0o600))
					check.Equal(t, goRun(t, program), append(blocks(rest, "text"), "")[0])
				}
			}
			for _, session := range blocks(page, "console") {
				command, output, _ := strings.Cut(session, "\n")
				check.Equal(t, goRun(t, strings.Fields(strings.TrimPrefix(command, "$ go run "))...), output)
			}
		})
	}
}

func TestSampleSourceDecodes(t *testing.T) {
	source, err := nodemeta.Decode("sample", []byte(blocks(read(t, "docs/reference/sources.md"), "yaml")[0]))
	check.NoError(t, err)
	check.Equal(t, source.Spec.Labels["example.com/cuda"], "12.10")
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, link := range regexp.MustCompile(`\]\(([^):# ]+)(?:#([^)]+))?\)`).FindAllStringSubmatch(read(t, page), -1) {
			target := path.Join(path.Dir(page), link[1])
			_, err := fs.Stat(root, target)
			if err != nil || link[2] != "" && !strings.Contains(strings.ToLower(read(t, target)), "# "+strings.ReplaceAll(link[2], "-", " ")+"\n") {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}

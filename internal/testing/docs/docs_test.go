// Package docs holds the README and the manual to the code.
package docs

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

const rootDir = "../../.."

var root = os.DirFS(rootDir)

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

// runsAlone reports whether a snippet is a whole program. Any other is a part of a Go file, which the tests of its own module run.
func runsAlone(snippet string) bool { return strings.HasPrefix(snippet, "package main\n") }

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
	page := read(t, "docs/findings.md")
	codes := regexp.MustCompile(`\b(?:Warning|finding\.)?Code = "(\w+)"`).FindAllStringSubmatch(allCode(t), -1)
	check.Equal(t, len(codes) > 20, true)
	for _, code := range codes {
		if !strings.Contains(page, "\n- `"+code[1]+"`: ") && !strings.Contains(page, "\n### "+code[1]+"\n") {
			t.Errorf("%s has no entry", code[1])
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

// output returns what a command prints in a directory. Its exit code is not judged, since the checker's samples have errors.
func output(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	if err := cmd.Run(); err != nil && stdout.Len() == 0 {
		t.Errorf("%v\n%s", err, &stderr)
	}
	return stdout.String()
}

func TestProgramsPrintTheirOutput(t *testing.T) {
	for _, name := range pages(t) {
		page := read(t, name)
		for _, source := range slices.DeleteFunc(blocks(page, "go"), func(s string) bool { return !runsAlone(s) }) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				_, rest, _ := strings.Cut(page, source)
				program := filepath.Join(t.TempDir(), "main.go")
				check.NoError(t, os.WriteFile(program, []byte(source), 0o600))
				check.Equal(t, output(t, rootDir, "go", "run", program), append(blocks(rest, "text"), "")[0])
			})
		}
	}
}

// summary matches the checker's last line, which an example may leave out.
var summary = regexp.MustCompile(`(?m)\n?^\d+ Nodes?\b.* searched.*\n\z`)

// TestCommandsPrintTheirOutput runs each console block in a directory of its own, where cat makes the
// file that it shows. A command that starts with "go run" runs in the root of the repository.
func TestCommandsPrintTheirOutput(t *testing.T) {
	bin := t.TempDir()
	output(t, rootDir, "go", "build", "-o", bin, "./examples/check", "./examples/render")
	for _, name := range pages(t) {
		for _, session := range blocks(read(t, name), "console") {
			t.Run(name, func(t *testing.T) {
				dir := t.TempDir()
				for _, step := range strings.Split("\n"+strings.TrimSuffix(session, "\n"), "\n$ ")[1:] {
					command, want, _ := strings.Cut(step+"\n", "\n")
					var got string
					switch words := strings.Fields(command); words[0] {
					case "cat":
						file := filepath.Join(dir, words[1])
						check.NoError(t, errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(want), 0o600)))
						continue
					case "go":
						got = output(t, rootDir, filepath.Join(bin, path.Base(words[2])), words[3:]...)
					default:
						got = output(t, dir, filepath.Join(bin, words[0]), words[1:]...)
					}
					if !summary.MatchString(want) {
						got = strings.TrimRight(summary.ReplaceAllString(got, ""), "\n") + "\n"
					}
					check.Equal(t, got, want)
				}
			})
		}
	}
}

func TestEachExampleShowsItsCode(t *testing.T) {
	for _, entry := range strings.Split(read(t, "docs/findings.md"), "\n### ")[1:] {
		code, _, _ := strings.Cut(entry, "\n")
		check.Contains(t, append(blocks(entry, "console"), "")[0], " ["+code+"]\n")
	}
}

func TestSampleSourceDecodes(t *testing.T) {
	source, err := nodemeta.Decode("sample", []byte(blocks(read(t, "docs/sources.md"), "yaml")[0]))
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

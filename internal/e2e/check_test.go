package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
)

const losesTaint = "#!/bin/sh\nkubelet --register-with-taints=a:NoSchedule --register-with-taints=b:NoSchedule\n"

// buildChecker returns the path of examples/check. See TestLimitsUnderAMemoryCap for why there is no cgo.
func buildChecker(t *testing.T) string {
	t.Helper()
	checker := filepath.Join(t.TempDir(), "check")
	build := exec.Command("go", "build", "-o", checker, "./examples/check")
	build.Dir, build.Env = "../..", append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return checker
}

// A repository is a new checkout, in which git has none of the user's settings.
type repository struct {
	*testing.T
	dir string
}

func newRepository(t *testing.T, files map[string]string) repository {
	t.Helper()
	r := repository{t, t.TempDir()}
	r.git("init")
	r.write(files)
	return r
}

func (r repository) write(files map[string]string) {
	r.Helper()
	for name, content := range files {
		name = filepath.Join(r.dir, name)
		check.NoError(r, os.MkdirAll(filepath.Dir(name), 0o700))
		check.NoError(r, os.WriteFile(name, []byte(content), 0o600))
	}
}

func (r repository) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.Context(), name, args...)
	cmd.Dir = r.dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	return cmd
}

// output returns all that a command prints, and its exit code.
func (r repository) output(cmd *exec.Cmd) (string, int) {
	r.Helper()
	out, err := cmd.CombinedOutput()
	if exit := new(exec.ExitError); !errors.As(err, &exit) {
		check.NoError(r, err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func (r repository) git(args ...string) string {
	r.Helper()
	out, code := r.output(r.command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...))
	if code != 0 {
		r.Fatalf("git %q: %s", args, out)
	}
	return out
}

// TestHookUnderPreCommit has pre-commit install the hook from a copy of this checkout, as it would from a URL.
func TestHookUnderPreCommit(t *testing.T) {
	t.Parallel()
	hooks := newRepository(t, nil)
	out, code := hooks.output(exec.Command("sh", "-c", `cd ../.. && git ls-files -z -co --exclude-standard | xargs -0 cp --parents -t "$0"`, hooks.dir))
	if code != 0 {
		t.Fatal(out)
	}
	hooks.git("add", ".")
	hooks.git("commit", "-m", "Copy")
	config := "repos:\n- repo: " + hooks.dir + "\n  rev: " + hooks.git("rev-parse", "HEAD") + "  hooks:\n  - {id: nodemark, args: [-strict]}\n"

	r, home := newRepository(t, map[string]string{".pre-commit-config.yaml": config, "worker.sh": losesTaint}), t.TempDir()
	modules, _ := r.output(exec.Command("go", "env", "GOMODCACHE"))
	preCommit := func() (string, int) {
		r.git("add", ".")
		cmd := r.command(lab.Program(t, "pre-commit", "", "python"), "-I", "-B", "-m", "pre_commit", "run")
		// It gives each hook a GOPATH of its own, and would download every module again.
		cmd.Env = append(cmd.Env, "PRE_COMMIT_HOME="+home, "GOMODCACHE="+strings.TrimSpace(modules))
		return r.output(cmd)
	}
	out, code = preCommit()
	check.Contains(t, out, "Failed", "worker.sh:2: error: taint a=:NoSchedule is lost", "1 Node, 1 error")
	check.Equal(t, code, 1)

	r.write(map[string]string{".nodemark.yaml": "paths: {worker.sh: {ignore: [Lost]}}"})
	out, code = preCommit()
	check.Contains(t, out, "Passed")
	check.Equal(t, code, 0)
}

func TestCheckerOnATerminal(t *testing.T) {
	t.Parallel()
	checker, r := buildChecker(t), newRepository(t, nil)
	for noColour, wantsColour := range map[string]bool{"": true, "1": false} {
		cmd := r.command(checker, "-")
		cmd.Env = append(cmd.Env, "TERM=xterm", "NO_COLOR="+noColour)
		input, err := cmd.StdinPipe()
		check.NoError(t, err)
		terminal, err := pty.StartWithAttrs(cmd, nil, nil)
		check.NoError(t, err)

		// The run lasts until it has shown its progress, since only then does it get its input.
		var shown strings.Builder
		readUntil := func(part string) {
			for buffer := make([]byte, 4096); !strings.Contains(shown.String(), part); {
				n, err := terminal.Read(buffer)
				if err != nil {
					t.Fatalf("%v; %q is missing from %q", err, part, &shown)
				}
				shown.Write(buffer[:n])
			}
		}
		readUntil("\rChecking: 0 files searched, 1 s")
		_, err = input.Write([]byte(losesTaint))
		check.NoError(t, errors.Join(err, input.Close()))
		readUntil("1 searched")
		check.Error(t, errors.Join(cmd.Wait(), terminal.Close()), "exit status 1")
		check.Contains(t, shown.String(), "   \r", "2 | …", "--register-with-taints=a:NoSchedule")
		check.Equal(t, strings.Contains(shown.String(), "\x1b["), wantsColour)
	}
}

package lab

import (
	"flag"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// The exit status of a test binary does not tell a pass from a skip, or from a
// test that never ran. So the sandboxed test writes one of these to a pipe.
const (
	verdictRan     = "ran"
	verdictSkipped = "skipped"
)

// verdictPipe is the writing end of that pipe, until a test claims it.
var verdictPipe *os.File

// Sandbox runs body in a fresh sandbox, and passes its output and its result on
// to t. Subtests of body and nested calls share that sandbox.
//
// It does so by running the test binary again, with the same flags, for t alone.
// Whatever the test does before and after the call therefore happens twice, and
// a test should call Sandbox only once. Of the environment, only PATH is kept.
// The host's files are visible as they are to an unprivileged user; t.TempDir
// and $HOME are writable and vanish with the sandbox, as do its processes.
func Sandbox(t *testing.T, body func(t *testing.T)) {
	t.Helper()
	if InSandbox() {
		reportVerdict(t)
		body(t)
		return
	}

	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close() //nolint:errcheck // only read from

	cmd := sandboxCommand(t.Context(), roleTest, rerunArgs(t.Name())...)
	cmd.Stdout = t.Output()
	cmd.Stderr = cmd.Stdout
	cmd.ExtraFiles = []*os.File{w}
	runErr := runSandbox(cmd)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	if runErr != nil {
		t.Fatalf("in the sandbox: %v", runErr)
	}

	switch verdict, err := io.ReadAll(r); {
	case err != nil:
		t.Fatal(err)
	case string(verdict) == verdictSkipped:
		t.Skip("skipped in the sandbox")
	case string(verdict) != verdictRan:
		t.Fatal("the sandbox did not reach this test; its name must be the same in every run")
	}
}

func inheritVerdictPipe() *os.File {
	const fd = 3 // the first of exec.Cmd.ExtraFiles
	syscall.CloseOnExec(fd)
	return os.NewFile(fd, "verdict")
}

// reportVerdict arranges for the outermost call of Sandbox to report.
func reportVerdict(t *testing.T) {
	pipe := verdictPipe
	if pipe == nil {
		return
	}
	verdictPipe = nil
	t.Cleanup(func() {
		verdict := verdictRan
		if t.Skipped() {
			verdict = verdictSkipped
		}
		if _, err := pipe.WriteString(verdict); err != nil {
			t.Errorf("reporting out of the sandbox: %v", err)
		}
	})
}

// rerunArgs returns this binary's arguments, amended to run the named test once.
func rerunArgs(name string) []string {
	flags := os.Args[1 : len(os.Args)-flag.NArg()]
	if n := len(flags); n > 0 && flags[n-1] == "--" {
		flags = flags[:n-1]
	}
	overrides := []string{
		"-test.run=" + runPattern(name, flag.Lookup("test.run").Value.String()),
		"-test.v=" + strconv.FormatBool(testing.Verbose()), // never test2json's framing
		"-test.count=1", "-test.cpu=", "-test.bench=", "-test.fuzz=",
		// These name files that belong to the outer run.
		"-test.testlogfile=", "-test.coverprofile=", "-test.gocoverdir=", "-test.trace=",
		"-test.cpuprofile=", "-test.memprofile=", "-test.blockprofile=", "-test.mutexprofile=",
		"--",
	}
	return slices.Concat(flags, overrides, flag.Args())
}

var parenthesized = regexp.MustCompile(`\([^()]*\)`)

// runPattern returns a -run pattern for exactly the named test, keeping what the
// outer pattern says about its subtests. An outer pattern with alternatives at
// the top level does not split by depth, so then all the subtests run.
func runPattern(name, outer string) string {
	levels := strings.Split(name, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	alternatives := strings.Contains(parenthesized.ReplaceAllString(outer, ""), "|")
	if outerLevels := strings.Split(outer, "/"); !alternatives && len(outerLevels) > len(levels) {
		levels = append(levels, outerLevels[len(levels):]...)
	}
	return strings.Join(levels, "/")
}

package main

import (
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
)

// asOperator makes the test binary run main, so that the tests see the real program.
const asOperator = "NODEMARK_TEST_AS_OPERATOR"

func TestMain(m *testing.M) {
	if os.Getenv(asOperator) != "" {
		main()
		return
	}
	lab.Main(m)
}

// command returns the operator with no credentials but those of the kubeconfig.
func command(kubeconfig string, args ...string) *exec.Cmd {
	cmd := exec.Command("/proc/self/exe", args...)
	cmd.Env = []string{asOperator + "=1", "KUBECONFIG=" + kubeconfig}
	return cmd
}

func expectRefusal(t *testing.T, cmd *exec.Cmd, cause string) {
	t.Helper()
	out, err := cmd.CombinedOutput()
	check.Error(t, err, "exit status")
	check.Contains(t, string(out), cause)
}

func TestVersion(t *testing.T) {
	out, err := command(os.DevNull, "-version").Output()
	check.NoError(t, err)
	check.Contains(t, string(out), "operator ", runtime.Version())
}

func TestBadCommandLines(t *testing.T) {
	for arg, cause := range map[string]string{
		"-gate=a:Never":                   "Never",
		"-gate=a:NoSchedule,b:NoSchedule": "exactly one taint",
		"-kubeconfig=/no/such/file":       "/no/such/file",
		"-log-level=loud":                 "loud",
		"-remove-entries":                 "not defined",
		"profiles.yaml":                   "takes only flags",
		"-leader-elect=false":             "there is no kubeconfig",
	} {
		expectRefusal(t, command(os.DevNull, arg), cause)
	}
}

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime"
)

// asController makes the test binary run main, so that the tests see the real
// program, with its flags, signals and leader election, and can measure its memory.
const asController = "NODEMARK_CAPI_TEST_AS_CONTROLLER"

// The tests share two API servers and one controller.
var (
	management, workload *apiServer
	shared               *program
	scratch              string
)

func TestMain(m *testing.M) {
	if os.Getenv(asController) != "" {
		main()
		return
	}
	ctrl.SetLogger(logr.Discard())
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) (err error) {
	if scratch, err = os.MkdirTemp("", "nodemark-capi-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, workload.stop(), management.stop(), os.RemoveAll(scratch)) }()

	var wg sync.WaitGroup
	var workloadErr error
	wg.Go(func() { workload, workloadErr = startAPIServer("config/rbac/workload.yaml") })
	management, err = startManagement()
	wg.Wait()
	if err != nil {
		return err
	}
	if workloadErr != nil {
		return workloadErr
	}

	shared = &program{}
	if err := shared.start(); err != nil {
		return err
	}
	code := m.Run()
	if err = shared.stop(); code != 0 || err != nil {
		return errors.Join(fmt.Errorf("the end of the controller's log:\n%s", shared.logTail()), err)
	}
	return nil
}

func TestVersion(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "--log-level=debug", "--version")
	cmd.Env = []string{asController + "=1"}
	out, err := cmd.Output()
	must(t, err)
	if !strings.HasPrefix(string(out), "capi ") || !strings.Contains(string(out), runtime.Version()) {
		t.Errorf("got %q", out)
	}
}

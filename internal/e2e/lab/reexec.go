package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// A role is what the test binary does as the first process of a sandbox.
type role string

const (
	roleTest     role = "test"     // run one test, for Sandbox
	roleRegister role = "register" // run one kubelet, for Register
)

const (
	roleEnv = "NODEMARK_LAB_ROLE"

	// nobody is the host's user and group behind a sandbox that root starts.
	nobody = 65534
)

// Both are written by Main before any test starts.
var (
	mainCalled bool
	sandboxed  bool
)

// Main runs the tests and exits. Call it from TestMain: it is also the entry
// point of every sandbox.
func Main(m *testing.M) {
	mainCalled = true
	r := role(os.Getenv(roleEnv))
	if r == "" {
		os.Exit(m.Run())
	}

	// A test may run this binary as an ordinary child, which has no role.
	exitOn(os.Unsetenv(roleEnv))
	exitOn(confine())
	sandboxed = true

	switch r {
	case roleTest:
		verdictPipe = inheritVerdictPipe()
		os.Exit(m.Run())
	case roleRegister:
		exitOn(serveRegister(os.Stdin, os.Stdout))
		os.Exit(0)
	default:
		exitOn(fmt.Errorf("unknown role %q", r))
	}
}

// InSandbox reports whether this process is the test binary inside a sandbox.
func InSandbox() bool {
	return sandboxed
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

// sandboxCommand returns a command that runs this binary as the first process
// of a new sandbox. When that process ends, the kernel kills all the others.
func sandboxCommand(ctx context.Context, r role, args ...string) *exec.Cmd {
	// Unlike the binary's path, this link does not lead through the private
	// directory that go test builds in.
	cmd := exec.CommandContext(ctx, "/proc/self/exe", args...)
	cmd.Env = []string{
		roleEnv + "=" + string(r),
		cacheEnv + "=" + cacheDir(),
		kubeletsEnv + "=" + os.Getenv(kubeletsEnv),
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + homeDir,
		"TMPDIR=" + tempDir,
	}

	uid, gid := os.Geteuid(), os.Getegid()
	root := uid == 0
	if root {
		uid, gid = nobody, nobody
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: 0, HostID: uid, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: 0, HostID: gid, Size: 1}},
		// The mappings alone would leave the child with the caller's identity.
		// Only root may, and must, shed its supplementary groups as well.
		Credential:                 &syscall.Credential{Uid: 0, Gid: 0, NoSetGroups: !root},
		GidMappingsEnableSetgroups: root,
		Pdeathsig:                  syscall.SIGKILL,
	}
	if !mainCalled {
		cmd.Err = errors.New("TestMain must call lab.Main")
	}
	return cmd
}

// runSandbox is cmd.Run with advice for when the sandbox cannot be made at all.
func runSandbox(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting a sandbox, which needs user namespaces and a test binary that any user may run: %w", err)
	}
	return cmd.Wait()
}

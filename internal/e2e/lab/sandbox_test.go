package lab_test

import (
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/e2e/lab"
)

var fixture = flag.String("lab.fixture", "", "what TestSandboxFixture does in its sandbox: fail, skip or log")

func TestSandboxIsolates(t *testing.T) {
	lab.Sandbox(t, func(t *testing.T) {
		if pid := os.Getpid(); pid != 1 {
			t.Errorf("process ID = %d, want 1", pid)
		}

		interfaces, err := net.Interfaces()
		if err != nil {
			t.Fatal(err)
		}
		for _, i := range interfaces {
			// Some kernels put idle tunnel devices into every namespace.
			if up, loopback := i.Flags&net.FlagUp != 0, i.Flags&net.FlagLoopback != 0; up != loopback {
				t.Errorf("interface %s is %v; want loopback, and only loopback, up", i.Name, i.Flags)
			}
		}

		uidMap, err := os.ReadFile("/proc/self/uid_map")
		if err != nil {
			t.Fatal(err)
		}
		var inside, outside, size int
		if _, err := fmt.Sscan(string(uidMap), &inside, &outside, &size); err != nil {
			t.Fatal(err)
		}
		if os.Getuid() != inside || outside == 0 || size != 1 {
			t.Errorf("user %d with map %q, want one user who is not root outside", os.Getuid(), uidMap)
		}

		if entries, err := os.ReadDir("/var/lib"); err != nil || len(entries) > 0 {
			t.Errorf("/var/lib has %v, %v; want it empty", entries, err)
		}
	})
}

func TestSandboxPassesResultOut(t *testing.T) {
	for action, want := range map[string]string{"fail": "FAIL", "skip": "SKIP", "log": "PASS"} {
		t.Run(action, func(t *testing.T) {
			cmd := exec.Command("/proc/self/exe", "-test.v", "-test.run=^TestSandboxFixture$/wanted", "-lab.fixture", action)
			output, err := cmd.CombinedOutput()
			got := string(output)
			if (err != nil) != (want == "FAIL") ||
				!strings.Contains(got, "\n--- "+want+": TestSandboxFixture") ||
				!strings.Contains(got, "sandboxed: true") ||
				strings.Contains(got, "/other") {
				t.Errorf("want %s, the log line and one subtest; got error %v and:\n%s", want, err, got)
			}
		})
	}
}

// TestSandboxFixture is the subject of TestSandboxPassesResultOut.
func TestSandboxFixture(t *testing.T) {
	if *fixture == "" {
		return
	}
	lab.Sandbox(t, func(t *testing.T) {
		t.Run("wanted", func(t *testing.T) { t.Log("sandboxed:", lab.InSandbox()) })
		t.Run("other", func(*testing.T) {})
		switch *fixture {
		case "fail":
			t.Fail()
		case "skip":
			t.SkipNow()
		}
	})
}

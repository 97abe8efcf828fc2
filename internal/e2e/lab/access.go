package lab

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
)

// Config returns the client configuration of a user who has no rights until RBAC
// grants some. The group system:masters may do anything, and the user
// system:serviceaccount:NAMESPACE:NAME has the rights of that ServiceAccount.
func (c *Cluster) Config(user string, groups ...string) *rest.Config {
	return c.config(user, groups...)
}

// Kubeconfig writes [Cluster.Config] to a file that lasts until the end of t, and
// returns its path.
func (c *Cluster) Kubeconfig(t testing.TB, user string, groups ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	data, err := marshalKubeconfig(c.config(user, groups...))
	if err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Kubectl runs the real kubectl as an administrator, and returns what it prints.
// Anything on its standard error, even a warning, fails the test.
func (c *Cluster) Kubectl(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := c.kubectl(t, stdin, args)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil || stderr.Len() > 0 {
		t.Fatalf("kubectl %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}

// KubectlFails is [Cluster.Kubectl] for a command that must fail. It returns all that it prints.
func (c *Cluster) KubectlFails(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	out, err := c.kubectl(t, stdin, args).CombinedOutput()
	if err == nil {
		t.Fatalf("kubectl %s did not fail:\n%s", strings.Join(args, " "), out)
	}
	return string(out)
}

func (c *Cluster) kubectl(t testing.TB, stdin string, args []string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Program(t, "kubernetes-client", "", "kubectl"), args...)
	cmd.Env = []string{"HOME=" + homeDir, "KUBECONFIG=" + c.Kubeconfig(t, "admin", "system:masters")}
	cmd.Dir, cmd.Stdin = tempDir, strings.NewReader(stdin)
	return cmd
}

package lab

import (
	_ "embed" // for packages.txt
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const (
	cacheEnv    = "NODEMARK_E2E_CACHE"
	nodePackage = "kubernetes-node"
)

//go:embed packages.txt
var pins string

// Kubelets returns the versions of the pinned kubelets, such as "1.34.3",
// oldest first.
func Kubelets() []string {
	return pinnedVersions(nodePackage)
}

// Program returns the path of the binary called name in a pinned package. The
// version may be empty if only one is pinned. A program that is not installed
// fails the test.
func Program(t testing.TB, pkg, version, name string) string {
	t.Helper()
	path, err := findProgram(pkg, version, name)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func findProgram(pkg, version, name string) (string, error) {
	versions := pinnedVersions(pkg)
	if version == "" && len(versions) == 1 {
		version = versions[0]
	}
	if !slices.Contains(versions, version) {
		return "", fmt.Errorf("%s has no pinned version %q; internal/e2e/lab/packages.txt has %q", pkg, version, versions)
	}
	cache := cacheDir()
	if ownedByAnother(cache) {
		return "", fmt.Errorf("%s belongs to another user; set %s to a directory of your own", cache, cacheEnv)
	}
	path, err := exec.LookPath(filepath.Join(cache, pkg+"-"+version, "bin", name))
	switch {
	case err == nil:
		return path, nil
	case InSandbox():
		return "", fmt.Errorf("%w; run internal/e2e/install, with %s readable by all users and outside %q", err, cacheEnv, scratchDirs)
	default:
		return "", fmt.Errorf("%w; run internal/e2e/install", err)
	}
}

func pinnedVersions(pkg string) []string {
	var versions []string
	for line := range strings.Lines(pins) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[0] == pkg {
			versions = append(versions, fields[1])
		}
	}
	return versions
}

func cacheDir() string {
	if dir := os.Getenv(cacheEnv); dir != "" {
		return dir
	}
	return fmt.Sprintf("/var/tmp/nodemark-e2e-%d", os.Getuid())
}

// ownedByAnother reports whether somebody else could have planted programs in
// dir, whose default name is predictable. A sandbox cannot tell, because it
// knows only one of the host's users.
func ownedByAnother(dir string) bool {
	info, err := os.Lstat(dir)
	if err != nil || InSandbox() {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) != os.Getuid()
}

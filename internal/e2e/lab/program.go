package lab

import (
	"cmp"
	_ "embed" // for the lists of programs
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"
)

const (
	cacheEnv    = "NODEMARK_E2E_CACHE"
	kubeletsEnv = "NODEMARK_E2E_KUBELETS"
	nodePackage = "kubernetes-node"
)

var (
	//go:embed packages.txt
	pins string
	//go:embed built.txt
	built string
)

// Kubelets returns the releases whose kubelet and kubeadm a test is to run, such as "1.34.3",
// oldest first. Those are the [ChosenKubelets], or else the ones that conda-forge has.
func Kubelets() []string {
	if chosen := ChosenKubelets(); chosen != nil {
		return chosen
	}
	return pinnedVersions(nodePackage)
}

// ChosenKubelets returns those of [AllKubelets] that match the regular expression in
// $NODEMARK_E2E_KUBELETS, or nil if that is not set.
func ChosenKubelets() []string {
	pattern := os.Getenv(kubeletsEnv)
	if pattern == "" {
		return nil
	}
	choice := regexp.MustCompile(pattern)
	chosen := slices.DeleteFunc(AllKubelets(), func(release string) bool { return !choice.MatchString(release) })
	if len(chosen) == 0 {
		panic(fmt.Sprintf("%s matches none of %q", kubeletsEnv, AllKubelets()))
	}
	return chosen
}

// AllKubelets returns every release that can be installed or built, oldest first.
func AllKubelets() []string {
	all := pinnedVersions(nodePackage)
	for line := range strings.Lines(built) {
		if fields := strings.Fields(line); len(fields) > 0 && !strings.HasPrefix(line, "#") {
			all = append(all, fields[0])
		}
	}
	slices.SortFunc(all, func(a, b string) int {
		return cmp.Compare(version.MustParse(a).Minor(), version.MustParse(b).Minor())
	})
	return all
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

// KindJudge returns the path of the program that internal/e2e/install-kind builds.
func KindJudge() string { return filepath.Join(cacheDir(), "kind-judge") }

// SARIFSchema returns the path of the schema that internal/e2e/install-schemas writes.
func SARIFSchema() string { return filepath.Join(cacheDir(), "sarif-2.1.0.json") }

// KarpenterCRDs returns the directory that internal/e2e/install-schemas fills.
func KarpenterCRDs() string { return filepath.Join(cacheDir(), "karpenter") }

func findProgram(pkg, version, name string) (string, error) {
	versions, installer := pinnedVersions(pkg), "internal/e2e/install"
	if pkg == nodePackage && !slices.Contains(versions, version) {
		versions, installer = AllKubelets(), "internal/e2e/build "+version
	}
	if version == "" && len(versions) == 1 {
		version = versions[0]
	}
	if !slices.Contains(versions, version) {
		return "", fmt.Errorf("%s has no pinned version %q; internal/e2e/lab has %q", pkg, version, versions)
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
		return "", fmt.Errorf("%w; run %s, with %s readable by all users and outside %q", err, installer, cacheEnv, scratchDirs)
	default:
		return "", fmt.Errorf("%w; run %s", err, installer)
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

// Package imports holds the library's imports to one direction, and each importer's binary
// to the parsers that it needs.
package imports

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/nodemark/nodemark/"

// parsers are those that only package boot needs all of.
var parsers = []string{"mvdan.cc/sh", "github.com/pelletier/go-toml", "github.com/vincent-petithory/dataurl"}

// A rule says that no package under from, except those under except, reaches any under never.
// A path of this module is given without the module's own.
type rule struct {
	name                string
	from, except, never []string
	// linked counts what the imports import too.
	linked bool
}

var rules = []rule{
	{name: "internal packages know no public face", from: []string{"internal"}, except: []string{"internal/e2e", "internal/testing"},
		never: []string{"kubeletargs"}},
	{name: "the commands can be copied", from: []string{"examples/check", "examples/render"}, never: []string{"internal"}},
	{name: "the layers of boot know no launcher", from: []string{"internal/boot"}, never: []string{"internal/launcher", "internal/pool"}, linked: true},
	{name: "launchers know no pool", from: []string{"internal/launcher"}, never: []string{"internal/pool"}, linked: true},
	{name: "launchers neither unpack nor run", from: []string{"internal/launcher"}, never: []string{"internal/boot/format", "internal/boot/shell"},
		linked: true, except: []string{"internal/launcher/eksscript"}},
	{name: "an editor links no other's parser", never: parsers, linked: true, except: []string{"internal/launcher/bottlerocket", "internal/launcher/eksscript"},
		from: []string{"internal/launcher", "kubeletargs/k3s", "kubeletargs/kubeadm", "kubeletargs/nodeadm", "kubeletargs/eks"}},
	{name: "the editor of TOML links no shell", from: []string{"kubeletargs/bottlerocket"}, never: parsers[:1], linked: true},
	{name: "only kubeletconfig links the typed config", from: []string{"nodemeta", "version", "kubeletargs"},
		except: []string{"kubeletargs/kubeletconfig"}, never: []string{"k8s.io/kubelet/config", "k8s.io/component-base"}, linked: true},
	{name: "only Terraform and the checker link HCL", from: []string{"nodemeta", "version", "kubeletargs", "internal", "examples"},
		except: []string{"kubeletargs/boot/terraform", "examples/check"}, never: []string{"github.com/hashicorp", "github.com/zclconf"}, linked: true},
	{name: "rendering needs no machine", from: []string{"kubeletargs"}, except: []string{"kubeletargs/"}, never: []string{"internal/boot"}, linked: true},
}

// isUnder reports whether a package is one of the roots, or is below one. A root that ends in
// a slash stands only for what is below it.
func isUnder(pkg string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		return pkg == root || strings.HasPrefix(pkg, strings.TrimSuffix(root, "/")+"/")
	})
}

// list returns, for each package of the module, a list that "go list" has of it. Tests do not count.
func list(t *testing.T, field string) map[string][]string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, module+"...").Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		// The standard library is left out, since it has an internal directory too.
		paths := slices.DeleteFunc(strings.Fields(line), isStandard)
		for i := range paths {
			paths[i] = strings.TrimPrefix(paths[i], module)
		}
		packages[paths[0]] = paths[1:]
	}
	return packages
}

func TestImportsPointOneWay(t *testing.T) {
	imported, linked := list(t, "Imports"), list(t, "Deps")
	for _, r := range rules {
		t.Run(r.name, func(t *testing.T) {
			reaches := imported
			if r.linked {
				reaches = linked
			}
			for _, from := range r.from {
				if !anyUnder(reaches, from) {
					t.Errorf("there is no package %s", from)
				}
			}
			for pkg, others := range reaches {
				if !isUnder(pkg, r.from) || isUnder(pkg, r.except) {
					continue
				}
				for _, other := range others {
					if isUnder(other, r.never) {
						t.Errorf("%s reaches %s", pkg, other)
					}
				}
			}
		})
	}
}

// A rule about a parser would hold for nothing once the parser had another path.
func TestBootLinksEveryParser(t *testing.T) {
	linked := list(t, "Deps")["kubeletargs/boot"]
	for _, parser := range parsers {
		if !slices.ContainsFunc(linked, func(pkg string) bool { return isUnder(pkg, []string{parser}) }) {
			t.Errorf("package boot does not link %s", parser)
		}
	}
}

func isStandard(pkg string) bool {
	host, _, _ := strings.Cut(pkg, "/")
	return !strings.Contains(host, ".")
}

func anyUnder(packages map[string][]string, root string) bool {
	for pkg := range packages {
		if isUnder(pkg, []string{root}) {
			return true
		}
	}
	return false
}

package main

import (
	"encoding/json"
	"go/build"
	"slices"
	"strings"
	"testing"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/nodemeta"
)

func execute(t *testing.T, line string) (stdout, stderr string, code int) {
	t.Helper()
	var out, errOut strings.Builder
	code = run(strings.Fields(line), &out, &errOut)
	return out.String(), errOut.String(), code
}

func TestFormats(t *testing.T) {
	t.Chdir("testdata")
	const other = " -arg --kube-reserved=memory=5%,x=$y"
	for name, flags := range map[string]string{
		"text":              "",
		"text-config":       "-config kubelet.yaml",
		"text-1.22":         "-config kubelet.yaml -kubernetes 1.22",
		"explain":           "-explain -defer -gate pending:NoSchedule roles.yaml -labels-file host-labels.json -config kubelet.yaml -label a=b -taint c:NoExecute",
		"json":              "-format json -defer roles.yaml -config kubelet.yaml -label beta.kubernetes.io/os=linux",
		"shell":             "-format shell" + other,
		"env":               "-format env" + other,
		"powershell":        "-format powershell" + other,
		"kubeadm":           "-format kubeadm -arg --v -arg 2 -arg --fail-swap-on -arg --node-labels=id={{id}}",
		"kubeadm-1.30":      "-format kubeadm -kubernetes 1.30",
		"nodeadm":           "-format nodeadm",
		"nodeadm-config":    "-format nodeadm -config kubelet.yaml" + other,
		"bottlerocket":      "-format bottlerocket -arg --node-labels=old=1",
		"k3s":               "-format k3s -arg --node-labels=old=1" + other,
		"k3s-drop-in":       "-format k3s -drop-in -arg --v=2",
		"explain-sync-only": "-explain -defer -gate pending:NoSchedule live.yaml",
		"nodeadm-1.22":      "-format nodeadm -kubernetes 1.22",
	} {
		t.Run(name, func(t *testing.T) {
			stdout, stderr, code := execute(t, "-kubernetes 1.34 cluster.yaml gpu-pool.yaml "+flags)
			if code != 0 {
				t.Fatal(stderr)
			}
			check.Golden(t, "golden/"+name+".txt", stdout)
		})
	}
}

func TestEmptyJSON(t *testing.T) {
	stdout, _, _ := execute(t, "-format json")
	var got map[string]json.RawMessage
	check.NoError(t, json.Unmarshal([]byte(stdout), &got))
	check.Equal(t, got, map[string]json.RawMessage{"args": []byte("[]"), "config": []byte(`""`), "deferred": []byte("{}"), "warnings": []byte("[]")})
}

func TestNotesGoToStderr(t *testing.T) {
	stdout, stderr, code := execute(t, "-format shell -explain -defer testdata/roles.yaml -label kubernetes.io/os=linux")
	check.Equal(t, code, 0)
	check.Equal(t, stdout, "--node-labels=kubernetes.io/os=linux\n")
	check.Contains(t, stderr, "warning: -label:", "deferred: label node-role.kubernetes.io/gpu=", "GOES BY")
}

func TestErrors(t *testing.T) {
	t.Chdir("testdata")
	for line, says := range map[string][]string{
		"gone.yaml roles.yaml -label a=b/c,d=! -taint x": {"gone.yaml: cannot be read", "roles.yaml:3:", "roles.yaml:5:", "-label: labels[a]", "-label: labels[d]", "-taint: taints[0]"},
		"-kubernetes 134 -format toml -gate a":           {"-kubernetes", "-format", "-gate"},
		"-gate a:NoSchedule,b:NoSchedule":                {"one taint"},
		"-format shell -config kubelet.yaml":             {"would be lost"},
		"-format kubeadm -config kubelet.yaml":           {"would be lost"},
		"-format kubeadm -arg word":                      {"belongs to no flag"},
		`-format nodeadm -arg --a=b\c`:                   {"backslash"},
		"-config gone.yaml -labels-file cluster.yaml":    {"-config: open gone.yaml", "cluster.yaml:3: labels[labels]"},
		"-format bottlerocket -arg --v=2":                {"no place"},
		"-format k3s -arg word":                          {"belongs to no flag"},
		"-format k3s -arg --v=2 -keep-registered":        {"use -edit"},
		"-drop-in -control-plane -after gone.yaml":       {"-drop-in: it is only for k3s", "-control-plane", "-after: open gone.yaml"},
		"live.yaml":                            {"sync alone", "Defer"},
		"-edit gone.yaml":                      {"-edit: open gone.yaml"},
		"-edit cluster.yaml":                   {"cluster.yaml:1: this is no file of", "-format"},
		"-edit edit/k3s.yaml -arg --v=2":       {"the file is the base"},
		"-edit edit/k3s.yaml -format json":     {"not -format json"},
		"-edit edit/k3s.yaml -templated=false": {"edit/k3s.yaml:4:", "not filled in"},
		"-nope":                                {"-h"},
	} {
		stdout, stderr, code := execute(t, line)
		check.Equal(t, code, 1)
		check.Equal(t, stdout, "")
		check.Contains(t, stderr, says...)
	}
}

func TestHelp(t *testing.T) {
	stdout, _, code := execute(t, "-h")
	check.Equal(t, code, 0)
	check.Contains(t, stdout, "Usage: render", "-labels-file")
}

func TestAFindingNamesItsFlag(t *testing.T) {
	_, stderr, _ := execute(t, "-arg --register-with-taints=a:NoSchedule -arg --register-with-taints=b:NoSchedule")
	check.Contains(t, stderr, " (see -keep-registered)\n")
	check.Equal(t, errorText(&nodemeta.Error{Code: "Unregistrable", Source: "a.yaml", Cause: "no"}), "a.yaml: no (see -defer)\n")
}

// A reader copies this command into a module that cannot import an internal package.
func TestImportsArePublic(t *testing.T) {
	command, err := build.ImportDir(".", 0)
	check.NoError(t, err)
	check.Equal(t, slices.DeleteFunc(command.Imports, func(path string) bool { return !strings.Contains(path, "/internal/") }), nil)
}

package main

import (
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1"       //nolint:staticcheck // It is what is tested.
	controlplanev1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1" //nolint:staticcheck // Likewise.
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"                      //nolint:staticcheck // Likewise.

	"github.com/nodemark/nodemark/internal/testing/check"
)

func read(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	check.NoError(t, err)
	return string(data)
}

func render(manifest string, args ...string) (stdout, stderr string, code int) {
	var out, errs strings.Builder
	code = run(append(args, "-"), strings.NewReader(manifest), &out, &errs)
	return out.String(), errs.String(), code
}

// The end-to-end tests apply the first two to Cluster API.
func TestGolden(t *testing.T) {
	for _, name := range []string{"cluster", "class", "v1beta1"} {
		manifest := read(t, name+".yaml")
		stdout, stderr, code := render(manifest, "-kubernetes", "1.34")
		check.Equal(t, code, 0)
		check.Golden(t, "testdata/"+name+".golden", stderr+stdout)

		windows := strings.NewReplacer("\n", "\r\n")
		fromWindows, _, _ := render(windows.Replace(manifest), "-kubernetes", "1.34")
		check.Equal(t, fromWindows, windows.Replace(stdout))
	}
}

func TestV1Beta1StaysV1Beta1(t *testing.T) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clusterv1beta1.AddToScheme, bootstrapv1beta1.AddToScheme, controlplanev1beta1.AddToScheme)
	check.NoError(t, builder.AddToScheme(scheme))
	stdout, _, _ := render(read(t, "v1beta1.yaml"), "-kubernetes", "1.34")
	for document := range strings.SplitSeq(stdout, "---\n") {
		_, _, err := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer().Decode([]byte(document), nil, nil)
		check.NoError(t, err)
	}
}

func TestOptionsAndSeveralFiles(t *testing.T) {
	manifest := strings.ReplaceAll(read(t, "cluster.yaml"), "nodemark.example.com", "p.example")
	cluster, rest, _ := strings.Cut(manifest, "\n---\n")
	path := t.TempDir() + "/cluster.yaml"
	check.NoError(t, os.WriteFile(path, []byte(cluster), 0o600))
	stdout, _, code := render(rest, "-kubernetes=1.34", "-owner=p.example", "-readiness-gate=false", path)
	check.Equal(t, code, 0)
	want := strings.ReplaceAll(read(t, "cluster.golden"), "nodemark.example.com", "p.example")
	check.Equal(t, stdout, strings.ReplaceAll(want, "      readinessGates:\n        - conditionType: p.example/NodeMetadataReady\n", ""))
}

func TestRefusals(t *testing.T) {
	manifest := read(t, "cluster.yaml")
	documents := strings.Split(manifest, "---\n")
	second := strings.Replace(documents[2], "name: ${CLUSTER_NAME}-gpu", "name: second", 1)
	if _, stderr, code := render(manifest+"---\n"+second, "-kubernetes=1.34"); code != 0 {
		t.Errorf("two groups with the same sources cannot share a template: %s", stderr)
	}
	for want, input := range map[string]string{
		"stdin:40: MachineDeployment/${CLUSTER_NAME}-gpu:3: taints[0]": strings.Replace(manifest, "a100:NoSchedule", "a100:NoSchedul", 1),
		"Cluster/${CLUSTER_NAME}/machineDeployments/web:1":             strings.Replace(read(t, "class.yaml"), "tier: web", "tier: a/b", 1),
		"is already rendered":                              read(t, "cluster.golden"),
		"give each a template of its own":                  manifest + "---\n" + strings.Replace(second, "a100", "h100", 1),
		"no Cluster in the manifest":                       strings.Join(documents[1:], "---\n"),
		"KubeadmConfigTemplate/${CLUSTER_NAME}-gpu is not": strings.Join(documents[:3], "---\n"),
		"it is also at stdin:1":                            manifest + "---\n" + documents[0],
		"several objects share this document":              "{kind: List, items: []}",
		"stdin:2: ":                                        "---\n\ta: [",
		"node-role.kubernetes.io/old":                      strings.Replace(manifest, "value: image=standard", "value: node-role.kubernetes.io/old=a/b", 1),
		"more than 4 MiB":                                  strings.Repeat("#\n", 3<<20),
	} {
		if stdout, stderr, code := render(input, "-kubernetes=1.34"); code != 1 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("got code %d and %q, want an error with %q", code, stderr, want)
		}
	}
	if _, stderr, code := render(manifest); code != 1 || !strings.Contains(stderr, "give one with -kubernetes") {
		t.Errorf("without a version: code %d and %q", code, stderr)
	}
}

func FuzzRender(f *testing.F) {
	for _, name := range []string{"cluster.yaml", "class.yaml", "v1beta1.yaml"} {
		f.Add(read(f, name))
	}
	f.Fuzz(func(t *testing.T, manifest string) {
		stdout, stderr, code := render(manifest, "-kubernetes=1.34")
		if code != 0 && (stdout != "" || stderr == "") {
			t.Errorf("code %d with the output %q and the message %q", code, stdout, stderr)
		}
	})
}

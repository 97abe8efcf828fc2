package e2e

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/internal/e2e/lab"
)

const (
	loopback = "127.0.0.1"
	// patience only ends a test that hangs. No test asserts how long something takes.
	patience = 3 * time.Minute
)

func TestMain(m *testing.M) { lab.Main(m) }

// world is what all the tests share: a management cluster with Cluster API and our
// program, and one API server that stands for every workload cluster.
type world struct {
	managementLab, workloadLab *lab.Cluster
	management, workload       client.Client
	// cached is the cache of Cluster API's manager.
	cached client.Reader
	// files has our programs, and the manifests of ours and of Cluster API.
	files          string
	certificates   string
	authority, key []byte
	program        *program
	// registered has, by the name of each Node, what the Node registered with.
	registered sync.Map
	// initializing is held while a KubeadmControlPlane makes its first machine.
	initializing sync.Mutex
}

// TestClusterAPI is one test because a kubelet needs a sandbox, and so the servers
// that it shares with the other tests have to run in that sandbox too.
func TestClusterAPI(t *testing.T) {
	if !lab.InSandbox() {
		prepare(t)
	}
	lab.Sandbox(t, func(t *testing.T) {
		w := newWorld(t)
		// This one stops the program, so it runs alone.
		t.Run("RestartInMidSync", w.testRestartInMidSync)
		for name, test := range map[string]func(*testing.T){
			"EditInPlace":             w.testEditInPlace,
			"RolloutStopsAtBadSource": w.testRolloutStopsAtBadSource,
			"RolloutStopsAtConflict":  w.testRolloutStopsAtConflict,
			"NoFlapping":              w.testNoFlapping,
			"Unreachable":             w.testUnreachable,
			"BaseTemplateLabels":      w.testBaseTemplateLabels,
			"PauseAndStaleTemplate":   w.testPauseAndStaleTemplate,
			"ControlPlane":            w.testControlPlane,
			"MachinePool":             w.testMachinePool,
			"Topology":                w.testTopology,
			"Revocation":              w.testRevocation,
			"Webhook":                 w.testWebhook,
			"Provider":                w.testProvider,
			"MissingRights":           w.testMissingRights,
			"RealKubelet":             w.testRealKubelet,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t)
			})
		}
	})
}

// prepare builds the programs and copies the manifests to a directory that the
// sandbox's user can read. The sandbox finds it through PATH, which is all that it
// keeps of the environment.
func prepare(t *testing.T) {
	t.Helper()
	dir, err := os.MkdirTemp("", "nodemark-capi-e2e-") //nolint:usetesting // Other users cannot enter t.TempDir.
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	run(t, "go", "build", "-C", "..", "-o", dir+"/", ".", "./cmd/capi-render")
	must(t, os.CopyFS(filepath.Join(dir, "config"), os.DirFS("../config")))
	must(t, os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS("../cmd/capi-render/testdata")))
	module := strings.TrimSpace(run(t, "go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api"))
	for _, provider := range providers {
		must(t, os.CopyFS(filepath.Join(dir, provider), os.DirFS(filepath.Join(module, provider, "config"))))
	}
	run(t, "chmod", "-R", "go+rX", dir)
	t.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
}

func newWorld(t *testing.T) *world {
	t.Helper()
	ctrl.SetLogger(textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(logFile(t, "cluster-api")))))
	klog.SetLogger(logr.Discard())
	w := &world{files: filepath.SplitList(os.Getenv("PATH"))[0], managementLab: lab.StartCluster(t), workloadLab: lab.StartCluster(t)}
	admin, options := w.managementLab.Config("admin", "system:masters"), client.Options{Scheme: newScheme(t)}
	var managementErr, workloadErr error
	w.management, managementErr = client.New(admin, options)
	w.workload, workloadErr = client.New(w.workloadLab.Config("admin", "system:masters"), options)
	must(t, errors.Join(managementErr, workloadErr))

	w.workloadLab.Kubectl(t, "", "apply", "-f", filepath.Join(w.files, "config/rbac/workload.yaml"))
	w.issueCertificate(t)
	w.installCRDs(t)
	w.startClusterAPI(t, admin)
	w.deploy(t)
	return w
}

// logFile returns a log, whose last errors are shown if the test fails.
func logFile(t *testing.T, name string) *os.File {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), name))
	must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			lines := slices.DeleteFunc(strings.Split(readFile(t, file.Name()), "\n"), func(line string) bool {
				return !strings.Contains(line, " err=") && !strings.Contains(line, "Warning")
			})
			t.Logf("the last errors of %s:\n%s", name, strings.Join(lines[max(0, len(lines)-40):], "\n"))
		}
	})
	return file
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits until check has no complaint.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(500 * time.Millisecond)
	}
}

func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// decode returns the documents of a YAML file.
func decode[T any](t *testing.T, text string) []*T {
	t.Helper()
	var objects []*T
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text))
	for {
		var obj *T
		if err := decoder.Decode(&obj); errors.Is(err, io.EOF) {
			return objects
		} else if must(t, err); obj != nil {
			objects = append(objects, obj)
		}
	}
}

func asUnstructured(t *testing.T, obj client.Object) *unstructured.Unstructured {
	t.Helper()
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	must(t, err)
	return &unstructured.Unstructured{Object: fields}
}

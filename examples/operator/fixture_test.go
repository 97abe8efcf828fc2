package main

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/nodemark/nodemark/examples/operator/api/v1alpha1"
	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
)

// The checkout may be out of a sandbox's reach.
//
//go:embed config
var manifests embed.FS

const (
	namespace = "nodemark-operator"
	gate      = "nodemark.example.com/profiles-pending:NoSchedule"
	patience  = 2 * time.Minute
)

// fixture is a real API server, and the operator as its manifests would run it.
type fixture struct {
	*testing.T
	*lab.Cluster
	api client.Client
	// dir has the manifests and the operator's log.
	dir string
	// mayBeForbidden says that the test has taken a right from the operator.
	mayBeForbidden bool
}

func newFixture(t *testing.T) fixture {
	log.SetLogger(logr.Discard())
	f := fixture{T: t, Cluster: lab.StartCluster(t), dir: t.TempDir()}
	err := errors.Join(os.CopyFS(f.dir, manifests), v1alpha1.AddToScheme(scheme.Scheme))
	check.NoError(t, err)
	f.api, err = client.New(f.Config("admin", "system:masters"), client.Options{})
	check.NoError(t, err)
	return f
}

func (f fixture) in(t *testing.T) fixture {
	f.T = t
	return f
}

func (f fixture) install() {
	f.Helper()
	f.Kubectl(f, "", "apply", "-k", filepath.Join(f.dir, "config"))
	f.Kubectl(f, "", "wait", "--for=condition=Established", "--timeout=3m", "crd/nodeprofiles.nodemark.example.com")
}

// operator is the program, in a process of its own.
type operator struct {
	fixture
	cmd *exec.Cmd
	log string
}

func (f fixture) pod() corev1.PodSpec {
	f.Helper()
	var deployment appsv1.Deployment
	check.NoError(f, f.api.Get(f.Context(), client.ObjectKey{Namespace: namespace, Name: "nodemark-operator"}, &deployment))
	return deployment.Spec.Template.Spec
}

// start runs the operator with its Deployment's arguments and rights. It learns
// the cluster and the namespace from the current context, as with go run.
func (f fixture) start() *operator {
	f.Helper()
	pod := f.pod()
	kubeconfig := f.Kubeconfig(f, "system:serviceaccount:"+namespace+":"+pod.ServiceAccountName)
	f.Kubectl(f, "", "config", "--kubeconfig", kubeconfig, "set-context", "--current", "--namespace", namespace)
	return f.run(command(kubeconfig, pod.Containers[0].Args...))
}

// startAsPod is like start, but gives the operator only what its pod would get.
// The token is one of the lab's API server, and /run is the sandbox's own.
func (f fixture) startAsPod() *operator {
	f.Helper()
	pod, server := f.pod(), f.Config("nobody")
	check.NoError(f, os.CopyFS("/run/secrets/kubernetes.io/serviceaccount", fstest.MapFS{
		"token":     {Data: []byte(strings.TrimSpace(f.Kubectl(f, "", "create", "token", "-n", namespace, pod.ServiceAccountName)))},
		"ca.crt":    {Data: server.CAData},
		"namespace": {Data: []byte(namespace)},
	}))
	address, err := url.Parse(server.Host)
	check.NoError(f, err)
	cmd := command("", pod.Containers[0].Args...)
	cmd.Env = append(cmd.Env, "KUBERNETES_SERVICE_HOST="+address.Hostname(), "KUBERNETES_SERVICE_PORT="+address.Port())
	return f.run(cmd)
}

func (f fixture) run(cmd *exec.Cmd) *operator {
	f.Helper()
	logFile, err := os.CreateTemp(f.dir, "log")
	check.NoError(f, err)
	o := &operator{f, cmd, logFile.Name()}
	o.cmd.Stderr = logFile
	check.NoError(f, errors.Join(o.cmd.Start(), logFile.Close()))
	f.Cleanup(func() {
		o.stop()
		text, err := os.ReadFile(logFile.Name())
		check.NoError(f, err)
		if strings.Contains(string(text), "forbidden") && !f.mayBeForbidden || strings.Contains(string(text), "panic") {
			f.Error("the operator lacks a permission, or has panicked")
		}
		if f.Failed() {
			f.Logf("the operator's log ends:\n%s", text[max(0, len(text)-5000):])
		}
	})
	f.eventually(func() string { return differ(fetch("8081/healthz"), "ok") })
	return o
}

func (o *operator) stop() {
	if o.cmd.ProcessState == nil {
		check.NoError(o, errors.Join(o.cmd.Process.Signal(syscall.SIGTERM), o.cmd.Wait()))
	}
}

// fetch returns what the operator serves at a port and path, or "".
func fetch(where string) string {
	response, err := http.Get("http://127.0.0.1:" + where)
	if err != nil {
		return ""
	}
	defer response.Body.Close()          //nolint:errcheck // It is only read.
	text, _ := io.ReadAll(response.Body) // The caller asks again.
	return string(text)
}

// metric adds up the operator's series of that name that have the text in their labels.
func metric(name, label string) (sum int) {
	for line := range strings.Lines(fetch("8080/metrics")) {
		if series, value, _ := strings.Cut(strings.TrimSpace(line), "} "); strings.HasPrefix(series, name+"{") && strings.Contains(series, label) {
			n, _ := strconv.Atoi(value)
			sum += n
		}
	}
	return sum
}

func patches() int { return metric("nodemark_node_patches_total", "") }

// eventually waits until there is no complaint.
func (f fixture) eventually(complaint func() string) {
	f.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		if text := complaint(); text == "" {
			return
		} else if time.Now().After(deadline) {
			f.Fatal(text)
		}
	}
}

func differ[T comparable](got, want T) string {
	if got == want {
		return ""
	}
	return fmt.Sprintf("got %v, want %v", got, want)
}

// apply gives a profile the spec, which is a YAML map without its braces.
func (f fixture) apply(name, spec string) {
	f.Helper()
	check.NoError(f, f.tryApply("test", name, spec))
}

func (f fixture) tryApply(manager, name, spec string) error {
	obj := &unstructured.Unstructured{}
	check.NoError(f, yaml.Unmarshal([]byte("{apiVersion: nodemark.example.com/v1alpha1, kind: NodeProfile, spec: {"+spec+"}}"), obj))
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return f.api.Apply(f.Context(), client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner(manager))
}

func (f fixture) profile(name string) *v1alpha1.NodeProfile {
	f.Helper()
	p := &v1alpha1.NodeProfile{}
	check.NoError(f, f.api.Get(f.Context(), client.ObjectKey{Namespace: namespace, Name: name}, p))
	return p
}

func (f fixture) delete(name string) {
	f.Helper()
	check.NoError(f, f.api.Delete(f.Context(), f.profile(name)))
}

// expectStatus waits for a status of the current spec that has the counts of the
// matched Nodes, those in step and those in conflict, and the reason of Ready.
func (f fixture) expectStatus(name, want string) (status v1alpha1.NodeProfileStatus) {
	f.Helper()
	f.eventually(func() string {
		p := f.profile(name)
		status = p.Status
		got := fmt.Sprintf("%d %d %d %s", status.Matched, status.InStep, status.InConflict, condition(status, v1alpha1.ConditionReady).Reason)
		if status.ObservedGeneration != p.Generation || got != want {
			return fmt.Sprintf("%s has %q, want %q: %+v", name, got, want, status)
		}
		return ""
	})
	return status
}

func condition(status v1alpha1.NodeProfileStatus, kind string) metav1.Condition {
	for _, c := range status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return metav1.Condition{}
}

// register creates a Node with the entries of a source, with its kubelet's credentials.
func (f fixture) register(name, source string) {
	f.Helper()
	spec := check.Merged(f, source).Spec()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: spec.Labels}, Spec: corev1.NodeSpec{Taints: spec.Taints}}
	_, err := f.AsNode(name).CoreV1().Nodes().Create(f.Context(), node, metav1.CreateOptions{})
	check.NoError(f, err)
}

// relabel sets a label with the credentials of the Node's kubelet.
func (f fixture) relabel(name, key, value string) {
	f.Helper()
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%q}}}`, key, value)
	_, err := f.AsNode(name).CoreV1().Nodes().Patch(f.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{})
	check.NoError(f, err)
}

func (f fixture) node(name string) *corev1.Node {
	f.Helper()
	node := &corev1.Node{}
	check.NoError(f, f.api.Get(f.Context(), client.ObjectKey{Name: name}, node))
	return node
}

// describe lists a Node's labels, annotations (marked with @) and taints, apart from those
// of Kubernetes and the operator's bookkeeping.
func describe(node *corev1.Node) string {
	var got []string
	for key, value := range node.Labels {
		got = append(got, key+"="+value)
	}
	for key, value := range node.Annotations {
		got = append(got, "@"+key+"="+value)
	}
	for _, taint := range node.Spec.Taints {
		got = append(got, taint.ToString())
	}
	got = slices.DeleteFunc(got, func(entry string) bool {
		prefix, _, _ := strings.Cut(entry, "/")
		return strings.Contains(prefix, ownerSuffix) || slices.Contains([]string{"kubernetes.io", "beta.kubernetes.io", "node.kubernetes.io", "@volumes.kubernetes.io"}, prefix)
	})
	slices.Sort(got)
	return strings.Join(got, " ")
}

// expectNode waits for a Node to have exactly these entries.
func (f fixture) expectNode(name, want string) {
	f.Helper()
	f.eventually(func() string {
		return differ(describe(f.node(name)), strings.Join(slices.Sorted(strings.FieldsSeq(want)), " "))
	})
}

// versions returns the resourceVersion of each Node and profile that is selected.
func (f fixture) versions(options ...client.ListOption) map[string]string {
	f.Helper()
	versions := map[string]string{}
	for _, kind := range []metav1.TypeMeta{{APIVersion: "v1", Kind: "NodeList"}, {APIVersion: "nodemark.example.com/v1alpha1", Kind: "NodeProfileList"}} {
		list := &metav1.PartialObjectMetadataList{TypeMeta: kind}
		check.NoError(f, f.api.List(f.Context(), list, options...))
		for _, item := range list.Items {
			versions[item.Namespace+"/"+item.Name] = item.ResourceVersion
		}
	}
	return versions
}

func (f fixture) expectEvent(object, reason, note string) {
	f.Helper()
	f.eventually(func() string {
		var events corev1.EventList
		check.NoError(f, f.api.List(f.Context(), &events, client.MatchingFields{"involvedObject.name": object, "reason": reason}))
		if slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return strings.Contains(e.Message, note) }) {
			return ""
		}
		return fmt.Sprintf("%s has no %s Event with %q: %v", object, reason, note, events.Items)
	})
}

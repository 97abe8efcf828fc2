package e2e

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/examples/capi/bootstrap"
	"github.com/nodemark/nodemark/examples/capi/hierarchy"
	"github.com/nodemark/nodemark/version"
)

const release = "v1.34.3"

// defaultOwner is the owner of the program, which gets no --owner.
const defaultOwner hierarchy.Domain = ""

var minor = version.MustParse(release)

// fixture is one Cluster, named prod, in a namespace of its own.
type fixture struct {
	*testing.T
	*world
	namespace string
	owner     hierarchy.Domain
	cluster   *clusterv1.Cluster

	// The program reaches the workload cluster through a proxy. It counts the patches
	// that succeed, fails every request while down, and holds up patches beyond the allowance.
	writes, allowance atomic.Int64
	down              atomic.Bool
}

// newNamespace makes a fixture that has the kubeconfigs of a Cluster, but no Cluster yet.
func (w *world) newNamespace(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{T: t, world: w, namespace: strings.ToLower(t.Name()[strings.LastIndex(t.Name(), "/")+1:])}
	f.allowance.Store(1 << 30)
	f.cluster = &clusterv1.Cluster{ObjectMeta: f.meta("prod")}
	f.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.namespace}},
		f.secret("prod-kubeconfig", "value", []byte(readFile(t, w.workloadLab.Kubeconfig(t, "admin", "system:masters")))),
		f.secret("prod"+ourSuffix, "value", f.startProxy()))
	return f
}

// newCluster makes a Cluster whose control plane is one Machine with no bootstrap config.
func (w *world) newCluster(t *testing.T, source string) *fixture {
	t.Helper()
	f := w.newNamespace(t)
	f.cluster.Annotations[defaultOwner.ClusterAnnotation()] = source
	f.cluster.Spec.InfrastructureRef = labRef("LabCluster", "prod")
	first := &clusterv1.Machine{ObjectMeta: f.meta("first"), Spec: clusterv1.MachineSpec{
		ClusterName: "prod", Bootstrap: clusterv1.Bootstrap{DataSecretName: new("none")}, InfrastructureRef: labRef("LabMachine", "first"),
	}}
	first.Labels[clusterv1.MachineControlPlaneLabel] = ""
	// Any certificate will do, since no Node joins with it.
	ca := f.secret("prod-ca", corev1.TLSCertKey, w.authority)
	ca.Data[corev1.TLSPrivateKeyKey] = w.key
	f.create(ca, f.labObject("LabCluster", "prod", "{}"), f.labObject("LabMachine", "first", "{}"), f.cluster, first)
	return f
}

func (f *fixture) startProxy() (kubeconfig []byte) {
	f.Helper()
	config := f.workloadLab.Config("system:serviceaccount:" + ourNamespace + ":nodemark-nodes")
	target, err := url.Parse(config.Host)
	must(f.T, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, err = rest.TransportFor(config)
	must(f.T, err)
	forward.FlushInterval, forward.ErrorLog = -1, log.New(io.Discard, "", 0)
	forward.ModifyResponse = func(r *http.Response) error {
		if r.Request.Method == http.MethodPatch && r.StatusCode == http.StatusOK {
			f.writes.Add(1)
		}
		return nil
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case f.down.Load():
			http.Error(w, "down", http.StatusBadGateway)
		case r.Method == http.MethodPatch && f.allowance.Add(-1) < 0:
			<-r.Context().Done()
		default:
			forward.ServeHTTP(w, r)
		}
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, forward.ErrorLog
	server.StartTLS()
	f.Cleanup(func() { _ = server.Config.Close() })
	kubeconfig, err = clientcmd.Write(clientcmdapi.Config{
		CurrentContext: "proxy",
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}},
		Clusters: map[string]*clientcmdapi.Cluster{"proxy": {
			Server: server.URL, CertificateAuthorityData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		}},
	})
	must(f.T, err)
	return kubeconfig
}

// workers describes a MachineDeployment for [fixture.addWorkers].
type workers struct {
	source   string
	replicas int32
	// base is the nodeRegistration of the original template, and machine the spec of a LabMachine, in YAML.
	base, machine string
}

// addWorkers renders and creates the MachineDeployment named pool.
func (f *fixture) addWorkers(w workers) *clusterv1.MachineDeployment {
	f.Helper()
	deployment := &clusterv1.MachineDeployment{ObjectMeta: f.meta("pool"), Spec: clusterv1.MachineDeploymentSpec{
		ClusterName: "prod", Replicas: &w.replicas, Template: machineTemplate("KubeadmConfigTemplate", "LabMachineTemplate"),
	}}
	deployment.Annotations[f.owner.MachineDeploymentAnnotation()] = w.source
	base := &bootstrapv1.KubeadmConfigTemplate{ObjectMeta: f.meta("pool")}
	if w.base != "" {
		base.Spec.Template.Spec.JoinConfiguration.NodeRegistration = *decode[bootstrapv1.NodeRegistrationOptions](f.T, w.base)[0]
	}
	result, err := bootstrap.Options{Owner: f.owner, ReadinessGate: true}.Render(base, f.cluster, deployment)
	must(f.T, err)
	f.create(f.labObject("LabMachineTemplate", "pool", "{template: {spec: {"+w.machine+"}}}"), result.Template, result.MachineDeployment)
	return result.MachineDeployment
}

// rollOut has Cluster API replace the Machines, with LabMachines of the given spec.
func (f *fixture) rollOut(deployment *clusterv1.MachineDeployment, machine string) {
	f.Helper()
	f.create(f.labObject("LabMachineTemplate", "next", "{template: {spec: {"+machine+"}}}"))
	f.patch(deployment, `{"spec": {"template": {"spec": {"infrastructureRef": {"name": "next"}}}}}`)
}

func machineTemplate(bootstrapKind, infrastructureKind string) clusterv1.MachineTemplateSpec {
	return clusterv1.MachineTemplateSpec{Spec: clusterv1.MachineSpec{
		ClusterName: "prod", Version: release, InfrastructureRef: labRef(infrastructureKind, "pool"),
		Bootstrap: clusterv1.Bootstrap{ConfigRef: clusterv1.ContractVersionedObjectReference{APIGroup: bootstrapv1.GroupVersion.Group, Kind: bootstrapKind, Name: "pool"}},
	}}
}

func labRef(kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: labVersion.Group, Kind: kind, Name: name}
}

func (f *fixture) labObject(kind, name, spec string) *unstructured.Unstructured {
	f.Helper()
	return decode[unstructured.Unstructured](f.T, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %s}, spec: %s}", labVersion, kind, f.namespace, name, spec))[0]
}

func (f *fixture) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: f.namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: "prod"}, Annotations: map[string]string{}}
}

func (f *fixture) secret(name, key string, value []byte) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: f.meta(name), Data: map[string][]byte{key: value}}
}

func (f *fixture) create(objects ...client.Object) {
	f.Helper()
	for _, obj := range objects {
		must(f.T, f.management.Create(f.Context(), obj, client.FieldValidation("Strict")))
	}
}

func (f *fixture) refresh(obj client.Object) {
	f.Helper()
	must(f.T, f.management.Get(f.Context(), client.ObjectKeyFromObject(obj), obj))
}

func (f *fixture) tryPatch(obj client.Object, patch string, options ...client.PatchOption) error {
	return f.management.Patch(f.Context(), obj, client.RawPatch(types.MergePatchType, []byte(patch)), options...)
}

func (f *fixture) patch(obj client.Object, patch string, options ...client.PatchOption) {
	f.Helper()
	must(f.T, f.tryPatch(obj, patch, options...))
}

func annotation(key, value string) string {
	return fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, key, value)
}

func (f *fixture) annotate(obj client.Object, key, value string) {
	f.Helper()
	f.patch(obj, annotation(key, value))
}

// pastWebhook makes a write look like one of Cluster API's copies. The tests use it
// to store what would get in while the webhook is down.
const pastWebhook = client.FieldOwner("capi-test")

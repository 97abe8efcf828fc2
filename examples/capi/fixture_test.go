package main

import (
	"context"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
)

// defaultOwner is the owner of the program, which gets no --owner.
const defaultOwner hierarchy.Domain = ""

// fixture is one Cluster in a namespace of its own. Its methods do the work of
// Cluster API's controllers and of kubelets, none of which run.
type fixture struct {
	testing.TB
	namespace  string
	proxy      *proxy
	secret     *corev1.Secret
	cluster    *clusterv1.Cluster
	deployment *clusterv1.MachineDeployment
	set        *clusterv1.MachineSet
}

// member is a Machine with its infrastructure object and its Node.
type member struct {
	machine *clusterv1.Machine
	host    *unstructured.Unstructured
	node    *corev1.Node
}

func newFixture(tb testing.TB, clusterSource, deploymentSource string) *fixture {
	tb.Helper()
	f := &fixture{TB: tb}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	f.create(namespace)
	f.namespace = namespace.Name
	f.proxy = newProxy(tb, f.namespace)

	f.cluster = &clusterv1.Cluster{ObjectMeta: f.meta("prod"), Spec: clusterv1.ClusterSpec{Paused: new(false)}}
	f.cluster.Annotations[defaultOwner.ClusterAnnotation()] = clusterSource
	f.secret = &corev1.Secret{ObjectMeta: f.meta("prod-kubeconfig"), Data: map[string][]byte{"value": f.proxy.kubeconfig}}

	template := clusterv1.MachineTemplateSpec{Spec: machineSpec("template", hostKind)}
	selector := metav1.LabelSelector{MatchLabels: map[string]string{clusterv1.ClusterNameLabel: "prod"}}
	f.deployment = &clusterv1.MachineDeployment{
		ObjectMeta: f.meta("pool"),
		Spec:       clusterv1.MachineDeploymentSpec{ClusterName: "prod", Selector: selector, Template: template},
	}
	f.deployment.Annotations[defaultOwner.MachineDeploymentAnnotation()] = deploymentSource
	f.create(f.cluster, f.secret, f.deployment)
	tb.Cleanup(func() { must(tb, client.IgnoreNotFound(management.Delete(context.Background(), f.cluster))) })

	f.set = &clusterv1.MachineSet{
		ObjectMeta: f.meta("pool-1"),
		Spec:       clusterv1.MachineSetSpec{ClusterName: "prod", Selector: selector, Template: template},
	}
	// Cluster API makes this copy. Here it is never renewed, so every test has a stale one.
	f.set.Annotations[defaultOwner.MachineDeploymentAnnotation()] = deploymentSource
	f.set.Labels[clusterv1.MachineDeploymentNameLabel] = f.deployment.Name
	f.set.OwnerReferences = ownedBy(f.deployment, "MachineDeployment")
	f.create(f.set)
	return f
}

func (f *fixture) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: f.namespace, Name: name,
		Labels: map[string]string{clusterv1.ClusterNameLabel: "prod"}, Annotations: map[string]string{},
	}
}

func ownedBy(owner client.Object, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, clusterv1.GroupVersion.WithKind(kind))}
}

func machineSpec(name string, infrastructure schema.GroupVersionKind) clusterv1.MachineSpec {
	return clusterv1.MachineSpec{
		ClusterName:       "prod",
		Version:           "v1.34.3",
		Bootstrap:         clusterv1.Bootstrap{DataSecretName: new("bootstrap-data")},
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: infrastructure.Group, Kind: infrastructure.Kind, Name: name},
	}
}

// newMember returns a member of the MachineSet that is yet to join.
func (f *fixture) newMember(name string) *member {
	m := &member{
		machine: &clusterv1.Machine{ObjectMeta: f.meta(name), Spec: machineSpec(name, hostKind)},
		host:    &unstructured.Unstructured{},
		node: &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: f.namespace + "-" + name, Labels: map[string]string{testLabel: f.namespace}},
			Spec:       corev1.NodeSpec{Taints: []corev1.Taint{defaultOwner.Gate()}},
		},
	}
	m.machine.Labels[clusterv1.MachineSetNameLabel] = f.set.Name
	m.machine.OwnerReferences = ownedBy(f.set, "MachineSet")
	m.host.SetGroupVersionKind(hostKind)
	m.host.SetNamespace(f.namespace)
	m.host.SetName(name)
	return m
}

// join creates the member's objects, and sets the nodeRef last.
func (f *fixture) join(m *member) *member {
	f.Helper()
	must(f, m.create(f.Context()))
	return m
}

func (m *member) create(ctx context.Context) error {
	status := m.machine.Status
	status.NodeRef.Name = m.node.Name
	if err := management.Create(ctx, m.host); err != nil {
		return err
	}
	if err := management.Create(ctx, m.machine); err != nil {
		return err
	}
	if err := workload.Create(ctx, m.node); err != nil {
		return err
	}
	// A patch, because the controller may have written its conditions by now.
	created := m.machine.DeepCopy()
	m.machine.Status = status
	return management.Status().Patch(ctx, m.machine, client.MergeFrom(created))
}

func (f *fixture) create(objects ...client.Object) {
	f.Helper()
	for _, obj := range objects {
		must(f, management.Create(f.Context(), obj, client.FieldValidation("Strict")))
	}
}

// patch sends a JSON merge patch to an object of the management cluster.
func (f *fixture) patch(obj client.Object, patch string) {
	f.Helper()
	must(f, management.Patch(f.Context(), obj, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (f *fixture) annotate(obj client.Object, key, value string) {
	f.Helper()
	f.patch(obj, fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, key, value))
}

func (f *fixture) setKubeconfig(text []byte) {
	f.Helper()
	f.secret.Data["value"] = text
	must(f, management.Update(f.Context(), f.secret))
}

func (f *fixture) editNode(m *member, edit func(*corev1.Node)) {
	f.Helper()
	must(f, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		node := f.node(m)
		edit(node)
		return workload.Update(f.Context(), node)
	}))
}

func (f *fixture) node(m *member) *corev1.Node {
	f.Helper()
	node := &corev1.Node{}
	must(f, workload.Get(f.Context(), client.ObjectKeyFromObject(m.node), node))
	return node
}

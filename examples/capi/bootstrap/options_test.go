//nolint:staticcheck // v1beta1 is deprecated, and most public templates still use it.
package bootstrap_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/nodemark/nodemark/examples/capi/bootstrap"
)

var ours = bootstrap.Options{Owner: "p.example", ReadinessGate: true}

const (
	gate        = "startup-taint.cluster-autoscaler.kubernetes.io/p.example"
	clusterYAML = `metadata: {annotations: {p.example/cluster: "labels: [env=prod]", p.example/workers: "labels: [worker=yes]"}}`
	planeYAML   = `metadata: {annotations: {p.example/control-plane: "{taints: ['etcd:NoSchedule'], annotations: [team=a]}"}}`
	registered  = `{annotations: {p.example/registered: '{"labels":{"env":"prod"},"taints":[{"key":"etcd","effect":"NoSchedule"}]}'}}`
	planeTaints = "[{key: etcd, effect: NoSchedule}, {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	obj := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

func expect[T any](t *testing.T, got *T, want string) {
	t.Helper()
	if diff := cmp.Diff(parse[T](t, want), got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOnlyLaterControlPlanesAreGated(t *testing.T) {
	base := parse[controlplanev1.KubeadmControlPlane](t, planeYAML+"\nspec: {version: v1.34.3}")
	got, _, err := ours.RenderControlPlane(base, parse[clusterv1.Cluster](t, clusterYAML))
	if err != nil {
		t.Fatal(err)
	}
	expect(t, got, planeYAML+`
spec:
  version: v1.34.3
  machineTemplate: {metadata: `+registered+`, spec: {readinessGates: [{conditionType: p.example/NodeMetadataReady}]}}
  kubeadmConfigSpec:
    initConfiguration: {nodeRegistration: {taints: `+planeTaints+`, kubeletExtraArgs: [{name: node-labels, value: env=prod}]}}
    joinConfiguration: {nodeRegistration: {taints: `+planeTaints+`, kubeletExtraArgs: [{name: node-labels, value: env=prod}, {name: register-with-taints, value: "`+gate+`=:NoSchedule"}]}}`)
	expect(t, base, planeYAML+"\nspec: {version: v1.34.3}")
	if _, _, err := ours.RenderControlPlane(got, &clusterv1.Cluster{}); err == nil || !strings.Contains(err.Error(), "already rendered") {
		t.Errorf("a second rendering gave %v", err)
	}
}

func TestV1Beta1ControlPlane(t *testing.T) {
	base := parse[controlplanev1beta1.KubeadmControlPlane](t, planeYAML+"\nspec: {version: v1.30.3}")
	got, _, err := ours.RenderControlPlaneV1Beta1(base, parse[clusterv1beta1.Cluster](t, clusterYAML))
	if err != nil {
		t.Fatal(err)
	}
	expect(t, got, planeYAML+`
spec:
  version: v1.30.3
  machineTemplate: {metadata: `+registered+`, readinessGates: [{conditionType: p.example/NodeMetadataReady}]}
  kubeadmConfigSpec:
    initConfiguration: {nodeRegistration: {taints: `+planeTaints+`, kubeletExtraArgs: {node-labels: env=prod}}}
    joinConfiguration: {nodeRegistration: {taints: `+planeTaints+`, kubeletExtraArgs: {node-labels: env=prod, register-with-taints: "`+gate+`=:NoSchedule"}}}`)
}

func TestV1Beta1Workers(t *testing.T) {
	base := parse[bootstrapv1beta1.KubeadmConfigTemplate](t, "spec: {template: {spec: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {max-pods: '50', node-labels: own=1}}}}}}")
	const spec = "{version: v1.30.3, readinessGates: [{conditionType: Theirs}, {conditionType: p.example/NodeMetadataReady}]}"
	pool := parse[clusterv1beta1.MachineDeployment](t, "spec: {template: {spec: "+spec+"}}")
	got, err := ours.RenderV1Beta1(base, parse[clusterv1beta1.Cluster](t, clusterYAML), pool)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, &got.Template.Spec.Template, `
metadata: {annotations: {p.example/registered: '{"labels":{"env":"prod","worker":"yes"}}'}}
spec: {joinConfiguration: {nodeRegistration: {kubeletExtraArgs: {max-pods: '50', node-labels: "env=prod,own=1,worker=yes"}, taints: [{key: `+gate+`, effect: NoSchedule}]}}}`)
	expect(t, &got.MachineDeployment.Spec.Template.Spec, spec)
}

func TestWhatTheKubeletDoesNotGetIsNotRegistered(t *testing.T) {
	var many []string
	for i := range 28 {
		many = append(many, fmt.Sprintf("team.example.com/label-%02d=some-ordinary-value", i))
	}
	cluster := &clusterv1.Cluster{}
	cluster.Annotations = map[string]string{defaultOwner.ClusterAnnotation(): "{syncOnly: true, labels: [late=1]}"}
	pool := deployment("v1.34.3", "labels: ["+strings.Join(many, ", ")+"]")
	got, err := bootstrap.Options{DeferOverflow: true}.Render(&bootstrapv1.KubeadmConfigTemplate{}, cluster, pool)
	if err != nil {
		t.Fatal(err)
	}
	template := got.Template.Spec.Template
	argument := *template.Spec.JoinConfiguration.NodeRegistration.KubeletExtraArgs[0].Value
	noted := template.ObjectMeta.Annotations[defaultOwner.RegisteredAnnotation()]
	if n := strings.Count(argument, "="); len(argument) > 1024 || n < 20 || n != strings.Count(noted, "label-") || strings.Contains(argument+noted, "late") {
		t.Errorf("the kubelet gets %s, and the annotation is %s", argument, noted)
	}
}

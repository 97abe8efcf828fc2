package bootstrap_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/nodemark/nodemark/examples/capi/bootstrap"
	"github.com/nodemark/nodemark/examples/capi/hierarchy"
	"github.com/nodemark/nodemark/nodemeta/autoscaler"
)

// defaultOwner is the owner of the zero Options.
const defaultOwner hierarchy.Domain = ""

func deployment(version, source string) *clusterv1.MachineDeployment {
	d := &clusterv1.MachineDeployment{}
	d.Name, d.Spec.Template.Spec.Version = "pool", version
	d.Annotations = map[string]string{defaultOwner.MachineDeploymentAnnotation(): source}
	return d
}

func TestBaseIsKeptAndHintedButNotAdopted(t *testing.T) {
	own := corev1.Taint{Key: "own", Effect: corev1.TaintEffectNoSchedule}
	base := &bootstrapv1.KubeadmConfigTemplate{}
	base.Spec.Template.Spec.JoinConfiguration.NodeRegistration = bootstrapv1.NodeRegistrationOptions{
		Name:   "{{ ds.meta_data.name }}",
		Taints: &[]corev1.Taint{own, clusterv1.NodeUninitializedTaint},
		KubeletExtraArgs: []bootstrapv1.Arg{
			{Name: "max-pods", Value: new("50")},
			{Name: "node-labels", Value: new("own=1,uuid={{ ds.meta_data.uuid }}")},
		},
	}
	pool := deployment("v1.34.3", "{labels: {tier: web}, startupTaints: ['cni:NoSchedule']}")
	baseBefore, poolBefore := base.DeepCopy(), pool.DeepCopy()

	result, err := bootstrap.Options{}.Render(base, &clusterv1.Cluster{}, pool)
	if err != nil {
		t.Fatal(err)
	}
	want := base.DeepCopy()
	want.Spec.Template.ObjectMeta.Annotations = map[string]string{defaultOwner.RegisteredAnnotation(): `{"labels":{"tier":"web"}}`}
	options := &want.Spec.Template.Spec.JoinConfiguration.NodeRegistration
	options.KubeletExtraArgs[1].Value = new("own=1,tier=web,uuid={{ ds.meta_data.uuid }}")
	startup := corev1.Taint{Key: "cni", Effect: corev1.TaintEffectNoSchedule}
	options.Taints = &[]corev1.Taint{startup, clusterv1.NodeUninitializedTaint, own, defaultOwner.Gate()}
	if diff := cmp.Diff(want, result.Template); diff != "" {
		t.Errorf("template (-want +got):\n%s", diff)
	}
	hints := result.MachineDeployment.Annotations
	if labels, taints := hints[autoscaler.ClusterAPILabels], hints[autoscaler.ClusterAPITaints]; labels != "own=1,tier=web" || taints != "own=:NoSchedule" {
		t.Errorf("the hints are %q and %q", labels, taints)
	}
	if diff := cmp.Diff(baseBefore, base) + cmp.Diff(poolBefore, pool); diff != "" {
		t.Errorf("an argument was modified:\n%s", diff)
	}
}

func TestHintsKeepTheUsersAndFollowTheSources(t *testing.T) {
	pool := deployment("v1.34.3", "")
	pool.Annotations[autoscaler.ClusterAPILabels] = "kubernetes.io/arch=arm64, tier=guess"
	pool.Annotations[autoscaler.ClusterAPITaints] = "spot=yes:NoSchedule"
	// Each step renders the MachineDeployment that the last one returned.
	for _, step := range []struct{ source, labels, taints string }{
		{"{labels: [tier=web, size=big], taints: ['spot:NoExecute']}", "kubernetes.io/arch=arm64,size=big,tier=web", "spot=yes:NoSchedule,spot=:NoExecute"},
		{"labels: [tier=db]", "kubernetes.io/arch=arm64,tier=db", "spot=yes:NoSchedule"},
		{"{}", "kubernetes.io/arch=arm64,tier=guess", "spot=yes:NoSchedule"},
	} {
		pool.Annotations[defaultOwner.MachineDeploymentAnnotation()] = step.source
		result, err := bootstrap.Options{}.Render(&bootstrapv1.KubeadmConfigTemplate{}, &clusterv1.Cluster{}, pool)
		if err != nil {
			t.Fatal(err)
		}
		pool = result.MachineDeployment
		if labels, taints := pool.Annotations[autoscaler.ClusterAPILabels], pool.Annotations[autoscaler.ClusterAPITaints]; labels != step.labels || taints != step.taints {
			t.Errorf("%s: the hints are %q and %q, want %q and %q", step.source, labels, taints, step.labels, step.taints)
		}
	}
	if len(pool.Annotations) != 3 {
		t.Errorf("something of ours is left: %v", pool.Annotations)
	}
}

func TestRefusals(t *testing.T) {
	plain, rendered := &bootstrapv1.KubeadmConfigTemplate{}, &bootstrapv1.KubeadmConfigTemplate{}
	rendered.Spec.Template.ObjectMeta.Annotations = map[string]string{defaultOwner.RegisteredAnnotation(): "{}"}
	var many strings.Builder
	for i := range 100 {
		fmt.Fprintf(&many, "example.com/label-%d: x, ", i)
	}
	for _, tc := range []struct {
		want string
		base *bootstrapv1.KubeadmConfigTemplate
		pool *clusterv1.MachineDeployment
	}{
		{"already rendered", rendered, deployment("v1.34.3", "{}")},
		{"spec.template.spec.version", plain, deployment("", "{}")},
		{"MachineDeployment/pool:1: labels[tier]", plain, deployment("v1.34.3", "labels: {tier: a/b}")},
		{"node-labels", plain, deployment("v1.34.3", "labels: {"+many.String()+"}")},
	} {
		_, err := bootstrap.Options{}.Render(tc.base, &clusterv1.Cluster{}, tc.pool)
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("got %v, want an error with %q", err, tc.want)
		}
	}
}

func TestRenderMachinePool(t *testing.T) {
	cluster, pool := &clusterv1.Cluster{}, &clusterv1.MachinePool{}
	cluster.Annotations = map[string]string{defaultOwner.WorkersAnnotation(): "labels: [env=prod]"}
	pool.Annotations = map[string]string{defaultOwner.MachinePoolAnnotation(): "labels: [tier=web]"}
	pool.Spec.Template.Spec.Version = "v1.34.3"

	result, err := bootstrap.Options{}.RenderMachinePool(&bootstrapv1.KubeadmConfig{}, cluster, pool)
	if err != nil {
		t.Fatal(err)
	}
	want := &bootstrapv1.KubeadmConfig{}
	want.Annotations = map[string]string{defaultOwner.RegisteredAnnotation(): `{"labels":{"env":"prod","tier":"web"}}`}
	want.Spec.JoinConfiguration.NodeRegistration = bootstrapv1.NodeRegistrationOptions{
		KubeletExtraArgs: []bootstrapv1.Arg{{Name: "node-labels", Value: new("env=prod,tier=web")}},
		Taints:           &[]corev1.Taint{defaultOwner.Gate()},
	}
	if diff := cmp.Diff(want, result.Config); diff != "" {
		t.Errorf("config (-want +got):\n%s", diff)
	}
	if got := result.MachinePool.Annotations[autoscaler.ClusterAPILabels]; got != "env=prod,tier=web" {
		t.Errorf("the labels' hint is %q", got)
	}
}

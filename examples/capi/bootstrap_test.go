package main

import (
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/examples/capi/bootstrap"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta/autoscaler"
	"github.com/nodemark/nodemark/version"
)

var recordKey = defaultOwner.String() + "/owned-node-metadata"

// boot gives a member the KubeadmConfig that Cluster API would clone from the
// template, and the Node that a kubelet would register. It returns the config.
func (f *fixture) boot(m *member, template *bootstrapv1.KubeadmConfigTemplate) *bootstrapv1.KubeadmConfig {
	f.Helper()
	config := &bootstrapv1.KubeadmConfig{ObjectMeta: f.meta(m.machine.Name), Spec: *template.Spec.Template.Spec.DeepCopy()}
	maps.Copy(config.Annotations, template.Spec.Template.ObjectMeta.Annotations)
	m.machine.Spec.Bootstrap.ConfigRef = clusterv1.ContractVersionedObjectReference{APIGroup: bootstrapv1.GroupVersion.Group, Kind: "KubeadmConfig", Name: config.Name}

	options := config.Spec.JoinConfiguration.NodeRegistration
	var in kubeletargs.Invocation
	for _, arg := range options.KubeletExtraArgs {
		in.Args = append(in.Args, "--"+arg.Name+"="+*arg.Value)
	}
	registration, err := kubeletargs.Predict(in, version.MustParse(m.machine.Spec.Version))
	must(f, err)
	maps.Copy(m.node.Labels, registration.Spec.Labels)
	m.node.Spec.Taints = slices.Clone(*options.Taints)
	return config
}

func TestNodeFromAnOlderTemplate(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "labels: [env=prod]", `
labels: [tier=old, dropped=1, node-role.kubernetes.io/web=]
taints: ['gpu=old:NoSchedule', 'dropped:NoSchedule']
startupTaints: ['cni:NoSchedule']`)
	base := &bootstrapv1.KubeadmConfigTemplate{ObjectMeta: f.meta("pool")}
	base.Spec.Template.Spec.JoinConfiguration.NodeRegistration = bootstrapv1.NodeRegistrationOptions{
		KubeletExtraArgs: []bootstrapv1.Arg{{Name: "node-labels", Value: new("base=1")}},
		Taints:           &[]corev1.Taint{{Key: "base", Effect: corev1.TaintEffectPreferNoSchedule}},
	}
	rendered, err := bootstrap.Options{}.Render(base, f.cluster, f.deployment)
	must(t, err)
	// The API server holds both to Cluster API's schemas.
	f.create(rendered.Template)
	must(t, management.Update(t.Context(), rendered.MachineDeployment))

	f.annotate(f.deployment, defaultOwner.MachineDeploymentAnnotation(),
		"{labels: [tier=new, node-role.kubernetes.io/web=], taints: ['gpu=new:NoSchedule']}")
	m := f.newMember("a")
	config := f.boot(m, rendered.Template)
	// A record that the kubelet plants does not cancel the adoption.
	m.node.Annotations = map[string]string{recordKey: `{"v":1}`}
	f.join(m)

	// Without the config, the chance to adopt would be gone for good.
	const kept = "base=1 base:PreferNoSchedule cni:NoSchedule env=prod "
	f.expectEvent(m.machine, "UnreadableSource", "KubeadmConfig/a")
	f.expectStill(m, kept+"tier=old dropped=1 gpu=old:NoSchedule dropped:NoSchedule gate")

	f.create(config)
	f.expect(m, kept+"tier=new gpu=new:NoSchedule node-role.kubernetes.io/web=")
	f.expectCount("writes", &f.proxy.writes, 1)
}

// Format version 1 needed no seal for ordinary keys, and the Machine's config may be gone by now.
func TestNodeInFormatVersion1(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "labels: [env=prod]", "{}")
	m := f.newMember("a")
	m.machine.Spec.Bootstrap.ConfigRef = clusterv1.ContractVersionedObjectReference{APIGroup: bootstrapv1.GroupVersion.Group, Kind: "KubeadmConfig", Name: "gone"}
	m.node.Labels["env"], m.node.Spec.Taints = "prod", nil
	m.node.Annotations = map[string]string{recordKey: `{"v":1,"labels":["env"]}`}
	f.join(m)
	f.expectCount("writes", &f.proxy.writes, 1)
	f.expectStill(m, "env=prod")
	f.annotate(f.cluster, defaultOwner.ClusterAnnotation(), "{}")
	f.expect(m, "")
}

// A group that is made from a class has no record of its rendering.
func TestHintsOfATopologyHaveTheBaseTemplate(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{}", "{labels: [tier=old], taints: ['old:NoSchedule']}")
	base := &bootstrapv1.KubeadmConfigTemplate{ObjectMeta: f.meta("pool")}
	base.Spec.Template.Spec.JoinConfiguration.NodeRegistration = bootstrapv1.NodeRegistrationOptions{
		KubeletExtraArgs: []bootstrapv1.Arg{{Name: "node-labels", Value: new("base=1")}},
		Taints:           &[]corev1.Taint{{Key: "base", Effect: corev1.TaintEffectNoSchedule}},
	}
	rendered, err := bootstrap.Options{}.Render(base, f.cluster, f.deployment)
	must(t, err)
	f.create(rendered.Template)

	f.deployment.Labels[clusterv1.ClusterTopologyOwnedLabel] = ""
	f.deployment.Annotations[clusterv1.AutoscalerMinSizeAnnotation] = "0"
	f.deployment.Annotations[defaultOwner.MachineDeploymentAnnotation()] = "labels: [tier=new]"
	f.deployment.Spec.Template.Spec.Bootstrap = clusterv1.Bootstrap{ConfigRef: clusterv1.ContractVersionedObjectReference{
		APIGroup: bootstrapv1.GroupVersion.Group, Kind: "KubeadmConfigTemplate", Name: "pool",
	}}
	must(t, management.Update(t.Context(), f.deployment))
	eventually(t, func() string {
		must(t, management.Get(t.Context(), client.ObjectKeyFromObject(f.deployment), f.deployment))
		hints := f.deployment.Annotations[autoscaler.ClusterAPILabels] + " " + f.deployment.Annotations[autoscaler.ClusterAPITaints]
		if hints != "base=1,tier=new base=:NoSchedule" {
			return "the hints are " + hints
		}
		return ""
	})
}

// The topology controller would undo a write to hints that it sets.
func TestHintsThatATopologySetsAreLeftAlone(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "{}", "labels: [tier=old]")
	f.deployment.Labels[clusterv1.ClusterTopologyOwnedLabel] = ""
	f.deployment.Annotations[autoscaler.ClusterAPILabels] = "own=1"
	f.deployment.Spec.Template.Annotations = map[string]string{autoscaler.ClusterAPILabels: "own=1"}
	must(t, management.Update(t.Context(), f.deployment))
	f.expectEvent(f.deployment, "StaleHints", "the topology sets")
	must(t, management.Get(t.Context(), client.ObjectKeyFromObject(f.deployment), f.deployment))
	if hints := f.deployment.Annotations[autoscaler.ClusterAPILabels]; hints != "own=1" {
		t.Errorf("the hints are %q", hints)
	}
}

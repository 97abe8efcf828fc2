package hierarchy_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
)

const owner hierarchy.Domain = "nodes.example.org"

// object reads an object named x from YAML, in which @ stands for the owner and its slash.
func object[T any, P interface {
	*T
	client.Object
}](t *testing.T, text string) P {
	t.Helper()
	obj := P(new(T))
	if err := yaml.UnmarshalStrict([]byte(strings.ReplaceAll(text, "@", owner.String()+"/")), obj); err != nil {
		t.Fatal(err)
	}
	obj.SetName("x")
	return obj
}

func notes(annotations string) string { return "metadata: {annotations: {" + annotations + "}}" }

// outcome returns the merged labels and the warnings, or else the error.
func outcome(c hierarchy.Chain) string {
	c.Owner = owner
	merged, err := c.Merge()
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(labels.Set(merged.Spec().Labels), " ", append(merged.Warnings(), c.Unread()...))
}

func TestChains(t *testing.T) {
	class := object[clusterv1.ClusterClass](t, `
metadata: {annotations: {@cluster-class: "labels: [a=class, b=class]", @workers: "labels: [w=class]"}}
spec:
  controlPlane: {metadata: {annotations: {@control-plane: "labels: [c=entry, d=entry]"}}}
  workers:
    machineDeployments:
      - {class: other, metadata: {annotations: {@machine-deployment: "labels: [other=1]"}}}
      - {class: web, metadata: {annotations: {@machine-deployment: "{labels: [c=entry, d=entry], remove: {labels: [a]}}"}}}
    machinePools: [{class: web, metadata: {annotations: {@machine-pool: "labels: [c=pool]"}}}]`)
	cluster := object[clusterv1.Cluster](t, `
metadata: {annotations: {@cluster: "labels: [b=cluster, c=cluster]", @workers: "labels: [v=cluster]", nodemark.example.com/cluster: "labels: [theirs=1]"}}
spec:
  topology:
    controlPlane: {metadata: {annotations: {@control-plane: "labels: [d=topology]"}}}
    workers:
      machineDeployments: [{name: plain, class: web}, {name: own, class: web, metadata: {annotations: {@machine-deployment: "labels: [d=topology]"}}}]
      machinePools: [{name: own, class: web}]`)
	generated := func(name, annotations string) string {
		return fmt.Sprintf("metadata: {labels: {%s: '', %s: %s, %s: %[3]s}, annotations: {%[5]s}}", clusterv1.ClusterTopologyOwnedLabel,
			clusterv1.ClusterTopologyMachineDeploymentNameLabel, name, clusterv1.ClusterTopologyMachinePoolNameLabel, annotations)
	}
	deployment := func(text string) *clusterv1.MachineDeployment { return object[clusterv1.MachineDeployment](t, text) }
	machine := func(text string) *clusterv1.Machine { return object[clusterv1.Machine](t, text) }
	plane := func(text string) client.Object { return object[controlplanev1.KubeadmControlPlane](t, text) }
	const stale = `@machine-deployment: "labels: [stale=1]"`
	for _, tc := range []struct {
		name  string
		chain hierarchy.Chain
		want  string
	}{
		{"the class's entry, once",
			hierarchy.Chain{ClusterClass: class, MachineDeployment: deployment(generated("plain", stale))},
			"b=cluster,c=entry,d=entry,v=cluster,w=class []"},
		{"the topology over the class",
			hierarchy.Chain{ClusterClass: class, MachineDeployment: deployment(generated("own", stale))},
			"b=cluster,c=entry,d=topology,v=cluster,w=class []"},
		{"the copy if classes are not read",
			hierarchy.Chain{MachineDeployment: deployment(generated("own", stale))},
			"b=cluster,c=cluster,stale=1,v=cluster []"},
		{"a group beside the topology",
			hierarchy.Chain{ClusterClass: class, MachineDeployment: deployment(notes(stale))},
			"a=class,b=cluster,c=cluster,stale=1,v=cluster,w=class []"},
		{"a group that has left the topology",
			hierarchy.Chain{ClusterClass: class, MachineDeployment: deployment(generated("gone", stale))},
			"has no such entry"},
		{"a pool",
			hierarchy.Chain{ClusterClass: class, Machine: machine(notes("@machine-pool: x")),
				MachinePool: object[clusterv1.MachinePool](t, generated("own", ""))},
			"a=class,b=cluster,c=pool,v=cluster,w=class []"},
		{"a control plane",
			hierarchy.Chain{ClusterClass: class, Machine: machine(notes("@control-plane: x, @registered: x")),
				ControlPlane: plane(generated("x", ""))},
			"a=class,b=cluster,c=entry,d=topology []"},
		{"a control plane's Machine is no worker",
			hierarchy.Chain{Machine: machine("metadata: {labels: {cluster.x-k8s.io/control-plane: ''}}")},
			"b=cluster,c=cluster []"},
		{"the copy of a level that is not read",
			hierarchy.Chain{Machine: machine(notes("@control-plane: x"))},
			"Machine/x: metadata.annotations[nodes.example.org/control-plane]"},
		{"a source on the template",
			hierarchy.Chain{MachineDeployment: deployment("spec: {template: {" + notes(stale) + "}}")},
			"[MachineDeployment/x: nodes.example.org/machine-deployment is not read"},
		{"a source on a control plane's template",
			hierarchy.Chain{Machine: machine(notes("@control-plane: x")), ControlPlane: plane(notes("@control-plane: '{}'"))},
			"[KubeadmControlPlane/x: nodes.example.org/control-plane is not read"},
		{"a source on a Machine without a group",
			hierarchy.Chain{Machine: machine(notes(stale))},
			"[Machine/x: nodes.example.org/machine-deployment is not read"},
	} {
		tc.chain.Cluster = cluster
		if got := outcome(tc.chain); !strings.Contains(got, tc.want) || strings.HasSuffix(tc.want, "[]") && got != tc.want {
			t.Errorf("%s: got %s, want %s", tc.name, got, tc.want)
		}
	}
	chain := hierarchy.Chain{Owner: owner, ClusterClass: class, Cluster: cluster, MachineDeployment: deployment(generated("own", ""))}
	if chain.Object("ClusterClass/x/machineDeployments/web") != class || chain.Object("Cluster/x/machineDeployments/own") != cluster {
		t.Error("an entry's name does not lead to the object that holds it")
	}
}

func TestCheck(t *testing.T) {
	deployment := func(own, template string) client.Object {
		return object[clusterv1.MachineDeployment](t, "{"+notes(own)+", spec: {template: {"+notes(template)+"}}}")
	}
	const bad, good = `@machine-deployment: "labels: [a=b/c]"`, `@machine-deployment: "labels: [a=b]"`
	for _, tc := range []struct {
		name     string
		old, obj client.Object
		want     string
	}{
		{"a new fault", nil, deployment(bad, ""), "MachineDeployment/x:1: labels[a]"},
		{"a changed source", deployment(good, ""), deployment(bad, ""), "MachineDeployment/x:1: labels[a]"},
		{"a stored fault", deployment(bad+", @typo: x", ""), deployment(bad+", @typo: x", "@machine: '{}'"), ""},
		{"a deleted source", deployment(bad, ""), deployment("", ""), ""},
		{"a template that repeats the source", nil, deployment(good, good), ""},
		{"a source on the template alone", nil, deployment("", good), "MachineDeployment/x/template: metadata.annotations"},
		{"the gate", nil, deployment("@machine-deployment: \"taints: ['"+owner.Gate().Key+":NoSchedule']\"", ""), "is the gate"},
		{"a MachineSet's copies", nil, object[clusterv1.MachineSet](t, "{"+notes(bad)+", spec: {template: {"+notes(bad)+"}}}"), ""},
		{"a Machine's copies", nil, object[clusterv1.Machine](t, notes(bad+", @control-plane: x, @machine-pool: x, @registered: x")), ""},
		{"a lock on a pool", nil, object[clusterv1.MachinePool](t, notes("@machine-pool: 'locked: true'")), "MachinePool/x: locked"},
		{"the workers' source", nil, object[clusterv1.ClusterClass](t, notes("@workers: 'label: x'")), "ClusterClass/x/workers:1"},
		{"another level's key in a topology", nil, object[clusterv1.Cluster](t, "spec: {topology: {controlPlane: {"+notes(good)+"}}}"), "Cluster/x/controlPlane: metadata.annotations"},
		{"a rendered control plane", nil, object[controlplanev1.KubeadmControlPlane](t, "spec: {machineTemplate: {"+notes("@registered: '{}'")+"}}"), ""},
	} {
		err := hierarchy.Check(owner, tc.old, tc.obj)
		if (err == nil) != (tc.want == "") || err != nil && !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want %q", tc.name, err, tc.want)
		}
	}
}

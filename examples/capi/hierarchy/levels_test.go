package hierarchy_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
	"github.com/nodemark/nodemark/nodemeta"
)

// defaultOwner is the owner of a Chain that names none.
const defaultOwner hierarchy.Domain = ""

func allLevels() hierarchy.Chain {
	// One name for all, as is common, so that only the kind tells them apart.
	meta := func() metav1.ObjectMeta { return metav1.ObjectMeta{Name: "x", Annotations: map[string]string{}} }
	return hierarchy.Chain{
		Cluster:                &clusterv1.Cluster{ObjectMeta: meta()},
		MachineDeployment:      &clusterv1.MachineDeployment{ObjectMeta: meta()},
		MachineSet:             &clusterv1.MachineSet{ObjectMeta: meta()},
		Infrastructure:         &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{Kind: "Host"}, ObjectMeta: meta()},
		InfrastructurePrefixes: []string{"hw"},
		Machine:                &clusterv1.Machine{ObjectMeta: meta()},
	}
}

func assertLabels(t *testing.T, l hierarchy.Chain, want map[string]string) {
	t.Helper()
	merged, err := l.Merge()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, merged.Spec().Labels); diff != "" {
		t.Errorf("labels (-want +got):\n%s", diff)
	}
}

func TestPrecedence(t *testing.T) {
	l := allLevels()
	l.Cluster.Annotations[defaultOwner.ClusterAnnotation()] = "labels: [hw/a=cluster, hw/b=cluster]"
	l.MachineDeployment.Annotations[defaultOwner.MachineDeploymentAnnotation()] = "labels: [hw/b=deployment, hw/c=deployment]"
	l.MachineSet.Annotations[defaultOwner.MachineSetAnnotation()] = "labels: [hw/c=set, hw/d=set]"
	l.Infrastructure.SetLabels(map[string]string{"hw/d": "host", "hw/e": "host", "other/f": "host"})
	l.Machine.Annotations[defaultOwner.MachineAnnotation()] = "labels: [hw/e=machine]"
	assertLabels(t, l, map[string]string{"hw/a": "cluster", "hw/b": "deployment", "hw/c": "set", "hw/d": "host", "hw/e": "machine"})
}

func TestStaleCopiesHaveNoSay(t *testing.T) {
	l := allLevels()
	l.Cluster.Annotations[defaultOwner.ClusterAnnotation()] = "{labels: [env=prod], locked: true}"
	l.MachineDeployment.Annotations[defaultOwner.MachineDeploymentAnnotation()] = "labels: [tier=new]"
	const stale = "{labels: [tier=old, dropped=1], remove: {labels: [env]}}"
	l.MachineSet.Annotations[defaultOwner.MachineDeploymentAnnotation()] = stale
	l.Machine.Annotations[defaultOwner.MachineDeploymentAnnotation()] = stale
	assertLabels(t, l, map[string]string{"env": "prod", "tier": "new"})
}

func TestFaultsLeadToTheirObject(t *testing.T) {
	l := allLevels()
	l.Cluster.Annotations[defaultOwner.ClusterAnnotation()] = "{labels: [env=prod], locked: true}"
	for _, tc := range []struct {
		name             string
		object           client.Object
		key, text, field string
	}{
		{"bad value", l.MachineSet, defaultOwner.MachineSetAnnotation(), "labels: [a=b/c]", "labels[a]"},
		{"broken lock", l.Machine, defaultOwner.MachineAnnotation(), "labels: [env=dev]", "labels[env]"},
		{"lock below the Cluster", l.MachineDeployment, defaultOwner.MachineDeploymentAnnotation(), "locked: true", "locked"},
		{"startup taint that no kubelet gets", l.Machine, defaultOwner.MachineAnnotation(),
			"startupTaints: ['a:NoSchedule']", "startupTaints"},
		{"key of another kind", l.MachineDeployment, defaultOwner.MachineAnnotation(),
			"{}", "metadata.annotations[nodemark.example.com/machine]"},
		{"mistyped key", l.Cluster, "nodemark.example.com/clutser", "{}", "metadata.annotations[nodemark.example.com/clutser]"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			tc.object.GetAnnotations()[tc.key] = tc.text
			defer delete(tc.object.GetAnnotations(), tc.key)
			_, err := l.Merge()
			fault, ok := errors.AsType[*nodemeta.Error](err)
			if !ok || fault.Err.Field != tc.field || l.Object(fault.Source) != tc.object {
				t.Errorf("got %v, want a fault in %s of the %T", err, tc.field, tc.object)
			}
		})
	}
}

func TestClusterIsRequired(t *testing.T) {
	if merged, err := (hierarchy.Chain{Machine: &clusterv1.Machine{}}).Merge(); err == nil {
		t.Errorf("got %v, want an error", merged.Spec())
	}
}

func TestPausedBy(t *testing.T) {
	l := allLevels()
	l.MachineDeployment.Spec.Paused = new(true)
	if got := l.PausedBy(); got != "" {
		t.Errorf("the paused rollout of %s pauses the sync", got)
	}
	for kind, obj := range map[string]client.Object{
		"Cluster":           l.Cluster,
		"MachineDeployment": l.MachineDeployment,
		"MachineSet":        l.MachineSet,
		"Machine":           l.Machine,

		l.Infrastructure.GetObjectKind().GroupVersionKind().Kind: l.Infrastructure,
	} {
		obj.GetAnnotations()[clusterv1.PausedAnnotation] = ""
		if got, want := l.PausedBy(), kind+"/"+obj.GetName(); got != want {
			t.Errorf("with the annotation on %s, got %q", want, got)
		}
		delete(obj.GetAnnotations(), clusterv1.PausedAnnotation)
	}
	l.Cluster.Spec.Paused = new(true)
	if got := l.PausedBy(); got != "Cluster/"+l.Cluster.Name {
		t.Errorf("with the Cluster's spec.paused, got %q", got)
	}
}

func TestUnreadSourceHasACauseAndARemedy(t *testing.T) {
	deployment := &clusterv1.MachineDeployment{}
	deployment.Name = "pool"
	deployment.Spec.Template.Annotations = map[string]string{defaultOwner.MachineDeploymentAnnotation(): "labels: [a=b]"}
	const (
		cause  = "nodemark.example.com/machine-deployment is not read on a Machine or a machine template"
		remedy = "put it in the metadata of the MachineDeployment itself, or rename it to nodemark.example.com/machine"
	)
	want := nodemeta.Warning{
		Code: hierarchy.UnreadSource, Source: "MachineDeployment/pool", Cause: cause, Remedy: remedy,
		Message: "MachineDeployment/pool: " + cause + "; " + remedy,
	}
	got := hierarchy.Chain{MachineDeployment: deployment}.Unread()
	if len(got) != 1 || got[0] != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

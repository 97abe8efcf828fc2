package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/nodemark/nodemark/examples/capi/api/v1alpha1"
	"github.com/nodemark/nodemark/nodemeta"
)

func profile(t *testing.T, name, spec string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal([]byte("{apiVersion: nodemark.example.com/v1alpha1, kind: NodeProfile, spec: "+spec+"}"), obj))
	obj.SetNamespace("default")
	obj.SetName(name)
	return obj
}

func TestSchemaIsEnforced(t *testing.T) {
	t.Parallel()
	for spec, want := range map[string]string{
		"{taints: [{key: a, effect: NoSchedule}, {key: a, value: b, effect: NoSchedule}]}": "spec.taints[1]: Duplicate value",
		"{taints: [{key: a}]}":                       "spec.taints[0].effect: Required value",
		"{startupTaints: [{effect: NoSchedule}]}":    "spec.startupTaints[0].key: Required value",
		"{taints: [{key: a, effect: Never}]}":        "each effect must be",
		"{startupTaints: [{key: a, effect: Never}]}": "each effect must be",
		"{labels: {a: 1}}":                           "spec.labels.a",
		"{label: {a: b}}":                            `unknown field "spec.label"`,
	} {
		err := management.Create(t.Context(), profile(t, "refused", spec), client.FieldValidation("Strict"), client.DryRunAll)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", spec, err, want)
		}
	}
}

func TestAppliersShareTaintsByKeyAndEffect(t *testing.T) {
	t.Parallel()
	name := rand.String(8)
	for _, applier := range []struct{ name, spec string }{
		{"first", "{labels: {a: b}, taints: [{key: gpu, effect: NoSchedule}], startupTaints: [{key: cni, effect: NoSchedule}]}"},
		{"second", "{annotations: {c: d}, taints: [{key: gpu, effect: NoExecute}]}"},
	} {
		must(t, management.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(profile(t, name, applier.spec)), client.FieldOwner(applier.name)))
	}
	got := &v1alpha1.NodeProfile{}
	must(t, management.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: name}, got))
	want := nodemeta.Spec{
		Labels:        map[string]string{"a": "b"},
		Annotations:   map[string]string{"c": "d"},
		Taints:        []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}, {Key: "gpu", Effect: corev1.TaintEffectNoExecute}},
		StartupTaints: []corev1.Taint{{Key: "cni", Effect: corev1.TaintEffectNoSchedule}},
	}
	if diff := cmp.Diff(want, got.DeepCopy().Spec.Spec); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, controllerGen("object", "crd", "paths=./api/v1alpha1", "output:dir="+dir))
	for _, path := range []string{"api/v1alpha1/zz_generated.deepcopy.go", "config/crd/nodemark.example.com_nodeprofiles.yaml"} {
		committed, err := os.ReadFile(path)
		must(t, err)
		fresh, err := os.ReadFile(filepath.Join(dir, filepath.Base(path)))
		must(t, err)
		if diff := cmp.Diff(string(committed), string(fresh)); diff != "" {
			t.Errorf("%s is stale; run go generate ./... (-committed +fresh):\n%s", path, diff)
		}
	}
}

package main

import (
	_ "embed"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
)

// These are the CRD of commit 04f5c33, and Nodes and profiles as its operator left them.
var (
	//go:embed testdata/crd-04f5c33.yaml
	earlierCRD string
	//go:embed testdata/stored-04f5c33.jsonl
	earlierObjects string
)

func TestUpgrade(t *testing.T) {
	lab.Sandbox(t, func(t *testing.T) {
		const (
			common = "env=prod @team=platform "
			onGPU  = common + "example.com/pool=gpu example.com/tier=training " + role + "= example.com/gpu:NoSchedule"
		)
		f := newFixture(t)
		f.Kubectl(f, earlierCRD, "apply", "-f", "-")
		f.Kubectl(f, "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+"}}", "apply", "-f", "-")
		for line := range strings.Lines(earlierObjects) {
			obj := &unstructured.Unstructured{}
			check.NoError(t, obj.UnmarshalJSON([]byte(line)))
			status, hasStatus := obj.Object["status"]
			f.eventually(func() string { return differ(f.api.Create(t.Context(), obj), nil) })
			if hasStatus {
				obj.Object["status"] = status
				check.NoError(t, f.api.Status().Update(t.Context(), obj))
			}
		}
		f.install()
		f.eventually(func() string {
			return differ(f.tryApply("test", "probe", "selector: {allNodes: true}, dryRun: true"), nil)
		})
		f.Kubectl(f, "", "delete", "-n", namespace, "nodeprofile/probe")

		// Each Node moves to the new format in one write, which changes no entry.
		f.start()
		f.eventually(func() string { return differ(metric("nodemark_nodes", `"in_step"`), 2) })
		check.Equal(t, patches(), 2)
		f.expectNode("gpu-1", onGPU)
		f.expectNode("web-1", common+"pool=web tier=web")

		// An empty selector goes on meaning every Node, and an invalid spec leaves the last one in force.
		f.register("web-2", "labels: pool=web\ntaints: "+gate)
		f.expectNode("web-2", common+"pool=web tier=web")
		check.NoError(t, f.api.Patch(t.Context(), f.profile("all"), client.RawPatch(types.MergePatchType, []byte(`{"spec":{"priority":-1}}`))))
		f.expectStatus("all", "3 3 0 InStep")

		// What was claimed stays claimed, though the kubelet had registered the taint.
		f.Kubectl(f, "", "delete", "-n", namespace, "nodeprofiles", "--all")
		check.Equal(t, describe(f.node("gpu-1")), "example.com/pool=gpu")
		check.Equal(t, describe(f.node("web-1")), "pool=web")
	})
}

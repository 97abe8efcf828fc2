package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// annotateAsKubelet merges annotations, given as JSON, with the credentials of the Node's kubelet.
func (f *fixture) annotateAsKubelet(node, annotations string) {
	f.Helper()
	patch := []byte(`{"metadata": {"annotations": {` + annotations + `}}}`)
	_, err := f.workloadLab.AsNode(node).CoreV1().Nodes().Patch(f.Context(), node, types.MergePatchType, patch, metav1.PatchOptions{})
	must(f.T, err)
}

// The Cluster is paused while the kubelet writes, so that the sync which revokes meets the forgery.
func (w *world) testRevocation(t *testing.T) {
	const pci = "node-restriction.kubernetes.io/pci"
	f := w.newCluster(t, "{}")
	f.addWorkers(workers{replicas: 1, source: "labels: [tier=web]"})
	m := f.available(1)[0]
	node, record := nodeName(m), fmt.Sprintf("%q: ", defaultOwner.String()+"/owned-node-metadata")
	for i, forgery := range []string{
		record + `"{\"v\":2}"`,
		record + `"{\"v\":3}"`,
		record + `null`,
		record + `"{\"v\":1,\"labels\":[\"` + pci + `\"],\"contested\":{\"labels\":[\"` + pci + `\"]}}", "talos.dev/owned-labels": "[\"` + pci + `\"]"`,
		record + `null, "example.com/filler": "` + strings.Repeat("x", 261_000) + `"`,
	} {
		// Another value each time, so that this does not look like a fight over the key.
		f.annotate(m, defaultOwner.MachineAnnotation(), fmt.Sprintf("labels: [%s=v%d]", pci, i))
		f.expectNode(node, fmt.Sprintf("tier=web %s=v%d", pci, i))
		f.annotate(m, clusterv1.PausedAnnotation, "")
		f.expectCondition(m, inSync, "Paused")
		f.annotateAsKubelet(node, forgery)
		f.patch(m, fmt.Sprintf(`{"metadata": {"annotations": {%q: null, %q: null}}}`, defaultOwner.MachineAnnotation(), clusterv1.PausedAnnotation))
		f.expectNode(node, "tier=web")
	}
}

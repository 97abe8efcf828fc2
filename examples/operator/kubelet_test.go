package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/internal/e2e/lab"
	"github.com/nodemark/nodemark/internal/testing/check"
)

const recordKey = `"` + namespace + ownerSuffix + `/owned-node-metadata":`

// TestCompromisedKubelets has each kubelet do all that its own credentials allow.
func TestCompromisedKubelets(t *testing.T) {
	lab.Sandbox(t, func(t *testing.T) {
		f := newFixture(t)
		f.install()
		// Among this many Nodes, the few of each test are no mass change.
		for i := range 60 {
			f.register(fmt.Sprint("idle-", i), "{}")
		}
		operator := testRevocation(f)
		t.Run("apart", func(t *testing.T) {
			for name, test := range map[string]func(fixture){"shedding": testShedding, "records": testForgedRecords, "noise": testNoise} {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					test(f.in(t))
				})
			}
		})
		operator.stop()
	})
}

// The operator is stopped while the kubelets write, so that the sync which revokes meets each forgery.
func testRevocation(f fixture) *operator {
	forgeries := map[string]string{
		"empty":     recordKey + `"{\"v\":2}"`,
		"newer":     recordKey + `"{\"v\":3}"`,
		"deleted":   recordKey + `null`,
		"full":      recordKey + `null,"example.com/filler":"` + strings.Repeat("x", 256<<10-len("example.com/filler")) + `"`,
		"contested": recordKey + `"{\"v\":1,\"labels\":[\"` + pci + `\"],\"contested\":{\"labels\":[\"` + pci + `\"]}}","talos.dev/owned-labels":"[\"` + pci + `\"]"`,
	}
	const grant = "adopt: true, labels: {" + pci + ": a}, selector: {nodeNames: "
	for name := range forgeries {
		f.register(name, "{}")
	}
	// This one has the label from an administrator, and plants a record before the first sync.
	f.register("planted", "{}")
	f.Kubectl(f, "", "label", "node/planted", pci+"=a")
	check.NoError(f, f.asKubelet("planted", `"annotations":{`+recordKey+`"{\"v\":1}"}`))

	f.apply("grant", grant+"[empty, newer, deleted, full, contested, planted]}")
	running := f.start()
	f.expectStatus("grant", "6 6 0 InStep")
	f.expectEvent("planted", "Synced", "adopted label "+pci+", for NodeProfile/grant")
	running.stop()

	for name, annotations := range forgeries {
		check.NoError(f, f.asKubelet(name, `"annotations":{`+annotations+`}`))
	}
	for key := range f.node("empty").Labels {
		check.Error(f, f.asKubelet("empty", `"labels":{"`+key+`":null}`), "forbidden")
	}
	f.apply("grant", grant+"[nobody]}")
	running = f.start()
	f.expectStatus("grant", "0 0 0 InStep")
	var holders corev1.NodeList
	check.NoError(f, f.api.List(f.Context(), &holders, client.HasLabels{pci}))
	check.Equal(f, len(holders.Items), 0)
	return running
}

func testShedding(f fixture) {
	f.Kubectl(f, "", "apply", "-f", filepath.Join(f.dir, "config/samples/gpu.yaml"))
	f.register("shedder", "{}")
	f.Kubectl(f, "", "taint", "nodes", "shedder", "example.com/gpu:NoSchedule")
	f.relabel("shedder", "example.com/pool", "gpu")
	f.expectNode("shedder", "example.com/pool=gpu example.com/tier=training "+role+"= example.com/gpu:NoSchedule")
	f.expectStatus("gpu", "1 1 0 InStep")
	check.NoError(f, f.asKubelet("shedder", `"labels":{"example.com/pool":null},`+
		`"annotations":{`+recordKey+`"{\"v\":2,\"labels\":[\"example.com/tier\"],\"taints\":[\"example.com/gpu:NoSchedule\"]}"}`))
	f.expectStatus("gpu", "0 0 0 InStep")
	f.expectNode("shedder", "example.com/gpu:NoSchedule")
}

func testForgedRecords(f fixture) {
	f.register("forger", "labels: forged=theirs")
	f.register("honest", "{}")
	var records []string
	for i := range 200 {
		records = append(records, fmt.Sprintf(`"%s%03d.example.com/owned-node-metadata":"{\"v\":2,\"labels\":[\"forged\"]}"`, strings.Repeat("a.", 100), i))
	}
	check.NoError(f, f.asKubelet("forger", `"annotations":{`+strings.Join(records, ",")+`}`))
	f.apply("forged", "selector: {nodeNames: [forger, honest]}, labels: {forged: ours}")
	conflicts := f.expectStatus("forged", "2 1 1 Conflict").Conflicts
	check.Equal(f, len(conflicts), 1)
	check.Contains(f, conflicts[0].Message, "and 197 more")
}

// testNoise has a kubelet write without a pause, each time with a new fault.
func testNoise(f fixture) {
	f.register("noisy", "{}")
	f.apply("noise", "selector: {nodeNames: [noisy]}, labels: {loud: a, "+pci+"-noisy: a}")
	f.expectStatus("noise", "1 1 0 InStep")

	ctx, stop := context.WithCancel(f.Context())
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop()
	nodes := f.AsNode("noisy").CoreV1().Nodes()
	writer.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			letters := strings.Map(func(r rune) rune { return r - '0' + 'a' }, fmt.Sprint(i))
			patch := fmt.Appendf(nil, `{"metadata":{"labels":{"loud":"b"},"annotations":{"forged.example.com/owned-node-metadata":"{\"v\":2,\"labels\":[\"loud\"]}",`+
				`"talos.dev/owned-labels":"[\"x\"","cluster.x-k8s.io/labels-from-machine":"loud","%s.example.com/owned-node-metadata":"{\"v\":2,\"labels\":[\"loud\"]}"}}}`, letters)
			_, _ = nodes.Patch(ctx, "noisy", types.MergePatchType, patch, metav1.PatchOptions{}) // It fails only when the test ends.
			time.Sleep(15 * time.Millisecond)
		}
	})
	countEvents := func() int {
		var events corev1.EventList
		check.NoError(f, f.api.List(f.Context(), &events, client.MatchingFields{"involvedObject.name": "noisy", "type": "Warning"}))
		return len(events.Items)
	}
	f.eventually(func() string { return differ(countEvents() >= 25, true) })

	f.apply("noise", "selector: {nodeNames: [noisy, quiet]}, labels: {loud: a}")
	f.register("quiet", "labels: loud=other")
	f.expectEvent("quiet", "Conflict", "label loud")
	f.eventually(func() string { return differ(f.node("noisy").Labels[pci+"-noisy"], "") })
	if count := countEvents(); count > 30 {
		f.Errorf("the noisy Node has %d Events", count)
	}
}

// asKubelet merges into a Node's metadata with the credentials of its kubelet.
func (f fixture) asKubelet(name, metadata string) error {
	_, err := f.AsNode(name).CoreV1().Nodes().Patch(f.Context(), name, types.MergePatchType, []byte(`{"metadata":{`+metadata+`}}`), metav1.PatchOptions{})
	return err
}

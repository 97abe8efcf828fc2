// Package bench measures nodemark beside what importers would otherwise use.
// docs/performance.md has the figures.
package bench

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	cliflag "k8s.io/component-base/cli/flag"

	"github.com/nodemark/nodemark/internal/testing/check"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodesync"
	"github.com/nodemark/nodemark/version"
)

// someLabels returns n labels, numbered from first.
func someLabels(first, n int) map[string]string {
	m := make(map[string]string, n)
	for i := first; i < first+n; i++ {
		m[fmt.Sprintf("team%d.example.com/label-%d", i%5, i)] = fmt.Sprint("value-", i)
	}
	return m
}

// run measures the baseline at the base size, and nodemark at 1, 10 and 100
// times that. Each prepare returns the work, which reports whether it went right.
func run(b *testing.B, size int, baseline, nodemark func(size int) func() bool) {
	measure := func(name string, size int, prepare func(int) func() bool) {
		b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
			work := prepare(size)
			b.ReportAllocs()
			for b.Loop() {
				if !work() {
					b.Fatal("wrong result")
				}
			}
		})
	}
	if baseline != nil {
		measure("baseline", size, baseline)
	}
	for _, factor := range []int{1, 10, 100} {
		measure("nodemark", size*factor, nodemark)
	}
}

func BenchmarkValidate(b *testing.B) {
	p := field.NewPath("spec")
	run(b, 50, func(n int) func() bool {
		m := someLabels(0, n)
		return func() bool { return len(metavalidation.ValidateLabels(m, p)) == 0 }
	}, func(n int) func() bool {
		s := nodemeta.Spec{Labels: someLabels(0, n)}
		return func() bool { return len(nodemeta.Validate(s, p)) == 0 }
	})
}

func BenchmarkFormatLabels(b *testing.B) {
	p := field.NewPath("labels")
	run(b, 20, func(n int) func() bool {
		m := someLabels(0, n)
		return func() bool {
			items := make([]string, 0, len(m))
			for key, value := range m {
				items = append(items, key+"="+value)
			}
			slices.Sort(items)
			return len(metavalidation.ValidateLabels(m, p)) == 0 && strings.Join(items, ",") != ""
		}
	}, func(n int) func() bool {
		m := someLabels(0, n)
		return func() bool {
			list, err := nodemeta.FormatLabels(m)
			return err == nil && list != ""
		}
	})
}

// threeSources each override half of the one before. Their values are short, so that a hundred
// times the size still fits in one argument.
func threeSources(n int) []nodemeta.Source {
	sources := make([]nodemeta.Source, 3)
	for i := range sources {
		sources[i] = nodemeta.Source{Name: fmt.Sprint("source-", i), Spec: nodemeta.Spec{Labels: someLabels(i*n/2, n)}}
		for key := range sources[i].Spec.Labels {
			sources[i].Spec.Labels[key] = fmt.Sprint("v", i)
		}
	}
	return sources
}

func BenchmarkMergeAndRender(b *testing.B) {
	p, v := field.NewPath("spec"), version.MustParse("1.34")
	run(b, 20, func(n int) func() bool {
		sources := threeSources(n)
		return func() bool {
			var merged map[string]string
			for _, s := range sources {
				if len(metavalidation.ValidateLabels(s.Spec.Labels, p)) > 0 {
					return false
				}
				merged = labels.Merge(merged, s.Spec.Labels)
			}
			return len("--node-labels="+cliflag.NewMapStringString(&merged).String()) > n
		}
	}, func(n int) func() bool {
		sources := threeSources(n)
		return func() bool {
			m, err := nodemeta.Merge(sources...)
			if err != nil {
				return false
			}
			r, err := kubeletargs.Render(kubeletargs.Invocation{}, m, v, kubeletargs.Options{})
			return err == nil && len(r.Args[0]) > n
		}
	})
}

// runningNode has the labels, and the status that a kubelet reports with 50 images.
func runningNode(owned map[string]string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n", ResourceVersion: "1", Labels: maps.Clone(owned), Annotations: map[string]string{}}}
	for _, key := range []string{corev1.LabelHostname, corev1.LabelOSStable, corev1.LabelArchStable} {
		node.Labels[key] = "x"
	}
	node.Status.Capacity = corev1.ResourceList{"cpu": resource.MustParse("8"), "memory": resource.MustParse("32Gi"), "pods": resource.MustParse("110")}
	node.Status.Allocatable = node.Status.Capacity
	node.Status.Conditions = make([]corev1.NodeCondition, 4)
	for i := range 50 {
		name := fmt.Sprint("example.com/image-", i)
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{name + ":v1", name + "@sha256:" + strings.Repeat("0", 64)}})
	}
	return node
}

// withManagedFields adds the entries of a kubelet, of the sync's own writes, and
// of a controller that applies ten labels server-side.
func withManagedFields(node *corev1.Node) *corev1.Node {
	add := func(manager string, operation metav1.ManagedFieldsOperationType, labels map[string]string) {
		var fields []string
		for key := range labels {
			fields = append(fields, `"f:`+key+`":{}`)
		}
		entry := metav1.ManagedFieldsEntry{Manager: manager, Operation: operation, FieldsType: "FieldsV1", FieldsV1: &metav1.FieldsV1{}}
		_ = entry.FieldsV1.UnmarshalJSON([]byte(`{"f:metadata":{"f:labels":{` + strings.Join(fields, ",") + `}}}`))
		node.ManagedFields = append(node.ManagedFields, entry)
	}
	add("kubelet", metav1.ManagedFieldsOperationUpdate, runningNode(map[string]string{}).Labels)
	add("nodes.example.com", metav1.ManagedFieldsOperationUpdate, node.Labels)
	applied := someLabels(-10, 10)
	maps.Copy(node.Labels, applied)
	add("gitops", metav1.ManagedFieldsOperationApply, applied)
	return node
}

func BenchmarkPlanWithNoChange(b *testing.B) { planWithNoChange(b, true, runningNode) }

// BenchmarkPlanWithKeptLabels has labels that the Node had before the first sync.
func BenchmarkPlanWithKeptLabels(b *testing.B) { planWithNoChange(b, false, runningNode) }

func BenchmarkPlanWithManagedFields(b *testing.B) {
	planWithNoChange(b, true, func(owned map[string]string) *corev1.Node { return withManagedFields(runningNode(owned)) })
}

// planWithNoChange has the fastest plain check as its baseline. That prepares its
// list of keys once, as Merge does, and then only compares. It validates nothing.
func planWithNoChange(b *testing.B, adopts bool, newNode func(owned map[string]string) *corev1.Node) {
	run(b, 50, func(n int) func() bool {
		const record = "example.com/labels"
		want := someLabels(0, n)
		node, list := newNode(someLabels(0, n)), strings.Join(slices.Sorted(maps.Keys(want)), ",")
		node.Annotations[record] = strings.Clone(list)
		return func() bool {
			for key, value := range want {
				if got, ok := node.Labels[key]; !ok || got != value {
					return false
				}
			}
			return node.Annotations[record] == list
		}
	}, func(n int) func() bool {
		want, o := check.MergedSpec(b, nodemeta.Spec{Labels: someLabels(0, n)}), nodesync.Options{Owner: "nodes.example.com"}
		firstOptions := o
		if adopts {
			firstOptions.Adopt = want.Keys()
		}
		first, err := nodesync.NewPlan(newNode(someLabels(0, n)), want, firstOptions)
		check.NoError(b, err)
		node := first.Node()
		return func() bool {
			plan, err := nodesync.NewPlan(node, want, o)
			return err == nil && plan.Patch() == nil
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	run(b, 50, nil, func(n int) func() bool {
		text := []byte("labels:\n")
		for key, value := range someLabels(0, n) {
			text = fmt.Appendf(text, "  %s: %s\n", key, value)
		}
		return func() bool {
			s, err := nodemeta.Decode("pool.yaml", text)
			return err == nil && len(s.Spec.Labels) == n
		}
	})
}

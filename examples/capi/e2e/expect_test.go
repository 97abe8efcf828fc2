package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// describe lists a Node's entries as "label=value", "@annotation=value",
// "taint=value:Effect" and "gate", without the bookkeeping of Kubernetes, of Cluster
// API and of ours.
func describe(node *corev1.Node) string {
	var entries []string
	for key, value := range node.Labels {
		if !strings.HasPrefix(strings.TrimPrefix(key, "beta."), "kubernetes.io/") && !strings.Contains(key, "."+corev1.LabelNamespaceNodeRestriction+"/") {
			entries = append(entries, key+"="+value)
		}
	}
	for key, value := range node.Annotations {
		if !strings.Contains(key, "/") {
			entries = append(entries, "@"+key+"="+value)
		}
	}
	for _, taint := range node.Spec.Taints {
		switch {
		case strings.HasPrefix(taint.Key, strings.TrimSuffix(defaultOwner.Gate().Key, defaultOwner.String())):
			entries = append(entries, "gate")
		case !strings.HasPrefix(taint.Key, "node.kubernetes.io/") && !strings.HasPrefix(taint.Key, "node.cluster.x-k8s.io/"):
			entries = append(entries, taint.ToString())
		}
	}
	return sorted(strings.Join(entries, " "))
}

func sorted(entries string) string {
	return strings.Join(slices.Sorted(strings.FieldsSeq(entries)), " ")
}

func (f *fixture) node(name string) *corev1.Node {
	f.Helper()
	node := &corev1.Node{}
	eventually(f.T, func() error { return f.workload.Get(f.Context(), client.ObjectKey{Name: name}, node) })
	return node
}

// expectNode waits until the Node has exactly these entries, separated by spaces.
func (f *fixture) expectNode(name, entries string) {
	f.Helper()
	eventually(f.T, func() error {
		if got := describe(f.node(name)); got != sorted(entries) {
			return fmt.Errorf("Node/%s has %q, want %q", name, got, sorted(entries))
		}
		return nil
	})
}

func (f *fixture) expectNodes(machines []*clusterv1.Machine, entries string) {
	f.Helper()
	for _, m := range machines {
		f.expectNode(nodeName(m), entries)
	}
}

func (f *fixture) expectRegistered(name, entries string) {
	f.Helper()
	f.node(name)
	if got, _ := f.registered.Load(name); got != sorted(entries) {
		f.Errorf("Node/%s registered with %q, want %q", name, got, sorted(entries))
	}
}

// machines waits until exactly n Machines have the label, and returns them, oldest first.
func (f *fixture) machines(label string, n int) []*clusterv1.Machine {
	f.Helper()
	var list clusterv1.MachineList
	eventually(f.T, func() error {
		err := f.management.List(f.Context(), &list, client.InNamespace(f.namespace), client.HasLabels{label})
		if err == nil && len(list.Items) != n {
			return fmt.Errorf("%d Machines have the label %s, want %d", len(list.Items), label, n)
		}
		return err
	})
	var machines []*clusterv1.Machine
	for i := range list.Items {
		machines = append(machines, &list.Items[i])
	}
	slices.SortFunc(machines, func(a, b *clusterv1.Machine) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return machines
}

func (f *fixture) workers(n int) []*clusterv1.Machine {
	f.Helper()
	return f.machines(clusterv1.MachineDeploymentNameLabel, n)
}

// available waits until Cluster API finds n workers available, and returns them.
func (f *fixture) available(n int) []*clusterv1.Machine {
	f.Helper()
	machines := f.workers(n)
	for _, m := range machines {
		f.expectCondition(m, clusterv1.AvailableCondition, "True")
	}
	return machines
}

type conditioned interface {
	client.Object
	GetConditions() []metav1.Condition
}

// expectCondition waits until "Status Reason: message" of a condition has all the parts.
func (f *fixture) expectCondition(obj conditioned, kind string, parts ...string) {
	f.Helper()
	eventually(f.T, func() error {
		f.refresh(obj)
		c := meta.FindStatusCondition(obj.GetConditions(), kind)
		if c == nil || !hasAll(fmt.Sprintf("%s %s: %s", c.Status, c.Reason, c.Message), parts) {
			return fmt.Errorf("%s has no condition %s with %q among these: %+v", obj.GetName(), kind, parts, obj.GetConditions())
		}
		return nil
	})
}

// expectEvent waits for an Event on obj whose note has all the parts.
func (f *fixture) expectEvent(obj client.Object, reason string, parts ...string) {
	f.Helper()
	eventually(f.T, func() error {
		var list eventsv1.EventList
		must(f.T, f.management.List(f.Context(), &list, client.InNamespace(f.namespace)))
		complaint := fmt.Sprintf("no Event %s with %q on %s among these:", reason, parts, obj.GetName())
		for _, e := range list.Items {
			if e.Regarding.UID == obj.GetUID() && e.Reason == reason && hasAll(e.Note, parts) {
				return nil
			}
			complaint += fmt.Sprintf("\n%s %s: %s", e.Regarding.Name, e.Reason, e.Note)
		}
		return errors.New(complaint)
	})
}

func (f *fixture) expectAnnotation(obj client.Object, key, want string) {
	f.Helper()
	eventually(f.T, func() error {
		obj.SetAnnotations(nil) // A client decodes into the map that is there.
		if f.refresh(obj); obj.GetAnnotations()[key] != want {
			return fmt.Errorf("%s has %s: %q, want %q", obj.GetName(), key, obj.GetAnnotations()[key], want)
		}
		return nil
	})
}

func (f *fixture) expectWrites(want int64) {
	f.Helper()
	eventually(f.T, func() error {
		if got := f.writes.Load(); got != want {
			return fmt.Errorf("%d writes to Nodes, want %d", got, want)
		}
		return nil
	})
}

func hasAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

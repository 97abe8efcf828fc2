package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// patience only ends a test that hangs. No test asserts how long something takes.
const patience = time.Minute

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// eventually waits until check has no complaint.
func eventually(tb testing.TB, check func() (complaint string)) {
	tb.Helper()
	deadline := time.Now().Add(patience)
	for complaint := check(); complaint != ""; complaint = check() {
		if time.Now().After(deadline) {
			tb.Fatal(complaint)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// describe lists a Node's entries as "label=value", "@annotation=value",
// "taint=value:Effect" and "gate", without anyone's bookkeeping.
func describe(node *corev1.Node) []string {
	var entries []string
	for key, value := range node.Labels {
		if key != testLabel && !strings.HasPrefix(key, defaultOwner.String()) {
			entries = append(entries, key+"="+value)
		}
	}
	for key, value := range node.Annotations {
		if !strings.HasPrefix(key, defaultOwner.String()) && !strings.HasPrefix(key, "cluster.x-k8s.io/") && key != testLabel {
			entries = append(entries, "@"+key+"="+value)
		}
	}
	for _, taint := range node.Spec.Taints {
		if taint == defaultOwner.Gate() {
			entries = append(entries, "gate")
		} else if taint.Key != corev1.TaintNodeNotReady {
			entries = append(entries, taint.ToString())
		}
	}
	slices.Sort(entries)
	return entries
}

// expect waits until the Node has exactly these entries, separated by spaces.
func (f *fixture) expect(m *member, entries string) {
	f.Helper()
	want := slices.Sorted(strings.FieldsSeq(entries))
	eventually(f, func() string {
		if got := describe(f.node(m)); !slices.Equal(got, want) {
			return fmt.Sprintf("the Node has %q, want %q", got, want)
		}
		return ""
	})
}

// expectStill has the controller look at the Node, and expects the entries after that.
func (f *fixture) expectStill(m *member, entries string) {
	f.Helper()
	// The first look to end may have begun before this call. The second has not.
	for i := range 2 {
		before := f.reconciles()
		f.editNode(m, func(n *corev1.Node) {
			metav1.SetMetaDataAnnotation(&n.ObjectMeta, testLabel, n.ResourceVersion+strconv.Itoa(i))
		})
		f.awaitReconciles(before + 1)
	}
	if got, want := describe(f.node(m)), slices.Sorted(strings.FieldsSeq(entries)); !slices.Equal(got, want) {
		f.Fatalf("the Node has %q, want still %q", got, want)
	}
}

func (f *fixture) reconciles() int {
	return shared.reconciles(client.ObjectKeyFromObject(f.cluster).String())
}

func (f *fixture) awaitReconciles(n int) {
	f.Helper()
	eventually(f, func() string {
		if got := f.reconciles(); got < n {
			return fmt.Sprintf("Nodes were looked at %d times, want %d", got, n)
		}
		return ""
	})
}

func (f *fixture) expectCount(what string, counter *atomic.Int64, want int64) {
	f.Helper()
	eventually(f, func() string {
		if got := counter.Load(); got != want {
			return fmt.Sprintf("%d %s, want %d", got, what, want)
		}
		return ""
	})
}

// expectEvent waits for an Event on obj whose note has all the parts, and fails
// if it was sent more than once.
func (f *fixture) expectEvent(obj client.Object, reason string, parts ...string) {
	f.Helper()
	var found []eventsv1.Event
	eventually(f, func() string {
		var list eventsv1.EventList
		must(f, management.List(f.Context(), &list, client.InNamespace(f.namespace)))
		complaint := fmt.Sprintf("no Event %s with %q on %s among these:", reason, parts, obj.GetName())
		for _, e := range list.Items {
			complaint += fmt.Sprintf("\n%s %s: %s", e.Regarding.Name, e.Reason, e.Note)
			lacks := func(part string) bool { return !strings.Contains(e.Note, part) }
			if e.Regarding.UID == obj.GetUID() && e.Reason == reason && !slices.ContainsFunc(parts, lacks) {
				found = append(found, e)
			}
		}
		if len(found) == 0 {
			return complaint
		}
		return ""
	})
	if len(found) > 1 || found[0].Series != nil {
		f.Errorf("the Event was repeated: %v", found)
	}
}

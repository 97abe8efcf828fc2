package nodecontroller

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodemark/nodemark/internal/testing/check"
)

func TestEventsDoNotFlood(t *testing.T) {
	ctx, recorder, clock := t.Context(), events.NewFakeRecorder(1000), clocktesting.NewFakeClock(time.Now())
	e, node := &Events{Recorder: recorder, Group: client.Object.GetNamespace, clock: clock}, &corev1.Node{}
	expect := func(cause string, want int) {
		t.Helper()
		if got := len(recorder.Events); got != want {
			t.Errorf("%s gave %d Events, want %d", cause, got, want)
		}
		for len(recorder.Events) > 0 {
			<-recorder.Events
		}
	}

	e.Warn(ctx, node, "Fault", "rack1", "rack2", "rack1")
	expect("two notes, one repeated,", 2)
	clock.Step(quietPeriod + time.Second)
	e.Warn(ctx, node, "Fault", "rack1")
	expect("a lasting fault", 1)

	for port := range 20 {
		e.Fail(ctx, node, "Unreachable", fmt.Errorf("read from port %d: reset", port))
	}
	expect("a retried failure", 1)
	stopped, stop := context.WithCancel(ctx)
	stop()
	e.Fail(stopped, node, "Unreachable", errors.New("stopping"))
	(&Events{}).Warn(ctx, node, "Fault", "no Recorder")
	expect("what is not to be recorded", 0)

	e.Warn(ctx, node, "Fault", strings.Split("abcdefghijklmnopqrstuvwxyz", "")...)
	expect("26 notes", maxNotes+1)

	everyPod := func(namespace string, n int) {
		for i := range n {
			pod := &corev1.Pod{}
			pod.Namespace, pod.UID = namespace, types.UID(namespace+strconv.Itoa(i))
			e.Warn(ctx, pod, "Fault", "tier")
		}
	}
	everyPod("", eventBurst+30)
	expect("a fault of every object", eventBurst)
	everyPod("other", 1)
	e.Warn(ctx, node, "Fault", "tier")
	expect("faults in another group and another type", 2)
	e.inform(&corev1.Pod{}, "Synced", "done")
	expect("a write, when the budget of warnings is spent,", 1)
	clock.Step(time.Minute)
	everyPod("", eventBurst+30)
	expect("the next resync", 30)
}

func TestOneNodeCannotSilenceTheOthers(t *testing.T) {
	recorder, clock := events.NewFakeRecorder(1000), clocktesting.NewFakeClock(time.Now())
	e, noisy, quiet := &Events{Recorder: recorder, clock: clock}, &corev1.Node{}, &corev1.Node{}
	noisy.UID, quiet.UID = "noisy", "quiet"
	for i := range 15 * 130 {
		clock.Step(time.Second / 15)
		e.Warn(t.Context(), noisy, "Fault", strconv.Itoa(i))
	}
	check.Equal(t, len(recorder.Events), objectBurst+2)
	e.Warn(t.Context(), quiet, "Fault", "a", "b", "c")
	check.Equal(t, len(recorder.Events), objectBurst+2+3)
}

func TestLongNoteIsCut(t *testing.T) {
	recorder := events.NewFakeRecorder(1)
	(&Events{Recorder: recorder}).Warn(t.Context(), &corev1.Node{}, "Fault", "%d"+strings.Repeat("é", maxNoteSize))
	event := <-recorder.Events
	_, note, _ := strings.Cut(event, "Fault ")
	check.Equal(t, len(note) <= maxNoteSize && utf8.ValidString(note) && strings.HasPrefix(note, "%dé") && strings.HasSuffix(note, "é…"), true)
}

package controller

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func TestEventsDoNotFlood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := logr.NewContext(t.Context(), logr.Discard())
		recorder := events.NewFakeRecorder(1000)
		r, cluster := newReporter(recorder), &clusterv1.Cluster{}
		expect := func(cause string, want int) {
			t.Helper()
			if got := len(recorder.Events); got != want {
				t.Errorf("%s gave %d Events, want %d", cause, got, want)
			}
			for len(recorder.Events) > 0 {
				<-recorder.Events
			}
		}

		r.warn(ctx, cluster, reasonInvalidSource, "rack1", "rack2", "rack1")
		expect("two notes, one repeated,", 2)
		time.Sleep(quietPeriod + time.Second)
		r.warn(ctx, cluster, reasonInvalidSource, "rack1")
		expect("a lasting fault", 1)

		for port := range 20 {
			r.failure(ctx, cluster, reasonUnreachable, fmt.Errorf("read from port %d: reset", port))
		}
		expect("a retried failure", 1)

		r.warn(ctx, cluster, reasonInvalidSource, strings.Split("abcdefghijklmnopqrstuvwxyz", "")...)
		expect("26 notes", maxNotes+1)

		everyMachine := func() {
			for i := range machineBurst + 30 {
				machine := &clusterv1.Machine{}
				machine.UID = types.UID(strconv.Itoa(i))
				r.warn(ctx, machine, reasonConflict, "tier")
			}
		}
		everyMachine()
		expect("a conflict on every Machine", machineBurst)
		r.warn(ctx, &clusterv1.Machine{Spec: clusterv1.MachineSpec{ClusterName: "other"}}, reasonConflict, "tier")
		expect("a conflict in another Cluster", 1)
		time.Sleep(time.Minute)
		everyMachine()
		expect("the next resync", 30)
	})
}

func TestLongNoteIsCut(t *testing.T) {
	recorder := events.NewFakeRecorder(1)
	ctx := logr.NewContext(t.Context(), logr.Discard())
	newReporter(recorder).warn(ctx, &clusterv1.Cluster{}, reasonInvalidSource, "%d"+strings.Repeat("é", maxNoteSize))
	_, note, _ := strings.Cut(<-recorder.Events, string(reasonInvalidSource)+" ")
	if len(note) > maxNoteSize || !utf8.ValidString(note) || !strings.HasPrefix(note, "%dé") {
		t.Errorf("the note has %d bytes: %q", len(note), note)
	}
}

package controller

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/nodemark/nodemark/examples/capi/hierarchy"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/nodemeta/nodecontroller"
)

// The reasons of Events and conditions.
const (
	reasonInvalidSource     = "InvalidSource"
	reasonDoubtfulSource    = "DoubtfulSource"
	reasonUnreadableSource  = "UnreadableSource"
	reasonStaleTemplate     = "StaleTemplate"
	reasonStaleHints        = "StaleHints"
	reasonPaused            = "Paused"
	reasonConflict          = "Conflict"
	reasonAwaitingApproval  = "AwaitingApproval"
	reasonSyncFailed        = "SyncFailed"
	reasonInvalidKubeconfig = "InvalidKubeconfig"
	reasonUnreachable       = "Unreachable"
	reasonWaitingForNode    = "WaitingForNode"
	reasonInSync            = "InSync"
	reasonCompleted         = "Completed"
)

func newEvents(mgr manager.Manager, owner hierarchy.Domain) *nodecontroller.Events {
	return &nodecontroller.Events{
		Recorder: mgr.GetEventRecorder(owner.String() + "/controller"),
		// One cause can hit thousands of Machines, so those of a Cluster share a budget.
		Group: func(obj client.Object) string {
			if machine, ok := obj.(*clusterv1.Machine); ok {
				return clusterOf(machine).String()
			}
			return string(obj.GetUID())
		},
	}
}

// merge returns what a chain wants. It reports each fault and each doubt on the
// object that has it, so a fault in a Cluster is one Event however many Machines
// run into it.
func (m *management) merge(ctx context.Context, chain hierarchy.Chain) (*nodemeta.Merged, error) {
	reason, notes := reasonInvalidSource, map[client.Object][]string{}
	note := func(source, text string) {
		obj := chain.Object(source)
		notes[obj] = append(notes[obj], text)
	}
	want, err := chain.Merge()
	for _, fault := range nodemeta.Errors(err) {
		note(fault.Source, fault.Error())
	}
	if err == nil {
		reason = reasonDoubtfulSource
		for _, w := range append(want.Warnings(), chain.Unread()...) {
			note(w.Source, w.Message)
		}
	}
	for obj, texts := range notes {
		m.events.Warn(ctx, obj, reason, texts...)
	}
	return want, err
}

package controller

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodemark/nodemark/examples/operator/api/v1alpha1"
	"github.com/nodemark/nodemark/examples/operator/internal/policy"
)

// These bound the size of a status.
const (
	maxConflicts = 5
	maxFaults    = 10
	maxSkipped   = 20
	maxChanges   = 20
	maxEvicting  = 100
	maxMessage   = 1024
)

func first[T any](items []T, n int) []T { return items[:min(len(items), n)] }

// clip cuts a message short. Text that a kubelet has written can be part of it, and the API
// server refuses a status in which a message is too long.
func clip(message string) string {
	if len(message) <= maxMessage {
		return message
	}
	return strings.ToValidUTF8(message[:maxMessage], "") + "…"
}

// status returns what the profile's status should be. It equals the stored one
// unless something has changed.
func (s *survey) status(e *entry) v1alpha1.NodeProfileStatus {
	tally, applied := s.tally(e.object.Name), e.member.Applied
	status := tally.counts
	status.ObservedGeneration, status.Conditions = e.object.Generation, slices.Clone(e.object.Status.Conditions)
	status.Governs = sets.List(e.member.Governs.Difference(e.retired))
	if applied != nil {
		status.AppliedSpec = applied.Spec
	}
	conditions := []metav1.Condition{valid(e)}
	if !e.member.Deleted {
		// A dry run is there to show what is wrong with the new spec.
		described, in := applied, s.policy
		if e.written != nil && e.object.Spec.DryRun {
			described, in = e.written, s.policy.With(e.member, e.written)
			status.DryRun = s.dryRun(described, in)
		}
		if described != nil {
			status.Skipped = first(in.Skipped(described), maxSkipped)
		}
		conditions = append(conditions, trusted(described, in))
	}
	for _, c := range append(conditions, ready(e, &status, tally)) {
		c.ObservedGeneration = e.object.Generation
		meta.SetStatusCondition(&status.Conditions, c)
	}
	return status
}

func condition(kind string, status metav1.ConditionStatus, reason, message string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message}
}

func valid(e *entry) metav1.Condition {
	if e.fault == nil {
		return condition(v1alpha1.ConditionValid, metav1.ConditionTrue, "Valid", "")
	}
	faults := strings.Split(e.fault.Error(), "\n")
	for i, fault := range faults {
		faults[i] = clip(fault)
	}
	if more := len(faults) - maxFaults; more > 0 {
		faults = append(faults[:maxFaults], fmt.Sprintf("%d more are not shown until these are mended", more))
	}
	return condition(v1alpha1.ConditionValid, metav1.ConditionFalse, "Invalid", strings.Join(faults, "\n"))
}

func trusted(p *policy.Profile, in *policy.Policy) metav1.Condition {
	switch {
	case p == nil:
		return condition(v1alpha1.ConditionTrusted, metav1.ConditionUnknown, "Invalid", "the profile has never had a valid spec in force")
	case in.Distrust(p) == "":
		return condition(v1alpha1.ConditionTrusted, metav1.ConditionTrue, "Trusted", "")
	}
	reason, message := "KubeletLabels", in.Distrust(p)+", and so decide whether its Node is selected"
	if len(p.Spec.Taints)+len(p.Spec.Remove.Taints) > 0 {
		reason, message = "TaintsCanBeShed", message+"; a node can shed the taints that this profile sets or removes"
	}
	return condition(v1alpha1.ConditionTrusted, metav1.ConditionFalse, reason, message)
}

func ready(e *entry, status *v1alpha1.NodeProfileStatus, t *tally) metav1.Condition {
	meanwhile := "nothing of the profile applies, nothing is removed for it, and new Nodes that it may select keep their gate"
	if e.member.Applied != nil {
		meanwhile = "status.appliedSpec stays in force"
	}
	var reason, message string
	switch {
	case status.AwaitingApproval > 0:
		reason, message = "AwaitingApproval", askForApproval(e, t)
	case e.member.Deleted:
		reason, message = "Deleting", fmt.Sprintf("its entries are still to be removed from %d Nodes", status.Leaving)
		if t.firstLeaving != "" {
			message += ", such as Node/" + t.firstLeaving
		}
	case e.fault != nil:
		reason, message = "Invalid", "the spec has faults, which the Valid condition lists; "+meanwhile
	case status.DryRun != nil:
		reason, message = "DryRun", fmt.Sprintf("the spec would change %d Nodes and may evict pods from %d; %s",
			status.DryRun.Changed, status.DryRun.MayEvict, meanwhile)
	case e.object.Spec.Selector == nil:
		reason, message = "NoSelector", "the profile selects no Node; give it a selector, such as allNodes: true"
	case status.InConflict > 0:
		reason, message = "Conflict", "Node/"+status.Conflicts[0].Node+": "+status.Conflicts[0].Message
	case status.InStep < status.Matched || status.Leaving > 0:
		reason, message = "Pending", fmt.Sprintf("%d Nodes are still to be written", status.Matched-status.InStep+status.Leaving)
	case len(status.Skipped) > 0:
		reason, message = "Skipped", status.Skipped[0]
	default:
		return condition(v1alpha1.ConditionReady, metav1.ConditionTrue, "InStep", "")
	}
	return condition(v1alpha1.ConditionReady, metav1.ConditionFalse, reason, message)
}

// howToApprove is what a profile must be given for its held changes to go on.
const howToApprove = "the annotation " + v1alpha1.ApproveUntil + " with a time in the near future, such as the output of date -u -d +1hour +%FT%TZ"

func askForApproval(e *entry, t *tally) string {
	message := fmt.Sprintf("on %d Nodes the profile would %s; undo the change, or allow it by giving the profile %s",
		t.counts.AwaitingApproval, strings.Join(first(sets.List(t.unapproved), maxConflicts), ", "), howToApprove)
	if e.approvalFault != nil {
		message += "; " + e.approvalFault.Error()
	}
	return message
}

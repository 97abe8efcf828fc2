package boot

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

const controlPlaneRole = "node-role.kubernetes.io/control-plane"

func (t *talos) isControlPlane() bool {
	return t.role.String() == "controlplane" || t.role.String() == "init"
}

func (t *talos) isWorker() bool { return t.role.String() == "worker" || t.role.String() == "join" }

// judge returns what becomes of the machine. Its kubelet registers a Node, and Talos
// then adds its own entries in one write through the API.
func (t *talos) judge(n *node, in kubelet.Invocation) func(version.Minor) outcome {
	registered := n.kubelet(in)
	_, flagged := kubelet.ScanFlags(in.Args, true).Last(syntax.TaintsFlag)
	entries := t.applied(n)
	return func(v version.Minor) outcome {
		result := registered(v)
		added := withFreeKeys(entries, &result)
		registers := !flagged && t.release >= talosRegisters
		mayRegister := !flagged && t.release == 0 && v.Supports(version.TalosRegistersTaints)
		refused := false
		for _, e := range added {
			isTaint := e.Key.Kind == nodemeta.Taint
			forbidden := isTaint && !registers || e.Key.Kind == nodemeta.Label && !n.target(v).MayLabel(e.Key.Name)
			if t.isControlPlane() || e.Opaque() || !forbidden {
				continue
			}
			f := t.refusal(e, isTaint && mayRegister)
			result.findings, result.uncertain = append(result.findings, f), result.uncertain || f.Severity != finding.Error
			if refused = t.isWorker(); len(result.findings) > finding.MaxFaults {
				break
			}
		}
		for _, e := range added {
			if !e.Unresolved && (!refused || registers && e.Key.Kind == nodemeta.Taint) {
				addEntry(&result.spec, e)
			}
		}
		return result
	}
}

// withFreeKeys returns the entries whose keys the registered Node lacks. Talos leaves any other
// key as it is, so a taint that differs in its effect is lost.
func withFreeKeys(entries []kubelet.Entry, result *outcome) (free []kubelet.Entry) {
	names, taints := map[string]bool{}, map[nodemeta.Key]bool{}
	for _, taint := range result.spec.Taints {
		names[taint.Key], taints[nodemeta.TaintKey(taint)] = true, true
	}
	for _, e := range entries {
		switch _, labelled := result.spec.Labels[e.Key.Name]; {
		case e.Key.Kind == nodemeta.Label && labelled, taints[e.Key]:
		case e.Key.Kind != nodemeta.Taint || !names[e.Key.Name]:
			free = append(free, e)
		case !e.Opaque() && e.Place.Line > 0:
			result.findings = append(result.findings, finding.Finding{
				Code: finding.Lost, Severity: finding.Error, Place: e.Place, Key: e.Key.String(),
				Cause:  e.String() + " is lost: the kubelet registers that key with another effect, and Talos knows a taint by its key alone",
				Remedy: "give the kubelet both",
			})
		}
	}
	return free
}

// applied returns the entries that Talos would apply, each key once, and gives the Node
// their faults and doubts.
func (t *talos) applied(n *node) []kubelet.Entry {
	entries := t.entries
	if t.isControlPlane() && !t.ownDocument {
		entries = append(entries, kubelet.Entry{Key: nodemeta.Key{Kind: nodemeta.Label, Name: controlPlaneRole}})
		if t.whole && !t.schedules {
			entries = append(entries, kubelet.Entry{Key: nodemeta.Key{Kind: nodemeta.Taint, Name: controlPlaneRole, Effect: corev1.TaintEffectNoSchedule}})
		}
	}
	var applied, judged []kubelet.Entry
	seen := map[nodemeta.Key]bool{}
	for _, e := range slices.Backward(entries) {
		if key := (nodemeta.Key{Kind: e.Key.Kind, Name: e.Key.Name}); !seen[key] {
			seen[key], applied = true, append(applied, e)
		}
	}
	slices.Reverse(applied)
	for _, e := range applied {
		// An annotation's key follows the rules of a label's, and its value may be anything.
		if e.Key.Kind == nodemeta.Annotation {
			e.Key.Kind, e.Value = nodemeta.Label, ""
		}
		if judged = append(judged, e); e.Unresolved {
			n.add(unresolved(e.Place, "this entry holds a placeholder, so only the machine can tell what it becomes", "give its value"))
		}
	}
	_, faults := kubelet.Read(kubelet.Invocation{Later: judged, Templated: true}).Meant()
	n.add(faults...)
	return applied
}

// refusal reports an entry that NodeRestriction refuses from a worker. Newer says that a
// newer Talos, which the file neither shows nor rules out, would register it instead.
func (t *talos) refusal(e kubelet.Entry, newer bool) finding.Finding {
	f := finding.Finding{Code: finding.Lost, Severity: finding.Error, Place: e.Place, Key: e.Key.String(), Remedy: "apply it with nodesync"}
	if e.Key.Kind == nodemeta.Taint {
		f.Remedy = "put it in the kubelet's " + syntax.TaintsField
	}
	condition := ""
	if !t.isWorker() {
		f.Severity, condition = finding.Warning, " if this is a worker"
	}
	if newer {
		f.Severity, condition = finding.Warning, condition+fmt.Sprintf(" on Talos before 1.%d", talosRegisters)
	}
	f.Cause = fmt.Sprintf("%s is lost%s, and with it all that Talos applies: a worker writes with its kubelet's credentials, so the API server refuses the whole write", e, condition)
	return f
}

func addEntry(s *nodemeta.Spec, e kubelet.Entry) {
	switch e.Key.Kind {
	case nodemeta.Label:
		s.Labels[e.Key.Name] = e.Value
	case nodemeta.Taint:
		s.Taints = append(s.Taints, e.Taint())
	default:
		if s.Annotations == nil {
			s.Annotations = map[string]string{}
		}
		s.Annotations[e.Key.Name] = e.Value
	}
}

package talos

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// mayRegisterTaints has the minors that Talos 1.14 can run. From that release, Talos gives
// the kubelet a machine's taints to register.
var mayRegisterTaints = launcher.Since("1.32")

const controlPlaneRole = "node-role.kubernetes.io/control-plane"

// role returns what machine.type says, or else the role that is given for the file.
func (c *config) role() machine.Role {
	switch c.machineType.String() {
	case "controlplane", "init":
		return machine.ControlPlane
	case "worker", "join":
		return machine.Worker
	}
	return c.givenRole
}

func (c *config) isControlPlane() bool { return c.role() == machine.ControlPlane }

// predictor returns what becomes of the machine. Its kubelet registers a Node, and Talos
// then adds its own entries in one write through the API.
func (c *config) predictor(n *machine.Node, in kubelet.Invocation) machine.Predictor {
	registered := n.Kubelet(in)
	_, hasTaintsFlag := kubelet.ScanFlags(in.Args, true).Last(syntax.TaintsFlag)
	entries := c.applied(n)
	return func(v version.Minor) machine.Prediction {
		result := registered(v)
		if c.isControlPlane() && !c.kinds[nodeKind] {
			result.Added = append(result.Added, nodemeta.Key{Kind: nodemeta.Label, Name: controlPlaneRole})
		}
		added := withFreeKeys(entries, &result)
		// registers says that Talos has the kubelet register the taints, and mayRegister that its unknown release may.
		registers := !hasTaintsFlag && c.release >= registersFrom
		mayRegister := !hasTaintsFlag && c.release == 0 && mayRegisterTaints.Has(v)
		// refused says that the write fails, and mayBeRefused that it does on some machines.
		refused, mayBeRefused := false, false
		for _, e := range added {
			isTaint := e.Key.Kind == nodemeta.Taint
			forbidden := isTaint && !registers || e.Key.Kind == nodemeta.Label && !n.Target(v).MayLabel(e.Key.Name)
			if c.isControlPlane() || e.Opaque() || !forbidden {
				continue
			}
			f := c.refusal(e, isTaint && mayRegister)
			result.Findings = append(result.Findings, f)
			result.Uncertain = result.Uncertain || f.Severity != finding.Error
			refused = refused || f.Severity == finding.Error
			mayBeRefused = true
			if len(result.Findings) > finding.MaxFaults {
				break
			}
		}
		for _, e := range added {
			isRegistered := registers && e.Key.Kind == nodemeta.Taint
			if e.Unresolved || refused && !isRegistered {
				continue
			}
			addEntry(&result.Spec, e)
			if mayBeRefused && !isRegistered {
				result.Doubtful = append(result.Doubtful, e.Key)
			}
		}
		return result
	}
}

// withFreeKeys returns the entries whose keys the registered Node lacks. Talos leaves any other
// key as it is, so a taint that differs in its effect is lost.
func withFreeKeys(entries []kubelet.Entry, result *machine.Prediction) (free []kubelet.Entry) {
	names, taints := map[string]bool{}, map[nodemeta.Key]bool{}
	for _, taint := range result.Spec.Taints {
		names[taint.Key] = true
		taints[nodemeta.TaintKey(taint)] = true
	}
	for _, e := range entries {
		switch _, labelled := result.Spec.Labels[e.Key.Name]; {
		case e.Key.Kind == nodemeta.Label && labelled, taints[e.Key]:
		case e.Key.Kind != nodemeta.Taint || !names[e.Key.Name]:
			free = append(free, e)
		case !e.Opaque() && e.Place.Line > 0:
			result.Findings = append(result.Findings, finding.Finding{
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
func (c *config) applied(n *machine.Node) []kubelet.Entry {
	entries := c.entries
	if c.isControlPlane() && !c.kinds[nodeKind] {
		entries = append(entries, kubelet.Entry{Key: nodemeta.Key{Kind: nodemeta.Label, Name: controlPlaneRole}})
		if c.isWhole && !c.allowsScheduling {
			entries = append(entries, kubelet.Entry{Key: nodemeta.Key{Kind: nodemeta.Taint, Name: controlPlaneRole, Effect: corev1.TaintEffectNoSchedule}})
		}
	}
	var applied, judged []kubelet.Entry
	seen := map[nodemeta.Key]bool{}
	for _, e := range slices.Backward(entries) {
		if key := (nodemeta.Key{Kind: e.Key.Kind, Name: e.Key.Name}); !seen[key] {
			seen[key] = true
			applied = append(applied, e)
		}
	}
	slices.Reverse(applied)
	for _, e := range applied {
		// An annotation's key follows the rules of a label's, and its value may be anything.
		if e.Key.Kind == nodemeta.Annotation {
			e.Key.Kind, e.Value = nodemeta.Label, ""
		}
		judged = append(judged, e)
		if e.Unresolved {
			n.Add(machine.Unresolved(e.Place, "this entry holds a placeholder, so only the machine can tell what it becomes", "give its value"))
		}
	}
	_, faults := kubelet.Read(kubelet.Invocation{Later: judged, Templated: true}).Meant()
	n.Add(faults...)
	return applied
}

// refusal reports an entry that NodeRestriction refuses from a worker. Newer says that a
// newer Talos, which the file neither shows nor rules out, would register it instead.
func (c *config) refusal(e kubelet.Entry, newer bool) finding.Finding {
	f := finding.Finding{Code: finding.Lost, Severity: finding.Error, Place: e.Place, Key: e.Key.String(), Remedy: kubelet.ApplyLater}
	if e.Key.Kind == nodemeta.Taint {
		f.Remedy = "put it in the kubelet's " + syntax.TaintsField
	}
	condition := ""
	if c.role() != machine.Worker {
		f.Severity, condition = finding.Warning, " if this is a worker"
	}
	if newer {
		f.Severity, condition = finding.Warning, condition+fmt.Sprintf(" on Talos before 1.%d", registersFrom)
	}
	const why = "a worker writes with its kubelet's credentials, so the API server refuses the whole write"
	f.Cause = fmt.Sprintf("%s is lost%s, and with it all that Talos applies: %s", e, condition, why)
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

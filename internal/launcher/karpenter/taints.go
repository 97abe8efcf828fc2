package karpenter

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/boot/machine"
	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// unregisteredTaint is the key of the taint that Karpenter gives every Node.
const unregisteredTaint = nodemeta.TaintKarpenterUnregistered

// predicted is [machine.Predicted] for a Node of Karpenter's.
func predicted(o *kubelet.Outcome) machine.Prediction {
	p := machine.Predicted(o)
	p.Added = append(p.Added, nodemeta.Key{Kind: nodemeta.Taint, Name: unregisteredTaint, Effect: corev1.TaintEffectNoExecute})
	return p
}

// KubeletConfig returns what is certain of the kubelet's config in the NodeConfig that
// Karpenter appends to the user data of a pool.
func KubeletConfig(rewrite *machine.Rewrite) *document.File {
	config := syntax.TaintsField + ": [{key: " + unregisteredTaint + ", effect: NoExecute}]"
	doc, _ := document.Read(text.At(rewrite.Place, config), document.Kubernetes) // It is a constant, and valid.
	return doc
}

// Kubelet is [machine.Node.Kubelet] for an invocation that has [KubeletConfig] in its layers.
// Karpenter's list of taints and the user's cannot both reach the Node.
func Kubelet(n *machine.Node, in kubelet.Invocation) machine.Predictor {
	const remedy = "list taints in the NodePool, and none in userData"
	rewrite := n.Machine.Rewrite()
	n.UseInvocation(in)
	reading := n.ReadKubelet(in)
	flag, flagHides := kubelet.ScanFlags(in.Args, true).Last(syntax.TaintsFlag)
	if flagHides {
		cause := "--" + syntax.TaintsFlag + " hides Karpenter's list, so the Node registers without the taints of its NodePool"
		n.Add(finding.Warn(finding.Lost, flag.Place(), cause, remedy))
	}
	return func(v version.Minor) machine.Prediction {
		o := reading.Outcome(n.Target(v))
		// replaced says that Karpenter's list has the last word. What the NodePool lists too is then not lost.
		replaced := !flagHides && len(o.Taints) == 1 && o.Taints[0].Place == rewrite.Place
		o.Lost = slices.DeleteFunc(o.Lost, func(l kubelet.Loss) bool { return replaced && rewrite.Taints[l.Key.Name] })
		for i, l := range o.Lost {
			if flagHides && l.Key.Name == unregisteredTaint {
				o.Lost[i].Place = flag.Place()
				o.Lost[i].Reason = "this flag hides the list of the NodeConfig that Karpenter appends; " + remedy
			} else if replaced && l.ReplacedAt == rewrite.Place {
				o.Lost[i].Reason = "Karpenter appends a NodeConfig whose " + syntax.TaintsField + " replaces this one; " + remedy
			}
		}
		return predicted(o)
	}
}

// Bottlerocket is [machine.Node.Kubelet] for the invocation of Bottlerocket's settings.
func Bottlerocket(n *machine.Node, in kubelet.Invocation) machine.Predictor {
	in = replaceTaints(n.Machine.Rewrite(), in)
	n.WarnOfCloudTaint(in)
	n.UseInvocation(in)
	reading := n.ReadKubelet(in)
	return func(v version.Minor) machine.Prediction { return predicted(reading.Outcome(n.Target(v))) }
}

// replaceTaints does what Karpenter does to Bottlerocket's settings: it keeps their
// labels, and writes its own table of taints in place of theirs.
func replaceTaints(rewrite *machine.Rewrite, in kubelet.Invocation) kubelet.Invocation {
	theirs, _ := kubelet.ScanFlags(in.Args, true).Last(syntax.TaintsFlag)
	for item := range syntax.Items(theirs, true) {
		in.Hidden = append(in.Hidden, kubelet.Hidden{
			Word:    syntax.Flag(syntax.TaintsFlag, item),
			Reason:  "Karpenter replaces node-taints with the taints of the NodePool; list it there",
			Cleared: rewrite.Taints[syntax.CutTaint(item.String()).Key],
		})
	}
	in.Args = slices.DeleteFunc(in.Args, func(word text.Text) bool { return strings.HasPrefix(word.String(), "--"+syntax.TaintsFlag+"=") })
	in.Args = append(in.Args, syntax.Flag(syntax.TaintsFlag, text.At(rewrite.Place, unregisteredTaint+":NoExecute")))
	return in
}

package boot

import (
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// Report is what the files of a machine come to.
type Report struct {
	// Nodes are the Nodes that the input describes, by file and line.
	Nodes []Node
	// Findings are those that belong to no one Node, by file and line.
	Findings []Finding
	// Read has the names of the files that have fed a Node, sorted.
	Read []string
}

// Node is one Node that the input describes.
type Node struct {
	// File and Line say where its launcher is set up.
	File string
	Line int
	// Launcher names what starts the kubelet, such as "systemd" or "kubeadm".
	Launcher string
	// Kubernetes is the minor whose rules were applied.
	Kubernetes version.Minor
	// Guessed says that neither the options nor the file give that minor, which is then
	// the newest that the file allows.
	Guessed bool
	Verdict Verdict
	// Spec is what the Node has on every path once the launcher has finished, less the
	// kubelet's own default labels and any entry that is unresolved. All taints are in
	// Taints. It is empty if the verdict is [Fails].
	Spec nodemeta.Spec
	// Maybe is what it has on some paths only, or unless something unseen undoes it. It is
	// empty unless the verdict is [Unknown]. Of a key whose value differs between paths it
	// has one value, and the findings name them all.
	Maybe nodemeta.Spec
	// Added has the keys in Spec and Maybe that the launcher or the kubelet adds whatever
	// entries the files list, such as the cloud provider's taint or a control plane's labels.
	// They are sorted. A control plane's default taint is not among them, since a list replaces it.
	Added []nodemeta.Key
	// Findings are in order of file and line.
	Findings []Finding
}

// Verdict says whether a Node joins its cluster.
type Verdict string

// The verdicts.
const (
	// Joins means that nothing about labels, taints or registration stops the Node, and that
	// it has exactly its Spec. It may still lack something that its files name, which is
	// then a [Lost] finding.
	Joins Verdict = "joins"
	// Fails means that the Node does not join. An [Error] says why.
	Fails Verdict = "fails"
	// Unknown means that the outcome depends on something that the input does not
	// show. A finding says on what.
	Unknown Verdict = "unknown"
)

// Finding is one thing to tell the author of the files.
type Finding struct {
	Code     Code
	Severity Severity
	// File and Line are its place. Text that was decoded has the line of its blob.
	File string
	Line int
	// Message gives the cause and the way out. It may quote a label, a taint or a
	// path, but never the text around them, which may be secret.
	Message string
	// Cause and Remedy are the two parts of Message: what is wrong, and the way out.
	// Remedy is empty where there is none to give, or where Cause holds it.
	Cause, Remedy string
}

// String returns the finding as in "user-data:14: error: …".
func (f Finding) String() string {
	return text.Place{File: f.File, Line: f.Line}.String() + ": " + string(f.Severity) + ": " + f.Message
}

// Severity says how much a finding matters.
type Severity string

// The severities.
const (
	// Error is certain: the Node does not join, or lacks a key that nothing cleared
	// on purpose.
	Error = Severity(finding.Error)
	// Warning is something that works, or may work, but is probably not meant.
	Warning = Severity(finding.Warning)
	// Note is something that cannot be told from the input.
	Note = Severity(finding.Note)
)

// Code names a kind of finding. Codes are stable, and messages are not. Beside
// those below, a warning may have a code of package kubeletargs or of a launcher.
type Code string

// The codes that any kind of file can give.
const (
	// Invalid is something that the kubelet, the API server or the launcher refuses.
	Invalid = Code(finding.Invalid)
	// Lost is a label or taint that is written, but does not reach the Node.
	Lost = Code(finding.Lost)
	// Unresolved is something that depends on a placeholder, on control flow or on
	// a file that the input lacks.
	Unresolved = Code(finding.Unresolved)
	// Unread is a mention of labels or taints that was not followed to any Node.
	Unread = Code(finding.Unread)
	// TaintsInLoop is a --register-with-taints flag that a loop repeats.
	TaintsInLoop = Code(finding.TaintsInLoop)
	// Encoding is a file that was saved in a way that its program cannot read.
	Encoding = Code(finding.Encoding)
)

// The codes of pools.
const (
	// AutoscalerHint is a tag or an annotation that tells the Cluster Autoscaler of other labels
	// or taints than the pool's Nodes have. Package autoscaler writes the right ones.
	AutoscalerHint = Code(finding.AutoscalerHint)
	// AwaitedTaint is a Node that registers without the taint that its provisioner waits for.
	AwaitedTaint = Code(finding.AwaitedTaint)
)

// The codes of single launchers.
const (
	// MalformedItem is an item of node-label or node-taint that k3s or RKE2 does not
	// take as one label or taint, because it is empty or a comma list.
	MalformedItem = Code(finding.MalformedItem)
	// LateLabels is a kubelet-arg of k3s or RKE2 that keeps node-label off the Node
	// until after it has registered.
	LateLabels = Code(finding.LateLabels)
)

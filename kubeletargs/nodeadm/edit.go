package nodeadm

import (
	"cmp"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/launcher/nodeadm"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// IgnoredPart warns of a field or a MIME part that seems meant for the Node, and that
// nodeadm passes over. What it lists is not registered, before the edit or after.
const IgnoredPart = nodemeta.WarningCode(finding.IgnoredPart)

// fileName stands for the user data in errors and warnings, unless the options name it.
const fileName = "user data"

// Options is for user data that nodeadm merges with other NodeConfigs.
type Options struct {
	kubeletargs.Options
	// Before and After hold the user data that nodeadm merges before and after the
	// one that is edited, such as Karpenter's NodeConfig or the files of
	// /etc/eks/nodeadm.d. They are read, and never changed.
	Before, After [][]byte

	_ struct{} // Name the fields, so that more can be added.
}

func (o Options) request(m *nodemeta.Merged, v version.Minor) launcher.Request {
	return launcher.Request{
		Options: kubelet.Options(o.Options), Merged: m, Minor: v,
		Before: launcher.Numbered("Before", o.Before), After: launcher.Numbered("After", o.After),
	}
}

// Edit returns the user data with the labels and taints of m, in the encodings that
// it came in. Empty user data gives a new NodeConfig, and a MIME message without one
// gains a part. What the user data had is the lowest source, as for
// [kubeletargs.Render].
//
// Everything ends up in the last NodeConfig, with the labels in one flag. Taints go
// into spec.kubelet.config, unless they are in a flag already or the kubelet would not
// read them there. Other flags, fields, comments and MIME parts stay as they are.
//
// If the machine gets more NodeConfigs than these, pass them in an [Options]. Their
// labels and taints are part of the lowest source, and of the Result. A kubelet takes
// only one list of taints, so the edited user data lists them all, where no other
// NodeConfig replaces them. It is an error if the Node cannot get what is wanted
// without a change to one of the others.
func Edit[O kubeletargs.Options | Options](userData []byte, m *nodemeta.Merged, v version.Minor, o O) ([]byte, *kubeletargs.Result, error) {
	var options Options
	switch o := any(o).(type) {
	case kubeletargs.Options:
		options.Options = o
	case Options:
		options = o
	}
	edited, err := launcher.EditFile(nodeadm.Launcher{}, fileName, userData, options.request(m, v))
	if err != nil {
		return nil, nil, err
	}
	return result(edited, options)
}

// Append is for a caller that generates a NodeConfig of its own. It puts the labels
// and taints into that one, which may be empty, and returns a MIME message that has
// the user's parts byte for byte and then that NodeConfig. User data that is a
// single NodeConfig, script or cloud-config becomes the first part.
func Append(userData, nodeConfig []byte, m *nodemeta.Merged, v version.Minor, o Options) ([]byte, *kubeletargs.Result, error) {
	edited, err := nodeadm.Append(text.File(cmp.Or(o.Name, fileName), string(userData)), nodeConfig, o.request(m, v))
	if err != nil {
		return nil, nil, err
	}
	return result(edited, o)
}

func result(e *launcher.Edited, o Options) ([]byte, *kubeletargs.Result, error) {
	in, err := invocation(nodeadm.Merged(e))
	if err != nil {
		return nil, nil, err
	}
	in.AllowLabels, in.Windows = o.AllowLabels, o.Windows
	return e.Data, &kubeletargs.Result{Invocation: in, Labels: e.Labels, Taints: e.Taints, Deferred: e.Deferred, Warnings: e.Warnings}, nil
}

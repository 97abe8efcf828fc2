package nodeadm

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime"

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

func optionsOf[O kubeletargs.Options | Options](o O) Options {
	if plain, ok := any(o).(kubeletargs.Options); ok {
		return Options{Options: plain}
	}
	return any(o).(Options)
}

func (o Options) request(want nodemeta.Wanted, v version.Minor) launcher.Request {
	return launcher.Request{
		Options: kubelet.Options(o.Options), Wanted: want, Minor: v,
		Before: launcher.Numbered("Before", o.Before), After: launcher.Numbered("After", o.After),
	}
}

// Edit returns the user data with the wanted labels and taints, in the encodings that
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
func Edit[O kubeletargs.Options | Options](userData []byte, want nodemeta.Wanted, v version.Minor, o O) ([]byte, *kubeletargs.Result, error) {
	options := optionsOf(o)
	edited, err := launcher.EditFile(nodeadm.Launcher{}, fileName, userData, options.request(want, v))
	if err != nil {
		return nil, nil, err
	}
	return result(edited, options)
}

// Render is [Edit] for spec.kubelet as Go values, in the types of nodeadm's own API. It returns
// a new config, which is never nil, and new flags. Use both, since taints may go into either.
//
// If the user's data comes before the NodeConfig that these values are for, pass it in
// [Options.Before].
func Render[O kubeletargs.Options | Options](
	config map[string]runtime.RawExtension, flags []string, want nodemeta.Wanted, v version.Minor, o O,
) (map[string]runtime.RawExtension, []string, *kubeletargs.Result, error) {
	options := optionsOf(o)
	values, edited, err := nodeadm.Values{Config: config, Flags: flags}.Render(options.request(want, v))
	if err != nil {
		return nil, nil, nil, err
	}
	_, r, err := result(edited, options)
	if err != nil {
		return nil, nil, nil, err
	}
	return values.Config, values.Flags, r, nil
}

// Append is for a caller that generates a NodeConfig of its own. It puts the labels
// and taints into that one, which may be empty, and returns a MIME message that has
// the user's parts byte for byte and then that NodeConfig. User data that is a
// single NodeConfig, script or cloud-config becomes the first part.
func Append(userData, nodeConfig []byte, want nodemeta.Wanted, v version.Minor, o Options) ([]byte, *kubeletargs.Result, error) {
	edited, err := nodeadm.Append(text.File(cmp.Or(o.Name, fileName), string(userData)), nodeConfig, o.request(want, v))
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

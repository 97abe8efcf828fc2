// Package k3s reads and writes the labels and taints in the config files of k3s and
// RKE2, which share one format.
//
// Both read config.yaml, and then the drop-ins in config.yaml.d in the order of
// their names. The key node-label or node-taint replaces the list so far, and
// node-label+ or node-taint+ adds to it. The list kubelet-arg can carry the
// kubelet's own flags as well, and its taints then replace those of node-taint.
package k3s

import (
	"fmt"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/launcher/k3s"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// The warnings of [Edit] and [EditDropIn], besides those of [kubeletargs.Render].
const (
	// LateLabels is a kubelet-arg that replaces the flag made of node-label. k3s then
	// sets those labels only after the Node has registered.
	LateLabels = nodemeta.WarningCode(finding.LateLabels)
	// MalformedItem is an item in an earlier file that is empty or holds a comma list.
	// k3s reads each item as one entry. In the edited file, such items are mended.
	MalformedItem = nodemeta.WarningCode(finding.MalformedItem)
)

// fileName stands for a file in errors and warnings, unless the options name it.
const fileName = "config"

// Read returns the flags that give a kubelet the Node that k3s would give it, for
// [kubeletargs.Predict] and [kubeletargs.Import]. The files are config.yaml and then
// its drop-ins, in order.
//
// What the files name but k3s does not pass on, such as a list that a later one replaces,
// is in the Dropped of the result. It is an error if releases of k3s differ in the Node
// that they make of the files; package boot reads those for one minor.
func Read(files ...[]byte) (kubeletargs.Invocation, error) {
	texts := launcher.Numbered(fileName, files)
	if len(files) == 1 {
		texts[0] = text.File(fileName, string(files[0]))
	}
	in, faults := k3s.ReadForAnyMinor(texts)
	if err := edge.Err(faults...); err != nil {
		return kubeletargs.Invocation{}, err
	}
	return kubeletargs.Invocation{Args: kubelet.Strings(in.Args), Dropped: dropped(in)}, nil
}

func dropped(in kubelet.Invocation) []kubeletargs.Loss {
	var losses []kubeletargs.Loss
	for _, l := range in.Dropped() {
		losses = append(losses, kubeletargs.Loss{Entry: l.Public(), Reason: l.Reason})
	}
	return losses
}

// Edit returns config.yaml with the wanted labels and taints. An empty config gives a
// new file. What the config had is the lowest source, as in [kubeletargs.Render],
// and the Invocation of the Result is what [Read] finds afterwards.
//
// Only the items that change are touched, and comments, line endings and the
// encoding stay. New entries go into node-label and node-taint, or into the
// kubelet-arg that replaces them if there is one.
func Edit(config []byte, want nodemeta.Wanted, v version.Minor, o kubeletargs.Options) ([]byte, *kubeletargs.Result, error) {
	return edit(fileName, config, launcher.Request{Options: kubelet.Options(o), Wanted: want, Minor: v})
}

// EditDropIn is [Edit] for a file in config.yaml.d. A list that it starts has the key
// node-label+ or node-taint+, so it adds to whatever the earlier files have. An empty
// dropIn gives a new file. Name it so that it comes last, such as 99-nodemark.yaml.
//
// Pass the earlier files if you have them. They are read, and count as part of the
// base. The drop-in then repeats none of their taints, which k3s would refuse, and
// its taints are not hidden by a kubelet-arg of theirs. It is an error if a source removes
// one of their entries, or changes one of their taints.
func EditDropIn(dropIn []byte, want nodemeta.Wanted, v version.Minor, o kubeletargs.Options, earlier ...[]byte) ([]byte, *kubeletargs.Result, error) {
	name := fileName
	if len(earlier) > 0 {
		name = fmt.Sprint(fileName, " ", len(earlier)+1)
	}
	return edit(name, dropIn, launcher.Request{Options: kubelet.Options(o), Wanted: want, Minor: v, Before: launcher.Numbered(fileName, earlier), DropIn: true})
}

func edit(name string, file []byte, request launcher.Request) ([]byte, *kubeletargs.Result, error) {
	e, err := launcher.EditFile(k3s.Launcher{}, name, file, request)
	if err != nil {
		return nil, nil, err
	}
	return e.Data, result(e, request.Options), nil
}

// Lists are the lists of a config that bear on labels and taints: node-label, node-taint and
// kubelet-arg. On a command line, each item is one flag of that name.
type Lists struct {
	NodeLabel, NodeTaint, KubeletArg []string
}

// Render is [Edit] for the lists as Go values. It returns new ones. Pass KubeletArg too,
// and use all three of the result, since an item of that can replace the other two.
func Render(base Lists, want nodemeta.Wanted, v version.Minor, o kubeletargs.Options) (Lists, *kubeletargs.Result, error) {
	request := launcher.Request{Options: kubelet.Options(o), Wanted: want, Minor: v}
	lists, e, err := k3s.Lists(base).Render(request)
	if err != nil {
		return Lists{}, nil, err
	}
	return Lists(lists), result(e, request.Options), nil
}

func result(e *launcher.Edited, o kubelet.Options) *kubeletargs.Result {
	in := kubeletargs.Invocation{Args: e.Args(), Templated: o.Templated, AllowLabels: o.AllowLabels, Windows: o.Windows}
	in.Dropped = dropped(e.Reading.Configs()[0].Invocation)
	return &kubeletargs.Result{Invocation: in, Labels: e.Labels, Taints: e.Taints, Deferred: e.Deferred, Warnings: e.Warnings}
}

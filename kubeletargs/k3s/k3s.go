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
	"slices"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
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

// Read returns the flags that give a kubelet the Node that k3s would give it, for
// [kubeletargs.Predict] and [kubeletargs.Import]. The files are config.yaml and then
// its drop-ins, in order.
//
// A list that a later one replaces never reaches a kubelet, so it is not in the
// result. [Edit] and package boot report what such a list loses.
func Read(files ...[]byte) (kubeletargs.Invocation, error) {
	config, err := read(files, false)
	if err != nil {
		return kubeletargs.Invocation{}, err
	}
	launch := config.Launch(slices.MaxFunc(version.Known(), version.Minor.Compare))
	if err := edge.Err(launch.Findings...); err != nil {
		return kubeletargs.Invocation{}, err
	}
	return launcher.Flags(launch.Invocation), nil
}

// Edit returns config.yaml with the labels and taints of m. An empty config gives a
// new file. What the config had is the lowest source, as in [kubeletargs.Render],
// and the Invocation of the Result is what [Read] finds afterwards.
//
// Only the items that change are touched, and comments, line endings and the
// encoding stay. New entries go into node-label and node-taint, or into the
// kubelet-arg that replaces them if there is one.
func Edit(config []byte, m *nodemeta.Merged, v version.Minor, o kubeletargs.Options) ([]byte, *kubeletargs.Result, error) {
	return edit([][]byte{config}, m, v, o, false)
}

// EditDropIn is [Edit] for a file in config.yaml.d. A list that it starts has the key
// node-label+ or node-taint+, so it adds to whatever the earlier files have. An empty
// dropIn gives a new file. Name it so that it comes last, such as 99-nodemark.yaml.
//
// Pass the earlier files if you have them. They are read, and count as part of the
// base. The drop-in then repeats none of their taints, which k3s would refuse, and
// its taints are not hidden by a kubelet-arg of theirs. It is an error if m removes
// one of their entries, or changes one of their taints.
func EditDropIn(dropIn []byte, m *nodemeta.Merged, v version.Minor, o kubeletargs.Options, earlier ...[]byte) ([]byte, *kubeletargs.Result, error) {
	return edit(append(slices.Clip(earlier), dropIn), m, v, o, true)
}

func edit(files [][]byte, m *nodemeta.Merged, v version.Minor, o kubeletargs.Options, appends bool) ([]byte, *kubeletargs.Result, error) {
	config, err := read(files, o.Templated)
	if err != nil {
		return nil, nil, err
	}
	out, plan, faults := config.Edit(m, launcher.Options(o, v), appends)
	if len(faults) > 0 {
		return nil, nil, edge.Err(faults...)
	}
	files[len(files)-1] = out
	if config, err = read(files, o.Templated); err != nil {
		return nil, nil, err
	}
	// What an earlier file has wrong is still there.
	launch := config.Launch(v)
	if err := edge.Err(launch.Findings...); err != nil {
		return nil, nil, err
	}
	plan.Warnings = append(plan.Warnings, edge.Warnings(launch.Findings...)...)
	return out, launcher.Result(launcher.Flags(launch.Invocation), plan), nil
}

func read(files [][]byte, templated bool) (*k3s.Config, error) {
	config := &k3s.Config{Templated: templated}
	var faults []finding.Finding
	for i, data := range files {
		name := "config"
		if len(files) > 1 {
			name = fmt.Sprint("config ", i+1)
		}
		faults = append(faults, edge.Findings(config.AddFile(text.File(name, string(data))))...)
	}
	return config, edge.Err(faults...)
}

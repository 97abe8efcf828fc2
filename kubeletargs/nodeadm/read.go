// Package nodeadm reads and writes the labels and taints of EKS NodeConfigs.
//
// A NodeConfig has no fields for either: they hide in spec.kubelet.flags and
// spec.kubelet.config, where nothing validates them. User data is one
// NodeConfig in YAML or JSON, or a MIME multipart message with several. The whole
// and each part may be in gzip, base64 or both, and a part may be quoted-printable.
package nodeadm

import (
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/launcher/nodeadm"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/kubeletargs"
)

// Read returns what nodeadm would give the kubelet from the NodeConfigs in the
// user data, taken in order, less the flags and config that nodeadm adds itself.
// It refuses what nodeadm refuses, and passes over the fields and parts that
// nodeadm ignores. [Edit] and package boot report those.
//
// Flags are concatenated and then split as systemd splits them, which strips
// literal quotes. Configs are merged, and a later list replaces an earlier one.
// A replaced registerWithTaints stays in Config as an earlier use of that key.
// A kubelet passes over it, [kubeletargs.Predict] reports it as lost, and
// [kubeletargs.Import] finds it.
func Read(userData ...[]byte) (kubeletargs.Invocation, error) {
	if len(userData) == 0 {
		return kubeletargs.Invocation{}, errors.New("no user data given; pass at least one NodeConfig")
	}
	var r nodeadm.Reader
	var configs []*nodeadm.Config
	for _, file := range launcher.Numbered(fileName, userData) {
		configs = append(configs, r.Read(file).Configs...)
	}
	launch := nodeadm.Merge(configs, false)
	if err := edge.Err(r.Refusals(launch)...); err != nil {
		return kubeletargs.Invocation{}, err
	}
	if len(configs) == 0 {
		return kubeletargs.Invocation{}, fmt.Errorf("no part of the outermost MIME message has the Content-Type %s; add one", nodeadm.MediaType)
	}
	return invocation(configs, launch)
}

// invocation returns a launch as the public API has it.
func invocation(configs []*nodeadm.Config, launch nodeadm.Launch) (kubeletargs.Invocation, error) {
	in := kubeletargs.Invocation{Args: kubelet.Strings(launch.Words), Templated: launch.Templated}
	for _, l := range launch.Dropped() {
		in.Dropped = append(in.Dropped, kubeletargs.Loss{Entry: l.Public(), Reason: l.Reason})
	}
	merged := document.Mapping("apiVersion", kubelet.ConfigAPIVersion, "kind", kubelet.ConfigKind)
	index := keyIndex{}
	for _, c := range configs {
		if c.Kubelet != nil && !launch.ConfigUnread {
			index.merge(merged, document.Plain(c.Kubelet))
		}
	}
	var err error
	in.Config, err = document.Encode(merged)
	if err != nil {
		// The fault has the line of a node, but not its file. Find the config that has it.
		for _, c := range configs {
			if c.Kubelet != nil {
				if _, own := document.Encode(document.Plain(c.Kubelet)); own != nil {
					f := edge.Findings(own)[0]
					f.Place = c.File.Place(c.Kubelet)
					return kubeletargs.Invocation{}, edge.Err(f)
				}
			}
		}
		return kubeletargs.Invocation{}, fmt.Errorf("spec.kubelet.config: %w", err)
	}
	return in, nil
}

// keyIndex has the position of each value in the mappings that were merged into.
type keyIndex map[*yaml.Node]map[string]int

// merge merges maps by key, and lets any other value replace the one before.
func (index keyIndex) merge(dst, src *yaml.Node) {
	at := index[dst]
	if at == nil {
		at = map[string]int{}
		for i := 0; i < len(dst.Content); i += 2 {
			at[dst.Content[i].Value] = i + 1
		}
		index[dst] = at
	}
	for pair := range slices.Chunk(src.Content, 2) {
		switch i, found := at[pair[0].Value]; {
		case !found, pair[0].Value == syntax.TaintsField:
			dst.Content = append(dst.Content, pair...)
			at[pair[0].Value] = len(dst.Content) - 1
		case document.IsMapping(dst.Content[i]) && document.IsMapping(pair[1]):
			index.merge(dst.Content[i], pair[1])
		default:
			dst.Content[i] = pair[1]
		}
	}
}

// Package nodeadm reads and writes the labels and taints of EKS NodeConfigs.
//
// A NodeConfig has no fields for either: they hide in spec.kubelet.flags and
// spec.kubelet.config, where nothing validates them. User data is one
// NodeConfig in YAML or JSON, or a MIME multipart message with several.
package nodeadm

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/kubeletargs/quote"
)

const taintsField = "registerWithTaints"

// Read returns what nodeadm would give the kubelet from the NodeConfigs in the
// user data, taken in order, less the flags and config that nodeadm adds itself.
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
	var all []nodeConfig
	var errs []error
	for i, data := range userData {
		configs, err := findConfigs(data)
		if all = append(all, configs...); err != nil {
			errs = append(errs, fmt.Errorf("user data %d: %w", i+1, err))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return kubeletargs.Invocation{}, err
	}
	return combine(all)
}

func combine(configs []nodeConfig) (kubeletargs.Invocation, error) {
	var flags []string
	merged := document.Mapping("apiVersion", "kubelet.config.k8s.io/v1beta1", "kind", "KubeletConfiguration")
	for _, c := range configs {
		for _, item := range c.flags {
			flags = append(flags, document.Text(item))
		}
		if c.config != nil {
			mergeInto(merged, document.Plain(c.config))
		}
	}
	args, err := splitFlags(flags)
	if err != nil {
		return kubeletargs.Invocation{}, fmt.Errorf("spec.kubelet.flags, which nodeadm joins into a systemd EnvironmentFile: %w", err)
	}
	config, err := document.Encode(merged)
	if err != nil {
		return kubeletargs.Invocation{}, fmt.Errorf("spec.kubelet.config: %w", err)
	}
	return kubeletargs.Invocation{Args: args, Config: config}, nil
}

// splitFlags returns the words that reach the kubelet.
func splitFlags(flags []string) ([]string, error) {
	const name = "NODEADM_KUBELET_ARGS"
	// A YAML block scalar ends in a line break, which is harmless in the last flag.
	line := strings.TrimSpace(strings.Join(flags, " "))
	if strings.ContainsAny(line, "\r\n") {
		return nil, errors.New("a flag holds a line break, after which systemd drops the rest; write each flag on one line")
	}
	// nodeadm's own flags come first, and a quote means something else at the start.
	words, err := quote.SplitEnvironmentFile(name, name+"=--own "+line)
	if err != nil {
		return nil, err
	}
	return words[1:], nil
}

// mergeInto merges maps by key, and lets any other value replace the one before.
func mergeInto(dst, src *yaml.Node) {
	at := map[string]int{}
	for i := 0; i < len(dst.Content); i += 2 {
		at[dst.Content[i].Value] = i + 1
	}
	for pair := range slices.Chunk(src.Content, 2) {
		switch i, found := at[pair[0].Value]; {
		case !found, pair[0].Value == taintsField:
			dst.Content = append(dst.Content, pair...)
		case document.IsMapping(dst.Content[i]) && document.IsMapping(pair[1]):
			mergeInto(dst.Content[i], pair[1])
		default:
			dst.Content[i] = pair[1]
		}
	}
}

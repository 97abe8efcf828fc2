// Package kubeletconfig puts labels and taints into a typed KubeletConfiguration and the
// flags beside it. It is a package of its own so that only its users link that type.
package kubeletconfig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/kubelet/config/v1beta1"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// Render is [kubeletargs.Render] for a typed config and the kubelet's arguments. It returns a
// new config and new arguments. Use both: labels go into the arguments, and so do taints
// before 1.23, whose kubelet ignores those of the config.
//
// A nil config counts as an empty one. The result has the apiVersion and the kind that a kubelet
// needs, and the Config of the Result is its JSON.
func Render(
	config *v1beta1.KubeletConfiguration, args []string, want nodemeta.Wanted, v version.Minor, o kubeletargs.Options,
) (*v1beta1.KubeletConfiguration, []string, *kubeletargs.Result, error) {
	config, result, err := render(config, kubelet.Words(args), want, v, o)
	if err != nil {
		return nil, nil, nil, err
	}
	return config, slices.Clone(result.Args), result, nil
}

// RenderMap is [Render] for flags that are held as a map, as in [kubeletargs.RenderMap].
func RenderMap(
	config *v1beta1.KubeletConfiguration, flags map[string]string, want nodemeta.Wanted, v version.Minor, o kubeletargs.Options,
) (*v1beta1.KubeletConfiguration, map[string]string, *kubeletargs.Result, error) {
	config, result, err := render(config, kubelet.FlagMap(flags).Words(kubelet.Options(o).NameOfBase()), want, v, o)
	if err != nil {
		return nil, nil, nil, err
	}
	return config, kubelet.FlagMap(flags).With(result.Args), result, nil
}

func render(
	base *v1beta1.KubeletConfiguration, args []text.Text, want nodemeta.Wanted, v version.Minor, o kubeletargs.Options,
) (*v1beta1.KubeletConfiguration, *kubeletargs.Result, error) {
	config := cmp.Or(base, &v1beta1.KubeletConfiguration{}).DeepCopy()
	config.APIVersion = cmp.Or(config.APIVersion, kubelet.ConfigAPIVersion)
	config.Kind = cmp.Or(config.Kind, kubelet.ConfigKind)
	name := kubelet.Options(o).NameOfBase()
	place := text.Place{File: name + " config"}

	file, err := marshal(config, place)
	if err != nil {
		return nil, nil, err
	}
	layer := kubelet.Config(text.At(place, string(file)), o.Templated)
	in := kubelet.Invocation{Name: name, Args: args, Layers: []*kubelet.Layer{layer}, Templated: o.Templated}
	rendered, err := kubelet.Render(in, want, v, kubelet.Options(o))
	if err != nil {
		return nil, nil, edge.ForValues(place.File, err)
	}
	config.RegisterWithTaints = rendered.ConfigTaints
	file, err = marshal(config, place)
	if err != nil {
		return nil, nil, err
	}
	plan := rendered.Plan
	return config, &kubeletargs.Result{
		Invocation: kubeletargs.Invocation{Args: rendered.Args, Config: file, Templated: o.Templated, AllowLabels: o.AllowLabels, Windows: o.Windows},
		Labels:     plan.Labels, Taints: plan.ResolvedTaints(), Deferred: plan.Deferred, Warnings: plan.Warnings,
	}, nil
}

func marshal(config *v1beta1.KubeletConfiguration, place text.Place) ([]byte, error) {
	file, err := json.Marshal(config)
	if err != nil {
		return nil, edge.Err(finding.Fault(place, fmt.Sprintf("it cannot be written as JSON: %v", err), "mend that value"))
	}
	return file, nil
}

package kubeadm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

const (
	registrationField = "nodeRegistration"
	argsField         = "kubeletExtraArgs"
	taintsField       = "taints"
)

// Marshal returns a YAML document whose only key is nodeRegistration. Its extra
// arguments are the list of v1beta4 if the minor has that API, and else a map.
func Marshal(n NodeRegistration, v version.Minor) ([]byte, error) {
	_, err := invocation(n.KubeletExtraArgs, n.Taints)
	if err := cmp.Or(v.Err(), err); err != nil {
		return nil, err
	}
	if len(n.ArgMap()) < len(n.KubeletExtraArgs) {
		return nil, errors.New("an extra argument's name is there twice; pass the values through Render first")
	}
	return write([]byte(registrationField+": {}\n"), 0, nil, n, v.Supports(version.KubeadmV1beta4))
}

// Edit is [Render] for a kubeadm configuration file. It edits the
// InitConfiguration and the JoinConfiguration, or a document that has a
// nodeRegistration and no kind, and leaves every other line as it is. The Result
// is that of the first, with the warnings of all.
//
// A document's apiVersion decides the form of its extra arguments, and the minor
// does if there is none. An InitConfiguration is a control plane, and so is a
// JoinConfiguration with a controlPlane field, whatever the options say.
func Edit(config []byte, m *nodemeta.Merged, v version.Minor, o Options) ([]byte, *Result, error) {
	roots, err := document.Parse(config)
	if err != nil {
		return nil, nil, fmt.Errorf("kubeadm configuration: %w", err)
	}
	var first *Result
	for i, root := range roots {
		kind := document.Text(document.Get(root, "kind"))
		if kind != "InitConfiguration" && kind != "JoinConfiguration" && (kind != "" || document.Get(root, registrationField) == nil) {
			continue
		}
		var r *Result
		if config, r, err = editDocument(config, i, root, m, v, o); err != nil {
			return nil, nil, err
		}
		first = cmp.Or(first, r)
		for _, w := range r.Warnings {
			if !slices.Contains(first.Warnings, w) {
				first.Warnings = append(first.Warnings, w)
			}
		}
	}
	if first == nil {
		return nil, nil, errors.New("kubeadm configuration: there is no InitConfiguration, JoinConfiguration or nodeRegistration; add one, or start from Marshal")
	}
	return config, first, nil
}

func editDocument(config []byte, index int, root *yaml.Node, m *nodemeta.Merged, v version.Minor, o Options) ([]byte, *Result, error) {
	registration := document.Get(root, registrationField)
	base, err := read(registration)
	if err != nil {
		return nil, nil, err
	}
	o.ControlPlane = o.ControlPlane || document.Text(document.Get(root, "kind")) == "InitConfiguration" || !document.IsNull(document.Get(root, "controlPlane"))
	r, err := Render(base, m, v, o)
	if err != nil {
		return nil, nil, err
	}
	asList := v.Supports(version.KubeadmV1beta4)
	if api, ok := strings.CutPrefix(document.Text(document.Get(root, "apiVersion")), "kubeadm.k8s.io/"); ok {
		asList = !slices.Contains([]string{"v1beta1", "v1beta2", "v1beta3"}, api)
	}
	if config, err = write(config, index, document.Get(registration, argsField), r.NodeRegistration, asList); err != nil {
		return nil, nil, fmt.Errorf("kubeadm configuration: %w", err)
	}
	return config, r, nil
}

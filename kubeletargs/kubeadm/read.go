package kubeadm

import (
	"cmp"
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/nodemeta"
)

// read takes the values out of a nodeRegistration of any API version.
func read(registration *yaml.Node) (NodeRegistration, error) {
	var n NodeRegistration
	var errs []error
	fail := func(at *yaml.Node, detail string) {
		errs = append(errs, fmt.Errorf("kubeadm configuration: line %d: %s", at.Line, detail))
	}
	if !document.IsNull(registration) && !document.IsMapping(registration) {
		fail(registration, registrationField+" is not a map; check its indentation")
	}

	args := document.Get(registration, argsField)
	if !document.IsNull(args) && document.IsScalar(args) {
		fail(args, argsField+" is one value; write a map, or a list of name and value")
	}
	pairs := document.Pairs(args)
	for _, item := range document.Items(args) {
		pairs = append(pairs, document.Pair{Key: cmp.Or(document.Get(item, "name"), document.Sequence()), Value: document.Get(item, "value")})
		pairs[len(pairs)-1].Key.Line = item.Line
	}
	for _, pair := range pairs {
		if !document.IsScalar(pair.Key) || !document.IsScalar(pair.Value) {
			fail(pair.Key, "an extra argument needs one name and one value; put a value that starts with {{ in quotes")
		}
		n.KubeletExtraArgs = append(n.KubeletExtraArgs, Arg{pair.Key.Value, document.Text(pair.Value)})
	}

	if taints := document.Get(registration, taintsField); !document.IsNull(taints) {
		var err error
		n.Taints, err = readTaints(taints)
		errs = append(errs, err)
	}
	return n, errors.Join(errs...)
}

// readTaints reads the list as forgivingly as a source file's.
func readTaints(list *yaml.Node) ([]corev1.Taint, error) {
	text, err := document.Encode(document.Field("startupTaints", document.Plain(list)))
	if err != nil {
		return nil, fmt.Errorf("kubeadm configuration: %s.%s: %w", registrationField, taintsField, err)
	}
	source, err := nodemeta.Decode("", text)
	var errs []error
	for _, e := range nodemeta.Errors(err) {
		errs = append(errs, fmt.Errorf("kubeadm configuration: %w", taintError(e.Err, list.Line)))
	}
	return append([]corev1.Taint{}, source.Spec.StartupTaints...), errors.Join(errs...)
}

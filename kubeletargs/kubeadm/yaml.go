package kubeadm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/flagtext"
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

// write sets the two fields of the index'th document, whose extra arguments are old.
func write(config []byte, index int, old *yaml.Node, n NodeRegistration, asList bool) ([]byte, error) {
	var err error
	set := func(value *yaml.Node, path ...string) {
		if err == nil {
			config, err = document.Set(config, index, append([]string{registrationField}, path...), value)
		}
	}
	values := n.ArgMap()
	switch {
	case len(values) == 0:
		if old != nil && len(old.Content) > 0 {
			set(nil, argsField)
		}
	case asList:
		set(argList(n.KubeletExtraArgs, old), argsField)
	case document.IsMapping(old):
		// One entry at a time, so that the others keep their lines.
		for _, arg := range n.KubeletExtraArgs {
			if was := document.Get(old, arg.Name); was == nil || document.Text(was) != arg.Value || arg.Name == flagtext.LabelsFlag {
				set(document.String(arg.Value), argsField, arg.Name)
			}
		}
		for _, pair := range document.Pairs(old) {
			if _, kept := values[pair.Key.Value]; !kept {
				set(nil, argsField, pair.Key.Value)
			}
		}
	default:
		var pairs []string
		for _, arg := range n.KubeletExtraArgs {
			pairs = append(pairs, arg.Name, arg.Value)
		}
		set(document.Mapping(pairs...), argsField)
	}
	if n.Taints != nil {
		set(document.Taints(n.Taints), taintsField)
	}
	return config, err
}

// argList reuses the items of old that are unchanged, for their comments and quotes.
func argList(args []Arg, old *yaml.Node) *yaml.Node {
	items := map[Arg]*yaml.Node{}
	for _, item := range document.Items(old) {
		items[Arg{document.Text(document.Get(item, "name")), document.Text(document.Get(item, "value"))}] = item
	}
	list := document.Sequence()
	for _, arg := range args {
		list.Content = append(list.Content, cmp.Or(items[arg], document.Mapping("name", arg.Name, "value", arg.Value)))
	}
	return list
}

package kubeadm

import (
	"cmp"

	"go.yaml.in/yaml/v3"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/flagtext"
)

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

package kubeletargs

import (
	"bytes"
	"maps"
	"slices"
)

// Invocation is everything that a kubelet is started with. The caller is taken
// to pass --config if Config is not nil, and --config-dir if there are DropIns,
// whether or not Args has those flags.
type Invocation struct {
	// Args are the words after the program's name, with no shell quoting.
	Args []string
	// Config is the content of the --config file, in YAML or JSON.
	Config []byte
	// DropIns are the files under --config-dir, by their slash-separated path in it.
	DropIns map[string][]byte
	// Env is the kubelet's environment.
	Env map[string]string
	// Templated says that entries of --node-labels that hold {{ }} are filled in
	// at boot. They are kept verbatim, and not judged.
	Templated bool
}

func (in Invocation) isEmpty() bool {
	return len(in.Args) == 0 && in.Config == nil && len(in.DropIns) == 0
}

func (in Invocation) clone() Invocation {
	in.Args, in.Config = slices.Clone(in.Args), bytes.Clone(in.Config)
	in.DropIns, in.Env = maps.Clone(in.DropIns), maps.Clone(in.Env)
	for name, data := range in.DropIns {
		in.DropIns[name] = bytes.Clone(data)
	}
	return in
}

package kubeletargs

import (
	"strings"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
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
	// Templated says that placeholders, such as {{ x }}, ${X}, $X, $(command) and %H,
	// are filled in before the kubelet starts. A label or taint that holds one is
	// kept verbatim, and only its other parts are judged.
	Templated bool
	// AllowLabels has the restricted label keys that the distribution's kubelet
	// accepts, such as node-role.kubernetes.io/worker on OpenShift.
	AllowLabels []string
	// Windows lets a list have the cloud provider's uninitialized taint beside
	// --cloud-provider=external, since some Windows kubelets do not add it.
	Windows bool
	// Dropped has what a launcher's files name, but the launcher does not pass on. The
	// Read of a launcher sets it. [Predict] reports it as lost, and [Import] finds it.
	Dropped []Loss
}

func (in Invocation) target(v version.Minor) kubelet.Target {
	return kubelet.Target{Minor: v, AllowLabels: in.AllowLabels, Windows: in.Windows}
}

// placed gives the invocation places, which start with the name, as in "base config:7".
func (in Invocation) placed(name string) kubelet.Invocation {
	placed := kubelet.Invocation{Name: name, Args: kubelet.Words(in.Args), SeenDropIns: in.DropIns != nil, Env: in.Env, Templated: in.Templated}
	for _, l := range in.Dropped {
		placed.Hidden = append(placed.Hidden, kubelet.Hide(l.Entry, l.Reason))
	}
	file := func(what string, data []byte) text.Text {
		return text.File(strings.TrimPrefix(name+" "+what, " "), string(data))
	}
	if in.Config != nil {
		placed.Layers = append(placed.Layers, kubelet.Config(file("config", in.Config), in.Templated))
	}
	if len(in.DropIns) > 0 {
		dropIns := map[string]text.Text{}
		for path, data := range in.DropIns {
			dropIns[path] = file("drop-in "+path, data)
		}
		placed.Layers = append(placed.Layers, kubelet.DropIns(dropIns, in.Templated)...)
	}
	return placed
}

// Import returns the labels and taints that the author of an invocation meant,
// as a source with the given name.
//
// That is more than a kubelet would register: it includes the entries that a
// later flag or layer hides, and those in fields and files that a kubelet
// ignores. It does not include taints that a later empty list clears. Where two
// places give one key, the one that a kubelet prefers wins. Lists are read as
// forgivingly as by [nodemeta.ParseLabels]. Taints that Kubernetes or a well-known
// controller removes after boot go into StartupTaints, and the rest into Taints.
//
// In a Templated invocation, an entry with a placeholder has no value yet, so it
// stays out of the source. [Predict] lists it, and [Render] keeps it in place.
func Import(name string, in Invocation) (nodemeta.Source, error) {
	entries, faults := kubelet.Read(in.placed(name)).Meant()
	if err := edge.Err(faults...); err != nil {
		return nodemeta.Source{}, err
	}
	return kubelet.Source(name, entries), nil
}

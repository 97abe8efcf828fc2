package kubeadm

import (
	"bytes"
	"errors"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/launcher/kubeadm"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// fileName stands for the file in errors and warnings, unless the options name it.
const fileName = "kubeadm configuration"

// Marshal returns a YAML document whose only key is nodeRegistration. Its extra
// arguments are the list of v1beta4 if the minor has that API, and else a map.
func Marshal(n NodeRegistration, v version.Minor) ([]byte, error) {
	r := n.registration(kubelet.BaseName)
	if err := edge.Err(r.Validate(nil)...); err != nil {
		return nil, err
	}
	if len(n.ArgMap()) < len(n.KubeletExtraArgs) {
		return nil, errors.New("an extra argument's name is there twice; pass the values through Render first")
	}
	return kubelet.ForMinor(v, func(v version.Minor) ([]byte, error) {
		return kubeadm.Marshal(r.Args, r.Taints, kubeadm.ReadsV1beta4.Has(v))
	}, bytes.Equal)
}

// Edit is [Render] for every node that a file describes. It leaves all other lines
// as they are, and returns an error with the line if it cannot edit the file safely.
// The Result is that of the first node, with the warnings and the deferred labels of
// all. The file may be any of these:
//
//   - kubeadm's own, with an InitConfiguration, a JoinConfiguration, or a document that
//     has a nodeRegistration and no kind. Beside an InitConfiguration, the taints of a
//     KubeletConfiguration are part of each node's base, and that document stays.
//   - A patch for kind, or a whole kind config, in which a node that needs a patch
//     of its own is given one.
//   - A Cluster API manifest with a KubeadmConfig, a KubeadmControlPlane or a template
//     of either, in v1beta1 or v1beta2, whose ${VAR} placeholders stay.
//
// An apiVersion decides the form of the extra arguments. A patch without one keeps
// its map, and the minor decides for a bare nodeRegistration. A node is a control
// plane if the file says so, whatever the options say.
func Edit(config []byte, want nodemeta.Wanted, v version.Minor, o Options) ([]byte, *Result, error) {
	edited, err := launcher.EditFile(kubeadm.Launcher{}, fileName, config, o.request(want, v))
	if err != nil {
		return nil, nil, err
	}
	return edited.Data, newResult(kubeadm.First(edited), edited.Deferred, edited.Warnings), nil
}

// Package bottlerocket reads and writes the labels and taints in Bottlerocket's
// user data: the TOML tables settings.kubernetes.node-labels and node-taints.
//
// Each table may be written with a header, with dotted keys or inline. The user
// data may be in gzip, which Bottlerocket accepts, and in base64, as the EC2 API
// takes it.
package bottlerocket

import (
	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/launcher/bottlerocket"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// fileName stands for the file in errors and warnings, unless the options name it.
const fileName = "user data"

// Read returns the flags that the user data gives the kubelet, for
// [kubeletargs.Predict] and [kubeletargs.Import]. User data that Bottlerocket would
// refuse because of its labels or taints is an error.
func Read(userData []byte) (kubeletargs.Invocation, error) {
	envelope, err := launcher.Open(fileName, userData)
	if err != nil {
		return kubeletargs.Invocation{}, edge.Err(edge.Findings(err)...)
	}
	settings, faults := bottlerocket.Open(envelope.File, false)
	if settings == nil {
		return kubeletargs.Invocation{}, edge.Err(faults...)
	}
	return kubeletargs.Invocation{Args: kubelet.Strings(settings.Invocation().Args)}, nil
}

// Edit returns the user data with the labels and taints of m. Empty user data gives
// a new file. What the user data had is the lowest source, as in
// [kubeletargs.Render], and the Invocation of the Result is what [Read] finds
// afterwards.
//
// Only the lines of the entries that change are touched. Comments, line endings,
// the encoding and the spelling of each table stay, and a new entry is spelled as
// the one before it.
//
// A label whose key is too long for a Bottlerocket setting is treated as one that a
// kubelet cannot carry. Such a taint is an error.
func Edit(userData []byte, m *nodemeta.Merged, v version.Minor, o kubeletargs.Options) ([]byte, *kubeletargs.Result, error) {
	e, err := launcher.EditFile(bottlerocket.Launcher{}, fileName, userData, launcher.Request{Options: kubelet.Options(o), Merged: m, Minor: v})
	if err != nil {
		return nil, nil, err
	}
	in := kubeletargs.Invocation{Args: e.Args(), Templated: o.Templated, AllowLabels: o.AllowLabels, Windows: o.Windows}
	return e.Data, &kubeletargs.Result{Invocation: in, Labels: e.Labels, Taints: e.Taints, Deferred: e.Deferred, Warnings: e.Warnings}, nil
}

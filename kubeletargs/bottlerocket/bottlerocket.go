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

// MaxKeyLength is the length up to which Bottlerocket can hold the key of any label or taint.
// Kubernetes allows longer ones.
const MaxKeyLength = bottlerocket.MaxKey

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
	settings, faults := bottlerocket.Open(envelope.File, false, nil)
	if settings == nil {
		return kubeletargs.Invocation{}, edge.Err(faults...)
	}
	return kubeletargs.Invocation{Args: kubelet.Strings(settings.Invocation().Args)}, nil
}

// Edit returns the user data with the wanted labels and taints. Empty user data gives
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
func Edit(userData []byte, want nodemeta.Wanted, v version.Minor, o kubeletargs.Options) ([]byte, *kubeletargs.Result, error) {
	e, err := launcher.EditFile(bottlerocket.Launcher{}, fileName, userData, launcher.Request{Options: kubelet.Options(o), Wanted: want, Minor: v})
	if err != nil {
		return nil, nil, err
	}
	return e.Data, result(e, o), nil
}

// Render is [Edit] for the two tables as Go values. Each taint is "value:Effect" under its key.
// It returns new maps, which are never nil.
//
// The cloud provider is taken to be external, so its taint is left to the kubelet.
func Render(
	labels map[string]string, taints map[string][]string, want nodemeta.Wanted, v version.Minor, o kubeletargs.Options,
) (map[string]string, map[string][]string, *kubeletargs.Result, error) {
	tables, e, err := bottlerocket.Tables{Labels: labels, Taints: taints}.Render(launcher.Request{Options: kubelet.Options(o), Wanted: want, Minor: v})
	if err != nil {
		return nil, nil, nil, err
	}
	return tables.Labels, tables.Taints, result(e, o), nil
}

func result(e *launcher.Edited, o kubeletargs.Options) *kubeletargs.Result {
	in := kubeletargs.Invocation{Args: e.Args(), Templated: o.Templated, AllowLabels: o.AllowLabels, Windows: o.Windows}
	return &kubeletargs.Result{Invocation: in, Labels: e.Labels, Taints: e.Taints, Deferred: e.Deferred, Warnings: e.Warnings}
}

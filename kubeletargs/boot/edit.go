package boot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// EditOptions adjusts [Edit]. An option that the file's launcher has no use for is an
// error with the code [kubeletargs.InvalidOptions].
type EditOptions struct {
	kubeletargs.Options
	// Launcher is "kubeadm", "nodeadm", "eks", "bottlerocket" or "k3s". If it is empty, the
	// content tells. Set it for a file that is empty or unusual.
	Launcher string

	// Before and After are the files that the launcher reads before and after the edited
	// one. They are part of the base, and are never changed. nodeadm takes both, and k3s
	// takes Before.
	Before, After []File
	// DropIn makes the new lists of k3s add to those of earlier files. Before implies it,
	// and so does a Name in a directory such as config.yaml.d.
	DropIn bool
	// These are for kubeadm, and have their meanings in the Options of package kubeadm.
	ControlPlane, ClusterAPI, UngatedInit bool

	_ struct{} // Name the fields, so that more can be added.
}

// File is the content of a file, and what errors and warnings call it.
type File struct {
	Name string
	Data []byte
}

// EditResult says what an edited file gives its Node, or the first of several.
type EditResult struct {
	// Launcher is whose file it is, as in [EditOptions].
	Launcher string
	// InFlags has the labels and taints that are written as flags of the kubelet, and
	// InFields those in fields of the launcher's or of the kubelet's config. They lack entries
	// with placeholders, and whatever the launcher or the kubelet adds by itself.
	InFlags, InFields nodemeta.Spec
	// Deferred and Warnings are as in [kubeletargs.Result], and are those of all Nodes.
	Deferred nodemeta.Spec
	Warnings []nodemeta.Warning
}

// Edit returns a launcher's file with the wanted labels and taints, in the encodings that it
// came in. It tells the launcher from the content, and then does what the Edit of that
// launcher's package does. It also edits user data that calls the boot scripts of EKS.
//
// The result has been read back: each Node of it is the planned one, and all else in the
// file is as it was. Where that cannot be shown, the error has the code
// [kubeletargs.Uneditable]. A program that knows its launcher links less with that package.
func Edit(data []byte, want nodemeta.Wanted, v version.Minor, o EditOptions) ([]byte, *EditResult, error) {
	envelope, err := launcher.Open(cmp.Or(o.Name, "file"), data)
	if err != nil {
		return nil, nil, edge.Err(edge.Findings(err)...)
	}
	editor, err := editorOf(envelope.File, o.Launcher)
	if err != nil {
		return nil, nil, edge.Err(edge.Findings(err)...)
	}
	edited, err := launcher.Edit(editor, envelope, launcher.Request{
		Options: kubelet.Options(o.Options), Wanted: want, Minor: v, Before: texts(o.Before), After: texts(o.After),
		DropIn: o.DropIn, ControlPlane: o.ControlPlane, ClusterAPI: o.ClusterAPI, UngatedInit: o.UngatedInit,
	})
	if err != nil {
		return nil, nil, err
	}
	result := &EditResult{Launcher: editor.Name(), Deferred: edited.Deferred, Warnings: edited.Warnings}
	result.InFlags, result.InFields = edited.ByRoute()
	return edited.Data, result, nil
}

func texts(files []File) []text.Text {
	var all []text.Text
	for _, f := range files {
		all = append(all, text.File(f.Name, string(f.Data)))
	}
	return all
}

// editorOf returns the editor of that name, or without a name the one that knows the file.
func editorOf(file launcher.File, name string) (launcher.Editor, error) {
	var editors []launcher.Detector
	var names []string
	for _, l := range launchers {
		if editor, ok := l.(launcher.Detector); ok {
			editors, names = append(editors, editor), append(names, editor.Name())
		}
	}
	if i := slices.Index(names, name); i >= 0 {
		return editors[i], nil
	}
	if name != "" {
		return nil, kubelet.BadOptions(fmt.Sprintf("no launcher named %.80q has files that can be edited", name), "name one of "+strings.Join(names, ", "))
	}
	if editor := launcher.Detect(editors, file); editor != nil {
		return editor, nil
	}
	// Most launchers' files are YAML, so a fault of that is the likeliest cause.
	if _, err := file.Document(document.Templated); err != nil {
		return nil, err
	}
	return nil, finding.Finding{
		Code: finding.UnknownLauncher, Severity: finding.Error, Place: file.Text.Place(),
		Cause:  "this is no file of kubeadm, kind, Cluster API, nodeadm, an EKS script, Bottlerocket, k3s or RKE2 that describes a Node",
		Remedy: "if it is, name its launcher",
	}
}

// UnknownLauncher is the error of an [Edit] whose file is of no kind that can be edited. If the
// file is empty or unusual, set [EditOptions.Launcher].
const UnknownLauncher = nodemeta.ErrorCode(finding.UnknownLauncher)

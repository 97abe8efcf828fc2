// Package eks puts labels and taints into the argument from which the boot scripts
// of EKS take the kubelet's flags: /etc/eks/bootstrap.sh on Amazon Linux 2 and Ubuntu,
// and Start-EKSBootstrap.ps1 on Windows. Amazon Linux 2023 has no such script; use
// package nodeadm for it.
package eks

import (
	"cmp"

	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/launcher/eks"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// ExtraArgs returns the value for --kubelet-extra-args of bootstrap.sh: the existing
// one, which may be empty, with the wanted labels and taints. What it had is the lowest
// source, as for [kubeletargs.Render], and its other flags keep their spelling.
//
// Both values are as the script receives them, so quote the result with
// quote.JoinShell. Pass it as a word of its own: the script ignores
// --kubelet-extra-args=….
func ExtraArgs(existing string, want nodemeta.Wanted, v version.Minor, o kubeletargs.Options) (string, *kubeletargs.Result, error) {
	return edit(eks.ArgumentEditor{}, "--kubelet-extra-args", existing, want, v, o)
}

// WindowsExtraArgs is [ExtraArgs] for -KubeletExtraArgs of Start-EKSBootstrap.ps1.
// It implies o.Windows. Quote the result with quote.JoinPowerShell.
func WindowsExtraArgs(existing string, want nodemeta.Wanted, v version.Minor, o kubeletargs.Options) (string, *kubeletargs.Result, error) {
	o.Windows = true
	return edit(eks.ArgumentEditor{Windows: true}, "-KubeletExtraArgs", existing, want, v, o)
}

func edit(editor eks.ArgumentEditor, name, existing string, want nodemeta.Wanted, v version.Minor, o kubeletargs.Options) (string, *kubeletargs.Result, error) {
	value := launcher.Bare(text.At(text.Place{File: cmp.Or(o.Name, name)}, existing))
	e, err := launcher.Edit(editor, value, launcher.Request{Options: kubelet.Options(o), Wanted: want, Minor: v})
	if err != nil {
		return "", nil, err
	}
	in := kubeletargs.Invocation{Args: e.Args(), Templated: o.Templated, AllowLabels: o.AllowLabels, Windows: o.Windows}
	return string(e.Data), &kubeletargs.Result{Invocation: in, Labels: e.Labels, Taints: e.Taints, Deferred: e.Deferred, Warnings: e.Warnings}, nil
}

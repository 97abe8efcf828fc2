// Package launcher holds what the public Edit functions share. Each package below
// it reads one launcher's files, for its Edit and for package boot.
package launcher

import (
	"strings"

	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/kubeletargs"
	"github.com/nodemark/nodemark/version"
)

// Options returns the public options as those of a plan. Templated is not among
// them, since it belongs to the invocation.
func Options(o kubeletargs.Options, v version.Minor) kubelet.Options {
	return kubelet.Options{
		Target: kubelet.Target{Minor: v, AllowLabels: strings.Fields(strings.ReplaceAll(o.AllowLabels, ",", " ")), Windows: o.Windows},
		Defer:  o.Defer, Gate: o.Gate, AlwaysGate: o.AlwaysGate, KeepRegistered: o.KeepRegistered,
	}
}

// Result returns the public result of a plan that in carries out.
func Result(in kubeletargs.Invocation, p *kubelet.Plan) *kubeletargs.Result {
	return &kubeletargs.Result{Invocation: in, Labels: p.Labels, Taints: p.ResolvedTaints(), Deferred: p.Deferred, Warnings: p.Warnings}
}

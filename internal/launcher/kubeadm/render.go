package kubeadm

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/launcher"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
)

// Cluster API's limits on a nodeRegistration.
const (
	maxClusterAPIValue = 1024
	maxClusterAPIItems = 100
)

// Rendered is a nodeRegistration with the sources in it.
type Rendered struct {
	Args []Arg
	// Taints is nil if it stays unset.
	Taints []Taint
}

// Render puts the sources over values that come from no file. It returns the result
// with its plan, or else the faults.
func (r *Registration) Render(request launcher.Request) (*Rendered, *kubelet.Plan, []finding.Finding) {
	r.ControlPlane, r.clusterAPI = request.ControlPlane, request.ClusterAPI
	config, faults := r.launcherConfig(request)
	if len(faults) > 0 {
		return nil, nil, faults
	}
	config.Invocation.Name = r.Place.File
	plan, faults := kubelet.Read(config.Invocation).Plan(request.Merged, request.Options, config.Rules)
	if plan == nil {
		return nil, nil, faults
	}
	rendered, findings := r.render(plan, request)
	if rendered == nil {
		return nil, nil, findings
	}
	plan.Warnings = append(plan.Warnings, edge.Warnings(findings...)...)
	return rendered, plan, nil
}

// render returns the nodeRegistration that carries out a plan, and the warnings about
// it. Or else it returns the faults.
func (r *Registration) render(plan *kubelet.Plan, request launcher.Request) (*Rendered, []finding.Finding) {
	route, out := r.router(request.Target()), &Rendered{}
	var taintArgs, labelArgs []Arg
	if r.ControlPlane {
		taintArgs, out.Taints = route.controlPlane(plan.Taints, startupTaints(request))
	} else {
		taintArgs, out.Taints = route.worker(plan.Taints)
	}
	if plan.LabelList != "" || r.keepsArguments() && len(r.argsFor(syntax.LabelsFlag)) > 0 {
		labelArgs = []Arg{r.newArg(syntax.LabelsFlag, plan.LabelList)}
	}
	out.Args = withLists(r.Args, labelArgs, taintArgs)

	limits := r.checkLimits(out)
	if faults := blocking(limits); len(faults) > 0 {
		return nil, faults
	}
	return out, append(r.warnings(), limits...)
}

// warnings returns what is doubtful about the parts that an edit leaves as they are.
func (r *Registration) warnings() []finding.Finding {
	var warnings []finding.Finding
	for _, u := range r.unused {
		if lists := u.lists(); len(lists) > 0 {
			cause := "these labels or taints reach no Node, because " + u.why
			warnings = append(warnings, finding.Warn(finding.IgnoredPart, lists[0].Value.Place(), cause, u.remedy))
		}
	}
	if r.Patches.Len() > 0 {
		warnings = append(warnings, finding.Warn(finding.UnseenPatch, r.Patches.Place(),
			"a patch in this directory may set "+syntax.TaintsField+", and a kubelet uses only one list of taints", "keep taints out of the patches"))
	}
	if r.node != nil && r.node.Spec != nil {
		warnings = append(warnings, r.node.warnAboutOtherTaints()...)
	}
	return warnings
}

// startupTaints returns the taints that the sources want on the Node from its first moment.
func startupTaints(request launcher.Request) taintSet {
	keys := taintSet{nodemeta.TaintKey(request.Gate): request.Gate.Value}
	m, _ := request.Merged.WithoutSyncOnly()
	for e := range m.All() {
		if e.Startup {
			keys[e.Key] = e.Value
		}
	}
	return keys
}

// keepsArguments reports whether an extra argument is emptied, and not taken out. A
// kind patch or a Cluster API fragment may be hiding the same argument below it.
func (r *Registration) keepsArguments() bool { return r.node != nil && r.node.Format != Kubeadm }

// newArg returns an argument in the place of the one that it replaces.
func (r *Registration) newArg(name, value string) Arg {
	place := r.Place
	if old := r.argsFor(name); len(old) > 0 {
		place = cmp.Or(old[0].Name.Place(), place)
		if r.node != nil && r.node.Format == Kind {
			// A patch replaces an argument only under the same spelling.
			name = old[0].Name.String()
		}
	}
	return argAt(place, name, value)
}

func argAt(place text.Place, name, value string) Arg {
	return Arg{Name: text.At(place, name), Value: text.At(place, value)}
}

// withLists returns args with new labels and taints, each in the position of its
// first use or else at the end, and without any argument that repeats another.
func withLists(args, labels, taints []Arg) []Arg {
	var out []Arg
	seen := make(map[[2]string]bool, len(args))
	for _, arg := range args {
		switch id := [2]string{arg.Name.String(), arg.Value.String()}; {
		case arg.flag() == syntax.LabelsFlag:
			out = append(out, labels...)
			labels = nil
		case arg.flag() == syntax.TaintsFlag:
			out = append(out, taints...)
			taints = nil
		case !seen[id]:
			out = append(out, arg)
			seen[id] = true
		}
	}
	return slices.Concat(out, labels, taints)
}

// checkLimits returns the faults and warnings about the size of the result.
func (r *Registration) checkLimits(out *Rendered) []finding.Finding {
	var findings []finding.Finding
	words := slices.Clone(out.Args)
	if !r.ControlPlane {
		words = append(words, taintsArg(out.Taints))
	}
	for _, arg := range words {
		for _, fault := range kubelet.CheckWord("--" + arg.Name.String() + "=" + arg.Value.String()) {
			fault.Place = r.Place
			findings = append(findings, fault)
		}
	}
	for _, arg := range out.Args {
		if !arg.isList() || arg.Value.Len() <= maxClusterAPIValue || !r.clusterAPI && r.node != nil && r.node.Format == Kind {
			continue
		}
		cause := fmt.Sprintf("the %s argument has %d characters, and Cluster API refuses more than %d", arg.Name, arg.Value.Len(), maxClusterAPIValue)
		long := finding.Warn(finding.LongArgument, arg.Name.Place(), cause, "register with fewer")
		if arg.flag() == syntax.LabelsFlag {
			long.Remedy = "register with fewer, and apply the rest to the Node once that has joined"
		}
		if r.clusterAPI {
			long.Severity = finding.Error
		}
		findings = append(findings, long)
	}
	count := func(name string, items int) {
		if items > maxClusterAPIItems {
			cause := fmt.Sprintf("%s has %d items, and Cluster API refuses more than %d", name, items, maxClusterAPIItems)
			findings = append(findings, finding.Fault(r.Place, cause, "register with fewer"))
		}
	}
	if r.clusterAPI {
		count(argsField, len(out.Args))
	}
	if r.clusterAPI || r.node != nil && r.node.Format == ClusterAPI {
		count(taintsPath, len(out.Taints))
	}
	return findings
}

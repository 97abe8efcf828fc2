package k0s

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodemark/nodemark/internal/document"
	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/kubelet"
	"github.com/nodemark/nodemark/internal/placeholder"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// stepsPerTaint is what an item of --taints counts for, since it becomes a mapping of YAML.
const stepsPerTaint = 64

// addTaints passes the taints on, a controller's own among them. It returns a fault for each
// that k0s itself refuses.
func (l *launch) addTaints(in *kubelet.Invocation, v version.Minor) (faults []finding.Finding) {
	written, inConfig := l.taints, v.Compare(configTaintsFrom) >= 0
	if inConfig {
		written, faults = parsable(written)
	}
	switch {
	case l.extra.has(syntax.TaintsFlag):
		hide(in, written, "the --"+syntax.TaintsFlag+" in "+extraArgsFlag+" replaces all of "+taintsFlag+"; put them in one of the two")
		return faults
	case inConfig && l.extra.has(kubelet.ConfigFlag):
		hide(in, written, "k0s puts it in a config that the --"+kubelet.ConfigFlag+" in "+extraArgsFlag+" replaces; list it in that one")
		return faults
	}
	all := slices.Concat(written, l.controllerTaints(v))
	switch {
	case len(all) == 0:
	case inConfig:
		doc, err := document.Read(kubeletConfig(all), document.Kubernetes|document.Templated)
		if err != nil {
			return append(faults, edge.Findings(err)...)
		}
		in.Layers = slices.Concat([]*kubelet.Layer{kubelet.Embedded(kubelet.Part{File: doc, Node: doc.Roots[0]})}, in.Layers)
	default:
		in.Args = append(in.Args, syntax.Flag(syntax.TaintsFlag, text.Join(all, ",")))
	}
	return faults
}

func hide(in *kubelet.Invocation, taints []text.Text, reason string) {
	for _, item := range taints {
		in.Hidden = append(in.Hidden, kubelet.Hidden{Word: syntax.Flag(syntax.TaintsFlag, item), Reason: reason})
	}
}

// controllerTaints returns the taint that keeps pods off a controller, if it has one.
func (l *launch) controllerTaints(v version.Minor) []text.Text {
	switch {
	case !l.line.isController || l.line.isOn(singleFlag) || l.line.isOn(noTaintsFlag):
		return nil
	case v.Compare(controlPlaneTaintFrom) < 0:
		return []text.Text{l.atCommand(masterRole + ":NoSchedule")}
	}
	return []text.Text{l.atCommand(controlPlaneRole + ":NoSchedule")}
}

// parsable returns the items that k0s can put in a config, and a fault for each other one. The
// fault does not quote the item, which may be a join token after a flag that lacks its value.
func parsable(items []text.Text) (valid []text.Text, faults []finding.Finding) {
	for i, item := range items {
		if placeholder.In(item.String()) || isParsable(item.String()) {
			valid = append(valid, item)
			continue
		}
		cause := fmt.Sprintf("k0s starts no kubelet, because item %d of %s is no valid taint", i+1, taintsFlag)
		faults = append(faults, finding.Fault(item.Place(), cause, "write key=value:Effect, with NoSchedule, PreferNoSchedule or NoExecute"))
	}
	return valid, faults
}

// isParsable reports whether k0s accepts an item. It accepts a key alone, though no Node can have that.
func isParsable(item string) bool {
	entry, effect, hasEffect := strings.Cut(item, ":")
	if !hasEffect {
		return len(validation.IsQualifiedName(item)) == 0
	}
	key, value, _ := strings.Cut(entry, "=")
	taint := corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
	// Startup taints may be any taints.
	return len(nodemeta.Validate(nodemeta.Spec{StartupTaints: []corev1.Taint{taint}}, nil)) == 0
}

// kubeletConfig returns the field that k0s writes for the items, each at the place of its item.
func kubeletConfig(items []text.Text) text.Text {
	var config text.Builder
	config.WriteAt(items[0], syntax.TaintsField+":\n")
	for _, item := range items {
		taint := syntax.CutTaint(item.String())
		if taint.Effect == "" && placeholder.In(item.String()) {
			// It may stand for whole taints.
			config.WriteAt(item, fmt.Sprintf("- %q\n", item))
		} else {
			config.WriteAt(item, fmt.Sprintf("- {key: %q, value: %q, effect: %q}\n", taint.Key, taint.Value, taint.Effect))
		}
	}
	return config.Text()
}

package kubelet

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	kubeletapis "k8s.io/kubelet/pkg/apis"

	"github.com/nodemark/nodemark/internal/edge"
	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

func (p *planner) warn(m *nodemeta.Merged) {
	if p.before != nil {
		p.warnAboutBase(m)
	}
	if p.wellKnown {
		externalCloud := p.reading.flags.externalCloud()
		for merged := range m.All() {
			p.addWarnings(merged.Source, p.keyWarnings(p.entry(merged), externalCloud)...)
		}
	}
	p.addWarnings("", CheckMinor(p.Minor)...)
}

// CheckMinor returns a warning if there are no rules for a minor yet.
func CheckMinor(v version.Minor) []finding.Finding {
	if v.IsKnown() {
		return nil
	}
	newest := slices.MaxFunc(version.Known(), version.Minor.Compare)
	cause := fmt.Sprintf("Kubernetes %s is newer than this release of nodemark knows, so the rules of %s were used", v, newest)
	return []finding.Finding{finding.Warn(finding.NewerMinor, text.Place{}, cause, "upgrade nodemark")}
}

func (p *planner) addWarnings(source string, findings ...finding.Finding) {
	for _, w := range edge.Warnings(findings...) {
		w.Source = source
		p.Warnings = append(p.Warnings, w)
	}
}

// keyWarnings returns what is doubtful about an entry's key.
func (t Target) keyWarnings(e Entry, externalCloud bool) (warnings []finding.Finding) {
	if successor := t.successor(e.Key); successor != "" {
		warnings = append(warnings, finding.Warn(finding.DeprecatedKey, e.Place, fmt.Sprintf("%s is deprecated in Kubernetes %s", e.Key, t.Minor), "use "+successor))
	}
	platform := e.Key.Kind == nodemeta.Label && (e.Key.Name == corev1.LabelOSStable || e.Key.Name == corev1.LabelArchStable)
	if platform && t.Minor.Supports(version.ForcedPlatformLabels) || externalCloud && e.Key == cloudTaint.Key && e.Value != cloudTaint.Value {
		warnings = append(warnings, finding.Warn(finding.OverwrittenKey, e.Place, fmt.Sprintf("the kubelet sets %s by itself, whatever value it is given", e.Key), "leave it out"))
	}
	return warnings
}

// successor returns what replaces a key that the minor has deprecated, or "".
func (t Target) successor(k nodemeta.Key) string {
	if k.Name == "node-role.kubernetes.io/master" && t.Minor.Supports(version.DeprecatedMasterRole) {
		return "node-role.kubernetes.io/control-plane"
	}
	if k.Kind != nodemeta.Label {
		return ""
	}
	var successor string
	switch k.Name {
	case kubeletapis.LabelOS:
		return corev1.LabelOSStable
	case kubeletapis.LabelArch:
		return corev1.LabelArchStable
	case corev1.LabelInstanceType:
		successor = corev1.LabelInstanceTypeStable
	case corev1.LabelFailureDomainBetaZone:
		successor = corev1.LabelTopologyZone
	case corev1.LabelFailureDomainBetaRegion:
		successor = corev1.LabelTopologyRegion
	}
	if successor == "" || !t.Minor.Supports(version.DeprecatedBetaTopology) {
		return ""
	}
	return successor
}

// warnAboutBase reports where the plan treats the base otherwise than its author
// may expect.
func (p *planner) warnAboutBase(m *nodemeta.Merged) {
	warn := func(code finding.Code, place text.Place, message, fix string) {
		p.addWarnings(p.options.NameOfBase(), finding.Warn(code, place, message, fix))
	}
	for _, e := range p.replaced {
		// The gate is back in the plan, if it is still due.
		if e.Key != p.gate {
			f := finding.Warn(finding.ReplacedTaint, e.Place, fmt.Sprintf("%s is dropped, since all the taints here are replaced", e),
				"list it beside the taints that replace them, or take it out")
			f.Key = firstKey(e)
			p.addWarnings(p.options.NameOfBase(), f)
		}
	}
	// A base with which no Node joins has no behaviour that could change.
	if len(p.before.Faults) == 0 && len(p.before.Lost) > 0 {
		standing := m.Keys()
		for _, loss := range p.before.Lost {
			now, kept := p.inBase(loss.Key)
			_, stands := slices.BinarySearchFunc(standing, loss.Key, nodemeta.Key.Compare)
			fate := "it is registered now; remove it if that is not meant"
			switch {
			case p.options.ReplaceTaints && loss.Key.Kind == nodemeta.Taint && !p.options.KeepRegistered:
				continue
			case p.options.KeepRegistered && !stands && !kept && !loss.Cleared:
				fate = "it is dropped; add it to a source if it is meant"
			case loss.Opaque() && !loss.Cleared:
			case !kept || !stands || !p.fromBase(loss.Key):
				continue
			case now.Value != loss.Value:
				fate = "it stays overridden"
			}
			warn(finding.ShadowedInBase, loss.Place, fmt.Sprintf("%s did not reach the Node (%s)", loss.Entry, loss.Reason), fate)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Deferred.Labels)) {
		if e, _ := p.inBase(nodemeta.Key{Kind: nodemeta.Label, Name: name}); e.Key.Name == name && p.fromBase(e.Key) {
			warn(finding.DeferredFromBase, e.Place, fmt.Sprintf("%s is deferred, but is in none of the merged sources", e.Key), "add it to one, or a sync will not apply it")
		}
	}
	if e, listed := p.inBase(cloudTaint.Key); listed && e.Value == cloudTaint.Value && !p.keepsCloudTaint() && p.reading.flags.externalCloud() {
		warn(finding.OverwrittenKey, e.Place, fmt.Sprintf("%s is dropped, since %s", e.Key, doubledCloudTaint),
			"take it out, unless this is a Windows kubelet that does not add it")
	}
	if len(p.Taints) > 1 && p.Taints[0].Opaque() {
		warn(finding.OpaqueTaints, p.Taints[0].Place, fmt.Sprintf("%s shares its list with other taints", p.Taints[0]), "make sure that it is never empty and repeats none of them, or the kubelet will not start")
	}
	if (p.reading.TaintRoute().Flag || len(p.Taints) > 0) && p.Minor.Supports(version.ConfigTaints) {
		for _, u := range p.before.Unseen {
			warn(finding.UnseenConfig, u.Place, fmt.Sprintf("%s was not supplied, and a kubelet uses only one list of taints", u), "see that it has no "+syntax.TaintsField+", or supply it too")
		}
	}
}

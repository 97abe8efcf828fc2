package kubeletargs

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	kubeletapis "k8s.io/kubelet/pkg/apis"

	"github.com/nodemark/nodemark/nodemeta"
	"github.com/nodemark/nodemark/version"
)

// The warnings of [Render].
const (
	// DeprecatedKey is a key that the minor has deprecated.
	DeprecatedKey nodemeta.WarningCode = "DeprecatedKey"
	// OverwrittenKey is a key whose value the kubelet sets by itself.
	OverwrittenKey nodemeta.WarningCode = "OverwrittenKey"
	// NewerMinor is a minor newer than those known. It gets the newest rules.
	NewerMinor nodemeta.WarningCode = "NewerMinor"
	// ShadowedInBase is an entry that the base lost silently. The message says
	// whether it is registered now.
	ShadowedInBase nodemeta.WarningCode = "ShadowedInBase"
	// DeferredFromBase is a deferred label that only the base has, so that a sync
	// of the Merged would not apply it.
	DeferredFromBase nodemeta.WarningCode = "DeferredFromBase"
	// UnseenConfig is a config file that the base names but does not hold. Its
	// taints and ours would hide each other.
	UnseenConfig nodemeta.WarningCode = "UnseenConfig"
)

func (r *renderer) warn(code nodemeta.WarningCode, source, message string) {
	r.Warnings = append(r.Warnings, nodemeta.Warning{Code: code, Source: source, Message: message})
}

func (r *renderer) warnAboutKeys(m *nodemeta.Merged) {
	for e := range m.All() {
		if successor := r.successor(e.Key); successor != "" {
			r.warn(DeprecatedKey, e.Source, fmt.Sprintf("%s: %s is deprecated in Kubernetes %s; use %s", e.Origin(), e.Key, r.minor, successor))
		}
		if r.overwrites(e) {
			r.warn(OverwrittenKey, e.Source, fmt.Sprintf("%s: the kubelet sets %s by itself, whatever value it is given; leave it out", e.Origin(), e.Key))
		}
	}
	if !r.minor.IsKnown() {
		newest := slices.MaxFunc(version.Known(), version.Minor.Compare)
		r.warn(NewerMinor, "", fmt.Sprintf("Kubernetes %s is newer than this release of nodemark knows, so the rules of %s were used; upgrade nodemark", r.minor, newest))
	}
}

// successor returns what replaces a key that the minor has deprecated, or "".
func (r *renderer) successor(k nodemeta.Key) string {
	if k.Name == "node-role.kubernetes.io/master" && r.minor.Supports(version.DeprecatedMasterRole) {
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
	if successor == "" || !r.minor.Supports(version.DeprecatedBetaTopology) {
		return ""
	}
	return successor
}

func (r *renderer) overwrites(e nodemeta.Entry) bool {
	if e.Key.Kind == nodemeta.Label {
		return (e.Key.Name == corev1.LabelOSStable || e.Key.Name == corev1.LabelArchStable) && r.minor.Supports(version.ForcedPlatformLabels)
	}
	return e.Key == nodemeta.TaintKey(cloudTaint) && e.Value != cloudTaint.Value && r.base.flags.externalCloud()
}

// warnAboutBase reports where the result treats base otherwise than its author
// may expect.
func (r *renderer) warnAboutBase(base Invocation, all *nodemeta.Merged) {
	fromBase := map[nodemeta.Key]string{}
	for e := range all.All() {
		if !r.isWanted(e.Key) {
			fromBase[e.Key] = e.Value
		}
	}
	// A base with which no Node joins has no behaviour that could change.
	if before, err := Predict(base, r.minor); err == nil {
		for _, loss := range before.Lost {
			now, ok := fromBase[loss.Entry.Key]
			if !ok {
				continue
			}
			outcome := "it is registered now; remove it if that is not meant"
			if now != loss.Entry.Value {
				outcome = "it stays overridden"
			}
			r.warn(ShadowedInBase, baseName, fmt.Sprintf("%s %s: %s did not reach the Node (%s); %s", baseName, loss.Entry.Origin(), loss.Entry, loss.Reason, outcome))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Deferred.Labels)) {
		if k := (nodemeta.Key{Kind: nodemeta.Label, Name: name}); !r.isWanted(k) {
			r.warn(DeferredFromBase, baseName, fmt.Sprintf("%s: %s is deferred, but is in none of the merged sources; add it to one, or a sync will not apply it", baseName, k))
		}
	}
	_, hadFlag := r.base.flags.last(taintsFlag)
	if (hadFlag || len(r.Taints) > 0) && r.minor.Supports(version.ConfigTaints) {
		for _, word := range unseenFiles(base, r.base.flags) {
			r.warn(UnseenConfig, baseName, fmt.Sprintf("%s: %s was not supplied, and a kubelet uses only one list of taints; if it has %s, pass its content too", baseName, word, taintsField))
		}
	}
}

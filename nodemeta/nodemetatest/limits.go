package nodemetatest

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/nodemeta"
)

// Limits are those of a launcher that holds less than Kubernetes allows. A zero field is no limit.
type Limits struct {
	// MaxKey is the length of the longest key. For Bottlerocket it is bottlerocket.MaxKeyLength.
	MaxKey int
	// MaxList is the length of the longest value of --node-labels, and of --register-with-taints.
	// Cluster API allows 1,024 characters in an extra argument.
	MaxList int

	_ struct{} // Name the fields, so that more can be added.
}

// Fit returns a generated Spec less the labels and taints that are past the limits. Where a list
// is too long, its labels are kept in the order of their keys, and its taints in their own. The
// generators themselves know no limits, so a saved corpus keeps its meaning.
func (l Limits) Fit(s nodemeta.Spec) nodemeta.Spec {
	var fitted nodemeta.Spec
	s.DeepCopyInto(&fitted)

	labels := list{Limits: l}
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		if !labels.add(key, key+"="+s.Labels[key]) {
			delete(fitted.Labels, key)
		}
	}
	taints := list{Limits: l}
	fitted.Taints = taints.addTaints(fitted.Taints)
	fitted.StartupTaints = taints.addTaints(fitted.StartupTaints)
	return fitted
}

// list counts the characters of one flag's value, with a comma after each item.
type list struct {
	Limits
	length int
}

// add reports whether the item fits, and counts it if so.
func (l *list) add(key, item string) bool {
	if l.MaxKey > 0 && len(key) > l.MaxKey || l.MaxList > 0 && l.length+len(item) > l.MaxList {
		return false
	}
	l.length += len(item) + len(",")
	return true
}

// addTaints returns those that fit.
func (l *list) addTaints(taints []corev1.Taint) []corev1.Taint {
	var added []corev1.Taint
	for _, t := range taints {
		if l.add(t.Key, syntax.JoinTaints(t)) {
			added = append(added, t)
		}
	}
	return added
}

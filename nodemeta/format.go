package nodemeta

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/nodemark/nodemark/internal/finding"
	"github.com/nodemark/nodemark/internal/syntax"
	"github.com/nodemark/nodemark/internal/text"
)

// FormatLabels returns the labels as in "a=b,c=d", sorted by key, which is the value of
// the kubelet's --node-labels. No labels give "". [ParseLabels] reads the result back.
//
// An invalid key or value is an error, so the result holds only letters, digits and
// "-_./=,". Whether a kubelet may set a label is a question for package kubeletargs.
func FormatLabels(labels map[string]string) (string, error) {
	// One pass over the map takes a tenth less time than two.
	keys, plain := slices.Grow(make([]string, 0, 32), len(labels)), true
	for key, value := range labels {
		keys = append(keys, key)
		plain = plain && plainPair(Label, key, value)
	}
	if !plain {
		if errs := validateMap(Label, labels, nil); len(errs) > 0 {
			return "", joinFieldErrors(errs)
		}
	}
	slices.Sort(keys)
	return syntax.JoinLabelsByKey(labels, keys), nil
}

// FormatTaints returns the taints as in "a=b:NoSchedule,c=:NoExecute", sorted by key and
// effect, which is the value of the kubelet's --register-with-taints. No taints give "".
// [ParseTaints] reads the result back.
//
// An invalid taint is an error, and so is a key and effect that is there twice. The
// result holds only letters, digits and "-_./=:,".
func FormatTaints(taints []corev1.Taint) (string, error) {
	// A kubelet may register any taint that may be a startup taint.
	if errs := validateTaints(taints, true, field.NewPath("taints"), map[Key]*field.Path{}); len(errs) > 0 {
		return "", joinFieldErrors(errs)
	}
	sorted := slices.Clone(taints)
	slices.SortFunc(sorted, func(a, b corev1.Taint) int { return TaintKey(a).Compare(TaintKey(b)) })
	return syntax.JoinTaints(sorted...), nil
}

func joinFieldErrors(errs field.ErrorList) error {
	var faults finding.List
	for _, err := range errs {
		faults.Add(finding.FieldFault(text.Place{}, err))
	}
	return errors.Join(newErrors(faults.All())...)
}
